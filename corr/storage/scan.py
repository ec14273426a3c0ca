"""Read and verify any number of games, in order and in bounded memory.

Games are verified in batches. If there are enough batches, worker processes share them.
"""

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
from corr.storage.paths import StrPath, empty_file_error, require_records
from corr.storage.read import read_sources
from corr.system import is_windows
from corr.verify.checks import verify
from corr.verify.document import Verdict
from corr_pgx.source import Source

_BATCH_CHARACTERS: Final = 256 * 1024
_BATCH_GAMES: Final = 500
_MIN_BATCHES_FOR_WORKERS: Final = 3
_MAX_WORKERS_ON_WINDOWS: Final = 61
_PENDING_ITEMS_PER_WORKER: Final = 3
# Workers start in the standard library's folder. A new Python imports from its current folder,
# where an opponent may have committed a `signal.py`. Setting PYTHONSAFEPATH is not enough, because
# pipx runs Python with -E.
_SAFE_FOLDER: Final = os.path.dirname(signal.__file__)

T = TypeVar("T")
Item = TypeVar("Item")
_Batch = list[Source | CorrError]


def scan_games(paths: Iterable[StrPath | Source], on_error: OnError) -> Iterator[Source]:
    """Yield the unverified text of every game in some files and folders.

    A path that cannot be read or holds no game is reported to `on_error`. A `Source` among the
    paths is yielded as it is.
    """
    for path in paths:
        if isinstance(path, Source):
            yield path
            continue
        for file in require_records(path, on_error):
            source = None
            try:
                for source in read_sources(file):
                    yield source
            except FileError as error:
                on_error(error)
            else:
                if source is None:
                    on_error(empty_file_error(file))


def map_verdicts(
    function: Callable[[Verdict], T],
    paths: Iterable[StrPath | Source],
    now: datetime,
    on_error: OnError,
    *,
    jobs: int | None = None,
    progress: Callable[[int], None] | None = None,
    index: int | None = None,
) -> Iterator[tuple[Source, T]]:
    """Verify every game in `paths`, and yield each one's text with `function(verdict)`, in order.

    A `CorrError` from reading or from `function` goes to `on_error`, at its place in that order.
    `function` and its results must be picklable, since up to `jobs` processes do the work (by
    default, one for each core). `progress` is called with the number of characters in each finished
    batch. With `index`, only the game with that number in each file is verified.
    """
    jobs = jobs or count_cores()
    batches = _read_batches(paths, index)
    first_batches = list(islice(batches, _MIN_BATCHES_FOR_WORKERS if jobs > 1 else 0))
    pending: deque[_Batch] = deque()

    def hold(batch: _Batch) -> _Batch:
        pending.append(batch)  # So no worker has to send the texts back.
        return batch

    all_batches = map(hold, chain(first_batches, batches))
    process = partial(_process_batch, function, now)
    if len(first_batches) == _MIN_BATCHES_FOR_WORKERS:
        processed = map_in_order(process, all_batches, jobs)
    else:
        processed = map(process, all_batches)

    for results in processed:
        characters = 0
        for item, result in zip(pending.popleft(), results, strict=True):
            if isinstance(result, CorrError):
                on_error(result)
            elif isinstance(item, Source):
                characters += len(item.text)
                yield item, result
        if progress:
            progress(characters)


def _read_batches(paths: Iterable[StrPath | Source], index: int | None) -> Iterator[_Batch]:
    """Yield the games in batches. Errors go into the batches too, to keep their order."""
    batch: _Batch = []
    characters = 0
    for source in scan_games(paths, on_error=batch.append):
        if index not in (None, source.index):
            continue
        batch.append(source)
        characters += len(source.text)
        if characters >= _BATCH_CHARACTERS or len(batch) >= _BATCH_GAMES:
            yield batch.copy()  # `on_error` is bound to this list, so it must be reused.
            batch.clear()
            characters = 0
    if batch:
        yield batch


def _process_batch(
    function: Callable[[Verdict], T], now: datetime, batch: _Batch
) -> list[T | CorrError]:
    results: list[T | CorrError] = []
    for item in batch:
        if isinstance(item, CorrError):
            results.append(item)
            continue
        try:
            results.append(function(verify(item, now)))
        except CorrError as error:
            results.append(error.with_traceback(None))
    return results


def count_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def map_in_order(work: Callable[[Item], T], items: Iterable[Item], jobs: int) -> Iterator[T]:
    """Yield `work(item)` for each item, in order, using `jobs` worker processes.

    Unlike `Executor.map`, this reads only a few items ahead. The workers have a different current
    folder, so `work` must not use relative paths. Raise `CorrError` if a worker is killed.
    """
    from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor

    if is_windows():
        jobs = min(jobs, _MAX_WORKERS_ON_WINDOWS)
    with chdir(_SAFE_FOLDER):
        pool = ProcessPoolExecutor(jobs, initializer=_prepare_worker)
    pending: deque[Future[T]] = deque()
    try:
        for item in items:
            with chdir(_SAFE_FOLDER):  # Any call of `submit` may start a worker.
                pending.append(pool.submit(work, item))
            if len(pending) > _PENDING_ITEMS_PER_WORKER * jobs:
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
    """Make a worker ignore Ctrl-C, and exit when its parent does."""
    import multiprocessing
    import threading

    def exit_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=exit_with_parent, daemon=True).start()
