"""`mailed.json`: what the director has mailed, and which turns reached only the director.

It lies in the tournament's folder, so that whoever directs next mails nobody twice.
"""

import json
import os
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime, timedelta
from typing import Any, Final, NamedTuple

from corr.errors import CorrError, OnError, RefusedError
from corr.mail.compose.digest import Cover, Seat
from corr.model import clocks
from corr.model.game import Game, Player
from corr.model.players import director_of
from corr.model.timecontrol import DAY
from corr.model.transcript import fingerprint
from corr.storage import read, write
from corr.storage.paths import ignore, unreadable
from corr.tournament import director, model
from corr.tournament.model import Pairing, Tournament
from corr.workflows.send import carry
from corr.workflows.send_options import Post
from corr_pgx.dates import read_time, write_time

FILE: Final = "mailed.json"
FORMAT: Final = 1


class Entry(NamedTuple):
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


class Log(NamedTuple):
    mails: list[Entry]
    relays: dict[str, str]
    """By a game's Id, the fingerprint after an act that the opponent was not sent."""


def bye_key(number: int) -> str:
    """Stands among a mail's games for the news of a bye in that round."""
    return f"bye-{number}"


def load(folder: str) -> Log:
    path = os.path.join(folder, FILE)
    try:
        with open(path, "rb") as stream:
            stored = json.load(stream)
        if stored["format"] > FORMAT:
            raise RefusedError(f"{path} is in a newer format than this corr reads: upgrade corr")
        return Log(list(map(_entry, stored["mails"])), {**stored["relays"]})
    except FileNotFoundError:
        return Log([], {})
    except OSError as error:
        raise unreadable(path, error) from None
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise RefusedError(
            f"{path} is damaged: restore it from a copy, or delete it to mail everybody again"
        ) from None


def save(folder: str, log: Log) -> None:
    """The folder's lock must be held."""
    mails = [entry._asdict() | {"at": write_time(entry.at)} for entry in log.mails]
    stored = {"format": FORMAT, "mails": mails, "relays": log.relays}
    text = json.dumps(stored, indent=2, ensure_ascii=False) + "\n"
    write.write_locked(os.path.join(folder, FILE), [text.encode()])


def _entry(stored: dict[str, Any]) -> Entry:
    if (at := read_time(stored["at"])) is None:
        raise ValueError(stored["at"])
    return Entry(**stored)._replace(at=at, games={**stored["games"]})


class Field(NamedTuple):
    """A tournament with its games as they stand, the replaced ones too."""

    tournament: Tournament
    games: list[tuple[Pairing, Game]]

    def seats_of(self, player: Player) -> Iterator[tuple[Seat, bool]]:
        """Each with whether its game was replaced."""
        for pairing, game in self.games:
            if side := pairing.side_of(player.name):
                is_annulled = self.tournament.is_annulled(pairing)
                seat = Seat(pairing.round, game, side, is_annulled=is_annulled)
                yield seat, pairing in self.tournament.replaced


def field_of(directory: str, now: datetime, on_error: OnError) -> Field:
    tournament, games = model.load(directory), []
    records = director.survey(directory, tournament, now, ignore)
    for pairing in (*tournament.replaced, *tournament.pairings):
        try:
            if pairing in tournament.replaced:
                if os.path.exists(path := os.path.join(directory, pairing.file)):
                    games.append((pairing, read.load(path, now).require_game()))
            else:
                games.append((pairing, director.sound_record(records, pairing).game))
        except CorrError as error:
            on_error(error)
    return Field(tournament, sorted(games, key=lambda pair: pair[0].round))


def news(field: Field, player: Player, log: Log, now: datetime) -> Cover | None:
    """Games that the player lacks, a bye, rulings, and turns that came only to the director."""
    mails = [entry for entry in log.mails if entry.to == player.name]
    seats = []
    for seat, is_replaced in field.seats_of(player):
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
    cover = Cover(player.address, seats, now)
    if (swiss := field.tournament.swiss) and swiss.byes[-1] == player.name:
        number = len(swiss.byes)
        if not any(bye_key(number) in entry.games for entry in mails):
            return cover._replace(bye=number, event=swiss.terms.get("event", ""))
    return cover if cover.attached else None


