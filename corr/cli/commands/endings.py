"""`corr resign`, `draw`, `claim` and `adjudicate`: ending a game other than by a move."""

import os
from collections.abc import Callable
from datetime import datetime
from functools import partial
from typing import Final, NamedTuple

import click

from corr.cli import options, output, questions
from corr.cli.submit import submit_and_report
from corr.edit import endings
from corr.edit.actor import Actor, make_comments
from corr.errors import RefusedError
from corr.model import clocks
from corr.model.fingerprints import label_of
from corr.model.game import Game
from corr.player.games import add_mail_delays, is_kept_here
from corr.settings.home import SendOptions
from corr.storage.index import GameIndex
from corr.storage.read import load_game
from corr_pgx.model import IN_PLAY, OTHER_SIDE, Termination
from corr_pgx.text import parse_result


class _Ending(NamedTuple):
    """The options that say what goes with a player's ending, and how it is passed on."""

    comment: str | None
    commit: bool
    send: bool
    send_options: SendOptions

    def submit(self, file: str, end_game: Callable[..., Game], actor: Actor) -> None:
        change = partial(end_game, actor=actor, notes=make_comments(self.comment))
        sending = self.send_options if self.send else None
        submit_and_report(file, change, actor, commit=self.commit, send_options=sending)


_ending_options: Final = options.combine(
    options.comment,
    options.actor(),
    options.commit,
    options.send,
    options.bundle("ending", _Ending, _Ending._fields),
)


@click.command()
@options.file
@_ending_options
def resign(file: str, actor: Actor, ending: _Ending) -> None:
    """Resign the game.

    If corr cannot tell who you are, the side on turn resigns; on a terminal, it asks first.

    \b
    Example:
      corr resign game.pgx --as Bob --comment "Well played."
    """
    if output.is_interactive():
        game = load_game(file, actor.at).require_game()
        if not (game.is_over or actor.named_side(game)):
            name = game.name_of(game.position.side)
            if not questions.agrees(f"{name} is on turn. Resign for {name}?"):
                raise RefusedError("nobody has resigned: say who you are with --as")
            actor = actor._replace(who=game.position.side)
    ending.submit(file, endings.resign, actor)


@click.command()
@options.file
@_ending_options
def draw(file: str, actor: Actor, ending: _Ending) -> None:
    """Accept the draw that is on offer.

    A draw is offered with a turn, by `corr move --offer-draw`, and stands until it is answered.

    \b
    Example:
      corr draw game.pgx
    """
    ending.submit(file, endings.accept_draw, actor)


@click.command()
@options.file
@click.argument("ground", type=click.Choice(["repetition", "time"], case_sensitive=False))
@_ending_options
def claim(file: str, ground: str, actor: Actor, ending: _Ending) -> None:
    """Claim a draw by repetition, or a win on time.

    The player on turn may claim a position that stands for the third time. The other player may
    claim the game while the one on turn is overdue. Your inbox is read first, in case they moved.

    \b
    Example:
      corr claim game.pgx time
    """
    if ground == "repetition":
        ending.submit(file, endings.claim_repetition, actor)
        return
    from corr.player.notices import claim_win_on_time, is_overdue_for

    home = options.current_home()
    if home.settings.inbox:
        game = load_game(file, actor.at).require_game()
        side = actor.side(game, OTHER_SIDE[game.position.side])
        is_overdue = is_overdue_for(game, side, actor.at)
        if is_overdue and not _take_timely_mail(file, game, actor, ending.send_options):
            _confirm_claim_with_unread_mail()
    ending.submit(file, partial(claim_win_on_time, file=file, home=home), actor)


@click.command()
@options.file
@click.argument("result")
@click.option("--forfeit", is_flag=True, help="Record it as a forfeit.")
@options.comment
@options.now()
@options.commit
def adjudicate(
    file: str, result: str, forfeit: bool, comment: str | None, now: datetime, commit: bool
) -> None:
    """Record a director's ruling, in place of any result.

    RESULT is 1-0, 0-1, 1/2-1/2, or 0-0 if both lose.

    \b
    Example:
      corr adjudicate game.pgx 1-0 --forfeit --comment "No answer since May."
    """
    ruling = parse_result(result)
    if ruling is None or ruling == IN_PLAY:
        raise click.BadParameter("a ruling is 1-0, 0-1, 1/2-1/2 or 0-0", param_hint="RESULT")
    kind = Termination.FORFEIT if forfeit else Termination.ADJUDICATION
    change = partial(
        endings.adjudicate, kind=kind, result=ruling, at=now, notes=make_comments(comment)
    )
    submit_and_report(file, change, Actor(now), commit=commit, send_options=None)


def _confirm_claim_with_unread_mail() -> None:
    doubt = "your mail could not all be read, so their move may be in it"
    if not output.is_interactive():
        raise RefusedError(f"nothing was claimed: {doubt}. On a terminal, corr asks instead.")
    output.echo_err(f"warning: {doubt}.")
    if not questions.agrees("Claim the game all the same?"):
        raise RefusedError("nothing was claimed")


def _take_timely_mail(file: str, game: Game, actor: Actor, send_options: SendOptions) -> bool:
    """Take and report the mail that came in time, and return whether all mail could be read.

    Later mail is left for the next `sync`, since to take a late move is to forgive it. But a
    referee takes a late move until the loss is recorded.
    """
    from corr.cli.sync_report import report_sync, show_fetch_progress
    from corr.sync import Sync

    home = send_options.home
    is_kept = is_kept_here(file, game)
    if not (is_kept or actor.named_side(game)):
        return True
    deadline = None if is_kept else clocks.deadline(add_mail_delays(home, game))

    def is_timely(label: str, arrival: datetime | None) -> bool:
        return label == label_of(game) and not (arrival and deadline and arrival > deadline)

    games = GameIndex(home.settings.games or os.path.dirname(file) or os.curdir)
    games.include(file, game)
    sync = Sync(actor, send_options, output.report_error, on_progress=show_fetch_progress)
    report_sync(sync.take_some_mail(games, is_timely))
    return sync.has_read_everything
