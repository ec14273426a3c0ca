"""Work out from the records and the mail log which players of a tournament need which games."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import partial
from typing import NamedTuple

from corr.edit.actor import Actor
from corr.edit.tags import set_tag
from corr.errors import CorrError, OnError
from corr.mail.compose.digest import Digest, DigestEntry
from corr.model import clocks
from corr.model.fingerprints import fingerprint
from corr.model.game import Game, Player
from corr.model.players import is_address, is_same_address
from corr.model.timecontrol import DAY
from corr.storage.paths import ignore_error
from corr.storage.read import load_game
from corr.storage.write import change_game, lock_folder
from corr.tournament.director import check_records, require_valid_record
from corr.tournament.mail_log import (
    MailLog,
    PlayersCopy,
    SentNotice,
    list_short_keys,
    load_mail_log,
    notice_key,
    save_mail_log,
)
from corr.tournament.model import Pairing, Tournament, load_tournament
from corr.tournament.timekeeping import Timekeeper
from corr_pgx.model import OTHER_SIDE, Side, Termination


class PairedGame(NamedTuple):
    """A tournament's game as it stands."""

    pairing: Pairing
    game: Game
    file: str
    is_replaced: bool = False


@dataclass(frozen=True)
class TournamentGames:
    """A tournament with its games, including those of replaced players."""

    tournament: Tournament
    games: list[PairedGame]

    @property
    def name(self) -> str:
        """The tournament's name, which is the `Event` of its games."""
        return self.games[0].game.tags.get("Event", "") if self.games else ""

    def list_games_of(self, player: Player) -> list[tuple[PairedGame, Side]]:
        """Return each of a player's games, with the side that they play in it."""
        sides = ((paired, paired.pairing.side_of(player.name)) for paired in self.games)
        return [(paired, side) for paired, side in sides if side]

    def make_entry(self, paired: PairedGame, side: Side, timekeeper: Timekeeper) -> DigestEntry:
        """Return a game's row in one player's digest."""
        return DigestEntry(
            paired.pairing.round,
            self.tournament.copy_for_player(paired.game, paired.pairing, side),
            side,
            is_annulled=self.tournament.is_annulled(paired.pairing),
            delivery_times=timekeeper.delivery_times_if_sent(paired.game, paired.file, side),
        )


class Mailing(NamedTuple):
    """One run of sending: the clocks and the log, and what counts as sent already."""

    timekeeper: Timekeeper
    counts_saved: bool = False
    """Whether a mail that was only saved counts. It does not once there is a server."""
    is_repeat: bool = False
    """Whether to mail as if nothing had been sent."""

    def counts(self, sent: PlayersCopy | SentNotice | None) -> bool:
        """Return whether an earlier mail spares us this one."""
        return sent is not None and not self.is_repeat and (self.counts_saved or not sent.saved)

    def needs_game(self, paired: PairedGame, side: Side) -> bool:
        """Return whether a player must be sent a game, because the record differs from theirs."""
        game = paired.game
        game_log = self.timekeeper.log.games[game.identity.id]
        copy = game_log.copies.get(side)
        if game_log.find_unconfirmed_side(game) == side:
            return True
        if copy and self.counts(copy) and self.timekeeper.log.is_refereed:
            return not copy.fingerprint  # A referee sends any later news in the game's own thread.
        if copy and self.counts(copy) and not (copy.may_be_behind and _ended_by_players(game)):
            return copy.has_old_address or not game_log.has_state(game, side)
        if paired.is_replaced:
            return bool(game.turns or copy)
        # A game that was played elsewhere, as on a scoresheet, is no news to its players.
        return not _ended_by_players(game)


def _ended_by_players(game: Game) -> bool:
    return game.is_over and not game.has_ruling and game.termination is not Termination.TIME


DigestBuilder = Callable[[TournamentGames, Player, Mailing], Digest | None]
"""A function that returns the mail that a player needs, or None."""


def load_tournament_games(directory: str, now: datetime, on_error: OnError) -> TournamentGames:
    """Load a tournament and its games, by round. A missing or invalid game goes to `on_error`."""
    tournament = load_tournament(directory)
    records = check_records(directory, tournament, now, ignore_error)
    games = []
    for pairing in (*tournament.replaced, *tournament.pairings):
        path = os.path.join(directory, pairing.file)
        try:
            if pairing not in tournament.replaced:
                document = require_valid_record(records, pairing)
                games.append(PairedGame(pairing, document.game, document.file))
            elif os.path.exists(path):
                game = load_game(path, now).require_game()
                games.append(PairedGame(pairing, game, path, is_replaced=True))
        except CorrError as error:
            on_error(error)
    return TournamentGames(tournament, sorted(games, key=lambda paired: paired.pairing.round))


def build_update_digest(event: TournamentGames, player: Player, mailing: Mailing) -> Digest | None:
    """Return a mail with each game that a player lacks, and with the news of a bye."""
    timekeeper = mailing.timekeeper
    entries = []
    for paired, side in event.list_games_of(player):
        is_needed = mailing.needs_game(paired, side)
        if is_needed or not paired.is_replaced:
            entry = event.make_entry(paired, side, timekeeper)
            entries.append(entry._replace(is_attached=is_needed))
    digest = Digest(player.address, entries, timekeeper.now)
    swiss = event.tournament.swiss
    if swiss and swiss.latest_bye == player.name:
        bye_round = swiss.rounds_paired
        sent = timekeeper.log.notices.get(notice_key("bye", bye_round, player.name))
        if not mailing.counts(sent):
            return digest._replace(bye=bye_round, event=swiss.terms.get("event", ""))
    return digest if digest.attached else None


