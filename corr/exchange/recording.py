"""Record in the journal what a message shows, and what the game's file cannot hold."""

from dataclasses import replace
from datetime import datetime
from typing import Final

from corr.errors import Notice
from corr.exchange import peers
from corr.exchange.journal import Journal, PeerState, Topic
from corr.exchange.outcomes import Ask, Ignore, Peer, Receipt, Role, Take
from corr.exchange.reconcile import has_same_moves
from corr.exchange.routing import Router
from corr.mail import headers
from corr.mail.proposals import Proposal
from corr.mail.reply.parser import is_more_than_greeting
from corr.model import players
from corr.model.comments import find_new_comments
from corr.model.fingerprints import fingerprint, fingerprints, label_of, last_move_key, move_keys
from corr.model.game import Game
from corr.model.timecontrol import HOUR
from corr_pgx.model import OTHER_SIDE, Side

_FALSE_BOUNCE: Final = Notice.warning(
    "this says that your mail bounced, but your opponent has answered it, so it counts as sent."
)
_MOVE_NOT_RECEIVED: Final = Notice.warning(
    "the referee does not have your last move, so it is marked as not sent."
)


def record_receipt(router: Router, receipt: Receipt) -> Receipt:
    """Record what a message shows about its peer. That may add a warning to the receipt."""
    game = receipt.game
    peer = receipt.peer
    journal = router.journal
    if game is None or (receipt.mail.is_junk and isinstance(receipt.outcome, Ask)):
        return receipt
    if router.who is None and (own_side := players.find_unique_side(game.tags, router.owner)):
        # A catch-up in the user's own game, from either player's mail.
        role = Role.SELF if router.is_from_user(receipt.mail) else peer.role
        peer = peer._replace(side=OTHER_SIDE[own_side], role=role)
    with journal.transaction():
        if peer.role is Role.SELF:
            _record_own_mail(router, receipt, game)
        elif peer.side and receipt.mail.bounce and peer.role is not Role.OUR_PLAYER:
            return _record_bounce(router, receipt, game, peer.side)
        elif peer.side:
            receipt = _record_peers_mail(router, receipt, game, peer.side)
            if receipt.mail.raw.is_fetched and peer.role is not Role.OUR_PLAYER:
                _leave_for_next(router, receipt, game, OTHER_SIDE[peer.side])
        if receipt.changed and receipt.mail.raw.is_fetched:
            journal.mark_saving(receipt.mail.raw.hash, label_of(game), move_keys(game)[-1])
    return receipt


def _record_own_mail(router: Router, receipt: Receipt, game: Game) -> None:
    line = game if receipt.proposal.is_reply else receipt.proposal.game
    if line and (receipt.changed or has_same_moves(line, game)) and not receipt.error:
        reader = OTHER_SIDE[players.side_of(game, router.who or router.owner or "")]
        sent_at = receipt.mail.date or router.now
        peers.record_passed_on(router.journal, line, reader, sent_at)


def _record_bounce(router: Router, receipt: Receipt, game: Game, side: Side) -> Receipt:
    """Doubt that the opponent has our last move, if this is the final bounce of its mail."""
    journal = router.journal
    mail = receipt.mail
    assert mail.bounce
    if not (mail.bounce.is_final and receipt.proposal.fingerprint == fingerprint(game)):
        return receipt
    move = last_move_key(game, OTHER_SIDE[side])
    if journal.find_notice(label_of(game), Topic.ANSWERED, move) is not None:
        return replace(receipt, outcome=Ignore(notices=(_FALSE_BOUNCE,)))
    sent_at = journal.find_sending_time(label_of(game), move)
    if mail.raw.is_fetched and sent_at and (mail.arrival or sent_at) >= sent_at - HOUR:
        peers.start_recovery(journal, game, side)
        journal.save_peer(peers.find_peer(journal, game, side)._replace(bounced=sent_at))
    return receipt


def _record_peers_mail(router: Router, receipt: Receipt, game: Game, side: Side) -> Receipt:
    journal = router.journal
    mail = receipt.mail
    arrival = mail.arrival or router.now
    if receipt.changed:
        peers.record_arrivals(journal, receipt.before, game, side, arrival)
    if journal.is_played_by_mail(label_of(game)):
        is_theirs = receipt.changed or (receipt.is_from_peer and not mail.is_junk)
    else:
        is_theirs = receipt.changed and not mail.is_bare_record
    if not is_theirs:
        return receipt
    state = peers.find_peer(journal, game, side)
    if receipt.is_from_peer and not mail.is_autoreply:
        state = state._replace(message_id=headers.plain_id(mail.message_id))
    if receipt.peer.role is Role.OUR_PLAYER:
        if receipt.changed:
            state = state._replace(fingerprint=fingerprint(game), since=None)
        journal.save_peer(state)
        return receipt
    proposal = receipt.proposal
    if receipt.peer.role is Role.OUR_REFEREE and proposal.game and mail.date:
        state = state._replace(since=max(filter(None, (state.since, min(mail.date, arrival)))))
    if receipt.changed:
        state = state._replace(address=game.player(side).address)
    if isinstance(receipt.outcome, Take) and receipt.outcome.merged.has_moves:
        state = state._replace(bounced=None)  # They have played on, so they have the game.
    if proposal.game and not proposal.is_quote:
        state = peers.add_extras(state, proposal.game)
    journal.save_peer(state)
    return _record_what_peer_has(journal, receipt, game, state, arrival)


