"""Listening studies: design, storage and statistics."""
