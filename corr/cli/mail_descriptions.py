"""Describe the result of a message in words. What to do about it is in `mail_advice`."""

import textwrap
from dataclasses import replace
from itertools import islice
from typing import Final

from corr.edit.turns import unfinished_turn_position
from corr.errors import InvalidError
from corr.exchange.decide import is_written_by
from corr.exchange.outcomes import Ask, Consent, Receipt, Role, Take
from corr.exchange.reconcile import (
    ConflictError,
    MergeResult,
    ReplacedTurnError,
    RulingError,
    count_common_turns,
)
from corr.exchange.timing import LateMoveError, TimeClaimError
from corr.mail.layout import sentence
from corr.mail.reply.parser import Paragraphs
from corr.model import clocks, players
from corr.model.comments import find_new_comments
from corr.model.fingerprints import fingerprint, move_keys
from corr.model.game import Ending, Game
from corr.model.localtime import format_local
from corr.render import diagnostics
from corr.render.terminal import pluralise, wrap
from corr.render.text import (
    describe_draw_offer,
    describe_ending,
    describe_last_move,
    describe_result,
    describe_unused_actions,
    format_comment,
    game_title,
)
from corr_pgx.model import SIDES, Turn, join_comment_text

_MAX_LINES: Final = 200
_MAX_LINE_LENGTH: Final = 20_000


def describe_update(receipt: Receipt) -> list[str]:
    """Describe what a message added to its game, or say that it added nothing."""
    game = receipt.game
    assert game
    if receipt.before is None:
        origin = f" from {receipt.mail.sender}" if receipt.mail.sender else ""
        if receipt.proposal.is_own:
            origin = ", from your Sent folder"
        return [f"A new game{origin}, saved as {receipt.path}."]
    take = receipt.outcome if isinstance(receipt.outcome, Take) else Take(MergeResult(game))
    first, *others = _describe_changes(receipt.before, take)
    if receipt.proposal.is_own:
        first = f"from your Sent folder: {first}"
    return [f"{receipt.path}: {first}", *others]


def describe_merge(merged: MergeResult) -> list[str]:
    game = merged.game
    lines = [*merged.notices]
    lines += [f"{game.name_of(turn.side)} played {turn}" for turn in merged.turns]
    if merged.ending:
        lines.append(f"{describe_ending(game)}.")
    return lines


def describe_new_state(before: Game | None, game: Game) -> list[str]:
    """Give the result or the draw offer that a game's new move has brought, if any."""
    if before and move_keys(before)[-1] == move_keys(game)[-1]:
        return []
    if game.is_over:
        return [f"{describe_result(game)}."]
    if game.has_open_offer:
        return [f"{describe_draw_offer(game)}."]
    return []


def describe_new_comments(before: Game | None, game: Game, *, is_board_shown: bool) -> list[str]:
    """List the comments that a game has gained. A board shows those of its last move itself."""
    lines = []
    for comment in find_new_comments(before, game):
        is_on_board = is_board_shown and game.moves and comment.move_index == len(game.moves)
        if not is_on_board:
            lines += format_comment(game, comment)
    return lines


def describe_new_pauses(before: Game, game: Game) -> list[str]:
    lines = []
    for side in SIDES:
        known = clocks.list_pauses(before, side)
        for start, end in (pause for pause in clocks.list_pauses(game, side) if pause not in known):
            span = f"from {format_local(start, start)} until {format_local(end, start)}"
            lines.append(f"{game.name_of(side)}'s clock is paused {span}.")
    return lines


def describe_extra_text(text: Paragraphs) -> list[str]:
    return ["They also wrote this, which is not recorded:", *indent_text(text)] if text else []


def describe_message(receipt: Receipt) -> list[str]:
    """Show a message that is no move: a bounce, an automatic reply, or a person's text."""
    mail = receipt.mail
    place = _describe_place(receipt)
    text = receipt.outcome.text
    if mail.bounce:
        fate = "is delayed, and not yet delivered"
        if mail.bounce.is_final:
            fate = "bounced, and was not delivered"
        return [f"{place}your mail {fate}. The server said:", *wrap(mail.bounce.reason, "  ")]
    if mail.is_autoreply:
        line = f"{place}an automatic reply from {_describe_sender(receipt)}, which is not a move"
        start = textwrap.shorten(" ".join(text)[:1000], 120, placeholder="...")
        return [f'{line}: "{start}"' if start else f"{line}."]
    heading = f"{_describe_sender(receipt)} wrote"
    if mail.date:
        heading += f" on {format_local(mail.date, receipt.now)}"
    if mail.is_junk:
        heading += ", in a mail in Junk"
    return [f"{place}{heading}:", *(indent_text(text) or ["  (an empty message)"])]


