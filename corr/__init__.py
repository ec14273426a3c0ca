"""Play Phalanx and Egalicon by correspondence.

The names in `__all__` are the public library. Every submodule is private.
"""

from importlib import import_module

# Importing `typing` is unsafe here: `python -m corr` still has the current folder on the path.
TYPE_CHECKING = False

if TYPE_CHECKING:
    from corr.api import (
        Game,
        Rating,
        Standing,
        Turn,
        dumps,
        loads,
        new,
        ratings,
        read,
        read_all,
        standings,
        validate,
        write,
    )
    from corr.errors import CorrError, FileError, InvalidError, RefusedError
    from corr_pgx.source import Problem

__all__ = [
    "CorrError",
    "FileError",
    "Game",
    "InvalidError",
    "Problem",
    "Rating",
    "RefusedError",
    "Standing",
    "Turn",
    "dumps",
    "loads",
    "new",
    "ratings",
    "read",
    "read_all",
    "standings",
    "validate",
    "write",
]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        """Import the library on first use, so that the command line starts without it."""
        if name not in __all__:
            raise AttributeError(f"module 'corr' has no attribute {name!r}")
        module = "corr.errors" if name.endswith("Error") else "corr.api"
        return getattr(import_module(module), name)

    def __dir__() -> list[str]:
        return __all__
