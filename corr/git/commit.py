"""Commits one game's file, and checks the records that are staged."""

import os
import shlex
from collections.abc import Iterator, Sequence
from datetime import datetime
from pathlib import Path
from typing import Final

from corr.errors import CorrError, OnError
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
"""The variable by which a command that was given `--at` tells the hook."""
_LONGEST_SUBJECT: Final = 100


class NotCommittedError(CorrError):
    """The file is saved, so this is no refusal. The message says how to commit it by hand."""


def commit_game(file: str, subject: str, now: datetime, author: Player | None = None) -> str:
    """Commit this file alone. Whatever else is staged stays staged. Gives any warning."""
    warning = _variation_warning(file)
    folder, path = repo.locate_in_repo(file)
    pathspec, subject = repo.literal_pathspec(path), printable(subject)[:_LONGEST_SUBJECT]
    env, again = {HOOK_TIME_VARIABLE: format_time(now)}, ["git", "commit", "-m", subject]
    if author and is_address(author.address):
        # git refuses a name that is all punctuation.
        signed = printable(author.name) if any(map(str.isalnum, author.name)) else author.address
        env |= {"GIT_AUTHOR_NAME": signed[:_LONGEST_SUBJECT], "GIT_AUTHOR_EMAIL": author.address}
        again.append(f"--author={env['GIT_AUTHOR_NAME']} <{author.address}>")
    try:
        git("add", "--", pathspec, folder=folder)
        options = ("--only", "--cleanup=whitespace", "--file=-")
        git("commit", *options, "--", pathspec, folder=folder, stdin=subject.encode(), env=env)
    except GitError as error:
        raise NotCommittedError(
            f"{error}\n{file} is saved, but not committed. When that is put right, run:\n"
            f"  {shlex.join(['git', 'add', '--', file])} && {shlex.join([*again, '--', file])}"
        ) from None
    return warning


def commit_files(files: Sequence[str], subject: str, now: datetime) -> None:
    """Commit files of one repository as one change. Some may have been removed."""
    folder = repo.locate_in_repo(files[-1])[0]
    specs = [repo.literal_pathspec(repo.locate_in_repo(file)[1]) for file in files]
    tracked = [
        spec
        for file, spec in zip(files, specs, strict=True)
        if os.path.lexists(file) or repo.try_git("ls-files", "--", spec, folder=folder)
    ]
    message, env = (
        printable(subject)[:_LONGEST_SUBJECT].encode(),
        {HOOK_TIME_VARIABLE: format_time(now)},
    )
    try:
        git("add", "--intent-to-add", "--ignore-removal", "--", *tracked, folder=folder)
        options = ("--only", "--cleanup=whitespace", "--file=-")
        git("commit", *options, "--", *tracked, folder=folder, stdin=message, env=env)
    except GitError as error:
        raise NotCommittedError(
            f"{error}\nThe change is saved, but not committed. When that is put right, commit "
            f"{os.path.dirname(files[-1])} by hand."
        ) from None


def _variation_warning(file: str) -> str:
    """`send` keeps variations at home, but a commit is the whole file."""

    def variations(data: bytes) -> set[Variation]:
        games = (replay(source).game for source in split_bytes(data, file)) if b"(" in data else ()
        in_play = (game for game in games if game and not game.is_over)
        return {
            variation for game in in_play for turn in game.turns for variation in turn.variations
        }

    if not (is_record_name(file) and (ours := variations(Path(file).read_bytes()))):
        return ""
    folder, path = repo.locate_in_repo(file)
    known = variations(
        os.fsencode(repo.try_git("cat-file", "blob", f"HEAD:{path}", folder=folder) or "")
    )
    if not ours - known:
        return ""
    return (
        f"warning: this commit holds a new variation in {file}, "
        "which your opponent can read once it is pushed."
    )


def verify_staged(now: datetime, on_error: OnError) -> Iterator[Verdict]:
    """The verdicts on the records as they are staged, whatever the work tree holds."""
    repo.find_work_tree()
    diff = git("diff", "--cached", "--raw", "-z", "--no-renames", "--no-abbrev", "--no-relative")
    with repo.blob_reader() as read:
        for change in repo.read_raw_diff(diff):
            if isinstance(change, ChangedFile) and change.blob:
                if is_apple_double(change.path, data := read(change.blob)):
                    continue
                source = None
                for source in split_bytes(data, change.path):
                    yield verify(source, now)
                if source is None:
                    on_error(empty_file_error(change.path))


def is_committed(file: str) -> bool:
    folder, path = repo.locate_in_repo(file)
    question = ("status", "--porcelain", "--untracked-files=all", "--", repo.literal_pathspec(path))
    return repo.try_git(*question, folder=folder) == ""
