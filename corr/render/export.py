"""Makes one document of many games."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, Final

from corr.edit.actor import make_comments
from corr.errors import InvalidError
from corr.model.game import Game
from corr.render import csv_output, json_output
from corr.render.text import format_scoresheet
from corr.storage.filters import FilterResult, GameFilter
from corr.verify.document import Verdict
from corr_pgx import writer

FORMAT_BY_SUFFIX: Final = {
    ".json": "json",
    ".jsonl": "json",
    ".csv": "csv",
    ".svg": "svg",
    ".html": "html",
    ".htm": "html",
    ".txt": "text",
    ".pgx": "pgx",
}


def export_game(
    verdict: Verdict, form: str, selection: GameFilter, turn: int | None
) -> FilterResult[Any]:
    """One game's share of the document. Raises `RefusedError`."""
    if (game := verdict.game) is None:
        raise InvalidError(verdict.errors)
    return selection.apply(
        game, lambda: _svg(game, turn) if form == "svg" else _PARTS[form](verdict)
    )


def build_document(form: str, parts: Iterable[Any]) -> Iterator[str]:
    if form == "html":
        from corr.render import web

        yield from web.render_page(parts)
        return
    if form == "csv":
        yield csv_output.csv_header(csv_output.GAME_COLUMNS)
    for count, piece in enumerate(parts):
        if form == "pgx":
            first, later = piece
            yield f"\n{later}" if count else first
        else:
            yield f"\n\n{piece}" if count and form == "text" else piece


def _pgx(verdict: Verdict) -> tuple[str, str]:
    """As a file's first game, and as a later one: there a title must become a comment."""
    record = verdict.require_document().to_record()
    first = writer.write_record(record)
    if not record.title:
        return first, first
    return first, writer.write_record(
        record._replace(title="", preface=make_comments(record.title) + record.preface)
    )


def _svg(game: Game, turn: int | None) -> str:
    from corr.render import web

    return web.draw_svg(game, turn)


def _page_game(verdict: Verdict) -> object:
    from corr.render import web

    return web.game_page_data(verdict.require_game())


_PARTS: Final[Mapping[str, Callable[[Verdict], object]]] = {
    "json": lambda verdict: json.dumps(json_output.game_to_json(verdict)) + "\n",
    "csv": csv_output.game_csv_row,
    "text": lambda verdict: "\n".join(format_scoresheet(verdict.require_game())) + "\n",
    "pgx": _pgx,
    "html": _page_game,
}
