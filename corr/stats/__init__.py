"""Figures counted from many games: results, ratings and openings."""
