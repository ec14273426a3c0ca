"""List a player's games, with what the journal and git know of how each is delivered.

The journal and git are loaded only when there are any, so that a plain move stays quick.
"""

import os
from contextlib import suppress
from datetime import datetime
from typing import NamedTuple

from corr.errors import CorrError, FileError, OnError
from corr.model import clocks, players
from corr.model.clocks import deadline_sort_key
from corr.model.fingerprints import label_of, last_move_key, move_keys
from corr.model.game import Game
from corr.model.players import PlayerRef
from corr.settings.home import Home, SendOptions
from corr.storage.index import scan_tags
from corr.storage.paths import STDIN, find_repository_root
from corr.storage.read import ManyGamesError, load_game
from corr_pgx.model import OTHER_SIDE, Side


class Delivery(NamedTuple):
    """How one side's copy of a game travels, and what it waits for."""

    by_mail: bool = False
    in_git: bool = False
    is_kept_here: bool = False
    """Whether the file is the record for both players, which no player's command sends."""
    is_sent: bool = False
    """Whether this side's last move is known to have been mailed or pushed."""
    unsent: bool = False
    """Whether the opponent lacks a move, a message or a pause."""
    waiting: int = 0
    """How many messages about the game are pending, or wait for its file."""
    has_questions: bool = False
    error: CorrError | None = None
    """Why the journal cannot be read. Any move to an address then counts as not sent."""


class PlayerGame(NamedTuple):
    file: str
    game: Game
    side: Side
    delivery: Delivery

    @property
    def needs_player(self) -> bool:
        """Whether the user has a turn to play, something to send or a message to settle."""
        delivery = self.delivery
        return self.game.is_turn_of(self.side) or delivery.unsent or delivery.has_questions


def list_player_games(
    folder: str, home: Home, who: PlayerRef | None, now: datetime, on_error: OnError
) -> list[PlayerGame]:
    """Return a player's games below a folder: those not sent, and then the most urgent."""
    files = [file for file, tags in scan_tags(folder) if players.find_unique_side(tags, who)]
    games = []
    for file in dict.fromkeys(files):
        try:
            games.append(load_player_game(file, home, who, now))
        except ManyGamesError:
            continue  # An archive of many games is not a game in play.
        except CorrError as error:
            on_error(error)
    return sorted(games, key=lambda each: (not each.delivery.unsent, deadline_sort_key(each.game)))


def load_player_game(file: str, home: Home, who: PlayerRef | None, now: datetime) -> PlayerGame:
    """Raises `CorrError` if the game is invalid or not theirs."""
    game = load_game(file, now).require_game()
    side = players.side_of(game, who or "")
    return PlayerGame(file, game, side, get_delivery(home, file, game, side))


def get_delivery(home: Home, file: str, game: Game, side: Side | None) -> Delivery:
    is_kept = is_kept_here(file, game)
    if not (home.exists and game.identity.id and (side or is_kept)):
        return Delivery(is_kept_here=is_kept)
    try:
        delivery = _read_journal(home, game, None if is_kept else side)
    except CorrError as error:
        has_address = side is not None and bool(game.player(OTHER_SIDE[side]).address)
        delivery = Delivery(by_mail=has_address and not is_shared_in_git(file), error=error)
    if is_kept or side is None:
        return Delivery(is_kept_here=True, waiting=delivery.waiting, error=delivery.error)
    if (pushed := _read_pushed_games(file)) is not None:
        delivery = _add_git(delivery, game, side, pushed)
    moved_last = bool(game.moves) and game.moves[-1].side == side
    is_owed = moved_last and (delivery.by_mail or delivery.in_git) and not delivery.is_sent
    return delivery._replace(unsent=delivery.unsent or is_owed)


