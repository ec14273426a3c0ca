"""The director's clock, which starts for each turn when the player is sent the position."""

from dataclasses import dataclass
from datetime import datetime

from corr.git.remote import read_pushed_move_keys
from corr.model import clocks
from corr.model.fingerprints import move_keys
from corr.model.game import Game
from corr.storage.paths import find_repository_root
from corr.tournament.mail_log import MailLog
from corr_pgx.model import Side


@dataclass(frozen=True)
class Timekeeper:
    """Reads the clocks of a tournament's games, so that no player pays for the director's delay."""

    log: MailLog
    now: datetime

    def is_waiting_for_mail(self, game: Game, file: str) -> bool:
        """Return whether the player on turn has yet to be sent the position."""
        game_log = self.log.games[game.identity.id]
        if game.is_over:
            return False
        if self.log.is_refereed:
            is_unstarted = game.identity.time_control and not game_log.clock_start(game)
            return bool(is_unstarted) or not game_log.has_state(game, game.position.side)
        if not game_log.lacks_state(game, game.position.side):
            return False
        return not _is_pushed(game, file)

    def delivery_times(self, game: Game, file: str) -> dict[str, datetime]:
        """Return when each move reached its answerer. One that is not sent yet counts as now."""
        if not game.identity.time_control:
            return {}
        times = self.log.games[game.identity.id].delivery_times(game)
        is_waiting = self.is_waiting_for_mail(game, file)
        if self.log.is_refereed:
            # The referee's clock is the only one, so even a short delay is real.
            return times | {move_keys(game)[-1]: self.now} if is_waiting else times
        if is_waiting:
            times.setdefault(move_keys(game)[-1], self.now)
        return clocks.without_short_delays(game, times)

    def starts_clock(self, game: Game, file: str, reader: Side, *, saved: bool = False) -> bool:
        """Return whether a mail that is sent now would be the reader's first of this position."""
        if not game.is_turn_of(reader):
            return False
        if self.log.is_refereed:
            return self.is_waiting_for_mail(game, file)
        game_log = self.log.games[game.identity.id]
        copy = game_log.copies.get(reader)
        if copy is None:
            return not game.turns or not _is_pushed(game, file)
        if copy.saved and not saved and game_log.has_state(game, reader):
            return True
        is_started = move_keys(game)[-1] in game_log.delivery_times(game)
        return self.is_waiting_for_mail(game, file) and not is_started

    def delivery_times_if_sent(self, game: Game, file: str, reader: Side) -> dict[str, datetime]:
        """Return the `delivery_times` as they will be once the reader has been mailed the game."""
        times = self.delivery_times(game, file)
        if self.log.is_refereed:
            return times
        if game.identity.time_control and self.starts_clock(game, file, reader, saved=True):
            times |= clocks.without_short_delays(game, {move_keys(game)[-1]: self.now})
        return times

    def deadline(self, game: Game, file: str) -> datetime | None:
        """Return the last minute for the next turn, or None if the game is over or not timed."""
        return clocks.current_deadline(game, self.delivery_times(game, file))


def _is_pushed(game: Game, file: str) -> bool:
    """Return whether a game's last move is in git's upstream, from where the players pull it."""
    if not find_repository_root(file):
        return False
    return move_keys(game)[-1] in (read_pushed_move_keys(file) or ())
