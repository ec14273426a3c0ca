"""Brings a repository of games up to date: fetch, audit, rebase and push."""

import os
from collections.abc import Iterator
from datetime import datetime
from typing import Final, NamedTuple

from corr.errors import RefusedError
from corr.exchange import timing
from corr.git import remote, repo
from corr.git.audit import walk
from corr.git.remote import Branch
from corr.git.repo import GitError
from corr.home.home import Desk
from corr.model import players
from corr.model.game import Game
from corr.model.players import Who
from corr.storage.paths import ignore, paths_below, repository_of
from corr.workflows import conditional, delivery_status

_TRIES: Final = 2


class Pulled(NamedTuple):
    file: str
    before: Game | None
    after: Game


class Pushed(NamedTuple):
    top: str
    commits: int


def repositories(folder: str) -> list[Branch]:
    """Those that the games folder is in, or holds."""
    below = map(os.path.split, paths_below(folder, ignore))
    places = [folder, *(parent for parent, name in below if name == ".git")]
    tops = sorted(set(filter(None, map(repository_of, places))))
    return list(filter(None, map(remote.branch_of, tops)))


def exchange(
    branch: Branch, desk: Desk, who: Who | None, now: datetime, *, unattended: bool
) -> Iterator[Pulled | Pushed]:
    """Raises `RefusedError`. A branch that cannot be brought up to date is left as it was."""
    for tries_left in reversed(range(_TRIES)):
        try:
            remote.fetch(branch, unattended=unattended)
        except GitError as error:
            raise RefusedError(f"cannot fetch {branch.top}: {error}") from None
        if branch.count("HEAD..@{upstream}"):
            yield from _pull(branch, desk, who, now)
        if not (ahead := branch.count("@{upstream}..HEAD")):
            return
        leaving = list(remote.changed_games(branch, "@{upstream}", "HEAD"))
        try:
            remote.push(branch, unattended=unattended)
        except GitError as error:
            if tries_left:
                continue  # Someone may have pushed meanwhile.
            raise RefusedError(f"cannot push {branch.top}: {error}") from None
        for _, before, after in leaving:
            delivery_status.note_passed_in_git(desk, who, before, after, now, are_ours=True)
        yield Pushed(branch.top, ahead)
        return


def _pull(branch: Branch, desk: Desk, who: Who | None, now: datetime) -> Iterator[Pulled]:
    new = repo.commits("HEAD..@{upstream}", folder=branch.top)
    findings = walk.audit(new, repo.directors(branch.top), now, branch.top)
    try:
        if faults := [str(finding) for finding in findings if finding.remark.is_fault]:
            raise RefusedError("\n".join(["the new commits break the rules:", *faults]))
        old, target = branch.commit("HEAD"), remote.rebased(branch)
        pulled = [Pulled(*change) for change in remote.changed_games(branch, old, target)]
        for change in pulled:
            _check_time(change, desk, who, now)
        for change in pulled:
            delivery_status.note_passed_in_git(
                desk, who, change.before, change.after, now, are_ours=False
            )
            conditional.note(desk, who, change.before, change.after)
        if branch.commit("HEAD") != old:
            raise RefusedError("a commit was made there meanwhile")
        remote.move_to(branch, target)
    except RefusedError as error:
        advice = "`git pull --rebase` there gets past this, if you judge that it should."
        raise RefusedError(f"{branch.top} is left as it was: {error}\n{advice}") from None
    yield from pulled


def _check_time(change: Pulled, desk: Desk, who: Who | None, now: datetime) -> None:
    """Only in our own games: the claims in a club's others are their players' affair."""
    if side := players.only_side(change.after.tags, who):
        try:
            timing.check(
                change.before,
                change.after,
                side,
                now,
                delivery_status.passages(desk, change.after, side),
            )
        except RefusedError as error:
            raise RefusedError(
                f"in {change.file}, {error}. The claimant can take the claim back with `corr undo`."
            ) from None
