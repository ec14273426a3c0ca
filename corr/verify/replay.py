"""Play a record's turns by the rules, and check the ending that it declares.

Nothing here depends on the time, a file or a key. `checks.verify` adds clocks and signatures.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Final

from corr.model.game import Ending, Game, apply_actions
from corr.rules.catalog import LINE_SHORTCUTS, ONE_ACTION_GAMES, TURN_SHORTCUTS
from corr.rules.position import IllegalActionError, Position
from corr.verify.document import Document, Verdict
from corr.verify.tags import check_tags
from corr_pgx import reader
from corr_pgx.model import (
    BOTH_LOSE,
    DRAW,
    IN_PLAY,
    OTHER_SIDE,
    WINNER,
    Action,
    EndNote,
    Side,
    Span,
    Termination,
    Turn,
    Variation,
    has_command,
    next_turn_label,
    turn_label,
    turns_with_command,
)
from corr_pgx.source import PgxError, Problem, Source

# The endings that a result implies by itself. Any other result implies a resignation.
_IMPLIED_TERMINATIONS: Final = {DRAW: Termination.AGREEMENT, BOTH_LOSE: Termination.FORFEIT}


class TurnError(PgxError):
    """A turn cannot be played. `board` is the position in which it failed."""

    def __init__(self, error: PgxError, board: Position) -> None:
        super().__init__(error.problem)
        self.board = board


def replay(source: Source) -> Verdict:
    """Parse a record, and check its tags, turns and ending. Errors go into the verdict."""
    parsed = reader.parse_record(source, ONE_ACTION_GAMES)
    verdict = Verdict(parsed, list(parsed.warnings))
    is_newer = _is_newer_format(parsed.record.tags.get("Pgx", ""))
    try:
        # After a syntax error, the tags are known to be complete only if a turn was read.
        if is_newer or parsed.record.turns or not parsed.error:
            _fill_verdict(verdict)
    except PgxError as error:
        verdict.problems.append(error.problem)
        if isinstance(error, TurnError):
            verdict.board = error.board
    # A newer format may have syntax that we do not know, so the only advice is to upgrade.
    if parsed.error and not is_newer:
        verdict.problems.append(parsed.error)
    verdict.problems.sort()
    return verdict


def _is_newer_format(version: str) -> bool:
    return version.isascii() and version.isdigit() and version.lstrip("0") not in ("", "1")


def _fill_verdict(verdict: Verdict) -> None:
    """Add the positions, warnings and game to a verdict. Raises `PgxError` at the first error."""
    parsed = verdict.parsed
    start, result, termination = check_tags(parsed, verdict.problems)
    verdict.positions.append(start.position)
    turns = play_line(parsed.source, parsed.record.turns, verdict.positions)
    if parsed.error:
        return
    game = start.with_turns(turns, verdict.positions[1:])
    ending = _read_ending(Document(game, parsed), result, termination, verdict.problems)
    verdict.game = replace(game, ending=ending) if ending else game


def play_turns(game: Game, source: Source, turns: Sequence[Turn]) -> Game:
    """Return the game with more turns, which were parsed from `source`. Raises `PgxError`."""
    positions = [game.position]
    played = play_line(source, turns, positions)
    return game.with_turns(played, positions[1:])


def play_line(source: Source, turns: Sequence[Turn], positions: list[Position]) -> tuple[Turn, ...]:
    """Play turns from the last of `positions`, and return them in canonical form.

    The position after each turn is appended to `positions`, so that a caller keeps the valid ones
    when this raises `PgxError`. Variations are checked too.
    """
    line_shortcut = LINE_SHORTCUTS.get(type(positions[-1]))
    reached = line_shortcut(positions[-1], turns) if line_shortcut else []
    played = list(turns[: len(reached)])
    positions += reached
    position = positions[-1]
    shortcut = TURN_SHORTCUTS.get(type(position))
    for turn in turns[len(played) :]:
        before = position
        side = position.side
        if position.outcome:
            raise _game_over_error(source, turn.span, position)
        if turn.number != position.number or turn.side != side:
            turn = _supply_number(source, turn, position)
        if shortcut and (after := shortcut(position, turn.actions)):
            position = after
        else:
            index = 0
            try:
                for action in turn.actions:
                    if index and position.side != side:
                        raise _extra_action_error(source, turn, index, position)
                    canonical, position = position.play(action)
                    if canonical is not action:
                        turn = _replace_action(turn, index, canonical)
                    index += 1
                if position.side == side:
                    position = position.end_turn()
            except IllegalActionError as reason:
                raise _illegal_action_error(source, turn, index, position, str(reason)) from None
        if turn.notes and Variation in map(type, turn.notes):
            turn = _play_variations(source, turn, before)
        played.append(turn)
        positions.append(position)
    return tuple(played)


def _replace_action(turn: Turn, index: int, action: Action) -> Turn:
    return turn._replace(actions=(*turn.actions[:index], action, *turn.actions[index + 1 :]))


def _play_variations(source: Source, turn: Turn, before: Position) -> Turn:
    notes = []
    for note in turn.notes:
        if isinstance(note, Variation):
            note = note._replace(turns=play_line(source, note.turns, [before]))
        notes.append(note)
    return turn._replace(notes=tuple(notes))


def _supply_number(source: Source, turn: Turn, position: Position) -> Turn:
    """Fill in a turn's missing number. Raises `PgxError` if the number is wrong, or is needed.

    A number may be left out only where a turn is one action, and so cannot be misread.
    """
    if not turn.number and position.actions_left == 1:
        return turn._replace(number=position.number, side=position.side)
    expected = turn_label(position.number, position.side)
    side = position.side.title()
    if turn.number:
        found = turn_label(turn.number, turn.side)
        message = f"this turn is numbered {found} but {side}'s {expected} is due"
    else:
        message = (
            f"this turn has no number: if it is {side}'s, type {expected} {turn}; "
            "if it is more of the turn before, it goes ahead of that turn's comments"
        )
    raise source.error("turn-number", message, turn.span)


def _game_over_error(source: Source, span: Span, position: Position) -> TurnError:
    outcome = position.outcome
    assert outcome
    winner = outcome.winner.title()
    message = f"{winner} has already won ({outcome.termination}), so nothing can follow"
    return TurnError(source.error("game-over", message, span), position)


def _extra_action_error(source: Source, turn: Turn, index: int, position: Position) -> TurnError:
    span = reader.action_spans(source, turn)[index]
    if position.outcome:
        return _game_over_error(source, span, position)
    allowed = "one action" if index == 1 else f"{index} actions"
    message = f"{turn.side.title()} has only {allowed} to play, and this is action {index + 1}"
    if position.actions_left == 1 or reader.find_missing_commas(source, turn):
        message += _suggest_next_number(turn)
    return TurnError(source.error("too-many-actions", message, span), position)


def _illegal_action_error(
    source: Source, turn: Turn, index: int, position: Position, reason: str
) -> TurnError:
    span = reader.action_spans(source, turn)[index] if turn.actions else turn.span
    if len(turn.actions) > 1 or position.actions_left > 1:
        reason += f" (action {index + 1} of the turn)"
    # An action with no comma before it may be the opponent's turn, typed without its number.
    if index in reader.find_missing_commas(source, turn):
        single_action = turn._replace(actions=(turn.actions[index],))
        if is_legal_turn(position.end_turn(), single_action):
            reason += _suggest_next_number(turn)
    return TurnError(source.error("illegal-action", reason, span), position)


def _suggest_next_number(turn: Turn) -> str:
    opponent = OTHER_SIDE[turn.side].title()
    return f"; if {opponent}'s turn starts here, put {next_turn_label(turn)} before it"


def is_legal_turn(position: Position, turn: Turn) -> bool:
    """Return whether the side on turn can play all of a turn's actions, whatever its number."""
    if position.outcome or len(turn.actions) > position.actions_left:
        return False
    try:
        apply_actions(position, turn)
    except IllegalActionError:
        return False
    return True


