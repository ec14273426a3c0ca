"""An analysis in words, as JSON, and as marks and variations in a record."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from corr.computer.analysis import Judgement, Outlook, own_turns
from corr.computer.proofs import Line, horizon
from corr.edit.lines import write_line
from corr.model.game import Game
from corr.render import text
from corr.render.terminal import counted, wrap
from corr.rules.position import Position
from corr_pgx.model import OTHER, WINNER, Comment, Variation, turn_label


def as_json(found: Judgement) -> dict[str, object]:
    return {
        "number": found.turn.number,
        "side": found.turn.side,
        "missed_win": write_line(found.missed_win) or None,
        "allowed_win": write_line(found.allowed_win) or None,
        "better": found.better and str(found.better),
        "proved": found.is_proved,
        "material": found.material,
    }


def as_text(game: Game, judgements: Sequence[Judgement]) -> Iterator[str]:
    yield from wrap(text.title(game))
    for found in judgements:
        if remarks := list(_remarks(found)):
            yield from ("", f"{found.turn} {_glyph(found)}")
            yield from (line for remark in remarks for line in wrap(remark, "  ", "    "))
    yield ""
    for paragraph in _summary(game, judgements):
        yield from wrap(paragraph)


def annotated(game: Game, judgements: Sequence[Judgement]) -> Game:
    turns = list(game.turns)
    for index, found in enumerate(judgements):
        if not found.better:
            continue
        lines = [found.missed_win or (found.better,)]
        lines += [(found.turn, *found.allowed_win)] if found.allowed_win else []
        words = Comment(f"Analysis. {' '.join(_remarks(found))}")
        turn = turns[index]
        turns[index] = turn._replace(
            glyphs=turn.glyphs or (_glyph(found),),
            notes=(*turn.notes, words, *map(Variation, lines)),
        )
    summary = Comment(f"Analysis. {' '.join(_summary(game, judgements))}")
    return replace(game, turns=tuple(turns), preface=(*game.preface, summary))


def of_outlook(position: Position, known: Outlook) -> Iterator[str]:
    if known.win:
        yield f"{position.side.title()} wins {_how_soon(known.win)}: {write_line(known.win)}"
    if known.threat:
        threat = f"to win {_how_soon(known.threat)}: {write_line(known.threat)}"
        yield f"{OTHER[position.side].title()} threatens {threat}"
    if known.is_lost:
        yield "Against the best play, every turn loses."


def _how_soon(win: Line) -> str:
    return "at once" if len(win) == 1 else f"by force in {own_turns(win)} turns"


def _glyph(found: Judgement) -> str:
    return "?" if found.material else "??"


def _remarks(found: Judgement) -> Iterator[str]:
    other = OTHER[found.turn.side].title()
    if found.missed_win:
        line = write_line(found.missed_win)
        yield f"Proved: it misses a win {_how_soon(found.missed_win)}, {line}."
    if found.allowed_win:
        line = write_line(found.allowed_win)
        yield f"Proved: it lets {other} win {_how_soon(found.allowed_win)}, {line}."
    if found.gives_away:
        yield f"It wins the game for {other}."
    if found.material:
        yield f"Opinion: it loses {counted(found.material, 'piece')}, and {found.better} does not."
    elif found.better and not found.missed_win:
        doubt = "" if found.is_proved else ", though effort ran out before it was fully searched"
        yield f"{found.better} avoids that{doubt}."


def _summary(game: Game, judgements: Sequence[Judgement]) -> Iterator[str]:
    state = text.outcome(game) if game.is_over else "The game is in play"
    yield f"{state}."
    if winner := WINNER.get(game.result):
        yield _last_chance([found for found in judgements if found.turn.side != winner])
    elif not any(found.better for found in judgements):
        yield "No missed or allowed win was found."
    depth = horizon(game.position)
    reach = "within one turn" if depth == 1 else f"forced within {depth} of a side's own turns"
    yield f"Only wins {reach} are looked for."
    if unproved := [found.turn for found in judgements if not found.is_proved]:
        labels = " ".join(turn_label(turn.number, turn.side) for turn in unproved)
        yield f"Effort ran out, so there may be more to find, at {labels}"


def _last_chance(losers: Sequence[Judgement]) -> str:
    chances = [n for n, found in enumerate(losers) if found.better and not found.material]
    if not chances:
        return "No turn of the loser's was found to allow a win that another avoided."
    last, *later = losers[chances[-1] :]
    is_last = last.is_proved and all(found.is_lost for found in later)
    claim = "last chance" if is_last else "last chance that was found"
    line = write_line(last.missed_win) or last.better
    after = " After that, every turn lost." if is_last and later else ""
    return f"{last.turn.side.title()}'s {claim} was {line}, in place of {last.turn}.{after}"
