"""Judge what one commit did to one game, by the rules that apply to a copy sent by mail.

The checks of clocks rely on commit dates, which the committer can set freely.
"""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from operator import is_
from typing import Final, Literal, NamedTuple

from corr.exchange.reconcile import (
    ConflictError,
    count_common_turns,
    has_same_moves,
    has_unproven_ending,
    is_last_turn_replayed,
    merge_copies,
    reconcile,
    require_same_identity,
    timestamps_and_offers,
)
from corr.exchange.timing import find_time_claim
from corr.git.repo import Commit
from corr.model import clocks
from corr.model.comments import list_comments
from corr.model.game import Ending, Game
from corr.model.players import is_same_address, sides_with_address
from corr.model.timecontrol import DAY, HOUR
from corr.render.text import describe_ending, describe_last_move, describe_result, game_title
from corr_pgx.dates import format_time
from corr_pgx.model import OTHER_SIDE, SIDES, Side, Turn, turn_label
from corr_pgx.source import quoted

_ADDRESS_TAGS: Final = ("RedEmail", "BlueEmail")
# Before the first turn, either player may change these terms, and also their own key.
_NEGOTIABLE_TERMS: Final = ("Game", "Setup", "TimeControl", "Start")
# This many earlier turns are enough to judge the turns that are added after them.
_CONTEXT_TURNS: Final = 2


class Issue(NamedTuple):
    """A fault, which breaks the rules, or a note, which is only worth knowing."""

    kind: Literal["fault", "note"]
    message: str
    is_unverified: bool = False
    """Whether it is about a game whose earlier moves cannot be verified."""


class GameHistory:
    """What the audit remembers of one game. Give it each commit that changes the game, in order."""

    def __init__(self) -> None:
        self._addresses: dict[Side, list[str]] = {side: [] for side in SIDES}
        self._commit_times: dict[Hashable, datetime] = {}
        self._sides_that_changed_terms: set[Side] = set()

    def check_commit(
        self, old: Game | None, new: Game, commit: Commit, *, in_tournament: bool
    ) -> Iterator[Issue]:
        """Yield the issues with a commit that is not a merge. `old` is None for a new game."""
        self.record_addresses(old, new)
        if old is None and is_imported(new):
            yield _judge_import(new, in_tournament=in_tournament)
            return
        try:
            yield from _check_change(old or _rewind(new), new, commit, in_tournament=in_tournament)
        except ConflictError as conflict:
            yield Issue("fault", _describe_conflict(conflict))
        if new.identity.time_control:
            for message in self._check_clocks(old, new, commit):
                yield Issue("fault", message)

    def check_merge(self, parents: Sequence[Game], merged: Game, commit: Commit) -> Iterator[Issue]:
        try:
            yield from _check_merge(parents, merged)
        except ConflictError as conflict:
            yield Issue("fault", f"in a merge, {_describe_conflict(conflict)}")
        for side in SIDES:
            if not self._has_newest_address(parents, merged, side):
                name = merged.name_of(side)
                yield Issue("fault", f"in a merge, the address of {name} was changed")
        if merged.identity.time_control:
            for parent in parents:
                for message in self._check_merged_clocks(parent, merged, commit):
                    yield Issue("fault", message)

    # Addresses

    def record_addresses(self, old: Game | None, new: Game) -> None:
        for side in SIDES:
            address = new.player(side).address
            if old is None or old.player(side).address != address:
                self._addresses[side].append(address)

    def override_mailmap(self, game: Game, commit: Commit) -> Commit:
        """An address that is or was a player's always maps to that player's current one."""
        for side in SIDES:
            if any(is_same_address(address, commit.address) for address in self._addresses[side]):
                return commit._replace(mapped_address=game.player(side).address)
        return commit

    def _has_newest_address(self, parents: Sequence[Game], merged: Game, side: Side) -> bool:
        offered = [parent.player(side).address for parent in parents]
        known = [address for address in self._addresses[side] if address in offered]
        return merged.player(side).address in (known[-1:] or offered)

    # Clocks. Each check yields the messages of its faults.

    def _check_clocks(self, old: Game | None, new: Game, commit: Commit) -> Iterator[str]:
        unchanged = 0
        if old:
            if _list_changed_terms(old, new):
                self._sides_that_changed_terms.update(find_sides(old, *commit.authors))
            unchanged = _count_unchanged_moves(old, new)
        for index in range(unchanged, len(new.moves)):
            self._commit_times.setdefault(_identify_move(new, index), commit.date)

        if old and unchanged < min(len(old.turns), len(new.turns)):
            yield from _check_replaced_turn(old.turns[unchanged], new.turns[unchanged])
        claim = find_time_claim(new)
        if claim and unchanged < len(new.moves):
            opponent_has_played = any(turn.side != claim.side for turn in new.turns)
            if claim.at and claim.at - commit.date > HOUR:
                yield (
                    f"the claim on time is dated {format_time(claim.at)}, "
                    f"but was committed at {format_time(commit.date)}"
                )
            elif old is None or unchanged < len(new.turns):
                yield "the claim on time comes in one commit with what started the clock"
            elif claim.side in self._sides_that_changed_terms and not opponent_has_played:
                yield (
                    "the claim on time is under terms that the claimant changed, "
                    "and the other never played by"
                )
        if old:
            yield from self._check_voided_claim(old, new, commit)

    def _check_merged_clocks(self, parent: Game, merged: Game, commit: Commit) -> Iterator[str]:
        yield from self._check_voided_claim(parent, merged, commit)
        claim = find_time_claim(merged)
        if claim and not find_time_claim(parent):
            yield from _check_merged_claim(parent, merged, claim)
        elif parent.turns and has_same_moves(parent, merged):
            yield from _check_replaced_turn(parent.turns[-1], merged.turns[-1])

    def _check_voided_claim(self, old: Game, new: Game, commit: Commit) -> Iterator[str]:
        """Check that a move which replaces a claim on time was committed within a day of it."""
        claim = find_time_claim(old)
        index = len(old.turns)
        if claim is None or len(new.moves) <= index or has_same_moves(old, new):
            return
        move = new.moves[index]
        committed_by = find_sides(old, *commit.authors) + find_sides(old, commit.committer)
        if claim.side in committed_by or move.side in (None, claim.side):
            return
        if isinstance(move, Ending) and new.result == old.result:
            return

        claim_committed_at = self._commit_times.get(_identify_move(old, index), commit.date)
        move_committed_at = self._commit_times.get(_identify_move(new, index), commit.date)
        # Committing a claim before its timestamp does not shorten the other side's time.
        claimed_at = max(claim_committed_at, claim.at or commit.date)
        if move_committed_at - claimed_at > DAY:
            yield (
                f"the claim on time of {format_time(claimed_at)} is voided by a move "
                f"that was committed more than a day later, at {format_time(move_committed_at)}"
            )