def _read_ending(
    document: Document,
    result_tag: str | None,
    termination: Termination | None,
    warnings: list[Problem],
) -> Ending | None:
    """Return the ending off the board that a record declares, if any.

    Raises `PgxError` if the result, the Termination tag and the board do not agree.
    """
    _reject_early_end_notes(document)
    result = _read_result(document, result_tag, warnings)
    end_note = document.parsed.record.end_note
    is_ruling = termination is not None and termination.is_ruling
    if document.game.position.outcome and not is_ruling:
        _check_against_board(document, result, termination, warnings)
        return None
    if result == IN_PLAY:
        if termination:
            conflict = f"Termination is {termination}"
        elif end_note:
            conflict = "an [%end] timestamp is there"
        else:
            return None
        message = f"the result is *, a game in play, but {conflict}"
        raise _result_error(document, message, "Termination")

    # As on a scoresheet, a bare result stands for the ending that needs no proof.
    kind = termination or _IMPLIED_TERMINATIONS.get(result, Termination.RESIGNATION)
    side = _find_ending_side(document, kind, result)
    end_note = end_note or EndNote(None)
    return Ending(kind, result, side, end_note.at, end_note.signature, end_note.comments)


def _reject_early_end_notes(document: Document) -> None:
    game = document.game
    if has_command(game.preface, "end"):
        preface_end = document.layout.preface_end
        spans = [(preface_end - 1, preface_end)]
    else:
        spans = [turn.span for turn in turns_with_command(game.turns, "end")]
    if spans:
        message = "an [%end] timestamp ends the game, so only the result may follow it"
        raise document.source.error("result", message, spans[0])


