"""Work out which tournament players need a digest or a reminder, and mail each of them once."""

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import NamedTuple

from corr.errors import CorrError, OnError, RefusedError
from corr.mail.compose.digest import Digest, DigestEntry
from corr.mail.compose.game import Message
from corr.mail.transport.smtp import NoSessionError
from corr.model import clocks
from corr.model.fingerprints import fingerprint
from corr.model.game import Game, Player
from corr.model.players import director_of
from corr.model.timecontrol import DAY
from corr.storage.paths import ignore_error
from corr.storage.read import load_game
from corr.storage.write import find_free_name, lock_folder, make_folder, write_under_lock
from corr.tournament.director import check_records, require_valid_record
from corr.tournament.mail_log import MailLog, MailLogEntry, bye_key, load_mail_log, save_mail_log
from corr.tournament.model import Pairing, Tournament, load_tournament
from corr.workflows.send import send_digest
from corr.workflows.send_options import SendOptions


@dataclass(frozen=True)
class TournamentGames:
    """A tournament with its games as they stand, including those of replaced players."""

    tournament: Tournament
    games: list[tuple[Pairing, Game]]

    def digest_entries(self, player: Player) -> Iterator[tuple[DigestEntry, bool]]:
        """Yield an entry for each of a player's games, and whether that game was replaced."""
        for pairing, game in self.games:
            if side := pairing.side_of(player.name):
                is_annulled = self.tournament.is_annulled(pairing)
                entry = DigestEntry(pairing.round, game, side, is_annulled=is_annulled)
                yield entry, pairing in self.tournament.replaced


DigestBuilder = Callable[[TournamentGames, Player, MailLog, datetime], Digest | None]
"""A function that returns the mail that a player needs, or None."""


class DigestSent(NamedTuple):
    """A mail that was sent to a player, or saved as `file`."""

    player: Player
    digest: Digest | None
    """None for a mail of an earlier run, which was stopped before it knew the mail's fate."""
    file: str = ""


def load_tournament_games(directory: str, now: datetime, on_error: OnError) -> TournamentGames:
    """Load a tournament and its games, by round. A missing or invalid game goes to `on_error`."""
    tournament = load_tournament(directory)
    records = check_records(directory, tournament, now, ignore_error)
    games = []
    for pairing in (*tournament.replaced, *tournament.pairings):
        path = os.path.join(directory, pairing.file)
        try:
            if pairing not in tournament.replaced:
                games.append((pairing, require_valid_record(records, pairing).game))
            elif os.path.exists(path):
                games.append((pairing, load_game(path, now).require_game()))
        except CorrError as error:
            on_error(error)
    return TournamentGames(tournament, sorted(games, key=lambda pair: pair[0].round))


def build_update_digest(
    event: TournamentGames, player: Player, log: MailLog, now: datetime
) -> Digest | None:
    """Return a mail of what a player lacks: new games, a bye, rulings and relayed turns."""
    mails = [mail for mail in log.mails if mail.to == player.name]
    entries = []
    for entry, is_replaced in event.digest_entries(player):
        is_needed = _needs_game(entry, mails, log, is_replaced=is_replaced)
        if is_needed or not is_replaced:
            entries.append(entry._replace(is_attached=is_needed))
    swiss = event.tournament.swiss
    if swiss and swiss.byes[-1] == player.name:
        bye_round = len(swiss.byes)
        if not any(bye_key(bye_round) in mail.games for mail in mails):
            name = swiss.terms.get("event", "")
            return Digest(player.address, entries, now, bye=bye_round, event=name)
    digest = Digest(player.address, entries, now)
    return digest if digest.attached else None


def _needs_game(
    entry: DigestEntry, mails: Sequence[MailLogEntry], log: MailLog, *, is_replaced: bool
) -> bool:
    game = entry.game
    if _was_mailed(game, mails):
        return False
    had_earlier_copy = any(game.identity.id in mail.games for mail in mails)
    if is_replaced:
        return had_earlier_copy or bool(game.turns)
    if log.relays.get(game.identity.id) == fingerprint(game) and game.last_actor != entry.side:
        return True
    return game.has_ruling or not (had_earlier_copy or game.is_over)


