"""Checks a timed game's stamps, and its claim on time."""

from collections.abc import Iterator
from datetime import datetime

from corr.errors import RefusedError
from corr.model import clocks
from corr.model.clocks import Clock
from corr.model.timecontrol import HOUR, format_duration
from corr.verify.document import Document
from corr_pgx.dates import format_time
from corr_pgx.model import Span, Termination, Turn, has_command, turn_label, turns_with_command
from corr_pgx.source import PgxError, Problem, Source


def check_timestamps(document: Document, now: datetime, warnings: list[Problem]) -> None:
    """Raises `PgxError` at a timed game's first bad stamp. Without a clock, stamps bind nobody."""
    game, source = document.game, document.source
    control, start = game.identity.time_control, game.identity.start
    unusable = [source.warning("clock", *stamp) for stamp in _unusable_stamps(document)]
    if not (control and start):
        warnings += unusable
        return
    if unusable:
        raise PgxError(unusable[0]._replace(severity="error"))
    clock, previous = Clock(control, start), None
    for turn in game.turns:
        at = previous = _checked_stamp(source, turn.at, previous, now, turn.span)
        if at > (due := clock.deadline(turn.side)):
            message = (
                f"{turn.side.title()}'s {turn_label(turn.number, turn.side)} was "
                f"{format_duration(at - due)} late, and is forgiven: it was due by {format_time(due)}"
            )
            warnings.append(source.warning("clock", message, turn.span))
        clock.press(turn.side, at)
    if game.ending and not game.has_ruling:
        span = document.layout.ending_span
        at = _checked_stamp(source, game.ending.at, previous, now, span)
        if game.ending.kind is Termination.TIME and game.ending.side:
            try:
                # A stamp may run an hour ahead, but that must not shorten the opponent's time.
                clocks.check_time_claim(game, game.ending.side, min(at, now))
            except RefusedError as cause:
                message = f"the claim on time does not hold: {cause}"
                raise source.error("clock", message, span) from None


def _checked_stamp(
    source: Source, at: datetime | None, previous: datetime | None, now: datetime, span: Span
) -> datetime:
    if at is None:
        cause = "in a timed game every turn needs an [%at TIME] stamp, and an ending [%end TIME]"
    elif previous and at < previous:
        cause = f"the stamp {format_time(at)} is before the last one, {format_time(previous)}"
    elif at - now > HOUR:
        cause = f"the stamp {format_time(at)} is in the future: it is now {format_time(now)}"
    else:
        return at
    raise source.error("clock", cause, span)


def _unusable_stamps(document: Document) -> Iterator[tuple[str, Span]]:
    """The reader takes one good stamp from each turn, so any left in a comment is amiss."""
    game, end_note = document.game, document.layout.end_note
    for turn in dict.fromkeys(turns_with_command(game.turns, "at")):
        yield _why_unusable(turn), turn.span
    if game.ending and end_note and has_command(game.ending.comments, "end"):
        message = "an ending has one stamp, which looks like [%end 2026-12-25T10:00Z]"
        yield message, end_note


def _why_unusable(turn: Turn) -> str:
    if turn.at:
        return "this turn has two stamps: was a turn between them deleted?"
    return "this turn's stamp is no time: a stamp looks like [%at 2026-12-25T10:00Z]"
