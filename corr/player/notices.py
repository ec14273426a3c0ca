"""What happens in a player's games besides moves: invitations, messages, drafts and claims.

`sync` reports each once, and `next` deals with it.
"""

import os
from collections.abc import Iterator
from datetime import datetime
from typing import Final, NamedTuple

from corr.edit import endings
from corr.edit.actor import Actor
from corr.errors import CorrError, FileError, RefusedError
from corr.exchange import timing
from corr.exchange.journal import Journal, Topic
from corr.exchange.peers import find_peer, list_extras, open_journal
from corr.model import clocks, players
from corr.model.comments import list_comments
from corr.model.fingerprints import hash_parts, label_of, last_move_key, move_keys
from corr.model.game import Game
from corr.model.timecontrol import HOUR
from corr.player.games import PlayerGame, add_mail_delays, get_delivery, load_player_game
from corr.settings.home import Home
from corr.storage.index import GameIndex
from corr.storage.write import find_free_name
from corr.tournament.model import is_tournament_game
from corr.verify.tags import is_marked_in_play
from corr_pgx.dates import parse_time
from corr_pgx.model import OTHER_SIDE, Comment, Side

DECLINE_COMMENT: Final = "Thank you, but I decline this invitation."
"""The comment by which a record shows that its invitation was declined."""

_DECLINED_SUFFIX: Final = ".declined"
_FORGOTTEN_AFTER: Final = HOUR


class Overdue(NamedTuple):
    file: str
    game: Game
    deadline: datetime
    now: datetime


class Forgotten(NamedTuple):
    """A move, message or pause has been a draft for a while."""

    entry: PlayerGame


class Notices(NamedTuple):
    """The notices on a game's last move, which hold until the game goes on."""

    journal: Journal
    game: Game

    def add(self, topic: Topic, value: str | datetime = "") -> None:
        self.journal.set_notice(label_of(self.game), topic, move_keys(self.game)[-1], value)

    def find(self, topic: Topic) -> str | None:
        return self.journal.find_notice(label_of(self.game), topic, move_keys(self.game)[-1])

    def has(self, topic: Topic) -> bool:
        return self.find(topic) is not None

    def remove(self, topic: Topic) -> None:
        self.journal.remove_notice(label_of(self.game), topic, move_keys(self.game)[-1])


def is_open_invitation(journal: Journal, entry: PlayerGame) -> bool:
    """Return whether the user has been invited to a game, and has neither moved nor accepted."""
    game = entry.game
    if game.is_over or game.count_moves_through_last_by(entry.side):
        return False
    return Notices(journal, game.first_turns(0)).has(Topic.INVITATION)


def is_declined(entry: PlayerGame) -> bool:
    """Return whether the opponent has declined the invitation to a game."""
    game = entry.game
    opponent = OTHER_SIDE[entry.side]
    if game.is_over or game.count_moves_through_last_by(opponent):
        return False
    return any(
        found.author == opponent and found.comment.text == DECLINE_COMMENT
        for found in list_comments(game)
    )


def find_last_words(journal: Journal, entry: PlayerGame) -> tuple[int, list[str]]:
    """Return after how many moves the opponent last wrote, in mail or in a comment, and what."""
    game = entry.game
    keys = move_keys(game)
    messages = journal.list_notices(label_of(game), Topic.MESSAGE)
    written = [(keys.index(move), text) for move, text in messages.items() if move in keys]
    for comment, author, count in list_comments(game):
        if comment.text and author == OTHER_SIDE[entry.side] and count >= 0:
            written.append((count, comment.text))
    newest = max((count for count, _ in written), default=0)
    # A mail is kept under our last move, though it may have come with their next.
    return newest, [text for count, text in written if count >= newest - 1]


def put_away(file: str) -> str:
    """Rename a game's file so that no command lists it, and return the new name."""
    new_name = find_free_name(file + _DECLINED_SUFFIX)
    try:
        os.rename(file, new_name)
    except OSError as error:
        raise FileError(f"cannot rename {file}: {error.strerror}") from None
    return new_name


def find_overdue(home: Home, entry: PlayerGame, now: datetime) -> Overdue | None:
    """Return the deadline that the opponent has missed, if any, allowing for mail delay."""
    game = entry.game
    if not is_overdue_for(game, entry.side, now) or entry.delivery.unsent or is_declined(entry):
        return None
    # A referee reminds and claims, but cannot sign a claim.
    if players.referee_address(game.tags) and not game.is_signed:
        return None
    # A director's own records are hers to rule on.
    if is_tournament_game(entry.file, game) and not entry.delivery.in_git:
        return None
    deadline = clocks.deadline(add_mail_delays(home, game))
    return Overdue(entry.file, game, deadline, now) if deadline and now > deadline else None


