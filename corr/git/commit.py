"""Commit games and tournament files, and check the records that are staged."""

import os
from collections.abc import Iterator, Sequence
from datetime import datetime
from pathlib import Path
from typing import Final

from corr.errors import CorrError, InvalidError, RefusedError
from corr.git import repo, variations
from corr.git.repo import GitError, git
from corr.git.variations import MayShare
from corr.model.game import Player
from corr.model.players import is_address
from corr.render.terminal import printable
from corr.storage.paths import empty_file_error, find_repository_root
from corr.system import quote_command
from corr.verify.checks import verify
from corr_pgx.dates import format_time
from corr_pgx.splitter import split_bytes

HOOK_TIME_VARIABLE: Final = "CORR_HOOK_AT"
"""The environment variable that passes a command's time, as set by `--at`, to the commit hook."""

_MAX_SUBJECT_LENGTH: Final = 100
_MAX_NAME_LENGTH: Final = 100


class NotCommittedError(CorrError):
    """A change was saved but not committed. The message says how to commit it by hand.

    This is not a `RefusedError`, because the files did change.
    """


class StagedVariationsError(RefusedError):
    """A staged record has private variations."""

    code = "variations-staged"


def commit_files(
    files: Sequence[str],
    subject: str,
    now: datetime,
    may_share: MayShare,
    author: Player | None = None,
) -> None:
    """Commit some files of one repository, or their removal. Whatever else is staged stays so.

    `author` is used only if it has a mail address. Raise `NotCommittedError` if git fails, or if
    a file has private variations that the user does not agree to share.
    """
    subject = printable(subject)[:_MAX_SUBJECT_LENGTH]
    retry_options = ["-m", subject]
    env = {HOOK_TIME_VARIABLE: format_time(now)}
    if author and is_address(author.address):
        name = _author_name(author)
        env |= {"GIT_AUTHOR_NAME": name, "GIT_AUTHOR_EMAIL": author.address}
        retry_options.append(f"--author={name} <{author.address}>")

    retry = _format_commit_command(files, retry_options)
    try:
        pathspecs = []
        for file in files:
            folder, path = repo.locate_in_repo(file)
            if os.path.isfile(file):
                _require_shareable(file, folder, path, may_share, retry)
            if os.path.lexists(file) or repo.is_tracked(path, folder):  # git rejects any other.
                pathspecs.append(repo.literal_pathspec(path))
        git("add", "--ignore-removal", "--", *pathspecs, folder=folder)
        options = ("--only", "--cleanup=whitespace", "--file=-")
        git("commit", *options, "--", *pathspecs, folder=folder, stdin=subject.encode(), env=env)
    except GitError as error:
        raise NotCommittedError(
            f"{error}\n{files[-1]} is saved, but not committed. "
            f"When that is put right, run:\n  {retry}"
        ) from None


def _require_shareable(file: str, folder: str, path: str, may_share: MayShare, retry: str) -> None:
    private = variations.find_private_to_commit(Path(file).read_bytes(), path, folder)
    if not variations.ask_to_allow(private, may_share, folder):
        raise NotCommittedError(
            f"{file} is saved, but not committed, since your opponent could read its "
            f"variations, such as ({private[0].text})",
            code="variations-saved",
            path=file,
            command=retry,
        )


def _format_commit_command(files: Sequence[str], commit_options: Sequence[str]) -> str:
    """Return a shell command that commits some files, and works in the current folder."""
    command = ["git"]
    root = find_repository_root(files[-1])
    if root and root != find_repository_root(os.curdir):
        command += ["-C", root]
        files = [os.path.relpath(os.path.realpath(file), root) for file in files]
    add = quote_command(*command, "add", "--", *files)
    commit = quote_command(*command, "commit", *commit_options, "--", *files)
    return f"{add} && {commit}"


def _author_name(author: Player) -> str:
    """Return a name that git accepts. It refuses one that is all punctuation."""
    if any(character.isalnum() for character in author.name):
        return printable(author.name)[:_MAX_NAME_LENGTH]
    return author.address[:_MAX_NAME_LENGTH]


def is_committed(file: str) -> bool:
    """Return whether a file is in a repository, and git reports no change to it."""
    folder, path = repo.locate_in_repo(file)
    command = ("status", "--porcelain", "--untracked-files=all", "--", repo.literal_pathspec(path))
    return repo.try_git(*command, folder=folder) == ""


def check_staged(now: datetime) -> Iterator[CorrError]:
    """Yield what is wrong with the staged records, whatever the work tree holds.

    Raise `FileError` outside a work tree.
    """
    top = repo.find_work_tree()
    for path, data in repo.read_records([repo.read_diff("diff", "--cached")]):
        yield from check_record(data, path, now)
        if private := variations.find_private_to_commit(data, path, os.curdir):
            yield StagedVariationsError(
                f"your opponent could read the variations in {path}, such as ({private[0].text})",
                path=os.path.join(top, path),
            )


def check_record(data: bytes, path: str, now: datetime) -> Iterator[CorrError]:
    source = None
    for source in split_bytes(data, path):
        verdict = verify(source, now)
        if verdict.game is None:
            yield InvalidError(verdict.errors, verdict.board)
    if source is None:
        yield empty_file_error(path)
