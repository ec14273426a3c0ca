"""Plays, extends and takes back turns. Each function gives a new `Game`, or refuses."""

from typing import Final

from corr.edit.actor import Actor, next_timestamp, require_in_play, sign_if_required
from corr.errors import InvalidError, RefusedError
from corr.model.game import Game, apply_actions
from corr.rules.position import Position, Rules
from corr.verify.replay import TurnError, is_legal_turn, play_line
from corr_pgx import reader
from corr_pgx.model import Action, Comment, Turn, turn_label
from corr_pgx.source import PgxError, Source, StrayTextError

COMMANDS_NOT_ALLOWED: Final = "corr writes a turn's [%commands] itself"


def parse_typed_turn(typed: str, position: Position) -> tuple[Turn, Position]:
    """One typed turn, canonical, and the position once it has ended. Raises `InvalidError`."""
    source = Source(typed, "<turn>")
    positions = [position]
    try:
        turn = _only_turn(source, position.rules)
        if not turn.number:
            turn = turn._replace(number=position.number, side=position.side)
        (turn,) = play_line(source, [turn], positions)
    except PgxError as error:
        raise invalid_turn_error(source, error, position) from None
    return turn, positions[-1]


def invalid_turn_error(source: Source, error: PgxError, start: Position) -> InvalidError:
    """The refusal of typed turns, with what they probably meant."""
    from corr.verify import suggestions  # A good turn pays nothing for it.

    meant = suggestions.suggest_for_turns(source, error.problem, start)
    if isinstance(error, StrayTextError):
        return InvalidError(
            [error.problem], code="stray-words", reason=error.reason, suggestions=meant
        )
    board = error.board if isinstance(error, TurnError) else None
    return InvalidError([error.problem], board, suggestions=meant)


def position_for_next_action(game: Game, actor: Actor, *, extend: bool = False) -> Position:
    """Where the actor's next action would be played: in a new turn, or in their last one."""
    require_in_play(game)
    unfinished = unfinished_turn_position(game)
    if not extend:
        on_turn = game.position.side
        if actor.side(game, on_turn) != on_turn:
            raise RefusedError(
                f"it is the turn of {game.name_of(on_turn)}, not yours",
                code="could-extend" if unfinished else "",
            )
        return game.position
    if not game.turns:
        raise RefusedError("there is no turn to extend yet")
    last = game.turns[-1]
    if actor.side(game, last.side) != last.side:
        raise RefusedError(f"the last turn was played by {game.name_of(last.side)}, not by you")
    if unfinished is None:
        raise RefusedError(f"{last} has no actions left to add")
    return unfinished


def legal_actions(game: Game, so_far: str = "") -> list[Action]:
    """The actions that can come next in the turn that is due, after those typed so far."""
    if not so_far.strip():
        return [] if game.is_over else list(game.position.actions())
    require_in_play(game)
    turn, _ = parse_typed_turn(so_far, game.position)
    position = apply_actions(game.position, turn)
    return list(position.actions()) if turn.actions and position.side == turn.side else []


def unfinished_turn_position(game: Game) -> Position | None:
    """The position inside the last turn, if that turn has actions left over."""
    if game.is_over or not game.turns:
        return None
    position = apply_actions(game.positions[-2], game.turns[-1])
    return position if position.side == game.turns[-1].side else None


def play_move(
    game: Game, typed: str, actor: Actor, notes: tuple[Comment, ...] = (), *, offer: bool = False
) -> Game:
    position = position_for_next_action(game, actor)
    try:
        turn, after = parse_typed_turn(typed, position)
    except InvalidError as error:
        raise _noting_extension(game, typed, error) from None
    turn = turn._replace(
        at=next_timestamp(game, actor.at), offer=offer, notes=(*turn.notes, *notes)
    )
    return sign_if_required(game.with_turn(turn, after), actor)


def extend_turn(
    game: Game, typed: str, actor: Actor, notes: tuple[Comment, ...] = (), *, offer: bool = False
) -> Game:
    """Add actions to the last turn, which keeps its comments and gets a new stamp."""
    more, after = parse_typed_turn(typed, position_for_next_action(game, actor, extend=True))
    if not more.actions or more.variations:
        raise RefusedError("a turn is extended by actions alone", code="bad-extension")
    earlier, last = game.first_turns(len(game.turns) - 1), game.turns[-1]
    turn = last._replace(
        actions=last.actions + more.actions,
        at=next_timestamp(game, actor.at),
        offer=last.offer or offer,
        signature="",
        glyphs=last.glyphs + more.glyphs,
        notes=(*last.notes, *more.notes, *notes),
    )
    return sign_if_required(earlier.with_turn(turn, after), actor)


def undo_last_move(game: Game, actor: Actor) -> Game:
    """Take back the ending if there is one off the board, or else the last turn."""
    if not (game.ending or game.turns):
        raise RefusedError("there is nothing to undo: no turn has been played")
    owner = game.ending.side if game.ending else game.turns[-1].side
    if actor.named_side(game) not in (None, owner):
        whose = game.name_of(owner) if owner else "the director"
        raise RefusedError(f"the last act was by {whose}, and you can undo only your own")
    return game.first_turns(len(game.turns) if game.ending else len(game.turns) - 1)


def _only_turn(source: Source, rules: Rules) -> Turn:
    turns = reader.parse_turns(source, one_action=rules.one_action)
    if not turns:
        raise source.error("syntax", "there is no turn here", (0, 0))
    if len(turns) > 1:
        message = (
            "this is a second turn: play one at a time, with its comment after its last action"
        )
        raise source.error("too-many-actions", message, turns[1].span)
    turn = turns[0]
    if turn.at or turn.offer or turn.signature or any(note.commands for note in turn.comments):
        raise source.error("syntax", COMMANDS_NOT_ALLOWED, turn.span)
    return turn


def _noting_extension(game: Game, typed: str, error: InvalidError) -> InvalidError:
    """Mark an illegal turn that would be legal as more of the last one: it was likely meant so."""
    problem, position = error.problems[0], unfinished_turn_position(game)
    if problem.code != "illegal-action" or position is None:
        return error
    if not is_legal_turn(position, _only_turn(Source(typed), game.rules)):
        return error
    last = game.turns[-1]
    return InvalidError(
        error.problems,
        error.board,
        code="meant-extension",
        on_turn=game.position.side.title(),
        last=f"{last.side.title()}'s turn {turn_label(last.number, last.side)}",
    )
