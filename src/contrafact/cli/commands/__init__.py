"""One module a command. Each has a `register` function and imports its work lazily."""
