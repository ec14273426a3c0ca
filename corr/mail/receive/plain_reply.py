"""Turns the act in a reply's words into a game, or into a question for the receiver."""

from contextlib import suppress
from datetime import datetime

from corr.edit import endings, turns
from corr.edit.actor import Actor
from corr.errors import RefusedError
from corr.exchange.reconcile import reconcile
from corr.mail.receive import digest_reply
from corr.mail.receive.extract import GameMessage, ReceiveOptions
from corr.mail.receive.outcomes import Ambiguous, Applied
from corr.mail.receive.sender import header_warnings
from corr.mail.reply.parser import RESIGN, ClearMove, ParsedReply, TypedMove, find_move
from corr.mail.reply.quotes import ReplyLine
from corr.model.fingerprints import fingerprints
from corr.model.game import Game
from corr_pgx.model import Side
from corr_pgx.source import quoted
from corr_pgx.text import collapse_whitespace


class PlainReply:
    """A mail, as an answer to one position of our game."""

    def __init__(
        self, incoming: GameMessage, ours: Game, sender: Side | None, receiver: ReceiveOptions
    ) -> None:
        self._incoming, self._ours, self._sender, self._receiver = incoming, ours, sender, receiver
        self._mail = incoming.mail
        self.answered = self._find_answered()
        """Our game as it stood in the mail that this one answers; None if that is not known."""

    def _find_answered(self) -> Game | None:
        ours, named, date = self._ours, self._incoming.fingerprint, self._mail.date
        if not named:
            is_current = not self._incoming.copy and not (
                date and ours.last_timestamp and date < ours.last_timestamp
            )
            return ours if is_current else None
        if named not in (prints := fingerprints(ours)):
            return None
        count = prints.index(named)
        return ours if count > len(ours.turns) else ours.first_turns(count)

    def awaits_sender(self, game: Game | None) -> bool:
        return game is not None and not game.is_over and self._sender in (None, game.position.side)

    def apply_text(self, text: str) -> Applied:
        text = digest_reply.split_round_label(text)[1] if self._incoming.round else text
        lines = [ReplyLine(collapse_whitespace(line)) for line in text.splitlines()]
        reading = find_move(lines, "", self.answered or self._ours, ())
        if not isinstance(reading, ClearMove):
            raise RefusedError(f'{quoted(text)} is not one turn, nor "resign", nor "accept draw"')
        return self.apply(reading.move)

    def apply(self, act: TypedMove) -> Applied:
        if self._sender is None:
            raise RefusedError(
                "a reply in plain words does not say whose it is", code="no-receiver"
            )
        if self._ours.is_signed:
            raise RefusedError("this game is signed, so a turn must be made and signed with corr")
        theirs = self._after(act, self._stamp())
        joined = reconcile(self._ours, theirs, self._sender, takeback=self._receiver.takeback)
        doubted = header_warnings(self._mail, self._ours, self._sender, joined)
        return Applied(joined, tuple(doubted) if joined.has_moves else (), is_plain_reply=True)

    def _after(self, act: TypedMove, at: datetime) -> Game:
        """The answered game with their act. Raises `RefusedError` if that is not legal."""
        if self.answered is None:
            raise RefusedError(
                "it answers a position that is not in this game: answer the latest mail"
            )
        actor, game = Actor(at, self._sender), self.answered
        if not act.is_ending:
            return turns.play_move(game, act.text, actor, offer=act.offer)
        if act.offer:
            raise RefusedError("a draw is offered only with a turn")
        if act.text == RESIGN:
            return endings.resign(self._resigned_from(game), actor)
        if len(game.turns) < len(self._ours.turns):
            raise RefusedError(f'"{act}" counts only as an answer to a mail of the latest position')
        return endings.accept_draw(game, actor)

    def _resigned_from(self, answered: Game) -> Game:
        """A resignation may answer an older mail, if it is dated after its sender's last turn."""
        ours = self._ours.first_turns(len(self._ours.turns))
        count = ours.count_moves_through_last_by(self._sender)
        stamp, date = ours.turns[count - 1].at if count else None, self._mail.date
        if count > len(answered.turns):
            if date and stamp and date > stamp:
                return ours.first_turns(count)
        elif len(answered.turns) == len(ours.turns) or not (date and stamp and date < stamp):
            return answered
        raise RefusedError(
            f'"{RESIGN}" must answer a mail of the latest position, '
            "or be dated after its sender's last turn"
        )

    def _legal_readings(self, reply: ParsedReply) -> tuple[str, ...]:
        reading = reply.reading
        found = (
            [reading.move]
            if isinstance(reading, ClearMove)
            else reading.readings
            if reading
            else []
        )
        legal = []
        for act in found:
            with suppress(RefusedError):
                game = self._after(act, self._receiver.now)
                text = act.text if act.is_ending else str(game.turns[-1]._replace(number=0))
                legal.append(str(act._replace(text=text)))
        return tuple(dict.fromkeys(legal))

    def as_ambiguous(self, reply: ParsedReply) -> Ambiguous | None:
        """None if no act of theirs could follow from this mail, so that it is only words."""
        answered, ours = self.answered, self._ours
        if answered is None or ours.is_over or ours.is_signed or self.is_already_recorded(reply):
            return None
        readings, since = self._legal_readings(reply), len(ours.turns) - len(answered.turns)
        if since == 0 and (readings or self.awaits_sender(ours)):
            unnamed = "note: this mail does not show which position it answers."
            return Ambiguous(
                reply.text, readings, notices=() if self._incoming.fingerprint else (unnamed,)
            )
        if since == 1 and set(readings) - {RESIGN} and ours.last_actor == self._sender:
            return Ambiguous(reply.text, readings, needs_takeback=True)
        return Ambiguous(reply.text, (RESIGN,)) if RESIGN in readings else None

    def is_already_recorded(self, reply: ParsedReply) -> bool:
        """Whether our copy has their answer to that position, from this mail or a later one."""
        if self.answered is None or reply.reading is None:
            return False
        for held in self._ours.turns[len(self.answered.turns) :][:1]:
            if held.side != self._sender:
                return False
            if self._mail.date and held.at:
                return self._mail.date <= held.at
            text = str(TypedMove(str(held._replace(number=0)), held.offer))
            return text in self._legal_readings(reply)
        return False

    def _stamp(self) -> datetime:
        date = self._mail.date
        if date is None and self._ours.identity.time_control and not self._receiver.now_is_given:
            raise RefusedError("the reply has no date, and this game is timed", code="no-date")
        return date or self._receiver.now
