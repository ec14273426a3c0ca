"""Keep the mail password in the system's keychain. Import this late: `keyring` is slow to load."""

from collections.abc import Callable
from concurrent.futures import Future
from threading import Thread
from typing import Final, TypeVar

import keyring

from corr import programs
from corr.errors import RefusedError

T = TypeVar("T")

_SERVICE: Final = "corr"
# keyring gives a lower priority to the backends that keep a password in a plain file, or nowhere.
_LEAST_SAFE_PRIORITY: Final = 1


class KeychainError(RefusedError):
    """There is no keychain, or it cannot be reached or unlocked."""


def store_password(user: str, host: str, password: str) -> None:
    """Raises `KeychainError`."""
    _use_keychain(lambda: keyring.set_password(_SERVICE, f"{user} at {host}", password))


def load_password(user: str, host: str) -> str | None:
    """Raises `KeychainError`."""
    return _use_keychain(lambda: keyring.get_password(_SERVICE, f"{user} at {host}"))


def _use_keychain(action: Callable[[], T]) -> T:
    """Run an action with a time limit if nobody is there, since a locked keychain waits for one."""
    outcome: Future[T] = Future()

    def run() -> None:
        try:
            if keyring.get_keyring().priority < _LEAST_SAFE_PRIORITY:
                raise KeychainError("no keychain can be reached from here")
            outcome.set_result(action())
        except Exception as error:  # noqa: BLE001 (each backend raises its own library's errors)
            outcome.set_exception(KeychainError(str(error) or type(error).__name__))

    Thread(target=run, daemon=True).start()
    try:
        return outcome.result(programs.TIME_LIMIT_SECONDS if programs.is_unattended() else None)
    except TimeoutError:
        raise KeychainError("the keychain did not answer, and may be locked") from None
