"""`corr next`: sync, and then go through each message and each game that needs the user."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Final

import click

from corr.cli import options, output, prompt
from corr.cli.commands.sync import prepare_sync
from corr.cli.mail_descriptions import indent_text
from corr.cli.output import Failures
from corr.cli.pending_mail import PendingMail
from corr.cli.submit import submit_by_usual_route
from corr.cli.sync_report import report_sync
from corr.edit import endings, turns
from corr.edit.actor import Actor, make_comments
from corr.errors import CorrError, RefusedError
from corr.git import repo
from corr.home.notebook import Notebook
from corr.model.game import Game
from corr.render.terminal import pluralise
from corr.render.text import describe_ending, describe_last_move
from corr.storage.read import load_game
from corr.workflows.delivery_status import PlayerGame, list_player_games, load_player_game
from corr.workflows.git_sync import UnknownDirectorError
from corr.workflows.send_options import SendOptions
from corr.workflows.submit import Change, no_change
from corr.workflows.sync import Sync
from corr_pgx.text import collapse_whitespace

_MORE_HELP: Final = (
    "Or: say WORDS, offer draw (both go with your turn), accept draw, resign, claim, skip."
)
_ENDINGS: Final[dict[str, Callable[..., Game]]] = {
    "resign": endings.resign,
    "accept draw": endings.accept_draw,
    "claim": endings.claim_repetition,
}


class _QuitError(Exception):
    """The user has had enough for now."""


class _LeavePromptError(Exception):
    """Leaves the turn prompt with an ending, or with None to skip the game."""

    def __init__(self, ending: Callable[..., Game] | None = None) -> None:
        self.ending = ending


@click.command(name="next")
@options.actor()
def next_(actor: Actor) -> None:
    """Do the day's play: fetch, then each game that needs you.

    The most urgent comes first. You see the board and their words, and your turn is sent as soon
    as you confirm it.

    \b
    Example:
      corr next
    """
    failures = Failures()
    sync = prepare_sync(actor, failures, may_ask=True)
    home = sync.send_options.home
    _sync_and_ask_about_directors(sync, failures)

    pending = PendingMail(home, sync.options, failures)
    had_other_mail = pending.settle_mail_without_game()
    games = list_player_games(home.settings.games, home, actor.who, actor.at, failures.report)
    due = [game for game in games if game.needs_player]
    for count, game in enumerate(due):
        try:
            play_next_game(game, pending, actor, sync.send_options, failures)
        except CorrError as error:
            failures.report(error)
        except _QuitError:
            output.echo(f"{pluralise(len(due) - count, 'game')} left for later.")
            break
    else:
        output.echo("\nThat is all for now." if due or had_other_mail else "No game needs you now.")
    failures.exit(at_most=output.REFUSED)


def _sync_and_ask_about_directors(sync: Sync, failures: Failures) -> None:
    """Run a sync. If a repository stops at a director's commit, ask once whether to trust them."""
    unknown: list[UnknownDirectorError] = []

    def report_or_keep(error: CorrError) -> None:
        if isinstance(error, UnknownDirectorError) and not error.was_declined():
            unknown.append(error)
        else:
            failures.report(error)

    sync.on_error = report_or_keep
    report_sync(sync.run(), failures, is_next=True)
    while unknown:
        error = unknown.pop()
        output.echo(str(error), f"The games name {error.address} as their director.")
        answer = output.ask("Trust that address to rule on games there, and to change them? [y/n] ")
        is_trusted = answer.lower() in ("y", "yes")
        if is_trusted or answer.lower() in ("n", "no"):
            repo.add_director(error.address, error.branch.top, is_trusted=is_trusted)
        if is_trusted:
            with sync.send_options.home.lock("sync"):
                report_sync(sync.sync_repository(error.branch), failures, is_next=True)
        else:
            failures.fail()


def play_next_game(
    game: PlayerGame,
    pending: PendingMail,
    actor: Actor,
    send_options: SendOptions,
    failures: Failures,
) -> None:
    """Deal with one game: its pending mail, any move that is not sent, and then the user's turn."""
    home = send_options.home
    actor = options.with_current_time(actor._replace(who=game.side))
    output.echo("", f"=== {game.file}")
    if not pending.settle_game(game):
        output.echo("No move is offered in this game until that is answered.")
        return
    game = load_player_game(game.file, home, game.side, actor.at)
    if game.delivery.unsent:
        output.show_game(game.game, actor.at)
        if output.confirm(f"Not sent: {describe_last_move(game.game)}. Send it now?"):
            submit_by_usual_route(game.file, no_change, actor, send_options, failures)
    if not game.game.is_turn_of(game.side):
        return

    document = load_game(game.file, actor.at).require_document()
    output.show_game(document.game, actor.at)
    messages: list[str] = home.read_journal(
        lambda journal: journal.messages(game.game, game.side), []
    )
    if messages:
        output.echo("They wrote:", *indent_text(tuple(messages)))
    try:
        prompt.show_notes(Notebook(home).read(game.game, game.file).notes, game.game.position)
    except CorrError as error:
        failures.report(error)
    if change := _MovePrompt(document.game, actor).ask():
        actor = options.with_current_time(actor)
        submit_by_usual_route(game.file, change, actor, send_options, failures, document)


class _MovePrompt:
    """The usual turn prompt, with the extra commands that a day's play needs."""

    def __init__(self, game: Game, actor: Actor) -> None:
        self._game = game
        self._actor = actor
        self._comment = ""
        self._offers_draw = False

    def ask(self) -> Change | None:
        """Return the move that the user confirms, or None to skip this game."""
        try:
            typed = prompt.prompt_for_turn(
                self._game, handle_command=self._handle_command, more_help=_MORE_HELP
            )
        except _LeavePromptError as leave:
            if leave.ending is None:
                return None
            make_move = leave.ending
        else:
            if typed is None:
                raise _QuitError
            make_move = partial(turns.play_turn, typed=typed, offer=self._offers_draw)
        actor = options.with_current_time(self._actor)
        return partial(make_move, actor=actor, notes=make_comments(self._comment))

    def _handle_command(self, typed: str) -> bool:
        """Carry out a line if it is one of the extra commands, and return whether it was."""
        line = collapse_whitespace(typed).lower()
        first_word, _, rest = typed.partition(" ")
        if line in ("skip", "s"):
            raise _LeavePromptError
        if line in _ENDINGS:
            self._confirm_ending(_ENDINGS[line])
        elif first_word.lower() == "say":
            self._comment = rest
            output.echo(
                "Those words will go with your turn." if rest else "No words will go with it."
            )
        elif line == "offer draw":
            self._offers_draw = not self._offers_draw
            output.echo(
                "Your turn will offer a draw." if self._offers_draw else "The offer is off again."
            )
        else:
            return False
        return True

    def _confirm_ending(self, end_game: Callable[..., Game]) -> None:
        # It is tried without keys, so that nothing is signed before it is confirmed.
        unsigned = replace(self._game, identity=self._game.identity._replace(red_key=""))
        try:
            ended = end_game(unsigned, self._actor)
        except RefusedError as error:
            output.echo_err(f"{error}.")
            return
        if output.confirm(f"{describe_ending(ended)}. Are you sure?"):
            raise _LeavePromptError(end_game)