def describe_problem(receipt: Receipt) -> list[str]:
    """Say why a message was not taken, and show what it holds."""
    mail = receipt.mail
    place = _describe_place(receipt)
    outcome = receipt.outcome
    theirs = receipt.proposal.game
    match outcome:
        case Ask(Consent.READING):
            return [
                *describe_message(receipt),
                *map(diagnostics.format_notice, outcome.notices),
                "Could not find exactly one move in this message.",
                *(wrap(sentence("obstacle", outcome.obstacle)) if outcome.obstacle else ()),
            ]
        case Ask(Consent.SENDER | Consent.JUNK, preview=preview):
            heading = place + _describe_doubt(receipt, outcome.consent)
            if preview is None:
                return [heading, *_indent(describe_message(replace(receipt, path="")))]
            return [heading, *_preview(receipt, preview), *describe_extra_text(outcome.text)]
        case Ask(Consent.KEY, preview=MergeResult() as preview):
            lines = _describe_refusal(receipt) + _preview(receipt, preview)
        case Ask(Consent.BOTH_SIDES) if theirs and (mail.in_mailbox or not outcome.error):
            lines = _describe_unseen_moves(receipt, theirs)
        case Ask(Consent.CORRECTION, preview=MergeResult(game=corrected)):
            lines = _describe_correction(receipt, corrected)
        case _:
            lines = _describe_refusal(receipt)
    return [*lines, "They wrote:", *indent_text(outcome.text)] if outcome.text else lines


def list_own_moves(receipt: Receipt) -> list[Turn | Ending]:
    """Return the user's moves in a message's copy that their own game lacks."""
    theirs = receipt.proposal.game
    if theirs is None:
        return []
    common = count_common_turns(receipt.before, theirs) if receipt.before else 0
    return [move for move in theirs.moves[common:] if move.side == receipt.side]


def describe_for_opponent(receipt: Receipt) -> list[str]:
    """Return text that explains a refusal to its sender, and names none of our files.

    It is empty if the sender is not an opponent who could put it right.
    """
    error = receipt.error
    mail = receipt.mail
    ours = receipt.before
    side = receipt.side if ours else None
    if error is None or receipt.is_local_failure or receipt.is_remainder:
        return []
    if ours and side and is_written_by(mail, ours, side):
        return []
    is_from_player = ours and players.matching_sides(ours.tags, mail.sender)
    if isinstance(error, RulingError) and mail.sender and not is_from_player:
        return []
    if not (side or isinstance(error, TimeClaimError | LateMoveError)):
        return []

    reason = diagnostics.explain_error(error)
    details: list[str] = []
    if isinstance(error, InvalidError):
        problem = diagnostics.problems_with_hint(error)[0]
        reason = diagnostics.explain_problem(problem)
        details = diagnostics.format_problems([problem])[1:]
    elif isinstance(error, ConflictError):
        reason = error.reason
        details = error.describe_difference("my copy", "your mail")
    elif isinstance(error, TimeClaimError):
        details = wrap("Please take the claim back with `corr undo`, and send me the game again.")
    elif isinstance(error, LateMoveError):
        details = wrap("Please take it back with `corr undo`, and then accept my claim.")
    label = receipt.proposal.label
    lines = wrap(f"I could not take your mail for game {label}: {reason.rstrip('.')}.") + details
    if ours:
        state = f"{describe_last_move(ours)} (fingerprint {fingerprint(ours)})"
        lines += wrap(f"My copy still stands at: {state}.")
    return ["", "To tell your opponent, paste this:", "", *lines]


def indent_text(text: Paragraphs) -> list[str]:
    """Wrap and indent a sender's text, and cut it if it is very long."""
    typed = (line[:_MAX_LINE_LENGTH] for paragraph in text for line in paragraph.split("\n"))
    wrapped = (piece for line in typed for piece in wrap(line, "  "))
    lines = list(islice(wrapped, _MAX_LINES + 1))
    if len(lines) > _MAX_LINES:
        lines[-1] = "  (and more: see the mail)"
    return lines


def _indent(lines: list[str]) -> list[str]:
    return [f"  {line}" for line in lines]


def _describe_place(receipt: Receipt) -> str:
    """Return the start of a line: the game's file, or else a file that the user named."""
    if receipt.path:
        return f"{receipt.path}: "
    return "" if receipt.mail.in_mailbox else f"{receipt.mail.origin}: "


def _describe_sender(receipt: Receipt) -> str:
    address = receipt.mail.sender
    game = receipt.before
    if game and players.is_same_address(players.referee_address(game.tags), address):
        return "The referee"
    sides = players.matching_sides(game.tags, address) if game else []
    if game and len(sides) == 1:
        return game.name_of(sides[0])
    return address or "the sender"


