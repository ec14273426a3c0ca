"""The click commands. Each reads its options, calls a workflow and prints the result."""
