"""Find record files and repositories on disk, and build the errors for unusable files."""

import os
from collections.abc import Iterator
from contextlib import suppress
from operator import attrgetter
from typing import Final

from corr.errors import CorrError, FileError, OnError, RefusedError

STDIN: Final = "-"
RECORD_SUFFIX: Final = ".pgx"
TOURNAMENT_FILE: Final = "tournament.json"

_APPLE_DOUBLE_MAGIC: Final = b"\x00\x05\x16\x07"
# With one more name, a path of this length could pass macOS's limit of 1,024 bytes.
_LONG_PATH: Final = 700

StrPath = str | os.PathLike[str]


def unreadable_error(path: StrPath, error: OSError) -> FileError:
    return FileError(f"cannot read {path}: {error.strerror}")


def empty_file_error(path: str) -> RefusedError:
    return RefusedError(f"no game found in {path}: it is empty")


def ignore_error(_error: CorrError) -> None:
    """Pass this as `on_error` to skip whatever cannot be read."""


def is_record_name(name: str) -> bool:
    return name.lower().endswith(RECORD_SUFFIX)


def is_apple_double(path: str, head: bytes) -> bool:
    """macOS writes `._NAME` to keep a file's attributes on a foreign disk."""
    return os.path.basename(path).startswith("._") and head.startswith(_APPLE_DOUBLE_MAGIC)


def require_records(path: StrPath, on_error: OnError) -> Iterator[str]:
    """Yield what `walk_records` does. If that is nothing, and it reports no error, report one."""
    has_file_or_error = False

    def report(error: CorrError) -> None:
        nonlocal has_file_or_error
        has_file_or_error = True
        on_error(error)

    for file in walk_records(path, report):
        has_file_or_error = True
        yield file
    if not has_file_or_error:
        on_error(RefusedError(f"no game found in {path}: it holds no {RECORD_SUFFIX} file"))


def walk_records(path: StrPath, on_error: OnError) -> Iterator[str]:
    """Yield every record file below a folder, in name order. Yield any other path as it is."""
    if os.path.isdir(path):
        yield from filter(_is_record_file, walk_paths(os.fspath(path), on_error))
    else:
        yield os.fspath(path)


def _is_record_file(path: str) -> bool:
    name = os.path.basename(path)
    if not is_record_name(name):
        return False
    if not os.path.isfile(path):
        # Keep a broken link, so that it is reported, unless it is an Emacs lock (.#NAME).
        return not os.path.exists(path) and not name.startswith(".#")
    if name.startswith("._"):
        with suppress(OSError), open(path, "rb") as stream:
            return not is_apple_double(path, stream.read(len(_APPLE_DOUBLE_MAGIC)))
    return True


def walk_paths(top: str, on_error: OnError) -> Iterator[str]:
    """Yield every file and folder below `top`, depth first and in name order.

    A `.git` folder or a link to a folder is yielded, but not entered.
    """
    prefix = os.curdir + os.sep if top == os.curdir else ""  # Yield "a.pgx", not "./a.pgx".
    stack = _list_in_reverse(top, on_error)
    while stack:
        entry = stack.pop()
        path = entry.path.removeprefix(prefix)
        yield path
        if entry.is_dir(follow_symlinks=False) and entry.name != ".git":
            stack += _list_in_reverse(path, on_error)


def _list_in_reverse(folder: str, on_error: OnError) -> list[os.DirEntry[str]]:
    try:
        entries = sorted(os.scandir(folder), key=attrgetter("name"), reverse=True)
        if len(folder) > _LONG_PATH and entries:
            # A path that is too long to inspect may be a folder of games, so it must be reported.
            os.lstat(max((entry.path for entry in entries), key=len))
    except OSError as error:
        on_error(unreadable_error(folder, error))
        return []
    return entries


def find_repository_root(path: str) -> str | None:
    """Return the top of the git work tree that holds `path`, or None. This does not run git."""
    folder = os.path.realpath(path)
    while not os.path.lexists(os.path.join(folder, ".git")):
        parent = os.path.dirname(folder)
        if parent == folder:
            return None
        folder = parent
    return folder
