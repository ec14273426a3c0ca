"""`corr tournament pair`, `bye` and `add`: the commands that apply only to a Swiss."""

import os
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime

import click

from corr.cli import options, output
from corr.cli.commands.tournament import referee, shared
from corr.cli.output import show_waiting
from corr.errors import RefusedError
from corr.git.commit import is_committed
from corr.model.identity import unaccented_name_key
from corr.model.localtime import format_local
from corr.render.terminal import pluralise
from corr.tournament import roster, rounds, swiss
from corr.tournament.model import Pairing, Tournament, load_tournament


@click.command()
@shared.directory_argument
@click.option(
    "--game",
    "games",
    metavar="RED BLUE",
    nargs=2,
    multiple=True,
    help="Pair these two yourself; once for each game.",
)
@click.option("--dry-run", is_flag=True, help="Show the pairings, and write nothing.")
@click.option("--undo", is_flag=True, help="Take back the latest round instead.")
@options.now()
@options.commit
def pair(
    directory: str,
    games: tuple[rounds.Pair, ...],
    dry_run: bool,
    undo: bool,
    now: datetime,
    commit: bool,
) -> None:
    """Pair the next round of a Swiss.

    Every game must be over and valid. The new games' clocks start now. A round can be taken back
    while none of its games has a move or a result, or has been mailed.

    Each --game takes a top board, and the other players are paired as usual. While a round is in
    play, --game adds a board to that round, for two players who have no game in it.

    \b
    Example:
      corr tournament pair open
    """
    if undo and (dry_run or games):
        raise click.UsageError("--undo goes with neither --dry-run nor --game.")
    if undo:
        _undo_pairing(directory, now, commit=commit)
        return
    before = load_tournament(directory)
    with show_waiting("Pairing"):
        plan = _plan_games(directory, before, games, now)
    new_pairings = plan.tournament.pairings[len(before.pairings) :]
    if dry_run:
        shared.show_pairings(plan.tournament, new_pairings)
        output.echo("Nothing was written.")
        return
    rounds.write_games(directory, plan, replacing=before)
    shared.show_pairings(plan.tournament, new_pairings, directory)
    _report_lost_byes(before, new_pairings)
    shared.advise_on_new_games(directory)
    if commit:
        files = [os.path.join(directory, pairing.file) for pairing in new_pairings]
        shared.commit_tournament(directory, files, f"Pair round {new_pairings[0].round}", now)


def _plan_games(
    directory: str, tournament: Tournament, games: Sequence[rounds.Pair], now: datetime
) -> rounds.TournamentPlan:
    find = tournament.find_player
    chosen = [(find(red).name, find(blue).name) for red, blue in games]
    try:
        return swiss.plan_next_swiss_round(directory, tournament, now, chosen)
    except RefusedError as error:
        if error.code != "no-pairing" or not chosen:
            raise
        raise RefusedError(
            "FIDE's rules allow no pairing of the other players: change a --game, or give another"
        ) from None


def _report_lost_byes(before: Tournament, new_pairings: Sequence[Pairing]) -> None:
    assert before.swiss
    round_ = before.swiss.rounds_paired
    for name in (before.swiss.latest_bye, *before.byes_requested_in(round_)):
        if any(pairing.round == round_ and pairing.side_of(name) for pairing in new_pairings):
            output.echo(f"{name} no longer has a bye in round {round_}.")


def _undo_pairing(directory: str, now: datetime, *, commit: bool) -> None:
    before = load_tournament(directory)
    paths = [os.path.join(directory, pairing.file) for pairing in before.pairings]
    committed = [path for path in paths if commit and is_committed(path)]
    referee.require_round_not_mailed(directory, before)
    removed = swiss.undo_latest_round(directory, now)
    round_ = before.pairings[-1].round
    output.echo(f"Round {round_} is taken back, and {pluralise(len(removed), 'record')} removed.")
    start = removed[0].game.identity.start
    if start and start > now:
        output.echo_err(
            f"note: it was to start on {format_local(start, now=now)}. "
            "The clocks of a new pairing start at once."
        )
    if round_ == 1:
        shared.advise_pairing(directory, load_tournament(directory))
    elif before.referee:
        output.echo_err("`corr sync` will pair it again.")
    if commit:
        files = [path for path in committed if not os.path.exists(path)]
        shared.commit_tournament(directory, files, f"Take back round {round_}", now)


@click.command()
@shared.directory_argument
@click.argument("who", metavar="PLAYER")
@click.option(
    "--round", "round_", metavar="N", type=click.IntRange(1), help="Default: the next round."
)
@click.option(
    "--points",
    type=click.Choice(["0.5", "0"]),
    default="0.5",
    show_default=True,
    help="What the bye scores.",
)
@click.option("--cancel", is_flag=True, help="They will play that round after all.")
@options.now()
@options.commit
def bye(
    directory: str,
    who: str,
    round_: int | None,
    points: str,
    cancel: bool,
    now: datetime,
    commit: bool,
) -> None:
    """Let a player miss a round of a Swiss.

    PLAYER may be any part of a name that fits only one. A late entrant can also be given a bye
    in a round that they missed.

    \b
    Example:
      corr tournament bye open Ann
    """
    name = load_tournament(directory).find_player(who).name
    round_ = swiss.set_requested_bye(directory, name, round_, None if cancel else float(points))
    if cancel:
        output.echo(f"{name} no longer has a bye in round {round_}.")
    else:
        output.echo(f"{name} has a bye in round {round_}, which scores {points}.")
    if commit:
        shared.commit_tournament(directory, (), f"Change the byes of round {round_}", now)


@click.command()
@shared.directory_argument
@click.argument("who", metavar="PLAYER")
@click.option("--rating", metavar="N", type=click.IntRange(1, 9999), help="Their rating.")
@shared.player_key_option
@options.now()
@options.commit
def add(
    directory: str, who: str, rating: int | None, key: str | None, now: datetime, commit: bool
) -> None:
    """Enter a player late in a Swiss, or take back one who withdrew.

    They play from the next round on, and score nothing for those that they missed. A newcomer
    gets the next start number, whatever their rating, so that nobody else's changes.

    \b
    Example:
      corr tournament add open "Eli <eli@example.org>"
    """
    newcomer = shared.read_new_player(who, key)
    before = load_tournament(directory)
    newcomer = newcomer._replace(name=_find_returning_name(before, who) or newcomer.name)
    referee.check_newcomer(directory, newcomer)
    name = swiss.add_player(directory, newcomer, rating, now)
    output.echo_notices(*roster.shared_address_warnings(load_tournament(directory).players))
    verb = "plays again" if name in before.withdrawn else "plays"
    next_round = max((pairing.round for pairing in before.pairings), default=0) + 1
    output.echo(f"{name} {verb} from round {next_round}.")
    if commit:
        shared.commit_tournament(directory, (), f"Enter {name}", now)


def _find_returning_name(tournament: Tournament, typed: str) -> str:
    """Return the name of the withdrawn player who is meant, or "" for a newcomer."""
    with suppress(RefusedError):
        known = tournament.find_player(typed)
        if tournament.referee and "@" not in typed:  # A newcomer would need an address.
            return known.name
        # Part of a word is not enough: Ann may be new where Joanna has left.
        words = unaccented_name_key(f"{known.name} {known.address}").split()
        has_whole_words = set(unaccented_name_key(typed).split()) <= set(words)
        if has_whole_words and known.name in tournament.withdrawn:
            return known.name
    return ""
