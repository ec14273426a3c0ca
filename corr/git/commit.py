"""Commit games and tournament files, and verify the records that are staged."""

import os
import shlex
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from pathlib import Path
from typing import Final

from corr.errors import CorrError, Notice, OnError
from corr.git import repo
from corr.git.repo import ChangedFile, GitError, git
from corr.model.game import Player
from corr.model.players import is_address
from corr.render.terminal import printable
from corr.storage.paths import empty_file_error, is_apple_double, is_record_name
from corr.verify.checks import verify
from corr.verify.document import Verdict
from corr.verify.replay import replay
from corr_pgx.dates import format_time
from corr_pgx.model import Variation
from corr_pgx.splitter import split_bytes

HOOK_TIME_VARIABLE: Final = "CORR_HOOK_AT"
"""The environment variable that passes a command's time, as set by `--at`, to the commit hook."""

_MAX_SUBJECT_LENGTH: Final = 100
_MAX_NAME_LENGTH: Final = 100


class NotCommittedError(CorrError):
    """A change was saved but not committed. The message says how to commit it by hand.

    This is not a `RefusedError`, because the files did change.
    """


def commit_game(
    file: str, subject: str, now: datetime, author: Player | None = None
) -> Notice | None:
    """Commit one game's file, and return a warning for the player, if there is one.

    Anything else that is staged stays staged. `author` is used only if it has a mail address.
    Raise `NotCommittedError` if git fails.
    """
    retry = ["git", "commit", "-m", _clean_subject(subject)]
    author_env = {}
    if author and is_address(author.address):
        name = _author_name(author)
        author_env = {"GIT_AUTHOR_NAME": name, "GIT_AUTHOR_EMAIL": author.address}
        retry.append(f"--author={name} <{author.address}>")
    try:
        warning = _variation_warning(file)
        folder, path = repo.locate_in_repo(file)
        _add_and_commit(folder, [repo.literal_pathspec(path)], subject, now, author_env=author_env)
    except GitError as error:
        raise NotCommittedError(
            f"{error}\n{file} is saved, but not committed. When that is put right, run:\n"
            f"  {shlex.join(['git', 'add', '--', file])} && {shlex.join([*retry, '--', file])}"
        ) from None
    return warning


def commit_files(files: Sequence[str], subject: str, now: datetime) -> None:
    """Commit several files of one repository as one change. Some may have been removed.

    Anything else that is staged stays staged. Raise `NotCommittedError` if git fails.
    """
    # Only make new files known to git. The commit itself takes their content and the removals.
    add_options = ("--intent-to-add", "--ignore-removal")
    try:
        folder, _ = repo.locate_in_repo(files[-1])
        pathspecs = _list_pathspecs(files, folder)
        _add_and_commit(folder, pathspecs, subject, now, add_options=add_options)
    except GitError as error:
        raise NotCommittedError(
            f"{error}\nThe change is saved, but not committed. When that is put right, commit "
            f"{os.path.dirname(files[-1])} by hand."
        ) from None


def _list_pathspecs(files: Sequence[str], folder: str) -> list[str]:
    """Return a pathspec for each file that is on disk or tracked. git rejects any other."""
    pathspecs = []
    for file in files:
        _, path = repo.locate_in_repo(file)
        pathspec = repo.literal_pathspec(path)
        if os.path.lexists(file) or repo.try_git("ls-files", "--", pathspec, folder=folder):
            pathspecs.append(pathspec)
    return pathspecs


def _add_and_commit(
    folder: str,
    pathspecs: Sequence[str],
    subject: str,
    now: datetime,
    *,
    add_options: Sequence[str] = (),
    author_env: Mapping[str, str] | None = None,
) -> None:
    """Add these paths, and commit them and nothing else. Raise `GitError` if git fails."""
    message = _clean_subject(subject).encode()
    env = {HOOK_TIME_VARIABLE: format_time(now), **(author_env or {})}
    git("add", *add_options, "--", *pathspecs, folder=folder)
    commit_options = ("--only", "--cleanup=whitespace", "--file=-")
    git("commit", *commit_options, "--", *pathspecs, folder=folder, stdin=message, env=env)


def _clean_subject(subject: str) -> str:
    return printable(subject)[:_MAX_SUBJECT_LENGTH]


def _author_name(author: Player) -> str:
    """Return a name that git accepts. It refuses one that is all punctuation."""
    if any(character.isalnum() for character in author.name):
        return printable(author.name)[:_MAX_NAME_LENGTH]
    return author.address[:_MAX_NAME_LENGTH]


def _variation_warning(file: str) -> Notice | None:
    """Return a warning if committing the file would reveal a new variation, or else None.

    `corr send` leaves variations out, but a commit holds the whole file.
    """
    if not is_record_name(file):
        return None
    variations = _find_variations(Path(file).read_bytes(), file)
    if not variations:
        return None
    folder, path = repo.locate_in_repo(file)
    committed_text = repo.try_git("cat-file", "blob", f"HEAD:{path}", folder=folder) or ""
    if variations <= _find_variations(os.fsencode(committed_text), file):
        return None
    return Notice.warning(
        f"this commit holds a new variation in {file}, "
        "which your opponent can read once it is pushed."
    )


def _find_variations(data: bytes, file: str) -> set[Variation]:
    """Return the variations in those of a file's games that are still in play."""
    variations: set[Variation] = set()
    if b"(" not in data:  # There can be none, so save the replay.
        return variations
    for source in split_bytes(data, file):
        game = replay(source).game
        if game and not game.is_over:
            for turn in game.turns:
                variations.update(turn.variations)
    return variations


def is_committed(file: str) -> bool:
    """Return whether a file is in a repository, and git reports no change to it."""
    folder, path = repo.locate_in_repo(file)
    pathspec = repo.literal_pathspec(path)
    status = repo.try_git(
        "status", "--porcelain", "--untracked-files=all", "--", pathspec, folder=folder
    )
    return status == ""


def verify_staged(now: datetime, on_error: OnError) -> Iterator[Verdict]:
    """Yield a verdict on each game in the staged records, whatever the work tree holds.

    An empty record is reported to `on_error`. Raise `FileError` outside a work tree.
    """
    repo.find_work_tree()
    diff = git("diff", "--cached", "--raw", "-z", "--no-renames", "--no-abbrev", "--no-relative")
    with repo.blob_reader() as read_blob:
        for change in repo.read_raw_diff(diff):
            if not isinstance(change, ChangedFile) or not change.blob:
                continue
            data = read_blob(change.blob)
            if is_apple_double(change.path, data):
                continue
            source = None
            for source in split_bytes(data, change.path):
                yield verify(source, now)
            if source is None:
                on_error(empty_file_error(change.path))
