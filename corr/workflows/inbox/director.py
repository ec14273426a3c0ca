"""The policy for a tournament's director: both players' moves are taken, into paired games only."""

from collections.abc import Callable, Iterator
from datetime import datetime
from typing import Final

from corr.errors import CorrError, Notice, RefusedError
from corr.exchange.reconcile import ConflictError, count_common_turns
from corr.home.home import Home
from corr.mail import headers
from corr.mail.compose import wording
from corr.mail.mime.autoreply import Bounce
from corr.mail.mime.message import Mail
from corr.mail.receive.copies import RecordCopy, find_records
from corr.mail.receive.decide import decide_outcome
from corr.mail.receive.extract import GameMessage, extract_game_messages, normalise_body
from corr.mail.receive.outcomes import (
    Applied,
    AutoReply,
    MissingGameError,
    NothingNew,
    OldMessage,
    Outcome,
    ReceiveOptions,
    Refused,
    TextOnly,
    find_other_line,
    sender_text,
)
from corr.mail.receive.plain_reply import UnknownSideError
from corr.mail.receive.thread import LONG_AGO, start_time
from corr.mail.reply.quotes import join_paragraphs, remove_quote
from corr.mail.transport.mailbox import FolderRole
from corr.model.fingerprints import fingerprint, move_keys, safe_id
from corr.model.game import Game
from corr.model.players import address_key, director_of, is_same_address
from corr.render.text import describe_result
from corr.storage.index import GameIndex
from corr.storage.write import find_free_name, write_under_lock
from corr.tournament.mail_log import (
    GameLog,
    load_mail_log,
    short_key,
)
from corr.tournament.model import load_tournament
from corr.tournament.scoresheet import (
    NotPairedError,
    complete_game,
    fill_from_scoresheet,
    find_scoresheet_pairing,
)
from corr.tournament.timekeeping import Timekeeper
from corr.verify.checks import verify
from corr.workflows.inbox.mail_logging import find_author, log_incoming_mail, note_moves
from corr.workflows.inbox.pipeline import load_indexed_game
from corr_pgx import reader, writer
from corr_pgx.model import OTHER_SIDE, Side
from corr_pgx.source import Source

DROPPED_SUFFIX: Final = ".dropped"
"""Added to a record's name, for the file that keeps a line which the director has rejected."""


