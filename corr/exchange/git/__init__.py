"""Games in a git repository, through the real `git`."""
