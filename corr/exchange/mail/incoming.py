"""Sorts what a mail holds by the game that it is about."""

import re
from datetime import datetime
from typing import Final, NamedTuple

from corr.exchange.mail import board_link, bodies, copies, introductions, naming, rounds
from corr.exchange.mail.copies import Copy
from corr.exchange.mail.messages import Mail
from corr.exchange.mail.naming import Reference
from corr.model.game import Game
from corr.model.players import Who
from corr.model.transcript import fingerprint, id_label

_SIGN_OF_A_GAME: Final = re.compile(r"(?i)fingerprint|\[(?:pgx|game)\b")


class Receiver(NamedTuple):
    """Whose copy ours is, and what they consent to. Without a `who`, anyone's acts are taken."""

    who: Who | None
    now: datetime
    now_is_given: bool = False
    takeback: bool = False
    read_as: str | None = None
    """What to take the sender's own words for."""
    accept_ruling: bool = False
    is_unattended: bool = False
    """Whether it is `sync`, which sees each mail once and has nobody to warn."""
    accept_claim: bool = False
    """Whether to take a claim on time that holds by the record, whenever its turns arrived."""


class Incoming(NamedTuple):
    """One game's part of a mail: a copy of its record, a reply, or a reply that quotes a copy."""

    mail: Mail
    label: str
    """The game's Id, as `id_label` gives it."""
    copy: Copy | None = None
    fingerprint: str = ""
    """Of the position that the mail holds or answers; empty if it names none."""
    is_reply: bool = False
    """Whether it quotes or answers the mail of that position, and is not that mail itself."""
    is_guess: bool = False
    """Whether only its sender's address ties it to this game."""
    round: int = 0
    """Its game's, in a reply to a cover."""
    is_aside: bool = False
    """Whether it is only quoted beside other games, and so may well hold nothing."""

    @property
    def game(self) -> Game | None:
        return self.copy.verdict.game if self.copy else None


def by_game(mail: Mail, now: datetime) -> list[Incoming]:
    return _of_cover(mail, now) if rounds.is_about_cover(mail) else _of_letter(mail, now)


def _of_cover(mail: Mail, now: datetime) -> list[Incoming]:
    files = mail._replace(text="", html="", subject="", in_reply_to="", references="")
    if mail.is_cover:
        return _of_letter(files._replace(text=naming.COVER_OPENING), now)
    parts, pieces = _of_letter(files, now), rounds.split(with_text(mail))
    for piece in pieces:
        parts += (
            part._replace(round=piece.round, is_aside=not piece.is_named)
            for part in (_of_letter(piece.mail, now) if piece.round else ())
        )
    answered = naming.in_message_ids(mail.in_reply_to)
    if label := parts[0].label if parts else answered and answered.label:
        parts += (
            Incoming(piece.mail, label, is_guess=True, is_aside=True)
            for piece in pieces
            if not piece.round
        )
    return parts


def _of_letter(mail: Mail, now: datetime) -> list[Incoming]:
    answered = naming.in_message_ids(mail.in_reply_to)
    earlier = naming.in_message_ids(mail.references) or naming.in_subject(mail.subject)
    if answered or earlier or _SIGN_OF_A_GAME.search(mail.text + mail.html):
        mail = with_text(mail)
    found = [] if mail.bounce or mail.is_automatic else copies.find(mail, now)
    lines = bodies.lines_of(mail.text)
    held = {fingerprint(copy.verdict.game) for copy in found if copy.verdict.game}
    # In a conversation, the newest mail is the one that is quoted least or holds the furthest copy.
    marker = min(
        naming.markers(lines),
        key=lambda marker: (marker.depth, marker.reference.fingerprint not in held),
        default=None,
    )
    reference = marker.reference if marker else answered or (earlier and Reference(earlier.label))
    label = reference.label if reference else ""
    parts: dict[str, Incoming] = {}
    for copy in found:
        key = id_label(game_id) if (game_id := copy.verdict.tags.get("Id")) else label
        parts[key] = Incoming(mail, key, copy)
    if (
        reference
        and (marker or answered or not parts)
        and not (mail.encloses and not mail.text.strip())
    ):
        is_quoted = marker and (
            answered == reference or introductions.is_quoted(lines, marker.line)
        )
        part = parts.get(label) or Incoming(mail, label)
        parts[label] = part._replace(
            fingerprint=reference.fingerprint, is_reply=bool(is_quoted or not marker)
        )
    return list(parts.values())


def with_text(mail: Mail) -> Mail:
    """The mail with one text, as its sender wrote it. Other mail is spared this work."""
    text = bodies.unlink(bodies.better_text(mail.text, mail.html))
    return mail._replace(text=board_link.without_links(text), html="")
