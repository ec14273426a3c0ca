"""The ways to end a game off the board."""

from dataclasses import replace
from datetime import datetime

from corr.edit.actor import Actor, make_comments, next_timestamp, require_in_play, sign_if_required
from corr.errors import RefusedError
from corr.model import clocks
from corr.model.game import Ending, Game
from corr_pgx.model import DRAW, OTHER_SIDE, WIN_RESULT, Comment, Termination, join_comment_text


def resign(game: Game, actor: Actor, notes: tuple[Comment, ...] = ()) -> Game:
    require_in_play(game)
    side = actor.side(game, game.position.side)
    return _end(
        game,
        Ending(Termination.RESIGNATION, WIN_RESULT[OTHER_SIDE[side]], side, comments=notes),
        actor,
    )


def accept_draw(game: Game, actor: Actor, notes: tuple[Comment, ...] = ()) -> Game:
    require_in_play(game)
    side = game.position.side
    if not game.has_open_offer:
        raise RefusedError("no draw is on offer", code="no-offer")
    if actor.side(game, side) != side:
        raise RefusedError(f"the offer is yours, so only {game.name_of(side)} can accept it")
    return _end(game, Ending(Termination.AGREEMENT, DRAW, side, comments=notes), actor)


def claim_repetition(game: Game, actor: Actor, notes: tuple[Comment, ...] = ()) -> Game:
    require_in_play(game)
    side = game.position.side
    if actor.side(game, side) != side:
        raise RefusedError(f"only the player on turn, {game.name_of(side)}, can claim a repetition")
    if game.repetitions < 3:
        raise RefusedError(
            f"this position has stood {('once', 'twice')[game.repetitions - 1]} "
            "at the start of a turn, and a repetition takes three times"
        )
    return _end(game, Ending(Termination.REPETITION, DRAW, side, comments=notes), actor)


def claim_time(game: Game, actor: Actor, notes: tuple[Comment, ...] = ()) -> Game:
    require_in_play(game)
    side = actor.side(game, OTHER_SIDE[game.position.side])
    try:
        clocks.check_time_claim(game, side, actor.at)
    except RefusedError as cause:
        raise RefusedError(f"there is no win on time to claim: {cause}") from None
    return _end(game, Ending(Termination.TIME, WIN_RESULT[side], side, comments=notes), actor)


def adjudicate(
    game: Game, kind: Termination, result: str, at: datetime, notes: tuple[Comment, ...] = ()
) -> Game:
    """A director's ruling. It replaces any ending, of which a comment keeps the gist."""
    if old := game.ending:
        notes += make_comments(
            f"(In place of {old.result} by {old.kind}. {join_comment_text(old.comments)}".strip()
            + ")"
        )
    ending = Ending(kind, result, None, next_timestamp(game, at), comments=notes)
    return replace(game, ending=ending)


def _end(game: Game, ending: Ending, actor: Actor) -> Game:
    return sign_if_required(
        replace(game, ending=ending._replace(at=next_timestamp(game, actor.at))), actor
    )
