"""A refereed tournament as this computer sees it, and how a computer becomes its referee."""

import json
import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from typing import NamedTuple

from corr.edit.new_game import random_id
from corr.errors import CorrError, OnError, RefusedError
from corr.exchange.journal import Journal, PeerState, Pending, to_time
from corr.exchange.peers import forget_record
from corr.exchange.routing import Kept, KeptGame
from corr.exchange.thread import LONG_AGO, start_time
from corr.mail import headers
from corr.mail.parse.message import Mail
from corr.model import clocks
from corr.model.fingerprints import safe_id
from corr.model.game import Game, Player
from corr.model.players import address_key, is_same_address, is_same_mailbox
from corr.settings.config import Settings
from corr.settings.home import SendOptions
from corr.storage.index import GameIndex
from corr.storage.write import change_game, lock_folder
from corr.tournament.director import RecordsById, load_records
from corr.tournament.model import (
    Referee,
    Tournament,
    is_tournament_folder,
    load_tournament,
    save_tournament,
)
from corr.verify.document import Document
from corr.verify.tags import is_marked_in_play
from corr_pgx.model import SIDES, Side


class Text(NamedTuple):
    """What somebody wrote that is not passed on, for the director to read. It is stored."""

    label: str
    writer: str
    text: str
    is_reported: bool = False
    player: str = ""
    waits_since: str = ""
    """When it arrived, if it waits for her decision."""
    may_be_private: bool = False

    def is_same_as(self, other: "Text") -> bool:
        return self[:3] == other[:3] and bool(self.waits_since) == bool(other.waits_since)


class Event:
    """A tournament that has a referee, on any computer."""

    def __init__(self, folder: str, tournament: Tournament, journal: Journal) -> None:
        assert tournament.referee
        self.folder = folder
        self.journal = journal
        self.token = tournament.referee.token
        self._seed = journal.find_tournament(self.token).seed
        self.is_refereed_here = bool(self._seed)
        self.name = ""
        """The `Event` of its games, as a header can hold it. `find_events` reads it."""
        self.is_running = True
        self.update(tournament)

    def update(self, tournament: Tournament) -> None:
        assert tournament.referee
        self.tournament = tournament
        self.address = tournament.referee.address
        self.pairings = {
            safe_id(each.id): each for each in (*tournament.replaced, *tournament.pairings)
        }
        """By label, with those that were replaced."""
        self._players = {player.name: player for player in tournament.players}
        self.keys = {name: headers.make_key(self._seed, name) for name in self._players}

    def place(self, label: str) -> str:
        """Return the file of a game, or with no label the tournament's folder."""
        pairing = self.pairings.get(label)
        return os.path.join(self.folder, pairing.file) if pairing else self.folder

    def player(self, label: str, side: Side) -> Player:
        name = self.pairings[label].name_of(side)
        return self._players.get(name, Player(name))

    def load_records(self, now: datetime) -> RecordsById:
        return load_records(self.folder, self.tournament, now)

    def name_mail(self, kind: str, name: str) -> str:
        """Return the key of a mail that a player gets only once."""
        return f"{self.token} {kind} {name}"

    def name_pairing_mail(self, name: str) -> str:
        swiss = self.tournament.swiss
        return f"{self.token} bye {swiss.rounds_paired if swiss else 0}  {name}"

    def find_keyholder(self, mail: Mail) -> Player | None:
        """Return the player whose key a mail returns. Of several, its sender comes first."""
        keys = mail.keys
        holders = [self._players[name] for name, key in self.keys.items() if key in keys]
        holders.sort(key=lambda each: not is_same_mailbox(each.address, mail.sender))
        return next(iter(holders), None)

    def identify(self, mail: Mail) -> Player | None:
        """Return whom a mail is taken to be from: by its key, or else by its address."""
        players = (each for each in self.tournament.players if not self.is_director(each))
        by_address = (each for each in players if is_same_address(each.address, mail.sender))
        return self.find_keyholder(mail) or next(by_address, None)

    def is_director(self, player: Player) -> bool:
        """Return whether a player is the referee's own user, who is sent no mail."""
        return is_same_address(player.address, self.address)

    def list_remaining_players(self) -> list[Player]:
        """Return the players who have not withdrawn, nor given their place to another."""
        tournament = self.tournament
        names = set(self._players)
        if not tournament.swiss:
            names = {name for each in tournament.pairings for name in (each.red, each.blue)}
        names -= tournament.list_withdrawn()
        return [player for player in tournament.players if player.name in names]

    def list_peers(self, player: Player | None = None) -> list[PeerState]:
        peers = self.journal.list_peers(player.name if player else None)
        return [each for each in peers if each.game in self.pairings]

    def list_pending(self) -> list[Pending]:
        """Return the messages that wait for the director's decision."""
        pending = (each for each in self.journal.list_pending() if each.game in self.pairings)
        return [each for each in pending if each.needs_user and not each.is_answered]

    def find_writer(self, pending: Pending) -> str:
        """Return the name of the player that a pending message is from, if that is known."""
        by_address = (
            each.name
            for each in self._players.values()
            if is_same_address(each.address, pending.sender)
        )
        return self.journal.find_notice(self.token, "writer", pending.hash) or next(by_address, "")

    def list_texts(self) -> dict[str, Text]:
        return _load_texts(self.journal, self.token)

    def has_had_text(self, name: str) -> bool:
        return self.journal.find_notice(self.token, "text", name) is not None

    def save_text(self, name: str, text: Text | None) -> None:
        """Keep a text, or with None only the name of one that is dealt with."""
        stored = json.dumps(text._asdict()) if text else ""
        self.journal.set_notice(self.token, "text", name, stored)


