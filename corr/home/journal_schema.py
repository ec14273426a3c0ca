"""The journal's tables: how they are created, upgraded and checked for damage.

Table and column names are a stored format, so some still have the words of an earlier release.
`act` and `state` hold keys from `fingerprints.move_keys`, and `side` is whose copy a row is about.
"""

import json
from typing import Final

FORMAT: Final = 4

UPGRADES: Final = (
    # Format 1
    (
        "CREATE TABLE mailed_games ("
        "game TEXT, side TEXT, opponent TEXT, address TEXT, PRIMARY KEY (game, side))",
        # When each move was sent, or arrived.
        "CREATE TABLE passages ("
        "game TEXT, side TEXT, act TEXT, at TEXT, PRIMARY KEY (game, side, act))",
        "CREATE TABLE queue ("
        "game TEXT, side TEXT, act TEXT, file TEXT, post TEXT, PRIMARY KEY (game, side))",
        # What the opponent wrote since our last move.
        "CREATE TABLE words ("
        "game TEXT, side TEXT, act TEXT, text TEXT, UNIQUE (game, side, act, text))",
        "CREATE TABLE mails (digest TEXT PRIMARY KEY, origin TEXT, data BLOB, stage TEXT)",
        "CREATE INDEX mails_by_stage ON mails (stage)",
        "CREATE TABLE waiting ("
        "digest TEXT, game TEXT, side TEXT, state TEXT, PRIMARY KEY (digest, game, side))",
        "CREATE TABLE bookmarks (mailbox TEXT PRIMARY KEY, bookmark TEXT)",
        "CREATE TABLE seen (mailbox TEXT, name BLOB, PRIMARY KEY (mailbox, name)) WITHOUT ROWID",
    ),
    # Format 2: the triggers of conditional moves.
    (
        "CREATE TABLE IF NOT EXISTS cues ("
        "game TEXT, side TEXT, since TEXT, act TEXT, hold TEXT, "
        "UNIQUE (game, side, since, act, hold))",
    ),
    # Format 3: mail folders, why a message is held, marks on moves, and the mail that was sent.
    (
        "ALTER TABLE mails ADD COLUMN folder TEXT NOT NULL DEFAULT 'inbox'",
        "ALTER TABLE waiting ADD COLUMN reason TEXT NOT NULL DEFAULT 'refused'",
        "ALTER TABLE waiting ADD COLUMN sender TEXT NOT NULL DEFAULT ''",
        "UPDATE waiting SET game = safe_id(game) WHERE typeof(game) = 'text'",
        "CREATE TABLE marks ("
        "game TEXT, act TEXT, kind TEXT, value TEXT, PRIMARY KEY (game, act, kind))",
        "CREATE TABLE sent ("
        "game TEXT, fingerprint TEXT, message_id TEXT, text TEXT, html TEXT, "
        "UNIQUE (game, message_id))",
        "CREATE TABLE sent_copies (message_id TEXT PRIMARY KEY, data BLOB)",
    ),
    # Format 4: the tournaments that this computer referees. See `referee_store`.
    (
        "CREATE TABLE refereed (token TEXT PRIMARY KEY, unreadable_at TEXT)",
        "CREATE TABLE player_texts ("
        "hash TEXT, token TEXT, game TEXT, reader TEXT, writer TEXT, text TEXT, stage TEXT, "
        "PRIMARY KEY (token, hash))",
        "CREATE TABLE problems (token TEXT, name TEXT, PRIMARY KEY (token, name))",
    ),
)
"""The statements that bring a journal to each format from the one before."""

QUEUED_OPTIONS: Final = {
    "smtp": str | None,
    "sender": str | None,
    "recipient": str | None,
    "annotations": bool,
    "board_url": str | None,
}
"""The keys of the JSON that is stored with a queued mail, and the type of each."""


def _is_text(*columns: str) -> str:
    return " AND ".join(f"typeof({column}) = 'text'" for column in columns)


_HAS_SIDE: Final = "side IN ('red', 'blue')"

VALID_ROW: Final = {
    "mailed_games": f"{_is_text('game', 'opponent', 'address')} AND {_HAS_SIDE}",
    "passages": f"{_is_text('game', 'act', 'at')} AND {_HAS_SIDE}",
    "queue": f"{_is_text('game', 'act', 'post')} AND {_HAS_SIDE} "
    "AND typeof(file) IN ('text', 'blob') AND NOT instr(CAST(file AS BLOB), x'00') "
    "AND is_queued_options(CAST(post AS BLOB))",
    "words": f"{_is_text('game', 'act', 'text')} AND {_HAS_SIDE}",
    "mails": f"{_is_text('digest', 'origin')} AND stage IN ('fetched', 'begun', 'handled') "
    "AND folder IN ('inbox', 'junk', 'sent') "
    "AND (typeof(data) = 'blob' OR (data IS NULL AND stage = 'handled'))",
    "waiting": f"{_is_text('digest', 'game', 'state', 'reason', 'sender')} "
    f"AND ({_HAS_SIDE} OR side = '')",
    "bookmarks": _is_text("mailbox", "bookmark"),
    "cues": f"{_is_text('game', 'since', 'act', 'hold')} AND {_HAS_SIDE}",
    "marks": _is_text("game", "act", "kind", "value"),
    "sent": _is_text("game", "fingerprint", "message_id", "text", "html"),
    "sent_copies": f"{_is_text('message_id')} AND typeof(data) = 'blob'",
    "refereed": _is_text("token", "unreadable_at"),
    "player_texts": _is_text("hash", "token", "game", "reader", "writer", "text", "stage"),
    "problems": _is_text("token", "name"),
}
"""For each table, an SQL condition that every row meets unless the journal is damaged.

`seen` is left out. It can be very long, and a bad row in it only has a message read again.
"""


def is_queued_options(stored: bytes | None) -> bool:
    """Return whether a value is the JSON of a queued mail's options."""
    try:
        options = json.loads(stored or b"")
    except (ValueError, RecursionError):
        return False
    return isinstance(options, dict) and all(
        name in QUEUED_OPTIONS and isinstance(value, QUEUED_OPTIONS[name])
        for name, value in options.items()
    )
