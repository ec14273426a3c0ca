"""Keeps on disk what a pass over an archive may need again, so that memory stays small."""

import os
import pickle
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Final, Generic, NamedTuple, TypeVar

T = TypeVar("T")

_IN_MEMORY: Final = 1 << 20


class Spooled(NamedTuple, Generic[T]):
    stream: IO[bytes]
    offset: int

    def load(self) -> T:
        self.stream.seek(self.offset)
        value: T = pickle.load(self.stream)
        return value


class Spool(NamedTuple):
    stream: IO[bytes]

    def add(self, value: T) -> Spooled[T]:
        offset = self.stream.seek(0, os.SEEK_END)
        pickle.dump(value, self.stream)
        return Spooled(self.stream, offset)


@contextmanager
def open_spool() -> Iterator[Spool]:
    """The file has no name, so nothing but this process can put a pickle in it."""
    with tempfile.SpooledTemporaryFile(_IN_MEMORY) as stream:
        yield Spool(stream)
