"""Tournaments: rosters, pairings, a director's tasks, and standings."""
