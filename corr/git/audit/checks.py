"""Judges what one commit did to one game, by the rule of exchange."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from operator import is_
from typing import NamedTuple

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
from corr.git.repo import Commit
from corr.model.comments import list_comments
from corr.model.game import Game
from corr.model.players import is_same_address
from corr.render.text import describe_ending, describe_last_move, describe_result, game_title
from corr_pgx.model import SIDES, Side, Turn, turn_label
from corr_pgx.source import quoted

_ADDRESS_TAGS = ("RedEmail", "BlueEmail")


class AuditIssue(NamedTuple):
    is_fault: bool
    message: str
    is_unverified: bool = False
    """Whether it is about a game whose earlier acts nothing proves."""


def make_fault(message: str) -> AuditIssue:
    return AuditIssue(True, message)


def make_note(message: str) -> AuditIssue:
    return AuditIssue(False, message)


def author_sides(game: Game, commit: Commit) -> list[Side]:
    for address in (commit.address, commit.mapped_address):
        if sides := [side for side in SIDES if is_same_address(game.player(side).address, address)]:
            return sides
    return []


def check_new_game(game: Game, commit: Commit, *, in_tournament: bool) -> Iterator[AuditIssue]:
    if len({turn.side for turn in game.turns}) < 2:
        yield from check_game_change(game.first_turns(0), game, commit, in_tournament=in_tournament)
        return
    message = f"the game first appears with both sides' turns, up to {game.turns[-1]}"
    if in_tournament and not game.is_signed:
        yield make_fault(f"{message}, in a tournament's folder")
    else:
        yield AuditIssue(is_fault=False, message=message, is_unverified=not game.is_signed)


def changed_terms(old: Game, new: Game) -> list[str]:
    """The terms that differ, apart from an Id, which a game is given late."""
    if old.identity == new.identity:
        return []
    before, after = old.identity.terms(), new.identity.terms()
    return [name for name in before if name != "Id" and before[name] != after[name]]


def check_game_change(
    old: Game, new: Game, commit: Commit, *, in_tournament: bool
) -> Iterator[AuditIssue]:
    """A player without an address yet may name one, and is then known by it."""
    old, new = _without_shared_start(old, new)
    unknown = [side for side in author_sides(new, commit) if not old.player(side).address]
    sides = author_sides(old, commit) or unknown
    terms = [] if old.moves or in_tournament or not sides else changed_terms(old, new)
    if terms and {*terms} <= {
        "Game",
        "Setup",
        "TimeControl",
        "Start",
        *(f"{side.title()}Key" for side in sides),
    }:
        yield make_note(f"the terms were changed before the first turn: {', '.join(terms)}")
        tags = {**new.tags, **{name: old.tags.get(name, "") for name in _ADDRESS_TAGS}}
        old = replace(new.first_turns(0), tags=tags, preface=old.preface)
    try:
        _require_same_stamps(old, new, sides)
        joined = reconcile(old, new, sides[0] if len(sides) == 1 else None, takeback=bool(sides))
        if joined.has_moves and not sides:
            reason = f"{commit.address} is neither player's address, and may only add comments"
            raise ConflictError(reason, describe_last_move(old), describe_last_move(new))
        _require_same_play(joined.game, new)
    except ConflictError as conflict:
        yield _as_fault(conflict)
        return
    yield from map(make_note, joined.notices)
    yield from _of_words([old], new, sides)
    for side in SIDES:
        if old.player(side).address != new.player(side).address and side not in sides:
            yield make_fault(f"the address of {old.name_of(side)} was changed by someone else")
    changed = [
        name for name in {**old.tags, **new.tags} if old.tags.get(name) != new.tags.get(name)
    ]
    if others := [name for name in changed if name not in ("Id", *_ADDRESS_TAGS)]:
        yield make_note(f"tags changed: {', '.join(others)}")


def _without_shared_start(old: Game, new: Game) -> tuple[Game, Game]:
    """Where turns were only added, two of the earlier ones are enough to judge them by."""
    added = new.turns[len(old.turns) :]
    is_extension = added and not old.ending and all(map(is_, old.turns, new.turns))
    if not is_extension or len(old.turns) <= 2 or any(turn.variations for turn in added):
        return old, new
    return old.last_turns(2), new.last_turns(2 + len(added))


def check_game_merge(parents: Sequence[Game], merged: Game) -> Iterator[AuditIssue]:
    """A merge has no author, so it may hold only what its parents come to."""
    try:
        expected = parents[0]
        for parent in parents[1:]:
            # A ruling was judged in the commit that made it.
            ordered = (parent, expected) if has_unproven_ending(parent) else (expected, parent)
            joined = merge_copies(*ordered)
            expected = joined.game
            yield from map(make_note, joined.notices)
        require_same_identity(expected, merged)
        _require_same_play(expected, merged)
        _require_furthest_stamps(parents, merged)
    except ConflictError as conflict:
        yield _as_fault(conflict, "in a merge, ")
    else:
        yield from _of_words(parents, merged, ())


def _of_words(olds: Sequence[Game], new: Game, sides: Sequence[Side]) -> Iterator[AuditIssue]:
    """Comments are anyone's to change, but words in another's name should not pass unseen."""
    before, after = {said for old in olds for said in list_comments(old)}, set(list_comments(new))
    kept = min(count_common_turns(old, new) for old in olds)
    gone = {said for said in before - after if said.move_index <= kept}
    # A merge keeps one of two comments that differ only in their author.
    gone = {
        said for said in gone if not any(one.comment.text == said.comment.text for one in after)
    }
    for verb, comments in (
        ("added under the name of", after - before),
        ("changed or removed, of", gone),
    ):
        for said in sorted(comments, key=lambda said: (said.move_index, said.comment)):
            if said.comment.text and said.author and said.author not in sides:
                yield make_note(
                    f"words were {verb} {new.name_of(said.author)}: {quoted(said.comment.text)}"
                )


def _as_fault(conflict: ConflictError, prefix: str = "") -> AuditIssue:
    return make_fault(
        "\n".join([prefix + conflict.reason, *conflict.describe_difference("before", "after")])
    )


def _require_same_play(expected: Game, new: Game) -> None:
    if not has_same_moves(expected, new):
        raise _first_difference(expected, new)


def _first_difference(expected: Game, found: Game) -> ConflictError:
    common = count_common_turns(expected, found)
    before, after = (
        [*map(str, game.turns[common : common + 1]), ""][0] for game in (expected, found)
    )
    if before and after:
        return ConflictError("a turn was changed", before, after)
    if before or after:
        return ConflictError(f"the turn {before or after} was {'removed' if before else 'added'}")
    endings = (
        describe_ending(game) if game.ending else "(no ending)" for game in (expected, found)
    )
    return ConflictError("the ending was changed", *endings)


def _require_same_stamps(old: Game, new: Game, sides: Sequence[Side]) -> None:
    """Stamps and offers stay, except in the author's own turn while it is unanswered."""
    is_own_replay = is_last_turn_replayed(old, new) and old.turns[-1].side in sides
    common = count_common_turns(old, new) - is_own_replay
    for turn, twin in zip(old.turns[:common], new.turns, strict=False):
        if (turn.at, turn.offer) != (twin.at, twin.offer):
            name = f"{turn.side.title()}'s turn {turn_label(turn.number, turn.side)}"
            raise ConflictError(f"the stamp or offer of {name} was changed")
    if old.ending and new.ending and has_same_moves(old, new) and old.ending.at != new.ending.at:
        raise ConflictError("the stamp of the ending was changed")


