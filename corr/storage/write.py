"""The only code that writes a player's file.

A file is written aside, synced, and renamed into place, so a kill or a full disk leaves the old
file or the new one, whole. The lock is on the folder: one on the file would break at the rename,
and a lock file would be litter.
"""

import os
import stat
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import datetime
from functools import partial
from itertools import count, islice
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import Final, NamedTuple

from corr.edit.rewrite import rewrite_document
from corr.edit.undo_invalid import remove_invalid_last_move
from corr.errors import FileError, InvalidError, RefusedError
from corr.model.game import Game
from corr.storage.paths import STDIN, StrPath, empty_file_error
from corr.storage.read import load_game, read_sources
from corr.verify.checks import verify
from corr.verify.document import Document
from corr.verify.replay import replay
from corr_pgx import limits, writer
from corr_pgx.model import Span
from corr_pgx.source import Problem, Source

# One name is enough, as the folder is locked. The next write removes any that a kill left.
TEMP_FILE_NAME: Final = ".corr-write.tmp"


class GameUpdate(NamedTuple):
    before: Document
    after: Document

    @property
    def changed(self) -> bool:
        return self.before.text != self.after.text


def change_game(path: StrPath, change: Callable[[Game], Game], now: datetime) -> GameUpdate:
    with open_for_edit(path, now) as (document, save):
        return save(rewrite_document(document, change(document.game), now))


@contextmanager
def open_for_edit(
    path: StrPath, now: datetime
) -> Iterator[tuple[Document, Callable[[Document], GameUpdate]]]:
    """A one-game record and the function that replaces it, with no other writer in between."""
    if path == STDIN:
        raise FileError("standard input cannot be changed: name the game's file")
    if not os.path.exists(path):
        load_game(path, now)  # Its error names the file, where the lock's would name the folder.
    with lock_for_writing(path) as write_file:
        before = load_game(path, now).require_document()

        def save(after: Document) -> GameUpdate:
            if (update := GameUpdate(before, after)).changed:
                write_file([after.source.to_utf8()])
            return update

        yield before, save


def undo_invalid_move(path: StrPath, now: datetime) -> tuple[Document, str] | None:
    """As `without_last_act`, in a one-game file. None too if the file is valid."""
    with lock_for_writing(path) as write_file:
        sources = list(islice(read_sources(path), 2))
        verdict = verify(sources[0], now, newest_only=True) if len(sources) == 1 else None
        mended = remove_invalid_last_move(verdict, now) if verdict and not verdict.game else None
        if mended:
            write_file([mended[0].source.to_utf8()])
        return mended


def create_file(path: StrPath, data: bytes) -> None:
    """Write a new file. Never overwrites."""
    with lock_for_writing(path) as save:
        if os.path.lexists(path):
            raise RefusedError(f"{path} already exists, and corr never overwrites a game")
        save([data])


def find_free_name(path: str, is_fitting: Callable[[str], bool] = lambda _path: False) -> str:
    """The first of `a.pgx`, `a-2.pgx` and so on that is not taken, or that `is_fitting`."""
    stem, suffix = os.path.splitext(path)
    names = (f"{stem}-{number}{suffix}" if number > 1 else path for number in count(1))
    return next(name for name in names if not os.path.lexists(name) or is_fitting(name))


def write_file(path: StrPath, pieces: Iterable[bytes]) -> None:
    """Write or replace a file that corr makes from others, such as an export."""
    if not os.path.exists(path) or os.path.isfile(path):
        with lock_for_writing(path) as save:
            save(pieces)
        return
    try:
        with open(path, "wb") as device:  # such as /dev/null, which must not be replaced
            device.writelines(pieces)
    except OSError as error:
        raise FileError(f"cannot write {path}: {error.strerror}") from None


def make_folder(path: StrPath, *, private: bool = False) -> None:
    try:
        os.makedirs(path, 0o700 if private else 0o777, exist_ok=True)
    except OSError as error:
        raise FileError(f"cannot make the folder {path}: {error.strerror}") from None
    except RecursionError:
        raise FileError(f"cannot make the folder {path}: it is nested too deep") from None


@contextmanager
def lock_for_writing(path: StrPath) -> Iterator[Callable[[Iterable[bytes]], None]]:
    """Keep other writers out of a file's folder, and give the function that saves the file."""
    target = Path(os.path.realpath(path))
    if not os.path.isdir(target.parent):
        raise FileError(f"there is no folder {os.path.dirname(path) or target.parent} for {path}")

    with lock_folder(target.parent):
        yield partial(write_under_lock, path)


@contextmanager
def lock_folder(folder: StrPath) -> Iterator[None]:
    try:
        lock = _lock(Path(os.path.realpath(folder)))
    except OSError as error:
        raise FileError(f"cannot lock the folder {folder}: {error.strerror}") from None
    try:
        yield
    finally:
        os.close(lock)


def write_under_lock(path: StrPath, pieces: Iterable[bytes]) -> None:
    """Write a file in a folder whose lock is held."""
    try:
        _replace(Path(os.path.realpath(path)), pieces)
    except OSError as error:
        raise FileError(f"cannot write {path}: {error.strerror}. Nothing was changed") from None