def _read_result(document: Document, result_tag: str | None, warnings: list[Problem]) -> str:
    """Return the result that the Result tag and the last line give.

    If just one of them is `*`, the other wins, with a warning. Raises `PgxError` if they differ
    in any other way.
    """
    closing = document.parsed.record.result
    if result_tag is None or closing is None or result_tag == closing:
        return result_tag or closing or IN_PLAY
    layout = document.layout
    message = f"the Result tag says {result_tag}, and the last line says {closing}"
    if result_tag == IN_PLAY:
        result = closing
        star_span = layout.tag_span("Result")
    elif closing == IN_PLAY:
        result = result_tag
        star_span = layout.results[-1]
    else:
        raise document.source.error("result", message, layout.results[-1])
    warnings.append(document.source.warning("result", f"{message}: read as {result}", star_span))
    return result


def _check_against_board(
    document: Document, result: str, termination: Termination | None, warnings: list[Problem]
) -> None:
    """Raise `PgxError` if the record contradicts a win on the board. Warn if it only omits it."""
    game = document.game
    board = f"the board gives {game.result} ({game.termination})"
    if result not in (IN_PLAY, game.result):
        raise _result_error(document, f"the result is {result}, but {board}", "Result")
    if termination not in (None, game.termination):
        raise _result_error(document, f"Termination is {termination}, but {board}", "Termination")
    if span := document.layout.end_note:
        message = f"an [%end] timestamp is for an ending off the board, but {board}"
        raise document.source.error("result", message, span)
    if result == IN_PLAY:
        message = f"the game is marked *, but {board}, and that is what counts"
        problem = _result_error(document, message, "Result").problem
        warnings.append(problem._replace(severity="warning"))


def _find_ending_side(document: Document, kind: Termination, result: str) -> Side | None:
    """Return the side that made an ending off the board, or None for a ruling.

    Raises `PgxError` if this kind of ending does not fit the result or the position.
    """
    game = document.game
    if kind.is_ruling:
        return None
    if kind.is_on_board:
        cause = "the board does not decide the game"
    elif kind is Termination.TIME and result in WINNER:
        return WINNER[result]
    elif kind is Termination.RESIGNATION and result in WINNER:
        return OTHER_SIDE[WINNER[result]]
    elif kind in (Termination.RESIGNATION, Termination.TIME):
        cause = f"that has a winner, and the result is {result}"
    elif result != DRAW:
        cause = f"that is a draw, and the result is {result}"
    elif kind is Termination.REPETITION and game.repetitions < 3:
        times = "once" if game.repetitions == 1 else "twice"
        cause = f"the last position has stood only {times} of 3 times"
    else:
        return game.position.side
    raise _result_error(document, f"Termination is {kind}, but {cause}", "Termination")


def _result_error(document: Document, message: str, tag: str) -> PgxError:
    """Build an error that points at a tag, or at the end of the record if that tag is missing."""
    layout = document.layout
    fallback = layout.closing_result
    if tag == "Termination" and layout.end_note:
        fallback = layout.end_note
    if fallback and tag not in document.parsed.record.tags:
        return document.source.error("result", message, fallback)
    return document.parsed.tag_error(tag, message, code="result")