def find_sides(game: Game, *addresses: str) -> list[Side]:
    """Return the sides, one or both, of the first of these addresses that is a player's."""
    for address in addresses:
        if sides := sides_with_address(game, address):
            return sides
    return []


def is_imported(new_game: Game) -> bool:
    """A game that first appears with both sides' turns was played elsewhere, claim and all."""
    return len({turn.side for turn in new_game.turns}) > 1


# Moves, tags and comments


def _judge_import(game: Game, *, in_tournament: bool) -> Issue:
    message = f"the game first appears with both sides' turns, up to {game.turns[-1]}"
    if in_tournament and not game.is_signed:
        return Issue("fault", f"{message}, in a tournament's folder")
    return Issue("note", message, is_unverified=not game.is_signed)


def _rewind(game: Game) -> Game:
    """Return the game as it was before any move or pause."""
    start = game.first_turns(0)
    for side in SIDES:
        start = clocks.set_pauses(start, side, ())
    return start


def _check_change(old: Game, new: Game, commit: Commit, *, in_tournament: bool) -> Iterator[Issue]:
    """Check a commit that is not a merge. Raise `ConflictError` if its moves are not allowed."""
    old, new = _trim_shared_turns(old, new)
    sides = find_sides(old, *commit.authors)
    if not sides:
        # A player who has no address yet may add one, and is then recognised by it.
        sides = [side for side in find_sides(new, *commit.authors) if not old.player(side).address]

    if sides and not old.moves and not in_tournament:
        terms = _list_changed_terms(old, new)
        own_keys = [f"{side.title()}Key" for side in sides]
        if terms and set(terms) <= {*_NEGOTIABLE_TERMS, *own_keys}:
            yield Issue("note", f"the terms were changed before the first turn: {', '.join(terms)}")
            addresses = {name: old.tags.get(name, "") for name in _ADDRESS_TAGS}
            old = replace(new.first_turns(0), tags={**new.tags, **addresses}, preface=old.preface)

    _require_same_timestamps(old, new, sides)
    sender = sides[0] if len(sides) == 1 else None
    joined = reconcile(old, new, sender, takeback=bool(sides))
    if joined.has_moves and not sides:
        reason = f"{commit.address} is neither player's address, and may only add comments"
        raise ConflictError(reason, describe_last_move(old), describe_last_move(new))
    _require_same_moves(joined.game, new)
    for notice in joined.notices:
        yield Issue("note", notice)
    yield from _check_comments([old], new, sides)
    yield from _check_tags(old, new, sides)
    yield from _check_pauses(old, new, () if in_tournament else sides)


