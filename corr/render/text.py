"""A game as text: the board with its captions, the log, and the scoresheet."""

import unicodedata
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from typing import Final

from corr.model import clocks
from corr.model.clocks import DeliveryTimes
from corr.model.comments import AuthoredComment, named_author, own_comment_text
from corr.model.fingerprints import fingerprint
from corr.model.game import Game, position_after_turn
from corr.model.timecontrol import format_duration
from corr.render import board
from corr.render.board import Painter, no_paint
from corr.render.terminal import pluralise, wrap
from corr.rules.position import Position
from corr_pgx.dates import format_time
from corr_pgx.model import (
    BOTH_LOSE,
    OTHER_SIDE,
    WINNER,
    Comment,
    Side,
    Termination,
    Turn,
    turn_label,
)


def format_game(
    game: Game,
    now: datetime,
    turns: int | None = None,
    *,
    flip: bool = False,
    paint: Painter = no_paint,
) -> list[str]:
    """The board after `turns` turns, by default all. Users' words in it are already printable."""
    count = game.resolve_turn_count(turns)
    drawn = board.draw_board(
        game.positions[count], board.last_turn_marks(game, count), flip=flip, paint=paint
    )
    return [*wrap(game_title(game)), "", *drawn, "", *format_captions(game, now, count)]


def format_captions(game: Game, now: datetime, count: int) -> list[str]:
    """What stands under the board: the last of `count` turns, and how the game stands."""
    position, marked, lines = game.positions[count], board.last_turn_marks(game, count), []
    if count:
        last = game.turns[count - 1]
        lines += wrap(f"Last turn: {' '.join([str(last), *last.glyphs])}", hanging="  ")
        lines += _details(game, marked, last)
    else:
        lines += _said(game, tuple(filter(named_author, game.preface)), None, "")
    if count < len(game.turns):
        return lines + wrap(f"{describe_next_turn(game, position)}.")
    return lines + _state(game, now)


def format_log(game: Game) -> Iterator[str]:
    """The turns, with what each killed or captured."""
    yield from _said(game, game.preface, None, "")
    yield from _line(game, game.positions[0], game.turns, "")
    if game.ending:
        yield from wrap(describe_ending(game) + _stamp(game.ending.at), hanging="  ")
        yield from _said(game, game.ending.comments, game.ending.side, "    ")
    yield from wrap(
        describe_result(game) if game.is_over else describe_next_turn(game, game.position)
    )


def format_scoresheet(game: Game) -> list[str]:
    last = board.last_turn_marks(game, len(game.turns))
    heading = wrap(game_title(game)) + wrap(describe_event(game))
    return [*heading, "", *format_log(game), "", *board.draw_board(game.position, last)]


def format_comment(game: Game, said: AuthoredComment, indent: str = "  ") -> list[str]:
    """A comment under its author's name."""
    author = game.name_of(said.author) if said.author else "A comment"
    return wrap(f'{author}: "{said.comment.text}"', indent)


def _state(game: Game, now: datetime) -> list[str]:
    if game.is_over:
        lines = wrap(f"{describe_result(game)}.")
        lines += _said(game, game.ending.comments, game.ending.side, "  ") if game.ending else []
    else:
        lines = wrap(f"{describe_next_turn(game, game.position)}.")
        if clock := describe_time_left(game, now):
            lines += wrap(f"Deadline: {clock.removeprefix('due ')}.")
        if game.has_open_offer:
            lines += wrap(f"{describe_draw_offer(game)}, which `corr draw` accepts.")
        if game.repetitions >= 3:
            lines += wrap("The position has stood three times: the side on turn may claim a draw.")
    return [*lines, f"Fingerprint: {fingerprint(game)}"]


def _line(game: Game, position: Position, turns: Sequence[Turn], indent: str) -> Iterator[str]:
    for turn in turns:
        offer = " (offers a draw)" if turn.offer else ""
        yield from wrap(" ".join([str(turn), *turn.glyphs]) + offer + _stamp(turn.at), indent)
        yield from _details(game, board.turn_marks(position, turn), turn, f"{indent}    ")
        for variation in turn.variations:
            inner = f"{indent}    "[:32]
            yield f"{inner}Instead:"
            yield from _said(game, variation.preface, None, inner)
            yield from _line(game, position, variation.turns, inner)
        position = position_after_turn(position, turn)


def _details(game: Game, marked: board.Marks, turn: Turn, indent: str = "  ") -> list[str]:
    losses = "; ".join(loss.description for loss in marked.losses)
    return wrap(losses[:1].upper() + losses[1:], indent) + _said(
        game, turn.comments, turn.side, indent
    )


