"""Decide what another player's copy of a game may add to ours.

Both copies are already verified, and are compared by meaning, not by text. There are two steps.
`merge_copies` combines them, whoever made the moves. `reconcile` then requires that every move
which our copy lacked is the sender's own.
"""

from dataclasses import replace
from datetime import datetime
from operator import attrgetter, is_
from typing import NamedTuple, TypeVar

from corr.errors import RefusedError
from corr.model import clocks
from corr.model.comments import attribute_notes, find_missing_notes
from corr.model.game import Ending, Game
from corr.model.players import is_address
from corr.render.text import describe_ending, describe_last_move
from corr_pgx.model import SIDES, Comment, Side, Termination, Turn, Variation, turn_label
from corr_pgx.source import quoted

_Note = TypeVar("_Note", bound=Comment | Variation)


class ConflictError(RefusedError):
    """Two copies differ in a way that is not allowed. `ours` and `theirs` show where."""

    def __init__(self, reason: str, ours: str = "", theirs: str = "") -> None:
        super().__init__(reason, ours, theirs)
        self.reason = reason
        self.ours = ours
        self.theirs = theirs

    def __str__(self) -> str:
        return "\n".join([self.reason, *self.describe_difference("ours", "theirs")])

    def describe_difference(self, our_label: str, their_label: str) -> list[str]:
        """Return lines that show the first difference, ours above theirs, if it is known."""
        if not self.theirs:
            return []
        width = max(len(our_label), len(their_label)) + 1
        rows = ((our_label, self.ours), (their_label, self.theirs))
        return [f"  {label + ':':{width}} {value or '(nothing)'}" for label, value in rows]


class ReplacedTurnError(ConflictError):
    """The copies differ only in a last turn that is still unanswered."""


class RulingError(ConflictError):
    """Their copy has a director's ruling, which we have not accepted."""

    code = "ruling"


class OwnMoveError(ConflictError):
    """Their copy has a move of ours that our copy lacks."""


class MergeResult(NamedTuple):
    """A merged game, the turns and ending that are new to us, and notices for the player."""

    game: Game
    turns: tuple[Turn, ...] = ()
    ending: Ending | None = None
    notices: tuple[str, ...] = ()

    @classmethod
    def of(cls, game: Game) -> "MergeResult":
        """Return the merge that brings a whole game."""
        return cls(game, game.turns, game.ending)

    @property
    def has_moves(self) -> bool:
        return bool(self.turns or self.ending)


def reconcile(
    ours: Game,
    theirs: Game,
    sender: Side | None,
    *,
    takeback: bool = False,
    accept_ruling: bool = False,
    accept_own_moves: bool = False,
) -> MergeResult:
    """Add the sender's moves, comments and address from their copy to ours.

    With no sender, either player's moves are accepted. `takeback` lets their copy replace our
    last turn, and `accept_ruling` lets it bring a director's ruling. `accept_own_moves` lets it
    bring moves of ours, though not comments in our name. Raises `ConflictError` for any
    other difference in the moves.
    """
    if sender:
        theirs = clocks.set_pauses(theirs, sender, ())  # Nobody pauses their own clock.
    ruling_accepted = accept_ruling and theirs.has_ruling
    if theirs.has_ruling:
        ours, theirs = _prepare_for_ruling(ours, theirs, accepted=ruling_accepted)
    merged = merge_copies(ours, theirs, takeback=takeback and not ruling_accepted)
    checked = merged._replace(ending=None) if ruling_accepted else merged
    _require_own_moves(ours, checked, None if accept_own_moves else sender)
    game = _merge_notes(merged, theirs, sender)

    author = sender
    if author is None and merged.has_moves:
        author = theirs.last_actor
    # A ruling comes from the director, whose copy may have an old address.
    if author and (merged.has_moves or has_same_moves(ours, theirs)) and not theirs.has_ruling:
        address = theirs.player(author).address
        if is_address(address):
            game = replace(game, tags={**game.tags, f"{author.title()}Email": address})
    return merged._replace(game=game)


