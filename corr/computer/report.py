"""An analysis in words, as JSON, and as marks and variations in a record."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from corr.computer.analysis import PositionAnalysis, TurnAnalysis, count_own_turns
from corr.computer.proofs import Line, max_proof_depth
from corr.edit.variations import format_variation
from corr.model.game import Game
from corr.render.terminal import pluralise, wrap
from corr.render.text import describe_result, game_title
from corr.rules.position import Position
from corr_pgx.model import OTHER_SIDE, WINNER, Comment, Variation, turn_label


def analysis_to_json(found: TurnAnalysis) -> dict[str, object]:
    return {
        "number": found.turn.number,
        "side": found.turn.side,
        "missed_win": format_variation(found.missed_win) or None,
        "allowed_win": format_variation(found.allowed_win) or None,
        "better": found.better and str(found.better),
        "proved": found.is_proved,
        "material": found.material,
    }


def format_analysis(game: Game, judgements: Sequence[TurnAnalysis]) -> Iterator[str]:
    yield from wrap(game_title(game))
    for found in judgements:
        if remarks := list(_remarks(found)):
            yield from ("", f"{found.turn} {_glyph(found)}")
            yield from (line for remark in remarks for line in wrap(remark, "  ", "    "))
    yield ""
    for paragraph in _summary(game, judgements):
        yield from wrap(paragraph)


def annotate_game(game: Game, judgements: Sequence[TurnAnalysis]) -> Game:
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


def describe_position_analysis(position: Position, known: PositionAnalysis) -> Iterator[str]:
    if known.win:
        yield f"{position.side.title()} wins {_how_soon(known.win)}: {format_variation(known.win)}"
    if known.threat:
        threat = f"to win {_how_soon(known.threat)}: {format_variation(known.threat)}"
        yield f"{OTHER_SIDE[position.side].title()} threatens {threat}"
    if known.is_lost:
        yield "Against the best play, every turn loses."


def _how_soon(win: Line) -> str:
    return "at once" if len(win) == 1 else f"by force in {count_own_turns(win)} turns"


def _glyph(found: TurnAnalysis) -> str:
    return "?" if found.material else "??"


def _remarks(found: TurnAnalysis) -> Iterator[str]:
    other = OTHER_SIDE[found.turn.side].title()
    if found.missed_win:
        line = format_variation(found.missed_win)
        yield f"Proved: it misses a win {_how_soon(found.missed_win)}, {line}."
    if found.allowed_win:
        line = format_variation(found.allowed_win)
        yield f"Proved: it lets {other} win {_how_soon(found.allowed_win)}, {line}."
    if found.wins_for_opponent:
        yield f"It wins the game for {other}."
    if found.material:
        yield f"Opinion: it loses {pluralise(found.material, 'piece')}, and {found.better} does not."
    elif found.better and not found.missed_win:
        doubt = "" if found.is_proved else ", though effort ran out before it was fully searched"
        yield f"{found.better} avoids that{doubt}."


def _summary(game: Game, judgements: Sequence[TurnAnalysis]) -> Iterator[str]:
    state = describe_result(game) if game.is_over else "The game is in play"
    yield f"{state}."
    if winner := WINNER.get(game.result):
        yield _last_chance([found for found in judgements if found.turn.side != winner])
    elif not any(found.better for found in judgements):
        yield "No missed or allowed win was found."
    depth = max_proof_depth(game.position)
    reach = "within one turn" if depth == 1 else f"forced within {depth} of a side's own turns"
    yield f"Only wins {reach} are looked for."
    if unproved := [found.turn for found in judgements if not found.is_proved]:
        labels = " ".join(turn_label(turn.number, turn.side) for turn in unproved)
        yield f"Effort ran out, so there may be more to find, at {labels}"


def _last_chance(losers: Sequence[TurnAnalysis]) -> str:
    chances = [n for n, found in enumerate(losers) if found.better and not found.material]
    if not chances:
        return "No turn of the loser's was found to allow a win that another avoided."
    last, *later = losers[chances[-1] :]
    is_last = last.is_proved and all(found.is_lost for found in later)
    claim = "last chance" if is_last else "last chance that was found"
    line = format_variation(last.missed_win) or last.better
    after = " After that, every turn lost." if is_last and later else ""
    return f"{last.turn.side.title()}'s {claim} was {line}, in place of {last.turn}.{after}"
