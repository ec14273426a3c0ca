"""The one rule of what a player may add to a game. Mail and git are two ways to carry it."""
