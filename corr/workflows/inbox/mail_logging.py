"""Record in a tournament's mail log what an incoming message shows about who has which moves."""

from collections.abc import Mapping
from copy import deepcopy
from datetime import datetime

from corr.exchange.reconcile import count_common_turns
from corr.mail.mime.message import Mail
from corr.mail.receive.extract import GameMessage
from corr.mail.transport.mailbox import FolderRole
from corr.model.fingerprints import fingerprint
from corr.model.game import Game
from corr.model.players import is_same_address
from corr.tournament.mail_log import (
    GameLog,
    PlayersCopy,
    list_short_keys,
    load_mail_log,
    save_mail_log,
)
from corr_pgx.model import OTHER_SIDE, SIDES, Side


def find_author(mail: Mail, game: Game, addresses: Mapping[str, str]) -> Side | None:
    """Return the side that a mail is from, by the game's tags or by `addresses`, a roster.

    Of two players with one address, it is the one on turn.
    """
    for side in (game.position.side, OTHER_SIDE[game.position.side]):
        player = game.player(side)
        known = (player.address, addresses.get(player.name, ""))
        if any(is_same_address(address, mail.sender) for address in known):
            return side
    return None


def log_incoming_mail(
    folder: str, message: GameMessage, before: Game, after: Game, now: datetime
) -> None:
    """Record in a tournament's log who has which state of a game, as a message shows it.

    The folder's lock must be held.
    """
    mail = message.mail
    has_moves = fingerprint(after) != fingerprint(before)
    is_doubtful = mail.bounce or mail.raw.folder is FolderRole.JUNK
    if not mail.sender or (is_doubtful and not has_moves):
        return
    log = load_mail_log(folder)
    game_log = log.games[after.identity.id]
    unchanged = deepcopy(game_log)
    author = find_author(mail, before, log.addresses)
    if has_moves:
        note_moves(game_log, before, after, author)
    if author and has_moves:
        game_log.copies[author] = PlayersCopy(fingerprint(after))
        reader = OTHER_SIDE[author]
        if after.last_actor == author and mail.was_sent_to(after.player(reader).address):
            game_log.copies[reader] = PlayersCopy(fingerprint(after))
            game_log.record_delivery(after, mail.arrival or now)
    elif author:
        seen = fingerprint(message.game) if message.game else message.fingerprint
        game_log.record_seen(after, author, seen)
    if game_log != unchanged:
        save_mail_log(folder, log)


def note_moves(game_log: GameLog, before: Game, after: Game, author: Side | None) -> None:
    """Mark the new moves that are not the sender's as unconfirmed, and all of theirs as sure."""
    known = count_common_turns(before, after)
    for side in SIDES:
        if side == author:
            game_log.unconfirmed.difference_update(list_short_keys(after, side))
        else:
            game_log.unconfirmed.update(list_short_keys(after, side, start=known))
