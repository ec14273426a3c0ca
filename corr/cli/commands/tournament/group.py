"""`corr tournament`: dealing, checking, and changing the field."""

import os
from datetime import datetime

import click

from corr.cli import options, output
from corr.cli.commands.tournament import mail, shared, swiss
from corr.cli.options import PATH
from corr.cli.output import Failures
from corr.cli.submit import commit_and_report, report_default_opening, report_encoding_change
from corr.edit.new_game import Terms
from corr.errors import RefusedError
from corr.git.commit import is_committed
from corr.model.players import parse_player
from corr.render.terminal import align_columns, pluralise
from corr.render.text import describe_last_move, describe_result
from corr.rules.catalog import RULES
from corr.storage.paths import TOURNAMENT_FILE
from corr.tournament import director, roster, rounds
from corr.tournament.model import is_tournament_folder, load_tournament
from corr.tournament.roster import Roster
from corr.tournament.rounds import (
    plan_first_swiss_round,
    plan_round_robin,
    replace_player,
    write_games,
)


def _director(_context: click.Context, _option: click.Parameter, typed: str | None) -> str | None:
    if typed is None:
        return None
    if not (director := parse_player(typed)).address:
        raise click.BadParameter('a director needs an address, as in "Tess <td@example.org>"')
    return (
        director.address
        if director.name == director.address
        else f"{director.name} <{director.address}>"
    )


@click.group()
def tournament() -> None:
    """Run a round robin or a Swiss from a folder.

    \b
    Example:
      corr tournament check league
    """


@tournament.command()
@shared.directory_argument
@click.argument("game", metavar="GAME", type=options.GAME)
@click.option(
    "--player", "typed", metavar="PLAYER", multiple=True, help='"Name <address>"; once for each.'
)
@click.option(
    "--roster",
    "roster_file",
    metavar="FILE",
    type=PATH,
    help="The players, as lines or CSV.",
)
@click.option(
    "--cycles",
    metavar="N",
    type=click.IntRange(1, 100),
    help="Each pair meets N times, with colours alternating. Two players make a match.",
)
@click.option("--double", is_flag=True, help="The same as --cycles 2.")
@click.option(
    "--swiss",
    "rounds",
    metavar="ROUNDS",
    type=click.IntRange(1, 99),
    help="A Swiss of so many rounds, and not a round robin.",
)
@click.option(
    "--director",
    metavar="PLAYER",
    callback=_director,
    help='"Name <address>", who gets a copy of each mail.',
)
@click.option("--dry-run", is_flag=True, help="Show how the roster is read, and write nothing.")
@options.terms
@options.now()
@options.commit
def new(
    directory: str,
    typed: tuple[str, ...],
    roster_file: str | None,
    cycles: int | None,
    double: bool,
    rounds: int | None,
    dry_run: bool,
    terms: Terms,
    now: datetime,
    commit: bool,
) -> None:
    """Pair the players, and write a record for each game.

    A roster is lines of "Name <address>", or a table with names and addresses, as a form or a
    spreadsheet saves it in CSV. A round robin is dealt whole. Of a Swiss this deals the first
    round, in the order of the column "rating" if there is one, and `pair` deals the next.

    \b
    Example:
      corr tournament new league phalanx --roster players.csv --time-control 3d
    """
    if bool(typed) == bool(roster_file):
        raise click.UsageError("Name the players with --player, or with --roster, but not both.")
    if double and cycles not in (None, 2):
        raise click.UsageError("--double is --cycles 2: give one of them.")
    if rounds and (double or cycles):
        raise click.UsageError("In a Swiss no pair meets twice: leave out --cycles and --double.")
    entered = Roster([*map(parse_player, typed)], [], [])
    if roster_file:
        entered = roster.read_roster(roster_file, by_rating=bool(rounds))
    players = entered.players
    output.echo_err(*entered.notices, *roster.shared_address_warnings(players))
    if rounds:
        deal = plan_first_swiss_round(directory, terms, players, now, rounds)
        if rounds > (most := len(players) - 1 + len(players) % 2):
            output.echo_err(
                f"warning: {len(players)} players can fill only {pluralise(most, 'round')}."
            )
    else:
        deal = plan_round_robin(directory, terms, players, now, cycles or 1 + double)
    pairings, listing = deal.tournament.pairings, os.path.join(directory, TOURNAMENT_FILE)
    if dry_run:
        rows = [(str(n), one.name, one.address) for n, one in enumerate(players, 1)]
        output.echo(*entered.columns, *align_columns([("", "Name", "Address"), *rows], right=(0,)))
        span = f"the first of {rounds} rounds" if rounds else pluralise(pairings[-1].round, "round")
        output.echo(
            f"That makes {pluralise(len(pairings), 'game')} in {span}. Nothing was written."
        )
        return
    is_uncommitted = commit and is_tournament_folder(directory) and not is_committed(listing)
    write_games(directory, deal, replacing=deal.tournament if is_uncommitted else None)
    shared.show_pairings(directory, pairings)
    shared.show_bye(deal.tournament)
    report_default_opening(RULES[terms.game], terms)
    for pairing in pairings if commit else ():
        if not is_committed(file := os.path.join(directory, pairing.file)):
            commit_and_report(file, f"Deal {pairing}", now)
    if commit:
        commit_and_report(listing, "Record the pairings", now)


