"""`corr export` and `board`: writing games in other formats, and opening one as a web page."""

import hashlib
import os
from collections.abc import Callable, Iterator
from dataclasses import replace
from datetime import datetime
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Final, TypeVar

import click

from corr.cli import options, output
from corr.cli.batch import Batch, aliases_option, all_filters, annotations_option
from corr.edit.actor import Actor
from corr.edit.tags import make_study_copy
from corr.errors import InvalidError, RefusedError
from corr.model.game import Game
from corr.notebook import Notebook, embed_notes
from corr.render import web
from corr.render.export import FORMAT_BY_SUFFIX, build_document, render_game
from corr.render.terminal import pluralise
from corr.stats.aliases import Aliases
from corr.stats.copies import unique_games
from corr.storage.archive import FilterResult, GameFilter, selected_values
from corr.storage.paths import STDIN
from corr.storage.write import make_folder
from corr.system import quote_command
from corr.verify.document import Verdict, report_to

T = TypeVar("T")

# A browser that is packaged as a snap can read neither /tmp nor a hidden folder.
_PAGES_FOLDER: Final = "corr-boards"

_notes_option: Final = click.option(
    "--notes", is_flag=True, help="Add your private notes, as comments and variations."
)


@click.command()
@options.paths
@click.option(
    "--to",
    "form",
    type=click.Choice(["json", "csv", "svg", "html", "text", "pgx", "site"], case_sensitive=False),
    help="The format. Default: by the extension of OUT.",
)
@options.out
@aliases_option
@all_filters
@click.option("--unique", is_flag=True, help="Each game once, as `corr standings` counts it.")
@click.option(
    "--turn", metavar="N", type=click.IntRange(0), help="For svg: the position after N turns."
)
@annotations_option
@_notes_option
@options.index
@options.jobs
@options.now()
def export(
    paths: tuple[str, ...],
    form: str | None,
    out: str | None,
    aliases: Aliases,
    selection: GameFilter,
    unique: bool,
    turn: int | None,
    annotations: bool,
    notes: bool,
    index: int | None,
    jobs: int | None,
    now: datetime,
) -> None:
    """Write games as a web page, a website, a picture or a table.

    html is one file that steps through the games; svg is one position; csv has a row for each
    game; json and pgx lose nothing; text is a scoresheet. site fills the folder OUT with a
    club's tables, ratings and games: from a folder, only tournaments and games with an Event. An
    invalid game is named and left out.

    \b
    Example:
      corr export game.pgx -o game.html
    """
    if not form and out:
        suffix = os.path.splitext(out)[1]
        form = FORMAT_BY_SUFFIX.get(suffix.lower())
    if form is None:
        raise click.UsageError("Choose a format with --to, or by the extension of -o.")
    if turn is not None and form != "svg":
        raise click.UsageError(
            "--turn picks the position of an svg, and the other formats hold whole games."
        )
    if form == "site":
        if notes or index:
            raise click.UsageError("A site is public and whole: leave out --notes and --index.")
        batch = Batch(paths, now, jobs)
        _export_site(batch, paths, out, selection, aliases, annotations=annotations)
        return

    batch = Batch(paths, now, 1 if notes else jobs, out)
    export_game = partial(_export_game, form, turn, selection, aliases, with_notes=notes)
    if unique:
        exported = _map_unique_games(batch, export_game, index, aliases)
    else:
        exported = (part for _, part in batch.map(export_game, index))
    parts = selected_values(exported, selection, batch.warn)
    # Two parts are enough to tell no game, one game and several apart.
    head = list(islice(parts, 2))
    if not head:
        batch.report(RefusedError("there is no game to export"))
    elif form == "svg" and len(head) > 1:
        raise click.UsageError("An svg shows one game: pick it with --index or a filter.")
    else:
        batch.write_document(build_document(form, chain(head, parts)))


