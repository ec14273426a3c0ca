"""Write the mail that corr sends: one game, or a tournament digest."""
