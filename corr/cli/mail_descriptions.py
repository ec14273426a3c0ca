"""What `receive` says of a mail."""

import shlex
import textwrap
from dataclasses import replace
from itertools import islice
from typing import Final

from corr.edit import turns
from corr.errors import InvalidError
from corr.exchange.reconcile import ConflictError, OwnMoveError, ReplacedTurnError, RulingError
from corr.mail.mime.autoreply import Bounce
from corr.mail.receive.outcomes import (
    Ambiguous,
    Applied,
    AutoReply,
    MailResult,
    NewGame,
    Outcome,
    Paragraphs,
    Refused,
    UnknownSender,
    is_directors_bounce,
)
from corr.mail.receive.sender import is_from_side
from corr.model import players
from corr.model.comments import find_new_comments
from corr.model.fingerprints import fingerprint
from corr.model.game import Game, Player
from corr.model.players import PlayerRef
from corr.render import diagnostics
from corr.render.diagnostics import format_notice
from corr.render.terminal import wrap
from corr.render.text import (
    describe_ending,
    describe_last_move,
    describe_unused_actions,
    format_comment,
    game_title,
)
from corr_pgx.dates import format_time
from corr_pgx.model import SIDES, join_comment_text
from corr_pgx.text import collapse_whitespace

_MOST_LINES: Final = 200
# For a dispute over time: what we are told, and what we can tell the opponent.
_WAYS_OUT: Final = {
    "claim": (
        "Your copies now differ. Either your opponent takes the claim back with `corr undo`, "
        "or you accept it with `corr receive --catch-up`.",
        "Please take the claim back with `corr undo`, and send me the game again.",
    ),
    "late-act": (
        "Your copies now differ. Either the claimant gives up the claim with `corr undo`, and "
        "receives this again; or the other undoes the late act, and takes the claim with "
        "`corr receive --catch-up`.",
        "Please take it back with `corr undo`, and take my claim with `corr receive --catch-up`.",
    ),
}


def describe_update(receipt: MailResult) -> list[str]:
    """For a mail that is taken, or that holds nothing new. `what_was_said` has its words."""
    game, before, outcome = receipt.game, receipt.ours, receipt.outcome
    assert game
    if before is None:
        return [f"A new game, saved as {receipt.path}."]
    first, *others = _changes(before, game, outcome)
    return [f"{receipt.path}: {first}", *others]


def _changes(before: Game | None, game: Game, outcome: Outcome) -> list[str]:
    assert before
    joined = outcome.merged if isinstance(outcome, Applied) else None
    lines = list(joined.notices if joined else ())
    if joined:
        lines += (f"{game.name_of(turn.side)} played {turn}" for turn in joined.turns)
        lines += [f"{describe_ending(game)}."] if joined.ending else []
    is_plain_turn = isinstance(outcome, Applied) and outcome.is_plain_reply and outcome.merged.turns
    if (
        is_plain_turn
        and game.turns[-1].actions
        and (within := turns.unfinished_turn_position(game))
    ):
        lines.append(f"note: {describe_unused_actions(game.turns[-1], within.actions_left)}.")
    for side in SIDES:
        if (address := game.player(side).address) != before.player(side).address:
            lines.append(f"{game.name_of(side)} has a new address: {address}")
    if not (joined and joined.has_moves):
        if (game.moves, game.preface) != (before.moves, before.preface):
            lines.append("Comments were added.")
        lines.append("No new turn: you already have all that this holds.")
    return lines


def describe_new_comments(
    receipt: MailResult,
    *,
    game: Game | None = None,
    is_board_shown: bool = False,
    with_text: bool = True,
) -> list[str]:
    """The comments that a mail adds, and its other words. A board shows its last act's own."""
    game, outcome = game or receipt.game, receipt.outcome
    added = find_new_comments(receipt.ours, game) if game else []
    on_board = len(game.moves) if game and game.moves and is_board_shown else None
    lines = [
        line
        for said in added
        if game and said.move_index != on_board
        for line in format_comment(game, said)
    ]
    words = outcome.text if with_text and isinstance(outcome, Applied | NewGame) else ()
    return (
        [*lines, "They also wrote this, which is not recorded:", *indent_text(words)]
        if words
        else lines
    )


def describe_message(receipt: MailResult, words: Paragraphs) -> list[str]:
    """Who wrote and when, and their words."""
    mail = receipt.mail
    when = f" at {format_time(mail.date)}" if mail.date else ""
    lines = indent_text(words) if words else ["  (no words of their own)"]
    return [f"{receipt.path or mail.origin}: {_sender(receipt)} wrote{when}:", *lines]


def describe_pending(receipt: MailResult, who: PlayerRef | None) -> list[str]:
    """For a mail that `sync` cannot settle."""
    match outcome := receipt.outcome:
        case Ambiguous():
            return [
                *describe_message(receipt, outcome.text),
                *map(format_notice, outcome.notices),
                "Their act is not clear.",
            ]
        case Refused():
            return describe_refusal(receipt, outcome, who)
        case UnknownSender(applied):
            as_taken = replace(receipt, outcome=applied, update=None)
            sender = receipt.mail.sender or "no address"
            return [
                f"{receipt.path}: this is from {sender}, which is not your opponent's address:",
                *(f"  {line}" for line in _changes(receipt.ours, applied.merged.game, applied)),
                *describe_new_comments(as_taken, game=applied.merged.game),
            ]
    return []


