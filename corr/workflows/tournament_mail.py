"""Mail each player of a tournament one digest, and log it so that nobody gets it twice."""

import hashlib
import os
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime
from typing import NamedTuple

from corr.errors import CorrError, OnError, RefusedError
from corr.mail.compose.announcement import Announcement, announce_message
from corr.mail.compose.digest import Digest
from corr.mail.compose.game import Message
from corr.mail.transport.smtp import NoSessionError
from corr.model.game import Player
from corr.model.players import director_of, is_same_address
from corr.model.timecontrol import DAY
from corr.storage.paths import ignore_error
from corr.storage.write import (
    find_free_name,
    lock_folder,
    make_folder,
    write_under_lock,
)
from corr.tournament.mail_log import (
    MailLog,
    SentNotice,
    load_mail_log,
    notice_key,
    save_mail_log,
)
from corr.tournament.model import Tournament
from corr.tournament.timekeeping import Timekeeper
from corr.workflows.mail_needs import (
    DigestBuilder,
    Mailing,
    TournamentGames,
    apply_corrected_addresses,
    load_tournament_games,
    log_digest,
)
from corr.workflows.send import send_directors_mail
from corr.workflows.send_options import SendOptions


class DigestSent(NamedTuple):
    """A mail that was sent to a player, or saved as `file`."""

    player: Player
    digest: Digest | None
    """None for a mail of an earlier run, which was stopped before it knew the mail's fate."""
    file: str = ""


@dataclass(frozen=True)
class TournamentMailer:
    """Sends or saves one digest for each player, and logs it so that nobody gets it twice."""

    directory: str
    send_options: SendOptions
    now: datetime
    out: str | None = None
    """A folder in which to save the mails, instead of sending them."""
    again: tuple[str, ...] = ()
    """If given, only these players are mailed, as if they had been sent nothing."""

    def run(self, build: DigestBuilder, on_error: OnError) -> Iterator[DigestSent]:
        """Mail each player for whom `build` gives a digest.

        A refused address goes to `on_error`. A server that takes no mail raises `NoSessionError`.
        """
        event = load_tournament_games(self.directory, self.now, on_error)
        if apply_corrected_addresses(self.directory, event, self.now):
            event = load_tournament_games(self.directory, self.now, ignore_error)
        chosen = [event.tournament.find_player(who) for who in self.again]
        sender = self._find_sender(event)
        with lock_folder(self.directory):
            yield from self._close_interrupted_mails(event.tournament)
        for number, player in enumerate(event.tournament.players, 1):
            if chosen and player not in chosen:
                continue
            try:
                if sent := self._mail_player(event, number, sender, build):
                    yield sent
            except NoSessionError:
                raise
            except RefusedError as error:
                on_error(RefusedError(f"{player.name} was not mailed: {error}"))

    def announce(self, text: str, on_error: OnError) -> Iterator[tuple[Player, str]]:
        """Mail the director's own text to each player who has not withdrawn.

        Yields each player, and the file if their mail was saved. So that a run which failed half
        way can be repeated, nobody gets the same text twice within a day. Raises as `run` does.
        """
        event = load_tournament_games(self.directory, self.now, ignore_error)
        tournament = event.tournament
        sender = self._find_sender(event)
        chosen = [tournament.find_player(who) for who in self.again]
        withdrawn = (
            *tournament.annulled,
            *(tournament.swiss.withdrawn if tournament.swiss else ()),
        )
        announcement = announce_message(event.name, text)
        for number, player in enumerate(tournament.players, 1):
            is_reader = player in chosen if chosen else player.name not in withdrawn
            if not is_reader or (tournament.referee and is_same_address(player.address, sender)):
                continue
            try:
                file = self._announce_to(player, number, announcement, sender)
            except NoSessionError:
                raise
            except RefusedError as error:
                on_error(RefusedError(f"{player.name} was not mailed: {error}"))
            else:
                if file is not None:
                    yield player, file

    def _announce_to(
        self, player: Player, number: int, announcement: Announcement, sender: str
    ) -> str | None:
        """Return the file of a saved mail, "" for a sent one, or None if they have it already."""
        if not (player.address or self.out):
            raise RefusedError("the tournament has no address for them")
        message = announcement.to_message(sender, player.address, self.now, unsent=bool(self.out))
        if self.out:
            return _save_mail(self.out, number, "message", message)
        key = notice_key("message", 0, player.name)
        text_hash = hashlib.sha256(announcement.text.encode(errors="replace")).hexdigest()[:16]
        with lock_folder(self.directory):
            log = load_mail_log(self.directory)
            last = log.notices.get(key)
            is_repeat = last and last.fingerprint == text_hash and self.now - last.at < DAY
            if is_repeat and not self.again:
                return None
            send_directors_mail(message, (), self.send_options)
            log.notices[key] = SentNotice(self.now, fingerprint=text_hash)
            save_mail_log(self.directory, log)
        return ""

    def _find_sender(self, event: TournamentGames) -> str:
        if self.send_options.sender:
            return self.send_options.sender
        if event.tournament.referee:
            return event.tournament.referee.address
        for paired in event.games:
            if director := director_of(paired.game):
                return director.address
        own_address = self.send_options.home.settings.address
        if not (own_address or self.out):
            raise RefusedError("the tournament names no director to mail from", code="no-director")
        return own_address

    def _close_interrupted_mails(self, tournament: Tournament) -> list[DigestSent]:
        """Mark the mails that an earlier run never finished as sent, and return them."""
        log = load_mail_log(self.directory)
        names = log.interrupted
        if names:
            log.interrupted = []
            save_mail_log(self.directory, log)
        return [DigestSent(player, None) for player in tournament.players if player.name in names]

    def _mail_player(
        self, event: TournamentGames, number: int, sender: str, build: DigestBuilder
    ) -> DigestSent | None:
        player = event.tournament.players[number - 1]
        # The lock is held while the mail goes, so that a second run waits and then finds it sent.
        with lock_folder(self.directory):
            log = load_mail_log(self.directory)
            timekeeper = Timekeeper(log, self.now)
            digest = build(event, player, Mailing(timekeeper, bool(self.out), bool(self.again)))
            if digest is None:
                return None
            if not (player.address or self.out):
                raise RefusedError("the tournament has no address for them")
            message = digest.to_message(
                sender, board_url=self.send_options.board_page, unsent=bool(self.out)
            )
            log_digest(timekeeper, event, player, digest, saved=bool(self.out))
            file = ""
            if self.out:
                kind = "reminder" if digest.is_reminder else "games"
                file = _save_mail(self.out, number, kind, message)
            else:
                self._send(player, message, log)
            save_mail_log(self.directory, log)
        return DigestSent(player, digest, file)

    def _send(self, player: Player, message: Message, log: MailLog) -> None:
        """Send a mail. For as long as that takes, the log has it as sent, but interrupted."""
        before = load_mail_log(self.directory)
        save_mail_log(self.directory, replace(log, interrupted=[player.name]))
        try:
            send_directors_mail(message, (), self.send_options)
        except CorrError:
            save_mail_log(self.directory, before)
            raise


def _save_mail(folder: str, player_number: int, kind: str, message: Message) -> str:
    make_folder(folder)
    path = find_free_name(os.path.join(folder, f"{player_number:02}-{kind}.eml"))
    write_under_lock(path, [message.as_bytes()])
    return path
