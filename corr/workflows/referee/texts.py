"""Sort what a player wrote: some is passed on to the opponent, and the rest goes to the director.

None of it is put in the record, which may be published.
"""

import hashlib
import re
from collections.abc import Iterator
from datetime import datetime
from typing import Final

from corr.mail import headers
from corr.mail.compose import wording
from corr.mail.mime.message import Mail
from corr.mail.mime.text import split_lines, strip_quote_prefix
from corr.mail.receive.extract import GameMessage
from corr.mail.receive.outcomes import Paragraphs
from corr.mail.reply import patterns
from corr.mail.reply.parser import ClearMove, UnclearMove, parse_reply
from corr.mail.reply.quotes import LineContext, join_paragraphs
from corr.model.comments import list_comments
from corr.model.fingerprints import fingerprints
from corr.model.game import Game
from corr.model.identity import name_key
from corr_pgx.model import SIDES, Side
from corr_pgx.text import collapse_whitespace

MAX_RELAYED_LENGTH: Final = 2000
# A line with a move and more words than this says something of its own.
_MAX_WORDS_BESIDE_MOVE: Final = 1


def hash_message(message: GameMessage) -> str:
    """Return a name for one game's part of a message, which a second delivery has too."""
    mail = message.mail
    return _hash(message.label, mail.sender, mail.message_id or mail.raw.hash)


def list_new_comments(message: GameMessage, ours: Game, side: Side) -> Iterator[tuple[str, str]]:
    """Yield the hash and text of each comment of the sender's that only their own copy has."""
    if not (message.game and message.has_attached_copy):
        return
    recorded = {found.comment.text for found in list_comments(ours)}
    for comment, author, move_index in list_comments(message.game):
        if comment.text and comment.text not in recorded and author in (side, None):
            yield _hash(message.label, side, str(move_index), comment.text), comment.text


def answers_move_mail(message: GameMessage) -> bool:
    """Return whether a message replies to a mail which said that its text would be passed on."""
    mail = message.mail
    if not message.is_reply or message.round or message.has_attached_copy:
        return False
    if headers.has_own_id(mail.in_reply_to):
        return headers.has_move_mail_id(mail.in_reply_to)
    unquoted = " ".join(map(strip_quote_prefix, split_lines(mail.text)))
    return wording.TEXT_IS_PASSED_ON in collapse_whitespace(unquoted)


def find_text_to_relay(message: GameMessage, seen: Game, now: datetime) -> Paragraphs | None:
    """Return a reply's text without its move and signature, or None if it may hide a move.

    `seen` is the game as its sender has it.
    """
    known = fingerprints(seen)[: len(seen.turns) + 1]
    if message.fingerprint in known and message.fingerprint != fingerprints(seen)[-1]:
        seen = seen.first_turns(known.index(message.fingerprint))
    reply = parse_reply(message.mail, seen, now, message.sent_texts)
    if isinstance(reply.reading, UnclearMove):
        return None
    lines = reply.reading.other_lines if isinstance(reply.reading, ClearMove) else reply.lines
    if any(line.text and line.context is LineContext.IN_QUOTE for line in lines):
        return None  # It may be quoted from a mail that was not meant for the opponent.
    kept = [
        line
        for line in lines
        if line.context is LineContext.OWN and not patterns.is_device_signature(line.text)
    ]
    names = {name_key(name) for name in _list_names(message.mail, seen)}
    names |= {word for name in names for word in name.split()}
    while kept and name_key(kept[-1].text) in {"", *names}:
        kept.pop()
    return join_paragraphs(kept)


def is_worth_showing(text: Paragraphs, mail: Mail, game: Game | None, *, is_answered: bool) -> bool:
    """Return whether a text is more than a greeting, or an attempted move that is answered."""
    names = _list_names(mail, game)
    lines = [line for paragraph in text for line in paragraph.split("\n")]
    if is_answered:
        lines = [line for line in lines if not _is_attempted_move(line)]
    return any(not patterns.is_greeting_or_signoff(line, names) for line in lines)


def _is_attempted_move(line: str) -> bool:
    if not patterns.mentions_move(line):
        return False
    words = re.findall(r"[^\W\d]{3,}", patterns.remove_actions(line, lambda _action: True))
    return patterns.is_only_a_move(line) or len(words) <= _MAX_WORDS_BESIDE_MOVE


def _list_names(mail: Mail, game: Game | None) -> list[str]:
    names = [game.player(side).name for side in SIDES] if game else []
    return [mail.sender_name, *names]


def _hash(*parts: str) -> str:
    return hashlib.sha256("\n".join(parts).encode(errors="replace")).hexdigest()[:16]
