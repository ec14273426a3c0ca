"""What a player may add: compares two verified copies of a game by meaning.

First the copies are joined as if anybody might have acted. Then everything in the joined game
that ours lacks must be the sender's own act.
"""

from dataclasses import replace
from datetime import UTC, datetime
from operator import attrgetter, is_
from typing import Final, NamedTuple

from corr.errors import RefusedError
from corr.model import clocks
from corr.model.comments import attribute_notes, find_missing_notes
from corr.model.game import Ending, Game
from corr.model.players import is_address
from corr.render.text import describe_ending, describe_last_move
from corr_pgx.model import Side, Termination, Turn, turn_label
from corr_pgx.source import quoted

_END_OF_TIME: Final = datetime.max.replace(tzinfo=UTC)


class ConflictError(RefusedError):
    """Two copies differ in a way that the rule does not allow."""

    def __init__(self, reason: str, ours: str = "", theirs: str = "", *, code: str = "") -> None:
        super().__init__(reason, ours, theirs, code=code)
        self.reason, self.ours, self.theirs = reason, ours, theirs

    def __str__(self) -> str:
        return "\n".join([self.reason, *self.describe_difference("ours", "theirs")])

    def describe_difference(self, ours: str, theirs: str) -> list[str]:
        """The first difference, ours above theirs, under these labels."""
        room = max(len(ours), len(theirs)) + 1
        pairs = ((ours, self.ours), (theirs, self.theirs)) if self.theirs else ()
        return [f"  {label + ':':{room}} {value or '(nothing)'}" for label, value in pairs]


class ReplacedTurnError(ConflictError):
    """The copies differ only in a last turn that is still unanswered."""


class MergeResult(NamedTuple):
    """Our game with what their copy adds, and apart from it the acts that are new."""

    game: Game
    turns: tuple[Turn, ...]
    ending: Ending | None
    notices: tuple[str, ...]

    @property
    def has_moves(self) -> bool:
        return bool(self.turns or self.ending)

    @property
    def actors(self) -> set[Side]:
        ended_by = {self.ending.side} if self.ending and self.ending.side else set[Side]()
        return {turn.side for turn in self.turns} | ended_by


def reconcile(
    ours: Game,
    theirs: Game,
    sender: Side | None,
    *,
    takeback: bool = False,
    accept_ruling: bool = False,
) -> MergeResult:
    """Take the sender's acts; or with no sender, either player's. Raises `ConflictError`."""
    is_accepted = accept_ruling and theirs.has_ruling
    if theirs.has_ruling:
        ours, theirs = _ready_for_ruling(ours, theirs, is_accepted=is_accepted)
    joined = merge_copies(ours, theirs, takeback=takeback and not is_accepted)
    _require_players_acts(ours, joined._replace(ending=None) if is_accepted else joined, sender)
    game = _with_their_notes(joined, theirs, sender)
    speaker = sender or (theirs.last_actor if joined.has_moves else None)
    # A ruling comes from the director, whose copy may have an old address.
    if speaker and (joined.has_moves or has_same_moves(ours, theirs)) and not theirs.has_ruling:
        tag, address = f"{speaker.title()}Email", theirs.player(speaker).address
        game = replace(game, tags={**game.tags, tag: address}) if is_address(address) else game
    return joined._replace(game=game)


def _ready_for_ruling(ours: Game, theirs: Game, *, is_accepted: bool) -> tuple[Game, Game]:
    """The director's copy may lag behind ours. The ruling then goes after our turns."""
    assert theirs.ending
    ruling, count = theirs.ending, len(theirs.turns)
    is_held = bool(ours.ending and ours.ending.is_same_move(ruling))
    if ours.has_ruling and not is_held:
        if not (ruling.at and ruling.at >= (ours.last_timestamp or ruling.at)):
            raise ConflictError(
                "its ruling is older than the one that you have",
                describe_ending(ours),
                describe_ending(theirs),
            )
        ours = replace(ours, ending=None) if is_accepted else ours
    if (is_accepted or is_held) and count_common_turns(ours, theirs) == count < len(ours.turns):
        theirs = replace(
            theirs,
            turns=theirs.turns + ours.turns[count:],
            positions=ours.positions,
            ending=ruling._replace(
                at=max(filter(None, [ruling.at, ours.last_timestamp]), default=None)
            ),
        )
    return ours, theirs


