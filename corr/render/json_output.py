"""Machine output: the objects that `--format json` prints, one to a game."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import datetime
from typing import TYPE_CHECKING, Any

from corr.model import clocks
from corr.model.comments import own_comment_text
from corr.model.fingerprints import fingerprint
from corr.model.game import Game, position_after_turn
from corr.render import diagnostics
from corr.rules.catalog import RULES
from corr.rules.position import Position
from corr.verify.document import Verdict
from corr_pgx.dates import format_time
from corr_pgx.model import Comment, Turn, Variation
from corr_pgx.source import Problem

if TYPE_CHECKING:
    from corr.verify.suggestions import Suggestion

JsonObject = dict[str, Any]


def verdict_to_json(verdict: Verdict, meant: Sequence[Suggestion] = ()) -> JsonObject:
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


def game_to_json(verdict: Verdict) -> JsonObject:
    """The verdict, and all that the record holds."""
    game = verdict.require_game()
    record, ending = verdict.require_document().to_record(), game.ending
    return verdict_to_json(verdict) | {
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


def state_to_json(game: Game, now: datetime) -> JsonObject:
    """Who must act, and by when."""
    due = clocks.current_deadline(game)
    return {
        "id": game.identity.id or None,
        "fingerprint": fingerprint(game),
        "to_move": None if game.is_over else game.position.side,
        "since": _time(game.last_timestamp or game.identity.start),
        "deadline": _time(due),
        "due": _time(clocks.current_due_time(game)),
        "overdue": due is not None and now > due,
        "draw_offered": game.has_open_offer,
    }


def _problem(problem: Problem, meant: Sequence[Suggestion]) -> JsonObject:
    return {
        "severity": problem.severity,
        "code": problem.code,
        "line": problem.line,
        "column": problem.column,
        "message": diagnostics.explain_problem(problem),
        "suggestions": [
            {"line": one.location.line, "column": one.location.column, "action": str(one.action)}
            for one in meant
        ],
    }


def _moves(position: Position, turns: Sequence[Turn]) -> list[JsonObject]:
    moves = []
    for turn in turns:
        before, position = position, position_after_turn(position, turn)
        moves.append(
            {
                "number": turn.number,
                "side": turn.side,
                "actions": [str(action) for action in turn.actions],
                "comment": own_comment_text(turn.comments, turn.side),
                "at": _time(turn.at),
                "position": str(position.diagram()),
                "offer": turn.offer,
                "signature": turn.signature or None,
                "annotations": list(turn.glyphs),
                "notes": [_note(before, note) for note in turn.notes],
            }
        )
    return moves


def _note(before: Position, note: Comment | Variation) -> JsonObject:
    if isinstance(note, Comment):
        return _comment(note)
    return {
        "preface": [_comment(comment) for comment in note.preface],
        "moves": _moves(before, note.turns),
    }


def _comment(comment: Comment) -> JsonObject:
    return {"text": comment.text, "commands": [command._asdict() for command in comment.commands]}


def _time(time: datetime | None) -> str | None:
    return format_time(time) if time else None
