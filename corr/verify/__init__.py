"""Turn a record into a valid `Game`, or report the problems that prevent it."""
