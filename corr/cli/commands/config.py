"""`corr init` and `corr config`."""

import os
from collections.abc import Mapping
from typing import Final

import click

from corr.cli import mail_options, options, output
from corr.cli.output import Failures
from corr.errors import CorrError, RefusedError
from corr.home.config import (
    KEYS,
    Settings,
    config_has_key,
    edit_config_text,
    parse_settings,
    resolve_key,
    save_config,
)
from corr.mail.transport.server import parse_server_url
from corr.storage.write import make_folder

_QUESTIONS: Final = {
    "name": "Your name",
    "address": "Your mail address",
    "games": "The folder for your games",
    "mail.inbox": "Your inbox: imaps://user@host, a Maildir or an mbox (Enter for none)",
    "mail.smtp": "Your server for sending: smtp://user@host:587 (Enter for none)",
    "mail.password_command": "A command that prints your password (Enter to be asked each time)",
}
_INSTEAD: Final = {"mail.smtp": "mail.sendmail", "mail.password_command": "mail.token_command"}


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
    changes = {resolve_key(name): value for name, value in given.items() if value is not None}
    for one, other in (*_INSTEAD.items(), *((b, a) for a, b in _INSTEAD.items())):
        if changes.get(one):
            changes.setdefault(other, "")
    known = home.settings._replace(games=home.settings.games or "~/games")
    if output.is_interactive():
        changes |= _answers(changes, known)
    if not home.settings.games:
        changes.setdefault("games", known.games)
    text = edit_config_text(path, changes)
    settings = _checked(text, path)
    if not (settings.name and settings.address):
        raise click.UsageError("Give --name and --address, or run this on a terminal.")
    if not (no_check or _servers_work(settings, os.path.dirname(path))) and not (
        output.is_interactive() and click.confirm("Save these settings all the same?")
    ):
        raise RefusedError("nothing was saved: correct that, or add --no-check")
    if settings.games:
        make_folder(settings.games)
    save_config(path, text)
    output.echo(
        f"Saved your settings in {path}.",
        "`corr invite` starts a game, and `corr next` plays your turns.",
    )


def _answers(changes: Mapping[str, str], known: Settings) -> dict[str, str]:
    answers: dict[str, str] = {}
    for key, question in _QUESTIONS.items():
        so_far = {key: getattr(known, key.removeprefix("mail.")) for key in KEYS} | {
            **changes,
            **answers,
        }
        has_server = any("://" in so_far[name] for name in ("mail.inbox", "mail.smtp"))
        is_moot = so_far.get(_INSTEAD.get(key, "")) or (key.endswith("command") and not has_server)
        if key not in changes and not is_moot:
            default = so_far[key] or ("" if key.startswith("mail.") else None)
            typed = click.prompt(question, default=default, show_default=bool(default))
            answers |= {key: typed} if typed != so_far[key] else {}
    return answers


def _checked(text: str, path: str) -> Settings:
    settings = parse_settings(text, path)
    if settings.smtp:
        parse_server_url(settings.smtp, "smtp")
    if "://" in settings.inbox and not parse_server_url(settings.inbox, "imap").user:
        raise RefusedError(
            "an inbox needs its user, as in imaps://ann%40example.org@imap.example.org"
        )
    return settings


def _servers_work(settings: Settings, folder: str) -> bool:
    from corr.mail.transport import imap, smtp

    failures = Failures()
    secret = mail_options.make_secret_source(
        settings, folder if os.path.isdir(folder) else os.path.expanduser("~"), may_ask=True
    )
    for url, scheme, check in (
        (settings.inbox, "imap", imap.check_login),
        (settings.smtp, "smtp", smtp.check_login),
    ):
        try:
            if "://" in url:
                server = parse_server_url(url, "imap" if scheme == "imap" else "smtp")
                check(server, secret)
                output.echo(f"{scheme.upper()} works at {server}.")
            elif url and not os.path.exists(url):
                raise RefusedError(f"there is no mailbox {url}")
        except CorrError as error:
            failures.report(error)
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
        settings = options.require_home().settings
        output.echo_err(f"From {path}:")
        values = ((name, getattr(settings, name.removeprefix("mail."))) for name in KEYS)
        output.echo(*(f"{name} = {found}" for name, found in values if found))
    elif value is None:
        if not (found := getattr(home.settings, resolve_key(key).removeprefix("mail."))):
            raise RefusedError(f"{key} is not set")
        output.echo(found)
    else:
        # A misspelt key that is in the file can be removed.
        is_stray = not value and config_has_key(path, key)
        text = edit_config_text(path, {key if is_stray else resolve_key(key): value})
        if value:
            _checked(text, path)
        save_config(path, text)
