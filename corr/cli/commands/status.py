"""`corr status`: listing games by how urgently they need the player."""

import os
from contextlib import suppress
from datetime import date, datetime, timedelta
from functools import partial
from typing import Final

import click

from corr.cli import options, output
from corr.cli.batch import Batch
from corr.cli.options import PATH, expand_paths
from corr.errors import CorrError
from corr.model import players
from corr.model.players import PlayerRef
from corr.player.games import add_mail_delays, get_delivery, require_games_folder
from corr.player.lookup import list_short_names
from corr.render.diagnostics import explain_error
from corr.render.status import StatusRow, build_status_row, format_status_table
from corr.render.terminal import pluralise
from corr.settings.home import Home
from corr.storage.paths import ignore_error, walk_records
from corr.system import relative_path
from corr.tournament.model import Tournament, is_tournament_folder, load_tournament
from corr.verify.document import Verdict
from corr_pgx.dates import format_time
from corr_pgx.model import IN_PLAY

_RECENT: Final = timedelta(days=7)


@click.command()
@click.argument("paths", metavar="[PATH]...", nargs=-1, type=PATH, callback=expand_paths)
@click.option(
    "--due",
    metavar="TIME",
    type=options.parse_duration_option,
    help="Only turns due this soon, as in 24h, or not sent.",
)
@click.option(
    "--all", "show_all", is_flag=True, help="Also list old games, and all of a refereed tournament."
)
@options.output_format("text", "json")
@options.who
@options.now()
def status(
    paths: tuple[str, ...],
    due: timedelta | None,
    show_all: bool,
    form: str,
    who: PlayerRef | None,
    now: datetime,
) -> None:
    """List games with whose turn it is, the most urgent first.

    What you have not sent leads the list, and then your turns. With no PATH, the games in your
    games folder, or else below this one. Other commands take the name in the last column.

    \b
    Example:
      corr status --due 24h
    """
    home = options.current_home()
    who = who or next(options.list_git_users(paths[0] if paths else os.curdir), None)
    if due is not None and not who:
        raise click.UsageError("--due is about your own turns: give --as, or run `corr init`.")
    if not paths and home.settings.games:
        require_games_folder(home)
        if not _has_records(home.settings.games):
            if not _print_mail_without_game(home, form) and due is None and form != "json":
                output.echo("No games yet: `corr invite` starts one.")
            return
        paths = (home.settings.games,)
    paths = paths or (os.curdir,)

    if home.exists:
        jobs = 1  # The journal cannot be shared with worker processes.
        build_row = partial(_build_row_from_journal, home=home, who=who, now=now)
    else:
        jobs = None
        build_row = partial(build_status_row, who=who, now=now)
    batch = Batch(paths, now, jobs)
    rows = [row for _, row in batch.map(build_row)]

    if not all(row.data["valid"] for row in rows):
        output.mark_failed()
    if due is not None:
        rows = [row for row in rows if _may_be_due(row, now + due)]
    is_games_folder = _is_games_folder(paths, home)
    if form == "json":
        for row in rows:
            output.echo_json(row.data)
    else:
        oldest = now.date() - _RECENT if is_games_folder and not show_all else date.min
        refereed = _find_refereed(rows) if is_games_folder and due is None else {}
        listed = [row for row in rows if row.is_yours or row.problem or row.folder not in refereed]
        _print_table(rows if show_all else listed, home, who, oldest)
        for folder, tournament in refereed.items():
            output.echo(_summarise_tournament(folder, tournament, rows, home))
    if is_games_folder:
        _print_mail_without_game(home, form)


def _is_games_folder(paths: tuple[str, ...], home: Home) -> bool:
    folder = home.settings.games
    return bool(folder) and list(map(os.path.realpath, paths)) == [os.path.realpath(folder)]


def _has_records(folder: str) -> bool:
    return any(walk_records(folder, ignore_error)) and os.path.exists(folder)


