"""The one outbox. Every mail is a row, which is written before it goes and marked after.

So a crash repeats at most one mail, with the same `Message-ID`, and a full disk sends none. A row
holds only what the mail is to say. Its text is made at each attempt, so that its deadline is true.
"""

import json
import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Any, Final, NamedTuple

from corr.errors import CorrError, FileError, InvalidError, RefusedError
from corr.exchange import peers
from corr.exchange.journal import DamagedJournalError, Journal, JournalError, to_time
from corr.mail import compose, headers, layout, smtp
from corr.mail.board_link import build_link
from corr.mail.compose import Draft, GameMailBody
from corr.mail.parse.text import html_to_text
from corr.mail.proposals import Proposal
from corr.mail.server import parse_server_url
from corr.model import clocks, players
from corr.model.fingerprints import fingerprint, label_of, last_move_key, move_keys
from corr.model.game import Game
from corr.settings.home import SendOptions
from corr.storage.index import GameIndex
from corr.storage.read import load_game
from corr.storage.write import change_game
from corr.verify.tags import is_marked_in_play
from corr_pgx.model import OTHER_SIDE, Side

_TEXT_IS_KEPT: Final = timedelta(days=31)


class Letter(NamedTuple):
    """What a mail is to say, and to whom. The fields are stored."""

    game: str = ""
    """The label of the game whose board it has. Without one, it is made from `template`."""
    reader: Side = "red"
    file: str = ""
    move: str = ""
    """It is dropped unless this is still the last move of the reader's opponent."""
    position: str = ""
    """It is dropped unless this is still the game's last move."""
    news: str = ""
    paragraphs: tuple[str, ...] = ()
    is_automatic: bool = False
    answers: str = ""
    """The `Message-ID` that it answers, if that is not the reader's last."""
    sender: str | None = None
    recipient: str | None = None
    annotations: bool = False
    board_url: str | None = None
    smtp: str | None = None
    tournament: str = ""
    """The token of the tournament that it is for, which hides the opponent's address."""
    name: str = ""
    """The reader's name, and `summary` a few words on what they are sent, for the report."""
    summary: str = ""
    subject: str = ""
    template: str = ""
    values: Any = None
    had: str = ""
    """The fingerprint that the reader's copy had, if this mail overrules it."""
    offered: str = ""
    """The one reading of their reply that it asks about."""
    unplayed_at: str = ""
    """When the move arrived that it says was not played."""
    sender_name: str = ""
    with_rules: bool = False
    goes_first: bool = False


class Sent(NamedTuple):
    letter: Letter
    draft: Draft


class NotSent(NamedTuple):
    letter: Letter
    error: CorrError


def write_letter(
    game: Game, file: str, side: Side | None, options: SendOptions, *, is_director: bool = False
) -> Letter:
    """Return the letter that takes a side's game, as it stands, to its opponent."""
    own_address = options.home.settings.address
    reader, sender = compose.choose_reader(
        game, side, options.sender, options.recipient, own_address if is_director else None
    )
    return Letter(
        label_of(game),
        reader,
        os.path.abspath(file) if file else "",
        move=last_move_key(game, OTHER_SIDE[reader]),
        sender=sender,
        recipient=options.recipient,
        annotations=options.annotations,
        board_url=options.board_url,
        smtp=options.smtp,
    )


def goes_to_reader(letter: Letter, game: Game) -> bool:
    """Return whether a letter goes to the player's own address. Any other gets only a copy."""
    address = game.player(letter.reader).address
    if not (letter.recipient and address):
        return True
    return players.is_same_mailbox(address, compose.choose_address(letter.recipient, ""))


