"""Run git, and read a repository's diffs, blobs and commits."""

import os
import subprocess
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Final, NamedTuple

from corr import programs
from corr.errors import FileError, RefusedError
from corr.model.game import Game
from corr.storage.paths import find_repository_root, is_apple_double, is_record_name
from corr.system import find_program
from corr.verify.replay import replay
from corr_pgx.splitter import split_bytes

_GLOBAL_OPTIONS: Final = (
    # A replacement ref would let a clone show a different history from the one that was pushed.
    "--no-replace-objects",
    "-c",
    "i18n.logOutputEncoding=UTF-8",
    "-c",
    "i18n.commitEncoding=UTF-8",
)
_PATHSPEC_VARIABLES: Final = (
    "GIT_LITERAL_PATHSPECS",
    "GIT_GLOB_PATHSPECS",
    "GIT_NOGLOB_PATHSPECS",
    "GIT_ICASE_PATHSPECS",
)
# git sets these for a hook or an alias. They describe the current folder's repository only.
_REPOSITORY_VARIABLES: Final = (
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_IMPLICIT_WORK_TREE",
    "GIT_COMMON_DIR",
    "GIT_INDEX_FILE",
    "GIT_PREFIX",
    "GIT_OBJECT_DIRECTORY",
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_QUARANTINE_PATH",
)
_RAW_DIFF_OPTIONS: Final = ("-r", "--raw", "-z", "--no-renames", "--no-abbrev", "--no-relative")
_COMMIT_FORMAT: Final = "%H %P%x00%ae%x00%aE%x00%ce%x00%ct"
_REGULAR_FILE_MODE_PREFIX: Final = "100"
_EPOCH: Final = datetime.fromtimestamp(0, UTC)


Changes = dict[str, str]
"""The new blob of each changed path. It is empty if the file is gone, or is not a regular file."""


class GitError(RefusedError):
    """A git command failed. The message includes git's own."""


class GitTimeLimitError(GitError):
    """git was stopped at its time limit. Unlike other failures, this never means "no"."""


class Commit(NamedTuple):
    id: str
    parents: tuple[str, ...]
    address: str
    """The author's address."""
    mapped_address: str
    """The author's address after `.mailmap` is applied."""
    committer: str
    """The committer's address."""
    date: datetime
    """The commit time, which the committer can set freely."""
    changes: Changes
    """How it differs from its first parent."""

    @property
    def authors(self) -> tuple[str, str]:
        """The addresses by which the author is known, in the order in which to try them."""
        return self.address, self.mapped_address


# Running git


def git(
    *arguments: str,
    folder: str = ".",
    stdin: bytes = b"",
    env: Mapping[str, str] | None = None,
    settings: Mapping[str, str] | None = None,
    is_slow: bool = False,
) -> bytes:
    """Run git in `folder`, and return its output. Raise `GitError` if it fails.

    `env` adds environment variables, and `settings` overrides git's configuration. `is_slow`
    allows more time, as `corr.programs` describes.
    """
    command = _base_command()
    for key, value in (settings or {}).items():
        command += ["-c", f"{key}={value}"]
    name = f"git {arguments[0]}"
    try:
        process = programs.run_program(
            name,
            [*command, *arguments],
            folder=folder,
            stdin=stdin,
            env={**_clean_environment(folder), **(env or {})},
            is_slow=is_slow,
        )
    except programs.TimeLimitError as error:
        raise GitTimeLimitError(*error.args) from None
    if process.returncode:
        message = (process.stderr or process.stdout).decode(errors="replace")
        raise GitError(f"{name} failed: {message.strip()}")
    return process.stdout


def git_line(*arguments: str, folder: str = ".") -> str:
    """Run git, and return its output as text without the final newline."""
    return os.fsdecode(git(*arguments, folder=folder)).removesuffix("\n")


def try_git(*arguments: str, folder: str = ".") -> str | None:
    """Run git as `git_line` does, but return None if it fails. A time limit still raises."""
    try:
        return git_line(*arguments, folder=folder)
    except GitTimeLimitError:
        raise
    except GitError:
        return None


def _base_command() -> list[str]:
    try:
        return [find_program("git"), *_GLOBAL_OPTIONS]
    except FileNotFoundError:
        raise GitError("git is not installed") from None


