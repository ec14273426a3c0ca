"""Follows each game through a history by its Id, and finds every commit that broke the rule."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from typing import Final, NamedTuple

from corr.exchange.timing import find_time_claim
from corr.git import repo
from corr.git.audit import checks, snapshots
from corr.git.audit.checks import (
    AddressHistory,
    AuditIssue,
    describe_changes,
    make_fault,
    make_note,
)
from corr.git.audit.clock_checks import ClockChecker
from corr.git.audit.snapshots import GameKey, GameVersion, Snapshot, SnapshotLoader
from corr.git.repo import Commit
from corr.model.fingerprints import move_keys
from corr.model.game import Game
from corr.model.players import is_same_address
from corr.render.text import describe_last_move
from corr_pgx.model import SIDES

_BY_THE_DIRECTOR: Final = make_note("by the director: changed the pairings")
_NOT_A_DIRECTOR: Final = make_fault("only a director may change or remove the pairings")


class AuditFinding(NamedTuple):
    commit: Commit
    path: str
    issue: AuditIssue

    def __str__(self) -> str:
        kind = "fault" if self.issue.is_fault else "note"
        commit = self.commit
        return f"{commit.id[:12]} {self.path}: {kind} ({commit.address}): {self.issue.message}"


class _NeedsHistoryError(Exception):
    """A verdict depends on commits that were left unread."""


def audit_commits(
    commits: Sequence[Commit], directors: Sequence[str], now: datetime, folder: str = "."
) -> Iterator[AuditFinding]:
    """The findings on these commits, which are the same as in an audit of the whole history.

    Mostly the files of one earlier commit are all that they depend on. If not, all is read.
    """
    wanted = {commit.id for commit in commits}
    before = sorted({parent for commit in commits for parent in commit.parents} - wanted)
    with repo.blob_reader(folder) as read:
        is_shallow = repo.is_shallow(folder)
        if before and (recent := repo.read_commits_since_base(commits, before, folder)):
            auditor = _Auditor(SnapshotLoader(read, now), directors, base=recent[0].id)
            with suppress(_NeedsHistoryError):
                yield from list(auditor.findings([*recent, *commits], wanted, is_shallow=False))
                return
        earlier = repo.read_commits(*before, folder=folder) if before else []
        auditor = _Auditor(SnapshotLoader(read, now), directors)
        yield from auditor.findings([*earlier, *commits], wanted, is_shallow=is_shallow)


def _as_cut_off(judged: tuple[str, AuditIssue]) -> tuple[str, AuditIssue]:
    """The oldest commit of a shallow clone seems to bring all that its ancestors did."""
    path, remark = judged
    message = f"the clone starts here, so it is not known whose this is: {remark.message}"
    return path, AuditIssue(
        is_fault=False, message=message, is_unverified=remark.is_fault or remark.is_unverified
    )


class _Auditor:
    """`base` is a commit that stands for all of history up to it."""

    def __init__(self, loader: SnapshotLoader, directors: Sequence[str], base: str = "") -> None:
        self._loader, self._directors, self._base = loader, directors, base
        self._addresses, self._clocks = AddressHistory(), ClockChecker()
        self._births: dict[GameKey, list[tuple[GameVersion, Commit]]] = defaultdict(list)

    def findings(
        self, commits: Sequence[Commit], wanted: set[str], *, is_shallow: bool
    ) -> Iterator[AuditFinding]:
        children = Counter(parent for commit in commits for parent in commit.parents)
        states: dict[str, Snapshot] = {}
        for commit in commits:
            parents = [states[parent] for parent in commit.parents]
            state, broken, changed = self._loader.advance(parents, commit)
            states[commit.id] = state
            if commit.id == self._base:
                self._start_from(state, is_whole=not broken)
                continue
            of_pairings = _BY_THE_DIRECTOR if self._is_director(commit) else _NOT_A_DIRECTOR
            judged = self._judge(commit, parents, state)
            remarks = [
                *((path, of_pairings) for path in changed if self._directors),
                *broken,
                *(map(_as_cut_off, judged) if is_shallow and not parents else judged),
            ]
            if commit.id in wanted:
                yield from (AuditFinding(commit, path, remark) for path, remark in remarks)
            children.subtract(commit.parents)
            for parent in commit.parents:
                if not children[parent]:
                    states.pop(parent, None)

    def _start_from(self, state: Snapshot, *, is_whole: bool) -> None:
        if not is_whole:  # A broken record is compared with its last good version.
            raise _NeedsHistoryError
        for key, version in state.games.items():
            self._addresses.record(key, None, version.game)

    def _require_enough_history(self, games: Sequence[Game], commit: Commit) -> None:
        """A claim is judged by when acts were committed; and a stranger by who had that address."""
        if not self._base:
            return
        addresses = [games[0].player(side).address for side in SIDES]
        is_player = any(is_same_address(address, commit.address) for address in addresses)
        has_director = any(
            is_same_address(one, other) for one in addresses for other in self._directors
        )
        if not is_player or has_director or any(map(find_time_claim, games)):
            raise _NeedsHistoryError

    def _judge(
        self, commit: Commit, parents: Sequence[Snapshot], state: Snapshot
    ) -> Iterator[tuple[str, AuditIssue]]:
        touched = self._touched(commit, parents, state)
        before = {key: _live_versions(key, parents) for key in touched}
        _follow_games_without_id(before, state)
        for key, olds in before.items():
            new = state.games.get(key)
            if new is None and not olds:
                continue
            if new and len(olds) == 1 and olds[0].game == new.game:
                continue
            versions = [*olds, *([new] if new else [])]
            self._require_enough_history([version.game for version in versions], commit)
            author = self._addresses.without_mailmap(key, versions[0].game, commit)
            paths, states = (version.path for version in versions), (*parents, state)
            in_tournament = any(
                snapshots.is_in_tournament(one.tournaments, path)
                for path in paths
                for one in states
            )
            games = [old.game for old in olds]
            remarks = list(
                self._remarks(
                    key, games, new.game if new else None, author, in_tournament=in_tournament
                )
            )
            if self._is_director(author):
                deeds = describe_changes(games[0] if games else None, new.game if new else None)
                remarks = [make_note(f"by the director: {deeds}")]
            if new and isinstance(key, str) and not any(key in parent.games for parent in parents):
                remarks += self._of_birth(key, new, commit, state)
            yield from ((versions[-1].path, remark) for remark in remarks)

    def _remarks(
        self,
        key: GameKey,
        olds: Sequence[Game],
        new: Game | None,
        commit: Commit,
        *,
        in_tournament: bool,
    ) -> Iterator[AuditIssue]:
        if new is None:
            last = f", with its turns up to {olds[0].turns[-1]}" if olds[0].turns else ""
            yield make_fault(f"the game was removed{last}")
        elif len(commit.parents) < 2:
            self._addresses.record(key, olds[0] if olds else None, new)
            yield from (
                checks.check_game_change(olds[0], new, commit, in_tournament=in_tournament)
                if olds
                else checks.check_new_game(new, commit, in_tournament=in_tournament)
            )
            # An old game that is brought in whole has its claim with it.
            if olds or len({turn.side for turn in new.turns}) < 2:
                yield from self._clocks.check_change(key, olds[0] if olds else None, new, commit)
        elif olds:
            yield from checks.check_game_merge(olds, new)
            yield from self._addresses.check_merge(key, olds, new)
            yield from self._clocks.check_merge(key, olds, new, commit)
        else:
            yield make_fault("a merge holds a game that its parents do not")

    def _of_birth(
        self, key: GameKey, new: GameVersion, commit: Commit, state: Snapshot
    ) -> Iterator[AuditIssue]:
        """A game that starts again on a side branch escapes being compared with its past."""
        for first, other in self._births[key]:
            is_same = move_keys(first.game) == move_keys(new.game) and all(
                first.game.player(side) == new.game.player(side) for side in SIDES
            )
            # The order of two branches is chance, so one director's commit excuses neither.
            is_directed = self._is_director(commit) and self._is_director(other)
            if not (is_same or is_directed or state.ancestors & first.commit_bit):
                yield make_fault(
                    f"game {key} also first appears in {other.id[:12]} ({other.address}), "
                    "on another branch, "
                    f"and they differ: {describe_last_move(first.game)} there, "
                    f"{describe_last_move(new.game)} here"
                )
        self._births[key].append((new, commit))

    def _touched(
        self, commit: Commit, parents: Sequence[Snapshot], state: Snapshot
    ) -> dict[GameKey, None]:
        paths = [change.path for change in commit.changes]
        keys = [
            key
            for side in (*parents[:1], state)
            for path in paths
            for key in side.files.get(path, ())
        ]
        # A merge that drops all of one side has an empty diff, so the parents are compared too.
        for parent in parents[1:]:
            keys += (key for key, old in parent.games.items() if state.games.get(key) is not old)
            keys += (key for key in state.games if key not in parent.games)
        return dict.fromkeys(keys)

    def _is_director(self, commit: Commit) -> bool:
        addresses = (commit.address, commit.mapped_address)
        return any(
            is_same_address(director, address)
            for director in self._directors
            for address in addresses
        )


def _live_versions(key: GameKey, parents: Sequence[Snapshot]) -> list[GameVersion]:
    """The parents' versions, less any that another parent has since changed or removed.

    Such a change was judged in its own commit.
    """
    versions = {
        version.commit_bit: version for parent in parents if (version := parent.games.get(key))
    }

    def is_superseded(version: GameVersion) -> bool:
        later = (
            parent.games.get(key) for parent in parents if parent.ancestors & version.commit_bit
        )
        return any(other is None or other.commit_bit != version.commit_bit for other in later)

    live = [version for version in versions.values() if not is_superseded(version)]
    return live or (list(versions.values()) if len(versions) > 1 else [])


def _follow_games_without_id(before: dict[GameKey, list[GameVersion]], state: Snapshot) -> None:
    """A game that is renamed, or is given its Id, goes on under a new key."""
    gone = [
        key
        for key, olds in before.items()
        if olds and key not in state.games and not isinstance(key, str)
    ]
    for key in [key for key, olds in before.items() if gone and not olds and key in state.games]:
        new = state.games[key]
        for old_key in gone:
            old = before[old_key][0]
            if old.path == new.path or old.game.identity == new.game.identity._replace(id=""):
                before[key], before[old_key] = before[old_key], []
                gone.remove(old_key)
                break
