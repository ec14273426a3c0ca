"""Prints what `sync` did."""

import sys

from corr.cli import mail_descriptions, output
from corr.exchange.reconcile import count_common_turns
from corr.mail.mime.autoreply import Bounce
from corr.mail.receive.outcomes import (
    Ambiguous,
    Applied,
    AutoReply,
    NewGame,
    Refused,
    TextOnly,
    UnknownSender,
)
from corr.model import players
from corr.model.comments import find_new_comments
from corr.model.players import PlayerRef
from corr.render.diagnostics import format_notice
from corr.render.terminal import pluralise
from corr.render.text import describe_last_move, describe_result, format_comment, game_title
from corr.workflows.conditional import ConditionalHeld, ConditionalPlayed, ConditionalsExpired
from corr.workflows.git_sync import Pulled, Pushed
from corr.workflows.sync import GameRecovered, JournalReplaced, MailProcessed, MailSent, SyncEvent


def report_sync_event(event: SyncEvent, who: PlayerRef | None, *, is_next: bool = False) -> None:
    """With `is_next`, what the game's own screen will show is left out."""
    match event:
        case MailProcessed():
            output.echo(*_of_mail(event, who, is_next=is_next))
        case GameRecovered():
            state = describe_last_move(event.game)
            output.echo(f"{event.file}: the last sync was cut short. The game stands at: {state}")
            last = len(event.game.moves)
            said = (one for one in find_new_comments(None, event.game) if one.move_index == last)
            output.echo(*(line for one in said for line in format_comment(event.game, one)))
        case MailSent():
            output.echo(f"{event.file}: sent to {event.mail.recipients}.")
            output.echo_notices(*event.mail.warnings)
        case ConditionalPlayed() | ConditionalHeld() | ConditionalsExpired():
            output.echo(f"{event.file}: {_of_lines(event)}.")
        case JournalReplaced():
            output.echo_err(
                f"warning: the journal was damaged, and is kept as {event.kept_as}. "
                "The mailbox is read anew."
            )
        case Pulled():
            output.echo(*_of_pull(event))
        case Pushed():
            output.echo(f"{event.top}: pushed {pluralise(event.commits, 'commit')}.")
    sys.stdout.flush()  # The mail counts as handled from here on.


def _of_lines(event: ConditionalPlayed | ConditionalHeld | ConditionalsExpired) -> str:
    if isinstance(event, ConditionalHeld):
        return f"your conditional answer, {event.answer}, is not played: {event.reason}"
    if isinstance(event, ConditionalsExpired):
        return f"{pluralise(event.lines, 'conditional line')} lapsed"
    ending = f". {describe_result(event.game)}" if event.game.is_over else ""
    return f"your conditional line answered {event.game.turns[-1]}{ending}"


def _of_mail(heard: MailProcessed, who: PlayerRef | None, *, is_next: bool) -> list[str]:
    receipt, game = heard.receipt, heard.receipt.game
    comes_up = is_next and bool(game and game.is_turn_of(players.find_unique_side(game.tags, who)))
    waits = (
        [f"{receipt.path}: a mail waits for you, which `corr next` shows."]
        if heard.is_pending
        else []
    )
    if heard.is_pending and is_next and not receipt.changed:
        return []
    match outcome := receipt.outcome:
        case Applied() | NewGame():
            said = mail_descriptions.describe_new_comments(
                receipt, is_board_shown=comes_up, with_text=not comes_up
            )
            return [
                *mail_descriptions.describe_update(receipt),
                *said,
                *map(format_notice, outcome.notices),
                *waits,
            ]
        case TextOnly():
            return (
                []
                if comes_up and outcome.text
                else [
                    *mail_descriptions.describe_message(receipt, outcome.text),
                    *map(format_notice, outcome.notices),
                ]
            )
        case Ambiguous() | UnknownSender() | Refused():
            return [*mail_descriptions.describe_pending(receipt, who), *waits]
        case AutoReply():
            return [mail_descriptions.describe_auto_reply(receipt, outcome)]
        case Bounce():
            return mail_descriptions.describe_bounce(receipt, outcome)
    return []


def _of_pull(pulled: Pulled) -> list[str]:
    before, game = pulled.before, pulled.after
    said = [line for one in find_new_comments(before, game) for line in format_comment(game, one)]
    if before is None:
        return [f"{pulled.file}: a new game, {game_title(game)}.", *said]
    common = count_common_turns(before, game)
    lines = [f"{turn} is taken back." for turn in before.turns[common:]]
    lines += (f"{game.name_of(turn.side)} played {turn}" for turn in game.turns[common:])
    lines += [f"{describe_result(game)}."] if game.is_over and game.result != before.result else []
    lines = lines or ["its comments or tags have changed."]
    return [f"{pulled.file}: {lines[0]}", *lines[1:], *said]
