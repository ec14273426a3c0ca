"""Tells the journal what was sent and received, and asks it how a game stands."""

from __future__ import annotations

import os
from datetime import datetime
from operator import attrgetter, itemgetter
from typing import TYPE_CHECKING, NamedTuple

from corr.errors import CorrError, OnError
from corr.home.home import Desk
from corr.model import players
from corr.model.game import Game
from corr.model.players import Who
from corr.model.transcript import act_keys, last_act_key
from corr.render import status
from corr.storage import read
from corr.storage.index import tags_below
from corr.storage.paths import STDIN, repository_of
from corr.workflows.send_options import Post
from corr_pgx.model import OTHER, SIDES, Side

if TYPE_CHECKING:
    from corr.home.journal import Journal
    from corr.mail.mime.message import Mail
    from corr.mail.receive.extract import Receiver


class Standing(NamedTuple):
    """What the record cannot say of one side's copy of a game."""

    by_mail: bool = False
    in_git: bool = False
    is_sent: bool = False
    """Whether this side's last act is known to have been mailed, marked or pushed."""
    is_queued: bool = False
    unsent: bool = False
    waiting: int = 0


def standing(desk: Desk, file: str, game: Game, side: Side | None) -> Standing:
    if not (desk.exists and side and game.identity.id):
        return Standing()
    act = last_act_key(game, side)

    def in_journal(journal: Journal) -> Standing:
        from corr.home.journal import Tray

        queued = {(one.game, one.side, one.act) for one in journal.queue()}
        return Standing(
            by_mail=side in journal.mailed_sides(game.identity.id),
            is_sent=act in journal.passages(game, side),
            is_queued=(game.identity.id, side, act) in queued,
            waiting=len(Tray(journal).waiting(game, side)),
        )

    known = desk.recall(in_journal, Standing())
    if file != STDIN and repository_of(file):
        from corr.git import remote

        if (pushed := remote.pushed_acts(file)) is not None:
            known = known._replace(in_git=True, is_sent=known.is_sent or act in pushed)
    is_last = bool(game.acts) and game.acts[-1].side == side
    is_owed = is_last and (known.by_mail or known.in_git) and not known.is_sent
    return known._replace(unsent=is_owed or known.is_queued)


def is_mailed(known: Standing, post: Post, game: Game, side: Side) -> bool:
    """Whether this side's next act goes by mail."""
    can_mail = post.has_carrier and bool(game.player(OTHER[side]).address)
    return known.by_mail or (can_mail and not known.in_git)


def passages(desk: Desk, game: Game, side: Side | None) -> dict[str, datetime]:
    """When acts passed between this side and the other. Without a side, as far as either knows."""

    def known(journal: Journal) -> dict[str, datetime]:
        rows = (
            row
            for one in SIDES
            if side in (None, one)
            for row in journal.passages(game, one).items()
        )
        return dict(sorted(rows, key=itemgetter(1)))

    return desk.recall(known, dict[str, datetime]()) if game.identity.time_control else {}


def is_by_mail(desk: Desk, game: Game) -> bool:
    return desk.recall(lambda journal: bool(journal.mailed_sides(game.identity.id)), False)


def note_sent(desk: Desk, game: Game, side: Side, at: datetime) -> bool:
    def note(journal: Journal) -> None:
        journal.note_mailed(game, side)
        act = last_act_key(game, side)
        journal.note_passage(game, side, act, _passage_time(game, act, side, at))
        journal.dequeue(game.identity.id, side)

    return desk.remember(note)


def note_not_sent(desk: Desk, file: str, game: Game, side: Side, post: Post) -> bool:
    """Queue a mail for the next `sync`."""

    def note(journal: Journal) -> None:
        from corr.home.journal import Queued

        journal.note_mailed(game, side)
        act, path = last_act_key(game, side), os.path.abspath(file)
        journal.enqueue(Queued(game.identity.id, side, act, path, post.to_json()))

    return desk.remember(note)


def note_received(
    desk: Desk, mail: Mail, before: Game | None, after: Game, receiver: Receiver
) -> dict[str, datetime]:
    """Each act that a mail brings arrived with it; one of our own was sent at its date."""
    side = players.only_side(after.tags, receiver.who or desk.owner)
    if side is None or after == before:
        return {}
    is_own = players.same_address(mail.sender, after.player(side).address) and not receiver.who
    at = (mail.date if is_own else mail.arrival) or receiver.now
    passed = _new_passages(before, after, side if is_own else OTHER[side], at)

    def note(journal: Journal) -> None:
        if not mail.is_bare_record:
            journal.note_mailed(after, side)
        for act, time in passed.items():
            journal.note_passage(after, side, act, time)

    desk.remember(note)
    return passed


def note_passed_in_git(
    desk: Desk, who: Who | None, before: Game | None, after: Game, at: datetime, *, are_ours: bool
) -> None:
    """Our acts are sent when they are pushed, and the opponent's arrive when they are fetched."""
    if side := players.only_side(after.tags, who):

        def note(journal: Journal) -> None:
            for act, time in _new_passages(
                before, after, side if are_ours else OTHER[side], at
            ).items():
                journal.note_passage(after, side, act, time)

        desk.remember(note)


def _new_passages(
    before: Game | None, after: Game, sender: Side, at: datetime
) -> dict[str, datetime]:
    """The sender's acts that `before` lacks. The start of the game counts as one."""
    known = set(act_keys(before) if before else ())
    pairs = zip(act_keys(after), [sender, *(act.side for act in after.acts)], strict=True)
    new = (act for act, side in pairs if side == sender and act not in known)
    return {act: _passage_time(after, act, sender, at) for act in new}


def _passage_time(game: Game, act: str, sender: Side, at: datetime) -> datetime:
    """An invitation from the side that moves first keeps nobody waiting, however slow it is."""
    is_start = act == act_keys(game.first_turns(0))[0]
    return game.identity.start or at if is_start and sender == game.positions[0].side else at


class Item(NamedTuple):
    file: str
    game: Game
    side: Side
    standing: Standing

    @property
    def needs_player(self) -> bool:
        return self.game.awaits(self.side) or self.standing.unsent or self.standing.waiting > 0

    @property
    def urgency(self) -> tuple[bool, datetime, datetime]:
        """What is not sent comes first, then the nearest deadline, then the longest wait."""
        return not self.standing.unsent, *status.by_deadline(self.game)


def of_folder(
    folder: str, desk: Desk, who: Who | None, now: datetime, on_error: OnError
) -> list[Item]:
    """The most urgent first. An invalid game of ours goes to `on_error`."""
    items = []
    for file in dict.fromkeys(
        file for file, tags in tags_below(folder) if players.only_side(tags, who)
    ):
        try:
            items.append(item_of(file, desk, who, now))
        except CorrError as error:
            # An archive of many games is no game in play.
            if error.code != "many-games":
                on_error(error)
    return sorted(items, key=attrgetter("urgency"))


def item_of(file: str, desk: Desk, who: Who | None, now: datetime) -> Item:
    game = read.load(file, now).require_game()
    side = players.side_of(game, who or "")
    return Item(file, game, side, standing(desk, file, game, side))
