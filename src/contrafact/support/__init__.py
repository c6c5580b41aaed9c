"""Errors, atomic writes, the cache folder, progress and the parallel map."""
