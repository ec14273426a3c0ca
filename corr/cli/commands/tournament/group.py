"""The `corr tournament` group, with its commands `new`, `check`, `withdraw` and `replace`.

The others are in `referee`, `results` and `swiss`, and are added at the end of this file.
"""

import os
from collections.abc import Sequence
from datetime import datetime

import click

from corr.cli import options, output
from corr.cli.commands.tournament import referee, results, shared, swiss
from corr.cli.options import PATH
from corr.cli.output import show_waiting
from corr.cli.save_report import commit_and_report
from corr.cli.submit import report_default_opening
from corr.cli.unattended import advise_on_running
from corr.edit.new_game import Terms
from corr.errors import RefusedError
from corr.exchange.peers import open_journal
from corr.git.commit import is_committed
from corr.model.players import parse_player
from corr.referee.event import Event, appoint_referee
from corr.referee.recovery import remember_tournament
from corr.render.terminal import align_columns, pluralise
from corr.render.text import describe_last_move
from corr.rules.catalog import RULES
from corr.storage.paths import TOURNAMENT_FILE
from corr.tournament import director, roster, rounds
from corr.tournament.model import Pairing, is_tournament_folder, load_tournament
from corr.tournament.swiss import plan_first_swiss_round


@click.group()
def tournament() -> None:
    """Run a round robin or a Swiss from a folder.

    \b
    Example:
      corr tournament check league
    """


def _parse_director(typed: str) -> str:
    """Return the director as "Name <address>", or as a bare address if no name was given."""
    person = parse_player(typed)
    if not person.address:
        raise click.BadParameter('a director needs an address, as in "Tess <td@example.org>"')
    if person.name == person.address:
        return person.address
    return f"{person.name} <{person.address}>"


@tournament.command()
@shared.directory_argument
@click.argument("game", metavar="GAME", type=options.GAME)
@click.option(
    "--player",
    "typed_players",
    metavar="PLAYER",
    multiple=True,
    help='"Name <address>"; once for each.',
)
@click.option(
    "--roster", "roster_file", metavar="FILE", type=PATH, help="The players, as lines or CSV."
)
@options.encoding("the roster")
@click.option(
    "--cycles",
    metavar="N",
    type=click.IntRange(1, 100),
    help="Each pair meets N times, with colours alternating. Two players make a match.",
)
@click.option(
    "--swiss",
    "swiss_rounds",
    metavar="ROUNDS",
    type=click.IntRange(1, 99),
    help="Run a Swiss of this many rounds instead of a round robin.",
)
@click.option(
    "--director",
    metavar="PLAYER",
    type=_parse_director,
    help='"Name <address>", who makes the rulings.',
)
@click.option(
    "--referee",
    "is_refereed",
    is_flag=True,
    help="Let `corr sync` on this computer run it: every move goes through your mailbox.",
)
@click.option("--dry-run", is_flag=True, help="Show how the roster is read, and write nothing.")
@options.terms
@options.now()
@options.commit
def new(
    directory: str,
    typed_players: tuple[str, ...],
    roster_file: str | None,
    encoding: str | None,
    cycles: int | None,
    swiss_rounds: int | None,
    is_refereed: bool,
    dry_run: bool,
    terms: Terms,
    now: datetime,
    commit: bool,
) -> None:
    """Pair the players, and write a record for each game.

    A roster is lines of "Name <address>", or a table as a form or a spreadsheet saves it in CSV,
    with names and perhaps addresses and ratings. A round robin is paired whole. Of a Swiss this
    pairs the first round, in the order of the ratings, and `pair` makes the next.

    \b
    Example:
      corr tournament new league phalanx --roster players.csv --time-control 3d
    """
    if swiss_rounds and cycles:
        raise click.UsageError("In a Swiss no pair meets twice: leave out --cycles.")
    entrants = _read_entrants(typed_players, roster_file, encoding, by_rating=bool(swiss_rounds))
    players = entrants.players
    if is_refereed:
        terms = referee.prepare_terms(directory, terms, players)
    output.echo_notices(*entrants.notices, *roster.shared_address_warnings(players))

    if swiss_rounds:
        with show_waiting("Pairing"):
            plan = plan_first_swiss_round(directory, terms, players, now, swiss_rounds)
        _warn_if_too_many_rounds(swiss_rounds, len(players))
    else:
        plan = rounds.plan_round_robin(directory, terms, players, now, cycles or 1)
    ratings = {name: round(rating) for name, rating in entrants.ratings.items()}
    plan = plan._replace(tournament=plan.tournament._replace(ratings=ratings))
    pairings = plan.tournament.pairings
    if dry_run:
        _show_dry_run(entrants, pairings, swiss_rounds)
        return

    if is_refereed:
        home = options.current_home()
        appointed = appoint_referee(open_journal(home), home.settings)
        plan = plan._replace(tournament=plan.tournament._replace(referee=appointed))

    # If an earlier run wrote this tournament but did not commit it, running again finishes the job.
    replacing = None
    tournament_file = os.path.join(directory, TOURNAMENT_FILE)
    if commit and is_tournament_folder(directory) and not is_committed(tournament_file):
        replacing = plan.tournament
    rounds.write_games(directory, plan, replacing=replacing)
    shared.show_pairings(plan.tournament, pairings, directory)
    report_default_opening(RULES[terms.game], terms)
    if is_refereed:
        remember_tournament(Event(directory, plan.tournament, open_journal(options.current_home())))
        output.echo_err(
            "`corr sync` now mails the players and runs it. Leave this running:",
            *advise_on_running(options.current_home().settings),
        )
    elif not all(player.address for player in players):
        shared.advise_on_new_games(directory)
    if commit:
        _commit_new_games(directory, pairings, now)
        commit_and_report(tournament_file, "Record the pairings", now)