@dataclass
class Outbox:
    options: SendOptions
    now: datetime

    @property
    def journal(self) -> Journal:
        return peers.open_journal(self.options.home)

    def add(self, key: str, letter: Letter) -> None:
        """Add a mail that is sent only once under this key. Until it goes, it can be replaced."""
        self.journal.run(
            "INSERT INTO outbox (key, game, letter) VALUES (?, ?, ?) ON CONFLICT DO UPDATE "
            "SET letter = excluded.letter WHERE sent IS NULL AND letter != excluded.letter",
            *(key, letter.game, _dump(letter)),
        )

    def add_told(self, key: str) -> None:
        """Count a mail as sent, whose reader is the user and has been told by the report."""
        self.journal.run(
            "REPLACE INTO outbox (key, game, letter, sent) VALUES (?, '', '{}', ?)", key, self.now
        )

    def allow_again(self, key: str, sent_by: datetime) -> None:
        """Free a key for another mail, if its own had gone by that time."""
        statement = "UPDATE outbox SET key = hex(randomblob(16)) WHERE key = ? AND sent <= ?"
        self.journal.run(statement, key, sent_by)

    def add_game(self, letter: Letter) -> str:
        """Add a game's own mail, in place of one that has not gone yet. Return its key."""
        key = _game_key(letter.game, letter.reader)
        self.add(key, letter)
        return key

    def find_waiting_game(self, label: str, reader: Side) -> Letter | None:
        rows = self.journal.run("SELECT letter FROM outbox WHERE key = ?", _game_key(label, reader))
        return _load(rows[0][0]) if rows else None

    def has_key(self, key: str) -> bool:
        return bool(self.journal.run("SELECT 1 FROM outbox WHERE key = ?", key))

    def find_sending_time(self, key: str) -> datetime | None:
        return to_time(self.journal.find("SELECT sent FROM outbox WHERE key = ?", key))

    def has_fresh_refusal(
        self, tournament: str, name: str, *, arrived: tuple[datetime, datetime], since: datetime
    ) -> bool:
        """Return whether a player has lately been told, or is yet to be, that a move was refused.

        The move arrived between the two times of `arrived`. Lately means after `since`.
        """
        query = (
            "SELECT 1 FROM outbox WHERE key LIKE 'answer %' AND (sent IS NULL OR sent > ?) "
            "AND json_extract(letter, '$.tournament') = ? AND json_extract(letter, '$.name') = ? "
            "AND json_extract(letter, '$.unplayed_at') BETWEEN ? AND ?"
        )
        return bool(self.journal.run(query, since, tournament, name, *arrived))

    def send_all(
        self, is_wanted: Callable[[Letter], bool], games: GameIndex | None = None
    ) -> Iterator[Sent | NotSent]:
        """Send what is waiting. A game whose file has been moved is looked for in `games`.

        Only a server that is down, or refuses for now, ends the run.
        """
        with self.options.home.lock("send"):
            query = "SELECT key, letter FROM outbox WHERE sent IS NULL ORDER BY rowid"
            waiting = [(key, _load(stored)) for key, stored in self.journal.run(query)]
            refused = set()
            for key, letter in sorted(waiting, key=lambda row: not row[1].goes_first):
                if letter.name in refused or not is_wanted(letter):
                    continue
                try:
                    if games and letter.game and letter.file and not os.path.isfile(letter.file):
                        letter = letter._replace(file=games.find(letter.game) or letter.file)
                    if draft := self._write_waiting(letter):
                        yield Sent(letter, self._send(key, letter, draft))
                    else:
                        self._drop(key)
                except JournalError:
                    raise
                except CorrError as error:
                    yield NotSent(letter, error)
                    if isinstance(error, smtp.ServerDownError):
                        return
                    if letter.name and not isinstance(error, FileError | InvalidError):
                        refused.add(letter.name)  # Their mails keep their order.

    def send_now(self, letter: Letter, game: Game) -> Draft:
        """Send a command's own mail. Raises `CorrError`.

        If it fails, it stays for `sync`, unless its game has no file or it has news of the moment.
        """
        with self.options.home.lock("send"):
            key = os.urandom(16).hex() if letter.news else _game_key(letter.game, letter.reader)
            self.add(key, letter)
            try:
                return self._send(key, letter, self.write(letter, game))
            except CorrError:
                if letter.news or not letter.file:
                    self._drop(key)
                raise

    def write(self, letter: Letter, game: Game) -> Draft:
        """Return a game's mail. A turn that is passed on late first pauses its reader."""
        reader = letter.reader
        peer = peers.find_peer(self.journal, game, reader)
        if letter.file and goes_to_reader(letter, game) and self._is_first_sending(letter, game):
            game = self._pause_reader(letter, game)
        if letter.tournament:
            game = players.hide_opponent(game, reader, peer.address, letter.sender or "")
        sender = compose.choose_address(letter.sender, game.player(OTHER_SIDE[reader]).address)
        sender = sender or self.options.home.settings.address
        recipient = compose.choose_address(letter.recipient, game.player(reader).address)
        # A player's corr answers the last mail that it got, and so returns a referee's key.
        answers = letter.answers or ("" if letter.recipient else peer.message_id)
        key = self._find_key(letter)
        link = build_link(letter.board_url or self.options.board_page, game, reader, sender, key)
        body = GameMailBody(
            game,
            reader,
            self.now,
            letter.annotations,
            link,
            letter.news,
            letter.paragraphs,
            key=key or next(iter(headers.find_keys(answers)), ""),
            with_rules=letter.with_rules,
        )
        draft = compose.create_draft(body, sender, recipient)
        return self._add_headers(draft, letter, key, answers)

    def _write_waiting(self, letter: Letter) -> Draft | None:
        """Return the mail for a row, or None if its game has gone or has moved on."""
        if not letter.game:
            key = self._find_key(letter)
            body = layout.render(letter.template, **letter.values)
            draft = compose.create_announcement(
                letter.sender, letter.recipient, letter.subject, body, key
            )
            return self._add_headers(draft, letter, key, letter.answers)
        if not os.path.isfile(letter.file):
            return None
        game = load_game(letter.file, self.now).require_game()
        is_current = (
            label_of(game) == letter.game
            and letter.move in ("", last_move_key(game, OTHER_SIDE[letter.reader]))
            and letter.position in ("", move_keys(game)[-1])
        )
        return self.write(letter, game) if is_current else None

    def _add_headers(self, draft: Draft, letter: Letter, key: str, answers: str) -> Draft:
        settings = self.options.home.settings
        own_name = settings.name if players.is_same_address(draft.sender, settings.address) else ""
        auto_submitted = "auto-replied" if letter.answers else "auto-generated"
        return draft._replace(
            auto_submitted=auto_submitted if letter.is_automatic else "",
            answers=answers,
            had=letter.had,
            key=key,
            sender_name=letter.sender_name or draft.sender_name or own_name,
        )

    def _find_key(self, letter: Letter) -> str:
        seed = self.journal.find_tournament(letter.tournament).seed if letter.tournament else ""
        return headers.make_key(seed, letter.name) if seed else ""

    def record_printed(self, letter: Letter, draft: Draft) -> None:
        """Record a mail that was printed or saved, for the user to send."""
        with self.journal.transaction():
            key = self.add_game(letter)
            self._save_text(key, draft, "")
            self._mark_sent(key, letter, draft)

    def record_sent(self, game: Game, reader: Side) -> None:
        """Record that the user has sent a game in some other way."""
        with self.journal.transaction():
            self._drop(_game_key(label_of(game), reader))
            peers.record_passed_on(self.journal, game, reader, self.now)

    def store_copies(self) -> None:
        """Store in the Sent folder the mail that is waiting for that. Raises `CorrError`."""
        inbox = self.options.home.settings.inbox
        query = "SELECT key, message_id, copy FROM outbox WHERE copy IS NOT NULL"
        with self.options.home.lock("send"):
            for key, message_id, data in self.journal.run(query) if inbox else ():
                if "://" in inbox:
                    from corr.mail.imap import store_in_sent

                    server = parse_server_url(inbox, "imap")
                    store_in_sent(server, self.options.secret, data, message_id)
                else:
                    from corr.mail.local import store_in_sent_maildir

                    store_in_sent_maildir(inbox, data, message_id)
                self.journal.run("UPDATE outbox SET copy = NULL WHERE key = ?", key)

    def forget_old_texts(self, games: GameIndex) -> None:
        """Drop the text of each mail that is a month old, unless its game is still in play."""
        oldest = self.now - _TEXT_IS_KEPT
        query = "SELECT DISTINCT game FROM outbox WHERE text != '' AND sent < ?"
        clear = "UPDATE outbox SET text = '', html = '', letter = '{}' WHERE game = ? AND sent < ?"
        for (label,) in self.journal.run(query, oldest):
            if not (games.has_game(label) and is_marked_in_play(games.tags[label])):
                self.journal.run(clear, label, oldest)

    def _drop(self, key: str) -> None:
        self.journal.run("DELETE FROM outbox WHERE key = ?", key)

    def _send(self, key: str, letter: Letter, draft: Draft) -> Draft:
        compose.require_addresses(draft)
        query = "SELECT message_id FROM outbox WHERE key = ? AND fingerprint = ?"
        message_id = self.journal.find(query, key, draft.fingerprint) or draft.make_id()
        message = draft.to_message(message_id, self.now)
        self._save_text(key, draft, message_id)
        self._hand_over(message, letter)
        with self.journal.transaction():
            if self.options.home.settings.stores_sent_mail:
                statement = "UPDATE outbox SET copy = ? WHERE key = ?"
                self.journal.run(statement, message.as_bytes(), key)
            self._mark_sent(key, letter, draft)
        return draft

    def _hand_over(self, message: compose.Message, letter: Letter) -> None:
        options = self.options
        if not options.can_send:
            options = replace(options, smtp=letter.smtp)  # The server that a command once named.
        if options.smtp:
            smtp.send_by_smtp(message, parse_server_url(options.smtp, "smtp"), options.secret)
        elif options.sendmail:
            folder = os.path.dirname(options.home.config_file)
            smtp.send_by_command(message, options.sendmail, folder)
        else:
            raise RefusedError("there is no server to send it through", code="no-carrier")

    def _save_text(self, key: str, draft: Draft, message_id: str) -> None:
        self.journal.run(
            "UPDATE outbox SET message_id = ?, fingerprint = ?, text = ?, html = ? WHERE key = ?",
            *(message_id, draft.fingerprint, draft.body.text, draft.body.html, key),
        )

    def _mark_sent(self, key: str, letter: Letter, draft: Draft) -> None:
        self.journal.run("UPDATE outbox SET sent = ? WHERE key = ?", self.now, key)
        if key == _game_key(letter.game, letter.reader):
            self.allow_again(key, self.now)
        if draft.game and goes_to_reader(letter, draft.game):
            if self._is_in_doubt(letter, draft.game):
                peers.start_recovery(self.journal, draft.game, letter.reader)
            peers.record_passed_on(self.journal, draft.game, letter.reader, self.now)

    def _is_first_sending(self, letter: Letter, game: Game) -> bool:
        """Return whether this mail starts its reader's clock. Only a stored journal can tell."""
        if not (self.journal.is_stored and game.is_turn_of(letter.reader)):
            return False
        if players.referee_address(game.tags) and not letter.tournament:
            return False  # Only the referee pauses a clock.
        sent_at = self.journal.find_sending_time(letter.game, move_keys(game)[-1])
        return sent_at is None or self._is_in_doubt(letter, game)

    def _is_in_doubt(self, letter: Letter, game: Game) -> bool:
        """Return whether the reader may never have had the mail that was sent before."""
        peer = peers.find_peer(self.journal, game, letter.reader)
        has_new_address = not letter.tournament and peers.has_moved_house(peer, game)
        return has_new_address or peer.bounced is not None

    def _pause_reader(self, letter: Letter, game: Game) -> Game:
        if clocks.pause_for_delay(game, self.now) is game:
            return game

        def pause(saved: Game) -> Game:
            if fingerprint(saved) != fingerprint(game):
                raise RefusedError(f"{letter.file} has changed meanwhile")
            return clocks.pause_for_delay(saved, self.now)

        document = change_game(letter.file, pause, self.now).after
        if letter.tournament:
            peers.keep_record(self.journal, document)
        return document.game


