"""`corr sync`."""

from datetime import date, timedelta
from typing import NoReturn

import click

from corr.cli import mail_options, options, output, unattended
from corr.cli.save_report import may_share_variations
from corr.cli.sync_report import report_sync, show_fetch_progress
from corr.edit.actor import Actor
from corr.errors import RefusedError
from corr.model.localtime import format_local
from corr.model.timecontrol import format_duration
from corr.sync import Sync
from corr_pgx.dates import parse_time


def _parse_day(typed: str) -> date:
    time = parse_time(typed)
    if time is None:
        raise click.BadParameter(f"{typed!r} is not a date, which looks like 2026-03-31")
    return time.date()


@click.command()
@click.option(
    "--every",
    metavar="TIME",
    type=options.parse_duration_option,
    help="Keep running, and sync this often, as in 10m. Ctrl-C stops it.",
)
@click.option("--quiet", "-q", is_flag=True, help="Print only news, as for cron.")
@click.option(
    "--since",
    metavar="DATE",
    type=_parse_day,
    help="Also look at mail from this day on. The first sync goes back 60 days.",
)
@options.annotations
@options.actor()
def sync(every: timedelta | None, quiet: bool, since: date | None, actor: Actor) -> None:
    """Fetch new moves, send queued ones, and pull and push.

    It plays the answers that you gave to `corr if`, referees your tournaments, and never asks. What
    it cannot settle waits for `corr next`. It reads every folder but Drafts, and marks, moves and
    deletes nothing.

    \b
    Example:
      corr sync --every 10m
    """
    if every is not None:
        _sync_repeatedly(every, actor, since, is_quiet=quiet)
    news = prepare_sync(actor, may_ask=False, since=since).run()
    has_news = report_sync(news, is_quiet=quiet)
    if not (quiet or has_news or output.list_failures()):
        output.echo("Nothing new.")
    output.exit_if_failed()


def _sync_repeatedly(
    every: timedelta, actor: Actor, since: date | None, *, is_quiet: bool
) -> NoReturn:
    if not every:
        raise click.BadParameter("the least is 1m", param_hint="--every")
    options.require_home(with_games=True)
    if not is_quiet:
        output.echo(f"Syncing every {format_duration(every)}. Ctrl-C stops it.")

    def run() -> None:
        nonlocal since
        output.list_failures().clear()
        current = options.with_current_time(actor)
        news = prepare_sync(current, may_ask=False, since=since).run()
        has_news = report_sync(news, is_quiet=is_quiet)
        time = format_local(current.at, current.at)
        if output.list_failures():
            output.echo_err(f"That was at {time}. The next run tries again.")
            return
        since = None
        if has_news and not is_quiet:
            output.echo(f"Synced at {time}.")

    unattended.repeat(run, every)


def prepare_sync(actor: Actor, *, may_ask: bool, since: date | None = None) -> Sync:
    """Return a `Sync` for the user. `may_ask` allows questions, as for a password."""
    home = options.require_home(with_games=True)
    if not actor.who:
        raise RefusedError("this needs to know who you are: run `corr init`")
    annotations = options.was_given("annotations")
    return Sync(
        actor,
        mail_options.resolve_send_options(home, annotations=annotations, may_ask=may_ask),
        output.report_failure,
        dates_pasted_text=options.was_given("now"),
        since=since,
        on_progress=show_fetch_progress,
        is_at_terminal=may_ask and output.is_interactive(),
        answers_unasked=not may_ask,
        may_share=may_share_variations if may_ask else lambda _variations: annotations,
    )
