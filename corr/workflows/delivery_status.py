"""Tells the journal what was sent and received, and asks it how a game stands."""

from __future__ import annotations

import os
from datetime import datetime
from operator import attrgetter, itemgetter
from typing import TYPE_CHECKING, NamedTuple

from corr.errors import CorrError, OnError
from corr.home.home import Home
from corr.model import players
from corr.model.fingerprints import last_move_key, move_keys
from corr.model.game import Game
from corr.model.players import PlayerRef
from corr.render import status
from corr.storage.index import scan_tags
from corr.storage.paths import STDIN, find_repository_root
from corr.storage.read import load_game
from corr.workflows.send_options import SendOptions
from corr_pgx.model import OTHER_SIDE, SIDES, Side

if TYPE_CHECKING:
    from corr.home.journal import Journal
    from corr.mail.mime.message import Mail
    from corr.mail.receive.extract import ReceiveOptions


class DeliveryStatus(NamedTuple):
    """What the record cannot say of one side's copy of a game."""

    by_mail: bool = False
    in_git: bool = False
    is_sent: bool = False
    """Whether this side's last act is known to have been mailed, marked or pushed."""
    is_queued: bool = False
    unsent: bool = False
    waiting: int = 0


def get_delivery_status(home: Home, file: str, game: Game, side: Side | None) -> DeliveryStatus:
    if not (home.exists and side and game.identity.id):
        return DeliveryStatus()
    act = last_move_key(game, side)

    def in_journal(journal: Journal) -> DeliveryStatus:
        from corr.home.journal import MailStore

        queued = {(one.game, one.side, one.move) for one in journal.queue()}
        return DeliveryStatus(
            by_mail=side in journal.mailed_sides(game.identity.id),
            is_sent=act in journal.delivery_times(game, side),
            is_queued=(game.identity.id, side, act) in queued,
            waiting=len(MailStore(journal).pending(game, side)),
        )

    known = home.read_journal(in_journal, DeliveryStatus())
    if file != STDIN and find_repository_root(file):
        from corr.git import remote

        if (pushed := remote.read_pushed_move_keys(file)) is not None:
            known = known._replace(in_git=True, is_sent=known.is_sent or act in pushed)
    is_last = bool(game.moves) and game.moves[-1].side == side
    is_owed = is_last and (known.by_mail or known.in_git) and not known.is_sent
    return known._replace(unsent=is_owed or known.is_queued)


def goes_by_mail(known: DeliveryStatus, send_options: SendOptions, game: Game, side: Side) -> bool:
    """Whether this side's next act goes by mail."""
    can_mail = send_options.can_send and bool(game.player(OTHER_SIDE[side]).address)
    return known.by_mail or (can_mail and not known.in_git)


def get_delivery_times(home: Home, game: Game, side: Side | None) -> dict[str, datetime]:
    """When acts passed between this side and the other. Without a side, as far as either knows."""

    def known(journal: Journal) -> dict[str, datetime]:
        rows = (
            row
            for one in SIDES
            if side in (None, one)
            for row in journal.delivery_times(game, one).items()
        )
        return dict(sorted(rows, key=itemgetter(1)))

    return home.read_journal(known, dict[str, datetime]()) if game.identity.time_control else {}


def was_played_by_mail(home: Home, game: Game) -> bool:
    return home.read_journal(lambda journal: bool(journal.mailed_sides(game.identity.id)), False)


def record_sent(home: Home, game: Game, side: Side, at: datetime) -> bool:
    def note(journal: Journal) -> None:
        journal.mark_played_by_mail(game, side)
        act = last_move_key(game, side)
        journal.record_delivery(game, side, act, _passage_time(game, act, side, at))
        journal.dequeue(game.identity.id, side)

    return home.write_journal(note)


def queue_mail(home: Home, file: str, game: Game, side: Side, send_options: SendOptions) -> bool:
    """Queue a mail for the next `sync`."""

    def note(journal: Journal) -> None:
        from corr.home.journal import QueuedMail

        journal.mark_played_by_mail(game, side)
        act, path = last_move_key(game, side), os.path.abspath(file)
        journal.enqueue(QueuedMail(game.identity.id, side, act, path, send_options.to_json()))

    return home.write_journal(note)


def record_received(
    home: Home, mail: Mail, before: Game | None, after: Game, receiver: ReceiveOptions
) -> dict[str, datetime]:
    """Each act that a mail brings arrived with it; one of our own was sent at its date."""
    side = players.find_unique_side(after.tags, receiver.who or home.owner)
    if side is None or after == before:
        return {}
    is_own = players.is_same_address(mail.sender, after.player(side).address) and not receiver.who
    at = (mail.date if is_own else mail.arrival) or receiver.now
    passed = _new_passages(before, after, side if is_own else OTHER_SIDE[side], at)

    def note(journal: Journal) -> None:
        if not mail.is_bare_record:
            journal.mark_played_by_mail(after, side)
        for act, time in passed.items():
            journal.record_delivery(after, side, act, time)

    home.write_journal(note)
    return passed


def record_git_transfer(
    home: Home,
    who: PlayerRef | None,
    before: Game | None,
    after: Game,
    at: datetime,
    *,
    are_ours: bool,
) -> None:
    """Our acts are sent when they are pushed, and the opponent's arrive when they are fetched."""
    if side := players.find_unique_side(after.tags, who):

        def note(journal: Journal) -> None:
            for act, time in _new_passages(
                before, after, side if are_ours else OTHER_SIDE[side], at
            ).items():
                journal.record_delivery(after, side, act, time)

        home.write_journal(note)


def _new_passages(
    before: Game | None, after: Game, sender: Side, at: datetime
) -> dict[str, datetime]:
    """The sender's acts that `before` lacks. The start of the game counts as one."""
    known = set(move_keys(before) if before else ())
    pairs = zip(move_keys(after), [sender, *(act.side for act in after.moves)], strict=True)
    new = (act for act, side in pairs if side == sender and act not in known)
    return {act: _passage_time(after, act, sender, at) for act in new}


def _passage_time(game: Game, act: str, sender: Side, at: datetime) -> datetime:
    """An invitation from the side that moves first keeps nobody waiting, however slow it is."""
    is_start = act == move_keys(game.first_turns(0))[0]
    return game.identity.start or at if is_start and sender == game.positions[0].side else at


class PlayerGame(NamedTuple):
    file: str
    game: Game
    side: Side
    delivery: DeliveryStatus

    @property
    def needs_player(self) -> bool:
        return self.game.is_turn_of(self.side) or self.delivery.unsent or self.delivery.waiting > 0

    @property
    def urgency(self) -> tuple[bool, datetime, datetime]:
        """What is not sent comes first, then the nearest deadline, then the longest wait."""
        return not self.delivery.unsent, *status.deadline_sort_key(self.game)


def list_player_games(
    folder: str, home: Home, who: PlayerRef | None, now: datetime, on_error: OnError
) -> list[PlayerGame]:
    """The most urgent first. An invalid game of ours goes to `on_error`."""
    items = []
    for file in dict.fromkeys(
        file for file, tags in scan_tags(folder) if players.find_unique_side(tags, who)
    ):
        try:
            items.append(load_player_game(file, home, who, now))
        except CorrError as error:
            # An archive of many games is no game in play.
            if error.code != "many-games":
                on_error(error)
    return sorted(items, key=attrgetter("urgency"))


def load_player_game(file: str, home: Home, who: PlayerRef | None, now: datetime) -> PlayerGame:
    game = load_game(file, now).require_game()
    side = players.side_of(game, who or "")
    return PlayerGame(file, game, side, get_delivery_status(home, file, game, side))
