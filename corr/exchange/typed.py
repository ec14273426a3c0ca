"""Play a move that was typed in a reply, or work out what to ask the user about it."""

import textwrap
from contextlib import suppress
from datetime import datetime

from corr.edit import endings, turns
from corr.edit.actor import Actor
from corr.errors import Notice, RefusedError
from corr.exchange.outcomes import Ask, Case, Consent, Role
from corr.mail.reply.finder import ClearMove, UnclearMove, find_move
from corr.mail.reply.parser import ParsedReply
from corr.mail.reply.quotes import ReplyLine
from corr.mail.reply.reading import RESIGN, TypedMove
from corr.model.game import Game
from corr_pgx.model import Turn
from corr_pgx.source import quoted
from corr_pgx.text import collapse_whitespace


class UnknownSideError(RefusedError):
    """A reply holds a move, but nothing says which side sent it."""


class NoDateError(RefusedError):
    """A move in a timed game has no date to take its timestamp from."""


def play_text(case: Case, text: str) -> Game:
    """Play the move that the user says a message means. Raises `RefusedError`."""
    lines = [ReplyLine(collapse_whitespace(line)) for line in text.splitlines()]
    reading = find_move(lines, "", case.answered or case.ours, ())
    if not isinstance(reading, ClearMove):
        raise RefusedError(f'{quoted(text)} is not one turn, nor "resign", nor "accept draw"')
    return play(case, reading.move)


def play(case: Case, move: TypedMove) -> Game:
    """Return the game as the sender means it to be. Raises `RefusedError`."""
    if case.peer.side is None:
        raise UnknownSideError("a reply in plain words does not say whose it is")
    if case.ours.is_signed:
        raise RefusedError("this game is signed, so a turn must be made and signed with corr")
    if case.ours.identity.time_control and not (case.date or case.known.dates_pasted_text):
        raise NoDateError("the reply has no date, and this game is timed")
    return _play_at(case, move, case.date or case.known.now)


def ask_for_reading(case: Case, reply: ParsedReply) -> Ask | None:
    """Return the question to ask about a reply, or None if no move can follow from it."""
    ours = case.ours
    if not (reply.reading and case.answered) or ours.is_over or ours.is_signed:
        return None
    if is_already_recorded(case, reply):
        return None
    readings = _list_legal_readings(case, reply)
    question = Ask(Consent.READING, reply.text, readings=readings)
    if isinstance(reply.reading, UnclearMove):
        obstacle = textwrap.shorten(reply.reading.obstacle, 80, placeholder="...")
        question = question._replace(obstacle=obstacle)
    turns_since = len(ours.turns) - len(case.answered.turns)
    if turns_since == 0 and (readings or case.awaits_sender(ours)):
        notice = Notice.note("this mail does not show which position it answers.")
        return question if case.proposal.fingerprint else question._replace(notices=(notice,))
    if turns_since == 1 and ours.last_actor == case.peer.side:
        others = tuple(each for each in readings if each != _write_as_typed(ours.turns[-1]))
        if set(others) - {RESIGN}:
            return question._replace(readings=others, needs_takeback=True)
    return question._replace(readings=(RESIGN,)) if RESIGN in readings else None


def is_already_recorded(case: Case, reply: ParsedReply) -> bool:
    """Return whether we have the sender's answer to that position, from this mail or later."""
    if not (reply.reading and case.answered):
        return False
    later_turns = case.ours.turns[len(case.answered.turns) :]
    if not later_turns or later_turns[0].side != case.peer.side:
        return False
    recorded = later_turns[0]
    if case.date and recorded.at and case.date != recorded.at:
        return case.date < recorded.at
    # Within one minute, only the points can tell the first mail from a second thought.
    readings = _list_legal_readings(case, reply)
    if not readings:
        return case.date is not None
    return recorded.actions_text in readings or _write_as_typed(recorded) in readings


def _play_at(case: Case, move: TypedMove, at: datetime) -> Game:
    game = case.answered
    if game is None:
        raise RefusedError("it answers a position that is not in this game: answer the latest mail")
    actor = Actor(at, case.peer.side)
    if not move.is_ending:
        return turns.play_turn(game, move.text, actor, offer=move.offer)
    if move.offer:
        raise RefusedError("a draw is offered only with a turn")
    if move.text == RESIGN:
        return endings.resign(_find_game_to_resign(case, game), actor)
    if len(game.turns) < len(case.ours.turns):
        raise RefusedError(f'"{move}" counts only as an answer to a mail of the latest position')
    return endings.accept_draw(game, actor)


def _find_game_to_resign(case: Case, answered: Game) -> Game:
    """A resignation may answer an older mail, if it is dated after its sender's last turn."""
    ours = case.ours.first_turns(len(case.ours.turns))
    if case.peer.role is Role.OUR_PLAYER:
        return ours  # For a referee it ends the game where it stands.
    turn_count = ours.count_moves_through_last_by(case.peer.side)
    last_played = ours.turns[turn_count - 1].at if turn_count else None
    if turn_count > len(answered.turns):
        if _is_before(last_played, case.date):
            return ours.first_turns(turn_count)
    elif len(answered.turns) == len(ours.turns) or not _is_before(case.date, last_played):
        return answered
    raise RefusedError(
        f'"{RESIGN}" must answer a mail of the latest position, '
        "or be dated after its sender's last turn"
    )


def _list_legal_readings(case: Case, reply: ParsedReply) -> tuple[str, ...]:
    """Return each legal reading once, in canonical notation."""
    found = reply.reading
    assert found
    legal = []
    for move in [found.move] if isinstance(found, ClearMove) else found.readings:
        with suppress(RefusedError):
            game = _play_at(case, move, case.known.now)
            legal.append(str(move) if move.is_ending else _write_as_typed(game.turns[-1]))
    return tuple(dict.fromkeys(legal))


def _write_as_typed(turn: Turn) -> str:
    return str(TypedMove(turn.actions_text, turn.offer))


def _is_before(first: datetime | None, second: datetime | None) -> bool:
    """Return whether both times are known, and the first is the earlier."""
    return first is not None and second is not None and first < second
