"""Whole jobs that combine editing, storage, git and mail. They print nothing."""
