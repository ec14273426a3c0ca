"""Render a game mail as earlier releases wrote it, so that a reply to one can still be read.

Nothing here is sent any more, and nothing here may change. See `wording`.
"""

from datetime import datetime

from corr.mail import board_link
from corr.mail.compose import wording
from corr.mail.compose.body import GameMailBody
from corr.mail.compose.html import break_tag_lookalikes
from corr.mail.headers import marker_line
from corr.mail.mime.text import html_to_text
from corr.model import players
from corr.model.fingerprints import fingerprint, safe_id
from corr.model.game import Game
from corr.render import board, mail_html
from corr.render import text as phrases
from corr.rules.position import Position
from corr_pgx.dates import format_time
from corr_pgx.model import Side, turn_label


def render_earlier_texts(game: Game, reader: Side, now: datetime) -> list[str]:
    """Return the plain text and the HTML's text of the second wording, and the first wording.

    Line breaks are left out where they cannot matter, since a quote is matched by its letters.
    """
    marks = board.last_turn_marks(game, len(game.turns))
    text_board = "\n".join(board.draw_board(game.position, marks))
    html_board = html_to_text(mail_html.draw_html_board(game.position, marks))
    marker = marker_line(safe_id(game.identity.id), fingerprint(game))
    captions = _list_captions(game, now)
    record = GameMailBody(game, reader, now).record()

    def lay_out(drawing: str, instructions: list[str]) -> str:
        middle = "\n".join([phrases.game_title(game), drawing, *captions, *instructions])
        return f"{marker}\n{break_tag_lookalikes(middle)}\n{record}"

    second = _list_second_instructions(game, reader)
    first = _list_first_instructions(game, reader)
    return [lay_out(text_board, second), lay_out(html_board, second), lay_out(text_board, first)]


def _list_captions(game: Game, now: datetime) -> list[str]:
    lines = phrases.format_last_turn(game, len(game.turns))
    if game.is_over:
        lines += phrases.format_result(game)
    else:
        position = game.position
        label = turn_label(position.number, position.side)
        allowed = phrases.describe_actions_allowed(position)
        lines.append(f"{game.name_of(position.side)} to play {label} ({allowed}).")
        if time_left := phrases.describe_time_left(game, now, write_time=format_time):
            lines.append(f"Deadline: {time_left}.")
        if game.has_open_offer:
            lines.append(f"{phrases.describe_draw_offer(game)}, which `corr draw` accepts.")
        if game.repetitions >= 3:
            lines.append(phrases.REPETITION_NOTICE)
    return [*lines, f"Fingerprint: {fingerprint(game)}"]


def _list_invitation(game: Game, reader: Side) -> list[str]:
    if game.turns or game.is_over:
        return []
    return [wording.INVITATION.format(side=reader.title())]


def _list_first_instructions(game: Game, reader: Side) -> list[str]:
    example = next(game.position.actions(), "pass")
    accept_draw = wording.FIRST_ACCEPT_DRAW if game.has_open_offer else ""
    return [
        *_list_invitation(game, reader),
        wording.HOW_TO_RECEIVE.format(side=reader),
        wording.FIRST_HOW_TO_ANSWER.format(example=example, accept_draw=accept_draw),
        # A mail in either wording may also have had any of these.
        wording.OFFER_OR_RESIGN,
        wording.OFFER_ACCEPT_OR_RESIGN,
        wording.FIRST_SIGNED_GAME,
        board_link.LINK_LABEL,
    ]


def _list_second_instructions(game: Game, reader: Side) -> list[str]:
    if game.has_ruling:
        ruling = wording.RULING.format(ending=phrases.describe_ending(game))
        return [ruling, wording.HOW_TO_ACCEPT_RULING.format(side=reader)]
    lines = _list_invitation(game, reader)
    if game.is_turn_of(reader) and game.is_signed:
        lines.append(wording.SIGNED_GAME)
    elif game.is_turn_of(reader):
        allowed = phrases.describe_actions_allowed(game.position)
        example = _make_example_turn(game.position)
        lines += [
            wording.HOW_TO_ANSWER,
            wording.EXAMPLE_TURN.format(allowed=allowed, example=example),
            wording.OFFER_ACCEPT_OR_RESIGN if game.has_open_offer else wording.OFFER_OR_RESIGN,
        ]
        if players.director_of(game):
            lines.append(wording.REPLY_TO_ALL)
    if not game.is_over and len(game.turns) <= 2:
        lines.append(game.rules.summary)
    return [*lines, wording.HOW_TO_RECEIVE.format(side=reader)]


def _make_example_turn(position: Position) -> str:
    """Return a whole legal turn. It avoids ending the game, so that it gives no hint."""
    side = position.side
    actions = []
    while position.side == side:
        steps = [position.play(action) for action in position.actions()]
        if not steps:
            break
        quiet_steps = ((action, after) for action, after in steps if after.outcome is None)
        action, position = next(quiet_steps, steps[0])
        actions.append(str(action))
    return ", ".join(actions) or "pass"