def _clean_environment(folder: str) -> dict[str, str]:
    """Return our environment without the variables that would mislead git in `folder`."""
    dropped: tuple[str, ...] = _PATHSPEC_VARIABLES
    if folder != os.curdir:
        dropped += _REPOSITORY_VARIABLES
    return {name: value for name, value in os.environ.items() if name not in dropped}


# Paths and settings


def locate_in_repo(file: str) -> tuple[str, str]:
    """Return the folder in which to run git for a file, and the file's path from the top.

    git must not run in a subfolder that holds the file. With GIT_DIR set, it would take that folder
    for the top. An opponent could also commit a folder that looks like a bare repository, with
    settings that run commands.
    """
    path = Path(os.path.realpath(file))
    root = find_repository_root(file)
    if "GIT_WORK_TREE" in os.environ or ("GIT_DIR" in os.environ and not root):
        work_tree = try_git("rev-parse", "--show-toplevel")
        # Use the work tree that the environment names, unless a nested repository is closer.
        if work_tree and path.is_relative_to(work_tree) and len(work_tree) >= len(root or ""):
            return os.curdir, path.relative_to(work_tree).as_posix()
    top = root or os.path.dirname(path)
    return top, path.relative_to(top).as_posix()


def literal_pathspec(path: str) -> str:
    """Return a pathspec that matches exactly this path from the top, with no wildcards."""
    return f":(top,literal){path}"


def find_work_tree(folder: str = ".") -> str:
    """Return the top of the work tree that holds `folder`. Raise `FileError` if there is none."""
    try:
        return git_line("rev-parse", "--show-toplevel", folder=folder)
    except GitError as error:
        raise FileError(f"this needs a git repository's work tree, and {error}") from None


def read_user_addresses(path: str) -> Iterator[str]:
    """Yield any `user.email` of a path's repository, and then what `.mailmap` makes of it."""
    folder, _ = locate_in_repo(path)
    if address := try_git("config", "--get", "user.email", folder=folder):
        yield address
        if mapped := try_git("check-mailmap", f"<{address}>", folder=folder):
            yield mapped.rpartition("<")[2].removesuffix(">")


def read_config_list(key: str, folder: str) -> list[str]:
    """Return the words in all the values of a key, which may be unset."""
    return (try_git("config", "--get-all", key, folder=folder) or "").split()


def read_directors(folder: str = ".") -> list[str]:
    return read_config_list("corr.director", folder)


def add_director(address: str, folder: str, *, is_trusted: bool = True) -> None:
    """Add an address to `corr.director`, or to `corr.notDirector` if the user has said no."""
    key = "corr.director" if is_trusted else "corr.notDirector"
    git("config", "--add", "--", key, address, folder=folder)


def is_shallow(folder: str = ".") -> bool:
    return git_line("rev-parse", "--is-shallow-repository", folder=folder) == "true"


# Files


def is_tracked(path: str, folder: str) -> bool:
    return bool(try_git("ls-files", "--", literal_pathspec(path), folder=folder))


def read_games(revision: str, path: str, folder: str) -> list[Game]:
    """Return the valid games in a file as of a revision, which need not have that file."""
    try:
        return replay_games(git("cat-file", "blob", f"{revision}:{path}", folder=folder), path)
    except GitTimeLimitError:
        raise
    except GitError:
        return []


def replay_games(data: bytes, path: str) -> list[Game]:
    """Return the valid games in a file's content. Clocks and signatures are not checked."""
    verdicts = map(replay, split_bytes(data, path))
    return [verdict.game for verdict in verdicts if verdict.game]


