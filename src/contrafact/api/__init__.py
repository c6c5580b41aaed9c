"""The functions that the package root exports, one module a job."""