def _trim_shared_turns(old: Game, new: Game) -> tuple[Game, Game]:
    """Drop the early turns from both games, for speed, if the commit only added turns."""
    added = new.turns[len(old.turns) :]
    is_extension = added and not old.ending and all(map(is_, old.turns, new.turns))
    has_variations = any(turn.variations for turn in added)
    if not is_extension or has_variations or len(old.turns) <= _CONTEXT_TURNS:
        return old, new
    return old.last_turns(_CONTEXT_TURNS), new.last_turns(_CONTEXT_TURNS + len(added))


def _check_tags(old: Game, new: Game, sides: Sequence[Side]) -> Iterator[Issue]:
    for side in SIDES:
        if old.player(side).address != new.player(side).address and side not in sides:
            yield Issue("fault", f"the address of {old.name_of(side)} was changed by someone else")
    checked = ("Id", *_ADDRESS_TAGS, *clocks.PAUSE_TAGS.values())
    if names := [name for name in _list_changed_tags(old, new) if name not in checked]:
        yield Issue("note", f"tags changed: {', '.join(names)}")


def _check_pauses(old: Game, new: Game, sides: Sequence[Side]) -> Iterator[Issue]:
    """A player of one of `sides` may lengthen the other's pauses. No other change is allowed."""
    for side in SIDES:
        name = old.name_of(side)
        before, after = clocks.list_pauses(old, side), clocks.list_pauses(new, side)
        if clocks.join_pauses(before + after) != after:
            yield Issue("fault", f"a pause of {name} was taken away")
        elif before != after and OTHER_SIDE[side] not in sides:
            yield Issue("fault", f"the clock of {name} was paused by somebody who may not")


def _check_merge(parents: Sequence[Game], merged: Game) -> Iterator[Issue]:
    """Raise `ConflictError` unless a merge has just the moves that merging its parents gives."""
    expected = parents[0]
    for parent in parents[1:]:
        if has_unproven_ending(parent):
            # Keep a ruling: it was judged in the commit that made it.
            joined = merge_copies(parent, expected)
        else:
            joined = merge_copies(expected, parent)
        expected = joined.game
        for notice in joined.notices:
            yield Issue("note", notice)
    require_same_identity(expected, merged)
    _require_same_moves(expected, merged)

    # If some parents have all the merge's moves, it must have the timestamps and offers of one.
    complete = [parent for parent in parents if has_same_moves(parent, merged)]
    if complete and timestamps_and_offers(merged) not in map(timestamps_and_offers, complete):
        _require_same_timestamps(complete[0], merged, ())

    yield from _check_comments(parents, merged, ())
    for side in SIDES:
        allowed = [clocks.list_pauses(parent, side) for parent in parents]
        allowed.append(clocks.join_pauses(pause for pauses in allowed for pause in pauses))
        if clocks.list_pauses(merged, side) not in allowed:
            yield Issue("fault", f"in a merge, the pauses of {merged.name_of(side)} were changed")


def _check_comments(old_games: Sequence[Game], new: Game, sides: Sequence[Side]) -> Iterator[Issue]:
    """Note each comment that was added, changed or removed in another player's name."""
    before = {entry for old in old_games for entry in list_comments(old)}
    after = set(list_comments(new))
    common_turns = min(count_common_turns(old, new) for old in old_games)
    added = after - before
    # A comment whose text survives is not lost: of two that differ only in their author, a merge
    # keeps one.
    kept_texts = {entry.comment.text for entry in after}
    removed = {
        entry
        for entry in before
        if entry.move_index <= common_turns and entry.comment.text not in kept_texts
    }
    for verb, entries in (("added under the name of", added), ("changed or removed, of", removed)):
        for entry in sorted(entries, key=lambda entry: (entry.move_index, entry.comment)):
            text = entry.comment.text
            if text and entry.author and entry.author not in sides:
                name = new.name_of(entry.author)
                yield Issue("note", f"words were {verb} {name}: {quoted(text)}")


def _require_same_moves(expected: Game, found: Game) -> None:
    """Raise a `ConflictError` that names the first difference in the moves, if there is one."""
    if has_same_moves(expected, found):
        return
    common = count_common_turns(expected, found)
    before, after = expected.turns[common:], found.turns[common:]
    if before and after:
        raise ConflictError("a turn was changed", str(before[0]), str(after[0]))
    if before:
        raise ConflictError(f"the turn {before[0]} was removed")
    if after:
        raise ConflictError(f"the turn {after[0]} was added")
    raise ConflictError("the ending was changed", _format_ending(expected), _format_ending(found))


