"""Find the move in a reply that a person typed."""