class DirectorPolicy:
    """Routes mail and scoresheets to the games of the tournament in one folder.

    `taken_moves` holds the key of each move that was ever collected, and is added to.
    `is_chosen` says whether the director has chosen to take a message, whatever it contradicts.
    """

    def __init__(
        self,
        games: GameIndex,
        options: ReceiveOptions,
        home: Home,
        taken_moves: set[str],
        is_chosen: Callable[[GameMessage], bool] = lambda _message: False,
    ) -> None:
        self.options = options._replace(is_director=True)
        self._is_chosen = is_chosen
        self.other_games: set[str] = set()
        """The games that were seen in a mailbox, and are not this tournament's."""
        self._games = games
        self._home = home
        self._taken_moves = taken_moves
        self._tournament = tournament = load_tournament(games.folder)
        self._pairings = {safe_id(pairing.id): pairing for pairing in tournament.pairings}
        self._replaced = {safe_id(pairing.id): pairing for pairing in tournament.replaced}
        self._addresses = {player.name: player.address for player in tournament.players}
        starts = [start_time(tags) for label, tags in games.tags.items() if label in self._pairings]
        self.start = min(filter(None, starts), default=None)
        """When the first game began."""
        self._player_keys = {
            address_key(address) for address in self._addresses.values() if address
        }

    def options_for(self, _label: str) -> ReceiveOptions:
        """Return the options, which are the same for every game."""
        return self.options

    def matters_since(self, address: str) -> datetime | None:
        """Return when the tournament began, if this is a player's `address_key`."""
        if address not in self._player_keys:
            return None
        return self.start or LONG_AGO

    def route(self, mail: Mail) -> list[GameMessage]:
        """Return a message's part for each game of the tournament, and each scoresheet in it."""
        if mail.is_digest and mail.in_mailbox:
            return []
        is_player = address_key(mail.sender) in self._player_keys
        if mail.raw.folder is FolderRole.SENT and not is_player:
            return []
        scoresheets, has_nothing_else = _find_scoresheets(mail)
        messages = [] if has_nothing_else else list(self._route_games(mail))
        for scoresheet in scoresheets:
            messages.extend(self._route_scoresheet(mail, scoresheet))
        return messages

    def decide(self, message: GameMessage, ours: Game | None, options: ReceiveOptions) -> Outcome:
        """Return what a message or scoresheet means for the director's copy of its game."""
        if message.scoresheet:
            return self._decide_scoresheet(message, message.scoresheet, ours, options)
        if message.is_matched_by_sender and not message.label:
            return _read_as_text(message.mail)
        if message.label not in self._pairings:
            return self._decide_unpaired(message, ours, options)
        if ours is None:
            pairing = self._pairings[message.label]
            return Refused(MissingGameError(f"the record of {pairing} is missing"))
        if self._is_chosen(message):
            return self._decide_chosen(message, ours, options)
        outcome = self._decide_paired(message, ours, options)
        if isinstance(outcome, Refused) and ours.has_ruling:
            return _not_taken(outcome, "the game has a ruling")  # Nothing can follow a ruling.
        return outcome

    def record(self, message: GameMessage, ours: Game | None, outcome: Outcome) -> None:
        """Record the moves that are taken, and who is known to have them."""
        if ours is None or message.label not in self._pairings:
            return
        after = ours
        if isinstance(outcome, Applied):
            after = outcome.merged.game
            if outcome.merged.has_moves:
                self._taken_moves.update(map(short_key, move_keys(after)))
            if count_common_turns(ours, after) < len(ours.turns) and self._is_chosen(message):
                self._keep_dropped_line(message.label, ours)
        if not self._is_from_director(message.mail, ours) or self._author(message.mail, ours):
            log_incoming_mail(self._games.folder, message, ours, after, self.options.now)

    def is_settled(self, line: Game) -> bool:
        """Return whether the last move of a line that the game has left was once collected."""
        return short_key(move_keys(line)[-1]) in self._taken_moves

    def _route_games(self, mail: Mail) -> Iterator[GameMessage]:
        messages = extract_game_messages(mail, self.options.now)
        if not messages:
            yield from self._route_by_sender(mail)
        for message in messages:
            if message.copy and message.copy.is_attached and "Id" not in message.copy.verdict.tags:
                message = message._replace(copy=None)  # It is a scoresheet.
            is_ours = message.label in self._pairings or message.label in self._replaced
            if not message.label:
                continue
            if mail.in_mailbox and not is_ours:
                self.other_games.add(message.label)
                continue
            if quoted_turn := self._find_quoted_turn(message):
                yield quoted_turn
            yield message

    def _route_by_sender(self, mail: Mail) -> list[GameMessage]:
        """Route a mail that names no game, if it is a player's or answers the director."""
        is_player = address_key(mail.sender) in self._player_keys
        if mail.raw.folder is FolderRole.SENT or (mail.date and self._is_before_start(mail.date)):
            return []
        if is_player and mail.in_mailbox and (label := self._find_game_awaiting(mail)):
            return [GameMessage(normalise_body(mail), label, is_matched_by_sender=True)]
        answers_bye = headers.bye_subject(self._event_name()) in mail.subject
        answers_director = is_player and headers.has_own_id(mail.in_reply_to + mail.references)
        is_own_mail = headers.has_own_id(mail.message_id)
        if (answers_bye or answers_director) and not is_own_mail:
            return [GameMessage(normalise_body(mail), "", is_matched_by_sender=True)]
        return []

    def _is_before_start(self, time: datetime) -> bool:
        return self.start is not None and time < self.start

    def _event_name(self) -> str:
        swiss = self._tournament.swiss
        return swiss.terms.get("event", "") if swiss else ""

    def _find_game_awaiting(self, mail: Mail) -> str:
        """Return the label of the first game in which it is the sender's turn, if there is one."""
        for label, pairing in self._pairings.items():
            addresses = [self._addresses.get(name, "") for name in (pairing.red, pairing.blue)]
            if any(is_same_address(address, mail.sender) for address in addresses):
                game = load_indexed_game(self._games, label, self.options.now)
                if game and game.is_turn_of(self._author(mail, game)):
                    return label
        return ""

    def _find_quoted_turn(self, message: GameMessage) -> GameMessage | None:
        """Return the turn that a reply answers, if the director has it only from the quote."""
        quoted = message.game
        if not (message.is_reply and quoted and fingerprint(quoted) == message.fingerprint):
            return None
        ours = load_indexed_game(self._games, message.label, self.options.now)
        if ours is None or len(quoted.turns) <= len(ours.turns):
            return None
        without_text = message.mail._replace(text="", subject="", attachments=())
        return GameMessage(without_text, message.label, message.copy, is_only_quoted=True)

    def _route_scoresheet(self, mail: Mail, scoresheet: Source) -> list[GameMessage]:
        label = ""
        try:
            pairing = find_scoresheet_pairing(reader.parse_tags(scoresheet), self._tournament)
            label = safe_id(pairing.id)
        except NotPairedError:
            if mail.in_mailbox:
                self.other_games.add(scoresheet.text)
                return []
        except RefusedError:
            pass  # `decide` reports it.
        return [GameMessage(mail, label, scoresheet=scoresheet)]

    def _decide_paired(self, message: GameMessage, ours: Game, options: ReceiveOptions) -> Outcome:
        mail = message.mail
        author = self._author(mail, ours)
        log = load_mail_log(self._games.folder)
        file = self._games.find(message.label) or ""
        # A claim may cross the record's ending, so the clock is read as if there were none.
        in_play = ours.first_turns(len(ours.turns))
        delivery_times = Timekeeper(log, options.now).delivery_times(in_play, file)
        is_plain_reply = message.copy is None or (message.is_reply and not message.copy.is_attached)
        if is_plain_reply and author:
            options = options._replace(who=OTHER_SIDE[author])
        else:
            # A ruling is taken only from a record that the director names, and never from a mail.
            options = options._replace(accept_ruling=mail.is_bare_record)
        outcome = decide_outcome(message, ours, options, delivery_times)
        if isinstance(outcome, Refused) and isinstance(outcome.error, UnknownSideError):
            sender = mail.sender or "no address"
            reason = f"it is a reply in plain words from {sender}, who does not play this game"
            return outcome._replace(error=RefusedError(reason, code="stranger"))
        if isinstance(outcome, Applied):
            return self._warn_about_sender(outcome, message, ours)
        return outcome

    def _warn_about_sender(self, applied: Applied, message: GameMessage, ours: Game) -> Applied:
        """Add a warning if the new moves rest on the word of somebody other than their player."""
        if not (applied.merged.has_moves and message.mail.sender):
            return applied
        author = self._author(message.mail, ours)
        game_log = load_mail_log(self._games.folder).games[ours.identity.id]
        note_moves(game_log, ours, applied.merged.game, author)
        warnings = _list_sender_warnings(applied, message, author, game_log)
        return applied._replace(notices=(*applied.notices, *warnings))

    def _decide_chosen(self, message: GameMessage, ours: Game, options: ReceiveOptions) -> Outcome:
        """Take a message on the director's word. Its line of play replaces the record's."""
        options = options._replace(is_confirmed=True, accept_claim=True, takeback=True)
        outcome = self._decide_paired(message, ours, options)
        if not isinstance(outcome, Refused) or ours.has_ruling:
            return outcome
        line = find_other_line(outcome)
        if line is None and not ours.ending:
            return outcome
        agreed = ours.first_turns(count_common_turns(ours, line or ours))
        outcome = self._decide_paired(message, agreed, options)
        if not isinstance(outcome, Applied):
            return outcome
        dropped = f"The record's line is dropped from {_describe_move(ours, len(agreed.turns))} on."
        merged = outcome.merged._replace(notices=(dropped, *outcome.merged.notices))
        return outcome._replace(merged=merged)

    def _keep_dropped_line(self, label: str, game: Game) -> None:
        path = find_free_name(f"{self._games.find(label)}{DROPPED_SUFFIX}")
        write_under_lock(path, [writer.write_record(game.to_record()).encode()])

    def _decide_unpaired(
        self, message: GameMessage, voided: Game | None, options: ReceiveOptions
    ) -> Outcome:
        outcome = decide_outcome(message, None, options._replace(is_confirmed=True), {})
        if isinstance(outcome, Bounce | AutoReply):
            return outcome
        text = sender_text(outcome)
        pairing = self._replaced.get(message.label)
        if pairing is None:
            reason = f"game {message.label} is not one of this tournament"
            return Refused(NotPairedError(reason), text)
        mail = message.mail
        voided_at = voided.last_timestamp if voided else None
        if mail.in_mailbox and mail.date and voided_at and mail.date <= voided_at:
            if not text:
                return NothingNew()
            return TextOnly(text) if options.is_first_sight else OldMessage()
        return _not_taken(outcome, f"it is about {pairing}, which was paired again")

    def _decide_scoresheet(
        self, message: GameMessage, scoresheet: Source, ours: Game | None, options: ReceiveOptions
    ) -> Outcome:
        mail = message.mail
        try:
            pairing = find_scoresheet_pairing(reader.parse_tags(scoresheet), self._tournament)
            if ours is None:
                raise MissingGameError(f"the record of {pairing} is missing")
            start = start_time(ours.tags)
            if mail.in_mailbox and mail.date and start and mail.date < start:
                return NothingNew()  # It is from an earlier season.
            if mail.sender and not (self._is_from_director(mail, ours) or self._author(mail, ours)):
                raise RefusedError(
                    f"its scoresheet is from {mail.sender}, who does not play {pairing}"
                )
            filled = fill_from_scoresheet(ours, scoresheet, mail.date or options.now, options.now)
        except CorrError as error:
            return Refused(error)
        text = normalise_body(mail).text.replace(scoresheet.text.strip(), "")
        copy = RecordCopy(verify(filled.source, options.now), is_attached=True)
        message = GameMessage(mail._replace(text=text), message.label, copy)
        if _has_other_result(ours, filled.game):
            if not self._is_chosen(message):
                results = map(describe_result, (ours, filled.game))
                return Refused(ConflictError("its result is not the record's", *results))
            ours = ours.first_turns(len(ours.turns))
        outcome = self.decide(message, ours, options)
        if mail.raw.folder is FolderRole.JUNK or (ours.has_ruling and mail.sender):
            return outcome
        if merged := complete_game(ours, filled.game):
            applied = Applied(merged, text=sender_text(outcome))
            return self._warn_about_sender(applied, message, ours)
        return outcome

    def _is_from_director(self, mail: Mail, game: Game) -> bool:
        director = director_of(game)
        if director and is_same_address(director.address, mail.sender):
            return True
        return is_same_address(self._home.settings.address, mail.sender)

    def _author(self, mail: Mail, game: Game) -> Side | None:
        return find_author(mail, game, self._addresses)


