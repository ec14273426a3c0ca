"""Makes one document of many games."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, Final

from corr.edit.actor import comments
from corr.errors import InvalidError
from corr.model.game import Game
from corr.render import csv_output, json_output, text
from corr.storage.filters import Pick, Selection
from corr.verify.document import Verdict
from corr_pgx import writer

SUFFIXES: Final = {
    ".json": "json",
    ".jsonl": "json",
    ".csv": "csv",
    ".svg": "svg",
    ".html": "html",
    ".htm": "html",
    ".txt": "text",
    ".pgx": "pgx",
}


def part(verdict: Verdict, form: str, selection: Selection, turn: int | None) -> Pick[Any]:
    """One game's share of the document. Raises `RefusedError`."""
    if (game := verdict.game) is None:
        raise InvalidError(verdict.errors)
    return selection.pick(
        game, lambda: _svg(game, turn) if form == "svg" else _PARTS[form](verdict)
    )


def document(form: str, parts: Iterable[Any]) -> Iterator[str]:
    if form == "html":
        from corr.render import web

        yield from web.write(parts)
        return
    if form == "csv":
        yield csv_output.headings(csv_output.GAME_HEADINGS)
    for count, piece in enumerate(parts):
        if form == "pgx":
            first, later = piece
            yield f"\n{later}" if count else first
        else:
            yield f"\n\n{piece}" if count and form == "text" else piece


def _pgx(verdict: Verdict) -> tuple[str, str]:
    """As a file's first game, and as a later one: there a title must become a comment."""
    record = verdict.require_document().to_record()
    first = writer.write(record)
    if not record.title:
        return first, first
    return first, writer.write(
        record._replace(title="", preface=comments(record.title) + record.preface)
    )


def _svg(game: Game, turn: int | None) -> str:
    from corr.render import web

    return web.draw(game, turn)


def _page_game(verdict: Verdict) -> object:
    from corr.render import web

    return web.page_game(verdict.require_game())


_PARTS: Final[Mapping[str, Callable[[Verdict], object]]] = {
    "json": lambda verdict: json.dumps(json_output.of_game(verdict)) + "\n",
    "csv": csv_output.game_row,
    "text": lambda verdict: "\n".join(text.scoresheet(verdict.require_game())) + "\n",
    "pgx": _pgx,
    "html": _page_game,
}
