"""Decides what one mail means for one of our games. Pure: it reads and writes no file."""

import re
from dataclasses import replace
from typing import Final

from corr.errors import RefusedError
from corr.exchange import timing
from corr.exchange.reconcile import (
    ReplacedTurnError,
    describe_unproven_ending,
    has_same_moves,
    has_unproven_ending,
    is_last_turn_replayed,
    reconcile,
)
from corr.mail.mime.message import Mail
from corr.mail.receive.extract import GameMessage, ReceiveOptions
from corr.mail.receive.outcomes import (
    Applied,
    AutoReply,
    NewGame,
    NothingNew,
    Outcome,
    Refused,
    TextOnly,
    UnknownSender,
)
from corr.mail.receive.plain_reply import PlainReply
from corr.mail.receive.sender import address_warnings, header_warnings, is_from_side
from corr.mail.reply.parser import ClearMove, ParsedReply, parse_reply
from corr.mail.reply.quotes import join_paragraphs, remove_quote
from corr.model import players
from corr.model.clocks import DeliveryTimes
from corr.model.comments import attribute_all_comments
from corr.model.game import Game
from corr.model.players import is_address
from corr.render.text import describe_ending
from corr_pgx import writer
from corr_pgx.model import OTHER_SIDE, SIDES, Side
from corr_pgx.text import collapse_whitespace

_FROM_YOU: Final = NothingNew(("This reply is from you, so it is ignored.",))


def decide_outcome(
    incoming: GameMessage,
    ours: Game | None,
    receiver: ReceiveOptions,
    delivery_times: DeliveryTimes,
) -> Outcome:
    """`ours` is None if we have no such game. `passages` is what is known of the post's delays."""
    mail = incoming.mail
    if mail.bounce:
        return mail.bounce
    try:
        if mail.is_automatic and receiver.read_as is None:
            return AutoReply(parse_reply(mail, ours, receiver.now).text if ours else ())
        if incoming.copy and incoming.copy.is_too_large and receiver.read_as is None:
            incoming.copy.verdict.require_game()  # To read it all as words would take long.
        if ours is None:
            return decide_unknown_game(incoming, receiver)
        sender = OTHER_SIDE[players.side_of(ours, receiver.who)] if receiver.who else None
        outcome = _Decision(incoming, ours, sender, receiver).outcome()
        if isinstance(outcome, Applied) and outcome.merged.has_moves:
            side, arrival = sender and OTHER_SIDE[sender], mail.arrival or receiver.now
            if receiver.accept_claim:
                side = None
            try:
                timing.check_timing(ours, outcome.merged.game, side, arrival, delivery_times)
            except RefusedError as error:
                return Refused(error, outcome.text, outcome.text)
    except RefusedError as error:
        return Refused(error)
    if receiver.is_unattended and sender and isinstance(outcome, Applied):
        return _vouched_for(outcome, mail, ours, sender)
    return outcome


def _vouched_for(applied: Applied, mail: Mail, ours: Game, sender: Side) -> Applied | UnknownSender:
    joined = applied.merged
    if joined.game == ours or players.is_same_address(ours.player(sender).address, mail.sender):
        return applied
    if not (ours.is_signed and joined.has_moves):
        return UnknownSender(applied)
    without_address = joined._replace(game=replace(joined.game, tags=ours.tags))
    return applied._replace(merged=without_address, withholds_address=joined.game.tags != ours.tags)