def _read_journal(home: Home, game: Game, side: Side | None) -> Delivery:
    from corr.exchange import peers

    journal = peers.open_journal(home)
    label = label_of(game)
    pending = journal.list_current(label, move_keys(game)[-1])
    has_questions = any(each.needs_user for each in pending)
    delivery = Delivery(waiting=len(pending), has_questions=has_questions)
    if side is None:
        return delivery
    move = last_move_key(game, side)
    is_sent = journal.find_sending_time(label, move) is not None
    is_queued = journal.is_queued(label, move)
    peer = journal.find_peer(label, OTHER_SIDE[side])
    if peer is None:
        return delivery._replace(by_mail=is_queued, is_sent=is_sent, unsent=is_queued)
    is_in_doubt = peer.bounced or (game.is_turn_of(peer.side) and peers.has_moved_house(peer, game))
    unsent = is_queued or bool(is_in_doubt) or peers.lacks_extras(peer, game)
    return delivery._replace(by_mail=True, is_sent=is_sent, unsent=unsent)


def _add_git(delivery: Delivery, game: Game, side: Side, pushed: list[Game]) -> Delivery:
    from corr.exchange.peers import list_extras

    reader = OTHER_SIDE[side]
    is_pushed = any(last_move_key(game, side) in move_keys(each) for each in pushed)
    extras = list_extras(game, reader).difference(*(list_extras(each, reader) for each in pushed))
    return delivery._replace(
        in_git=True,
        is_sent=delivery.is_sent or is_pushed,
        unsent=delivery.unsent or bool(extras and not delivery.by_mail),
    )


def has_unseen_moves(home: Home, game: Game) -> bool:
    """Return whether a pending mail says that the user has moved on another computer."""
    if not home.exists:
        return False
    from corr.exchange.journal import JournalError, Reason
    from corr.exchange.peers import open_journal

    with suppress(JournalError):  # The move is saved all the same, and `get_delivery` says why.
        pending = open_journal(home).list_current(label_of(game), move_keys(game)[-1])
        return any(each.reason == Reason.OWN_MOVES for each in pending)
    return False


def is_kept_here(file: str, game: Game) -> bool:
    if "Referee" not in game.tags:
        return False
    from corr.tournament.model import is_kept_record

    return is_kept_record(file, game)


def goes_by_mail(delivery: Delivery, options: SendOptions, game: Game, side: Side) -> bool:
    """Return whether this side's next move should be mailed."""
    if delivery.is_kept_here:
        return False
    can_mail = options.can_send and bool(game.player(OTHER_SIDE[side]).address)
    return delivery.by_mail or (can_mail and not delivery.in_git)


def add_mail_delays(home: Home, game: Game) -> Game:
    """Return a game with a pause for each turn that the journal knows to have been delayed."""
    if not (home.exists and game.identity.time_control) or players.referee_address(game.tags):
        return game
    from corr.exchange.peers import open_journal

    return clocks.add_delays(game, open_journal(home).list_delivery_times(label_of(game)))


def is_shared_in_git(file: str) -> bool:
    """Return whether a file is tracked on a branch that has an upstream."""
    return _read_pushed_games(file) is not None


def is_last_move_sent(home: Home, file: str, game: Game) -> bool:
    """Return whether the last move was mailed or pushed. A push is known even without settings."""
    if get_delivery(home, file, game, game.moves[-1].side).is_sent:
        return True
    return any(move_keys(game)[-1] in move_keys(each) for each in _read_pushed_games(file) or ())


def _read_pushed_games(file: str) -> list[Game] | None:
    if file == STDIN or not find_repository_root(file):
        return None
    from corr.git.remote import read_pushed_games

    return read_pushed_games(file)


def require_games_folder(home: Home) -> None:
    """Raise `FileError` if the games folder has gone since games were played in it.

    It may be on a disk that is not mounted, and must not be taken for an empty one.
    """
    folder = home.settings.games
    if not folder or os.path.isdir(folder):
        return
    from corr.exchange.peers import open_journal

    if open_journal(home).has_any_game():
        raise FileError(
            f"your games folder, {folder}, is missing: put it back, or create it to start again"
        )