def _export_game(
    form: str,
    turn: int | None,
    selection: GameFilter,
    aliases: Aliases,
    verdict: Verdict,
    *,
    with_notes: bool,
) -> FilterResult[object]:
    if verdict.game is None:
        raise InvalidError(verdict.errors)
    if with_notes:
        game = _add_private_notes(verdict)
        verdict = replace(verdict, game=make_study_copy(game) if form == "pgx" else game)
    # The signatures of a record cover its players' names.
    if not (form == "pgx" and verdict.require_game().is_signed):
        verdict = aliases.apply(verdict)
    return selection.apply(verdict.require_game(), partial(render_game, verdict, form, turn))


def _add_private_notes(verdict: Verdict) -> Game:
    game = verdict.require_game()
    page = Notebook(options.current_home()).read(game, verdict.source.file)
    return embed_notes(game, page.notes)


def _map_unique_games(
    batch: Batch, function: Callable[[Verdict], T], index: int | None, aliases: Aliases
) -> Iterator[T]:
    map_games = partial(batch.map, index=index)
    report = report_to(batch.report, batch.warn)
    with unique_games(map_games, function, batch.report, report, aliases=aliases) as games:
        for _, value in games:
            yield value


def _export_site(
    batch: Batch,
    paths: tuple[str, ...],
    out: str | None,
    selection: GameFilter,
    aliases: Aliases,
    *,
    annotations: bool,
) -> None:
    from corr.cli.commands.stats import warn_of_shared_addresses
    from corr.tournament import site

    if out is None or out == STDIN:
        raise click.UsageError("A site is several files: name their folder with -o.")
    select = partial(site.select_for_site, selection, aliases, set(map(os.path.abspath, paths)))
    checks = batch.open_checks()
    with checks.read(batch.map, select, aliases) as unique:
        games = site.keep_public_games(unique, checks, batch.warn)
        published = site.find_published_games(out)
        pages = site.build_site(
            games, checks, published, selection, batch.warn, annotations=annotations
        )
    warn_of_shared_addresses([result for result, _ in games])
    removed = site.write_site(out, pages)
    output.echo(f"Wrote {pluralise(len(pages), 'page')}. Open {os.path.join(out, site.INDEX)}")
    output.echo(*(f"Removed {path}, which the site no longer has." for path in removed))


@click.command()
@options.optional_file
@options.output_file("Only save the page, as this file.")
@_notes_option
@options.index
@options.actor(signs=False)
def board(file: str | None, out: str | None, notes: bool, index: int | None, actor: Actor) -> None:
    """Open a board that you can move on, in your browser.

    The page is one file that needs no network, and is saved in ~/corr-boards. It changes no game:
    it gives you the command that plays your turn. With no FILE it is the page that mails link to,
    for any static host: see --board-url in `corr send`.

    \b
    Example:
      corr board game.pgx -o game.html
    """
    import webbrowser

    batch = Batch((file,) if file else (), actor.at, out=out)
    if file:
        verdict = options.load_with_warnings(file, actor.at, index)
        game = _add_private_notes(verdict) if notes else verdict.require_game()
        page_data = web.game_page_data(game)
        # Only a game that has a file to itself can be played on.
        if file != STDIN and index is None:
            page_data["path"] = quote_command(os.path.abspath(file))
            if side := actor.named_side(game):
                page_data["reader"] = side
        page = web.render_page([page_data])
    else:
        page = web.render_page([], "board.html")
    if out is not None:
        batch.write_document(page)
        return
    path = _choose_page_path(file)
    Batch((), actor.at, out=str(path)).write_document(page)
    if webbrowser.open(path.as_uri()):
        output.echo(f"Opened {path}")
    else:
        output.echo(f"No browser was found. The page is {path}")


def _choose_page_path(file: str | None) -> Path:
    """A game's page has the same path each time, in a private folder."""
    folder = Path.home().absolute() / _PAGES_FOLDER
    make_folder(folder, private=True)
    if file is None:
        return folder / "board.html"
    digest = hashlib.sha256(os.fsencode(os.path.abspath(file))).hexdigest()
    return folder / f"{Path(file).stem.lstrip('.-')[:40] or 'game'}-{digest[:6]}.html"
