"""Styles, the methods that compose from them, and what those share."""