def merge_copies(ours: Game, theirs: Game, *, takeback: bool = False) -> MergeResult:
    """The turns and ending that two copies come to, whoever made them."""
    require_same_identity(ours, theirs)
    notices: list[str] = []
    base, common = ours, count_common_turns(ours, theirs)
    if takeback and is_last_turn_replayed(ours, theirs):
        common -= 1
    if common < min(len(ours.turns), len(theirs.turns)):
        unanswered = common == len(ours.turns) - 1 == len(theirs.turns) - 1 and not ours.ending
        if not (takeback and unanswered):
            raise _changed_turn(ours.turns[common], theirs.turns[common], unanswered=unanswered)
        notices.append(f"{ours.turns[common]} is taken back.")
        base = ours.first_turns(common)
    # In the turns that both copies have, our stamps and offers stay.
    theirs = replace(theirs, turns=base.turns[:common] + theirs.turns[common:])
    chosen = _choose(base, theirs, notices)
    game = replace(ours, turns=chosen.turns, positions=chosen.positions, ending=chosen.ending)
    ending = None if _same_ending(ours, game) else game.ending
    return MergeResult(game, game.turns[len(base.turns) :], ending, tuple(notices))


def count_common_turns(one: Game, other: Game) -> int:
    """How many turns, from the first, two copies have in common."""
    if all(map(is_, one.turns, other.turns)):  # as when one was made from the other
        return min(len(one.turns), len(other.turns))
    for index, (turn, twin) in enumerate(zip(one.turns, other.turns, strict=False)):
        if turn.actions != twin.actions:
            return index
    return min(len(one.turns), len(other.turns))


def timestamps_and_offers(game: Game) -> list[tuple[datetime | None, bool]]:
    """Each turn's stamp and offer, which are no part of its fingerprint."""
    return [(turn.at, turn.offer) for turn in game.turns]


def is_last_turn_replayed(ours: Game, theirs: Game) -> bool:
    """Whether their copy has our last turn played again, with another stamp or offer."""
    return (
        not ours.ending
        and has_same_moves(ours, theirs)
        and timestamps_and_offers(ours)[-1:] != timestamps_and_offers(theirs)[-1:]
    )


def has_same_moves(one: Game, other: Game) -> bool:
    return len(one.turns) == len(other.turns) == count_common_turns(one, other) and _same_ending(
        one, other
    )


def require_same_identity(ours: Game, theirs: Game) -> None:
    """A copy may lack the Id, which a game gets only when it first leaves home."""
    if ours.identity == theirs.identity:
        return
    their_terms = theirs.identity.terms()
    for name, term in ours.identity.terms().items():
        if term != their_terms[name] and (name != "Id" or (term and their_terms[name])):
            values = (term, their_terms[name])
            if name in ("Red", "Blue"):
                values = (ours.tags.get(name, ""), theirs.tags.get(name, ""))
            shown = [
                value if name == "Setup" or name.endswith("Key") else quoted(value)
                for value in values
            ]
            raise ConflictError(f"the game's {name} was changed", *shown)


def has_unproven_ending(game: Game) -> bool:
    """Whether a copy ends in a way that no player can bring: it has only somebody's word."""
    return game.has_ruling or (
        game.termination is Termination.TIME and not game.identity.time_control
    )


def describe_unproven_ending(game: Game) -> str:
    if game.has_ruling:
        return (
            f"it holds a ruling ({game.termination}), which no copy can bring without your consent"
        )
    return "it claims a win on time, in a game with no time control"


def _changed_turn(ours: Turn, theirs: Turn, *, unanswered: bool) -> ConflictError:
    reason = f"{ours.side.title()}'s turn {turn_label(ours.number, ours.side)} was changed"
    error = ReplacedTurnError if unanswered else ConflictError
    return error(reason, str(ours), str(theirs))


def _same_ending(one: Game, other: Game) -> bool:
    if not (one.ending and other.ending):
        return one.ending is other.ending
    return one.ending.is_same_move(other.ending) and len(one.turns) == len(other.turns)


def _choose(ours: Game, theirs: Game, notices: list[str]) -> Game:
    """The copy that stands, of two whose turns agree as far as both go."""
    if _same_ending(ours, theirs) and len(ours.turns) == len(theirs.turns):
        return ours
    if ours.has_ruling and not theirs.has_ruling:
        if len(theirs.turns) > len(ours.turns):
            raise ConflictError(
                "the game has ended by a ruling",
                describe_ending(ours),
                str(theirs.turns[len(ours.turns)]),
            )
        return ours
    if theirs.has_ruling:
        if ours.has_ruling or len(theirs.turns) < len(ours.turns):
            raise ConflictError(
                describe_unproven_ending(theirs),
                describe_last_move(ours),
                describe_ending(theirs),
                code="ruling",
            )
        return theirs
    short, long = sorted((ours, theirs), key=attrgetter("progress"))
    if short.ending is None:
        return long
    return _crossed(short, long, notices, short_is_ours=short is ours)


