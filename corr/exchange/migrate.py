"""Convert a journal of formats 1 to 4, with the `mailed.json` of each tournament that it referees.

It all happens in the caller's transaction, and the old files are kept as `.bak`. No other module
knows those formats.
"""

import json
import os
import shutil
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from functools import cache, partial
from typing import Any, Final

from corr.errors import CorrError, FileError
from corr.exchange.journal import Journal, PeerState, Reason, Topic
from corr.mail.local import FolderRole, RawMail
from corr.mail.parse.message import parse_mail
from corr.mail.proposals import dump_mails, list_proposals
from corr.model import clocks
from corr.model.fingerprints import fingerprint, fingerprints, move_keys, safe_id
from corr.model.game import Game
from corr.model.timecontrol import ZERO_DURATION
from corr.settings.home import Home
from corr.storage.index import GameIndex
from corr.storage.paths import TOURNAMENT_FILE
from corr.storage.read import load_game
from corr.storage.write import change_game
from corr_pgx.dates import parse_time, to_utc_minute
from corr_pgx.model import OTHER_SIDE, SIDES, Side

_MAIL_LOG: Final = "mailed.json"
# The referee kept no text of its mails, and today's wording accounts for all but this sentence.
_REFEREES_SENTENCE: Final = "Anything else that you write in your reply goes to your opponent."
_POSITIONS_STILL_ANSWERED: Final = 4
_REASONS: Final = {
    "own-moves": Reason.OWN_MOVES,
    "refused": Reason.REFUSED,
    "answered-illegal": Reason.REFUSED,
    "new-address": Reason.OTHER,
    "bounce-in-junk": Reason.OTHER,
    "claim": Reason.REQUEST,
    "missing-file": Reason.MISSING_FILE,
    "unusable-file": Reason.UNUSABLE_FILE,
}

_AddExtras = Callable[[PeerState, Game], PeerState]


def migrate(journal: Journal, version: int, home: Home, add_extras: _AddExtras) -> None:
    """Raises `CorrError`, and then the caller's transaction changes nothing."""
    try:
        last_run = datetime.fromtimestamp(os.path.getmtime(journal.path), UTC)
        shutil.copy2(journal.path, f"{journal.path}.bak")
    except OSError as error:
        raise FileError(f"cannot keep a copy of {journal.path}: {error.strerror}") from None
    tables = journal.run("SELECT name FROM sqlite_schema WHERE type = 'table'")
    journal.create_tables()
    migration = _Migration(journal, version, GameIndex(home.settings.games), add_extras)
    migration.convert_games()
    migration.convert_mail()
    migration.convert_tournaments(home)
    # A folder that earlier releases did not read is read from their last run on.
    last_move = journal.find("SELECT max(at) FROM passages")
    journal.set_notice("", "upgraded", "", parse_time(last_move or "") or to_utc_minute(last_run))
    for (table,) in tables:
        journal.run(f'DROP TABLE "{table}"')


