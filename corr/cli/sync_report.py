"""Prints what `sync` did."""

import sys

from corr.cli import mail_descriptions, output
from corr.exchange.reconcile import common_turns
from corr.mail.mime.autoreply import Bounce
from corr.mail.receive.outcomes import Applied, Asked, Automatic, NewGame, Refused, Unvouched, Words
from corr.model import players
from corr.model.comments import newly_said
from corr.model.players import Who
from corr.render import text
from corr.render.terminal import counted
from corr.workflows.conditional import Answered, Held, Lapsed
from corr.workflows.git_sync import Pulled, Pushed
from corr.workflows.sync import Event, Heard, Recovered, Restarted, Sent


def tell(event: Event, who: Who | None, *, is_next: bool = False) -> None:
    """With `is_next`, what the game's own screen will show is left out."""
    match event:
        case Heard():
            output.say(*_of_mail(event, who, is_next=is_next))
        case Recovered():
            state = text.last_act(event.game)
            output.say(f"{event.file}: the last sync was cut short. The game stands at: {state}")
            last = len(event.game.acts)
            said = (one for one in newly_said(None, event.game) if one.place == last)
            output.say(*(line for one in said for line in text.said_by(event.game, one)))
        case Sent():
            output.say(f"{event.file}: sent to {event.mail.recipients}.")
            output.remark(*event.mail.warnings)
        case Answered() | Held() | Lapsed():
            output.say(f"{event.file}: {_of_lines(event)}.")
        case Restarted():
            output.remark(
                f"warning: the journal was damaged, and is kept as {event.kept_as}. "
                "The mailbox is read anew."
            )
        case Pulled():
            output.say(*_of_pull(event))
        case Pushed():
            output.say(f"{event.top}: pushed {counted(event.commits, 'commit')}.")
    sys.stdout.flush()  # The mail counts as handled from here on.


def _of_lines(event: Answered | Held | Lapsed) -> str:
    if isinstance(event, Held):
        return f"your conditional answer, {event.answer}, is not played: {event.reason}"
    if isinstance(event, Lapsed):
        return f"{counted(event.lines, 'conditional line')} lapsed"
    ending = f". {text.outcome(event.game)}" if event.game.is_over else ""
    return f"your conditional line answered {event.game.turns[-1]}{ending}"


def _of_mail(heard: Heard, who: Who | None, *, is_next: bool) -> list[str]:
    receipt, game = heard.receipt, heard.receipt.game
    comes_up = is_next and bool(game and game.awaits(players.only_side(game.tags, who)))
    waits = (
        [f"{receipt.path}: a mail waits for you, which `corr next` shows."] if heard.waits else []
    )
    if heard.waits and is_next and not receipt.changed:
        return []
    match outcome := receipt.outcome:
        case Applied() | NewGame():
            said = mail_descriptions.what_was_said(
                receipt, is_board_shown=comes_up, with_words=not comes_up
            )
            return [*mail_descriptions.what_came(receipt), *said, *outcome.remarks, *waits]
        case Words():
            return (
                []
                if comes_up and outcome.words
                else [*mail_descriptions.message(receipt, outcome.words), *outcome.remarks]
            )
        case Asked() | Unvouched() | Refused():
            return [*mail_descriptions.why_it_waits(receipt, who), *waits]
        case Automatic():
            return [mail_descriptions.automatic(receipt, outcome)]
        case Bounce():
            return mail_descriptions.bounce(receipt, outcome)
    return []


def _of_pull(pulled: Pulled) -> list[str]:
    before, game = pulled.before, pulled.after
    said = [line for one in newly_said(before, game) for line in text.said_by(game, one)]
    if before is None:
        return [f"{pulled.file}: a new game, {text.title(game)}.", *said]
    common = common_turns(before, game)
    lines = [f"{turn} is taken back." for turn in before.turns[common:]]
    lines += (f"{game.name_of(turn.side)} played {turn}" for turn in game.turns[common:])
    lines += [f"{text.outcome(game)}."] if game.is_over and game.result != before.result else []
    lines = lines or ["its comments or tags have changed."]
    return [f"{pulled.file}: {lines[0]}", *lines[1:], *said]
