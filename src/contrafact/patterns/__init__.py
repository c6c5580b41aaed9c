"""Repeated patterns, and the form that they give a piece."""
