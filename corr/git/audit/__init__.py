"""Check that every commit in a repository's history kept the rules."""
