"""Decide what an incoming message means for a game. Nothing here writes a file."""
