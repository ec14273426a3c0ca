"""The rules for what another player's copy of a game may add to ours."""
