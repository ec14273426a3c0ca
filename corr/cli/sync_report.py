"""Print what `sync` did, with what the user can do about it. `mail_report` prints the messages."""

import sys
from collections.abc import Iterable
from dataclasses import replace

from corr.cli import output
from corr.cli.mail_advice import advise_after_sync
from corr.cli.mail_descriptions import (
    describe_new_comments,
    describe_new_pauses,
    describe_new_state,
    indent_text,
)
from corr.cli.mail_report import MailReporter
from corr.exchange.fetch import GameRecovered
from corr.exchange.journal import Reason
from corr.exchange.outbox import Sent
from corr.exchange.outcomes import Receipt, Role, Take
from corr.exchange.reconcile import count_common_turns
from corr.git.remote import ChangedGame
from corr.git.sync import Pushed
from corr.model.comments import find_new_comments
from corr.model.localtime import format_local
from corr.player.automatic import ConditionalHeld, ConditionalPlayed, ConditionalsExpired
from corr.player.games import PlayerGame
from corr.player.notices import Forgotten, Overdue
from corr.referee.news import (
    LossRecorded,
    Obstacle,
    OwnGameNews,
    PlayerWrote,
    Recovering,
    RefereeNews,
    RoundPaired,
    Trouble,
)
from corr.render.terminal import pluralise, printable
from corr.render.text import (
    describe_last_move,
    describe_result,
    describe_wait,
    format_comment,
    game_title,
)
from corr.storage.paths import TOURNAMENT_FILE
from corr.sync import JournalReplaced, News
from corr.system import quote_command


def report_sync(all_news: Iterable[News], *, is_next: bool = False, is_quiet: bool = False) -> bool:
    """Print each piece of news as it happens, and return whether there was any.

    With `is_next`, what `next` will show with each game is left out. With `is_quiet`, so is all of
    the referee's work that does not need the director.
    """
    reporter = MailReporter(advise_after_sync, keeps_mail=True, defers_to_next=is_next)
    has_news = False
    for news in all_news:
        has_news = True
        if isinstance(news, Obstacle) and news.kind in (Trouble.SERVER, Trouble.ADDRESS):
            output.mark_failed()
        if (is_quiet and _is_routine(news)) or (is_next and _is_shown_by_next(news)):
            continue
        if isinstance(news, Receipt) and news.peer.role is Role.OUR_PLAYER:
            _report_refereed_mail(news, reporter)
        elif isinstance(news, Receipt):
            reporter.report(news)
        elif isinstance(news, JournalReplaced):
            output.echo_err(
                f"warning: the journal was damaged, and is kept as {news.kept_as}. "
                "The mailbox is read again."
            )
        else:
            output.echo(*_describe_news(news))
        sys.stdout.flush()
    return has_news


def _is_routine(news: News) -> bool:
    match news:
        case Receipt() if news.peer.role is Role.OUR_PLAYER:
            return news.reason in (None, Reason.REQUEST) or news.is_answered
        case Sent(letter):
            return bool(letter.tournament)
        case Obstacle():
            return not news.is_new
    return isinstance(news, LossRecorded | RoundPaired)


def _is_shown_by_next(news: News) -> bool:
    is_question = isinstance(news, Obstacle) and (news.is_question or news.kind is Trouble.MESSAGE)
    return is_question or isinstance(news, Overdue | Forgotten | PlayerWrote | OwnGameNews)


def _report_refereed_mail(receipt: Receipt, reporter: MailReporter) -> None:
    """Print a player's move or a pending mail. Text and bounces are news of their own."""
    mail = receipt.mail
    if isinstance(receipt.outcome, Take):
        reporter.report(replace(receipt, outcome=receipt.outcome._replace(text=())))
    elif receipt.reason is Reason.REQUEST and not receipt.is_answered:
        output.echo(f"{receipt.path}: a claim on time waits for the referee's checks.")
    elif receipt.reason or receipt.error or (mail.is_autoreply and not mail.bounce):
        reporter.report(receipt)


def show_fetch_progress(folder: str, done: int, total: int) -> None:
    """On a terminal, show how far a long read of a mail folder has got."""
    if not sys.stderr.isatty():
        return
    line = "" if done >= total else f"Reading {printable(folder)}: {done:,} of {total:,}"
    sys.stderr.write(f"\r\033[K{line}")
    sys.stderr.flush()


def describe_overdue(overdue: Overdue) -> str:
    _, game, deadline, now = overdue
    name = game.name_of(game.position.side)
    return f"{name} is {describe_wait(deadline, now)}, since {format_local(deadline, now)}."


def describe_unsent(entry: PlayerGame) -> str:
    is_move = not entry.delivery.is_sent and entry.game.last_actor == entry.side
    return describe_last_move(entry.game) if is_move else "your message or pause"