def build_reminder_digest(
    event: TournamentGames, player: Player, log: MailLog, now: datetime, within: timedelta
) -> Digest | None:
    """Return a reminder of a player's turns that are due soon, unless they had it within a day."""
    entries = [
        entry._replace(is_attached=_is_due(entry, now, within))
        for entry, is_replaced in event.digest_entries(player)
        if not is_replaced
    ]
    digest = Digest(player.address, entries, now, is_reminder=True)
    recent_reminders = [
        mail
        for mail in log.mails
        if mail.to == player.name and mail.reminder and now - mail.at < DAY
    ]
    if all(_was_mailed(entry.game, recent_reminders) for entry in digest.attached):
        return None
    return digest


def _is_due(entry: DigestEntry, now: datetime, within: timedelta) -> bool:
    due = clocks.current_due_time(entry.game)
    return entry.is_readers_turn and due is not None and due - now <= within


def _was_mailed(game: Game, mails: Sequence[MailLogEntry]) -> bool:
    current = fingerprint(game)
    return any(mail.games.get(game.identity.id) == current for mail in mails)


def count_pending_relays(directory: str, now: datetime) -> int:
    """Return how many moves reached only the director, and have not been passed on."""
    log = load_mail_log(directory)
    if not log.relays:
        return 0
    return sum(
        log.relays.get(game.identity.id) == fingerprint(game) and not _was_mailed(game, log.mails)
        for _, game in load_tournament_games(directory, now, ignore_error).games
    )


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

    def _find_sender(self, event: TournamentGames) -> str:
        if self.send_options.sender:
            return self.send_options.sender
        for _, game in event.games:
            if director := director_of(game):
                return director.address
        own_address = self.send_options.home.settings.address
        if not (own_address or self.out):
            raise RefusedError("the tournament names no director to mail from", code="no-director")
        return own_address

    def _close_interrupted_mails(self, tournament: Tournament) -> list[DigestSent]:
        """Mark the mails that an earlier run never finished as sent, and return them."""
        log = load_mail_log(self.directory)
        names = {mail.to for mail in log.mails if not mail.confirmed}
        if names:
            mails = [mail._replace(confirmed=True) for mail in log.mails]
            save_mail_log(self.directory, log._replace(mails=mails))
        return [DigestSent(player, None) for player in tournament.players if player.name in names]

    def _mail_player(
        self, event: TournamentGames, number: int, sender: str, build: DigestBuilder
    ) -> DigestSent | None:
        player = event.tournament.players[number - 1]
        # The lock is held while the mail goes, so that a second run waits and then finds it sent.
        with lock_folder(self.directory):
            log = load_mail_log(self.directory)
            digest = build(event, player, log._replace(mails=self._mails_that_count(log)), self.now)
            if digest is None:
                return None
            if not (player.address or self.out):
                raise RefusedError("the tournament has no address for them")
            message = digest.to_message(
                sender, board_url=self.send_options.board_page, unsent=bool(self.out)
            )
            entry = self._make_log_entry(player, digest)
            file = ""
            if self.out:
                file = _save_digest(self.out, number, digest, message)
            else:
                self._send(digest, message, log, entry)
            self._append_to_log(log, entry)
        return DigestSent(player, digest, file)

    def _mails_that_count(self, log: MailLog) -> list[MailLogEntry]:
        if self.again:
            return []
        # A mail that was only saved is still to be sent once there is a server.
        return [mail for mail in log.mails if self.out or not mail.saved]

    def _make_log_entry(self, player: Player, digest: Digest) -> MailLogEntry:
        games = {entry.game.identity.id: fingerprint(entry.game) for entry in digest.attached}
        if digest.bye:
            games[bye_key(digest.bye)] = ""
        return MailLogEntry(
            player.name, self.now, games, digest.is_reminder, saved=bool(self.out), confirmed=True
        )

    def _send(self, digest: Digest, message: Message, log: MailLog, entry: MailLogEntry) -> None:
        """Send a mail, with an unconfirmed entry in the log for as long as that takes."""
        self._append_to_log(log, entry._replace(confirmed=False))
        try:
            send_digest(message, [attached.game for attached in digest.attached], self.send_options)
        except CorrError:
            save_mail_log(self.directory, log)
            raise

    def _append_to_log(self, log: MailLog, entry: MailLogEntry) -> None:
        save_mail_log(self.directory, log._replace(mails=[*log.mails, entry]))


def _save_digest(folder: str, player_number: int, digest: Digest, message: Message) -> str:
    make_folder(folder)
    kind = "reminder" if digest.is_reminder else "games"
    path = find_free_name(os.path.join(folder, f"{player_number:02}-{kind}.eml"))
    write_under_lock(path, [message.as_bytes()])
    return path