def _prepare_for_ruling(ours: Game, theirs: Game, *, accepted: bool) -> tuple[Game, Game]:
    """Return both copies, adjusted so that the ruling in theirs can be merged.

    An accepted ruling replaces an older one. If the director's copy lags behind ours, the ruling
    goes after our turns. Raises `ConflictError` if we have a newer ruling.
    """
    ruling = theirs.ending
    assert ruling
    already_have_it = ours.ending is not None and ours.ending.is_same_move(ruling)
    if ours.has_ruling and not already_have_it:
        if ruling.at is None or (ours.last_timestamp and ruling.at < ours.last_timestamp):
            reason = "its ruling is older than the one that you have"
            raise ConflictError(reason, describe_ending(ours), describe_ending(theirs))
        if accepted:
            ours = replace(ours, ending=None)

    their_count = len(theirs.turns)
    is_behind = count_common_turns(ours, theirs) == their_count < len(ours.turns)
    if is_behind and (accepted or already_have_it):
        at = max(filter(None, (ruling.at, ours.last_timestamp)), default=None)
        turns = theirs.turns + ours.turns[their_count:]
        ending = ruling._replace(at=at)
        theirs = replace(theirs, turns=turns, positions=ours.positions, ending=ending)
    return ours, theirs


def _require_own_moves(ours: Game, merged: MergeResult, sender: Side | None) -> None:
    """Raise `ConflictError` if a new move is not one that the sender could make."""
    game = merged.game
    last_move = describe_last_move(ours)
    for turn in merged.turns:
        if sender and turn.side != sender:
            player = game.name_of(turn.side)
            reason = f"it holds a turn of {player}, which only that player can make"
            raise OwnMoveError(reason, last_move, str(turn))

    ending = merged.ending
    if ending is None:
        return
    if has_unproven_ending(game):
        reason = describe_unproven_ending(game)
        error_class = RulingError if game.has_ruling else ConflictError
        raise error_class(reason, last_move, describe_ending(game))
    if sender and ending.side and ending.side != sender:
        reason = f"it holds an ending that only {game.name_of(ending.side)} can make"
        raise OwnMoveError(reason, last_move, describe_ending(game))
    if ending.kind is Termination.AGREEMENT and not (game.turns and game.turns[-1].offer):
        reason = "it accepts a draw that was never offered"
        raise ConflictError(reason, last_move, describe_ending(game))


def _merge_notes(merged: MergeResult, theirs: Game, sender: Side | None) -> Game:
    """Return the merged game with the comments, variations and glyphs that their copy adds.

    If there is a sender, every added comment is attributed to them, whoever it names as author.
    """
    game = merged.game
    turns = list(game.turns)
    first_new = len(turns) - len(merged.turns)
    for index in range(count_common_turns(game, theirs)):
        turn = turns[index]
        their_turn = theirs.turns[index]
        if index >= first_new and turn.notes:
            turns[index] = turn._replace(notes=attribute_notes(turn.notes, sender, turn.side))
        elif (their_turn.notes or their_turn.glyphs) and their_turn is not turn:
            glyphs = tuple(glyph for glyph in their_turn.glyphs if glyph not in turn.glyphs)
            notes = _add_notes(turn.notes, their_turn.notes, sender, turn.side)
            turns[index] = turn._replace(glyphs=turn.glyphs + glyphs, notes=notes)

    ending = game.ending
    if ending and merged.ending:
        if not game.has_ruling:
            ending = ending._replace(comments=attribute_notes(ending.comments, sender, ending.side))
    elif ending and ending.at and theirs.ending and _has_same_ending(game, theirs):
        comments = _add_notes(ending.comments, theirs.ending.comments, sender, ending.side)
        ending = ending._replace(comments=comments)
    preface = _add_notes(game.preface, theirs.preface, sender, None)
    return replace(game, preface=preface, turns=tuple(turns), ending=ending)


def _add_notes(
    ours: tuple[_Note, ...], theirs: tuple[_Note, ...], author: Side | None, owner: Side | None
) -> tuple[_Note, ...]:
    return ours + attribute_notes(find_missing_notes(ours, theirs), author, owner)


