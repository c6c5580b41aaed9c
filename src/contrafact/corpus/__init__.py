"""Collections of scores: built-in styles, folders, the parse cache and works."""
