"""Brings a repository of games up to date: fetch, audit, rebase and push."""

import os
from collections.abc import Iterator
from datetime import datetime
from typing import Final, NamedTuple

from corr.errors import RefusedError
from corr.exchange import timing
from corr.git import remote, repo
from corr.git.audit import walk
from corr.git.remote import TrackingBranch
from corr.git.repo import GitError
from corr.home.home import Home
from corr.model import players
from corr.model.game import Game
from corr.model.players import PlayerRef
from corr.storage.paths import find_repository_root, ignore_error, walk_paths
from corr.workflows import conditional, delivery_status

_TRIES: Final = 2


class Pulled(NamedTuple):
    file: str
    before: Game | None
    after: Game


class Pushed(NamedTuple):
    top: str
    commits: int


def find_repositories(folder: str) -> list[TrackingBranch]:
    """Those that the games folder is in, or holds."""
    below = map(os.path.split, walk_paths(folder, ignore_error))
    places = [folder, *(parent for parent, name in below if name == ".git")]
    tops = sorted(set(filter(None, map(find_repository_root, places))))
    return list(filter(None, map(remote.find_tracking_branch, tops)))


def sync_repository(
    branch: TrackingBranch, home: Home, who: PlayerRef | None, now: datetime, *, unattended: bool
) -> Iterator[Pulled | Pushed]:
    """Raises `RefusedError`. A branch that cannot be brought up to date is left as it was."""
    for tries_left in reversed(range(_TRIES)):
        try:
            remote.fetch_upstream(branch, unattended=unattended)
        except GitError as error:
            raise RefusedError(f"cannot fetch {branch.top}: {error}") from None
        if branch.count_commits("HEAD..@{upstream}"):
            yield from _pull(branch, home, who, now)
        if not (ahead := branch.count_commits("@{upstream}..HEAD")):
            return
        leaving = list(remote.find_changed_games(branch, "@{upstream}", "HEAD"))
        try:
            remote.push_branch(branch, unattended=unattended)
        except GitError as error:
            if tries_left:
                continue  # Someone may have pushed meanwhile.
            raise RefusedError(f"cannot push {branch.top}: {error}") from None
        for _, before, after in leaving:
            delivery_status.record_git_transfer(home, who, before, after, now, are_ours=True)
        yield Pushed(branch.top, ahead)
        return


def _pull(
    branch: TrackingBranch, home: Home, who: PlayerRef | None, now: datetime
) -> Iterator[Pulled]:
    new = repo.read_commits("HEAD..@{upstream}", folder=branch.top)
    findings = walk.audit_commits(new, repo.read_directors(branch.top), now, branch.top)
    try:
        if faults := [str(finding) for finding in findings if finding.issue.is_fault]:
            raise RefusedError("\n".join(["the new commits break the rules:", *faults]))
        old, target = branch.resolve("HEAD"), remote.rebase_on_upstream(branch)
        pulled = [Pulled(*change) for change in remote.find_changed_games(branch, old, target)]
        for change in pulled:
            _check_time(change, home, who, now)
        for change in pulled:
            delivery_status.record_git_transfer(
                home, who, change.before, change.after, now, are_ours=False
            )
            conditional.record_trigger(home, who, change.before, change.after)
        if branch.resolve("HEAD") != old:
            raise RefusedError("a commit was made there meanwhile")
        remote.move_branch_to(branch, target)
    except RefusedError as error:
        advice = "`git pull --rebase` there gets past this, if you judge that it should."
        raise RefusedError(f"{branch.top} is left as it was: {error}\n{advice}") from None
    yield from pulled


def _check_time(change: Pulled, home: Home, who: PlayerRef | None, now: datetime) -> None:
    """Only in our own games: the claims in a club's others are their players' affair."""
    if side := players.find_unique_side(change.after.tags, who):
        try:
            timing.check_timing(
                change.before,
                change.after,
                side,
                now,
                delivery_status.get_delivery_times(home, change.after, side),
            )
        except RefusedError as error:
            raise RefusedError(
                f"in {change.file}, {error}. The claimant can take the claim back with `corr undo`."
            ) from None
