"""Show that corr is still at work, during a wait whose length is not known in advance."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Event, Thread
from typing import Final

CLEAR_LINE: Final = "\r\033[K"
_TICK_SECONDS: Final = 1.0


@contextmanager
def show_waiting(label: str) -> Iterator[None]:
    """Count the seconds on stderr while the block runs, if that is a terminal.

    Nothing is shown in the first second, and the line is erased at the end.
    """
    if not sys.stderr.isatty():
        yield
        return
    done = Event()

    def count_seconds() -> None:
        seconds = 0
        while not done.wait(_TICK_SECONDS):
            seconds += 1
            print(f"{CLEAR_LINE}{label}... {seconds} s", end="", file=sys.stderr, flush=True)
        if seconds:
            print(CLEAR_LINE, end="", file=sys.stderr, flush=True)

    counter = Thread(target=count_seconds, daemon=True)
    counter.start()
    try:
        yield
    finally:
        done.set()
        counter.join()
