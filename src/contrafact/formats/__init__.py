"""Score files, one module a format. Third-party score objects stay in here."""
