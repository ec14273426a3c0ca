"""Gets a password or token from the command that the settings name. None is ever stored."""

from collections.abc import Callable
from typing import NamedTuple

from corr.desk.settings import Settings
from corr.errors import RefusedError


class Secret(NamedTuple):
    text: str
    is_token: bool = False


SecretSource = Callable[[str, str, int], Secret]
"""Gives the secret of a user at a host and port."""


def from_command(settings: Settings, folder: str) -> Secret | None:
    """The first line that the command prints. It runs in `folder`, where no opponent can write."""
    import subprocess

    name = "token_command" if settings.token_command else "password_command"
    if not (command := getattr(settings, name)):
        return None
    done = subprocess.run(command, shell=True, cwd=folder, stdout=subprocess.PIPE, check=False)
    lines = done.stdout.decode(errors="replace").splitlines()
    if done.returncode or not (lines and lines[0]):
        outcome = f"failed with status {done.returncode}" if done.returncode else "printed nothing"
        raise RefusedError(f"the {name} in your settings {outcome}")
    return Secret(lines[0], bool(settings.token_command))
