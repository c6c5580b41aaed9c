"""Checks on one score, and hold-out evaluation of a method."""
