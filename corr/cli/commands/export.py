"""`corr export`."""

import os
from collections.abc import Callable, Iterator
from datetime import datetime
from functools import partial
from itertools import chain, islice
from typing import Any

import click

from corr.cli import batch, options
from corr.cli.batch import Batch
from corr.cli.commands import notes
from corr.errors import RefusedError
from corr.render import export as render_export
from corr.render.export import SUFFIXES, document
from corr.stats import results
from corr.storage.filters import Pick, Selection, picked
from corr.storage.spool import open_shelf
from corr.verify.document import Verdict

Part = Callable[[Verdict], Pick[Any]]


@click.command()
@options.paths
@click.option(
    "--to",
    "form",
    type=click.Choice(["json", "csv", "svg", "html", "text", "pgx"], case_sensitive=False),
    help="The format. Default: by the extension of OUT.",
)
@options.out
@batch.by_tags_and_play
@click.option("--unique", is_flag=True, help="Each game once, as `corr standings` counts it.")
@click.option(
    "--turn", metavar="N", type=click.IntRange(0), help="For svg: the position after N turns."
)
@notes.option
@options.index
@options.jobs
@options.now()
def export(
    paths: tuple[str, ...],
    form: str | None,
    out: str | None,
    selection: Selection,
    unique: bool,
    turn: int | None,
    notes: bool,
    index: int | None,
    jobs: int | None,
    now: datetime,
) -> None:
    """Write games as a web page, a picture, a table or text.

    html is one file that steps through the games; svg is one position; csv has a row for each
    game; json and pgx lose nothing; text is a scoresheet. An invalid game is named and left out.

    \b
    Example:
      corr export game.pgx -o game.html
    """
    form = form or SUFFIXES.get(os.path.splitext(out or "")[1].lower())
    if form is None:
        raise click.UsageError("Choose a format with --to, or by the extension of -o.")
    if turn is not None and form != "svg":
        raise click.UsageError(
            "--turn picks the position of an svg, and the other formats hold whole games."
        )
    batch = Batch(paths, now, 1 if notes else jobs)
    batch.protect_inputs(out)
    part = partial(
        _part, partial(render_export.part, form=form, selection=selection, turn=turn), notes
    )
    picks = _each_once(batch, part, index) if unique else batch.map(part, index)
    parts = picked(picks, selection, batch.warn)
    head = list(islice(parts, 2))
    if not head:
        batch.report(RefusedError("there is no game to export"))
    elif form == "svg" and len(head) > 1:
        raise click.UsageError("An svg shows one game: pick it with --index or a filter.")
    else:
        batch.publish(document(form, chain(head, parts)), out)
    batch.exit()


def _part(part: Part, with_notes: bool, verdict: Verdict) -> Pick[Any]:
    return part(notes.with_notes(verdict) if with_notes else verdict)


def _each_once(batch: Batch, part: Part, index: int | None) -> Iterator[Pick[Any]]:
    found = batch.map(partial(results.with_result, part), index)
    with open_shelf() as shelf:
        for _, pick in results.counted_once(found, shelf, batch.report, batch.warn):
            yield pick