@contextmanager
def blob_reader(folder: str = ".") -> Iterator[Callable[[str], bytes]]:
    """Yield a function that returns a blob's content by its id, or raises `GitError`.

    One long-lived git process serves all of its calls.
    """
    with programs.start_program(
        [*_base_command(), "cat-file", "--batch"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        folder=folder,
        env=_clean_environment(folder),
    ) as process:
        yield partial(_request_blob, process)


def read_records(changes: Iterable[Changes], folder: str = ".") -> Iterator[tuple[str, bytes]]:
    """Yield the path and content of each record file that these changes write."""
    with blob_reader(folder) as read_blob:
        for each in changes:
            for path, blob in select_records(each).items():
                if not blob:  # The file is removed.
                    continue
                data = read_blob(blob)
                if not is_apple_double(path, data):
                    yield path, data


def _request_blob(process: subprocess.Popen[bytes], blob: str) -> bytes:
    assert process.stdin
    assert process.stdout
    try:
        with programs.time_limit("git cat-file", process):  # A partial clone may have to fetch it.
            process.stdin.write(f"{blob}\n".encode())
            process.stdin.flush()
            # The answer is a line "ID TYPE SIZE", then the content, then a newline.
            header = process.stdout.readline().split()
            if header[1:2] != [b"blob"]:
                raise GitError(f"git cannot read the object {blob}: is the clone whole?")
            size = int(header[2])
            return process.stdout.read(size + 1)[:-1]
    except programs.TimeLimitError as error:
        raise GitTimeLimitError(*error.args) from None


# Diffs and history


def read_diff(command: str, *arguments: str, folder: str = ".") -> Changes:
    """Return the changes that `git diff` or `git diff-tree` finds."""
    return _parse_diffs(git(command, *_RAW_DIFF_OPTIONS, *arguments, folder=folder))[""]


def _parse_diffs(output: bytes) -> dict[str, Changes]:
    """Group the changes in a raw diff by the commit id that stands before them, or by ""."""
    diffs: dict[str, Changes] = defaultdict(dict)
    commit_id = ""
    fields = iter(os.fsdecode(output).split("\0")[:-1])
    for field in fields:
        if field.startswith(":"):
            _old_mode, mode, _old_blob, blob, _status = field.split()
            is_regular_file = mode.startswith(_REGULAR_FILE_MODE_PREFIX)
            diffs[commit_id][next(fields)] = blob if is_regular_file else ""
        else:
            commit_id = field
    return diffs


def select_records(changes: Changes) -> Changes:
    return {path: blob for path, blob in changes.items() if is_record_name(path)}


def read_commits(*revisions: str, folder: str = ".") -> list[Commit]:
    """Return the commits that `revisions` select, with each parent before its children.

    The list is not limited by path, because git would then hide the side that a merge dropped.
    """
    options = ("--topo-order", "--reverse", f"--format={_COMMIT_FORMAT}", "--end-of-options")
    listing = git("rev-list", *options, *revisions, "--", folder=folder)
    # rev-list prints a line "commit ID" before each formatted line.
    commits = [_parse_commit(line) for line in listing.split(b"\n")[1::2]]

    # Given a commit and its first parent on one line, diff-tree compares those two.
    pairs = "".join(" ".join([commit.id, *commit.parents[:1]]) + "\n" for commit in commits)
    command = ("diff-tree", "--stdin", "--root", *_RAW_DIFF_OPTIONS)
    diffs = _parse_diffs(git(*command, stdin=pairs.encode(), folder=folder))
    return [commit._replace(changes=diffs[commit.id]) for commit in commits]


def _parse_commit(line: bytes) -> Commit:
    ids, address, mapped_address, committer, seconds = os.fsdecode(line).split("\0")
    commit_id, *parents = ids.split()
    try:
        date = datetime.fromtimestamp(int(seconds), UTC)
    except (ValueError, OverflowError, OSError):
        date = _EPOCH
    return Commit(commit_id, tuple(parents), address, mapped_address, committer, date, changes={})


def read_commits_since_base(tips: list[str], folder: str) -> list[Commit]:
    """Return the history of `tips`, cut off at a base commit, or [] if there is no base.

    The base is the newest commit that lies on every path from them to a root. It comes first, as a
    root commit with no author that adds all of its files.
    """
    listing = git("rev-list", "--topo-order", "--parents", *tips, "--", folder=folder)
    frontier = set(tips)
    for line in listing.decode().splitlines():
        commit_id, *parents = line.split()
        if frontier == {commit_id}:
            empty_tree = git_line("hash-object", "-t", "tree", "--stdin", folder=folder)
            files = read_diff("diff-tree", empty_tree, commit_id, folder=folder)
            base = Commit(commit_id, (), "", "", "", _EPOCH, files)
            if tips == [commit_id]:
                return [base]
            return [base, *read_commits(*tips, f"^{commit_id}", folder=folder)]
        if not parents:
            break
        frontier.discard(commit_id)
        frontier.update(parents)
    return []
