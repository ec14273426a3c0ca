"""Follows each `tournament.json` through a history."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

from corr.git.audit.checks import AuditIssue, make_fault
from corr.git.repo import Commit
from corr.model.game import Game
from corr.render import diagnostics
from corr.storage.paths import TOURNAMENT_FILE, is_apple_double
from corr.verify.checks import verify
from corr.verify.incremental import IncrementalVerifier
from corr_pgx.source import Problem, Source
from corr_pgx.splitter import split_bytes


class TournamentVersion(NamedTuple):
    blob: str
    """Empty once the file is removed."""
    commit_bit: int
    """That commit's bit in a set of ancestors."""


TournamentFiles = Mapping[str, TournamentVersion]


def track_tournament_files(
    commit: Commit, bit: int, parents: Sequence[tuple[TournamentFiles, int]]
) -> tuple[TournamentFiles, list[str]]:
    """The files in a commit, and those that it changed or removed itself, beyond merging.

    Each parent is given as its files and its set of ancestors.
    """
    first = parents[0][0] if parents else {}
    if len(parents) < 2 and not commit.tournament_changes:
        return first, []
    blobs = {path: version.blob for path, version in first.items()}
    blobs |= {change.path: change.blob for change in commit.tournament_changes}
    files, changed = {}, []
    for path in {*blobs, *(path for known, _ in parents for path in known)}:
        versions = {known[path] for known, _ in parents if path in known}
        # A parent that has seen a version, and holds another, has replaced it.
        live = {
            version
            for version in versions
            if not any(
                seen & version.commit_bit and known.get(path) != version for known, seen in parents
            )
        }
        kept = next((version for version in live if version.blob == blobs.get(path, "")), None)
        files[path] = kept or TournamentVersion(blobs.get(path, ""), bit)
        changed += [path] if kept is None and any(version.blob for version in versions) else []
    return files, sorted(changed)


def is_in_tournament(files: TournamentFiles, record: str) -> bool:
    """Whether a record is in the folder of a tournament, or below one."""
    folders = (
        path.removesuffix(TOURNAMENT_FILE) for path, version in files.items() if version.blob
    )
    return any(record.startswith(folder) for folder in folders)


GameKey = str | tuple[str, int]
"""A game's Id; or, until it has one, its file and place."""


class GameVersion(NamedTuple):
    """A game as a commit left it."""

    game: Game
    path: str
    commit_bit: int
    """That commit's bit in a set of ancestors."""


@dataclass
class Snapshot:
    """The games in one commit. A broken record keeps its last good version, to be compared with."""

    ancestors: int = 0
    files: dict[str, tuple[GameKey, ...]] = field(default_factory=dict)
    games: dict[GameKey, GameVersion] = field(default_factory=dict)
    tournaments: TournamentFiles = field(default_factory=dict)


class SnapshotLoader:
    """Makes each commit's state from its parents'."""

    def __init__(self, read: Callable[[str], bytes], now: datetime) -> None:
        self._read, self._now = read, now
        self._bit = 1
        self._latest: dict[tuple[str, int], IncrementalVerifier | None] = {}

    def advance(
        self, parents: Sequence[Snapshot], commit: Commit
    ) -> tuple[Snapshot, list[tuple[str, AuditIssue]], list[str]]:
        """The state, the records' own faults, and the files of pairings that the commit changed."""
        self._bit <<= 1
        first = parents[0] if parents else Snapshot()
        state = Snapshot(self._bit, dict(first.files), dict(first.games))
        for parent in parents:
            state.ancestors |= parent.ancestors
        for change in commit.changes:
            for key in state.files.pop(change.path, ()):
                if key in state.games and state.games[key].path == change.path:
                    del state.games[key]
        known = [(parent.tournaments, parent.ancestors) for parent in parents]
        state.tournaments, changed = track_tournament_files(commit, self._bit, known)
        broken = [
            (change.path, remark)
            for change in commit.changes
            if change.blob
            for remark in self._load(change.path, change.blob, parents, state)
        ]
        return state, broken, changed

    def _verified(self, source: Source) -> Game | Problem:
        """Most commits add a turn to a record that was verified a moment ago."""
        place = source.file, source.index
        latest = self._latest.get(place)
        if latest and (grown := latest.extend_to(source, self._now)):
            self._latest[place] = grown
            return grown.game
        verdict = verify(source, self._now)
        self._latest[place] = (
            IncrementalVerifier.from_document(verdict.require_document()) if verdict.game else None
        )
        return verdict.game or verdict.errors[0]

    def _load(
        self, path: str, blob: str, parents: Sequence[Snapshot], state: Snapshot
    ) -> Iterator[AuditIssue]:
        keys: list[GameKey] = []
        is_whole = True
        data = self._read(blob)
        for source in () if is_apple_double(path, data) else split_bytes(data, path):
            if isinstance(game := self._verified(source), Problem):
                is_whole, error = False, game
                yield make_fault(
                    f"the record is invalid at line {error.line}: "
                    f"{diagnostics.explain_problem(error)} [{error.code}]"
                )
                continue
            key = game.identity.id or (path, source.index)
            if key in state.games:
                yield make_fault(
                    f"game {key} is in {state.games[key].path} too: a game has one record"
                )
                continue
            keys.append(key)
            known = (parent.games[key] for parent in parents if key in parent.games)
            same = next((old.commit_bit for old in known if old.game == game), self._bit)
            state.games[key] = GameVersion(game, path, same)
        if parents and not is_whole:
            for key in parents[0].files.get(path, ()):
                if key in parents[0].games and key not in state.games:
                    keys.append(key)
                    state.games[key] = parents[0].games[key]
        state.files[path] = tuple(keys)
