"""The rules for what another player's copy may add to ours."""