class _Decision:
    def __init__(
        self, incoming: GameMessage, ours: Game, sender: Side | None, receiver: ReceiveOptions
    ) -> None:
        self._incoming, self._ours, self._sender, self._receiver = incoming, ours, sender, receiver
        self._mail, self._copy = incoming.mail, incoming.copy
        self._answer = PlainReply(incoming, ours, sender, receiver)
        self._is_from_us = bool(sender and is_from_side(self._mail, ours, OTHER_SIDE[sender]))
        # Its one record is the one in our mail, perhaps with their turn typed into it.
        self._has_only_our_record = (
            bool(self._copy and not self._copy.is_attached)
            and len(re.findall(r"(?i)\[Game\b", self._mail.text)) == 1
            and "fingerprint" in self._mail.text
            and self._answer.awaits_sender(self._answer.answered)
        )

    def outcome(self) -> Outcome:
        if (read_as := self._receiver.read_as) is not None:
            return _FROM_YOU if self._is_from_us else self._answer.apply_text(read_as)
        reply = self._read_words()
        if self._incoming.is_matched_by_sender:
            return TextOnly(reply.text, notices=self._how_to_take_a_guess(reply))
        try:
            return self._of_copy_and_words(reply)
        except RefusedError as error:
            if self._is_from_us:
                return Refused(error)
            is_ending = isinstance(reply.reading, ClearMove) and reply.reading.move.is_ending
            return Refused(error, reply.text, reply.text_without_move, is_ending)

    def _read_words(self) -> ParsedReply:
        answered, theirs = self._answer.answered, self._incoming.game
        if answered and self._has_only_our_record:
            # A comment that they have added to the record is taken from there, and is no words.
            is_theirs = theirs and not self._incoming.is_reply and has_same_moves(theirs, answered)
            return parse_reply(
                self._mail, theirs if theirs and is_theirs else answered, self._receiver.now
            )
        seen = (answered if self._incoming.is_reply else None) or theirs or answered or self._ours
        record = self._copy.verdict.source.text if self._copy else ""
        return parse_reply(self._mail, seen, self._receiver.now, record)

    def _of_copy_and_words(self, reply: ParsedReply) -> Outcome:
        """A copy with a new act is taken. Any other copy may be only what a reply quotes."""
        answer, reading = self._answer, reply.reading
        try:
            copied = self._of_copy()
        except RefusedError:
            if not self._may_ignore_copy(reply):
                raise
            copied = None
        if copied and copied.merged.has_moves and not self._is_typed_unclearly(copied, reply):
            return copied._replace(text=() if self._has_only_our_record else reply.text)
        if self._quotes_us():
            copied = None
        if self._is_from_us:
            return copied if copied and not reading else _FROM_YOU
        if isinstance(reading, ClearMove) and self._incoming.fingerprint:
            return answer.apply(reading.move)._replace(text=reply.text_without_move)
        if reading and (asked := answer.as_ambiguous(reply)):
            return asked
        is_message = reply.text and answer.awaits_sender(answer.answered)
        if copied and (copied.merged.game != self._ours or not is_message):
            return copied._replace(text=reply.text)
        is_owed = (
            bool(self._sender)
            and answer.awaits_sender(self._ours)
            and not answer.is_already_recorded(reply)
        )
        return TextOnly(
            reply.text, is_owed, tuple(filter(None, [self._copy and self._copy.warning]))
        )

    def _quotes_us(self) -> bool:
        """Whether it answers a mail of ours, and attaches no record of its own."""
        answered = self._answer.answered
        is_ours = self._incoming.is_reply and answered and answered.last_actor != self._sender
        return bool(is_ours and not (self._copy and self._copy.is_attached))

    def _may_ignore_copy(self, reply: ParsedReply) -> bool:
        """Whether a copy that is refused is just our own record, damaged by being quoted."""
        has_act = isinstance(reply.reading, ClearMove) or (
            reply.reading and self._has_only_our_record
        )
        return bool(has_act) or self._quotes_us()

    def _is_typed_unclearly(self, copied: Applied, reply: ParsedReply) -> bool:
        """A turn typed into our quoted record counts as a record only if they say no more."""
        if not (self._copy and self._has_only_our_record and reply.reading):
            return False
        layout, record = (
            self._copy.verdict.parsed.layout,
            collapse_whitespace(self._copy.verdict.source.text),
        )
        return (
            layout.results != [layout.closing_result]  # It is below the closing *.
            or isinstance(reply.reading, ClearMove)
            or any(line.text not in record for line in reply.lines)
            or any(turn.glyphs for turn in copied.merged.turns)
        )

    def _of_copy(self) -> Applied | None:
        if self._copy is None:
            return None
        theirs = self._copy.verified_game(self._ours)
        if not theirs.identity.id:
            raise RefusedError("the game's Id was removed from its record")
        joined = reconcile(
            self._ours,
            theirs,
            self._sender,
            takeback=self._receiver.takeback,
            accept_ruling=self._receiver.accept_ruling,
        )
        remarks = list(filter(None, [self._copy.warning]))
        if joined.has_moves:
            remarks += header_warnings(self._mail, self._ours, self._sender, joined)
            remarks += (f"warning: {doubt.message}" for doubt in self._copy.verdict.parsed.warnings)
        else:
            remarks += self._why_nothing_new(theirs)
        if self._is_from_us and not joined.has_moves:
            # Ignore addresses and comments in a mail that we sent ourselves.
            joined = joined._replace(game=self._ours)
        elif self._sender:
            remarks += address_warnings(theirs, [self._sender])
        return Applied(joined, tuple(remarks))

    def _why_nothing_new(self, theirs: Game) -> list[str]:
        if self._is_from_us or not (
            self._sender and theirs.turns and has_same_moves(self._ours, theirs)
        ):
            return []
        if self._answer.awaits_sender(self._ours):
            is_ours = not self._mail.sender and theirs == replace(self._ours, turns=theirs.turns)
            return ["note: this is your own mail, with no answer in it."] if is_ours else []
        if is_last_turn_replayed(self._ours, theirs):
            if self._receiver.is_unattended:
                old, new = (
                    writer.write_turn(game.turns[-1]._replace(signature="", notes=()))
                    for game in (self._ours, theirs)
                )
                raise ReplacedTurnError("their last turn was played again", old, new)
            return ["note: its last turn has another stamp or offer, which only --takeback takes."]
        return []

    def _how_to_take_a_guess(self, reply: ParsedReply) -> tuple[str, ...]:
        if not (reply.reading and self._answer.awaits_sender(self._answer.answered)):
            return ()
        return ("note: this mail names no game. If it holds their turn, --read-as takes it.",)


