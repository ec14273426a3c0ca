"""`corr tournament`: dealing, checking, and changing the field."""

import os
from datetime import datetime

import click

from corr.cli import options, output, submit
from corr.cli.commands.tournament import mail, shared, swiss
from corr.cli.options import PATH
from corr.cli.output import Failures
from corr.edit.new import Terms
from corr.errors import RefusedError
from corr.git.commit import is_committed
from corr.model.players import read_player
from corr.render import text
from corr.render.terminal import columns, counted
from corr.rules.catalog import RULES
from corr.storage.paths import TOURNAMENT_FILE
from corr.tournament import director, model, roster, rounds
from corr.tournament.roster import Roster
from corr.tournament.rounds import carry_out, first_round, plan, replace_player


def _director(_context: click.Context, _option: click.Parameter, typed: str | None) -> str | None:
    if typed is None:
        return None
    if not (director := read_player(typed)).address:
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
@shared.directory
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
    entered = Roster([*map(read_player, typed)], [], [])
    if roster_file:
        entered = roster.read(roster_file, by_rating=bool(rounds))
    players = entered.players
    output.remark(*entered.notices, *roster.shared_addresses(players))
    if rounds:
        deal = first_round(directory, terms, players, now, rounds)
        if rounds > (most := len(players) - 1 + len(players) % 2):
            output.remark(
                f"warning: {len(players)} players can fill only {counted(most, 'round')}."
            )
    else:
        deal = plan(directory, terms, players, now, cycles or 1 + double)
    pairings, listing = deal.tournament.pairings, os.path.join(directory, TOURNAMENT_FILE)
    if dry_run:
        rows = [(str(n), one.name, one.address) for n, one in enumerate(players, 1)]
        output.say(*entered.columns, *columns([("", "Name", "Address"), *rows], right=(0,)))
        span = f"the first of {rounds} rounds" if rounds else counted(pairings[-1].round, "round")
        output.say(f"That makes {counted(len(pairings), 'game')} in {span}. Nothing was written.")
        return
    is_uncommitted = commit and model.holds_one(directory) and not is_committed(listing)
    carry_out(directory, deal, over=deal.tournament if is_uncommitted else None)
    shared.show_pairings(directory, pairings)
    shared.show_bye(deal.tournament)
    submit.note_opening(RULES[terms.game], terms)
    for pairing in pairings if commit else ():
        if not is_committed(file := os.path.join(directory, pairing.file)):
            submit.commit(file, f"Deal {pairing}", now)
    if commit:
        submit.commit(listing, "Record the pairings", now)


@tournament.command()
@shared.directory
@options.output_format("text", "json")
@options.now()
def check(directory: str, form: str, now: datetime) -> None:
    """Check the games against the pairings, and list who is overdue.

    \b
    Example:
      corr tournament check league
    """
    failures = Failures()
    shared.check(directory, now, failures, form)
    failures.exit()


@tournament.command()
@shared.directory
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
    before, listing = model.load(directory), os.path.join(directory, TOURNAMENT_FILE)
    name = before.player_called(name).name
    if before.swiss and annul:
        raise RefusedError(
            "a Swiss is paired by its results, so none is annulled: leave out --annul"
        )
    if before.swiss:
        rounds.withdraw(directory, name)
    for done in director.withdraw(directory, name, now, comment, failures.report):
        file, forfeited = done.after.file, forfeited + 1
        submit.note_encoding(done)
        output.say(f"{file}: {text.outcome(done.after.game)}")
        if commit:
            submit.commit(file, text.last_act(done.after.game), now)
    output.say(f"{counted(forfeited, 'game')} forfeited.")
    if annul:
        director.annul(directory, name)
        output.say(f"All games of {name} are annulled, and out of the table.")
    elif before.swiss:
        output.say(f"{name} is paired no more, unless you add them again.")
    if commit and (annul or before.swiss) and not is_committed(listing):
        submit.commit(listing, f"Annul the games of {name}" if annul else f"Withdraw {name}", now)
    if forfeited:
        output.remark(shared.how_to_tell(directory))
    failures.exit()


@tournament.command()
@shared.directory
@click.argument("old")
@click.argument("newcomer", metavar="NEW")
@shared.newcomers_key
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
    player = shared.newcomer(newcomer, key)
    old = model.load(directory).player_called(old).name
    done = replace_player(directory, old, player, now)
    after = model.load(directory)
    output.remark(*roster.shared_addresses(after.players))
    shared.show_pairings(directory, done.dealt)
    for game in (document.game for document in done.given_up if document.game.turns):
        output.remark(f"note: {game.name_of(game.turns[0].side)} must play {game.turns[0]} again.")
    if kept := sum(bool(pairing.side_of(old)) for pairing in after.pairings):
        output.remark(
            f"note: {old} keeps {counted(kept, 'game')}, having moved there. "
            "`corr tournament withdraw` forfeits or annuls what is left."
        )
    output.remark(shared.how_to_tell(directory))
    if commit:
        shared.commit(directory, done.files, f"Replace {old} by {player.name}", now)


for command in (
    *(mail.send, mail.remind, mail.collect),
    *(swiss.pair, swiss.add),
):
    tournament.add_command(command)