def describe_auto_reply(receipt: MailResult, outcome: AutoReply) -> str:
    """Describe an automatic reply in one line."""
    said = collapse_whitespace(" ".join(outcome.text)[:1000])
    gist = f': "{textwrap.shorten(said, 120, placeholder="...")}"' if said else "."
    place = receipt.path or receipt.mail.origin
    return f"{place}: an automatic reply from {_sender(receipt)}, which is no act{gist}"


def describe_bounce(receipt: MailResult, outcome: Bounce) -> list[str]:
    """Describe a bounce, with the server's reason."""
    fate = (
        "bounced, and was not delivered"
        if outcome.is_final
        else "is delayed, and not yet delivered"
    )
    is_copy = is_directors_bounce(receipt, outcome)
    what = "the director's copy of your mail" if is_copy else "your mail"
    lines = [f"{receipt.path or receipt.mail.origin}: {what} {fate}. The server said:"]
    lines += wrap(outcome.reason, "  ")
    if outcome.is_final and receipt.path and not is_copy:
        lines.append(f"Check the address, and then: {shlex.join(['corr', 'send', receipt.path])}")
    return lines


def indent_text(words: Paragraphs) -> list[str]:
    """Wrap and indent a sender's text, up to a limit."""
    lines = (
        piece
        for paragraph in words
        for line in paragraph.split("\n")
        for piece in wrap(line[:20_000], "  ")
    )
    found = list(islice(lines, _MOST_LINES + 1))
    return found if len(found) <= _MOST_LINES else [*found[:-1], "  (and more: see the mail)"]


def _sender(receipt: MailResult) -> str:
    address, game = receipt.mail.sender, receipt.ours
    sides = players.matching_sides(game, address) if game else []
    return game.name_of(sides[0]) if game and len(sides) == 1 else address or "the sender"


def _ruling(game: Game | None, advice: str) -> list[str]:
    reasons = join_comment_text(game.ending.comments) if game and game.ending else ""
    return [*wrap(reasons and f'It says: "{reasons}"'), advice]


def commit_details(receipt: MailResult) -> tuple[Player | None, str]:
    """The author and subject. The author goes by the address that the game had for them so far."""
    game, outcome = receipt.game, receipt.outcome
    assert game
    before, subject = receipt.ours or game, f"Receive {game_title(game)}"
    if not isinstance(outcome, Applied):
        sides = {turn.side for turn in game.turns}
    elif outcome.merged.has_moves:
        sides, subject = outcome.merged.actors, describe_last_move(game)
    else:
        sides = {side for side in SIDES if game.player(side) != before.player(side)}
    if len(sides) != 1:
        return None, subject
    (side,) = sides
    name, address = game.player(side).name, before.player(side).address or game.player(side).address
    return Player(name or side.title(), address), subject


def describe_refusal(receipt: MailResult, outcome: Refused, who: PlayerRef | None) -> list[str]:
    """The reason for us; and again for the sender, with none of our paths in it."""
    error = outcome.error
    side = players.find_unique_side(receipt.ours.tags, who) if receipt.ours else None
    is_own = bool(side and receipt.ours and is_from_side(receipt.mail, receipt.ours, side))
    kept = f", and {receipt.path} is unchanged" if receipt.path else ""
    headline = f"error: {receipt.mail.origin} is refused{kept}:"
    if isinstance(error, InvalidError):
        first = diagnostics.problems_with_hint(error)[0]
        ours = [headline, *diagnostics.format_error(error)]
        reason, detail = (
            diagnostics.explain_problem(first),
            diagnostics.format_problems([first])[1:],
        )
    elif isinstance(error, ConflictError):
        ours = [f"{headline} {error.reason}", *error.describe_difference("ours", "theirs")]
        if isinstance(error, ReplacedTurnError):
            ours.append("If that was your opponent's slip, and you consent, add --takeback.")
        if isinstance(error, RulingError):
            ours += _ruling(
                receipt.message.game,
                "If your director made it, accept it with `corr receive --accept-ruling`.",
            )
        if isinstance(error, OwnMoveError):
            ours.append(
                "This is your own mail, which only `corr receive --catch-up` takes."
                if is_own
                else "If this is your own mail, from another machine, only --catch-up takes it."
            )
        reason, detail = error.reason, error.describe_difference("my copy", "your mail")
    else:
        reason, detail = diagnostics.explain_error(error), []
        ours = [f"{headline} {reason}"]
    if ways_out := _WAYS_OUT.get(error.code):
        ours += wrap(ways_out[0])
        detail = wrap(ways_out[1])
    if outcome.text:
        ours += ["They wrote:", *indent_text(outcome.text)]
    sender = receipt.mail.sender
    is_directors = (
        isinstance(error, RulingError)
        and sender
        and not (receipt.ours and players.matching_sides(receipt.ours, sender))
    )
    if is_own or is_directors or not ((side and receipt.ours) or ways_out):
        return ours
    letter = wrap(
        f"I could not take your mail for game {receipt.message.label}: {reason.rstrip('.')}."
    )
    if game := receipt.ours:
        detail += wrap(
            f"My copy still stands at: {describe_last_move(game)} "
            f"(fingerprint {fingerprint(game)})."
        )
    return [*ours, "", "To tell your opponent, paste this:", "", *letter, *detail]
