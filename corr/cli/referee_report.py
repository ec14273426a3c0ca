"""Put the referee's events into words, with what the director can do about each."""

import shlex

from corr.cli.mail_descriptions import indent_text
from corr.render.text import describe_last_move, describe_result
from corr.storage.paths import TOURNAMENT_FILE
from corr.tournament.mail_log import MAIL_LOG_FILE
from corr.workflows.referee.events import (
    LossRecorded,
    OwnGameNews,
    PlayerMailed,
    PlayerWrote,
    Problem,
    ProblemKind,
    RefereeEvent,
    RoundPaired,
)


def needs_director(event: RefereeEvent) -> bool:
    """Return whether `sync --quiet` prints an event."""
    if isinstance(event, Problem):
        return event.is_new
    return isinstance(event, PlayerWrote | OwnGameNews)


def is_failure(event: RefereeEvent) -> bool:
    """Return whether an event says that some mail could not be sent."""
    return isinstance(event, Problem) and event.kind in (ProblemKind.SERVER, ProblemKind.ADDRESS)


def describe_referee_event(event: RefereeEvent) -> list[str]:
    """Return the lines that report one event."""
    match event:
        case PlayerMailed(place, player, contents):
            return [f"{place}: sent {player} {contents}."]
        case LossRecorded(file, game):
            return [f"{file}: {describe_result(game)}."]
        case RoundPaired(folder, number):
            return [f"{folder}: paired round {number}."]
        case PlayerWrote(place, writer, text):
            return [f"{place}: {writer} wrote this, which is not passed on:", *indent_text((text,))]
        case OwnGameNews():
            return _describe_own_game(event)
        case Problem():
            return _describe_problem(event)


def _describe_own_game(news: OwnGameNews) -> list[str]:
    game = news.game
    if news.is_reminder:
        return [f"{news.file}: your move. {' '.join(news.lines)}"]
    if game.is_over:
        state = f"{describe_result(game)}."
    elif game.turns:
        state = f"your game stands at {describe_last_move(game)}. `corr next` shows it."
    else:
        state = "your game has begun. `corr next` takes your move."
    return [f"{news.file}: {state}", *indent_text(news.lines)]


def _describe_problem(problem: Problem) -> list[str]:
    place = problem.place
    detail = problem.detail.rstrip(".")
    send = shlex.join(["corr", "tournament", "send", place])
    match problem.kind:
        case ProblemKind.OTHER_COMPUTER:
            text = "another computer referees this, or this one has lost its journal."
            advice = f"To referee it here: {send}"
        case ProblemKind.LOG_LOST:
            text = f"{MAIL_LOG_FILE} is lost or damaged, so nothing is sent and no clock runs out."
            advice = f"Restore that file, or mail everybody their games again: {send}"
        case ProblemKind.SETTINGS:
            text = f"the referee has stopped, since it needs {detail}."
            advice = "`corr init` sets that up."
        case ProblemKind.BAD_RECORD:
            text = f"{detail}."
            advice = "Until it is put right, that game is not refereed."
        case ProblemKind.SERVER:
            text = f"sending has stopped: {detail}."
            advice = "Nothing is lost, and each `corr sync` tries again."
        case ProblemKind.ADDRESS:
            text = f"{detail}."
            advice = f"Correct the address in {TOURNAMENT_FILE}. Each `corr sync` tries again."
        case ProblemKind.BOUNCE:
            text = f"mail to {problem.detail} has bounced."
            again = shlex.join(["--again", problem.detail])
            advice = f"Correct the address in {TOURNAMENT_FILE}, or try it again: {send} {again}"
        case ProblemKind.LOSS_ON_TIME:
            text = f"{detail}."
            advice = "No loss is recorded: `corr next` lets you decide."
        case ProblemKind.PAIRING:
            text = f"the next round cannot be paired: {detail}."
            advice = "Each `corr sync` tries again."
    return [f"{place}: {text}", advice]
