"""A game as text: the board with its captions, the log, and the scoresheet."""

import unicodedata
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from typing import Final

from corr.model import clocks
from corr.model.clocks import Passages
from corr.model.comments import Said, named_author, own_words_of
from corr.model.game import Game, after_turn
from corr.model.timecontrol import in_words
from corr.model.transcript import fingerprint
from corr.render import board
from corr.render.board import Paint, unpainted
from corr.render.terminal import counted, wrap
from corr.rules.position import Position
from corr_pgx.dates import write_time
from corr_pgx.model import BOTH_LOSE, OTHER, WINNER, Comment, Side, Termination, Turn, turn_label


def show(
    game: Game,
    now: datetime,
    turns: int | None = None,
    *,
    flip: bool = False,
    paint: Paint = unpainted,
) -> list[str]:
    """The board after `turns` turns, by default all. Users' words in it are already printable."""
    count = game.turn_count(turns)
    drawn = board.draw(
        game.positions[count], board.after_turns(game, count), flip=flip, paint=paint
    )
    return [*wrap(title(game)), "", *drawn, "", *captions(game, now, count)]


def captions(game: Game, now: datetime, count: int) -> list[str]:
    """What stands under the board: the last of `count` turns, and how the game stands."""
    position, marked, lines = game.positions[count], board.after_turns(game, count), []
    if count:
        last = game.turns[count - 1]
        lines += wrap(f"Last turn: {' '.join([str(last), *last.glyphs])}", hanging="  ")
        lines += _details(game, marked, last)
    else:
        lines += _said(game, tuple(filter(named_author, game.preface)), None, "")
    if count < len(game.turns):
        return lines + wrap(f"{to_play(game, position)}.")
    return lines + _state(game, now)


def log(game: Game) -> Iterator[str]:
    """The turns, with what each killed or captured."""
    yield from _said(game, game.preface, None, "")
    yield from _line(game, game.positions[0], game.turns, "")
    if game.ending:
        yield from wrap(ending(game) + _stamp(game.ending.at), hanging="  ")
        yield from _said(game, game.ending.comments, game.ending.side, "    ")
    yield from wrap(outcome(game) if game.is_over else to_play(game, game.position))


def scoresheet(game: Game) -> list[str]:
    last = board.after_turns(game, len(game.turns))
    heading = wrap(title(game)) + wrap(occasion(game))
    return [*heading, "", *log(game), "", *board.draw(game.position, last)]


def said_by(game: Game, said: Said, indent: str = "  ") -> list[str]:
    """A comment under its author's name."""
    author = game.name_of(said.author) if said.author else "A comment"
    return wrap(f'{author}: "{said.comment.text}"', indent)


def _state(game: Game, now: datetime) -> list[str]:
    if game.is_over:
        lines = wrap(f"{outcome(game)}.")
        lines += _said(game, game.ending.comments, game.ending.side, "  ") if game.ending else []
    else:
        lines = wrap(f"{to_play(game, game.position)}.")
        if clock := time_left(game, now):
            lines += wrap(f"Deadline: {clock.removeprefix('due ')}.")
        if game.has_open_offer:
            lines += wrap(f"{offer(game)}, which `corr draw` accepts.")
        if game.repetitions >= 3:
            lines += wrap("The position has stood three times: the side on turn may claim a draw.")
    return [*lines, f"Fingerprint: {fingerprint(game)}"]


def _line(game: Game, position: Position, turns: Sequence[Turn], indent: str) -> Iterator[str]:
    for turn in turns:
        offer = " (offers a draw)" if turn.offer else ""
        yield from wrap(" ".join([str(turn), *turn.glyphs]) + offer + _stamp(turn.at), indent)
        yield from _details(game, board.of_turn(position, turn), turn, f"{indent}    ")
        for variation in turn.variations:
            inner = f"{indent}    "[:32]
            yield f"{inner}Instead:"
            yield from _said(game, variation.preface, None, inner)
            yield from _line(game, position, variation.turns, inner)
        position = after_turn(position, turn)


