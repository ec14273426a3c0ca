"""Run outside programs, so that none can hang or open a dialog when nobody is there to answer.

A program is *unattended* if standard input is not a terminal, or inside `force_unattended`. It
then has a time limit, a session of its own with no terminal, and an environment that forbids
prompts. Otherwise it may ask what it likes, and take as long as the user lets it.
"""

import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from threading import Event, Timer
from typing import IO, Any, Final

from corr.errors import RefusedError
from corr.system import find_program

TIME_LIMIT_SECONDS: Final = 60
"""How long an unattended program may run."""
SLOW_LIMIT_SECONDS: Final = 10 * 60
"""How long it may run if its work is slow by nature, as a transfer or a pairing is."""

_SECONDS_TO_CLEAN_UP: Final = 2
_SECONDS_BETWEEN_CHECKS: Final = 1

_NO_DIALOG_SETTINGS: Final = {
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_ASKPASS": "",  # An empty value also overrides `core.askPass`.
    "GCM_INTERACTIVE": "never",  # For Git Credential Manager.
    "SSH_ASKPASS_REQUIRE": "never",
}
# These tell a program, such as gpg's pinentry, where or how it can ask.
_DIALOG_VARIABLES: Final = ("DISPLAY", "WAYLAND_DISPLAY", "GPG_TTY", "SSH_ASKPASS", "SUDO_ASKPASS")

_is_forced: Final = ContextVar("is_forced", default=False)


class TimeLimitError(RefusedError):
    """An unattended program reached its time limit, and was stopped."""

    def __init__(self, name: str, seconds: float) -> None:
        super().__init__(f"{name} did not finish within {seconds:g} seconds, and was stopped")


@contextmanager
def force_unattended() -> Iterator[None]:
    """Treat every program that is run in the block as unattended, even on a terminal."""
    token = _is_forced.set(True)
    try:
        yield
    finally:
        _is_forced.reset(token)


def is_unattended() -> bool:
    return _is_forced.get() or not _stdin_is_terminal()


def _stdin_is_terminal() -> bool:
    try:
        return sys.stdin is not None and sys.stdin.isatty()
    except ValueError:  # It is closed.
        return False


def run_program(
    name: str,
    command: str | Sequence[str],
    *,
    folder: str,
    stdin: bytes | None = None,
    env: Mapping[str, str] | None = None,
    show_errors: bool = False,
    is_slow: bool = False,
) -> subprocess.CompletedProcess[bytes]:
    """Run a program in `folder`, and return its exit status and output.

    A `command` that is a string goes to the shell. Without `stdin`, the program shares our standard
    input. `show_errors` lets it write to our standard error. `is_slow` allows it more time.
    Raise `TimeLimitError`, which calls the program `name`.
    """
    if stdin is None and is_unattended() and _stdin_is_terminal():
        stdin = b""
    with (
        _open_input(stdin) as input_file,
        start_program(
            command,
            folder=folder,
            env=env,
            stdin=input_file,
            stdout=subprocess.PIPE,
            stderr=None if show_errors else subprocess.PIPE,
        ) as process,
    ):
        if is_unattended():
            limit = SLOW_LIMIT_SECONDS if is_slow else TIME_LIMIT_SECONDS
            output, errors = _communicate_in_time(name, process, limit)
        else:
            output, errors = process.communicate()
    return subprocess.CompletedProcess(command, process.returncode, output, errors or b"")


@contextmanager
def start_program(
    command: str | Sequence[str], *, folder: str, env: Mapping[str, str] | None, **options: Any
) -> Iterator[subprocess.Popen[bytes]]:
    """Start a program, with `options` for `Popen`, and stop it if the block raises.

    This sets no time limit. Put each exchange with the program inside `time_limit`.
    """
    unattended = is_unattended()
    if unattended:
        env = _forbid_dialogs(os.environ if env is None else env)
        if sys.platform == "win32":
            options["creationflags"] = subprocess.CREATE_NO_WINDOW
        else:
            options["start_new_session"] = True
    shell = isinstance(command, str)
    with subprocess.Popen(command, shell=shell, cwd=folder, env=env, **options) as process:
        try:
            yield process
        except BaseException:
            if unattended:
                _stop_group(process)  # Ctrl-C does not reach another session.
            else:
                process.terminate()
            raise


@contextmanager
def time_limit(name: str, process: subprocess.Popen[bytes]) -> Iterator[None]:
    """Stop an unattended program, and raise `TimeLimitError`, if the block takes too long.

    This is for a conversation with a program, which `communicate` cannot hold.
    """
    if not is_unattended():
        yield
        return
    expired = Event()

    def expire() -> None:
        expired.set()
        _stop_group(process)

    timer = Timer(TIME_LIMIT_SECONDS, expire)
    timer.start()
    try:
        yield
    finally:
        timer.cancel()
        timer.join()
        if expired.is_set():
            raise TimeLimitError(name, TIME_LIMIT_SECONDS)


def _forbid_dialogs(env: Mapping[str, str]) -> dict[str, str]:
    result = {name: value for name, value in env.items() if name not in _DIALOG_VARIABLES}
    result.update(_NO_DIALOG_SETTINGS)
    # gpg has no variable for this, but `pass` hands these options on to it.
    gpg_options = env.get("PASSWORD_STORE_GPG_OPTS", "")
    result["PASSWORD_STORE_GPG_OPTS"] = f"{gpg_options} --pinentry-mode=error".strip()
    return result


@contextmanager
def _open_input(data: bytes | None) -> Iterator[IO[bytes] | int | None]:
    """Yield a program's standard input. `communicate` would stop feeding a pipe at a timeout."""
    if data is None:
        yield None
    elif not data:
        yield subprocess.DEVNULL
    else:
        with tempfile.TemporaryFile() as file:
            file.write(data)
            file.seek(0)
            yield file


def _communicate_in_time(
    name: str, process: subprocess.Popen[bytes], limit: float
) -> tuple[bytes, bytes]:
    """Return a program's output and errors. Raise `TimeLimitError` after `limit` seconds."""
    deadline = time.monotonic() + limit
    while True:
        has_ended = process.poll() is not None
        if not has_ended and time.monotonic() >= deadline:
            raise TimeLimitError(name, limit)
        try:
            return process.communicate(timeout=min(limit, _SECONDS_BETWEEN_CHECKS))
        except subprocess.TimeoutExpired as timeout:
            if has_ended:  # It left a daemon that holds the pipes, as ssh and sendmail can.
                return timeout.stdout or b"", timeout.stderr or b""


def _stop_group(process: subprocess.Popen[bytes]) -> None:
    """Stop an unattended program, and all that it started."""
    if sys.platform == "win32":
        with suppress(OSError):
            command = [find_program("taskkill"), "/F", "/T", "/PID", str(process.pid)]
            subprocess.run(command, capture_output=True, check=False)
        process.kill()
        return
    try:
        # Ask first, so that git removes its lock files.
        with suppress(OSError, subprocess.TimeoutExpired):
            os.killpg(process.pid, signal.SIGTERM)
            process.wait(_SECONDS_TO_CLEAN_UP)
    finally:
        with suppress(OSError):
            os.killpg(process.pid, signal.SIGKILL)