def decide_unknown_game(incoming: GameMessage, receiver: ReceiveOptions) -> NewGame | Refused:
    copy, mail = incoming.copy, incoming.mail
    not_here = RefusedError(
        f"it answers game {incoming.label}, which is not here", code="game-not-here"
    )
    if copy is None or (incoming.is_reply and not (copy.is_attached or incoming.game)):
        return Refused(not_here, join_paragraphs(remove_quote(mail.text, (), ())))
    game = copy.verified_game(None)
    reply = parse_reply(mail, game, receiver.now, copy.verdict.source.text)
    if not game.identity.id:
        raise RefusedError("its game has no Id to be found by: `corr send` gives it one")
    side = players.side_of(game, receiver.who) if receiver.who else None
    # A reply quotes our own mail, and the opponent may have changed the quote.
    if (
        side
        and incoming.is_reply
        and not copy.is_attached
        and (reply.reading or game.last_actor == side)
    ):
        return Refused(not_here, reply.text)
    if side and receiver.is_unattended and is_from_side(mail, game, side) and not mail.is_digest:
        raise RefusedError("it is your own mail, about a game that is not here", code="own-mail")
    timing.check_timing(None, game, side, mail.arrival or receiver.now, {})
    ruling, game = game.ending, attribute_all_comments(game, OTHER_SIDE[side]) if side else game
    remarks = [*filter(None, [copy.warning]), *address_warnings(game, SIDES)]
    tags = {
        name: value
        for name, value in game.tags.items()
        if name not in ("RedEmail", "BlueEmail") or not value or is_address(value)
    }
    if game.has_ruling and receiver.accept_ruling:
        remarks.append(f"{describe_ending(game)}.")
        game = replace(game, ending=ruling)
    elif has_unproven_ending(game):
        advice = " To accept it, receive this again with --accept-ruling." * game.has_ruling
        remarks.append(
            f"warning: the ending is left out: {describe_unproven_ending(game)}.{advice}"
        )
        game = replace(game, ending=None)
    if side and (game.last_actor == side or any(turn.side == side for turn in game.turns)):
        remarks.append("warning: this new game already holds acts in your name: check them.")
    title = copy.verdict.parsed.record.title
    return NewGame(replace(game, tags=tags), title, tuple(remarks), reply.text)
