"""Find which of our games a message is about, and which peer it is from."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from datetime import datetime
from typing import NamedTuple

from corr.errors import CorrError
from corr.exchange.journal import Journal
from corr.exchange.outcomes import Peer, Role
from corr.exchange.peers import find_peer
from corr.exchange.thread import LONG_AGO, start_time
from corr.mail import headers
from corr.mail.local import FolderRole, RawMail
from corr.mail.parse.message import Mail, parse_mail
from corr.mail.parse.signs import Correspondents
from corr.mail.proposals import Proposal, list_proposals, normalise_body
from corr.mail.reply.patterns import mentions_move
from corr.model import players
from corr.model.fingerprints import fingerprints, move_keys
from corr.model.game import Game, Player, player_from_tags
from corr.model.players import PlayerRef, address_key, is_same_address, is_same_mailbox
from corr.storage.index import GameIndex
from corr.storage.read import load_game
from corr.verify.tags import is_marked_in_play
from corr_pgx.model import OTHER_SIDE, SIDES, Side


class KeptGame(NamedTuple):
    since: datetime
    """Since when this journal has kept its record."""
    keys: Mapping[Side, str]


class Kept(NamedTuple):
    """The games whose record we keep for both players, and the other mail that concerns them."""

    games: Mapping[str, KeptGame] = {}
    players: Mapping[str, datetime] = {}
    """By `address_key`, from when a player's mail matters even if it names no game."""
    keys: Collection[str] = ()
    events: Mapping[str, datetime] = {}
    """By name, from when a subject that names a tournament matters."""


