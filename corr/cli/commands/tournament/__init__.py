"""The subcommands of `corr tournament`."""