def _describe_changes(before: Game, take: Take) -> list[str]:
    merged = take.merged
    game = merged.game
    lines = describe_merge(merged)
    is_typed_turn = take.is_typed and merged.turns and game.turns[-1].actions
    if is_typed_turn and (position := unfinished_turn_position(game)):
        lines.append(f"note: {describe_unused_actions(game.turns[-1], position.actions_left)}.")
    lines += describe_new_pauses(before, game)

    for side in SIDES:
        address = game.player(side).address
        if address != before.player(side).address:
            lines.append(f"{game.name_of(side)} has a new address: {address}")
    if not merged.has_moves and game.progress >= before.progress:
        if (game.moves, game.preface) != (before.moves, before.preface):
            lines.append("Comments were added.")
        lines.append("No new turn: you already have all that this holds.")
    return lines


def _describe_doubt(receipt: Receipt, consent: Consent) -> str:
    if consent is Consent.JUNK:
        return f"{receipt.mail.origin} is in Junk or Trash, where forged mail lands:"
    whose = "that player's" if receipt.peer.role is Role.OUR_PLAYER else "your opponent's"
    return f"this is from {receipt.mail.sender or 'no address'}, which is not {whose} address:"


def _preview(receipt: Receipt, merged: MergeResult) -> list[str]:
    """Describe what a message would do if the user confirmed it."""
    changes = [f"A new game, {game_title(merged.game)}."]
    if receipt.before:
        changes = _describe_changes(receipt.before, Take(merged))
    comments = describe_new_comments(receipt.before, merged.game, is_board_shown=False)
    return _indent(changes) + comments


def _describe_unseen_moves(receipt: Receipt, game: Game) -> list[str]:
    moves = list_own_moves(receipt)
    start = f"{_describe_place(receipt)}{receipt.mail.origin}"
    if not moves:
        return [f"{start} is about {game_title(game)}, which is not on this computer."]
    count = pluralise(len(moves), "move")
    lines = [f"{start} has {count} of yours that this computer has not seen:"]
    if receipt.before is None:
        lines.append(f"  (in a new game, {game_title(game)})")
    for move in moves:
        lines.append(f"  {describe_ending(game) if move is game.ending else move}")
    return lines


def _describe_correction(receipt: Receipt, corrected: Game) -> list[str]:
    ours = receipt.before
    assert ours
    place = _describe_place(receipt)
    if receipt.peer.role is not Role.OUR_REFEREE:
        return [
            f"{place}{_describe_sender(receipt)} has not allowed your takeback.",
            f"  their copy has: {corrected.turns[-1]}",
            f"  yours has:      {ours.turns[-1]}",
        ]
    common = count_common_turns(ours, corrected)
    return [
        f"{place}the referee's record differs from yours.",
        f"  the referee has: {_describe_moves_after(corrected, common)}",
        f"  you have:        {_describe_moves_after(ours, common)}",
        *_quote_reason_for_ending(corrected),
    ]


def _quote_reason_for_ending(game: Game) -> list[str]:
    reason = join_comment_text(game.ending.comments) if game.ending else ""
    return wrap(f'It says: "{reason}"') if reason else []


def _describe_moves_after(game: Game, count: int) -> str:
    moves = list(map(str, game.turns[count:]))
    if game.ending:
        moves.append(describe_ending(game))
    if moves:
        return "; ".join(moves)
    return f"nothing after {game.turns[-1]}" if game.turns else "no move"


def _describe_refusal(receipt: Receipt) -> list[str]:
    error = receipt.error
    assert error
    headline = f"error: {receipt.mail.origin} is refused"
    if receipt.path:
        headline += f", and {receipt.path} is unchanged"
    if isinstance(error, InvalidError):
        lines = [f"{headline}:", *diagnostics.format_error(error)]
    elif isinstance(error, ConflictError):
        lines = [f"{headline}: {error.reason}", *error.describe_difference("ours", "theirs")]
    else:
        lines = [f"{headline}: {diagnostics.explain_error(error)}"]
    theirs = receipt.proposal.game
    if theirs and isinstance(error, RulingError):
        lines += _quote_reason_for_ending(theirs)
    elif theirs and isinstance(error, ConflictError):
        if isinstance(error, ReplacedTurnError) and not receipt.proposal.is_own:
            lines.append(f"{_describe_sender(receipt)} asks for a takeback.")
        for found in find_new_comments(receipt.before, theirs):
            lines += wrap(f'It says: "{found.comment.text}"')
    if receipt.mail.is_junk:
        lines.append("It is in Junk, where forged mail lands.")
    return lines
