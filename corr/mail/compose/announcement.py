"""Write a director's mail that holds no game: a message to the field, the standings, or a bye."""

from collections.abc import Iterable
from datetime import datetime
from typing import NamedTuple

from corr.mail.compose import wording
from corr.mail.compose.game import Message, build_message, choose_address
from corr.mail.compose.html import break_tag_lookalikes, escape_html, wrap_html_page
from corr.mail.headers import append_event, new_announcement_id
from corr.render.terminal import pluralise, printable


class Announcement(NamedTuple):
    """A mail that is the same for every player."""

    subject: str
    text: str
    is_automatic: bool = False
    """Whether to mark it so that no program answers it."""

    def to_message(
        self, sender: str, recipient: str, now: datetime, *, unsent: bool = False
    ) -> Message:
        """Return it as a MIME message. Raises `RefusedError` for an invalid address."""
        headers = {
            "From": choose_address(sender, ""),
            "To": choose_address(recipient, ""),
            "Subject": self.subject,
            "Message-ID": new_announcement_id(),
            "Auto-Submitted": "auto-generated" if self.is_automatic else "",
        }
        text = printable(self.text)
        paragraphs = (escape_html(part).replace("\n", "<br>") for part in text.split("\n\n"))
        page = wrap_html_page([f'<p dir="auto">{paragraph}</p>' for paragraph in paragraphs])
        text = f"{break_tag_lookalikes(text)}\n"
        return build_message(headers, text, page, {}, now, unsent=unsent)


def announce_message(event: str, text: str) -> Announcement:
    """Return the mail that takes the director's own text to a player."""
    return Announcement(append_event(wording.MESSAGE_SUBJECT, event), "\n".join(text.splitlines()))


def announce_standings(
    event: str, after_round: int | None, rows: Iterable[tuple[int, str, float]]
) -> Announcement:
    """Return the mail of the standings after a round, or with no round of the final ones.

    Each row is a rank, a name and the points.
    """
    subject = wording.FINAL_STANDINGS_SUBJECT
    closing = []
    if after_round:
        subject = wording.STANDINGS_SUBJECT.format(after_round)
        closing.append(wording.NEXT_ROUND_SOON)
    lines = []
    for rank, name, points in rows:
        score = pluralise(1, "point") if points == 1 else f"{points:g} points"
        lines.append(f"{rank}. {name}: {score}")
    text = "\n\n".join([f"{subject}:", "\n".join(lines), *closing])
    return Announcement(append_event(subject, event), text, is_automatic=True)