def _load_texts(journal: Journal, token: str) -> dict[str, Text]:
    notices = journal.list_notices(token, "text")
    return {name: Text(**json.loads(stored)) for name, stored in notices.items() if stored}


def list_all_texts(journal: Journal) -> Iterator[Text]:
    """Yield the texts of every tournament. One that names none is kept with only one of them."""
    for token in journal.list_subjects("text"):
        yield from _load_texts(journal, token).values()


def find_events(games: GameIndex, journal: Journal, on_error: OnError) -> list[Event]:
    labels = [label for label, tags in games.tags.items() if "Referee" in tags]
    folders = {os.path.dirname(file) for label in labels for file in games.list_files(label)}
    events = []
    for folder in sorted(filter(is_tournament_folder, folders)):
        try:
            tournament = load_tournament(folder)
        except CorrError as error:
            on_error(error)
            continue
        if tournament.referee:
            event = Event(folder, tournament, journal)
            tags = [games.tags[label] for label in event.pairings if label in games.tags]
            swiss = tournament.swiss
            event.name = headers.clean_event_name(tags[-1].get("Event", "")) if tags else ""
            has_rounds_left = bool(swiss and swiss.rounds_left)
            event.is_running = has_rounds_left or any(map(is_marked_in_play, tags))
            events.append(event)
    return events


def describe_kept(events: Iterable[Event], games: GameIndex) -> Kept:
    """Return what the router must know of the tournaments that are refereed here."""
    kept_games = {}
    players: dict[str, datetime] = {}
    keys: set[str] = set()
    names: dict[str, datetime] = {}
    for event in (each for each in events if each.is_refereed_here):
        kept_since = to_time(event.journal.find_notice(event.token, "taken-over", "")) or LONG_AGO
        for pairing in event.tournament.pairings:
            own_keys = {side: event.keys.get(pairing.name_of(side), "") for side in SIDES}
            kept_games[safe_id(pairing.id)] = KeptGame(kept_since, own_keys)
        keys.update(event.keys.values())
        tags = [games.tags[label] for label in event.pairings if label in games.tags]
        first_game = min((start_time(each) or LONG_AGO for each in tags), default=LONG_AGO)
        start = max(kept_since, first_game)
        names[event.name] = min(start, names.get(event.name, start))
        since = start if event.is_running else clocks.NEVER
        for player in event.tournament.players:
            key = address_key(player.address)
            if not event.is_director(player):
                players[key] = min(since, players.get(key, since))
    return Kept(kept_games, players, keys, names)