def _build_row_from_journal(
    verdict: Verdict, home: Home, who: PlayerRef | None, now: datetime
) -> StatusRow:
    """Build a game's row, including what the journal knows about its mail."""
    game = verdict.game
    if game is None:
        return build_status_row(verdict, who, now)
    own_side = players.find_unique_side(game.tags, who)
    # With no player named, both sides may share this home: show what either has not sent.
    delivery = get_delivery(home, verdict.source.file, game, own_side if who else game.last_actor)
    # The user's own time is by the record, which is all that a claim will go by.
    if not (delivery.error or game.is_turn_of(own_side)):
        game = add_mail_delays(home, game)
    return build_status_row(
        verdict, who, now, unsent=delivery.unsent, waiting=delivery.waiting, delayed=game
    )


def _may_be_due(row: StatusRow, deadline: datetime) -> bool:
    """Return whether the player must move by `deadline`, or send. If it is invalid, they may."""
    data = row.data
    if not data["valid"] or data["unsent"]:
        return True
    return bool(data["your_turn"] and data["due"] and data["due"] <= format_time(deadline))


def _print_table(rows: list[StatusRow], home: Home, who: PlayerRef | None, oldest: date) -> None:
    """Print the rows, the most urgent first. Those that ended before `oldest` are only counted."""
    shown = [row for row in rows if row.ended is None or row.ended >= oldest]
    shown.sort(key=lambda row: row.urgency)
    if shown:
        short_names = list_short_names(home, who)
        output.echo(*format_status_table(shown, [_name_game(row, short_names) for row in shown]))
    if any(row.data.get("unsent") or row.data.get("waiting") for row in shown):
        output.echo("`corr next` sends what is not sent, and shows the mail that is waiting.")
    if old := len(rows) - len(shown):
        output.echo(
            f"{pluralise(old, 'game')} ended over a week ago: `corr status --all` lists all."
        )


def _find_refereed(rows: list[StatusRow]) -> dict[str, Tournament]:
    """Return the refereed tournaments that these games are in, by their folders."""
    refereed = {}
    for folder in filter(is_tournament_folder, dict.fromkeys(row.folder for row in rows)):
        with suppress(CorrError):  # `sync` reports a damaged tournament.
            tournament = load_tournament(folder)
            if tournament.referee:
                refereed[folder] = tournament
    return refereed


def _summarise_tournament(
    folder: str, tournament: Tournament, rows: list[StatusRow], home: Home
) -> str:
    """Return the one line that stands for a refereed tournament's games."""
    from corr.exchange.peers import open_journal
    from corr.referee.event import Event

    event = Event(folder, tournament, open_journal(home))
    in_play = sum(row.folder == folder and row.data["result"] == IN_PLAY for row in rows)
    facts = [f"{pluralise(in_play, 'game')} in play"]
    if swiss := tournament.swiss:
        facts.insert(0, f"round {swiss.rounds_paired} of {swiss.rounds}")
    obstacles = event.journal.list_notices(event.token, "problem")
    waiting = len(event.list_texts()) + len(event.list_pending()) + len(obstacles)
    if not event.is_refereed_here:
        facts.append("refereed elsewhere")
    elif waiting:
        facts.append(f"{pluralise(waiting, 'thing')} for you in `corr next`")
    return f"Tournament {os.path.relpath(folder, home.settings.games)}: {', '.join(facts)}."


def _name_game(row: StatusRow, short_names: dict[str, str]) -> str:
    file = str(row.data["file"])
    if row.data["index"] != 1:
        return f"{file} --index {row.data['index']}"
    if name := short_names.get(os.path.realpath(file)):
        return name
    return min(file, relative_path(file), key=len)


def _print_mail_without_game(home: Home, form: str) -> bool:
    """Print a line for each held message that has no usable game. Return whether there is any."""
    from corr.exchange.journal import JournalError, Reason
    from corr.exchange.peers import open_journal

    explanations: dict[str, str] = {
        Reason.MISSING_FILE: "whose file is missing: put it back, or run `corr next`",
        Reason.UNUSABLE_FILE: "whose file cannot be changed: `corr sync` says why",
    }
    try:
        pending = open_journal(home).list_pending()
    except JournalError as error:
        output.echo_err(f"warning: {explain_error(error)}")
        return True
    lines = []
    for mail in pending:
        if not mail.move:
            explanation = explanations.get(mail.reason, "which is new: run `corr next`")
            sender = mail.sender or "no address"
            lines.append(f"A mail from {sender} waits for game {mail.game}, {explanation}.")
    echo = output.echo_err if form == "json" else output.echo
    echo(*dict.fromkeys(lines))
    return bool(lines)
