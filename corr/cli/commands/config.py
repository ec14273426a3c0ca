"""`corr init` and `corr config`: creating, reading and changing the user's settings."""

import os
import shlex
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Final, Literal

import click

from corr.cli import mail_options, options, output
from corr.cli.output import Failures
from corr.errors import CorrError, RefusedError
from corr.home.config import (
    KEYS,
    SecretSource,
    Settings,
    config_has_key,
    edit_config_text,
    parse_settings,
    resolve_key,
    save_config,
)
from corr.mail.transport.server import Server, parse_server_url
from corr.model import clocks
from corr.model.game import Player
from corr.render.terminal import pluralise
from corr.storage.write import make_folder

# What `corr init` asks on a terminal, in order.
_QUESTIONS: Final = {
    "name": "Your name",
    "address": "Your mail address",
    "games": "The folder for your games",
    "mail.inbox": "Your inbox: imaps://user@host, a Maildir or an mbox (Enter for none)",
    "mail.smtp": "Your server for sending: smtp://user@host:587 (Enter for none)",
    "mail.password_command": "A command that prints your password (Enter to be asked each time)",
}

# Settings that exclude each other: setting one removes its alternative.
_ALTERNATIVES: Final = {
    "mail.smtp": "mail.sendmail",
    "mail.password_command": "mail.token_command",
    "mail.sendmail": "mail.smtp",
    "mail.token_command": "mail.password_command",
}

_HOSTS_THAT_KEEP_SENT_MAIL: Final = (
    "imap.gmail.com",
    "imap.googlemail.com",
    "outlook.office365.com",
    "imap-mail.outlook.com",
)


@click.command()
@click.option("--name", metavar="NAME", help="Your name.")
@click.option("--address", metavar="ADDRESS", help="Your mail address.")
@click.option("--games", metavar="DIR", help="The folder for your games. Default: ~/games.")
@click.option("--key", metavar="KEY", help="Your SSH key, for signed games.")
@click.option(
    "--board-url", metavar="URL", help="Where you host `corr board`'s page, for mails to link to."
)
@click.option("--inbox", metavar="URL", help="imaps://user@host/INBOX, a Maildir or an mbox.")
@click.option("--smtp", metavar="URL", help="smtp://user@host:587 or smtps://user@host.")
@click.option("--sendmail", metavar="COMMAND", help='In place of --smtp: such as "msmtp -t".')
@click.option("--password-command", metavar="COMMAND", help="Prints your mail password.")
@click.option("--token-command", metavar="COMMAND", help="Prints an OAuth 2 access token.")
@click.option("--no-check", is_flag=True, help="Do not try the servers.")
def init(no_check: bool, **given: str | None) -> None:
    """Say who you are, and how you get and send mail.

    On a terminal it asks for what the options leave out. It tries the servers, and then writes
    your settings. No password is ever stored.

    \b
    Example:
      corr init --name Ann --address ann@example.org --inbox ~/Maildir --sendmail "msmtp -t"
    """
    home = options.current_home()
    path = home.config_file
    changes = _collect_changes(given)
    defaults = home.settings._replace(games=home.settings.games or "~/games")
    if output.is_interactive():
        changes |= _ask_for_settings(changes, defaults)
        if home.settings.save_sent is None:
            changes |= _choose_save_sent(changes.get("mail.inbox", defaults.inbox))
    if not home.settings.games:
        changes.setdefault("games", defaults.games)

    text = edit_config_text(path, changes)
    settings = _validate_settings(text, path)
    if not (settings.name and settings.address):
        raise click.UsageError("Give --name and --address, or run this on a terminal.")
    if not no_check and not _try_servers(settings, os.path.dirname(path)):
        save_anyway = output.is_interactive() and output.confirm(
            "Save these settings all the same?"
        )
        if not save_anyway:
            raise RefusedError("nothing was saved: correct that, or add --no-check")

    if settings.games:
        make_folder(settings.games)
    if not os.path.exists(path):
        home.start_journal()
    old_owner = home.owner
    save_config(path, text)
    _update_address_in_games(old_owner, settings.address)
    output.echo(
        f"Saved your settings in {path}.",
        "`corr invite` starts a game, and `corr next` plays your turns.",
    )


def _collect_changes(given: Mapping[str, str | None]) -> dict[str, str]:
    """Return the settings that the options change. An empty value removes a setting."""
    changes = {resolve_key(name): value for name, value in given.items() if value is not None}
    for key, alternative in _ALTERNATIVES.items():
        if changes.get(key):
            changes.setdefault(alternative, "")
    return changes


def _ask_for_settings(changes: Mapping[str, str], defaults: Settings) -> dict[str, str]:
    """Ask for the settings that `changes` leaves out, and return the answers that change one."""
    values = {key: defaults.get(key) for key in KEYS}
    values.update(changes)
    answers = {}
    for key, question in _QUESTIONS.items():
        if key in changes or not _is_worth_asking(key, values):
            continue
        # With no default, click insists on an answer. Only the mail settings may stay empty.
        default = None
        if values[key] or key.startswith("mail."):
            default = values[key]
        answer = click.prompt(question, default=default, show_default=bool(default))
        if answer != values[key]:
            answers[key] = answer
            values[key] = answer
    return answers


