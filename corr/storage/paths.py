"""Finds the records that a command is given."""

import os
from collections.abc import Iterator
from contextlib import suppress
from typing import Final

from corr.errors import CorrError, FileError, OnError, RefusedError

STDIN: Final = "-"
RECORD_SUFFIX: Final = ".pgx"
StrPath = str | os.PathLike[str]

_APPLE_DOUBLE: Final = b"\x00\x05\x16\x07"
_LONG_PATH: Final = 700  # With one more name, this could pass the 1,024 bytes of macOS.


def is_record_name(name: str) -> bool:
    return name.lower().endswith(RECORD_SUFFIX)


def unreadable_error(path: StrPath, error: OSError) -> FileError:
    return FileError(f"cannot read {path}: {error.strerror}")


def empty_file_error(path: str) -> RefusedError:
    return RefusedError(f"no game found in {path}: it is empty")


def is_apple_double(path: str, head: bytes) -> bool:
    """Whether it is the `._NAME` in which macOS keeps a file's attributes on a foreign disk."""
    return os.path.basename(path).startswith("._") and head.startswith(_APPLE_DOUBLE)


def walk_records(path: StrPath, on_error: OnError) -> Iterator[str]:
    """A file itself, or every record below a folder, in the order of their names."""
    if not os.path.isdir(path):
        yield os.fspath(path)
        return
    yield from filter(_is_record, walk_paths(os.fspath(path), on_error))


def walk_paths(top: str, on_error: OnError) -> Iterator[str]:
    """Every file and folder, at any depth, but nothing inside a `.git` or a linked folder."""
    waiting = _listed(top, on_error)
    while waiting:
        yield (path := waiting.pop())
        if os.path.isdir(path) and not (os.path.basename(path) == ".git" or os.path.islink(path)):
            waiting += _listed(path, on_error)


def _listed(folder: str, on_error: OnError) -> list[str]:
    """Last name first. A path that is too long to be looked at may be a folder of games."""
    try:
        names = sorted(os.listdir(folder), reverse=True)
        paths = names if folder == os.curdir else [os.path.join(folder, name) for name in names]
        if len(folder) > _LONG_PATH and paths:
            os.lstat(max(paths, key=len))
    except OSError as error:
        on_error(unreadable_error(folder, error))
        return []
    return paths


def _is_record(path: str) -> bool:
    if not is_record_name(name := os.path.basename(path)):
        return False
    if not os.path.isfile(path):
        # A broken link is to be reported. Emacs makes its locks so, as .#NAME.
        return not (os.path.exists(path) or name.startswith(".#"))
    if name.startswith("._"):
        with suppress(OSError), open(path, "rb") as stream:
            return not is_apple_double(path, stream.read(len(_APPLE_DOUBLE)))
    return True


def require_records(path: StrPath, on_error: OnError, why_none: str = "") -> Iterator[str]:
    """As `files_below`, where to find nothing at all is an error too."""
    found = False

    def report(error: CorrError) -> None:
        nonlocal found
        found = True
        on_error(error)

    for file in walk_records(path, report):
        found = True
        yield file
    if not found:
        on_error(RefusedError(f"no game found in {path}" + (why_none and f": {why_none}")))


def ignore_error(_error: CorrError) -> None:
    """An `OnError` for a search that does without what it cannot read."""


def find_repository_root(path: str) -> str | None:
    """The top of the git work tree that a path is in, found without running git."""
    folder = os.path.realpath(path)
    while not os.path.lexists(os.path.join(folder, ".git")):
        if folder == (folder := os.path.dirname(folder)):
            return None
    return folder


TOURNAMENT_FILE: Final = "tournament.json"
