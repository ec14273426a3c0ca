"""Notice when a player may not have had their board, or a file has lost what it had.

There is one remedy for the first: the peer is taken to have nothing. They are then sent the game
again, and are paused from the start of their turn until it goes.
"""

import json
import os
from collections.abc import Iterator
from datetime import datetime
from functools import partial

from corr.edit.actor import Actor
from corr.edit.tags import set_tag
from corr.exchange import peers
from corr.exchange.journal import PeerState, to_time
from corr.exchange.outcomes import Receipt
from corr.model import clocks
from corr.model.fingerprints import label_of, move_keys, safe_id
from corr.model.game import Game, Player
from corr.model.players import is_address
from corr.model.timecontrol import HOUR
from corr.referee.event import Event, name_mailbox, name_referee
from corr.referee.news import Recovering
from corr.settings.config import Settings
from corr.storage.paths import TOURNAMENT_FILE
from corr.storage.read import load_game
from corr.storage.write import change_game, write_file
from corr.tournament.model import Pairing, Referee, Tournament, dump_tournament, parse_tournament
from corr.verify.document import Document
from corr_pgx.model import SIDES


def follow_addresses(event: Event, settings: Settings, now: datetime) -> Iterator[Recovering]:
    """Give the journal a peer for each player in each game, at the addresses that hold now."""
    journal = event.journal
    mailbox = name_mailbox(settings)
    kept = journal.find_tournament(event.token)
    if settings.address and settings.inbox and kept.mailbox != mailbox:
        event.update(name_referee(event.folder, Referee(settings.address, event.token), now))
        yield Recovering(event.folder, "your address or your inbox has changed")
        with journal.transaction():
            for peer in event.list_peers():
                journal.save_peer(peer._replace(fingerprint=""))
            journal.save_tournament(kept._replace(mailbox=mailbox))

    known = {(peer.game, peer.side): peer for peer in event.list_peers()}
    moved = []
    with journal.transaction():
        for label in event.pairings:
            for side in SIDES:
                player = event.player(label, side)
                old = known.get((label, side))
                if old is None or old.address != player.address:
                    journal.save_peer(PeerState(label, side, player.name, player.address))
                if old and old.address != player.address:
                    journal.set_notice(event.token, "old-address", old.address.lower())
                    journal.remove_notice(event.token, "rules", player.name)
                    moved.append(player.name)
    for name in dict.fromkeys(moved):
        yield Recovering(event.folder, f"{name} has a new address")


def update_address_tags(event: Event, document: Document, now: datetime) -> Document:
    """Return a game in play with the addresses of `tournament.json`, which are what counts."""
    for side in SIDES:
        game = document.game
        address = event.player(label_of(game), side).address
        if game.player(side).address != address and is_address(address) and not game.is_over:
            change = partial(set_tag, name=f"{side.title()}Email", value=address, actor=Actor(now))
            document = change_game(document.file, change, now).after
    return document


def record_bounce(event: Event, receipt: Receipt) -> None:
    """Stop the clocks of the player whose key a bounce returns, or else whom it names."""
    mail = receipt.mail
    label = receipt.proposal.label
    assert mail.bounce
    report = f"{mail.bounce.recipients} {mail.bounce.reason} {mail.text}".lower()
    both = [event.player(label, side) for side in SIDES] if label else []
    named = [player for player in both if player.address.lower() in report]
    old_addresses = event.journal.list_notices(event.token, "old-address")
    is_outdated = any(
        address in mail.bounce.recipients.lower().split() for address in old_addresses
    )
    keyholder = event.find_keyholder(mail)
    for player in [keyholder] if keyholder else named or both:
        is_about_player = not is_outdated or player.address.lower() in report
        if mail.bounce.is_final and is_about_player and not event.is_director(player):
            arrival = mail.arrival_by(receipt.now)
            for peer in event.list_peers(player):
                event.journal.save_peer(peer._replace(bounced=arrival))


def forget_bounces(event: Event, player: Player, until: datetime) -> None:
    """Try a player's address again, after mail to it came back."""
    for peer in event.list_peers(player):
        if peer.bounced and peer.bounced <= until:
            event.journal.save_peer(peer._replace(fingerprint="", bounced=None))


def list_doubtful_games(event: Event, now: datetime) -> set[str]:
    """Return the labels of the only games in which `doubt_sending_time` can find anything."""
    return event.journal.list_games_sent_after(now).union(event.journal.list_subjects("future"))


def doubt_sending_time(event: Event, document: Document, now: datetime) -> bool:
    """Start a recovery if a board went at a time that is still to come. Return whether it has.

    One of the two readings of the system clock was wrong. In case it is this one, the recovery is
    repeated when that time does come.
    """
    journal = event.journal
    game = document.game
    label = label_of(game)
    move = move_keys(game)[-1]
    sent_at = journal.find_sending_time(label, move)
    if game.is_over or sent_at is None:
        return False
    if sent_at - now > HOUR:
        journal.set_notice(label, "future", move, sent_at)
        document = change_game(document.file, partial(_remove_pause, end=sent_at), now).after
        peers.keep_record(journal, document)
    elif now >= (to_time(journal.find_notice(label, "future", move)) or clocks.NEVER):
        journal.remove_notice(label, "future", move)
    else:
        return False
    peers.start_recovery(journal, game, game.position.side)
    return True


def _remove_pause(game: Game, end: datetime) -> Game:
    side = game.position.side
    pauses = [pause for pause in clocks.list_pauses(game, side) if pause.end != end]
    return clocks.set_pauses(game, side, pauses)


def recall_tournament(event: Event) -> Tournament | None:
    """Return `tournament.json` as the referee last acted on it."""
    text = event.journal.find_tournament(event.token).file
    return parse_tournament(json.loads(text)) if text else None


def remember_tournament(event: Event) -> None:
    kept = event.journal.find_tournament(event.token)
    event.journal.save_tournament(kept._replace(file=dump_tournament(event.tournament)))


def has_lost_pairings(event: Event, before: Tournament) -> bool:
    """Return whether a game that was mailed is no longer in `tournament.json`."""
    labels = {safe_id(pairing.id) for pairing in before.pairings}
    return any(map(event.journal.has_seen_game, labels - event.pairings.keys()))


def put_back(event: Event, label: str) -> None:
    """Write what the journal has of one game, or with no label of the pairings and their games."""
    if label:
        _put_back_game(event, event.pairings[label])
    elif before := recall_tournament(event):
        for pairing in before.pairings:
            if safe_id(pairing.id) not in event.pairings:
                _put_back_game(event, pairing)
        write_file(os.path.join(event.folder, TOURNAMENT_FILE), [dump_tournament(before).encode()])


def _put_back_game(event: Event, pairing: Pairing) -> None:
    if record := peers.find_kept_record(event.journal, safe_id(pairing.id)):
        write_file(os.path.join(event.folder, pairing.file), [record.encode()])


def keep_file(event: Event, label: str, now: datetime) -> None:
    """Take the file of one game, or with no label the pairings, as right."""
    if label:
        peers.keep_record(event.journal, load_game(event.place(label), now).require_document())
    else:
        remember_tournament(event)
