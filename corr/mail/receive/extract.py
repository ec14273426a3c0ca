"""Finds the copies of games in a mail."""

import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime
from typing import Final, NamedTuple

from corr.errors import InvalidError
from corr.mail import board_link, headers
from corr.mail.headers import GameReference
from corr.mail.mime.message import Mail
from corr.mail.mime.text import (
    choose_body,
    quote_depth,
    remove_outlook_links,
    split_lines,
    strip_quote_levels,
)
from corr.mail.receive import digest_reply
from corr.mail.reply.quotes import starts_quote
from corr.model.fingerprints import fingerprint, safe_id
from corr.model.game import Game
from corr.model.players import PlayerRef
from corr.render import diagnostics
from corr.rules.catalog import ONE_ACTION_GAMES
from corr.verify.checks import verify
from corr.verify.document import Verdict
from corr_pgx import other_formats, reader, tokens
from corr_pgx.decoding import decode_with_replacement
from corr_pgx.source import PgxError, ReadFailure, Source
from corr_pgx.splitter import split_bytes
from corr_pgx.tokens import KNOWN_TAG

_CUT_SHORT: Final = (
    "the record has no closing result, so the text may be cut short: take it to the last line"
)


class RecordCopy(NamedTuple):
    verdict: Verdict
    is_attached: bool
    warning: str = ""

    @property
    def is_too_large(self) -> bool:
        return any(problem.code == "limit" for problem in self.verdict.problems)

    def verified_game(self, ours: Game | None) -> Game:
        """Its game, with each signature checked that ours lacks. Raises `InvalidError`."""
        document = self.verdict.require_document()
        if document.game.is_signed:
            from corr.verify import signatures

            try:
                signatures.check_new_signatures(document, ours)
            except PgxError as error:
                raise InvalidError([error.problem]) from None
        return document.game


def find_copies(mail: Mail, now: datetime) -> list[RecordCopy]:
    """One copy of each game in the mail.

    An attachment comes before the text, and the text's top before what it quotes. A later copy
    counts only if it goes further, as in a pasted conversation. It never hides a first that breaks
    the rules; but it does stand in for an attachment that cannot be read.
    """
    chosen: dict[str, RecordCopy] = {}
    seen: set[str] = set()
    for source, attached in find_records(mail):
        game_id = reader.parse_tags(source).get("Id", "")
        is_readable = any(not _is_unreadable(copy) for copy in chosen.values())
        if source.text in seen or (is_readable and not game_id and not attached):
            continue
        seen.add(source.text)
        copy, first = (
            RecordCopy(verify(source, now, newest_only=True), attached),
            chosen.get(game_id),
        )
        game, damaged = copy.verdict.game, first or chosen.get("")
        if game and not attached and damaged and _is_unreadable(damaged):
            del chosen[game_id if first else ""]
            cause = diagnostics.explain_problem(damaged.verdict.errors[0])
            remark = f"warning: the attached record cannot be read, so the text is used: {cause}."
            chosen[game_id] = copy._replace(warning=remark)
        elif first is None or (
            game and first.verdict.game and game.progress > first.verdict.game.progress
        ):
            chosen[game_id] = copy
    return list(chosen.values())


def _is_unreadable(copy: RecordCopy) -> bool:
    return copy.is_attached and copy.verdict.parsed.error is not None


def find_records(mail: Mail) -> Iterator[tuple[Source, bool]]:
    """Each record in a mail, and whether it is attached."""
    for attachment in mail.attachments:
        text = decode_with_replacement(attachment.data)
        if other_formats.looks_like_mail(text):
            yield from ((source, False) for source in _in_text(text, mail.origin))
        elif KNOWN_TAG.search(text) and not other_formats.describe_other_format(attachment.data):
            yield from ((source, True) for source in split_bytes(attachment.data, mail.origin))
    yield from ((source, False) for source in _in_text(mail.text, mail.origin))


def _in_text(text: str, origin: str) -> Iterator[Source]:
    """The records that are quoted least."""
    if not KNOWN_TAG.search(text):
        return
    lines = split_lines(text)
    starts = [
        (quote_depth(line), number)
        for number, line in enumerate(lines)
        if "[" in line
        and KNOWN_TAG.search(f'{line} "')  # The line may be wrapped before the quote.
    ]
    depth, first = min(starts, default=(0, 0))
    unquoted = "\n".join(strip_quote_levels(line, depth) for line in lines[first:])
    if tag := KNOWN_TAG.search(unquoted):
        for source in split_bytes(unquoted[tag.start() :].encode(), origin):
            yield _up_to_result(replace(source, line=source.line + first))