@tournament.command()
@shared.directory_argument
@options.output_format("text", "json")
@options.now()
def check(directory: str, form: str, now: datetime) -> None:
    """Check the games against the pairings, and list who is overdue.

    \b
    Example:
      corr tournament check league
    """
    failures = Failures()
    shared.print_check(directory, now, failures, form)
    failures.exit()


@tournament.command()
@shared.directory_argument
@click.argument("name")
@click.option("--annul", is_flag=True, help="Also take all their games out of the table.")
@options.comment
@options.now()
@options.commit
def withdraw(
    directory: str, name: str, annul: bool, comment: str | None, now: datetime, commit: bool
) -> None:
    """Forfeit a player's unfinished games. In a Swiss, pair them no more.

    \b
    Example:
      corr tournament withdraw league Dee
    """
    failures, forfeited = Failures(), 0
    before, listing = load_tournament(directory), os.path.join(directory, TOURNAMENT_FILE)
    name = before.find_player(name).name
    if before.swiss and annul:
        raise RefusedError(
            "a Swiss is paired by its results, so none is annulled: leave out --annul"
        )
    if before.swiss:
        rounds.withdraw_swiss_player(directory, name)
    for done in director.forfeit_unfinished_games(directory, name, now, comment, failures.report):
        file, forfeited = done.after.file, forfeited + 1
        report_encoding_change(done)
        output.echo(f"{file}: {describe_result(done.after.game)}")
        if commit:
            commit_and_report(file, describe_last_move(done.after.game), now)
    output.echo(f"{pluralise(forfeited, 'game')} forfeited.")
    if annul:
        director.annul_games(directory, name)
        output.echo(f"All games of {name} are annulled, and out of the table.")
    elif before.swiss:
        output.echo(f"{name} is paired no more, unless you add them again.")
    if commit and (annul or before.swiss) and not is_committed(listing):
        commit_and_report(
            listing, f"Annul the games of {name}" if annul else f"Withdraw {name}", now
        )
    if forfeited:
        output.echo_err(shared.send_advice(directory))
    failures.exit()


@tournament.command()
@shared.directory_argument
@click.argument("old")
@click.argument("newcomer", metavar="NEW")
@shared.player_key_option
@options.now()
@options.commit
def replace(
    directory: str, old: str, newcomer: str, key: str | None, now: datetime, commit: bool
) -> None:
    """Give a player's place to another.

    Each game in which OLD has not moved is dealt anew, with a new clock. Its old record is ruled
    void, and kept beside it.

    \b
    Example:
      corr tournament replace league Dee "Eli <eli@example.org>"
    """
    player = shared.read_new_player(newcomer, key)
    old = load_tournament(directory).find_player(old).name
    done = replace_player(directory, old, player, now)
    after = load_tournament(directory)
    output.echo_err(*roster.shared_address_warnings(after.players))
    shared.show_pairings(directory, done.new_pairings)
    for game in (document.game for document in done.old_records if document.game.turns):
        output.echo_err(
            f"note: {game.name_of(game.turns[0].side)} must play {game.turns[0]} again."
        )
    if kept := sum(bool(pairing.side_of(old)) for pairing in after.pairings):
        output.echo_err(
            f"note: {old} keeps {pluralise(kept, 'game')}, having moved there. "
            "`corr tournament withdraw` forfeits or annuls what is left."
        )
    output.echo_err(shared.send_advice(directory))
    if commit:
        shared.commit_tournament(directory, done.files, f"Replace {old} by {player.name}", now)


for command in (
    *(mail.send, mail.remind, mail.collect),
    *(swiss.pair, swiss.add),
):
    tournament.add_command(command)
