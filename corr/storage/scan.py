"""Verifies any number of games, in order, in bounded memory, and on every core if that pays."""

import os
import signal
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import chdir
from datetime import datetime
from functools import partial
from itertools import chain, islice
from typing import Final, TypeVar

from corr.errors import CorrError, FileError, OnError
from corr.storage.paths import RECORD_SUFFIX, StrPath, empty_file_error, require_records
from corr.storage.read import read_sources
from corr.system import is_windows
from corr.verify.checks import verify
from corr.verify.document import Verdict
from corr_pgx.source import Source

T = TypeVar("T")
_Batch = list[Source | CorrError]

_BATCH_CHARACTERS: Final = 96 * 1024
_BATCH_GAMES: Final = 500
_BATCHES_WORTH_WORKERS: Final = 6


def map_verdicts(
    function: Callable[[Verdict], T],
    paths: Iterable[StrPath | Source],
    now: datetime,
    on_error: OnError,
    *,
    jobs: int | None = None,
    progress: Callable[[int], None] | None = None,
    index: int | None = None,
) -> Iterator[T]:
    """`function` of each game's verdict. What it raises goes to `on_error`, in the same order.

    `function` and its results may cross between processes. `progress` is told characters done.
    With `index`, only the game that has that place in each file is read.
    """
    batches = _batches(paths, index)
    head = list(islice(batches, _BATCHES_WORTH_WORKERS)) if jobs != 1 else []
    work = partial(_work, function, now)
    jobs = jobs or count_cores()
    if jobs > 1 and len(head) == _BATCHES_WORTH_WORKERS:
        done = map_in_order(work, chain(head, batches), jobs)
    else:
        done = (work(batch) for batch in chain(head, batches))
    for results, characters in done:
        for result in results:
            if isinstance(result, CorrError):
                on_error(result)
            else:
                yield result
        if progress:
            progress(characters)


def scan_games(paths: Iterable[StrPath | Source], on_error: OnError) -> Iterator[Source]:
    """Every game in some files and folders. A path with no game is an error."""
    for path in paths:
        if isinstance(path, Source):
            yield path
            continue
        for file in require_records(path, on_error, f"it holds no {RECORD_SUFFIX} file"):
            source = None
            try:
                for source in read_sources(file):
                    yield source
            except FileError as error:
                on_error(error)
            else:
                if source is None:
                    on_error(empty_file_error(file))


def _batches(paths: Iterable[StrPath | Source], index: int | None) -> Iterator[_Batch]:
    """Errors travel with the games, to keep their place in the order."""
    batch: _Batch = []
    size = 0
    for source in scan_games(paths, batch.append):
        if index not in (None, source.index):
            continue
        batch.append(source)
        size += len(source.text)
        if size >= _BATCH_CHARACTERS or len(batch) >= _BATCH_GAMES:
            yield batch.copy()
            batch.clear()
            size = 0
    if batch:
        yield batch


def _work(
    function: Callable[[Verdict], T], now: datetime, batch: _Batch
) -> tuple[list[T | CorrError], int]:
    results: list[T | CorrError] = []
    for item in batch:
        try:
            results.append(function(verify(item, now)) if isinstance(item, Source) else item)
        except CorrError as error:
            results.append(error.with_traceback(None))
    return results, sum(len(item.text) for item in batch if isinstance(item, Source))


Item = TypeVar("Item")
U = TypeVar("U")

_MOST_ON_WINDOWS: Final = 61
# A new Python imports from its current folder, where an opponent may have committed a `signal.py`.
# PYTHONSAFEPATH would not do, as pipx runs Python with -E.
_SAFE_FOLDER: Final = os.path.dirname(signal.__file__)


def count_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def map_in_order(work: Callable[[Item], U], items: Iterable[Item], jobs: int) -> Iterator[U]:
    """Unlike `Executor.map`, this reads only a few items ahead. `work` runs in another folder."""
    from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor

    jobs = min(jobs, _MOST_ON_WINDOWS) if is_windows() else jobs
    with chdir(_SAFE_FOLDER):
        pool = ProcessPoolExecutor(jobs, initializer=_prepare_worker)
    pending: deque[Future[U]] = deque()
    try:
        for item in items:
            with chdir(_SAFE_FOLDER):  # Any of these may start a worker.
                pending.append(pool.submit(work, item))
            if len(pending) > 3 * jobs:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    except BrokenExecutor:
        raise CorrError(
            "a worker was killed, perhaps for lack of memory", code="worker-killed"
        ) from None
    finally:
        pool.shutdown(cancel_futures=True)


def _prepare_worker() -> None:
    import multiprocessing
    import threading

    def end_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=end_with_parent, daemon=True).start()
