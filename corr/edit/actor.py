"""Who acts, and what goes with an act: its stamp, comment and signature."""

from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from corr.errors import RefusedError
from corr.model import players
from corr.model.game import Game
from corr.model.players import PlayerRef
from corr_pgx.model import Command, Comment, Side
from corr_pgx.text import collapse_whitespace


class Actor(NamedTuple):
    """Who acts, when, and with which key. Without a `who`, it is whoever may."""

    at: datetime
    who: PlayerRef | None = None
    key: Path | None = None

    def side(self, game: Game, default: Side) -> Side:
        return self.named_side(game) or default

    def named_side(self, game: Game) -> Side | None:
        """Raises `RefusedError` for a typed name that is no player's. A desk's owner may watch."""
        if self.who and isinstance(self.who, str):
            return players.side_of(game, self.who)
        return players.find_unique_side(game.tags, self.who)


def make_comments(text: str | None, *commands: Command) -> tuple[Comment, ...]:
    """One comment, or none if it would be empty."""
    comment = Comment(collapse_whitespace(text or ""), commands)
    return () if comment.is_empty else (comment,)


def next_timestamp(game: Game, at: datetime) -> datetime:
    """`at`, or the last stamp if that is later: our clock may run behind the opponent's."""
    return max(at, game.last_timestamp or at)


def require_in_play(game: Game) -> None:
    if game.is_over:
        raise RefusedError(f"the game is over: {game.result} ({game.termination})")


def sign_if_required(game: Game, actor: Actor) -> Game:
    """The game with its last act signed, if it has keys."""
    if not game.is_signed:
        return game
    from corr.verify import signatures

    return signatures.sign_last_move(game, actor.key)
