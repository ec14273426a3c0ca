"""Runs git, and reads its objects through one long-lived process."""

import os
import subprocess
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Final, NamedTuple

from corr.errors import FileError, RefusedError
from corr.storage.paths import TOURNAMENT_FILE, find_repository_root, is_record_name
from corr.system import find_program

# A replacement ref would let a clone show another history than the one that was pushed.
_OPTIONS: Final = (
    "--no-replace-objects",
    *("-c", "i18n.logOutputEncoding=UTF-8", "-c", "i18n.commitEncoding=UTF-8"),
)
_OF_PATHSPECS: Final = tuple(
    f"GIT_{how}_PATHSPECS" for how in ("LITERAL", "GLOB", "NOGLOB", "ICASE")
)
# What git sets for a hook or an alias. It is about the current folder, and no other.
_OF_A_REPOSITORY: Final = tuple(
    f"GIT_{name}"
    for name in (
        *("DIR", "WORK_TREE", "IMPLICIT_WORK_TREE", "COMMON_DIR", "INDEX_FILE", "PREFIX"),
        *("OBJECT_DIRECTORY", "ALTERNATE_OBJECT_DIRECTORIES", "QUARANTINE_PATH"),
    )
)
_PLAIN_FILE: Final = "100"


class GitError(RefusedError):
    """git failed. The message is what it said."""


class ChangedFile(NamedTuple):
    """A record that a diff touches. `blob` is empty if it is gone."""

    path: str
    blob: str


def git(
    *arguments: str,
    folder: str = ".",
    stdin: bytes = b"",
    env: Mapping[str, str] | None = None,
    settings: Mapping[str, str] | None = None,
    unattended: bool = False,
) -> bytes:
    """`unattended` leaves git and ssh no terminal on which to ask for a password."""
    overrides = [
        word for name, value in (settings or {}).items() for word in ("-c", f"{name}={value}")
    ]
    done = subprocess.run(
        [*_git(), *overrides, *arguments],
        cwd=folder,
        input=stdin,
        env={**_environment(folder), **(env or {})},
        capture_output=True,
        check=False,
        start_new_session=unattended,
    )
    if done.returncode:
        said = (done.stderr or done.stdout).decode(errors="replace").strip()
        raise GitError(f"git {arguments[0]} failed: {said}")
    return done.stdout


def _git() -> list[str]:
    try:
        return [find_program("git"), *_OPTIONS]
    except FileNotFoundError:
        raise GitError("git is not installed") from None


def _environment(folder: str) -> dict[str, str]:
    dropped = _OF_PATHSPECS if folder == os.curdir else _OF_PATHSPECS + _OF_A_REPOSITORY
    return {name: value for name, value in os.environ.items() if name not in dropped}


def locate_in_repo(file: str) -> tuple[str, str]:
    """The folder in which to run git for a file, and the file's path from the top.

    Never the file's own folder: with GIT_DIR set, git would take that for the top; and an opponent
    can commit one that passes for a bare repository, with settings that run commands.
    """
    path, found = os.path.realpath(file), find_repository_root(file)
    if "GIT_WORK_TREE" in os.environ or ("GIT_DIR" in os.environ and not found):
        named = try_git("rev-parse", "--show-toplevel")
        if named and Path(path).is_relative_to(named) and len(named) >= len(found or ""):
            return os.curdir, Path(path).relative_to(named).as_posix()
    top = found or os.path.dirname(path)
    return top, Path(path).relative_to(top).as_posix()


def literal_pathspec(path: str) -> str:
    return f":(top,literal){path}"


def git_line(*arguments: str, folder: str = ".") -> str:
    return os.fsdecode(git(*arguments, folder=folder)).removesuffix("\n")


def try_git(*arguments: str, folder: str = ".") -> str | None:
    """As `git_line`, for a question that git answers with a failure if there is no answer."""
    try:
        return git_line(*arguments, folder=folder)
    except GitError:
        return None


def find_work_tree(folder: str = ".") -> str:
    try:
        return git_line("rev-parse", "--show-toplevel", folder=folder)
    except GitError as error:
        raise FileError(f"this needs a git repository's work tree, and {error}") from None


def read_raw_diff(diff: bytes, extra_name: str = "") -> Iterator[ChangedFile | str]:
    """The records in a `--raw -z --no-renames` diff, and the commit ids that head its parts.

    Files with the name `also` count too.
    """
    fields = iter(diff.split(b"\0")[:-1])
    for field in fields:
        if not field.startswith(b":"):
            yield field.decode()
            continue
        _, mode, _, blob, _ = field.decode().split()
        path = os.fsdecode(next(fields))
        if is_record_name(path) or path.rpartition("/")[2] == extra_name:
            yield ChangedFile(path, blob if mode.startswith(_PLAIN_FILE) else "")


