"""Plays a record's turns by the rules. Pure: it knows no clock, file or key."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Final

from corr.model.game import Ending, Game, apply_actions
from corr.rules.catalog import ONE_ACTION_GAMES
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
    Comment,
    EndNote,
    Side,
    Span,
    Termination,
    Turn,
    Variation,
    has_command,
    turn_label,
    turns_with_command,
)
from corr_pgx.source import PgxError, Problem, Source


class TurnError(PgxError):
    """A turn that cannot be played, with the position in which it failed."""

    def __init__(self, problem: Problem, board: Position) -> None:
        super().__init__(problem)
        self.board = board


def replay(source: Source) -> Verdict:
    reading = reader.parse_record(source, ONE_ACTION_GAMES)
    verdict = Verdict(reading, list(reading.warnings))
    is_newer = _is_newer_format(reading.record.tags.get("Pgx", ""))
    try:
        # Tags after a slip are unread, so without a turn the ones before it may not be all.
        if is_newer or reading.record.turns or not reading.error:
            _replay(verdict)
    except PgxError as error:
        verdict.problems.append(error.problem)
        verdict.board = error.board if isinstance(error, TurnError) else None
    if reading.error and not is_newer:
        verdict.problems.append(reading.error)
    verdict.problems.sort()
    return verdict


def _replay(verdict: Verdict) -> None:
    reading = verdict.parsed
    record = reading.record
    header = check_tags(reading, verdict.problems)
    positions = verdict.positions
    positions.append(header.identity.setup)
    turns = play_line(reading.source, record.turns, positions)
    if reading.error:
        return
    game = Game(
        header.rules,
        header.identity,
        header.tags,
        record.preface,
        turns,
        None,
        tuple(positions),
    )
    ending = read_ending(
        Document(game, reading), header.result, header.termination, verdict.problems
    )
    verdict.game = replace(game, ending=ending) if ending else game


def _is_newer_format(version: str) -> bool:
    """Then its text may well be right, and the advice to upgrade is all that there is to say."""
    return version.isascii() and version.isdigit() and version.lstrip("0") not in ("", "1")


def play_line(source: Source, turns: Sequence[Turn], positions: list[Position]) -> tuple[Turn, ...]:
    """Play turns from the last of `positions`, adding each new one. Gives the canonical turns."""
    played = []
    position = positions[-1]
    for turn in turns:
        before, side, index = position, position.side, 0
        if position.outcome:
            raise _game_over(source, turn.span, position)
        if turn.number != position.number or turn.side != side:
            turn = _numbered(source, turn, position)
        try:
            for action in turn.actions:
                if index and position.side != side:
                    raise _one_too_many(source, turn, index, position)
                canonical, position = position.play(action)
                if canonical is not action:
                    turn = _with_action(turn, index, canonical)
                index += 1
            if position.side == side:
                position = position.end_turn()
        except IllegalActionError as reason:
            raise _illegal(source, turn, index, position, str(reason)) from None
        if turn.notes and Variation in map(type, turn.notes):
            turn = turn._replace(notes=_play_notes(source, turn, before))
        played.append(turn)
        positions.append(position)
    return tuple(played)


def _with_action(turn: Turn, index: int, action: Action) -> Turn:
    return turn._replace(actions=(*turn.actions[:index], action, *turn.actions[index + 1 :]))


def _play_notes(source: Source, turn: Turn, before: Position) -> tuple[Comment | Variation, ...]:
    return tuple(
        note
        if isinstance(note, Comment)
        else note._replace(turns=play_line(source, note.turns, [before]))
        for note in turn.notes
    )


def _numbered(source: Source, turn: Turn, position: Position) -> Turn:
    """A turn may go without its number only where it is one action, and so cannot be misread."""
    if not turn.number and position.actions_left == 1:
        return turn._replace(number=position.number, side=position.side)
    due, side = turn_label(position.number, position.side), position.side.title()
    if turn.number:
        message = (
            f"this turn is numbered {turn_label(turn.number, turn.side)} but {side}'s {due} is due"
        )
    else:
        message = (
            f"this turn has no number: if it is {side}'s, type {due} {turn}; "
            "if it is more of the turn before, it goes ahead of that turn's comments"
        )
    raise source.error("turn-number", message, turn.span)


def _game_over(source: Source, span: Span, position: Position) -> TurnError:
    assert position.outcome
    winner, termination = position.outcome.winner, position.outcome.termination
    message = f"{winner.title()} has already won ({termination}), so nothing can follow"
    return TurnError(source.problem("error", "game-over", message, span), position)


def _one_too_many(source: Source, turn: Turn, index: int, position: Position) -> TurnError:
    span = reader.action_spans(source, turn)[index]
    if position.outcome:
        return _game_over(source, span, position)
    allowed = "one action" if index == 1 else f"{index} actions"
    message = f"{turn.side.title()} has only {allowed} to play, and this is action {index + 1}"
    if position.actions_left == 1 or reader.find_missing_commas(source, turn):
        message += _next_turn_advice(turn)
    return TurnError(source.problem("error", "too-many-actions", message, span), position)


def _illegal(source: Source, turn: Turn, index: int, position: Position, reason: str) -> TurnError:
    span = reader.action_spans(source, turn)[index] if turn.actions else turn.span
    if len(turn.actions) > 1 or position.actions_left > 1:
        reason += f" (action {index + 1} of the turn)"
    opponents = index in reader.find_missing_commas(source, turn)
    if opponents and is_legal_turn(
        position.end_turn(), turn._replace(actions=(turn.actions[index],))
    ):
        reason += _next_turn_advice(turn)
    return TurnError(source.problem("error", "illegal-action", reason, span), position)


def _next_turn_advice(turn: Turn) -> str:
    side = OTHER_SIDE[turn.side]
    label = turn_label(turn.number + (side == "red"), side)
    return f"; if {side.title()}'s turn starts here, put {label} before it"


def is_legal_turn(position: Position, turn: Turn) -> bool:
    """Whether a turn's actions can all be played by the side on turn, whatever its number."""
    if position.outcome or len(turn.actions) > position.actions_left:
        return False
    try:
        apply_actions(position, turn)
    except IllegalActionError:
        return False
    return True


