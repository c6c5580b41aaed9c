"""Engraving, plots, audio and HTML pages."""
