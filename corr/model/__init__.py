"""A game as plain data, independent of any text or file."""
