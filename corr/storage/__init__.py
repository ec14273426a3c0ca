"""Find, read, index and write files of games."""
