"""`corr tournament send` and `pause`, and what the other commands do differently with a referee."""

from collections.abc import Sequence
from datetime import datetime
from functools import partial

import click

from corr.cli import mail_options, options, output, questions
from corr.cli.commands.tournament import shared
from corr.cli.submit import save_and_report, send_by_referee
from corr.edit.actor import Actor
from corr.edit.new_game import Terms
from corr.errors import RefusedError
from corr.exchange.outbox import NotSent, Outbox, withdraw_letter
from corr.exchange.peers import open_journal
from corr.mail.smtp import ServerDownError
from corr.model.game import Player
from corr.model.identity import name_key
from corr.model.localtime import format_local
from corr.model.players import is_same_address
from corr.referee import event as events
from corr.referee.event import Event
from corr.referee.post import add_message
from corr.render.diagnostics import explain_error
from corr.render.terminal import pluralise
from corr.settings.home import SendOptions
from corr.system import quote_command
from corr.tournament import director
from corr.tournament.model import Tournament, load_tournament


def prepare_terms(directory: str, terms: Terms, players: Sequence[Player]) -> Terms:
    """Return the terms of a new tournament that the user referees. Raises `RefusedError`."""
    home = options.current_home()
    events.require_settings(directory, mail_options.resolve_send_options(home))
    events.require_own_addresses(players)
    address = home.settings.address
    return terms._replace(referee=address, director=terms.director or address)


def check_newcomer(directory: str, player: Player) -> None:
    """Raise `RefusedError` if a referee could not tell a new player from the others."""
    tournament = load_tournament(directory)
    others = [each for each in tournament.players if name_key(each.name) != name_key(player.name)]
    is_returning = len(others) < len(tournament.players)
    if tournament.referee and (player.address or not is_returning):
        events.require_own_addresses([*others, player])


def require_round_not_mailed(directory: str, tournament: Tournament) -> None:
    """Raise `RefusedError` if the referee may have told anybody of the latest round of a Swiss."""
    if not (tournament.referee and tournament.swiss):
        return
    home = options.current_home()
    event = Event(directory, tournament, open_journal(home))
    number = tournament.swiss.rounds_paired
    lead = f"round {number} cannot be taken back"
    if not event.is_refereed_here:
        raise RefusedError(f"{lead}: only its referee's computer knows if it has been mailed")
    for label, pairing in event.pairings.items():
        if pairing.round == number and event.journal.has_seen_game(label):
            raise RefusedError(f"{lead}: {event.place(label)} has been mailed")
    for player in tournament.players:
        if not withdraw_letter(event.journal, event.name_pairing_mail(player.name)):
            raise RefusedError(f"{lead}: {player.name} has been mailed the news of it")


@click.command()
@shared.directory_argument
@click.option("--message", metavar="TEXT", help="Send every player this text instead.")
@click.option("--to", metavar="PLAYER", multiple=True, help="Send the --message only to them.")
@click.option("--again", metavar="WHO", multiple=True, help="Mail this player once more.")
@click.option("--referee", "consents", is_flag=True, help="Become the referee, if there is none.")
@options.smtp
@options.board_url
@click.option("--from", "sender", metavar="ADDRESS", help="Send a --message from this address.")
@options.now()
def send(
    directory: str,
    message: str | None,
    to: tuple[str, ...],
    again: tuple[str, ...],
    consents: bool,
    smtp: str | None,
    board_url: str | None,
    sender: str | None,
    now: datetime,
) -> None:
    """Write to the players, or become their referee.

    With no --message, it sends whatever the referee owes them, as `corr sync` does. It also takes
    a tournament over from another computer.

    \b
    Example:
      corr tournament send league --message "Round 2 starts on Monday."
    """
    home = options.current_home()
    send_options = mail_options.resolve_send_options(home, smtp, sender, board_url=board_url)
    mail_options.check_smtp_url(send_options)
    tournament = load_tournament(directory)
    names = [tournament.find_player(who).name for who in (*again, *to)]
    if to and message is None:
        raise click.UsageError(
            "--to is for a --message. To send a player their games, use --again."
        )
    if message is not None:
        _announce(directory, message, names, send_options, now)
        return
    if sender:
        raise click.UsageError("A referee mails from its own address: leave out --from.")
    if not tournament.referee:
        events.require_no_game_under_way(directory, now)
        events.require_own_addresses(tournament.players)
    events.require_settings(directory, send_options)
    journal = open_journal(home)
    if not (tournament.referee and journal.is_refereed_here(tournament.referee.token)):
        if tournament.referee:
            _ask_to_take_over(directory, tournament.referee.address, home.settings.address)
        elif not consents:
            _offer_to_referee(directory)
        with home.lock("sync"):
            events.take_over(directory, journal, home.settings, now)
    send_by_referee(Actor(now), send_options, names)


