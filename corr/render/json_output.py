"""Machine output: the objects that `--format json` prints, one to a game."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import datetime
from typing import TYPE_CHECKING, Any

from corr.model import clocks
from corr.model.comments import own_words_of
from corr.model.game import Game, after_turn
from corr.model.transcript import fingerprint
from corr.render import diagnostics
from corr.rules.catalog import RULES
from corr.rules.position import Position
from corr.verify.document import Verdict
from corr_pgx.dates import write_time
from corr_pgx.model import Comment, Turn, Variation
from corr_pgx.source import Problem

if TYPE_CHECKING:
    from corr.verify.suggestions import Suggestion

Object = dict[str, Any]


def of_verdict(verdict: Verdict, meant: Sequence[Suggestion] = ()) -> Object:
    game, tags, positions = verdict.game, verdict.tags, verdict.positions
    rules = RULES.get(tags.get("Game", "").lower())
    return {
        "file": verdict.source.file,
        "index": verdict.source.index,
        "valid": game is not None,
        "game": rules.name if rules else None,
        "red": tags.get("Red"),
        "blue": tags.get("Blue"),
        "turns": max(len(positions) - 1, 0),
        "result": game.result if game else None,
        "termination": game.termination if game else None,
        "position": str(positions[-1].diagram()) if positions else None,
        "problems": [
            _problem(problem, meant if meant and problem is verdict.errors[0] else ())
            for problem in verdict.problems
        ],
    }


def of_game(verdict: Verdict) -> Object:
    """The verdict, and all that the record holds."""
    game = verdict.require_game()
    record, ending = verdict.require_document().to_record(), game.ending
    return of_verdict(verdict) | {
        "fingerprint": fingerprint(game),
        "tags": dict(record.tags),
        "title": record.title or None,
        "start": str(game.positions[0].diagram()),
        "preface": [_comment(comment) for comment in game.preface],
        "moves": _moves(game.positions[0], game.turns),
        "ending": ending
        and {
            "termination": ending.kind,
            "side": ending.side,
            "at": _time(ending.at),
            "signature": ending.signature or None,
            "notes": [_comment(comment) for comment in ending.comments],
        },
    }


def of_state(game: Game, now: datetime) -> Object:
    """Who must act, and by when."""
    due = clocks.running_deadline(game)
    return {
        "id": game.identity.id or None,
        "fingerprint": fingerprint(game),
        "to_move": None if game.is_over else game.position.side,
        "since": _time(game.last_stamp or game.identity.start),
        "deadline": _time(due),
        "due": _time(clocks.running_due(game)),
        "overdue": due is not None and now > due,
        "draw_offered": game.has_open_offer,
    }


def _problem(problem: Problem, meant: Sequence[Suggestion]) -> Object:
    return {
        "severity": problem.severity,
        "code": problem.code,
        "line": problem.line,
        "column": problem.column,
        "message": diagnostics.of_problem(problem),
        "suggestions": [
            {"line": one.place.line, "column": one.place.column, "action": str(one.action)}
            for one in meant
        ],
    }


def _moves(position: Position, turns: Sequence[Turn]) -> list[Object]:
    moves = []
    for turn in turns:
        before, position = position, after_turn(position, turn)
        moves.append(
            {
                "number": turn.number,
                "side": turn.side,
                "actions": [str(action) for action in turn.actions],
                "comment": own_words_of(turn.comments, turn.side),
                "at": _time(turn.at),
                "position": str(position.diagram()),
                "offer": turn.offer,
                "signature": turn.signature or None,
                "annotations": list(turn.glyphs),
                "notes": [_note(before, note) for note in turn.notes],
            }
        )
    return moves


def _note(before: Position, note: Comment | Variation) -> Object:
    if isinstance(note, Comment):
        return _comment(note)
    return {
        "preface": [_comment(comment) for comment in note.preface],
        "moves": _moves(before, note.turns),
    }


def _comment(comment: Comment) -> Object:
    return {"text": comment.text, "commands": [command._asdict() for command in comment.commands]}


def _time(time: datetime | None) -> str | None:
    return write_time(time) if time else None
