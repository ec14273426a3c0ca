"""Thin Click commands: read the options and the clock, call the library, print."""