def _up_to_result(source: Source) -> Source:
    """Cut off the greetings, signatures and quotes that follow a record."""
    reading = reader.parse_record(source, ONE_ACTION_GAMES)
    if not reading.layout.results:
        return (
            source
            if reading.error
            else replace(
                source, failure=ReadFailure("syntax", _CUT_SHORT, len(source.text.rstrip()))
            )
        )
    end = reading.layout.results[0][1]
    # Turns typed below the star are read to the end of their paragraph, and none is half taken.
    more = re.compile(rf"(?s){tokens.GAP}{tokens.NUMBER}.*?(?=\n\s*?\n|\n-- |\Z)")
    while turns := more.match(source.text, end):
        end = turns.end()
    return replace(source, text=source.text[:end] + "\n")


_SIGN_OF_A_GAME: Final = re.compile(r"(?i)fingerprint|\[(?:pgx|game)\b")


class ReceiveOptions(NamedTuple):
    """Whose copy ours is, and what they consent to. Without a `who`, anyone's acts are taken."""

    who: PlayerRef | None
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


class GameMessage(NamedTuple):
    """One game's part of a mail: a copy of its record, a reply, or a reply that quotes a copy."""

    mail: Mail
    label: str
    """The game's Id, as `id_label` gives it."""
    copy: RecordCopy | None = None
    fingerprint: str = ""
    """Of the position that the mail holds or answers; empty if it names none."""
    is_reply: bool = False
    """Whether it quotes or answers the mail of that position, and is not that mail itself."""
    is_matched_by_sender: bool = False
    """Whether only its sender's address ties it to this game."""
    round: int = 0
    """Its game's, in a reply to a cover."""
    is_only_quoted: bool = False
    """Whether it is only quoted beside other games, and so may well hold nothing."""

    @property
    def game(self) -> Game | None:
        return self.copy.verdict.game if self.copy else None


def extract_game_messages(mail: Mail, now: datetime) -> list[GameMessage]:
    return _of_cover(mail, now) if digest_reply.is_about_digest(mail) else _of_letter(mail, now)


def _of_cover(mail: Mail, now: datetime) -> list[GameMessage]:
    files = mail._replace(text="", html="", subject="", in_reply_to="", references="")
    if mail.is_digest:
        return _of_letter(files._replace(text=headers.DIGEST_OPENING), now)
    parts, pieces = _of_letter(files, now), digest_reply.split_digest_reply(normalise_body(mail))
    for piece in pieces:
        parts += (
            part._replace(round=piece.round, is_only_quoted=not piece.is_named)
            for part in (_of_letter(piece.mail, now) if piece.round else ())
        )
    answered = headers.find_game_in_ids(mail.in_reply_to)
    if label := parts[0].label if parts else answered and answered.label:
        parts += (
            GameMessage(piece.mail, label, is_matched_by_sender=True, is_only_quoted=True)
            for piece in pieces
            if not piece.round
        )
    return parts


def _of_letter(mail: Mail, now: datetime) -> list[GameMessage]:
    answered = headers.find_game_in_ids(mail.in_reply_to)
    earlier = headers.find_game_in_ids(mail.references) or headers.find_game_in_subject(
        mail.subject
    )
    if answered or earlier or _SIGN_OF_A_GAME.search(mail.text + mail.html):
        mail = normalise_body(mail)
    found = [] if mail.bounce or mail.is_automatic else find_copies(mail, now)
    lines = split_lines(mail.text)
    held = {fingerprint(copy.verdict.game) for copy in found if copy.verdict.game}
    # In a conversation, the newest mail is the one that is quoted least or holds the furthest copy.
    marker = min(
        headers.find_markers(lines),
        key=lambda marker: (marker.depth, marker.reference.fingerprint not in held),
        default=None,
    )
    reference = (
        marker.reference if marker else answered or (earlier and GameReference(earlier.label))
    )
    label = reference.label if reference else ""
    parts: dict[str, GameMessage] = {}
    for copy in found:
        key = safe_id(game_id) if (game_id := copy.verdict.tags.get("Id")) else label
        parts[key] = GameMessage(mail, key, copy)
    if (
        reference
        and (marker or answered or not parts)
        and not (mail.is_forward and not mail.text.strip())
    ):
        is_quoted = marker and (answered == reference or starts_quote(lines, marker.line))
        part = parts.get(label) or GameMessage(mail, label)
        parts[label] = part._replace(
            fingerprint=reference.fingerprint, is_reply=bool(is_quoted or not marker)
        )
    return list(parts.values())


def normalise_body(mail: Mail) -> Mail:
    """The mail with one text, as its sender wrote it. Other mail is spared this work."""
    text = remove_outlook_links(choose_body(mail.text, mail.html))
    return mail._replace(text=board_link.remove_links(text), html="")