def merge_copies(ours: Game, theirs: Game, *, takeback: bool = False) -> MergeResult:
    """Combine the turns and endings of two copies, whoever made them.

    `takeback` lets their copy replace our last turn, if that is still unanswered.
    Raises `ConflictError` if the copies contradict each other.
    """
    require_same_identity(ours, theirs)
    notices: list[str] = []
    before = ours
    ours, theirs = _join_pauses(ours, theirs, notices)
    base = ours
    common = count_common_turns(ours, theirs)
    if takeback and is_last_turn_replayed(ours, theirs):
        common -= 1
    if common < min(len(ours.turns), len(theirs.turns)):
        unanswered = len(ours.turns) == len(theirs.turns) == common + 1 and not ours.ending
        if not (takeback and unanswered):
            turn = ours.turns[common]
            reason = f"{turn.side.title()}'s turn {turn_label(turn.number, turn.side)} was changed"
            error_class = ReplacedTurnError if unanswered else ConflictError
            raise error_class(reason, str(turn), str(theirs.turns[common]))
        notices.append(f"{ours.turns[common]} is taken back.")
        base = ours.first_turns(common)

    # In the turns that both copies have, our timestamps and offers stay.
    theirs = replace(theirs, turns=base.turns[:common] + theirs.turns[common:])
    chosen = _choose_copy(base, theirs, notices)
    game = replace(ours, turns=chosen.turns, positions=chosen.positions, ending=chosen.ending)
    new_ending = None if _has_same_ending(before, game) else game.ending
    return MergeResult(game, game.turns[len(base.turns) :], new_ending, tuple(notices))


def _join_pauses(ours: Game, theirs: Game, notices: list[str]) -> tuple[Game, Game]:
    """Return both copies with the pauses of either, and without a claim that those make void."""
    copies = []
    for game, other in ((ours, theirs), (theirs, ours)):
        joined = game
        for side in SIDES:
            joined = clocks.add_pauses(joined, side, clocks.list_pauses(other, side))
        if joined is not game and _is_early_claim(joined):
            notices.append("The claim on time is void: that clock was paused.")
            joined = replace(joined, ending=None)
        copies.append(joined)
    return copies[0], copies[1]


def _is_early_claim(game: Game) -> bool:
    deadline = clocks.deadline(game)
    if game.termination is not Termination.TIME or deadline is None:
        return False
    return game.last_timestamp is not None and game.last_timestamp <= deadline


def _choose_copy(ours: Game, theirs: Game, notices: list[str]) -> Game:
    """Return the copy whose moves count, given two whose turns agree as far as both go."""
    if _has_same_ending(ours, theirs) and len(ours.turns) == len(theirs.turns):
        return ours
    if ours.has_ruling and not theirs.has_ruling:
        if len(theirs.turns) > len(ours.turns):
            reason = "the game has ended by a ruling"
            raise ConflictError(reason, describe_ending(ours), str(theirs.turns[len(ours.turns)]))
        return ours
    if theirs.has_ruling:
        if ours.has_ruling or len(theirs.turns) < len(ours.turns):
            reason = describe_unproven_ending(theirs)
            raise RulingError(reason, describe_last_move(ours), describe_ending(theirs))
        return theirs
    shorter, longer = sorted((ours, theirs), key=attrgetter("progress"))
    if shorter.ending is None:
        return longer
    return _resolve_crossed_ending(shorter, longer, notices, shorter_is_ours=shorter is ours)


def _resolve_crossed_ending(
    shorter: Game, longer: Game, notices: list[str], *, shorter_is_ours: bool
) -> Game:
    """Choose between `shorter`, which has an ending, and `longer`, which goes on or ends otherwise.

    This happens when two moves cross in the mail. What is dropped is explained in `notices`.
    """
    assert shorter.ending
    later_turns = longer.turns[len(shorter.turns) :]
    is_claim = shorter.termination is Termination.TIME
    deadline = clocks.deadline(shorter) if is_claim else None
    if deadline and later_turns and (later_turns[0].at or clocks.NEVER) <= deadline:
        notices.append(f"The claim on time is void: {later_turns[0]} was played in time.")
        if not shorter_is_ours:
            notices.append(
                "Your opponent's copy keeps the claim until it gets that turn, "
                "within a day after the deadline."
            )
        return longer

    # An ending can cross only the opponent's move, since players know their own moves.
    contradiction = _describe_later_move(longer, later_turns, shorter.ending.side)
    if contradiction is not None:
        reason = (
            "one copy ends the game where the other has the same player go on, or end it otherwise"
        )
        if shorter_is_ours:
            raise ConflictError(reason, describe_ending(shorter), contradiction)
        raise ConflictError(reason, contradiction, describe_ending(shorter))

    claimed_at = shorter.last_timestamp if is_claim else None
    is_claimed_first = claimed_at and claimed_at < (longer.last_timestamp or clocks.NEVER)
    if longer.position.outcome and not is_claimed_first:
        notices.append(
            f"The game was decided on the board, so this is dropped: {describe_ending(shorter)}."
        )
        return longer

    dropped = "Two endings crossed in the mail, and the later is dropped"
    if longer.ending and _ending_order(longer.ending) < _ending_order(shorter.ending):
        notices.append(f"{dropped}: {describe_ending(shorter)}.")
        return longer
    if longer.ending:
        notices.append(f"{dropped}: {describe_ending(longer)}.")
    for turn in later_turns:
        notices.append(f"{turn} crossed the ending in the mail, and is dropped.")
    return shorter