def withdraw_letter(journal: Journal, key: str) -> bool:
    """Remove a queued mail if no attempt was made to send it. Return whether none is left."""
    journal.run("DELETE FROM outbox WHERE key = ? AND message_id = ''", key)
    return not journal.run("SELECT 1 FROM outbox WHERE key = ?", key)


def list_sent_texts(journal: Journal, proposal: Proposal) -> tuple[str, ...]:
    """Return our last mails that a message may quote. A reply may quote either form of one."""
    rows = []
    if proposal.label:
        rows = journal.run(
            "SELECT text, html FROM outbox WHERE game = ? AND fingerprint = ifnull(?, fingerprint) "
            "ORDER BY rowid DESC LIMIT 10",
            *(proposal.label, proposal.fingerprint if proposal.is_reply else None),
        )
        if not proposal.is_reply:
            return tuple(text for text, _ in rows)
    else:
        query = "SELECT text, html FROM outbox WHERE game = '' AND instr(message_id, ?)"
        for key in list(dict.fromkeys(proposal.mail.keys))[:2]:
            rows += journal.run(f"{query} ORDER BY rowid DESC LIMIT 20", key)
    return tuple(form for text, html in rows for form in (text, html_to_text(html)))


def find_offered_reading(journal: Journal, reply: Proposal) -> str:
    """Return the reading in the mail that a reply answers, or else in its position's last."""
    offered = journal.find(
        "SELECT json_extract(letter, '$.offered') FROM outbox "
        "WHERE game = ? AND fingerprint = ? AND sent IS NOT NULL "
        "ORDER BY message_id = ? DESC, rowid DESC LIMIT 1",
        *(reply.label, reply.fingerprint, reply.mail.in_reply_to or "?"),
    )
    return str(offered or "")


def _game_key(label: str, reader: Side) -> str:
    return f"game {label} {reader}"


def _dump(letter: Letter) -> str:
    defaults = Letter._field_defaults
    return json.dumps(
        {key: value for key, value in letter._asdict().items() if value != defaults[key]}
    )


def _load(stored: str) -> Letter:
    with suppress(TypeError):
        letter = Letter(**json.loads(stored))
        return letter._replace(paragraphs=tuple(letter.paragraphs))
    raise DamagedJournalError("the journal has a mail that cannot be read")