def list_missing_settings(folder: str, options: SendOptions) -> list[str]:
    """Return what this computer lacks in order to referee a tournament in a folder."""
    settings = options.home.settings
    missing = []
    if not settings.address:
        missing.append("your own address")
    if not settings.inbox:
        missing.append("an inbox")
    if not options.can_send:
        missing.append("a way to send mail")
    if not settings.games:
        missing.append("a games folder")
    elif not options.home.is_in_games_folder(folder):
        missing.append(f"a folder inside your games folder, {settings.games}")
    return missing


def require_settings(folder: str, options: SendOptions) -> None:
    if missing := list_missing_settings(folder, options):
        raise RefusedError(f"a referee needs {', and '.join(missing)}", code="referee-settings")


def require_own_addresses(players: Sequence[Player]) -> None:
    """Raise `RefusedError` unless each player has an address that no other has."""
    owners: dict[str, str] = {}
    for player in players:
        if not player.address:
            raise RefusedError(
                f"a referee needs every player's address, and {player.name} has none"
            )
        other = owners.setdefault(address_key(player.address), player.name)
        if other != player.name:
            raise RefusedError(
                f"a referee knows a player by their address, and {other} and {player.name} "
                f"both have {player.address}"
            )


def name_mailbox(settings: Settings) -> str:
    return f"{settings.address} {settings.inbox}"


def appoint_referee(journal: Journal, settings: Settings) -> Referee:
    """Return a new `Referee` that stands for this computer."""
    referee = Referee(settings.address, random_id())
    journal.add_tournament(referee.token, name_mailbox(settings))
    return referee


def require_no_game_under_way(folder: str, now: datetime) -> None:
    """Raise `RefusedError` if a game in play has a move, which its players have mailed."""
    for document in _list_games_in_play(folder, now):
        if document.game.turns:
            raise RefusedError(
                f"a referee cannot take over {document.file}, which is under way", code="by-hand"
            )


def take_over(folder: str, journal: Journal, settings: Settings, now: datetime) -> None:
    """Make this computer a tournament's referee, in place of any other. Raises `CorrError`."""
    with journal.transaction():
        referee = appoint_referee(journal, settings)
        journal.set_notice(referee.token, "taken-over", "", now)
        journal.rewind_mailboxes()
        for pairing in load_tournament(folder).pairings:
            label = safe_id(pairing.id)
            forget_record(journal, label)
            journal.forget_peers(label)
    name_referee(folder, referee, now)


def name_referee(folder: str, referee: Referee, now: datetime) -> Tournament:
    """Write a referee into a tournament, and its address wherever the one before it had its own."""
    before = load_tournament(folder).referee
    old = before.address if before else ""
    new = referee.address

    def readdress(value: str) -> str:
        return value.replace(old, new) if old and (value == old or f"<{old}>" in value) else value

    def change(game: Game) -> Game:
        tags = {name: readdress(value) for name, value in game.tags.items()}
        tags |= {name: game.tags[name] for name in map(str.title, SIDES) if name in game.tags}
        return replace(game, tags={"Director": new, **tags, "Referee": new})

    for document in _list_games_in_play(folder, now):
        change_game(document.file, change, now)
    with lock_folder(folder):
        tournament = load_tournament(folder)
        players = [each._replace(address=readdress(each.address)) for each in tournament.players]
        tournament = tournament._replace(referee=referee, players=players)
        if swiss := tournament.swiss:
            director = readdress(swiss.terms.get("director", new))
            terms = {**swiss.terms, "director": director, "referee": new}
            tournament = tournament._replace(swiss=swiss._replace(terms=terms))
        save_tournament(folder, tournament)
    return tournament


def _list_games_in_play(folder: str, now: datetime) -> list[Document]:
    records = load_records(folder, load_tournament(folder), now)
    return [document for document in records.values() if not document.game.is_over]


def change_players_address(folder: str, name: str, address: str) -> None:
    """Put a player's new address into `tournament.json`, from where the next run takes it."""
    with lock_folder(folder):
        tournament = load_tournament(folder)
        players = [
            player._replace(address=address) if player.name == name else player
            for player in tournament.players
        ]
        save_tournament(folder, tournament._replace(players=players))
