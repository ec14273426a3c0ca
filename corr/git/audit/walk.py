"""Follows each game through a history by its Id, and finds every commit that broke the rule."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from typing import Final, NamedTuple

from corr.exchange.timing import claim_in
from corr.git import repo
from corr.git.audit import checks, snapshots
from corr.git.audit.checks import AddressBook, Remark, deeds_of, fault, note
from corr.git.audit.snapshots import Key, Loader, State, Version
from corr.git.audit.timestamps import ClockWatch
from corr.git.repo import Commit
from corr.model.game import Game
from corr.model.players import same_address
from corr.model.transcript import act_keys
from corr.render import text
from corr_pgx.model import SIDES

_BY_THE_DIRECTOR: Final = note("by the director: changed the pairings")
_NOT_A_DIRECTOR: Final = fault("only a director may change or remove the pairings")


class Finding(NamedTuple):
    commit: Commit
    path: str
    remark: Remark

    def __str__(self) -> str:
        kind = "fault" if self.remark.is_fault else "note"
        commit = self.commit
        return f"{commit.id[:12]} {self.path}: {kind} ({commit.address}): {self.remark.message}"


class _NeedsHistoryError(Exception):
    """A verdict depends on commits that were left unread."""


def audit(
    commits: Sequence[Commit], directors: Sequence[str], now: datetime, folder: str = "."
) -> Iterator[Finding]:
    """The findings on these commits, which are the same as in an audit of the whole history.

    Mostly the files of one earlier commit are all that they depend on. If not, all is read.
    """
    wanted = {commit.id for commit in commits}
    before = sorted({parent for commit in commits for parent in commit.parents} - wanted)
    with repo.blob_reader(folder) as read:
        is_shallow = repo.is_shallow(folder)
        if before and (recent := repo.since_base(commits, before, folder)):
            auditor = _Auditor(Loader(read, now), directors, base=recent[0].id)
            with suppress(_NeedsHistoryError):
                yield from list(auditor.findings([*recent, *commits], wanted, is_shallow=False))
                return
        earlier = repo.commits(*before, folder=folder) if before else []
        auditor = _Auditor(Loader(read, now), directors)
        yield from auditor.findings([*earlier, *commits], wanted, is_shallow=is_shallow)


def _as_cut_off(judged: tuple[str, Remark]) -> tuple[str, Remark]:
    """The oldest commit of a shallow clone seems to bring all that its ancestors did."""
    path, remark = judged
    message = f"the clone starts here, so it is not known whose this is: {remark.message}"
    return path, Remark(
        is_fault=False, message=message, is_unvouched=remark.is_fault or remark.is_unvouched
    )


class _Auditor:
    """`base` is a commit that stands for all of history up to it."""

    def __init__(self, loader: Loader, directors: Sequence[str], base: str = "") -> None:
        self._loader, self._directors, self._base = loader, directors, base
        self._addresses, self._clocks = AddressBook(), ClockWatch()
        self._births: dict[Key, list[tuple[Version, Commit]]] = defaultdict(list)

    def findings(
        self, commits: Sequence[Commit], wanted: set[str], *, is_shallow: bool
    ) -> Iterator[Finding]:
        children = Counter(parent for commit in commits for parent in commit.parents)
        states: dict[str, State] = {}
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
                yield from (Finding(commit, path, remark) for path, remark in remarks)
            children.subtract(commit.parents)
            for parent in commit.parents:
                if not children[parent]:
                    states.pop(parent, None)

    def _start_from(self, state: State, *, is_whole: bool) -> None:
        if not is_whole:  # A broken record is compared with its last good version.
            raise _NeedsHistoryError
        for key, version in state.games.items():
            self._addresses.record(key, None, version.game)

    def _require_enough_history(self, games: Sequence[Game], commit: Commit) -> None:
        """A claim is judged by when acts were committed; and a stranger by who had that address."""
        if not self._base:
            return
        addresses = [games[0].player(side).address for side in SIDES]
        is_player = any(same_address(address, commit.address) for address in addresses)
        has_director = any(
            same_address(one, other) for one in addresses for other in self._directors
        )
        if not is_player or has_director or any(map(claim_in, games)):
            raise _NeedsHistoryError

    def _judge(
        self, commit: Commit, parents: Sequence[State], state: State
    ) -> Iterator[tuple[str, Remark]]:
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
            author = self._addresses.unmapped(key, versions[0].game, commit)
            paths, states = (version.path for version in versions), (*parents, state)
            in_tournament = any(
                snapshots.hold(one.tournaments, path) for path in paths for one in states
            )
            games = [old.game for old in olds]
            remarks = list(
                self._remarks(
                    key, games, new.game if new else None, author, in_tournament=in_tournament
                )
            )
            if self._is_director(author):
                deeds = deeds_of(games[0] if games else None, new.game if new else None)
                remarks = [note(f"by the director: {deeds}")]
            if new and isinstance(key, str) and not any(key in parent.games for parent in parents):
                remarks += self._of_birth(key, new, commit, state)
            yield from ((versions[-1].path, remark) for remark in remarks)

    def _remarks(
        self,
        key: Key,
        olds: Sequence[Game],
        new: Game | None,
        commit: Commit,
        *,
        in_tournament: bool,
    ) -> Iterator[Remark]:
        if new is None:
            last = f", with its turns up to {olds[0].turns[-1]}" if olds[0].turns else ""
            yield fault(f"the game was removed{last}")
        elif len(commit.parents) < 2:
            self._addresses.record(key, olds[0] if olds else None, new)
            yield from (
                checks.of_change(olds[0], new, commit, in_tournament=in_tournament)
                if olds
                else checks.of_new_game(new, commit, in_tournament=in_tournament)
            )
            # An old game that is brought in whole has its claim with it.
            if olds or len({turn.side for turn in new.turns}) < 2:
                yield from self._clocks.of_change(key, olds[0] if olds else None, new, commit)
        elif olds:
            yield from checks.of_merge(olds, new)
            yield from self._addresses.of_merge(key, olds, new)
            yield from self._clocks.of_merge(key, olds, new, commit)
        else:
            yield fault("a merge holds a game that its parents do not")

    def _of_birth(self, key: Key, new: Version, commit: Commit, state: State) -> Iterator[Remark]:
        """A game that starts again on a side branch escapes being compared with its past."""
        for first, other in self._births[key]:
            is_same = act_keys(first.game) == act_keys(new.game) and all(
                first.game.player(side) == new.game.player(side) for side in SIDES
            )
            # The order of two branches is chance, so one director's commit excuses neither.
            is_directed = self._is_director(commit) and self._is_director(other)
            if not (is_same or is_directed or state.ancestors & first.made_in):
                yield fault(
                    f"game {key} also first appears in {other.id[:12]} ({other.address}), "
                    "on another branch, "
                    f"and they differ: {text.last_act(first.game)} there, "
                    f"{text.last_act(new.game)} here"
                )
        self._births[key].append((new, commit))

    def _touched(self, commit: Commit, parents: Sequence[State], state: State) -> dict[Key, None]:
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
            same_address(director, address) for director in self._directors for address in addresses
        )


def _live_versions(key: Key, parents: Sequence[State]) -> list[Version]:
    """The parents' versions, less any that another parent has since changed or removed.

    Such a change was judged in its own commit.
    """
    versions = {
        version.made_in: version for parent in parents if (version := parent.games.get(key))
    }

    def is_superseded(version: Version) -> bool:
        later = (parent.games.get(key) for parent in parents if parent.ancestors & version.made_in)
        return any(other is None or other.made_in != version.made_in for other in later)

    live = [version for version in versions.values() if not is_superseded(version)]
    return live or (list(versions.values()) if len(versions) > 1 else [])


def _follow_games_without_id(before: dict[Key, list[Version]], state: State) -> None:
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