def _format_ending(game: Game) -> str:
    return describe_ending(game) if game.ending else "(no ending)"


def _require_same_timestamps(old: Game, new: Game, sides: Sequence[Side]) -> None:
    """Raise `ConflictError` if a move's timestamp or offer was changed.

    The author may change those of their own last turn, as long as it is unanswered.
    """
    fixed_turns = count_common_turns(old, new)
    if is_last_turn_replayed(old, new) and old.turns[-1].side in sides:
        fixed_turns -= 1
    for before, after in zip(old.turns[:fixed_turns], new.turns, strict=False):
        if (before.at, before.offer) != (after.at, after.offer):
            name = f"{before.side.title()}'s turn {turn_label(before.number, before.side)}"
            raise ConflictError(f"the timestamp or offer of {name} was changed")
    if old.ending and new.ending and has_same_moves(old, new) and old.ending.at != new.ending.at:
        raise ConflictError("the timestamp of the ending was changed")


def _list_changed_terms(old: Game, new: Game) -> list[str]:
    """Return the names of the terms that differ, except the Id, which may be added later."""
    if old.identity == new.identity:
        return []
    before = old.identity.terms()
    after = new.identity.terms()
    return [name for name in before if name != "Id" and before[name] != after[name]]


def _list_changed_tags(old: Game, new: Game) -> list[str]:
    return [name for name in {**old.tags, **new.tags} if old.tags.get(name) != new.tags.get(name)]


def _describe_conflict(conflict: ConflictError) -> str:
    return "\n".join([conflict.reason, *conflict.describe_difference("before", "after")])


# Clocks


def _identify_move(game: Game, index: int) -> Hashable:
    """Return a value that is the same for this move in every version of the game."""
    move = game.moves[index]
    content = move.actions if isinstance(move, Turn) else move.kind
    return index, move.side, move.at, content


def _count_unchanged_moves(old: Game, new: Game) -> int:
    """Return how many moves, from the first, are the same in both and have the same timestamps."""
    count = count_common_turns(old, new)
    # Incremental verification reuses the turn objects, and then there is nothing to compare.
    if not all(map(is_, old.turns, new.turns)):
        for index in range(count):
            if old.turns[index].at != new.turns[index].at:
                return index
    if new.ending and has_same_moves(old, new):
        count += 1
    return count


def _check_replaced_turn(old: Turn, new: Turn) -> Iterator[str]:
    if old.at and new.at and new.at < old.at:
        yield (
            f"{new} is dated {format_time(new.at)}, earlier than the turn that it replaces, "
            f"of {format_time(old.at)}"
        )


def _check_merged_claim(parent: Game, merged: Game, claim: Ending) -> Iterator[str]:
    """Check that a claim on time also holds by the timestamps of a parent that lacks it."""
    count = len(merged.turns)
    if len(parent.turns) < count:
        return
    deadline = clocks.deadline(parent.first_turns(count))
    if not deadline or not claim.at:
        return
    answered_at = parent.turns[count].at if len(parent.turns) > count else None
    if claim.at <= deadline or (answered_at and answered_at <= deadline):
        yield (
            "in a merge, a claim on time is kept that does not hold by the other side's "
            f"timestamps, which give until {format_time(deadline)}"
        )


# A director's changes


def describe_changes(old: Game | None, new: Game) -> Iterator[str]:
    """Yield each thing that a director's commit did to a game. `old` is None for a new game."""
    if old is None:
        verb = "added" if new.turns else "created"
        yield f"{verb} the game, {game_title(new)}"
        old = new.first_turns(0)

    common = count_common_turns(old, new)
    if removed := old.turns[common:]:
        yield f"removed {_describe_turns(removed)}"
    if added := new.turns[common:]:
        yield f"added {_describe_turns(added)}"
    if timestamps_and_offers(old)[:common] != timestamps_and_offers(new)[:common]:
        yield "changed a timestamp or an offer"

    if not has_same_moves(old, new):
        if old.ending:
            yield f"took back the ending ({describe_result(old)})"
        if new.has_ruling:
            yield f"ruled {new.result} ({new.termination})"
        elif new.ending:
            yield f"recorded that {describe_ending(new)}"
    elif list_comments(old) != list_comments(new):
        yield "changed the comments"

    if tags := _list_changed_tags(old, new):
        yield f"changed {', '.join(tags)}"


def _describe_turns(turns: Sequence[Turn]) -> str:
    if len(turns) == 1:
        return str(turns[0])
    return f"{len(turns)} turns, from {turns[0]} to {turns[-1]}"