def _crossed(short: Game, long: Game, notices: list[str], *, short_is_ours: bool) -> Game:
    """`short` has an ending, and `long` went on, or ended in another way."""
    assert short.ending
    beyond = long.turns[len(short.turns) :]
    due = clocks.deadline(short)
    if (
        short.ending.kind is Termination.TIME
        and beyond
        and due
        and (beyond[0].at or _END_OF_TIME) <= due
    ):
        notices.append(f"The claim on time is void: {beyond[0]} was played in time.")
        notices += (
            []
            if short_is_ours
            else [
                "Your opponent's copy keeps the claim until it gets that turn, "
                "within a day after the deadline."
            ]
        )
        return long
    # An ending can cross only the other player's act: its own player knew of their own.
    own_acts = [turn for turn in beyond if turn.side == short.ending.side]
    if own_acts or (long.ending and long.ending.side == short.ending.side):
        pair = (describe_ending(short), str(own_acts[0]) if own_acts else describe_ending(long))
        reason = (
            "one copy ends the game where the other has the same player go on, or end it otherwise"
        )
        raise ConflictError(reason, *(pair if short_is_ours else pair[::-1]))
    if long.ending and _order(long.ending) < _order(short.ending):
        short, long, beyond = long, short, ()
    if long.ending:
        notices.append(
            f"Two endings crossed in the post, and the later is dropped: {describe_ending(long)}."
        )
    notices += (f"{turn} crossed the ending in the post, and is dropped." for turn in beyond)
    return short


def _with_their_notes(joined: MergeResult, theirs: Game, sender: Side | None) -> Game:
    """With a sender, every comment that the copy adds is that player's, whatever it says."""
    game, turns = joined.game, list(joined.game.turns)
    known = len(turns) - len(joined.turns)
    for index in range(count_common_turns(game, theirs)):
        turn, twin = turns[index], theirs.turns[index]
        if index >= known and turn.notes:
            turns[index] = turn._replace(notes=attribute_notes(turn.notes, sender, turn.side))
        elif (twin.notes or twin.glyphs) and twin is not turn:
            glyphs = turn.glyphs + tuple(glyph for glyph in twin.glyphs if glyph not in turn.glyphs)
            added = attribute_notes(find_missing_notes(turn.notes, twin.notes), sender, turn.side)
            turns[index] = turn._replace(glyphs=glyphs, notes=turn.notes + added)
    if (ending := game.ending) and joined.ending:
        if not game.has_ruling:
            ending = ending._replace(comments=attribute_notes(ending.comments, sender, ending.side))
    elif ending and ending.at and theirs.ending and _same_ending(game, theirs):
        said = attribute_notes(
            find_missing_notes(ending.comments, theirs.ending.comments), sender, ending.side
        )
        ending = ending._replace(comments=ending.comments + said)
    preface = game.preface + attribute_notes(
        find_missing_notes(game.preface, theirs.preface), sender, None
    )
    return replace(game, preface=preface, turns=tuple(turns), ending=ending)


def _order(ending: Ending) -> tuple[datetime, bool]:
    """Within one minute Red's is first, as in play, so that both copies choose alike."""
    return ending.at or _END_OF_TIME, ending.side == "blue"


def _require_players_acts(ours: Game, joined: MergeResult, sender: Side | None) -> None:
    game, last = joined.game, describe_last_move(ours)
    for turn in joined.turns:
        if sender and turn.side != sender:
            reason = (
                f"it holds a turn of {game.name_of(turn.side)}, which only that player can make"
            )
            raise ConflictError(reason, last, str(turn), code="own-act")
    if (ending := joined.ending) is None:
        return
    if has_unproven_ending(game):
        code = "ruling" if game.has_ruling else ""
        raise ConflictError(describe_unproven_ending(game), last, describe_ending(game), code=code)
    if sender and ending.side and ending.side != sender:
        reason = f"it holds an ending that only {game.name_of(ending.side)} can make"
        raise ConflictError(reason, last, describe_ending(game), code="own-act")
    if ending.kind is Termination.AGREEMENT and not (game.turns and game.turns[-1].offer):
        raise ConflictError("it accepts a draw that was never offered", last, describe_ending(game))
