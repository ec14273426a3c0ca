"""Open the user's journal, and keep track in it of what each peer has.

A *peer* is one remote player in one game. A player has one, and whoever keeps a tournament's
record has two.
"""

from contextlib import closing
from datetime import datetime
from weakref import WeakKeyDictionary

from corr.errors import CorrError, RefusedError
from corr.exchange.journal import FORMAT, IN_MEMORY, Journal, PeerState
from corr.exchange.reconcile import count_common_turns
from corr.model import clocks, players
from corr.model.comments import list_comments
from corr.model.fingerprints import fingerprint, hash_parts, label_of, last_move_key, move_keys
from corr.model.game import Game
from corr.settings.home import Home
from corr.storage.index import scan_tags
from corr.storage.paths import find_repository_root
from corr.storage.read import load_game
from corr.verify.document import Document
from corr.verify.replay import replay
from corr_pgx.model import OTHER_SIDE, SIDES, Side
from corr_pgx.splitter import split_bytes

_journals: WeakKeyDictionary[Home, Journal] = WeakKeyDictionary()


class LostMovesError(RefusedError):
    """A record that is kept here lacks moves, and no command of corr's removed them."""

    code = "lost-moves"


def open_journal(home: Home) -> Journal:
    """Return the user's journal. Without settings, it is in memory. Raises `CorrError`."""
    if home not in _journals:
        if home.exists:
            home.make_data_folder()
        journal = Journal(home.journal_file if home.exists else IN_MEMORY)
        home.resources.callback(_journals.pop, home, None)
        home.resources.callback(journal.close)
        if journal.read_format() < FORMAT:
            _bring_up_to_date(journal, home)
        _journals[home] = journal
    return _journals[home]


def start_journal(home: Home) -> None:
    """Give a new user a journal, so that a missing one is later known to be lost."""
    home.make_data_folder()
    with closing(Journal(home.journal_file)) as journal, journal.transaction():
        if journal.read_format() == 0:
            journal.create_tables()


def _bring_up_to_date(journal: Journal, home: Home) -> None:
    with journal.transaction():
        version = journal.read_format()  # Another corr may have done it meanwhile.
        if version == 0:
            journal.create_tables()
            _assume_games_by_mail(journal, home)
        elif version < FORMAT:
            from corr.exchange.migrate import migrate

            migrate(journal, version, home, add_extras)


def _assume_games_by_mail(journal: Journal, home: Home) -> None:
    """After a lost journal, take each game that may be played by mail to be so, and not sent."""
    for file, tags in scan_tags(home.settings.games):
        side = players.find_unique_side(tags, home.owner)
        if not (side and tags.get("Id")) or find_repository_root(file):
            continue
        try:
            game = load_game(file, clocks.current_time()).require_game()
        except CorrError:
            continue
        if game.player(OTHER_SIDE[side]).address:
            journal.save_peer(add_extras(find_peer(journal, game, OTHER_SIDE[side]), game))


def find_peer(journal: Journal, game: Game, side: Side) -> PeerState:
    """Return what is known of a peer. One who is new has nothing."""
    if peer := journal.find_peer(label_of(game), side):
        return peer
    player = game.player(side)
    return PeerState(label_of(game), side, player.name, player.address)


def list_extras(game: Game, reader: Side) -> set[str]:
    """Return a word for each thing that a reader must be sent, and that no fingerprint covers."""
    texts = []
    for comment, author, move_index in list_comments(game):
        if comment.text and author == OTHER_SIDE[reader] and move_index >= 0:
            text = f"{move_index} {comment.text}"
            while text in texts:  # A message that is said again is owed again.
                text += " again"
            texts.append(text)
    return set(map(_abbreviate, texts)) | _list_pause_words(game, reader)


def _list_pause_words(game: Game, reader: Side) -> set[str]:
    return {_abbreviate(str(pause)) for pause in clocks.list_pauses(game, reader)}


def _abbreviate(text: str) -> str:
    return hash_parts(text)[:8]


