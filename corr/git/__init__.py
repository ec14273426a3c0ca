"""Play in a git repository: commit, fetch, push and merge."""
