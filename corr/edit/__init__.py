"""Change a game, and write the change into its text.

A `Game` is immutable, so each edit returns a new one, or raises `RefusedError`.
"""