def _describe_later_move(game: Game, turns: tuple[Turn, ...], side: Side | None) -> str | None:
    """Describe the first of `turns` that `side` played, or else its ending of `game`, if any."""
    for turn in turns:
        if turn.side == side:
            return str(turn)
    if game.ending and game.ending.side == side:
        return describe_ending(game)
    return None


def _ending_order(ending: Ending) -> tuple[datetime, bool]:
    """Return a sort key by time. Red's ending wins a tie, so that both copies choose alike."""
    return ending.at or clocks.NEVER, ending.side == "blue"


def require_same_identity(ours: Game, theirs: Game) -> None:
    """Raise `ConflictError` unless both are copies of the same game.

    One copy may lack the Id, which a game gets only when it is first sent or committed.
    """
    if ours.identity == theirs.identity:
        return
    their_terms = theirs.identity.terms()
    for name, our_value in ours.identity.terms().items():
        their_value = their_terms[name]
        if our_value == their_value or (name == "Id" and not (our_value and their_value)):
            continue
        reason = f"the game's {name} was changed"
        if name in ("Red", "Blue"):
            # The identity has normalized names, so show them as they were typed.
            our_value = ours.tags.get(name, "")
            their_value = theirs.tags.get(name, "")
        if name == "Setup" or name.endswith("Key"):
            raise ConflictError(reason, our_value, their_value)
        raise ConflictError(reason, quoted(our_value), quoted(their_value))


def count_common_turns(game: Game, other: Game) -> int:
    """Return how many turns, from the first, two copies have in common."""
    # Fast path: a copy that was made from the other shares its turn objects.
    if all(map(is_, game.turns, other.turns)):
        return min(len(game.turns), len(other.turns))
    for index, (turn, other_turn) in enumerate(zip(game.turns, other.turns, strict=False)):
        if turn.actions != other_turn.actions:
            return index
    return min(len(game.turns), len(other.turns))


def has_same_moves(game: Game, other: Game) -> bool:
    """Return whether two copies have the same turns and ending, whatever their notes and times."""
    has_same_turns = len(game.turns) == len(other.turns) == count_common_turns(game, other)
    return has_same_turns and _has_same_ending(game, other)


def _has_same_ending(game: Game, other: Game) -> bool:
    """Return whether both copies end alike after equally many turns, or neither has an ending."""
    if game.ending and other.ending:
        return game.ending.is_same_move(other.ending) and len(game.turns) == len(other.turns)
    return game.ending is None and other.ending is None


def timestamps_and_offers(game: Game) -> list[tuple[datetime | None, bool]]:
    """Return each turn's timestamp and draw offer, which a fingerprint leaves out."""
    return [(turn.at, turn.offer) for turn in game.turns]


def is_last_turn_replayed(ours: Game, theirs: Game) -> bool:
    """Return whether their copy plays our last turn again, with another timestamp or offer."""
    return (
        not ours.ending
        and has_same_moves(ours, theirs)
        and timestamps_and_offers(ours)[-1:] != timestamps_and_offers(theirs)[-1:]
    )


def has_unproven_ending(game: Game) -> bool:
    """Return whether a game has a ruling, or a win on time with no time control."""
    if game.has_ruling:
        return True
    return game.termination is Termination.TIME and not game.identity.time_control


def describe_unproven_ending(game: Game) -> str:
    if game.has_ruling:
        return (
            f"it holds a ruling ({game.termination}), which no copy can bring without your consent"
        )
    return "it claims a win on time, in a game with no time control"
