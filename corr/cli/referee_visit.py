"""What `corr next` does for the director of a refereed tournament."""

from contextlib import suppress
from datetime import datetime
from functools import partial

from corr.cli import options, output, questions
from corr.cli.output import Failures
from corr.cli.pending_mail import PendingMail
from corr.cli.questions import SkipError
from corr.cli.referee_report import describe_referee_event
from corr.cli.sync_report import report_sync
from corr.edit import endings
from corr.edit.actor import Actor, make_comments
from corr.errors import CorrError, RefusedError
from corr.home.referee_store import DIRECTOR, TextStage
from corr.model.fingerprints import move_keys, safe_id
from corr.model.game import Game
from corr.render.text import describe_result
from corr.storage.read import load_game
from corr.storage.write import change_game
from corr.workflows.referee.events import PlayerWrote, Problem, ProblemKind
from corr.workflows.referee.tournaments import RefereedTournament
from corr.workflows.sync import Sync
from corr_pgx.model import OTHER_SIDE, WIN_RESULT, Termination


def visit_tournaments(sync: Sync, pending: PendingMail, failures: Failures) -> bool:
    """Show the director all that waits for her, and return whether anything did.

    Raises `QuitError` if she quits. Either way, the players are told what she has decided.
    """
    had_anything = False
    for event in pending.tournaments:
        if not event.is_refereed_here:
            continue
        places = {event.describe_place(label) for label in event.pairings}
        losses = [
            problem
            for problem in sync.problems
            if problem.kind is ProblemKind.LOSS_ON_TIME and problem.place in places
        ]
        texts = [text for text in event.store.list_texts() if text.reader == DIRECTOR]
        if not (losses or texts or event.list_pending_mail()):
            continue
        had_anything = True
        output.echo("", f"=== {event.folder}")
        for text in texts:
            wrote = PlayerWrote(event.describe_place(text.label), text.writer, text.text)
            output.echo(*describe_referee_event(wrote))
            event.store.set_stage(text, TextStage.DONE)
        try:
            _ask_for_decisions(event, losses, sync, pending, failures)
        finally:
            sync.options = sync.options._replace(now=_current_time(sync))
            report_sync(sync.run_referee(), failures, is_next=True)
    return had_anything


def _ask_for_decisions(
    event: RefereedTournament,
    losses: list[Problem],
    sync: Sync,
    pending: PendingMail,
    failures: Failures,
) -> None:
    for held in event.list_pending_mail():
        with suppress(SkipError):
            pending.settle(held)
    for problem in losses:
        try:
            _ask_about_loss(event, problem, sync, pending)
        except SkipError:
            continue
        except CorrError as error:
            failures.report(error)


def _ask_about_loss(
    event: RefereedTournament, problem: Problem, sync: Sync, pending: PendingMail
) -> None:
    def load_if_unchanged() -> Game | None:
        game = load_game(problem.place, _current_time(sync)).require_game()
        return game if move_keys(game)[-1] == problem.subject else None

    game = load_if_unchanged()
    if game is None:
        return
    output.echo(f"{problem.place}: {problem.detail}.")
    for held in event.list_held_mail():
        if held.label == safe_id(game.identity.id) and held.is_answered and held.may_hold_move:
            pending.settle(held)
    if load_if_unchanged() is None:
        return
    if questions.confirm("Record the loss on time?", "No leaves the game open for a late move."):
        now = _current_time(sync)
        update = change_game(problem.place, partial(_end_on_time, seen=game, actor=Actor(now)), now)
        output.echo(f"{describe_result(update.after.game)}.")


def _end_on_time(game: Game, seen: Game, actor: Actor) -> Game:
    """Return the game as lost on time. Only its winner could sign that, so it may be a forfeit."""
    if move_keys(game) != move_keys(seen):
        raise RefusedError("the game has changed meanwhile, so nothing was written")
    if not game.is_signed:
        return endings.claim_time(game, actor)
    result = WIN_RESULT[OTHER_SIDE[game.position.side]]
    reason = make_comments("Out of time.")
    return endings.adjudicate(game, Termination.FORFEIT, result, actor.at, reason)


def _current_time(sync: Sync) -> datetime:
    return options.with_current_time(Actor(sync.options.now)).at