def add_extras(peer: PeerState, game: Game) -> PeerState:
    """Return a peer who also has the messages and pauses of this copy."""
    extras = list_extras(game, peer.side).union(peer.extras.split())
    return peer._replace(extras=" ".join(sorted(extras)))


def lacks_pause(peer: PeerState, game: Game) -> bool:
    return not _list_pause_words(game, peer.side).issubset(peer.extras.split())


def lacks_extras(peer: PeerState, game: Game) -> bool:
    return not list_extras(game, peer.side).issubset(peer.extras.split())


def has_moved_house(peer: PeerState, game: Game) -> bool:
    """Return whether the game has another address for a peer than the one that has had it."""
    address = game.player(peer.side).address
    return bool(peer.address and address) and not players.is_same_address(peer.address, address)


def record_passed_on(journal: Journal, game: Game, reader: Side, at: datetime) -> None:
    """Record that a peer has the game as it stands, and has had its last move since `at`."""
    peer = add_extras(find_peer(journal, game, reader), game)
    address = game.player(reader).address
    peer = peer._replace(address=address, fingerprint=fingerprint(game), bounced=None)
    with journal.transaction():
        journal.save_peer(peer)
        if move := find_move_for(game, reader):
            journal.record_move(peer.game, move, sent=at)


def find_move_for(game: Game, reader: Side) -> str:
    """Return the key of the last move that a side had to be sent, if there is one.

    The start counts as a move for the side that goes first, whose clock it starts.
    """
    sender = OTHER_SIDE[reader]
    if game.count_moves_through_last_by(sender) or game.positions[0].side == reader:
        return last_move_key(game, sender)
    return ""


def start_recovery(journal: Journal, game: Game, side: Side) -> None:
    """Doubt that a peer has the position. They are then owed it, and are paused until it goes."""
    with journal.transaction():
        peer = find_peer(journal, game, side)
        journal.save_peer(peer._replace(fingerprint=""))
        if game.last_actor != side:  # If they moved last, they did get the move before.
            journal.forget_sending(peer.game, find_move_for(game, side))


def record_arrivals(
    journal: Journal, before: Game | None, after: Game, sender: Side, at: datetime
) -> None:
    """Record when a sender's new moves came, and an invitation that starts the reader's clock."""
    known = set(move_keys(before)) if before else set()
    movers = [OTHER_SIDE[after.positions[0].side], *(move.side for move in after.moves)]
    for move, mover in zip(move_keys(after), movers, strict=True):
        if mover == sender and move not in known:
            journal.record_move(label_of(after), move, arrived=at)


def keep_record(journal: Journal, document: Document) -> None:
    """Remember a tournament's record as it is, so that a loss of its moves is noticed."""
    label = label_of(document.game)
    if find_kept_record(journal, label) != document.text:
        journal.run("REPLACE INTO games VALUES (?, ?)", label, document.text)


def forget_record(journal: Journal, label: str) -> None:
    journal.run("DELETE FROM games WHERE game = ?", label)


def find_kept_record(journal: Journal, label: str) -> str:
    return journal.find("SELECT record FROM games WHERE game = ?", label) or ""


def list_kept_records(journal: Journal) -> dict[str, str]:
    return dict(journal.run("SELECT game, record FROM games"))


def require_nothing_lost(journal: Journal, document: Document) -> None:
    """Raise `LostMovesError` if a record is behind the one that is kept, as after a restore."""
    game = document.game
    text = find_kept_record(journal, label_of(game))
    if text in ("", document.text):
        return
    kept = replay(next(iter(split_bytes(text.encode(), document.file)))).game
    if kept is None:
        return
    has_lost_ending = kept.ending is not None and game.progress < kept.progress
    if has_lost_ending or count_common_turns(kept, game) < len(kept.turns):
        raise LostMovesError(f"{document.file} has lost moves that it had")
    for side in SIDES:
        if clocks.add_pauses(game, side, clocks.list_pauses(kept, side)) is not game:
            raise LostMovesError(f"{document.file} has lost a pause that it had")