def _has_other_result(ours: Game, sheet: Game) -> bool:
    return ours.is_over and sheet.is_over and ours.result != sheet.result and not ours.has_ruling


def _describe_move(game: Game, index: int) -> str:
    return str(game.turns[index]) if index < len(game.turns) else "its ending"


def _not_taken(outcome: Outcome, reason: str) -> TextOnly:
    return TextOnly(sender_text(outcome), notices=(Notice.note(f"this is not taken: {reason}."),))


def _read_as_text(mail: Mail) -> Outcome:
    """Return the text of a reply to a director's mail that had no game in it."""
    if mail.bounce:
        return mail.bounce
    text = join_paragraphs(remove_quote(mail.text, [wording.DIGEST_BYE], ()))
    return AutoReply(text) if mail.is_automatic else TextOnly(text)


def _find_scoresheets(mail: Mail) -> tuple[list[Source], bool]:
    """Return the records in a mail that have no Id, and whether they are all that it has."""
    if mail.bounce or mail.is_automatic or mail.parse_error:
        return [], False
    # A record in the text of a reply is our own, even if its Id was lost in quoting.
    quotes_game_mail = "fingerprint" in mail.text + mail.html
    records = [
        found.source
        for found in find_records(normalise_body(mail) if mail.html else mail)
        if found.is_attached or not quotes_game_mail
    ]
    scoresheets = [source for source in records if "Id" not in reader.parse_tags(source)]
    has_nothing_else = bool(records) and len(scoresheets) == len(records) and not quotes_game_mail
    return scoresheets, has_nothing_else


def _list_sender_warnings(
    applied: Applied, message: GameMessage, author: Side | None, game_log: GameLog
) -> list[Notice]:
    game = applied.merged.game
    ending = applied.merged.ending
    sender = message.mail.sender
    if author is None:
        return [Notice.warning(f"the mail is from {sender}, who does not play this game.")]
    opponent = game.name_of(OTHER_SIDE[author])
    if ending and ending.side == OTHER_SIDE[author]:
        return [Notice.warning(f"that ending is {opponent}'s, on the word of {sender} alone.")]
    if game_log.find_unconfirmed_side(game) == OTHER_SIDE[author]:
        text = f"this result rests on moves by {opponent} that you have only from {sender}."
        return [Notice.warning(text)]
    return []