def _replace(target: Path, pieces: Iterable[bytes]) -> None:
    old = target.stat() if target.exists() else None
    if old and not (stat.S_ISREG(old.st_mode) and os.access(target, os.W_OK)):
        raise PermissionError(0, "it is read-only, or not a plain file")
    aside = target.with_name(TEMP_FILE_NAME)
    aside.unlink(missing_ok=True)
    try:
        with open(aside, "xb") as stream:
            if old:
                _copy_permissions(old, aside)
            stream.writelines(pieces)
            stream.flush()
            os.fsync(stream.fileno())
        os.replace(aside, target)
    except BaseException:
        with suppress(OSError):
            aside.unlink()
        raise
    _sync_folder(target.parent)


def _copy_permissions(old: os.stat_result, path: Path) -> None:
    if sys.platform != "win32":
        for owner, group in ((-1, old.st_gid), (old.st_uid, -1)):
            with suppress(OSError):  # Only root may give a file away.
                os.chown(path, owner, group)
    with suppress(PermissionError):  # FAT and some shares have no modes.
        os.chmod(path, stat.S_IMODE(old.st_mode))


def _sync_folder(folder: Path) -> None:
    """Make the rename outlast a power cut, where the system lets a folder be synced."""
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def _lock(folder: Path) -> int:
    """A descriptor that holds the folder's lock until it is closed."""
    try:
        return _open_locked(folder, os.O_RDONLY)
    except OSError:
        # Windows and NFS cannot lock a folder. A stand-in keeps this machine's writers apart.
        import hashlib
        import tempfile

        name = f"corr-{hashlib.sha256(os.fsencode(folder)).hexdigest()[:16]}.lock"
        return _open_locked(Path(tempfile.gettempdir(), name), os.O_RDWR | os.O_CREAT)


def _open_locked(path: Path, flags: int) -> int:
    descriptor = os.open(path, flags, 0o600)
    try:
        if sys.platform == "win32":
            import errno
            import msvcrt

            while True:
                try:
                    msvcrt.locking(descriptor, msvcrt.LK_LOCK, 1)
                    break
                except OSError as error:
                    if error.errno != errno.EDEADLK:  # It gives up so after ten seconds.
                        raise
        else:
            import fcntl

            fcntl.flock(descriptor, fcntl.LOCK_EX)
    except BaseException:
        os.close(descriptor)
        raise
    return descriptor


def replace_span(source: Source, span: Span, text: str) -> Source:
    """Save the file with `text` for a span of one of its games. Gives that game as it is then."""
    mended = replace(source, text=source.text[: span[0]] + text + source.text[span[1] :])
    with lock_for_writing(source.file) as save:
        games = list(read_sources(source.file))
        if [game.text for game in games[source.index - 1 :][:1]] != [source.text]:
            raise RefusedError(f"{source.file} was changed meanwhile, so nothing was written")
        if flaw := next((game.failure for game in games if game.failure), None):
            raise RefusedError(f"{source.file} cannot be saved without loss: {flaw.message}")
        games[source.index - 1] = mended
        save([replace(games[0], text="".join(game.text for game in games)).to_utf8()])
    return replace(mended, codec="utf-8")


_BLOCK: Final = 1 << 20


def canonical_text(document: Document) -> str:
    return writer.write_record(document.to_record())


class FormatResult(NamedTuple):
    differs: bool
    warnings: list[Problem]
    """The canonical form settles these doubts for good, so the player must hear of them."""


def format_file(
    path: str, now: datetime, save: Callable[[Iterator[bytes], bool], None]
) -> FormatResult:
    """Give `save` a file's canonical bytes, and whether they differ.

    A file with an invalid game has no canonical form, and raises `InvalidError`.
    """
    problems: list[Problem] = []
    differs, tail, source = False, None, None
    with SpooledTemporaryFile(8 * _BLOCK) as spool:
        for source in read_sources(path):
            verdict = verify(source, now)
            problems += verdict.problems
            if verdict.game is None:
                continue
            text = canonical_text(verdict.require_document())
            # The blank line between two games is the end of the first one's source.
            differs |= tail not in (None, "\n") or source.bom or source.codec != "utf-8"
            if source.text.startswith(text):
                tail = source.text[len(text) :]
            else:
                differs = True
                _require_same_game(verdict.game, Source(text, path))
            spool.write((text if source.index == 1 else f"\n{text}").encode())
        if source is None:
            raise empty_file_error(path)
        if errors := [problem for problem in problems if problem.severity == "error"]:
            raise InvalidError(errors)
        differs |= bool(tail)
        spool.seek(0)
        save(iter(partial(spool.read, _BLOCK), b""), differs)
    return FormatResult(differs, problems)


def format_in_place(path: str, now: datetime) -> FormatResult:
    with lock_for_writing(path) as save:
        return format_file(path, now, lambda pieces, differs: save(pieces) if differs else None)


def _require_same_game(game: Game, rewritten: Source) -> None:
    if len(rewritten.text.encode()) >= limits.MAX_BYTES:
        raise RefusedError(f"{rewritten.file}: in the canonical form, {limits.TOO_BIG.message}")
    if replay(rewritten).game != game:
        raise RefusedError(f"{rewritten.file}: the canonical form would not read back the same")