def _read_entrants(
    typed: Sequence[str], roster_file: str | None, encoding: str | None, *, by_rating: bool
) -> roster.Roster:
    if bool(typed) == bool(roster_file):
        raise click.UsageError("Name the players with --player, or with --roster, but not both.")
    if roster_file:
        return roster.read_roster(roster_file, by_rating=by_rating, encoding=encoding)
    if encoding:
        raise click.UsageError("--encoding is that of the --roster file.")
    return roster.Roster(list(map(parse_player, typed)), [], [], {})


def _warn_if_too_many_rounds(swiss_rounds: int, player_count: int) -> None:
    # Each player can meet each other once. In an odd field, each can also have one bye.
    max_rounds = player_count - 1 + player_count % 2
    if swiss_rounds > max_rounds:
        output.echo_err(
            f"warning: {player_count} players can fill only {pluralise(max_rounds, 'round')}."
        )


def _show_dry_run(
    entrants: roster.Roster, pairings: Sequence[Pairing], swiss_rounds: int | None
) -> None:
    rows = [["", "Name", "Address", "Rating"]]
    for number, player in enumerate(entrants.players, 1):
        rating = entrants.ratings.get(player.name)
        rows.append([str(number), player.name, player.address, f"{rating:g}" if rating else "-"])
    if not entrants.ratings:
        rows = [row[:-1] for row in rows]
    if not any(player.address for player in entrants.players):
        rows = [[*row[:2], *row[3:]] for row in rows]
    output.echo(*entrants.columns, *align_columns(rows, right=(0,)))
    if swiss_rounds:
        span = f"the first of {swiss_rounds} rounds"
    else:
        span = pluralise(pairings[-1].round, "round")
    output.echo(f"That makes {pluralise(len(pairings), 'game')} in {span}. Nothing was written.")


def _commit_new_games(directory: str, pairings: Sequence[Pairing], now: datetime) -> None:
    for pairing in pairings:
        file = os.path.join(directory, pairing.file)
        if not is_committed(file):
            commit_and_report(file, f"Create {pairing}", now)


@tournament.command()
@shared.directory_argument
@options.output_format("text", "json")
@options.now()
def check(directory: str, form: str, now: datetime) -> None:
    """Check the games against the pairings, and list the present round and who is overdue.

    \b
    Example:
      corr tournament check league
    """
    shared.print_check(directory, now, form)


@tournament.command()
@shared.directory_argument
@click.argument("name")
@click.option("--annul", is_flag=True, help="Also take all their games out of the table.")
@click.option("--comment", metavar="TEXT", help="The reason, which their opponents can read.")
@options.now()
@options.commit
def withdraw(
    directory: str, name: str, annul: bool, comment: str | None, now: datetime, commit: bool
) -> None:
    """Forfeit a player's unfinished games. In a Swiss, stop pairing them.

    \b
    Example:
      corr tournament withdraw league Dee
    """
    before = load_tournament(directory)
    name = before.find_player(name).name
    if before.swiss and annul:
        raise RefusedError(
            "a Swiss is paired by its results, so none is annulled: leave out --annul"
        )
    forfeited = shared.withdraw_player(directory, name, now, comment)
    for document in forfeited if commit else ():
        commit_and_report(document.file, describe_last_move(document.game), now)

    subject = f"Withdraw {name}"
    if annul:
        director.annul_games(directory, name)
        output.echo(f"All games of {name} are annulled, and out of the table.")
        subject = f"Annul the games of {name}"
    elif before.swiss:
        output.echo(f"{name} will not be paired again, unless you add them.")
    tournament_file = os.path.join(directory, TOURNAMENT_FILE)
    if commit and not is_committed(tournament_file):
        commit_and_report(tournament_file, subject, now)

    if forfeited:
        shared.advise_on_news(directory)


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

    Each game in which OLD has not moved is paired again, with a new clock. Its old record is ruled
    void, and kept beside it.

    \b
    Example:
      corr tournament replace league Dee "Eli <eli@example.org>"
    """
    player = shared.read_new_player(newcomer, key)
    before = load_tournament(directory)
    old_name = before.find_player(old).name
    referee.check_newcomer(directory, player)
    plan, old_records = rounds.plan_replacement(directory, before, old_name, player, now)
    rounds.write_games(directory, plan, replacing=before)
    removed = rounds.remove_unchanged_files(old_records, now)
    after = plan.tournament
    output.echo_notices(*roster.shared_address_warnings(after.players))
    shared.show_pairings(after, after.list_pairings(player.name), directory)

    for document in old_records:
        game = document.game
        if game.turns:
            first_turn = game.turns[0]
            output.echo_err(f"note: {game.name_of(first_turn.side)} must play {first_turn} again.")
    if kept := after.list_pairings(old_name):
        output.echo_err(
            f"note: {old_name} keeps {pluralise(len(kept), 'game')}, having moved there. "
            "`corr tournament withdraw` forfeits or annuls what is left."
        )
    shared.advise_on_news(directory)
    if commit:
        files = [*removed, *(os.path.join(directory, file) for file in plan.records)]
        shared.commit_tournament(directory, files, f"Replace {old_name} by {player.name}", now)


tournament.add_command(referee.send)
tournament.add_command(referee.pause)
tournament.add_command(results.collect)
tournament.add_command(swiss.pair)
tournament.add_command(swiss.add)
tournament.add_command(swiss.bye)
tournament.add_command(results.result)