def _describe_news(news: News) -> list[str]:
    match news:
        case GameRecovered():
            return _describe_recovery(news)
        case Sent(letter, draft):
            if letter.name:
                return [f"{letter.file}: sent {letter.name} {letter.summary}."]
            what = f"{letter.summary} to" if letter.summary else "to"
            return [f"{letter.file}: sent {what} {draft.recipient}."]
        case Overdue():
            advice = "`corr next` can remind them, or claim the win."
            return [f"{news.file}: {describe_overdue(news)}", advice]
        case Forgotten(entry):
            return [f"{entry.file}: not sent: {describe_unsent(entry)}.", "`corr next` sends it."]
        case ConditionalPlayed():
            line = f"{news.file}: your conditional line answered {news.game.turns[-1]}."
            if news.game.is_over:
                line += f" {describe_result(news.game)}."
            return [line]
        case ConditionalHeld():
            answer = f"your conditional answer, {news.answer},"
            return [f"{news.file}: {answer} is not played: {news.reason}."]
        case ConditionalsExpired():
            return [f"{news.file}: {pluralise(news.lines, 'conditional line')} expired."]
        case ChangedGame():
            return _describe_pull(news)
        case Pushed():
            return [f"{news.top}: pushed {pluralise(news.commits, 'commit')}."]
    return _describe_referee_news(news) if isinstance(news, RefereeNews) else []


def _describe_referee_news(news: RefereeNews) -> list[str]:
    match news:
        case LossRecorded(file, game):
            return [f"{file}: {describe_result(game)}."]
        case RoundPaired(folder, number):
            return [f"{folder}: paired round {number}."]
        case Recovering(place, reason):
            return [f"{place}: {reason}, so each board that may be lost goes again, with its time."]
        case PlayerWrote(place, writer, text, is_waiting):
            fate = "waits for you in `corr next`" if is_waiting else "is not passed on"
            return [f"{place}: {writer} wrote this, which {fate}:", *indent_text((text,))]
        case OwnGameNews():
            return _describe_own_game(news)
        case Obstacle():
            return _describe_obstacle(news)


def _describe_recovery(news: GameRecovered) -> list[str]:
    game = news.game
    state = describe_last_move(game)
    lines = [f"{news.file}: the last sync was cut short. The game stands at: {state}"]
    for comment in find_new_comments(None, game):
        if comment.move_index == len(game.moves):
            lines += format_comment(game, comment)
    return lines


def _describe_pull(pulled: ChangedGame) -> list[str]:
    file, before, game = pulled
    comments = describe_new_comments(before, game, is_board_shown=False)
    if before is None:
        state = describe_new_state(None, game)
        return [f"{file}: a new game, {game_title(game)}.", *state, *comments]
    common = count_common_turns(before, game)
    changes = [f"{turn} is taken back." for turn in before.turns[common:]]
    changes += [f"{game.name_of(turn.side)} played {turn}" for turn in game.turns[common:]]
    changes += describe_new_pauses(before, game) + describe_new_state(before, game)
    first, *others = changes or ["its comments or tags have changed."]
    return [f"{file}: {first}", *others, *comments]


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


def _describe_obstacle(obstacle: Obstacle) -> list[str]:
    place = obstacle.place
    detail = obstacle.detail.rstrip(".")
    send = quote_command("corr", "tournament", "send", place)
    match obstacle.kind:
        case Trouble.OTHER_COMPUTER:
            text = "another computer referees this, or this one has lost its journal."
            advice = f"To referee it here: {send}"
        case Trouble.LOST:
            text = f"{detail}, so it is not refereed."
            advice = "`corr next` can put back what is lost."
        case Trouble.SETTINGS:
            text = f"the referee has stopped, since it needs {detail}."
            advice = "`corr init` sets that up."
        case Trouble.BAD_RECORD:
            text = f"{detail}."
            advice = "Until it is put right, that game is not refereed."
        case Trouble.SERVER:
            text = f"sending has stopped: {detail}."
            advice = "Nothing is lost, and each `corr sync` tries again."
        case Trouble.ADDRESS:
            text = f"{detail}."
            advice = f"Correct the address in {TOURNAMENT_FILE}. Each `corr sync` tries again."
        case Trouble.BOUNCE:
            text = f"mail to {obstacle.detail} has bounced, so their clocks are stopped."
            again = quote_command("--again", obstacle.detail)
            advice = f"Correct the address in {TOURNAMENT_FILE}, or try it again: {send} {again}"
        case Trouble.LOSS_ON_TIME:
            text = f"{detail}."
            advice = "No loss is recorded: `corr next` lets you decide."
        case Trouble.MESSAGE:
            text = f"a player's message holds up the next round, at most until {detail}."
            advice = "`corr next` shows it."
        case Trouble.PAIRING:
            text = f"the next round cannot be paired: {detail}."
            advice = "Each `corr sync` tries again."
    return [f"{place}: {text}", advice]