_BARE_RESULTS: Final = {DRAW: Termination.AGREEMENT, BOTH_LOSE: Termination.FORFEIT}


def read_ending(
    document: Document, tagged: str | None, termination: Termination | None, warnings: list[Problem]
) -> Ending | None:
    """The ending off the board that a record declares, if any. Raises `PgxError`."""
    game = document.game
    _refuse_early_end_notes(document)
    result = _declared_result(document, tagged, warnings)
    note = document.parsed.record.end_note
    if game.position.outcome and not (termination and termination.is_ruling):
        _check_against_board(document, result, termination, warnings)
        return None
    if result == IN_PLAY:
        if termination or note:
            has = f"Termination is {termination}" if termination else "an [%end] stamp is there"
            raise _error(document, f"the result is *, a game in play, but {has}", "Termination")
        return None
    # As on a scoresheet, a bare result is the ending that needs no proof.
    kind = termination or _BARE_RESULTS.get(result, Termination.RESIGNATION)
    note = note or EndNote(None)
    side = _whose_act(document, kind, result)
    return Ending(kind, result, side, note.at, note.signature, note.comments)


def _error(document: Document, message: str, tag: str) -> PgxError:
    layout = document.layout
    elsewhere = (layout.end_note if tag == "Termination" else None) or layout.closing_result
    span = (
        layout.tag_span(tag) if tag in document.parsed.record.tags or not elsewhere else elsewhere
    )
    return document.source.error("result", message, span)


def _refuse_early_end_notes(document: Document) -> None:
    game, preface_end = document.game, document.layout.preface_end
    spans = [(preface_end - 1, preface_end)] if has_command(game.preface, "end") else []
    if spans := spans or [turn.span for turn in turns_with_command(game.turns, "end")]:
        message = "an [%end] stamp ends the game, so only the result may follow it"
        raise document.source.error("result", message, spans[0])


def _declared_result(document: Document, tagged: str | None, warnings: list[Problem]) -> str:
    source, layout, closing = document.source, document.layout, document.parsed.record.result
    if tagged is None or closing is None or tagged == closing:
        return tagged or closing or IN_PLAY
    message = f"the Result tag says {tagged}, and the last line says {closing}"
    if IN_PLAY not in (tagged, closing):
        raise source.error("result", message, layout.results[-1])
    result, star = (
        (closing, layout.tag_span("Result")) if tagged == IN_PLAY else (tagged, layout.results[-1])
    )
    warnings.append(source.warning("result", f"{message}: read as {result}", star))
    return result


def _check_against_board(
    document: Document, result: str, termination: Termination | None, warnings: list[Problem]
) -> None:
    game = document.game
    board = f"the board gives {game.result} ({game.termination})"
    if result not in (IN_PLAY, game.result):
        raise _error(document, f"the result is {result}, but {board}", "Result")
    if termination not in (None, game.termination):
        raise _error(document, f"Termination is {termination}, but {board}", "Termination")
    if span := document.layout.end_note:
        message = f"an [%end] stamp is for an ending off the board, but {board}"
        raise document.source.error("result", message, span)
    if result == IN_PLAY:
        message = f"the game is marked *, but {board}, and that is what counts"
        warnings.append(_error(document, message, "Result").problem._replace(severity="warning"))


def _whose_act(document: Document, kind: Termination, result: str) -> Side | None:
    game = document.game
    if kind.is_ruling:
        return None
    if kind.is_on_board:
        cause = "the board does not decide the game"
    elif kind in (Termination.RESIGNATION, Termination.TIME):
        if result in WINNER:
            return WINNER[result] if kind is Termination.TIME else OTHER_SIDE[WINNER[result]]
        cause = f"that has a winner, and the result is {result}"
    elif result != DRAW:
        cause = f"that is a draw, and the result is {result}"
    elif kind is Termination.REPETITION and game.repetitions < 3:
        cause = (
            f"the last position has stood only {('once', 'twice')[game.repetitions - 1]} of 3 times"
        )
    else:
        return game.position.side
    raise _error(document, f"Termination is {kind}, but {cause}", "Termination")