def _details(game: Game, marked: board.Marks, turn: Turn, indent: str = "  ") -> list[str]:
    losses = "; ".join(loss.description for loss in marked.losses)
    return wrap(losses[:1].upper() + losses[1:], indent) + _said(
        game, turn.comments, turn.side, indent
    )


def _said(game: Game, comments: tuple[Comment, ...], owner: Side | None, indent: str) -> list[str]:
    own = own_words_of(comments, owner)
    lines = wrap(f'"{own}"', indent) if own else []
    for comment in comments:
        if comment.text and (author := named_author(comment)) not in (None, owner):
            lines += said_by(game, Said(comment, author, 0), indent)
    return lines


def _stamp(at: datetime | None) -> str:
    return f"  at {write_time(at)}" if at else ""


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


def title(game: Game) -> str:
    return f"{game.rules.name}: {game.name_of('red')} v {game.name_of('blue')}"


def occasion(game: Game) -> str:
    """Event, round, site and date, as far as they are given."""
    tags = game.tags
    parts = (
        tags.get("Event"),
        tags.get("Round") and f"round {tags['Round']}",
        tags.get("Site"),
        tags.get("Date"),
    )
    return ", ".join(part for part in parts if part)


def outcome(game: Game) -> str:
    """The result of a game that is over."""
    assert game.termination
    if game.result in WINNER:
        verdict = f"{game.name_of(WINNER[game.result])} wins"
    else:
        verdict = "Both lose" if game.result == BOTH_LOSE else "Drawn"
    return f"{verdict} {_HOW[game.termination]}: {game.result}"


def ending(game: Game) -> str:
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


def last_act(game: Game) -> str:
    return ending(game) if game.ending else str(game.turns[-1]) if game.turns else "A new game"


def allowance(position: Position) -> str:
    return "one action" if position.actions_left == 1 else f"up to {position.actions_left} actions"


def to_play(game: Game, position: Position) -> str:
    label = turn_label(position.number, position.side)
    return f"{game.name_of(position.side)} to play {label} ({allowance(position)})"


def offer(game: Game) -> str:
    return f"{game.name_of(OTHER[game.position.side])} offers a draw"


def time_left(game: Game, now: datetime) -> str:
    """The deadline of a timed game in play, after what is due without leave; otherwise empty."""
    due, deadline = clocks.running_due(game), clocks.running_deadline(game)
    if due is None or deadline is None:
        return ""
    rest = (
        f"{in_words(deadline - now)} left"
        if now <= deadline
        else f"overdue by {in_words(now - deadline)}"
    )
    if due == deadline:
        return f"due {write_time(deadline)}, {rest}"
    first = f"{in_words(due - now)} left" if now <= due else f"{in_words(now - due)} ago"
    return f"due {write_time(due)}, {first}; with leave {write_time(deadline)}, {rest}"


def grounds_to_dispute(game: Game, passages: Passages) -> str:
    """The later deadline that the post's delays give a game in play; otherwise empty."""
    later = None if game.is_over else clocks.deadline(game, passages)
    if later is None or later == clocks.deadline(game):
        return ""
    return f"the post's delay gives grounds to dispute a claim until {write_time(later)}"


def left_over(turn: Turn, actions: int) -> str:
    return f"{turn.side.title()}'s turn has {counted(actions, 'action')} left over"


def with_names(game: Game, change: Callable[[str], str]) -> Game:
    """For a page or a picture, where a right-to-left name must not reorder the words around it."""

    def shown(name: str) -> str:
        text = change(name)
        is_rtl = any(unicodedata.bidirectional(char) in ("R", "AL") for char in text)
        return f"\u2068{text}\u2069" if is_rtl else text

    names = {tag: shown(game.tags[tag]) for tag in ("Red", "Blue") if tag in game.tags}
    return replace(game, tags={**game.tags, **names})
