"""Audit the timestamps and the claims on time in games that have a time control.

These checks rely on commit dates, which the committer can set freely.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from datetime import datetime
from operator import is_

from corr.exchange.reconcile import count_common_turns, has_same_moves
from corr.exchange.timing import find_time_claim
from corr.git.audit.checks import AuditIssue, author_sides, changed_terms, make_fault
from corr.git.repo import Commit
from corr.model import clocks
from corr.model.game import Ending, Game
from corr.model.players import is_same_address
from corr.model.timecontrol import DAY, HOUR
from corr_pgx.dates import format_time
from corr_pgx.model import Side, Turn


class ClockChecker:
    """Checks commits in the order of the history, and remembers when each move was committed.

    In its methods, `key` identifies the game.
    """

    def __init__(self) -> None:
        self._commit_times: dict[Hashable, datetime] = {}
        self._sides_that_changed_terms: dict[Hashable, set[Side]] = defaultdict(set)

    def check_change(
        self, key: Hashable, old: Game | None, new: Game, commit: Commit
    ) -> Iterator[AuditIssue]:
        """Yield the faults in a commit that is not a merge. `old` is None for a new game."""
        if not new.identity.time_control:
            return
        unchanged = 0
        if old:
            if changed_terms(old, new):
                self._sides_that_changed_terms[key].update(author_sides(old, commit))
            unchanged = _count_unchanged_moves(old, new)
        for index in range(unchanged, len(new.moves)):
            self._commit_times.setdefault(_identify_move(key, new, index), commit.date)

        if old and unchanged < min(len(old.turns), len(new.turns)):
            yield from _check_replaced_turn(old.turns[unchanged], new.turns[unchanged])
        claim = find_time_claim(new)
        if claim and unchanged < len(new.moves):
            starts_clock = old is None or unchanged < len(new.turns)
            yield from self._check_new_claim(key, new, claim, commit, starts_clock=starts_clock)
        if old:
            yield from self._check_voided_claim(key, old, new, commit)

    def check_merge(
        self, key: Hashable, parents: Sequence[Game], merged: Game, commit: Commit
    ) -> Iterator[AuditIssue]:
        """Yield the faults in a merge, comparing it with each parent's version of the game."""
        if not merged.identity.time_control:
            return
        claim = find_time_claim(merged)
        for parent in parents:
            yield from self._check_voided_claim(key, parent, merged, commit)
            if claim and not find_time_claim(parent):
                yield from _check_merged_claim(parent, merged, claim)
            elif parent.turns and has_same_moves(parent, merged):
                yield from _check_replaced_turn(parent.turns[-1], merged.turns[-1])

    def _check_new_claim(
        self, key: Hashable, game: Game, claim: Ending, commit: Commit, *, starts_clock: bool
    ) -> Iterator[AuditIssue]:
        """Check a claim on time. `starts_clock` means its commit adds a turn or the game too."""
        if claim.at and claim.at - commit.date > HOUR:
            yield make_fault(
                f"the claim on time is dated {format_time(claim.at)}, "
                f"but was committed at {format_time(commit.date)}"
            )
        elif starts_clock:
            yield make_fault("the claim on time comes in one commit with what started the clock")
        elif claim.side in self._sides_that_changed_terms[key]:
            opponent_has_played = any(turn.side != claim.side for turn in game.turns)
            if not opponent_has_played:
                yield make_fault(
                    "the claim on time is under terms that the claimant changed, "
                    "and the other never played by"
                )

    def _check_voided_claim(
        self, key: Hashable, old: Game, new: Game, commit: Commit
    ) -> Iterator[AuditIssue]:
        """Check that a move which replaces a claim on time was committed within a day of it."""
        claim = find_time_claim(old)
        index = len(old.turns)
        if claim is None or len(new.moves) <= index or has_same_moves(old, new):
            return
        move = new.moves[index]
        if _is_by_claimant(commit, old, claim) or move.side in (None, claim.side):
            return
        if isinstance(move, Ending) and new.result == old.result:
            return

        claim_committed_at = self._commit_times.get(_identify_move(key, old, index), commit.date)
        move_committed_at = self._commit_times.get(_identify_move(key, new, index), commit.date)
        # Committing a claim before its timestamp does not shorten the other side's time.
        claimed_at = max(claim_committed_at, claim.at or commit.date)
        if move_committed_at - claimed_at > DAY:
            yield make_fault(
                f"the claim on time of {format_time(claimed_at)} is voided by a move "
                f"that was committed more than a day later, at {format_time(move_committed_at)}"
            )


def _is_by_claimant(commit: Commit, game: Game, claim: Ending) -> bool:
    """Return whether the player who made a claim is the commit's author or committer."""
    if not claim.side:
        return False
    if claim.side in author_sides(game, commit):
        return True
    return is_same_address(commit.committer, game.player(claim.side).address)


def _identify_move(key: Hashable, game: Game, index: int) -> Hashable:
    """Return a value that is the same for this move in every version of the game."""
    move = game.moves[index]
    content = move.actions if isinstance(move, Turn) else move.kind
    return key, index, move.side, move.at, content


def _count_unchanged_moves(old: Game, new: Game) -> int:
    """Return how many moves, from the first, are the same in both and have the same timestamps."""
    count = count_common_turns(old, new)
    # Incremental verification reuses the turn objects, and then there is nothing to compare.
    if not all(map(is_, old.turns, new.turns)):
        for index in range(count):
            if old.turns[index].at != new.turns[index].at:
                count = index
                break
    if count == len(new.turns) and new.ending and has_same_moves(old, new):
        count += 1
    return count


def _check_replaced_turn(old: Turn, new: Turn) -> Iterator[AuditIssue]:
    """Check that a turn is not dated earlier than the one that it replaces."""
    if old.at and new.at and new.at < old.at:
        yield make_fault(
            f"{new} is dated {format_time(new.at)}, earlier than the turn that it replaces, "
            f"of {format_time(old.at)}"
        )


def _check_merged_claim(parent: Game, merged: Game, claim: Ending) -> Iterator[AuditIssue]:
    """Check that a claim on time also holds by the timestamps of a parent that lacks it."""
    count = len(merged.turns)
    if len(parent.turns) < count:
        return
    deadline = clocks.deadline(parent.first_turns(count))
    if not deadline or not claim.at:
        return
    answered_at = parent.turns[count].at if len(parent.turns) > count else None
    if claim.at <= deadline or (answered_at and answered_at <= deadline):
        yield make_fault(
            "in a merge, a claim on time is kept that does not hold "
            "by the other side's timestamps, "
            f"which give until {format_time(deadline)}"
        )
