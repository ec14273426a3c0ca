"""`config.toml`: who the player is, and how they get and send mail."""

import os
import re
from collections.abc import Callable, Mapping
from typing import Any, Final, NamedTuple

from corr.errors import FileError, RefusedError
from corr.model.players import validate_address
from corr.storage.paths import unreadable_error
from corr.storage.write import make_folder, write_file
from corr_pgx.decoding import decode_with_replacement
from corr_pgx.source import quoted

FORMAT: Final = 1
KEYS: Final = (
    *("name", "address", "games", "key", "board_url"),
    *("mail.inbox", "mail.smtp", "mail.sendmail", "mail.password_command", "mail.token_command"),
)
_ONE_OR_THE_OTHER: Final = (("smtp", "sendmail"), ("password_command", "token_command"))


class Settings(NamedTuple):
    """An empty value is not set. Paths are absolute."""

    name: str = ""
    address: str = ""
    games: str = ""
    key: str = ""
    board_url: str = ""
    inbox: str = ""
    smtp: str = ""
    sendmail: str = ""
    password_command: str = ""
    token_command: str = ""


def load_settings(path: str) -> Settings:
    """Raises `FileError`, which names the file and what is wrong in it."""
    return parse_settings(read_config_text(path), path)


def read_config_text(path: str) -> str:
    try:
        with open(path, "rb") as stream:
            return decode_with_replacement(stream.read())
    except OSError as error:
        raise unreadable_error(path, error) from None


def parse_settings(text: str, path: str) -> Settings:
    import tomllib

    try:
        settings = _checked(tomllib.loads(text))
    except (tomllib.TOMLDecodeError, RefusedError) as error:
        raise FileError(f"{path}: {error}") from None
    paths = {
        name: os.path.join(os.path.dirname(path), os.path.expanduser(value))
        for name in ("games", "key", "inbox")
        if is_path_setting(name, value := getattr(settings, name))
    }
    return settings._replace(**paths)


def is_path_setting(name: str, value: str) -> bool:
    return bool(value) and name in ("games", "key", "inbox") and "://" not in value


def resolve_key(typed: str) -> str:
    """`mail.smtp` for that or for `smtp`. Raises `RefusedError` for a key that there is not."""
    for key in KEYS:
        if typed in (key, key.removeprefix("mail.")):
            return key
    raise _unknown(typed)


def _checked(stored: dict[str, Any]) -> Settings:
    version, mail = stored.pop("format", FORMAT), stored.pop("mail", {})
    if version != FORMAT:
        raise RefusedError(f"this corr reads format {FORMAT} of the settings: upgrade it")
    if not isinstance(mail, dict):
        raise RefusedError("mail is a section, which starts with the line [mail]")
    values = {}
    for key, value in (stored | {f"mail.{name}": value for name, value in mail.items()}).items():
        if key not in KEYS:
            raise _unknown(key)
        if not isinstance(value, str) or "\0" in value:
            raise RefusedError(
                f'{key} is text, and goes in quotes: {key.rpartition(".")[2]} = "..."'
            )
        values[key.removeprefix("mail.")] = value.strip()
    for one, other in _ONE_OR_THE_OTHER:
        if values.get(one) and values.get(other):
            raise RefusedError(f"both mail.{one} and mail.{other} are set: keep one")
    if values.get("address"):
        validate_address(values["address"])
    if values.get("board_url"):
        validate_board_url(values["board_url"])
    return Settings(**values)


def validate_board_url(url: str) -> str:
    if not re.fullmatch(r"(?:https?|file)://[A-Za-z0-9._~:/?=&%+-]{1,192}", url):
        raise RefusedError(
            "the board's address looks like https://example.org/board.html, in at most 200 "
            "plain characters and with no #"
        )
    return url


def _unknown(key: str) -> RefusedError:
    from difflib import get_close_matches

    name = key.rpartition(".")[2].lower()
    if name == "password":
        return RefusedError(
            "corr stores no password: set mail.password_command to a command that prints it"
        )
    by_name = {known.removeprefix("mail."): known for known in KEYS}
    close = get_close_matches(name, by_name, n=1)
    advice = (
        f"did you mean {by_name[close[0]]}?" if close else f"the settings are {', '.join(KEYS)}"
    )
    return RefusedError(f"there is no setting {quoted(key)}: {advice}")


def edit_config_text(path: str, changes: Mapping[str, str]) -> str:
    """The file's text with some keys set, or with an empty value removed. It is not checked."""
    import tomlkit
    from tomlkit.exceptions import TOMLKitError

    text = read_config_text(path) if os.path.exists(path) else f"format = {FORMAT}\n"
    try:
        document = tomlkit.parse(text)
    except TOMLKitError as error:
        raise FileError(f"{path}: {error}") from None
    for key, value in changes.items():
        section, _, name = key.rpartition(".")
        if section and value and section not in document:
            document[section] = tomlkit.table()
        table = document.get(section, {}) if section else document
        if not isinstance(table, dict):
            raise FileError(f"{path}: {section} is a section, which starts with [{section}]")
        if not value:
            table.pop(name, None)
        elif is_path_setting(name, value) and not value.startswith("~"):
            table[name] = os.path.abspath(value)
        else:
            table[name] = value
    return tomlkit.dumps(document)


def save_config(path: str, text: str) -> None:
    make_folder(os.path.dirname(path), private=True)
    write_file(path, [text.encode(errors="replace")])


def config_has_key(path: str, key: str) -> bool:
    return edit_config_text(path, {key: ""}) != edit_config_text(path, {})


class Secret(NamedTuple):
    text: str
    is_token: bool = False


SecretSource = Callable[[str, str, int], Secret]
"""Gives the secret of a user at a host and port."""


def run_password_command(settings: Settings, folder: str) -> Secret | None:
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