def build_reminder_digest(
    event: TournamentGames, player: Player, mailing: Mailing, within: timedelta
) -> Digest | None:
    """Return a reminder of a player's turns that are due soon, unless they had it within a day."""
    timekeeper = mailing.timekeeper
    now = timekeeper.now
    entries = []
    has_news = False
    for paired, side in event.list_games_of(player):
        if paired.is_replaced:
            continue
        entry = event.make_entry(paired, side, timekeeper)
        entry = entry._replace(delivery_times=timekeeper.delivery_times(paired.game, paired.file))
        due = clocks.current_due_time(entry.game, entry.delivery_times)
        is_due = entry.is_readers_turn and due is not None and due - now <= within
        entries.append(entry._replace(is_attached=is_due))
        last = timekeeper.log.games[paired.pairing.id].reminder
        is_recent = last and last.fingerprint == fingerprint(entry.game) and now - last.at < DAY
        if is_due and not (is_recent and mailing.counts(last)):
            has_news = True
    return Digest(player.address, entries, now, is_reminder=True) if has_news else None


def log_sent_game(
    timekeeper: Timekeeper,
    paired: PairedGame,
    side: Side,
    *,
    saved: bool = False,
    is_reminder: bool = False,
) -> None:
    """Record that a player has now been sent a game, which may start their clock."""
    game = paired.game
    game_log = timekeeper.log.games[game.identity.id]
    # A reminder is about a clock that runs already, as for a game that was handed out otherwise.
    may_start_clock = not is_reminder or timekeeper.is_waiting_for_mail(game, paired.file)
    if may_start_clock and timekeeper.starts_clock(game, paired.file, side, saved=saved):
        game_log.cancel_delivery(game)
        game_log.record_delivery(game, timekeeper.now)
    if game.is_over:
        game_log.unconfirmed.difference_update(list_short_keys(game, side))
    copy = game_log.copies.get(side)
    was_sent = copy is not None and not copy.saved and game_log.has_state(game, side)
    game_log.copies[side] = PlayersCopy(
        fingerprint(game), saved and not was_sent, last_side=find_last_side(game)
    )


def find_last_side(game: Game) -> Side | None:
    """Return who made a game's last move, or None if it has none or ends with a ruling."""
    return None if game.has_ruling else game.last_actor


def apply_corrected_addresses(directory: str, event: TournamentGames, now: datetime) -> bool:
    """Put each address that was corrected in `tournament.json` into the games in play.

    Both players then need those games again. Return whether any record was changed.
    """
    corrections = []
    with lock_folder(directory):
        log = load_mail_log(directory)
        addresses = {player.name: player.address for player in event.tournament.players}
        for player in event.tournament.players:
            for paired, side in event.list_games_of(player):
                if _is_corrected(paired.game, side, player, log.addresses.get(player.name)):
                    corrections.append((paired, side, player.address))
                    _forget_mail_to_old_address(log, paired.game, side)
                    log.bounced.pop(player.name, None)
        if corrections or addresses != log.addresses:
            log.addresses = addresses
            save_mail_log(directory, log)
    for paired, side, address in corrections:
        change = partial(set_tag, name=f"{side.title()}Email", value=address, actor=Actor(now))
        change_game(paired.file, change, now)
    return bool(corrections)


def _is_corrected(game: Game, side: Side, player: Player, logged_address: str | None) -> bool:
    if game.is_over or not is_address(player.address):
        return False
    if logged_address is not None:
        return bool(logged_address != player.address)
    # A player who has moved may have changed the game's tag themselves.
    has_moved = game.count_moves_through_last_by(side) > 0
    return not (has_moved or is_same_address(player.address, game.player(side).address))


def _forget_mail_to_old_address(log: MailLog, game: Game, side: Side) -> None:
    game_log = log.games[game.identity.id]
    if side in game_log.copies:
        game_log.copies[side] = PlayersCopy("")
    copy = game_log.copies.get(OTHER_SIDE[side])
    if copy and not log.is_refereed:
        game_log.copies[OTHER_SIDE[side]] = copy._replace(has_old_address=True)
    if game.is_turn_of(side):
        game_log.cancel_delivery(game)


def log_digest(
    timekeeper: Timekeeper, event: TournamentGames, player: Player, digest: Digest, *, saved: bool
) -> None:
    """Record in the log all that a digest tells its reader."""
    log = timekeeper.log
    sent = SentNotice(timekeeper.now, saved)
    attached = {entry.game.identity.id for entry in digest.attached}
    for paired, side in event.list_games_of(player):
        if paired.pairing.id in attached:
            log_sent_game(timekeeper, paired, side, saved=saved, is_reminder=digest.is_reminder)
            if digest.is_reminder:
                reminder = sent._replace(fingerprint=fingerprint(paired.game))
                log.games[paired.pairing.id].reminder = reminder
    if digest.bye:
        log.notices[notice_key("bye", digest.bye, player.name)] = sent