def reminder(
    field: Field, player: Player, log: Log, now: datetime, within: timedelta
) -> Cover | None:
    """The games in which the player's time is short, unless they were all reminded of today."""
    seats = [
        seat._replace(is_attached=_is_due(seat, now, within))
        for seat, is_replaced in field.seats_of(player)
        if not is_replaced
    ]
    cover = Cover(player.address, seats, now, is_reminder=True)
    recent = [
        entry
        for entry in log.mails
        if entry.to == player.name and entry.reminder and now - entry.at < DAY
    ]
    return None if all(_was_mailed(seat.game, recent) for seat in cover.attached) else cover


def _is_due(seat: Seat, now: datetime, within: timedelta) -> bool:
    due = clocks.running_due(seat.game)
    return bool(seat.is_awaited and due and due - now <= within)


def _was_mailed(game: Game, mails: Sequence[Entry]) -> bool:
    return any(entry.games.get(game.identity.id) == fingerprint(game) for entry in mails)


def relays(directory: str, now: datetime) -> int:
    """How many acts wait to be passed on."""
    log = load(directory)
    games = field_of(directory, now, ignore).games if log.relays else []
    return sum(
        log.relays.get(game.identity.id) == fingerprint(game) and not _was_mailed(game, log.mails)
        for _, game in games
    )


Choice = Callable[[Field, Player, Log, datetime], Cover | None]


class Notice(NamedTuple):
    player: Player
    cover: Cover | None
    """None for a mail of an earlier run, which was stopped before it knew the mail's fate."""
    file: str = ""


class Mailing(NamedTuple):
    directory: str
    post: Post
    now: datetime
    out: str | None = None
    """A folder in which to save the mails, instead of sending them."""
    again: tuple[str, ...] = ()
    """The only players to mail, as if they had had nothing."""

    def run(self, choose: Choice, on_error: OnError) -> Iterator[Notice]:
        """One refused address stops no other mail, but a server that takes nothing does."""
        field = field_of(self.directory, self.now, on_error)
        chosen = [field.tournament.player_called(who) for who in self.again]
        sender = self._sender(field)
        with write.folder_locked(self.directory):
            log = load(self.directory)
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

    def _sender(self, field: Field) -> str:
        directors = (director.address for _, game in field.games if (director := director_of(game)))
        sender = self.post.sender or next(directors, self.post.desk.settings.address)
        if not (sender or self.out):
            raise RefusedError("the tournament names no director to mail from", code="no-director")
        return sender

    def _unconfirmed(self, field: Field, log: Log) -> list[Notice]:
        names = {entry.to for entry in log.mails if not entry.confirmed}
        if names:
            mails = [entry._replace(confirmed=True) for entry in log.mails]
            save(self.directory, log._replace(mails=mails))
        return [Notice(player, None) for player in field.tournament.players if player.name in names]

    def _notify(self, field: Field, number: int, sender: str, choose: Choice) -> Notice | None:
        player = field.tournament.players[number - 1]
        # Held while the mail goes, so that a second run waits and then finds it sent.
        with write.folder_locked(self.directory):
            log = load(self.directory)
            counted = [entry for entry in log.mails if self.out or not entry.saved]
            known = log._replace(mails=[] if self.again else counted)
            if (cover := choose(field, player, known, self.now)) is None:
                return None
            if not (player.address or self.out):
                raise RefusedError("the tournament has no address for them")
            message = cover.as_message(
                sender, board_url=self.post.board_page, unsent=bool(self.out)
            )
            games = {seat.game.identity.id: fingerprint(seat.game) for seat in cover.attached}
            games |= {bye_key(cover.bye): ""} if cover.bye else {}
            entry = Entry(player.name, self.now, games, cover.is_reminder, bool(self.out), True)
            file = ""
            if self.out:
                file = self._save(message.as_bytes(), number, cover)
            else:
                self._log(log, entry._replace(confirmed=False))
                try:
                    carry(message, self.post)
                except CorrError:
                    self._log(log)
                    raise
            self._log(log, entry)
        return Notice(player, cover, file)

    def _log(self, log: Log, *more: Entry) -> None:
        save(self.directory, log._replace(mails=[*log.mails, *more]))

    def _save(self, data: bytes, number: int, cover: Cover) -> str:
        assert self.out
        write.make_folder(self.out)
        name = f"{number:02}-{'reminder' if cover.is_reminder else 'games'}.eml"
        write.write_locked(path := write.free_name(os.path.join(self.out, name)), [data])
        return path
