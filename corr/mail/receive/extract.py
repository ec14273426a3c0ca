"""Finds the copies of games in a mail."""

import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime
from typing import Final, NamedTuple

from corr.errors import InvalidError
from corr.mail import board_link, headers
from corr.mail.headers import Reference
from corr.mail.mime.message import Mail
from corr.mail.mime.text import better_text, lines_of, quote_depth, unlink, unquote
from corr.mail.receive import digest_reply
from corr.mail.reply import quotes
from corr.model.game import Game
from corr.model.players import Who
from corr.model.transcript import fingerprint, id_label
from corr.render import diagnostics
from corr.rules.catalog import ONE_ACTION_GAMES
from corr.verify.checks import verify
from corr.verify.document import Verdict
from corr_pgx import foreign, reader, tokens
from corr_pgx.decoding import decode_loosely
from corr_pgx.source import Flaw, PgxError, Source
from corr_pgx.splitter import split_bytes
from corr_pgx.tokens import KNOWN_TAG

_CUT_SHORT: Final = (
    "the record has no closing result, so the text may be cut short: take it to the last line"
)


class Copy(NamedTuple):
    verdict: Verdict
    is_attached: bool
    remark: str = ""

    @property
    def is_too_large(self) -> bool:
        return any(problem.code == "limit" for problem in self.verdict.problems)

    def game_beside(self, ours: Game | None) -> Game:
        """Its game, with each signature checked that ours lacks. Raises `InvalidError`."""
        document = self.verdict.require_document()
        if document.game.is_signed:
            from corr.verify import signatures

            try:
                signatures.check_beyond(document, ours)
            except PgxError as error:
                raise InvalidError([error.problem]) from None
        return document.game


def find(mail: Mail, now: datetime) -> list[Copy]:
    """One copy of each game in the mail.

    An attachment comes before the text, and the text's top before what it quotes. A later copy
    counts only if it goes further, as in a pasted conversation. It never hides a first that breaks
    the rules; but it does stand in for an attachment that cannot be read.
    """
    chosen: dict[str, Copy] = {}
    seen: set[str] = set()
    for source, attached in sources(mail):
        game_id = reader.read_tags(source).get("Id", "")
        is_readable = any(not _is_unreadable(copy) for copy in chosen.values())
        if source.text in seen or (is_readable and not game_id and not attached):
            continue
        seen.add(source.text)
        copy, first = Copy(verify(source, now, newest_only=True), attached), chosen.get(game_id)
        game, damaged = copy.verdict.game, first or chosen.get("")
        if game and not attached and damaged and _is_unreadable(damaged):
            del chosen[game_id if first else ""]
            cause = diagnostics.of_problem(damaged.verdict.errors[0])
            remark = f"warning: the attached record cannot be read, so the text is used: {cause}."
            chosen[game_id] = copy._replace(remark=remark)
        elif first is None or (
            game and first.verdict.game and game.progress > first.verdict.game.progress
        ):
            chosen[game_id] = copy
    return list(chosen.values())


def _is_unreadable(copy: Copy) -> bool:
    return copy.is_attached and copy.verdict.reading.error is not None


def sources(mail: Mail) -> Iterator[tuple[Source, bool]]:
    """Each record in a mail, and whether it is attached."""
    for attachment in mail.attachments:
        text = decode_loosely(attachment.data)
        if foreign.is_mail(text):
            yield from ((source, False) for source in _in_text(text, mail.origin))
        elif KNOWN_TAG.search(text) and not foreign.name_format(attachment.data):
            yield from ((source, True) for source in split_bytes(attachment.data, mail.origin))
    yield from ((source, False) for source in _in_text(mail.text, mail.origin))


def _in_text(text: str, origin: str) -> Iterator[Source]:
    """The records that are quoted least."""
    if not KNOWN_TAG.search(text):
        return
    lines = lines_of(text)
    starts = [
        (quote_depth(line), number)
        for number, line in enumerate(lines)
        if "[" in line
        and KNOWN_TAG.search(f'{line} "')  # The line may be wrapped before the quote.
    ]
    depth, first = min(starts, default=(0, 0))
    unquoted = "\n".join(unquote(line, depth) for line in lines[first:])
    if tag := KNOWN_TAG.search(unquoted):
        for source in split_bytes(unquoted[tag.start() :].encode(), origin):
            yield _up_to_result(replace(source, line=source.line + first))


def _up_to_result(source: Source) -> Source:
    """Cut off the greetings, signatures and quotes that follow a record."""
    reading = reader.read(source, ONE_ACTION_GAMES)
    if not reading.layout.results:
        return (
            source
            if reading.error
            else replace(source, flaw=Flaw("syntax", _CUT_SHORT, len(source.text.rstrip())))
        )
    end = reading.layout.results[0][1]
    # Turns typed below the star are read to the end of their paragraph, and none is half taken.
    more = re.compile(rf"(?s){tokens.GAP}{tokens.NUMBER}.*?(?=\n\s*?\n|\n-- |\Z)")
    while turns := more.match(source.text, end):
        end = turns.end()
    return replace(source, text=source.text[:end] + "\n")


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
    return _of_cover(mail, now) if digest_reply.is_about_cover(mail) else _of_letter(mail, now)


def _of_cover(mail: Mail, now: datetime) -> list[Incoming]:
    files = mail._replace(text="", html="", subject="", in_reply_to="", references="")
    if mail.is_cover:
        return _of_letter(files._replace(text=headers.COVER_OPENING), now)
    parts, pieces = _of_letter(files, now), digest_reply.split(with_text(mail))
    for piece in pieces:
        parts += (
            part._replace(round=piece.round, is_aside=not piece.is_named)
            for part in (_of_letter(piece.mail, now) if piece.round else ())
        )
    answered = headers.in_message_ids(mail.in_reply_to)
    if label := parts[0].label if parts else answered and answered.label:
        parts += (
            Incoming(piece.mail, label, is_guess=True, is_aside=True)
            for piece in pieces
            if not piece.round
        )
    return parts


def _of_letter(mail: Mail, now: datetime) -> list[Incoming]:
    answered = headers.in_message_ids(mail.in_reply_to)
    earlier = headers.in_message_ids(mail.references) or headers.in_subject(mail.subject)
    if answered or earlier or _SIGN_OF_A_GAME.search(mail.text + mail.html):
        mail = with_text(mail)
    found = [] if mail.bounce or mail.is_automatic else find(mail, now)
    lines = lines_of(mail.text)
    held = {fingerprint(copy.verdict.game) for copy in found if copy.verdict.game}
    # In a conversation, the newest mail is the one that is quoted least or holds the furthest copy.
    marker = min(
        headers.markers(lines),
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
        is_quoted = marker and (answered == reference or quotes.is_quoted(lines, marker.line))
        part = parts.get(label) or Incoming(mail, label)
        parts[label] = part._replace(
            fingerprint=reference.fingerprint, is_reply=bool(is_quoted or not marker)
        )
    return list(parts.values())


def with_text(mail: Mail) -> Mail:
    """The mail with one text, as its sender wrote it. Other mail is spared this work."""
    text = unlink(better_text(mail.text, mail.html))
    return mail._replace(text=board_link.without_links(text), html="")
