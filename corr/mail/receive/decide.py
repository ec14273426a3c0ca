"""Decide what one message means for one game. Nothing here reads or writes a file."""

import re
from dataclasses import replace
from typing import Final

from corr.errors import Notice, RefusedError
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
from corr.mail.receive.extract import GameMessage
from corr.mail.receive.outcomes import (
    Applied,
    AutoReply,
    NewGame,
    NothingNew,
    Outcome,
    ReceiveOptions,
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
from corr.render.text import describe_ending
from corr_pgx import writer
from corr_pgx.model import OTHER_SIDE, SIDES, Side
from corr_pgx.text import collapse_whitespace

_OWN_REPLY: Final = NothingNew((Notice("This reply is from you, so it is ignored."),))


def decide_outcome(
    message: GameMessage, ours: Game | None, options: ReceiveOptions, delivery_times: DeliveryTimes
) -> Outcome:
    """Return what a message means for our copy of its game.

    `ours` is None if we have no such game. `delivery_times` is used to check a claim on time.
    """
    mail = message.mail
    if mail.bounce:
        return mail.bounce
    try:
        if mail.is_automatic and options.read_as is None:
            return AutoReply(parse_reply(mail, ours, options.now).text if ours else ())
        if message.copy and message.copy.is_too_large and options.read_as is None:
            message.copy.verdict.require_game()  # Reading it all as text would take too long.
        if ours is None:
            return _decide_new_game(message, options)
        return _decide_known_game(message, ours, options, delivery_times)
    except RefusedError as error:
        return Refused(error)


def _decide_known_game(
    message: GameMessage, ours: Game, options: ReceiveOptions, delivery_times: DeliveryTimes
) -> Outcome:
    our_side = players.side_of(ours, options.who) if options.who else None
    sender = OTHER_SIDE[our_side] if our_side else None
    outcome = _Decision(message, ours, sender, options).decide()
    if not isinstance(outcome, Applied):
        return outcome
    if outcome.merged.has_moves:
        defender = None if options.accept_claim else our_side
        arrival = message.mail.arrival or options.now
        try:
            timing.check_timing(ours, outcome.merged.game, defender, arrival, delivery_times)
        except RefusedError as error:
            return Refused(error, outcome.text, outcome.text)
    if options.is_unattended and sender:
        return _check_sender(outcome, message.mail, ours, sender)
    return outcome


def _check_sender(applied: Applied, mail: Mail, ours: Game, sender: Side) -> Outcome:
    """Hold a change that is not from the opponent's address, unless it is a signed move."""
    merged = applied.merged
    if merged.game == ours or players.is_same_address(ours.player(sender).address, mail.sender):
        return applied
    if not (ours.is_signed and merged.has_moves):
        return UnknownSender(applied)
    # A signature does not cover the address tags.
    with_our_tags = merged._replace(game=replace(merged.game, tags=ours.tags))
    return applied._replace(merged=with_our_tags, withholds_address=merged.game.tags != ours.tags)


class _Decision:
    """Weighs the record in a message against the text that its sender typed."""

    def __init__(
        self, message: GameMessage, ours: Game, sender: Side | None, options: ReceiveOptions
    ) -> None:
        self._message = message
        self._mail = message.mail
        self._copy = message.copy
        self._ours = ours
        self._sender = sender
        self._options = options
        self._plain = PlainReply(message, ours, sender, options)
        self._is_from_us = sender is not None and is_from_side(self._mail, ours, OTHER_SIDE[sender])
        # The only record is the one in our own mail, perhaps with their turn typed into it.
        self._has_only_our_record = (
            message.copy is not None
            and not message.copy.is_attached
            and len(re.findall(r"(?i)\[Game\b", self._mail.text)) == 1
            and "fingerprint" in self._mail.text
            and self._plain.awaits_sender(self._plain.answered)
        )

    def decide(self) -> Outcome:
        """Return the outcome, before the checks on time and on the sender's address."""
        if self._options.read_as is not None:
            if self._is_from_us:
                return _OWN_REPLY
            return self._plain.apply_text(self._options.read_as)
        reply = self._parse_reply()
        if self._message.is_matched_by_sender:
            return self._decide_without_game_name(reply)
        try:
            return self._decide_copy_or_text(reply)
        except RefusedError as error:
            if self._is_from_us:
                return Refused(error)
            is_ending = isinstance(reply.reading, ClearMove) and reply.reading.move.is_ending
            return Refused(error, reply.text, reply.text_without_move, is_ending)

    def _parse_reply(self) -> ParsedReply:
        """Read the sender's text, given the game as they most likely saw it."""
        answered = self._plain.answered
        theirs = self._message.game
        is_reply = self._message.is_reply
        now = self._options.now
        if answered and self._has_only_our_record:
            # A comment that they typed into the record is taken from there, not shown as text.
            if theirs and not is_reply and has_same_moves(theirs, answered):
                return parse_reply(self._mail, theirs, now)
            return parse_reply(self._mail, answered, now)
        seen = theirs or answered or self._ours
        if is_reply and answered:
            seen = answered
        record = self._copy.verdict.source.text if self._copy else ""
        return parse_reply(self._mail, seen, now, record)

    def _decide_without_game_name(self, reply: ParsedReply) -> Outcome:
        if reply.reading and self._plain.awaits_sender(self._plain.answered):
            notice = Notice.note("this mail names no game.", code="names-no-game")
            return TextOnly(reply.text, notices=(notice,))
        return TextOnly(reply.text)

    def _decide_copy_or_text(self, reply: ParsedReply) -> Outcome:
        """Take a copy that has a new move. Any other copy may be only what a reply quotes."""
        try:
            from_copy = self._merge_copy()
        except RefusedError:
            if not self._may_ignore_refused_copy(reply):
                raise
            from_copy = None
        if from_copy and from_copy.merged.has_moves and not self._is_unclear(from_copy, reply):
            if self._has_only_our_record:
                return from_copy
            return from_copy._replace(text=reply.text)
        if self._only_quotes_us():
            from_copy = None
        if self._is_from_us:
            return from_copy if from_copy and not reply.reading else _OWN_REPLY
        return self._decide_text(reply, from_copy)

    def _decide_text(self, reply: ParsedReply, from_copy: Applied | None) -> Outcome:
        plain = self._plain
        if isinstance(reply.reading, ClearMove) and self._message.fingerprint:
            return plain.apply(reply.reading.move)._replace(text=reply.text_without_move)
        if reply.reading and (question := plain.as_ambiguous(reply)):
            return question
        is_text_in_place_of_move = reply.text and plain.awaits_sender(plain.answered)
        if from_copy and (from_copy.merged.game != self._ours or not is_text_in_place_of_move):
            return from_copy._replace(text=reply.text)
        lacks_move = (
            self._sender is not None
            and plain.awaits_sender(self._ours)
            and not plain.is_already_recorded(reply)
        )
        return TextOnly(reply.text, lacks_move, self._copy.notices if self._copy else ())

    def _only_quotes_us(self) -> bool:
        """Return whether the message answers a mail of ours, and attaches no record."""
        answered = self._plain.answered
        if not self._message.is_reply or answered is None or self._message.has_attached_copy:
            return False
        return answered.last_actor != self._sender

    def _may_ignore_refused_copy(self, reply: ParsedReply) -> bool:
        """Return whether a refused copy is just our own record, damaged by being quoted."""
        if isinstance(reply.reading, ClearMove):
            return True
        if reply.reading and self._has_only_our_record:
            return True
        return self._only_quotes_us()

    def _is_unclear(self, from_copy: Applied, reply: ParsedReply) -> bool:
        """Return whether a turn typed into our quoted record comes with anything that doubts it."""
        if not (self._copy and self._has_only_our_record and reply.reading):
            return False
        layout = self._copy.verdict.parsed.layout
        record = collapse_whitespace(self._copy.verdict.source.text)
        is_below_result = layout.results != [layout.closing_result]
        return (
            is_below_result
            or isinstance(reply.reading, ClearMove)
            or any(line.text not in record for line in reply.lines)
            or any(turn.glyphs for turn in from_copy.merged.turns)
        )

    def _merge_copy(self) -> Applied | None:
        """Merge the sender's record into ours, if there is one. Raises `RefusedError`."""
        if self._copy is None:
            return None
        theirs = self._copy.verified_game(self._ours)
        if not theirs.identity.id:
            raise RefusedError("the game's Id was removed from its record")
        merged = reconcile(
            self._ours,
            theirs,
            self._sender,
            takeback=self._options.takeback,
            accept_ruling=self._options.accept_ruling,
        )
        notices = list(self._copy.notices)
        if merged.has_moves:
            notices.extend(header_warnings(self._mail, self._ours, self._sender, merged))
            for problem in self._copy.verdict.parsed.warnings:
                notices.append(Notice.warning(problem.message))
        elif notice := self._explain_no_new_move(theirs):
            notices.append(notice)
        if self._is_from_us and not merged.has_moves:
            # Ignore the addresses and comments in a mail that we sent ourselves.
            merged = merged._replace(game=self._ours)
        elif self._sender:
            notices.extend(address_warnings(theirs, [self._sender]))
        return Applied(merged, tuple(notices))

    def _explain_no_new_move(self, theirs: Game) -> Notice | None:
        ours = self._ours
        if self._is_from_us or not (self._sender and theirs.turns and has_same_moves(ours, theirs)):
            return None
        if self._plain.awaits_sender(ours):
            if not self._mail.sender and theirs == replace(ours, turns=theirs.turns):
                return Notice.note("this is your own mail, with no answer in it.")
            return None
        if not is_last_turn_replayed(ours, theirs):
            return None
        if self._options.is_unattended:
            raise ReplacedTurnError(
                "their last turn was played again", _last_turn_text(ours), _last_turn_text(theirs)
            )
        return Notice.note("its last turn has another stamp or offer", code="replayed-turn")


def _last_turn_text(game: Game) -> str:
    return writer.write_turn(game.turns[-1]._replace(signature="", notes=()))


def _decide_new_game(message: GameMessage, options: ReceiveOptions) -> NewGame | Refused:
    """Decide on a message about a game that we do not have."""
    copy = message.copy
    mail = message.mail
    not_here = RefusedError(
        f"it answers game {message.label}, which is not here", code="game-not-here"
    )
    if copy is None or (message.is_reply and not (copy.is_attached or message.game)):
        return Refused(not_here, join_paragraphs(remove_quote(mail.text, (), ())))
    game = copy.verified_game(None)
    reply = parse_reply(mail, game, options.now, copy.verdict.source.text)
    if not game.identity.id:
        raise RefusedError("its game has no Id to be found by: `corr send` gives it one")
    side = players.side_of(game, options.who) if options.who else None
    if side:
        # A quote of our own mail is no source for a game: the opponent may have changed it.
        is_quote = message.is_reply and not copy.is_attached
        if is_quote and (reply.reading or game.last_actor == side):
            return Refused(not_here, reply.text)
        if options.is_unattended and is_from_side(mail, game, side) and not mail.is_digest:
            raise RefusedError(
                "it is your own mail, about a game that is not here", code="own-mail"
            )
    timing.check_timing(None, game, side, mail.arrival or options.now, {})
    game, notices = _remove_unproven_parts(game, side, accept_ruling=options.accept_ruling)
    return NewGame(game, copy.verdict.parsed.record.title, (*copy.notices, *notices), reply.text)


def _remove_unproven_parts(
    received: Game, side: Side | None, *, accept_ruling: bool
) -> tuple[Game, list[Notice]]:
    """Return a new game without what its sender cannot vouch for, and notices that say so."""
    game = received
    if side:
        game = attribute_all_comments(received, OTHER_SIDE[side])
    notices = list(address_warnings(game, SIDES))
    tags = {
        name: value
        for name, value in game.tags.items()
        if name not in ("RedEmail", "BlueEmail") or not value or players.is_address(value)
    }
    if game.has_ruling and accept_ruling:
        notices.append(Notice(f"{describe_ending(game)}."))
        game = replace(game, ending=received.ending)
    elif has_unproven_ending(game):
        message = f"the ending is left out: {describe_unproven_ending(game)}."
        notices.append(Notice.warning(message, code="ruling-left-out" if game.has_ruling else ""))
        game = replace(game, ending=None)
    if side and (game.last_actor == side or any(turn.side == side for turn in game.turns)):
        notices.append(Notice.warning("this new game already holds acts in your name: check them."))
    return replace(game, tags=tags), notices