def _choose_save_sent(inbox: str) -> dict[str, str]:
    """Turn `mail.save_sent` on if the inbox can hold sent mail, and its provider stores none."""
    if "://" in inbox:
        is_needed = parse_server_url(inbox, "imap").host not in _HOSTS_THAT_KEEP_SENT_MAIL
    else:
        is_needed = os.path.isdir(os.path.expanduser(inbox))
    return {"mail.save_sent": "true"} if is_needed else {}


def _is_worth_asking(key: str, values: Mapping[str, str]) -> bool:
    """Return whether a setting could be of any use, given the values of the others."""
    if key in _ALTERNATIVES and values[_ALTERNATIVES[key]]:
        return False
    if key == "mail.password_command":
        return "://" in values["mail.inbox"] or "://" in values["mail.smtp"]
    return True


def _validate_settings(text: str, path: str) -> Settings:
    """Parse the text of a settings file, and raise `RefusedError` if a server's URL is unusable."""
    settings = parse_settings(text, path)
    if settings.smtp:
        parse_server_url(settings.smtp, "smtp")
    if "://" in settings.inbox and not parse_server_url(settings.inbox, "imap").user:
        raise RefusedError(
            "an inbox needs its user, as in imaps://ann%40example.org@imap.example.org"
        )
    return settings


def _try_servers(settings: Settings, config_folder: str) -> bool:
    """Try the inbox and the SMTP server, print how each went, and return whether both work."""
    from corr.mail.transport import imap, smtp

    # The password command runs in the settings' folder, which may not exist yet.
    folder = config_folder if os.path.isdir(config_folder) else os.path.expanduser("~")
    secret = mail_options.make_secret_source(settings, folder, may_ask=True)
    failures = Failures()

    def try_server(
        url: str,
        scheme: Literal["imap", "smtp"],
        check_login: Callable[[Server, SecretSource], None],
    ) -> None:
        try:
            if "://" in url:
                server = parse_server_url(url, scheme)
                check_login(server, secret)
                output.echo(f"{scheme.upper()} works at {server}.")
            elif url and not os.path.exists(url):
                raise RefusedError(f"there is no mailbox {url}")
        except CorrError as error:
            failures.report(error)

    try_server(settings.inbox, "imap", imap.check_login)
    try_server(settings.smtp, "smtp", smtp.check_login)
    return not failures.status


@click.command()
@click.argument("key", required=False)
@click.argument("value", required=False)
def config(key: str | None, value: str | None) -> None:
    """List your settings, or read or set one.

    An empty VALUE removes the setting. Comments in the file are kept.

    \b
    Example:
      corr config mail.smtp smtp://ann%40example.org@smtp.example.org:587
    """
    home = options.current_home()
    path = home.config_file
    if key is None:
        _list_settings(options.require_home().settings, path)
    elif value is None:
        current_value = home.settings.get(resolve_key(key))
        if not current_value:
            raise RefusedError(f"{key} is not set")
        output.echo(current_value)
    else:
        _change_setting(path, key, value)


def _list_settings(settings: Settings, path: str) -> None:
    output.echo_err(f"From {path}:")
    values = {key: settings.get(key) for key in KEYS}
    output.echo(*(f"{key} = {value}" for key, value in values.items() if value))


def _change_setting(path: str, key: str, value: str) -> None:
    """Set a key in the settings file, or remove it if `value` is empty."""
    # A key that is in the file can be removed as it is spelt there, even if that is a typo.
    is_removing_existing_key = not value and config_has_key(path, key)
    if not is_removing_existing_key:
        key = resolve_key(key)
    text = edit_config_text(path, {key: value})
    if value:
        _validate_settings(text, path)
    old_owner = None
    if key == "address":
        with suppress(CorrError):  # This may be the repair of a setting that cannot be read.
            old_owner = options.current_home().owner
    save_config(path, text)
    _update_address_in_games(old_owner, value.strip())


def _update_address_in_games(old_owner: Player | None, address: str) -> None:
    """Put a new address into the user's running games, and say what was done."""
    if not (old_owner and address) or old_owner.address == address:
        return
    home = options.current_home()
    if not os.path.isdir(home.settings.games):
        return
    from corr.workflows.address_change import change_address

    failures = Failures()
    count = 0
    for change in change_address(home, old_owner, address, clocks.current_time(), failures.report):
        if change.is_changed:
            count += 1
        else:
            command = shlex.join(["corr", "tag", change.file, change.tag, address, "--commit"])
            output.echo_err(
                f"note: {change.file} is played in git, which knows you by the old address. "
                f"Before you change git's user.email, run: {command}"
            )
    if count:
        output.echo_err(f"Your new address is now in {pluralise(count, 'running game')}.")