def list_new_notices(
    games: GameIndex, home: Home, actor: Actor, *, has_read_everything: bool
) -> Iterator[Overdue | Forgotten]:
    """Yield what has not been reported yet. Print each before taking the next.

    Nobody is overdue while their move may be in mail that could not be read.
    """
    journal = open_journal(home)
    drafted = journal.list_subjects(Topic.DRAFT)
    for label, tags in games.tags.items():
        is_open = is_marked_in_play(tags) or label in drafted
        if not (is_open and players.find_unique_side(tags, actor.who)):
            continue
        try:
            entry = load_player_game(games.find(label) or label, home, actor.who, actor.at)
        except CorrError:
            continue  # `status` and `next` report a game that cannot be read.
        if entry.delivery.unsent:
            yield from _report_if_forgotten(journal, entry, actor.at)
        elif label in drafted:
            journal.remove_notices(label, Topic.DRAFT)
        notices = Notices(journal, entry.game)
        overdue = find_overdue(home, entry, actor.at) if has_read_everything else None
        if overdue and not notices.has(Topic.OVERDUE_REPORTED):
            yield overdue
            notices.add(Topic.OVERDUE_REPORTED)


def record_draft(journal: Journal, game: Game, side: Side, now: datetime) -> None:
    """Record that a side has something to send from now on. A message has no time of its own."""
    journal.set_notice(label_of(game), Topic.DRAFT, _name_draft(game, side), now)


def _name_draft(game: Game, side: Side) -> str:
    return hash_parts(last_move_key(game, side), *sorted(list_extras(game, OTHER_SIDE[side])))


def _report_if_forgotten(journal: Journal, entry: PlayerGame, now: datetime) -> Iterator[Forgotten]:
    game, side = entry.game, entry.side
    label = label_of(game)
    has_bounced = find_peer(journal, game, OTHER_SIDE[side]).bounced
    if has_bounced or journal.is_queued(label, last_move_key(game, side)):
        return  # The user did send it, and has been told what went wrong.
    name = _name_draft(game, side)
    noted = journal.find_notice(label, Topic.DRAFT, name)
    if noted is None:
        record_draft(journal, game, side, now)
    elif (since := parse_time(noted)) and now - since >= _FORGOTTEN_AFTER:
        yield Forgotten(entry)
        journal.set_notice(label, Topic.DRAFT, name, "reported")


def is_overdue_for(game: Game, side: Side | None, now: datetime) -> bool:
    """Return whether this side could claim the game on time, going by the record alone."""
    deadline = clocks.current_deadline(game)
    return bool(side and deadline and now > deadline and game.is_turn_of(OTHER_SIDE[side]))


def claim_win_on_time(
    game: Game, file: str, home: Home, actor: Actor, notes: tuple[Comment, ...]
) -> Game:
    """Return the game with a claim on time. Raises `RefusedError` if the claim does not hold.

    The loser must have been sent the position, mail delay is allowed for, and no message that
    arrived in time may still be pending, or lost with a restored backup.
    """
    side = actor.side(game, OTHER_SIDE[game.position.side])
    if home.exists and game.identity.time_control and game.is_turn_of(OTHER_SIDE[side]):
        _require_position_sent(game, file, home, side)
        journal = open_journal(home)
        keys = move_keys(game)
        if journal.list_later_arrivals(label_of(game), keys[-1]).difference(keys):
            message = f"there is no win on time to claim: {file} lacks a move that has arrived"
            raise RefusedError(message, code="lost-move")
        try:
            timing.check_mail_delay(game, actor.at, journal.list_delivery_times(label_of(game)))
        except RefusedError as cause:
            raise RefusedError(f"there is no win on time to claim yet: {cause}") from None
        deadline = clocks.deadline(add_mail_delays(home, game))
        for pending in journal.list_current(label_of(game), keys[-1]):
            if is_overdue_for(game, side, actor.at) and pending.may_be_move_by(deadline):
                sender = pending.sender or "your opponent"
                message = f"a mail from {sender} arrived in time, and may hold their move"
                raise RefusedError(message, code="timely-mail")
    return endings.claim_time(game, actor, notes)


def _require_position_sent(game: Game, file: str, home: Home, side: Side) -> None:
    delivery = get_delivery(home, file, game, side)
    if delivery.unsent:
        message = "there is no win on time to claim: your own turn is not sent"
        raise RefusedError(message, code="not-sent", path=file)
    if not delivery.is_kept_here:
        return
    journal = open_journal(home)
    peer = journal.find_peer(label_of(game), game.position.side)
    if not peer or peer.bounced or not journal.find_sending_time(peer.game, move_keys(game)[-1]):
        player = game.name_of(game.position.side)
        raise RefusedError(
            f"there is no win on time to claim: {player} has not been sent this position",
            code="not-passed-on",
            path=os.path.dirname(file) or os.curdir,
        )
