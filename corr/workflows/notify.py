"""`mailed.json`: what the director has mailed, and which turns reached only the director.

It lies in the tournament's folder, so that whoever directs next mails nobody twice.
"""

import json
import os
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime, timedelta
from typing import Any, Final, NamedTuple

from corr.errors import CorrError, OnError, RefusedError
from corr.mail.compose.digest import Digest, DigestEntry
from corr.model import clocks
from corr.model.fingerprints import fingerprint
from corr.model.game import Game, Player
from corr.model.players import director_of
from corr.model.timecontrol import DAY
from corr.storage.paths import ignore_error, unreadable_error
from corr.storage.read import load_game
from corr.storage.write import find_free_name, lock_folder, make_folder, write_under_lock
from corr.tournament import director
from corr.tournament.model import Pairing, Tournament, load_tournament
from corr.workflows.send import send_message
from corr.workflows.send_options import SendOptions
from corr_pgx.dates import format_time, parse_time

MAIL_LOG_FILE: Final = "mailed.json"
MAIL_LOG_FORMAT: Final = 1


class MailLogEntry(NamedTuple):
    to: str
    """The player's name."""
    at: datetime
    games: dict[str, str]
    """The fingerprint of each attached game, by its Id. See also `bye_key`."""
    reminder: bool
    saved: bool
    """Whether it was only written to a file."""
    confirmed: bool
    """If not, corr was stopped while sending it, and it may or may not have gone."""


class MailLog(NamedTuple):
    mails: list[MailLogEntry]
    relays: dict[str, str]
    """By a game's Id, the fingerprint after an act that the opponent was not sent."""


def bye_key(number: int) -> str:
    """Stands among a mail's games for the news of a bye in that round."""
    return f"bye-{number}"


def load_mail_log(folder: str) -> MailLog:
    path = os.path.join(folder, MAIL_LOG_FILE)
    try:
        with open(path, "rb") as stream:
            stored = json.load(stream)
        if stored["format"] > MAIL_LOG_FORMAT:
            raise RefusedError(f"{path} is in a newer format than this corr reads: upgrade corr")
        return MailLog(list(map(_entry, stored["mails"])), {**stored["relays"]})
    except FileNotFoundError:
        return MailLog([], {})
    except OSError as error:
        raise unreadable_error(path, error) from None
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise RefusedError(
            f"{path} is damaged: restore it from a copy, or delete it to mail everybody again"
        ) from None


def save_mail_log(folder: str, log: MailLog) -> None:
    """The folder's lock must be held."""
    mails = [entry._asdict() | {"at": format_time(entry.at)} for entry in log.mails]
    stored = {"format": MAIL_LOG_FORMAT, "mails": mails, "relays": log.relays}
    text = json.dumps(stored, indent=2, ensure_ascii=False) + "\n"
    write_under_lock(os.path.join(folder, MAIL_LOG_FILE), [text.encode()])


def _entry(stored: dict[str, Any]) -> MailLogEntry:
    if (at := parse_time(stored["at"])) is None:
        raise ValueError(stored["at"])
    return MailLogEntry(**stored)._replace(at=at, games={**stored["games"]})


class TournamentGames(NamedTuple):
    """A tournament with its games as they stand, the replaced ones too."""

    tournament: Tournament
    games: list[tuple[Pairing, Game]]

    def digest_entries(self, player: Player) -> Iterator[tuple[DigestEntry, bool]]:
        """Each with whether its game was replaced."""
        for pairing, game in self.games:
            if side := pairing.side_of(player.name):
                is_annulled = self.tournament.is_annulled(pairing)
                seat = DigestEntry(pairing.round, game, side, is_annulled=is_annulled)
                yield seat, pairing in self.tournament.replaced


def load_tournament_games(directory: str, now: datetime, on_error: OnError) -> TournamentGames:
    tournament, games = load_tournament(directory), []
    records = director.check_records(directory, tournament, now, ignore_error)
    for pairing in (*tournament.replaced, *tournament.pairings):
        try:
            if pairing in tournament.replaced:
                if os.path.exists(path := os.path.join(directory, pairing.file)):
                    games.append((pairing, load_game(path, now).require_game()))
            else:
                games.append((pairing, director.require_valid_record(records, pairing).game))
        except CorrError as error:
            on_error(error)
    return TournamentGames(tournament, sorted(games, key=lambda pair: pair[0].round))


def build_update_digest(
    field: TournamentGames, player: Player, log: MailLog, now: datetime
) -> Digest | None:
    """Games that the player lacks, a bye, rulings, and turns that came only to the director."""
    mails = [entry for entry in log.mails if entry.to == player.name]
    seats = []
    for seat, is_replaced in field.digest_entries(player):
        game, game_id = seat.game, seat.game.identity.id
        had = {entry.games[game_id] for entry in mails if game_id in entry.games}
        if fingerprint(game) in had:
            is_owed = False
        elif is_replaced:
            is_owed = bool(had or game.turns)
        else:
            is_relay = log.relays.get(game_id) == fingerprint(game) and game.last_actor != seat.side
            is_owed = is_relay or game.has_ruling or not (had or game.is_over)
        if is_owed or not is_replaced:
            seats.append(seat._replace(is_attached=is_owed))
    digest = Digest(player.address, seats, now)
    if (swiss := field.tournament.swiss) and swiss.byes[-1] == player.name:
        number = len(swiss.byes)
        if not any(bye_key(number) in entry.games for entry in mails):
            return digest._replace(bye=number, event=swiss.terms.get("event", ""))
    return digest if digest.attached else None


