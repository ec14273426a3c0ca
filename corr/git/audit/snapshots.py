"""Follows each `tournament.json` through a history."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

from corr.git.audit.checks import Remark, fault
from corr.git.repo import Commit
from corr.model.game import Game
from corr.render import diagnostics
from corr.storage.paths import TOURNAMENT_FILE, is_sidecar
from corr.verify.checks import verify
from corr.verify.incremental import Growing
from corr_pgx.source import Problem, Source
from corr_pgx.splitter import split_bytes


class TournamentVersion(NamedTuple):
    blob: str
    """Empty once the file is removed."""
    made_in: int
    """That commit's bit in a set of ancestors."""


Files = Mapping[str, TournamentVersion]


def after(
    commit: Commit, bit: int, parents: Sequence[tuple[Files, int]]
) -> tuple[Files, list[str]]:
    """The files in a commit, and those that it changed or removed itself, beyond merging.

    Each parent is given as its files and its set of ancestors.
    """
    first = parents[0][0] if parents else {}
    if len(parents) < 2 and not commit.tournaments:
        return first, []
    blobs = {path: version.blob for path, version in first.items()}
    blobs |= {change.path: change.blob for change in commit.tournaments}
    files, changed = {}, []
    for path in {*blobs, *(path for known, _ in parents for path in known)}:
        versions = {known[path] for known, _ in parents if path in known}
        # A parent that has seen a version, and holds another, has replaced it.
        live = {
            version
            for version in versions
            if not any(
                seen & version.made_in and known.get(path) != version for known, seen in parents
            )
        }
        kept = next((version for version in live if version.blob == blobs.get(path, "")), None)
        files[path] = kept or TournamentVersion(blobs.get(path, ""), bit)
        changed += [path] if kept is None and any(version.blob for version in versions) else []
    return files, sorted(changed)


def hold(files: Files, record: str) -> bool:
    """Whether a record is in the folder of a tournament, or below one."""
    folders = (
        path.removesuffix(TOURNAMENT_FILE) for path, version in files.items() if version.blob
    )
    return any(record.startswith(folder) for folder in folders)


Key = str | tuple[str, int]
"""A game's Id; or, until it has one, its file and place."""


class Version(NamedTuple):
    """A game as a commit left it."""

    game: Game
    path: str
    made_in: int
    """That commit's bit in a set of ancestors."""


@dataclass
class State:
    """The games in one commit. A broken record keeps its last good version, to be compared with."""

    ancestors: int = 0
    files: dict[str, tuple[Key, ...]] = field(default_factory=dict)
    games: dict[Key, Version] = field(default_factory=dict)
    tournaments: Files = field(default_factory=dict)


class Loader:
    """Makes each commit's state from its parents'."""

    def __init__(self, read: Callable[[str], bytes], now: datetime) -> None:
        self._read, self._now = read, now
        self._bit = 1
        self._latest: dict[tuple[str, int], Growing | None] = {}

    def advance(
        self, parents: Sequence[State], commit: Commit
    ) -> tuple[State, list[tuple[str, Remark]], list[str]]:
        """The state, the records' own faults, and the files of pairings that the commit changed."""
        self._bit <<= 1
        first = parents[0] if parents else State()
        state = State(self._bit, dict(first.files), dict(first.games))
        for parent in parents:
            state.ancestors |= parent.ancestors
        for change in commit.changes:
            for key in state.files.pop(change.path, ()):
                if key in state.games and state.games[key].path == change.path:
                    del state.games[key]
        known = [(parent.tournaments, parent.ancestors) for parent in parents]
        state.tournaments, changed = after(commit, self._bit, known)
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
        if latest and (grown := latest.grown_to(source, self._now)):
            self._latest[place] = grown
            return grown.game
        verdict = verify(source, self._now)
        self._latest[place] = Growing.of(verdict.require_document()) if verdict.game else None
        return verdict.game or verdict.errors[0]

    def _load(
        self, path: str, blob: str, parents: Sequence[State], state: State
    ) -> Iterator[Remark]:
        keys: list[Key] = []
        is_whole = True
        data = self._read(blob)
        for source in () if is_sidecar(path, data) else split_bytes(data, path):
            if isinstance(game := self._verified(source), Problem):
                is_whole, error = False, game
                yield fault(
                    f"the record is invalid at line {error.line}: "
                    f"{diagnostics.of_problem(error)} [{error.code}]"
                )
                continue
            key = game.identity.id or (path, source.index)
            if key in state.games:
                yield fault(f"game {key} is in {state.games[key].path} too: a game has one record")
                continue
            keys.append(key)
            known = (parent.games[key] for parent in parents if key in parent.games)
            same = next((old.made_in for old in known if old.game == game), self._bit)
            state.games[key] = Version(game, path, same)
        if parents and not is_whole:
            for key in parents[0].files.get(path, ()):
                if key in parents[0].games and key not in state.games:
                    keys.append(key)
                    state.games[key] = parents[0].games[key]
        state.files[path] = tuple(keys)