@click.command()
@shared.directory_argument
@click.argument("who", metavar="[PLAYER]", required=False)
@options.until
@options.now()
@options.commit
def pause(directory: str, who: str | None, until: datetime, now: datetime, commit: bool) -> None:
    """Stop one player's clocks, or everybody's.

    It also covers games that are paired later. It replaces their last pause, so a DATE that has
    passed ends that one now.

    \b
    Example:
      corr tournament pause open Hal --until 2027-08-15
    """
    name = load_tournament(directory).find_player(who).name if who else ""
    files = pause_clocks(directory, name, until, now)
    shared.advise_on_news(directory)
    if commit:
        shared.commit_tournament(directory, files, f"Pause {name or 'everybody'}", now)


def is_timed(tournament: Tournament) -> bool:
    return any(pairing.identity.get("TimeControl") for pairing in tournament.pairings)


def pause_clocks(directory: str, name: str, until: datetime, now: datetime) -> list[str]:
    """Pause a player, or with no name everybody, and return the records that have changed."""
    tournament = load_tournament(directory)
    if not is_timed(tournament):
        raise RefusedError(f"{directory} has no time control, so no clock is running")
    if until <= now and name not in tournament.pauses:
        raise click.BadParameter("that time has passed", param_hint="--until")
    records = director.load_records(directory, tournament, now)
    pairings = [each for each in tournament.pairings if each.side_of(name) or not name]
    documents = [director.require_valid_record(records, each) for each in pairings]
    tournament = director.set_pause(directory, name, until, now)
    files = []
    for pairing, document in zip(pairings, documents, strict=True):
        change = partial(director.apply_pauses, tournament=tournament, pairing=pairing, now=now)
        if save_and_report(document.file, change, now).changed:
            files.append(document.file)
    whose = f"{name}'s" if name else "All"
    until = max((each.end for each in tournament.list_pauses(name)), default=now)
    state = f"are paused until {format_local(until, now)}" if until > now else "run again"
    output.echo(f"{whose} clocks {state}, in {pluralise(len(files), 'game')} so far.")
    return files


def _announce(
    directory: str, message: str, names: list[str], send_options: SendOptions, now: datetime
) -> None:
    if not message.strip():
        raise click.BadParameter("the text is empty", param_hint="--message")
    if not send_options.can_send:
        raise click.UsageError("Name a server with --smtp or `corr init`.")
    count = 0
    outbox = Outbox(send_options, now)
    tournament = load_tournament(directory)
    if tournament.referee:
        event = Event(directory, tournament, outbox.journal)
        players = event.list_remaining_players()
        welcomes = (event.name_mail("welcome", player.name) for player in players)
        if event.is_refereed_here and not all(map(outbox.has_key, welcomes)):
            send_by_referee(Actor(now), send_options)  # A welcome comes before any other mail.
    letters = add_message(outbox, directory, message, names)
    for result in outbox.send_all(letters.__contains__):
        if not isinstance(result, NotSent):
            count += 1
            output.echo(f"{result.letter.name}: your message, sent to {result.draft.recipient}")
        elif isinstance(result.error, ServerDownError):
            output.report_failure(result.error)
        else:
            reason = explain_error(result.error)
            output.report_failure(RefusedError(f"{result.letter.name} was not mailed: {reason}"))
    if count or output.list_failures():
        output.echo(f"{pluralise(count, 'mail')} sent.")
    else:
        output.echo("Everybody has had that message today.")


def _offer_to_referee(directory: str) -> None:
    question = f"{directory} has no referee. Run it from this computer, with `corr sync`?"
    if not (output.is_interactive() and questions.agrees(question)):
        command = quote_command("corr", "tournament", "send", directory, "--referee")
        raise RefusedError(f"only a referee mails games, so nothing was sent. To be one: {command}")


def _ask_to_take_over(directory: str, address: str, own_address: str) -> None:
    if not is_same_address(address, own_address):
        raise RefusedError(
            f"the players send their moves to {address}, and your address is {own_address}"
        )
    output.echo(
        f"Another computer referees {directory}. It stops once it sees this folder's change,",
        "so if the folder is not shared with it, stop its `corr sync` first. Each player who is to",
        "move is sent their board again, and their clock starts again.",
    )
    if not questions.agrees("Referee it on this computer from now on?"):
        raise RefusedError("nothing was sent")
