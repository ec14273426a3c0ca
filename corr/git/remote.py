"""Keep a branch in step with its upstream, without ever losing work."""

import os
import shutil
from collections.abc import Iterator
from contextlib import nullcontext
from typing import Final, NamedTuple

from corr import programs
from corr.git import repo
from corr.git.repo import GitError, git, git_line, try_git
from corr.model.game import Game

_REBASE_SETTINGS: Final = {"core.hooksPath": os.devnull, "rebase.updateRefs": "false"}
_UNFINISHED_OPERATION_REFS: Final = ("MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD")


class TrackingBranch(NamedTuple):
    """The branch that a work tree has checked out, and its upstream."""

    top: str
    """The top folder of the work tree."""
    name: str
    remote: str
    remote_ref: str

    def resolve(self, revision: str) -> str:
        """Return the id of a revision. Raise `GitError` if there is no such revision."""
        return git_line("rev-parse", "--verify", revision, folder=self.top)

    def count_commits(self, revisions: str) -> int:
        """Return the number of commits in a range, such as `a..b`."""
        return int(git_line("rev-list", "--count", revisions, "--", folder=self.top))


class ChangedGame(NamedTuple):
    """A game that differs between two commits."""

    file: str
    before: Game | None
    """None if the older commit does not have the game."""
    after: Game


def find_tracking_branch(top: str) -> TrackingBranch | None:
    """Return the current branch, or None if it has no upstream or `corr git setup` never ran."""
    name = try_git("symbolic-ref", "--quiet", "--short", "HEAD", folder=top)
    corr_command = try_git("config", "--get", "corr.command", folder=top)
    remote = try_git("config", "--get", f"branch.{name}.remote", folder=top)
    remote_ref = try_git("config", "--get", f"branch.{name}.merge", folder=top)
    if name and corr_command and remote and remote_ref:
        return TrackingBranch(top, name, remote, remote_ref)
    return None


def lacks_setup(file: str) -> bool:
    """Return whether a file's repository has a remote, and `corr git setup` never ran in it."""
    folder, _ = repo.locate_in_repo(file)
    is_set_up = try_git("config", "--get", "corr.command", folder=folder)
    return not is_set_up and bool(try_git("remote", folder=folder))


def fetch_upstream(branch: TrackingBranch, *, unattended: bool) -> None:
    _contact_remote(branch, "fetch", unattended=unattended)


def push_branch(branch: TrackingBranch, *, unattended: bool) -> None:
    # With no "+" before it, a refspec only moves the remote branch forward.
    _contact_remote(branch, "push", f"HEAD:{branch.remote_ref}", unattended=unattended)


def _contact_remote(branch: TrackingBranch, command: str, *refspecs: str, unattended: bool) -> None:
    """If `unattended`, fail instead of asking for a password, even on a terminal."""
    with programs.force_unattended() if unattended else nullcontext():
        settings = {}
        if programs.is_unattended():
            # git stops a stalled HTTP transfer itself. Any other runs on to our own limit.
            settings["http.lowSpeedLimit"] = "1"
            settings["http.lowSpeedTime"] = str(programs.TIME_LIMIT_SECONDS)
        arguments = (command, "--", branch.remote, *refspecs)
        git(*arguments, folder=branch.top, settings=settings, is_slow=True)


def rebase_on_upstream(branch: TrackingBranch) -> str:
    """Replay our commits on top of the upstream, and return the id of the resulting commit.

    No branch or file of the player's is touched. The rebase runs in a scratch work tree, so a
    conflict or a kill leaves nothing half done. Raise `GitError` on a conflict.
    """
    upstream = branch.resolve("@{upstream}")
    if not branch.count_commits(f"{upstream}..HEAD"):
        return upstream
    git_dir = git_line("rev-parse", "--absolute-git-dir", folder=branch.top)
    scratch = os.path.join(git_dir, "corr-rebase")
    _remove_work_tree(branch, scratch)
    try:
        add_work_tree = ("worktree", "add", "--force", "--force", "--detach", scratch, "HEAD")
        git(*add_work_tree, folder=branch.top, settings=_REBASE_SETTINGS)
        git("rebase", "--quiet", upstream, folder=scratch, settings=_REBASE_SETTINGS)
        return git_line("rev-parse", "HEAD", folder=scratch)
    except GitError as error:
        # The hints are for a rebase that is still open, and git's offer to skip a move.
        lines = [line for line in str(error).splitlines() if not line.startswith("hint:")]
        raise GitError("\n".join(lines)) from None
    finally:
        _remove_work_tree(branch, scratch)


def _remove_work_tree(branch: TrackingBranch, folder: str) -> None:
    try_git("worktree", "remove", "--force", "--force", folder, folder=branch.top)
    shutil.rmtree(folder, ignore_errors=True)


def move_branch_to(branch: TrackingBranch, commit: str) -> None:
    """Point the branch at a commit, and check it out.

    Raise `GitError`, and change nothing, if uncommitted work or an unfinished merge is in the way.
    """
    for ref in _UNFINISHED_OPERATION_REFS:
        if try_git("rev-parse", "--quiet", "--verify", ref, folder=branch.top):
            raise GitError("a merge or the like is not finished there")
    options = ("--quiet", "--no-overwrite-ignore", "-B", branch.name)
    git("checkout", *options, commit, folder=branch.top)


def read_pushed_games(file: str) -> list[Game] | None:
    """Return the games in a file's upstream copy.

    There are none if the file is tracked but not pushed yet. Return None if the game is not
    played through git.
    """
    folder, path = repo.locate_in_repo(file)
    if games := repo.read_games("@{upstream}", path, folder):
        return games
    if repo.is_tracked(path, folder) and try_git("rev-parse", "@{upstream}", folder=folder):
        return []
    return None


def find_changed_games(branch: TrackingBranch, old: str, new: str) -> Iterator[ChangedGame]:
    """Yield each game that differs between the commits `old` and `new`.

    A game is followed by its Id, so it does not matter which file holds it, or what else is there.
    """
    paths = repo.select_records(repo.read_diff("diff-tree", old, new, folder=branch.top))
    old_games = [(path, game) for path in paths for game in repo.read_games(old, path, branch.top)]
    by_id = {game.identity.id: game for _, game in old_games if game.identity.id}
    without_id = [(path, game) for path, game in old_games if not game.identity.id]
    for path in paths:
        for game in repo.read_games(new, path, branch.top):
            before = by_id.get(game.identity.id) or _find_without_id(game, path, without_id)
            if before != game:
                yield ChangedGame(os.path.join(branch.top, path), before, game)


def _find_without_id(game: Game, path: str, old_games: list[tuple[str, Game]]) -> Game | None:
    """Return the earlier version of a game that had no Id: by its terms, or else by its file."""
    same_terms = [old for _, old in old_games if old.identity == game.identity._replace(id="")]
    same_file = [old for old_path, old in old_games if old_path == path]
    candidates = [old for old in same_file if old in same_terms] or same_terms or same_file
    if game in candidates:
        return game
    return candidates[0] if candidates else None