def _require_furthest_stamps(parents: Sequence[Game], merged: Game) -> None:
    furthest = [parent for parent in parents if has_same_moves(parent, merged)]
    if furthest and all(
        timestamps_and_offers(parent) != timestamps_and_offers(merged) for parent in furthest
    ):
        _require_same_stamps(furthest[0], merged, ())


class AddressHistory:
    def __init__(self) -> None:
        self._had: dict[tuple[Hashable, Side], list[str]] = defaultdict(list)

    def record(self, key: Hashable, old: Game | None, new: Game) -> None:
        for side in SIDES:
            if old is None or old.player(side).address != new.player(side).address:
                self._had[key, side].append(new.player(side).address)

    def without_mailmap(self, key: Hashable, game: Game, commit: Commit) -> Commit:
        """The commit, ignoring `.mailmap` if its author's address is or was a player's own."""
        for side in SIDES:
            if any(is_same_address(address, commit.address) for address in self._had[key, side]):
                return commit._replace(mapped_address=game.player(side).address)
        return commit

    def check_merge(
        self, key: Hashable, parents: Sequence[Game], merged: Game
    ) -> Iterator[AuditIssue]:
        """A merge must keep the newest of its parents' addresses."""
        for side in SIDES:
            offered = [parent.player(side).address for parent in parents]
            newest = [address for address in self._had[key, side] if address in offered][-1:]
            if merged.player(side).address not in (newest or offered):
                yield make_fault(f"in a merge, the address of {merged.name_of(side)} was changed")


def describe_changes(old: Game | None, new: Game | None) -> str:
    if new is None:
        return f"removed the game, {game_title(old)}" if old else "removed the game"
    return "; ".join(_deeds(old, new)) or "merged the game's versions"


def _deeds(old: Game | None, new: Game) -> Iterator[str]:
    if old is None:
        yield f"{'added' if new.turns else 'dealt'} the game, {game_title(new)}"
        old = new.first_turns(0)
    common = count_common_turns(old, new)
    for verb, turns in (("removed", old.turns[common:]), ("added", new.turns[common:])):
        if turns:
            yield f"{verb} {_listed(turns)}"
    if timestamps_and_offers(old)[:common] != timestamps_and_offers(new)[:common]:
        yield "changed a stamp or an offer"
    if not has_same_moves(old, new):
        if old.ending:
            yield f"took back the ending ({describe_result(old)})"
        if new.has_ruling:
            yield f"ruled {new.result} ({new.termination})"
        elif new.ending:
            yield f"recorded that {describe_ending(new)}"
    elif list_comments(old) != list_comments(new):
        yield "changed the comments"
    if tags := [
        name for name in {**old.tags, **new.tags} if old.tags.get(name) != new.tags.get(name)
    ]:
        yield f"changed {', '.join(tags)}"


def _listed(turns: tuple[Turn, ...]) -> str:
    return (
        str(turns[0]) if len(turns) == 1 else f"{len(turns)} turns, from {turns[0]} to {turns[-1]}"
    )