class _Migration:
    def __init__(self, journal: Journal, version: int, games: GameIndex, add_extras: _AddExtras):
        self._journal = journal
        self._version = version
        self._games = games
        self._add_extras = add_extras
        self._load = cache(self._load_game)

    def convert_games(self) -> None:
        journal = self._journal
        for game_id, side, name, address in self._read("mailed_games"):
            peer = PeerState(safe_id(game_id), OTHER_SIDE[side], name, address)
            if game := self._load(peer.game):
                peer = self._add_extras(peer._replace(address=game.player(peer.side).address), game)
            journal.save_peer(peer)
        for game_id, side, move, at in self._read("passages"):
            if self._is_move_of(game_id, move, OTHER_SIDE[side]):
                journal.record_move(safe_id(game_id), move, arrived=parse_time(at))
            else:
                journal.record_move(safe_id(game_id), move, sent=parse_time(at))
        for game_id, move, kind, value in self._read("marks"):
            if kind in ("dismissed", "bounced"):
                journal.record_move(safe_id(game_id), move)
            elif kind == "referee-date":
                journal.ignore_moves_before(safe_id(game_id), value)
            else:
                journal.set_notice(safe_id(game_id), kind, move, value)
        for game_id, _, move, text in self._read("words"):
            earlier = journal.find_notice(safe_id(game_id), Topic.MESSAGE, move) or ""
            journal.set_notice(safe_id(game_id), Topic.MESSAGE, move, f"{earlier}\n{text}".strip())
        for game_id, _, since, move, hold in self._read("cues"):
            if move:
                journal.set_notice(safe_id(game_id), Topic.TRIGGER, move)
            if hold:
                journal.set_notice(safe_id(game_id), Topic.HOLD, since, hold)

    def convert_mail(self) -> None:
        journal = self._journal
        for game_id, side, move, file, options in self._read("queue"):
            label, reader = safe_id(game_id), OTHER_SIDE[side]
            letter = {"game": label, "reader": reader, "move": move, "file": os.fsdecode(file)}
            self._add_letter(f"game {label} {reader}", letter | json.loads(options))
        for row in self._read("sent"):
            self._add_sent_text(*row)
        for message_id, data in self._read("sent_copies"):
            journal.run(
                "INSERT INTO outbox (key, game, letter, message_id, sent, copy) "
                "VALUES (?, '', '{}', ?, ?, ?)",
                *(f"copy {message_id}", message_id, clocks.current_time(), data),
            )
        for name, bookmark in self._read("bookmarks"):
            url, _, folder = name.partition("\n")
            journal.run("INSERT INTO cursors VALUES (?, ?, ?)", url, folder.encode(), bookmark)
        journal.run(
            "INSERT OR IGNORE INTO cursors SELECT mailbox, CAST(name AS BLOB), '' FROM seen"
        )
        waiting = self._read("waiting")
        for (mail_hash,) in journal.run("SELECT digest FROM mails ORDER BY rowid"):
            (row,) = journal.run("SELECT * FROM mails WHERE digest = ?", mail_hash)
            self._convert_message(row, [each for each in waiting if each[0] == mail_hash])

    def _convert_message(self, row: Any, holds: list[Any]) -> None:
        """A message that is done stands for every game, which is what the label `*` means."""
        mail_hash, origin, data, stage, *rest = row
        folder = FolderRole(rest[0] if rest else "inbox")
        statement = "INSERT OR IGNORE INTO inbox VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"
        insert = partial(self._journal.run, statement, mail_hash)
        insert("*", folder, "done", "", None, "", "", 0, None)
        if data is None:
            return
        mails = parse_mail(RawMail(origin, data, in_mailbox=True, hash=mail_hash, folder=folder))
        if not mails:
            return
        sender = (mails[0].sender, mails[0].arrival)
        for _, game, _, move, *details in holds:
            label = game if self._version >= 3 else safe_id(game)
            old = details[0] if details else "refused"
            held = (move, _REASONS.get(old, Reason.MOVE), old.startswith("answered"))
            insert(label, folder, "asking", *sender, *held, dump_mails(mails))
        if stage != "handled":
            now = clocks.current_time()
            labels = {each.label for mail in mails for each in list_proposals(mail, now)}
            for label in labels or {""}:
                insert(label, folder, "new", *sender, "", "", 0, dump_mails(mails))

    def convert_tournaments(self, home: Home) -> None:
        unreadable = dict(self._read("refereed"))
        files = (file for label in self._games.tags for file in self._games.list_files(label))
        for folder in sorted({os.path.dirname(file) for file in files}):
            stored = _read_json(os.path.join(folder, TOURNAMENT_FILE))
            token = stored.get("referee", {}).get("token")
            if token in unreadable:
                self._convert_tournament(folder, stored, token)
        mailbox = f"{home.settings.address} {home.settings.inbox}"
        for token, at in unreadable.items():
            self._journal.add_tournament(token, mailbox)
            if at:
                self._journal.set_notice(token, "unreadable", "", at)
        for text_hash, token, label, reader, writer, text, stage in self._read("player_texts"):
            if stage == "done":
                continue
            if reader in SIDES:
                self._journal.set_notice(
                    label, f"relay-{reader}", text_hash, json.dumps([writer, text])
                )
            else:
                is_reported = stage != "new"
                kept = {"label": label, "writer": writer, "text": text, "is_reported": is_reported}
                self._journal.set_notice(token, "text", text_hash, json.dumps(kept))
        for token, name in self._read("problems"):
            self._journal.set_notice(token, "problem", name)

    def _convert_tournament(self, folder: str, stored: dict[str, Any], token: str) -> None:
        """Without its log, every peer has nothing, and so is sent their games again."""
        path = os.path.join(folder, _MAIL_LOG)
        log = _read_json(path)
        if not log.get("refereed"):
            return
        with suppress(OSError):
            shutil.copy2(path, f"{path}.bak")
        for key, notice in log["notices"].items():
            kind, number, name = key.split(" ", 2)
            if kind == "complete":
                self._journal.set_notice(
                    token, kind, f"{number} {notice['fingerprint']}", notice["at"]
                )
            else:
                new_key = f"{token} {kind} {number} {notice['fingerprint']} {name}"
                self._add_letter(new_key, {}, notice["at"])
        for pairing in [*stored["pairings"], *stored.get("replaced", ())]:
            game_log = log["games"].get(pairing["identity"]["Id"])
            file = os.path.join(folder, os.path.basename(pairing["file"]))
            label = safe_id(pairing["identity"]["Id"])
            if game_log:
                self._convert_record(self._games.find(label) or file, pairing, game_log, log)

    def _convert_record(self, file: str, pairing: Any, game_log: Any, log: Any) -> None:
        journal = self._journal
        label = safe_id(pairing["identity"]["Id"])
        try:
            game = load_game(file, clocks.NEVER).require_game()
        except CorrError:
            return  # Once it is mended, its players are sent it again.
        sending_times = {}
        for key in move_keys(game):
            if time := parse_time(game_log["delivered"].get(key[:16], "")):
                sending_times[key] = time
        if not game.is_over:
            # The old clock allowed for every minute that a turn waited, however few.
            pause = partial(clocks.add_delays, delivery_times=sending_times, ignored=ZERO_DURATION)
            game = change_game(file, pause, clocks.NEVER).after.game
        journal.set_notice(label, "keyless", move_keys(game)[-1])  # Its last boards had no key.
        for key, time in sending_times.items():
            journal.record_move(label, key, sent=time)
        for position in fingerprints(game)[-_POSITIONS_STILL_ANSWERED:]:
            self._add_sent_text(label, position, "", _REFEREES_SENTENCE, "")
        for side, copy in game_log["copies"].items():
            name = pairing[side]
            peer = PeerState(
                label,
                side,
                name,
                log["addresses"].get(name, ""),
                "" if copy.get("is_due") else copy["fingerprint"],
                since=parse_time(game_log.get("corrected_at") or ""),
                bounced=parse_time(log.get("bounced", {}).get(name, "")),
            )
            journal.save_peer(self._add_extras(peer, game))
            if game.is_over and peer.fingerprint == fingerprint(game):
                journal.set_notice(label, "result", side, move_keys(game)[-1])
        for message_hash, position in game_log.get("handled", {}).items():
            journal.set_notice(label, "handled", message_hash, position)
        for side in game_log.get("differing", ()):
            journal.set_notice(label, "corrected", side)
        reminder = game_log["reminder"]
        due = clocks.current_due_time(game)
        if reminder and due and reminder["fingerprint"] == fingerprint(game):
            key = f"reminder {label} {move_keys(game)[-1]} {due.isoformat()}"
            self._add_letter(key, {}, reminder["at"])

    def _add_letter(self, key: str, letter: dict[str, Any], sent: str | None = None) -> None:
        statement = "REPLACE INTO outbox (key, game, letter, sent) VALUES (?, ?, ?, ?)"
        self._journal.run(statement, key, letter.get("game", ""), json.dumps(letter), sent)

    def _add_sent_text(
        self, label: str, position: str, message_id: str, text: str, html: str
    ) -> None:
        self._journal.run(
            "INSERT INTO outbox (key, game, letter, fingerprint, message_id, text, html, sent) "
            "VALUES (hex(randomblob(16)), ?, '{}', ?, ?, ?, ?, ?)",
            *(label, position, message_id, text, html, clocks.current_time()),
        )

    def _read(self, table: str) -> list[Any]:
        if not self._journal.run(f"PRAGMA table_info({table})"):
            return []
        return self._journal.run(f"SELECT * FROM {table} ORDER BY rowid")

    def _load_game(self, label: str) -> Game | None:
        with suppress(CorrError):
            if file := self._games.find(label):
                return load_game(file, clocks.NEVER).game
        return None

    def _is_move_of(self, game_id: str, move: str, side: Side) -> bool:
        game = self._load(safe_id(game_id))
        if game is None:
            return False
        movers = [OTHER_SIDE[game.positions[0].side], *(each.side for each in game.moves)]
        return (move, side) in zip(move_keys(game), movers, strict=True)


def _read_json(path: str) -> dict[str, Any]:
    """Return what a file holds, or nothing if it is missing or damaged."""
    with suppress(OSError, ValueError), open(path, encoding="utf-8-sig") as stream:
        stored = json.load(stream)
        return stored if isinstance(stored, dict) else {}
    return {}