def _record_what_peer_has(
    journal: Journal, receipt: Receipt, game: Game, state: PeerState, arrival: datetime
) -> Receipt:
    """A mail may show that its sender has our last move, or that they lack it."""
    proposal = receipt.proposal
    side = state.side
    move = last_move_key(game, OTHER_SIDE[side])
    is_answer = proposal.is_reply or bool(game.moves)
    if proposal.fingerprint == fingerprint(game) and game.last_actor != side and is_answer:
        journal.record_move(state.game, move, sent=state.bounced or arrival)
        journal.save_peer(state._replace(bounced=None))
        journal.set_notice(state.game, Topic.ANSWERED, move)
    elif isinstance(receipt.outcome, Ignore) and _is_move_missing(
        game, receipt.peer, proposal, journal.find_sending_time(state.game, move)
    ):
        peers.start_recovery(journal, game, side)
        return replace(receipt, outcome=Ignore(receipt.outcome.text, (_MOVE_NOT_RECEIVED,)))
    return receipt


def _leave_for_next(router: Router, receipt: Receipt, game: Game, side: Side) -> None:
    """Leave notices of what `sync` has taken, for `next` and for any conditional line."""
    journal = router.journal
    outcome = receipt.outcome
    mail = receipt.mail
    label = label_of(game)
    if not isinstance(outcome, Take | Ignore) or mail.is_junk or mail.is_autoreply:
        return
    if outcome.text:
        save_message(journal, game, side, "\n".join(outcome.text))
        is_repeat = isinstance(outcome, Ignore) and outcome.is_repeat
        # A mail that names no game goes to each of its sender's, and brings up only one.
        if not (is_repeat or journal.has_notice_anywhere(Topic.MESSAGE_UNSEEN, mail.raw.hash)):
            journal.set_notice(label, Topic.MESSAGE_UNSEEN, move_keys(game)[-1], mail.raw.hash)
    if receipt.before is None:
        if not players.director_of(game):
            journal.set_notice(label, Topic.INVITATION, move_keys(game)[0])
        return
    hold = "words" if is_more_than_greeting(outcome.text, game, mail) else ""
    if hold or find_new_comments(receipt.before, game):
        _hold_other_games(router, receipt, game.player(OTHER_SIDE[side]).address)
    if isinstance(outcome, Take) and outcome.merged.has_moves and outcome.notices:
        hold = "a warning"
    record_news(journal, receipt.before, game, side, hold)
    if isinstance(outcome, Take) and outcome.is_typed and game.is_over:
        journal.set_notice(label, Topic.FINAL_BOARD_DUE, move_keys(game)[-1])


def _hold_other_games(router: Router, receipt: Receipt, opponent: str) -> None:
    """What an opponent writes in one game may well be about all their games."""
    labels = router.labels_by_opponent.get(players.address_key(opponent), ())
    for label in set(labels) - {receipt.proposal.label}:
        game = router.load(label)
        side = players.find_unique_side(game.tags, router.who) if game else None
        if not (game and side):
            continue
        count = game.count_moves_through_last_by(side)
        moved_at = game.moves[count - 1].at if count else None
        if not (receipt.mail.arrival and moved_at and receipt.mail.arrival < moved_at):
            record_news(router.journal, game, game, side, "words")


def save_message(journal: Journal, game: Game, side: Side, text: str) -> None:
    """Keep what the opponent wrote, until this side's next move."""
    label = label_of(game)
    move = last_move_key(game, side)
    earlier = journal.list_notices(label, Topic.MESSAGE)
    for name in earlier.keys() - {move}:
        journal.remove_notice(label, Topic.MESSAGE, name)
    if text not in earlier.get(move, ""):
        journal.set_notice(label, Topic.MESSAGE, move, f"{earlier.get(move, '')}\n{text}".strip())


def record_news(journal: Journal, before: Game, after: Game, side: Side, hold: str = "") -> None:
    """Record what came while the user was not looking, before it is saved.

    A conditional line answers only a turn that has a trigger. So a crash neither loses nor repeats
    an answer, and after a lost journal nothing is answered. `hold` is a reason not to answer.
    """
    label = label_of(after)
    keys = move_keys(after)
    has_new_move = after.progress != before.progress or not has_same_moves(before, after)
    if comments := find_new_comments(before, after):
        hold = "a comment"
        if any(comment.author == OTHER_SIDE[side] for comment in comments):
            journal.set_notice(label, Topic.MESSAGE_UNSEEN, keys[-1])
    elif has_new_move and after.has_open_offer:
        hold = "a draw offer"
    elif has_new_move and fingerprints(after)[-2:-1] != [fingerprint(before)]:
        hold = "other changes"
    if hold:
        journal.set_notice(label, Topic.HOLD, last_move_key(after, side), hold)
    if has_new_move:
        journal.set_notice(label, Topic.END_UNSEEN if after.is_over else Topic.TRIGGER, keys[-1])


def _is_move_missing(ours: Game, peer: Peer, proposal: Proposal, sent_at: datetime | None) -> bool:
    """Return whether the referee still awaits our last move, over an hour after it was sent."""
    theirs = proposal.game
    date = proposal.mail.date
    if not (peer.role is Role.OUR_REFEREE and theirs and date and sent_at) or theirs.is_over:
        return False
    further = ours.moves[len(theirs.turns) :]
    return len(further) == 1 and further[0].side != peer.side and date - sent_at > HOUR