def _said(game: Game, comments: tuple[Comment, ...], owner: Side | None, indent: str) -> list[str]:
    own = own_comment_text(comments, owner)
    lines = wrap(f'"{own}"', indent) if own else []
    for comment in comments:
        if comment.text and (author := named_author(comment)) not in (None, owner):
            lines += format_comment(game, AuthoredComment(comment, author, 0), indent)
    return lines


def _stamp(at: datetime | None) -> str:
    return f"  at {format_time(at)}" if at else ""


_HOW: Final = {
    Termination.GOAL: "by reaching a goal",
    Termination.ELIMINATION: "by elimination",
    Termination.CAPTURE: "by capturing the last of a kind",
    Termination.BLOCKED: "as the opponent is blocked",
    Termination.RESIGNATION: "by resignation",
    Termination.TIME: "on time",
    Termination.AGREEMENT: "by agreement",
    Termination.REPETITION: "by repetition",
    Termination.ADJUDICATION: "by adjudication",
    Termination.FORFEIT: "by forfeit",
}


def game_title(game: Game) -> str:
    return f"{game.rules.name}: {game.name_of('red')} v {game.name_of('blue')}"


def describe_event(game: Game) -> str:
    """Event, round, site and date, as far as they are given."""
    tags = game.tags
    parts = (
        tags.get("Event"),
        tags.get("Round") and f"round {tags['Round']}",
        tags.get("Site"),
        tags.get("Date"),
    )
    return ", ".join(part for part in parts if part)


def describe_result(game: Game) -> str:
    """The result of a game that is over."""
    assert game.termination
    if game.result in WINNER:
        verdict = f"{game.name_of(WINNER[game.result])} wins"
    else:
        verdict = "Both lose" if game.result == BOTH_LOSE else "Drawn"
    return f"{verdict} {_HOW[game.termination]}: {game.result}"


def describe_ending(game: Game) -> str:
    """An ending off the board, as somebody's act."""
    assert game.ending
    kind, result, side = game.ending.kind, game.ending.result, game.ending.side
    if side is None:
        return f"The director rules {result} ({kind})"
    act = {
        Termination.RESIGNATION: "resigns",
        Termination.AGREEMENT: "accepts the draw",
        Termination.REPETITION: "claims a draw by repetition",
        Termination.TIME: "claims the win on time",
    }
    return f"{game.name_of(side)} {act[kind]}"


def describe_last_move(game: Game) -> str:
    return (
        describe_ending(game)
        if game.ending
        else str(game.turns[-1])
        if game.turns
        else "A new game"
    )


def describe_actions_allowed(position: Position) -> str:
    return "one action" if position.actions_left == 1 else f"up to {position.actions_left} actions"


def describe_next_turn(game: Game, position: Position) -> str:
    label = turn_label(position.number, position.side)
    return f"{game.name_of(position.side)} to play {label} ({describe_actions_allowed(position)})"


def describe_draw_offer(game: Game) -> str:
    return f"{game.name_of(OTHER_SIDE[game.position.side])} offers a draw"


def describe_time_left(game: Game, now: datetime) -> str:
    """The deadline of a timed game in play, after what is due without leave; otherwise empty."""
    due, deadline = clocks.current_due_time(game), clocks.current_deadline(game)
    if due is None or deadline is None:
        return ""
    rest = (
        f"{format_duration(deadline - now)} left"
        if now <= deadline
        else f"overdue by {format_duration(now - deadline)}"
    )
    if due == deadline:
        return f"due {format_time(deadline)}, {rest}"
    first = (
        f"{format_duration(due - now)} left" if now <= due else f"{format_duration(now - due)} ago"
    )
    return f"due {format_time(due)}, {first}; with leave {format_time(deadline)}, {rest}"


def describe_mail_delay(game: Game, delivery_times: DeliveryTimes) -> str:
    """The later deadline that the post's delays give a game in play; otherwise empty."""
    later = None if game.is_over else clocks.deadline(game, delivery_times)
    if later is None or later == clocks.deadline(game):
        return ""
    return f"the post's delay gives grounds to dispute a claim until {format_time(later)}"


def describe_unused_actions(turn: Turn, actions: int) -> str:
    return f"{turn.side.title()}'s turn has {pluralise(actions, 'action')} left over"


def with_display_names(game: Game, change: Callable[[str], str]) -> Game:
    """For a page or a picture, where a right-to-left name must not reorder the words around it."""

    def shown(name: str) -> str:
        text = change(name)
        is_rtl = any(unicodedata.bidirectional(char) in ("R", "AL") for char in text)
        return f"\u2068{text}\u2069" if is_rtl else text

    names = {tag: shown(game.tags[tag]) for tag in ("Red", "Blue") if tag in game.tags}
    return replace(game, tags={**game.tags, **names})
