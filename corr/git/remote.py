"""A branch and its upstream: what is pushed, and bringing the two together without risk."""

import os
import shutil
from collections.abc import Iterator
from typing import Final, NamedTuple

from corr.git.repo import (
    ChangedFile,
    GitError,
    git,
    git_line,
    literal_pathspec,
    locate_in_repo,
    read_raw_diff,
    try_git,
)
from corr.model.fingerprints import move_keys
from corr.model.game import Game
from corr.verify.replay import replay
from corr_pgx.splitter import split_bytes

_NO_PROMPTS: Final = {"GIT_TERMINAL_PROMPT": "0"}


class TrackingBranch(NamedTuple):
    """The branch that a work tree has checked out."""

    top: str
    name: str
    remote: str
    remote_ref: str

    def resolve(self, revision: str) -> str:
        return git_line("rev-parse", "--verify", revision, folder=self.top)

    def count_commits(self, revisions: str) -> int:
        return int(git_line("rev-list", "--count", revisions, "--", folder=self.top))


def find_tracking_branch(top: str) -> TrackingBranch | None:
    """None unless `corr git setup` was run here, and the branch has an upstream."""
    name = try_git("symbolic-ref", "--quiet", "--short", "HEAD", folder=top)
    keys = ("corr.command", f"branch.{name}.remote", f"branch.{name}.merge")
    is_set_up, remote, remote_ref = (try_git("config", "--get", key, folder=top) for key in keys)
    return (
        TrackingBranch(top, name, remote, remote_ref)
        if name and is_set_up and remote and remote_ref
        else None
    )


def read_pushed_move_keys(file: str) -> set[str] | None:
    """The keys of the acts in a file's upstream copy; None if the game is not played in git."""
    folder, path = locate_in_repo(file)
    try:
        data = git("cat-file", "blob", f"@{{upstream}}:{path}", folder=folder)
    except GitError:
        is_tracked = try_git("ls-files", "--", literal_pathspec(path), folder=folder)
        return set() if is_tracked and try_git("rev-parse", "@{upstream}", folder=folder) else None
    return {key for game in _games_in(data, file) for key in move_keys(game)}


def fetch_upstream(branch: TrackingBranch, *, unattended: bool) -> None:
    env = _NO_PROMPTS if unattended else None
    git("fetch", "--quiet", "--", branch.remote, folder=branch.top, env=env, unattended=unattended)


def push_branch(branch: TrackingBranch, *, unattended: bool) -> None:
    """Never by force: with no + before it, the ref moves only forward."""
    refs, env = f"HEAD:{branch.remote_ref}", _NO_PROMPTS if unattended else None
    git(
        "push",
        "--quiet",
        "--",
        branch.remote,
        refs,
        folder=branch.top,
        env=env,
        unattended=unattended,
    )


def rebase_on_upstream(branch: TrackingBranch) -> str:
    """The commit that our own make on top of the upstream. No branch or file of ours is touched.

    The rebase is done in a work tree of its own, so a conflict or a kill leaves nothing half done.
    """
    theirs = branch.resolve("@{upstream}")
    if not branch.count_commits(f"{theirs}..HEAD"):
        return theirs
    scratch = os.path.join(
        git_line("rev-parse", "--absolute-git-dir", folder=branch.top), "corr-rebase"
    )
    settings = {"core.hooksPath": os.devnull, "rebase.updateRefs": "false"}
    _remove_work_tree(branch, scratch)
    try:
        git(
            "worktree",
            "add",
            "--force",
            "--force",
            "--detach",
            scratch,
            "HEAD",
            folder=branch.top,
            settings=settings,
        )
        git("rebase", "--quiet", theirs, folder=scratch, settings=settings)
        return git_line("rev-parse", "HEAD", folder=scratch)
    finally:
        _remove_work_tree(branch, scratch)


def move_branch_to(branch: TrackingBranch, commit: str) -> None:
    """git refuses, and changes nothing, if uncommitted work is in the way."""
    for state in ("MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD"):
        if try_git("rev-parse", "--quiet", "--verify", state, folder=branch.top):
            raise GitError("a merge or the like is not finished there")
    git(
        "checkout", "--quiet", "--no-overwrite-ignore", "-B", branch.name, commit, folder=branch.top
    )


def find_changed_games(
    branch: TrackingBranch, old: str, new: str
) -> Iterator[tuple[str, Game | None, Game]]:
    """Each one-game file that two commits differ in, with its game before and after."""
    diff = git(
        "diff-tree", "-r", "--raw", "-z", "--no-renames", "--no-abbrev", old, new, folder=branch.top
    )
    for change in read_raw_diff(diff):
        if isinstance(change, ChangedFile) and change.blob:
            before, after = (_games_at(branch, commit, change.path) for commit in (old, new))
            if len(after) == 1:
                yield os.path.join(branch.top, change.path), next(iter(before), None), after[0]


def _games_at(branch: TrackingBranch, commit: str, path: str) -> list[Game]:
    try:
        return _games_in(git("cat-file", "blob", f"{commit}:{path}", folder=branch.top), path)
    except GitError:
        return []


def _games_in(data: bytes, file: str) -> list[Game]:
    return [game for source in split_bytes(data, file) if (game := replay(source).game)]


def _remove_work_tree(branch: TrackingBranch, folder: str) -> None:
    try_git("worktree", "remove", "--force", "--force", folder, folder=branch.top)
    shutil.rmtree(folder, ignore_errors=True)
