"""Choose turns as a practice opponent, and analyse games."""
