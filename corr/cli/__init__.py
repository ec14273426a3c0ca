"""The command line: read the options and the clock, call the library, and print the result."""