@contextmanager
def blob_reader(folder: str = ".") -> Iterator[Callable[[str], bytes]]:
    pipes = subprocess.PIPE
    with subprocess.Popen(
        [*_git(), "cat-file", "--batch"],
        stdin=pipes,
        stdout=pipes,
        cwd=folder,
        env=_environment(folder),
    ) as process:

        def read(blob: str) -> bytes:
            assert process.stdin
            assert process.stdout
            process.stdin.write(f"{blob}\n".encode())
            process.stdin.flush()
            heading = process.stdout.readline().split()
            if heading[1:2] != [b"blob"]:
                raise GitError(f"git cannot read the object {blob}: is the clone whole?")
            return process.stdout.read(int(heading[2]) + 1)[:-1]

        yield read


def read_directors(folder: str = ".") -> list[str]:
    """The addresses in `git config corr.director`."""
    return (try_git("config", "--get-all", "corr.director", folder=folder) or "").split()


def is_shallow(folder: str = ".") -> bool:
    return git_line("rev-parse", "--is-shallow-repository", folder=folder) == "true"


_RAW: Final = ("-r", "--raw", "-z", "--no-renames", "--no-abbrev", "--no-relative")


class Commit(NamedTuple):
    id: str
    parents: tuple[str, ...]
    address: str
    mapped_address: str
    """The author's address through `.mailmap`."""
    changes: list[ChangedFile]
    """The records, against the first parent."""
    date: datetime
    """The committer's, which is their own word."""
    committer: str
    tournament_changes: list[ChangedFile]
    """As `changes`, for the files of pairings."""


def read_commits(*revisions: str, folder: str = ".") -> list[Commit]:
    """Parents first. No path narrows the list: that would hide a dropped side's commits."""
    listing = git(
        *("rev-list", "--topo-order", "--reverse", "--format=%H %P%x00%ae%x00%aE%x00%ct%x00%ce"),
        *("--end-of-options", *revisions, "--"),
        folder=folder,
    )
    found: dict[str, Commit] = {}
    for line in listing.split(b"\n")[1::2]:
        ids, address, mapped, seconds, committer = os.fsdecode(line).split("\0")
        commit, *parents = ids.split()
        found[commit] = Commit(
            commit, tuple(parents), address, mapped, [], _date(seconds), committer, []
        )
    pairs = "".join(" ".join([commit.id, *commit.parents[:1]]) + "\n" for commit in found.values())
    diff = git("diff-tree", "--stdin", "--root", *_RAW, stdin=pairs.encode(), folder=folder)
    _add_changes(found, diff)
    return list(found.values())


def read_commits_since_base(
    later: Sequence[Commit], parents: Sequence[str], folder: str
) -> list[Commit]:
    """The newest commit that every path from `parents` to a root goes through, and those after it.

    That base is given as a root, with all its files as changes. Empty if there is none.
    """
    if any(not commit.parents for commit in later):
        return []
    listing = git("rev-list", "--topo-order", "--parents", *parents, "--", folder=folder)
    frontier = set(parents)
    for commit, *its_parents in map(str.split, listing.decode().splitlines()):
        if frontier == {commit}:
            between = (
                read_commits(*parents, f"^{commit}", folder=folder)
                if {commit} != {*parents}
                else []
            )
            return [_as_root(commit, folder), *between]
        if not its_parents:
            break
        frontier = frontier - {commit} | {*its_parents}
    return []


def _as_root(commit: str, folder: str) -> Commit:
    root = Commit(commit, (), "", "", [], _date("0"), "", [])
    nothing = git_line("hash-object", "-t", "tree", "--stdin", folder=folder)
    _add_changes({"": root}, git("diff-tree", *_RAW, nothing, commit, folder=folder))
    return root


def _add_changes(found: Mapping[str, Commit], diff: bytes) -> None:
    heading = ""
    for item in read_raw_diff(diff, extra_name=TOURNAMENT_FILE):
        if isinstance(item, str):
            heading = item
        else:
            commit = found[heading]
            (commit.changes if is_record_name(item.path) else commit.tournament_changes).append(
                item
            )


def _date(seconds: str) -> datetime:
    try:
        return datetime.fromtimestamp(int(seconds), UTC)
    except (ValueError, OverflowError, OSError):
        return datetime.fromtimestamp(0, UTC)