def build_reminder_digest(
    field: TournamentGames, player: Player, log: MailLog, now: datetime, within: timedelta
) -> Digest | None:
    """The games in which the player's time is short, unless they were all reminded of today."""
    seats = [
        seat._replace(is_attached=_is_due(seat, now, within))
        for seat, is_replaced in field.digest_entries(player)
        if not is_replaced
    ]
    digest = Digest(player.address, seats, now, is_reminder=True)
    recent = [
        entry
        for entry in log.mails
        if entry.to == player.name and entry.reminder and now - entry.at < DAY
    ]
    return None if all(_was_mailed(seat.game, recent) for seat in digest.attached) else digest


def _is_due(seat: DigestEntry, now: datetime, within: timedelta) -> bool:
    due = clocks.current_due_time(seat.game)
    return bool(seat.is_readers_turn and due and due - now <= within)


def _was_mailed(game: Game, mails: Sequence[MailLogEntry]) -> bool:
    return any(entry.games.get(game.identity.id) == fingerprint(game) for entry in mails)


def count_pending_relays(directory: str, now: datetime) -> int:
    """How many acts wait to be passed on."""
    log = load_mail_log(directory)
    games = load_tournament_games(directory, now, ignore_error).games if log.relays else []
    return sum(
        log.relays.get(game.identity.id) == fingerprint(game) and not _was_mailed(game, log.mails)
        for _, game in games
    )


DigestBuilder = Callable[[TournamentGames, Player, MailLog, datetime], Digest | None]


class DigestSent(NamedTuple):
    player: Player
    digest: Digest | None
    """None for a mail of an earlier run, which was stopped before it knew the mail's fate."""
    file: str = ""


class TournamentMailer(NamedTuple):
    directory: str
    send_options: SendOptions
    now: datetime
    out: str | None = None
    """A folder in which to save the mails, instead of sending them."""
    again: tuple[str, ...] = ()
    """The only players to mail, as if they had had nothing."""

    def run(self, choose: DigestBuilder, on_error: OnError) -> Iterator[DigestSent]:
        """One refused address stops no other mail, but a server that takes nothing does."""
        field = load_tournament_games(self.directory, self.now, on_error)
        chosen = [field.tournament.find_player(who) for who in self.again]
        sender = self._sender(field)
        with lock_folder(self.directory):
            log = load_mail_log(self.directory)
            yield from self._unconfirmed(field, log)
        for number, player in enumerate(field.tournament.players, 1):
            if chosen and player not in chosen:
                continue
            try:
                if notice := self._notify(field, number, sender, choose):
                    yield notice
            except RefusedError as error:
                if error.code == "no-session":
                    raise
                on_error(RefusedError(f"{player.name} was not mailed: {error}"))

    def _sender(self, field: TournamentGames) -> str:
        directors = (director.address for _, game in field.games if (director := director_of(game)))
        sender = self.send_options.sender or next(
            directors, self.send_options.home.settings.address
        )
        if not (sender or self.out):
            raise RefusedError("the tournament names no director to mail from", code="no-director")
        return sender

    def _unconfirmed(self, field: TournamentGames, log: MailLog) -> list[DigestSent]:
        names = {entry.to for entry in log.mails if not entry.confirmed}
        if names:
            mails = [entry._replace(confirmed=True) for entry in log.mails]
            save_mail_log(self.directory, log._replace(mails=mails))
        return [
            DigestSent(player, None) for player in field.tournament.players if player.name in names
        ]

    def _notify(
        self, field: TournamentGames, number: int, sender: str, choose: DigestBuilder
    ) -> DigestSent | None:
        player = field.tournament.players[number - 1]
        # Held while the mail goes, so that a second run waits and then finds it sent.
        with lock_folder(self.directory):
            log = load_mail_log(self.directory)
            counted = [entry for entry in log.mails if self.out or not entry.saved]
            known = log._replace(mails=[] if self.again else counted)
            if (digest := choose(field, player, known, self.now)) is None:
                return None
            if not (player.address or self.out):
                raise RefusedError("the tournament has no address for them")
            message = digest.to_message(
                sender, board_url=self.send_options.board_page, unsent=bool(self.out)
            )
            games = {seat.game.identity.id: fingerprint(seat.game) for seat in digest.attached}
            games |= {bye_key(digest.bye): ""} if digest.bye else {}
            entry = MailLogEntry(
                player.name, self.now, games, digest.is_reminder, bool(self.out), True
            )
            file = ""
            if self.out:
                file = self._save(message.as_bytes(), number, digest)
            else:
                self._log(log, entry._replace(confirmed=False))
                try:
                    send_message(message, self.send_options)
                except CorrError:
                    self._log(log)
                    raise
            self._log(log, entry)
        return DigestSent(player, digest, file)

    def _log(self, log: MailLog, *more: MailLogEntry) -> None:
        save_mail_log(self.directory, log._replace(mails=[*log.mails, *more]))

    def _save(self, data: bytes, number: int, digest: Digest) -> str:
        assert self.out
        make_folder(self.out)
        name = f"{number:02}-{'reminder' if digest.is_reminder else 'games'}.eml"
        write_under_lock(path := find_free_name(os.path.join(self.out, name)), [data])
        return path
