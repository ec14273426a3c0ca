"""An exhaustive search to check the computer's answers against."""


def can_win(position, seen=None):
    """By trying every action."""
    seen = set() if seen is None else seen
    for action in position.actions():
        after = position.play(action)[1]
        if after.outcome and after.outcome.winner == position.side:
            return True
        if (
            after.side == position.side
            and after not in seen
            and (seen.add(after) or can_win(after, seen))
        ):
            return True
    return False