class Router:
    """Routes the mail of the games in one folder.

    `who` is whose games they are. Without it, either player's moves are taken. `owner` is the
    user in the settings.
    """

    def __init__(
        self,
        games: GameIndex,
        journal: Journal,
        who: PlayerRef | None,
        owner: Player | None,
        now: datetime,
        kept: Kept | None = None,
    ) -> None:
        self.games = games
        self.journal = journal
        self.who = who
        self.now = now
        self._keeper = kept or Kept()
        self.kept = self._keeper.games
        self.owner = owner
        self._address = owner.address if owner else ""
        self._own_addresses = {address_key(self._address)} - {""}
        self._first_times: dict[str, datetime] = {}
        self.labels_by_opponent: dict[str, list[str]] = defaultdict(list)
        """The games in play, by the `address_key` of the opponent."""
        for label, tags in games.tags.items():
            side = players.find_unique_side(tags, who)
            if not side or self._is_keepers_record(label):
                continue
            own = player_from_tags(tags, side).address
            opponent = player_from_tags(tags, OTHER_SIDE[side]).address
            self._own_addresses.add(address_key(own))
            if is_marked_in_play(tags) and opponent and not is_same_address(opponent, own):
                self.labels_by_opponent[address_key(opponent)].append(label)

    def route_raw(self, raw: RawMail) -> list[Proposal]:
        """Return what a message, and any that it forwards, proposes for each of our games."""
        mails = parse_mail(raw, Correspondents(self._matters_since, self._keeper.events))
        return [proposal for mail in mails for proposal in self.route(mail)]

    def route(self, mail: Mail) -> list[Proposal]:
        """Return a mail's part for each game. One that is for us and has no game has no label."""
        if mail.parse_error:
            return [Proposal(mail, "")]
        if mail.bounce and self._matters_since(address_key(mail.sender)):
            # Anybody can add a bounce's headers to a reply, but a server writes in its own name.
            mail = mail._replace(bounce=None)
        if mail.is_enclosed and not mail.raw.is_fetched and self.is_from_user(mail):
            mail = mail._replace(sender=mail.forwarded_sender)  # They passed it on to themselves.
        proposals = list_proposals(mail, self.now)
        if self.is_from_user(mail) and mail.raw.folder is FolderRole.SENT and not mail.is_enclosed:
            return [each._replace(is_own=True) for each in proposals if self._was_sent_on(each)]
        ours = list(filter(self._is_for_us, proposals))
        if ours or (proposals and not self._is_for_keeper(mail)):
            return ours
        return self._route_by_sender(mail)

    def is_from_user(self, mail: Mail) -> bool:
        return bool(mail.sender) and address_key(mail.sender) in self._own_addresses

    def find_peer(self, proposal: Proposal, ours: Game | None) -> Peer:
        """Return whom a message is taken to be from. Raises `RefusedError` if we do not play."""
        game = ours or proposal.game
        if ours is None and (proposal.label in self.kept or proposal.is_matched_by_sender):
            return Peer(None, role=Role.OUR_PLAYER)
        if game is None or not (ours or game.identity.id):
            return Peer(None)
        if ours and proposal.label in self.kept:
            return self._find_player(proposal, ours)
        if self.who is None:
            known = [game.player(side) for side in SIDES] + [players.director_of(game)]
            return Peer(None, tuple(player.address for player in known if player))
        side = players.side_of(game, self.who)
        if proposal.is_own:
            # A move that the user typed in a mail program is read as the opponent would read it.
            return Peer(side if proposal.is_reply else None, (proposal.mail.sender,), Role.SELF)
        opponent = OTHER_SIDE[side]
        addresses = (game.player(opponent).address,)
        if players.is_behind_referee(game.tags, opponent):
            since = find_peer(self.journal, game, opponent).since
            return Peer(opponent, addresses, Role.OUR_REFEREE, since)
        return Peer(opponent, addresses)

    def load(self, label: str) -> Game | None:
        """Return a game, or None if it cannot be used. Each message that needs it says why."""
        try:
            path = self.games.find(label)
            return load_game(path, self.now).game if path else None
        except CorrError:
            return None

    def _find_player(self, proposal: Proposal, game: Game) -> Peer:
        mail = proposal.mail
        states = [find_peer(self.journal, game, side) for side in SIDES]
        remote = [state for state in states if not is_same_address(state.address, self._address)]
        keys = mail.keys
        keyed = [each for each in remote if self.kept[proposal.label].keys[each.side] in keys]
        # With a key, any spelling of the player's address will do.
        is_same = is_same_mailbox if keyed else is_same_address
        senders = [each for each in keyed or remote if is_same(each.address, mail.sender)]
        stated = [each for each in remote if is_same_address(each.address, mail.stated_sender)]
        # A mail that one player forwards in the other's name is from neither.
        is_known = senders and stated in ([], senders[:1])
        if not (is_known or keyed):
            return Peer(_guess_side(proposal, game), (), Role.OUR_PLAYER)
        state = senders[0] if is_known else keyed[0]
        peer = Peer(state.side, (mail.sender,) if is_known else (), Role.OUR_PLAYER, state.since)
        if keyed:
            return peer._replace(has_key=True)
        keyless = self.journal.find_notice(proposal.label, "keyless", move_keys(game)[-1])
        return peer._replace(needs_key=keyless is None)

    def _is_for_keeper(self, mail: Mail) -> bool:
        keeper = self._keeper
        if self.is_from_user(mail) or not keeper.games:
            return False
        if any(key in keeper.keys for key in mail.keys):
            return True
        events = keeper.events
        times = [events[name] for name in events if headers.names_event(mail.subject, name)]
        if since := keeper.players.get(address_key(mail.sender)):
            times.append(LONG_AGO if headers.has_own_id(mail.in_reply_to) else since)
        return any((mail.arrival or self.now) >= since for since in times)

    def _is_keepers_record(self, label: str) -> bool:
        return is_same_address(players.referee_address(self.games.tags[label]), self._address)

    def _is_for_us(self, proposal: Proposal) -> bool:
        """Return false for mail in a mailbox about a tournament that another computer keeps."""
        mail = proposal.mail
        if not mail.raw.is_fetched:
            return True
        if proposal.label in self.kept:
            return not (self.is_from_user(mail) and headers.has_own_id(mail.message_id))
        if self.games.has_game(proposal.label):
            return not self._is_keepers_record(proposal.label)
        if any(key in self._keeper.keys for key in mail.keys):
            return False  # Its game has been replaced, so it goes by its sender.
        tags = proposal.copy.verdict.tags if proposal.copy else {}
        return not is_same_address(players.referee_address(tags), self._address)

    def _was_sent_on(self, proposal: Proposal) -> bool:
        """Return whether the user's own mail went to the opponent, from another computer."""
        if proposal.label in self.kept or not self._is_for_us(proposal):
            return False
        mail = proposal.mail
        tags = self.games.tags.get(proposal.label, {})
        if proposal.game and not proposal.is_reply:
            tags = proposal.game.tags
        side = players.find_unique_side(tags, self.who)
        if side is None or not mail.was_sent_to(player_from_tags(tags, OTHER_SIDE[side]).address):
            return False
        query = "SELECT 1 FROM outbox WHERE message_id = ? AND message_id != ''"
        return not self.journal.run(query, mail.message_id)

    def _route_by_sender(self, mail: Mail) -> list[Proposal]:
        sender = address_key(mail.sender)
        labels = self.labels_by_opponent.get(sender, [])
        if mail.in_mailbox:
            if labels and (mail.arrival or self.now) < self._find_first_time(sender):
                labels = []
        elif len(labels) > 1:
            labels = []
        is_for_keeper = self._is_for_keeper(mail)
        if not (labels or is_for_keeper):
            return [] if mail.in_mailbox or mail.is_forward else [Proposal(mail, "")]
        mail = normalise_body(mail)
        chosen = labels[:1]
        has_move = mentions_move(f"{mail.subject}\n{mail.text}")
        if len(labels) > 1 and has_move:
            chosen = list(filter(self._may_await_opponent, labels)) or chosen
        if is_for_keeper and (has_move or not labels or headers.has_own_id(mail.in_reply_to)):
            chosen.append("")
        return [Proposal(mail, label, is_matched_by_sender=True) for label in chosen]

    def _matters_since(self, address: str) -> datetime | None:
        """Return from when mail from an `address_key` may matter, though it names no game."""
        times = [self._keeper.players.get(address)]
        if address in self.labels_by_opponent:
            times.append(self._find_first_time(address))
        return min(filter(None, times), default=None)

    def _find_first_time(self, opponent: str) -> datetime:
        if opponent not in self._first_times:
            labels = self.labels_by_opponent[opponent]
            self._first_times[opponent] = min(map(self._find_start, labels))
        return self._first_times[opponent]

    def _find_start(self, label: str) -> datetime:
        start = start_time(self.games.tags[label]) or LONG_AGO
        game = self.load(label)
        return min(start, game.turns[0].at or start) if game and game.turns else start

    def _may_await_opponent(self, label: str) -> bool:
        game = self.load(label)
        return game is None or not game.is_turn_of(players.find_unique_side(game.tags, self.who))


def _guess_side(proposal: Proposal, game: Game) -> Side:
    """Return whose move a message from an unknown address would be."""
    if proposal.game and proposal.has_attached_copy and proposal.game.last_actor:
        return proposal.game.last_actor
    known = fingerprints(game)[: len(game.turns) + 1]
    if proposal.fingerprint in known:
        return game.positions[known.index(proposal.fingerprint)].side
    return game.position.side
