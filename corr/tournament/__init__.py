"""Round robins: who plays, who meets whom, and how they stand."""
