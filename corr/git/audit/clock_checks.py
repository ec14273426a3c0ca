"""The audit's checks on time, in a timed game. A commit's date is its committer's own word."""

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
    """Remembers, in the order of the history, when each act was committed."""

    def __init__(self) -> None:
        self._committed: dict[Hashable, datetime] = {}
        self._set_terms: dict[Hashable, set[Side]] = defaultdict(set)

    def check_change(
        self, key: Hashable, old: Game | None, new: Game, commit: Commit
    ) -> Iterator[AuditIssue]:
        if not new.identity.time_control:
            return
        if old and changed_terms(old, new):
            self._set_terms[key].update(author_sides(old, commit))
        known = _shared_acts(old, new) if old else 0
        for index in range(known, len(new.moves)):
            self._committed.setdefault(_name(key, new, index), commit.date)
        if old and known < min(len(old.turns), len(new.turns)):
            yield from _of_replacement(old.turns[known], new.turns[known])
        if (claim := find_time_claim(new)) and known < len(new.moves):
            yield from self._of_claim(
                key, new, claim, commit, with_its_turn=old is None or known < len(new.turns)
            )
        if old:
            yield from self._of_voiding(key, old, new, commit)

    def check_merge(
        self, key: Hashable, parents: Sequence[Game], merged: Game, commit: Commit
    ) -> Iterator[AuditIssue]:
        if not merged.identity.time_control:
            return
        for parent in parents:
            yield from self._of_voiding(key, parent, merged, commit)
            if (claim := find_time_claim(merged)) and not find_time_claim(parent):
                yield from _of_claim_against(parent, merged, claim)
            elif parent.turns and has_same_moves(parent, merged):
                yield from _of_replacement(parent.turns[-1], merged.turns[-1])

    def _of_claim(
        self, key: Hashable, game: Game, claim: Ending, commit: Commit, *, with_its_turn: bool
    ) -> Iterator[AuditIssue]:
        if claim.at and claim.at - commit.date > HOUR:
            yield make_fault(
                f"the claim on time is stamped {format_time(claim.at)}, "
                f"but was committed at {format_time(commit.date)}"
            )
        elif with_its_turn:
            yield make_fault("the claim on time comes in one commit with what started the clock")
        elif claim.side in self._set_terms[key] and all(
            turn.side == claim.side for turn in game.turns
        ):
            yield make_fault(
                "the claim on time is under terms that the claimant changed, "
                "and the other never played by"
            )

    def _of_voiding(
        self, key: Hashable, old: Game, new: Game, commit: Commit
    ) -> Iterator[AuditIssue]:
        claim, index = find_time_claim(old), len(old.turns)
        if claim is None or len(new.moves) <= index or has_same_moves(old, new):
            return
        act = new.moves[index]
        is_claimants = claim.side in author_sides(old, commit) or (
            claim.side and is_same_address(commit.committer, old.player(claim.side).address)
        )
        if (
            is_claimants
            or act.side in (None, claim.side)
            or (isinstance(act, Ending) and new.result == old.result)
        ):
            return
        # A claim that was committed early gives the other side no less time.
        claimed = max(
            self._committed.get(_name(key, old, index), commit.date), claim.at or commit.date
        )
        committed = self._committed.get(_name(key, new, index), commit.date)
        if committed - claimed > DAY:
            yield make_fault(
                f"the claim on time of {format_time(claimed)} is voided by an act "
                f"that was committed more than a day later, at {format_time(committed)}"
            )


def _name(key: Hashable, game: Game, index: int) -> Hashable:
    act = game.moves[index]
    return key, index, act.side, act.at, act.actions if isinstance(act, Turn) else act.kind


def _shared_acts(old: Game, new: Game) -> int:
    """How many acts, from the first, are the same in both, with the same stamps."""
    common = count_common_turns(old, new)
    if all(map(is_, old.turns, new.turns)):
        same = common
    else:
        same = next((n for n in range(common) if old.turns[n].at != new.turns[n].at), common)
    return same + 1 if same == len(new.turns) and new.ending and has_same_moves(old, new) else same


def _of_replacement(old: Turn, new: Turn) -> Iterator[AuditIssue]:
    if old.at and new.at and new.at < old.at:
        yield make_fault(
            f"{new} is stamped {format_time(new.at)}, earlier than the turn that it replaces, "
            f"of {format_time(old.at)}"
        )


def _of_claim_against(parent: Game, merged: Game, claim: Ending) -> Iterator[AuditIssue]:
    """A claim must hold by the stamps of the parent that lacks it, too."""
    count = len(merged.turns)
    deadline = clocks.deadline(parent.first_turns(count)) if len(parent.turns) >= count else None
    answered = next((turn.at for turn in parent.turns[count:]), None)
    if deadline and claim.at and min(claim.at, answered or claim.at) <= deadline:
        yield make_fault(
            "in a merge, a claim on time is kept that does not hold by the other side's stamps, "
            f"which give until {format_time(deadline)}"
        )
