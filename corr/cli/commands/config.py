"""`corr init` and `corr config`: creating, reading and changing the user's settings."""

import os
from collections.abc import Mapping
from contextlib import suppress

import click

from corr.cli import mail_options, options, output
from corr.cli.setup_questions import SetupQuestions, describe_provider, try_mailbox, try_servers
from corr.cli.unattended import advise_on_running
from corr.errors import CorrError, RefusedError
from corr.exchange.peers import start_journal
from corr.mail.server import list_servers
from corr.model import clocks
from corr.model.game import Player
from corr.player.submit import change_address
from corr.render.terminal import pluralise
from corr.settings.config import (
    ALTERNATIVES,
    KEYS,
    Settings,
    config_has_key,
    edit_config_text,
    parse_settings,
    resolve_key,
    save_settings,
)
from corr.settings.providers import choose_provider
from corr.storage.write import make_folder
from corr.system import quote_command


@click.command()
@click.option("--name", metavar="NAME", help="Your name.")
@click.option("--address", metavar="ADDRESS", help="Your mail address.")
@click.option("--games", metavar="DIR", help="The folder for your games. Default: ~/games.")
@click.option("--key", metavar="KEY", help="Your SSH key, for signed games.")
@click.option(
    "--board-url", metavar="URL", help="Where you host `corr board`'s page, for mails to link to."
)
@click.option(
    "--provider", metavar="NAME", help="Take the servers of gmail, icloud and so on, or auto."
)
@click.option("--inbox", metavar="URL", help="imaps://user@host/INBOX, a Maildir or an mbox.")
@click.option("--smtp", metavar="URL", help="smtp://user@host:587 or smtps://user@host.")
@click.option("--sendmail", metavar="COMMAND", help='In place of --smtp: such as "msmtp -t".')
@click.option("--password-command", metavar="COMMAND", help="Prints your mail password.")
@click.option("--token-command", metavar="COMMAND", help="Prints an OAuth 2 access token.")
@click.option("--no-check", is_flag=True, help="Do not try the servers.")
def init(no_check: bool, provider: str | None, **given: str | None) -> None:
    """Set up your name, your games folder and your mail.

    On a terminal it asks for your name, address and password, and finds your servers. It tries
    them, and then saves your settings. The password goes into the system's keychain, and never
    into a file.

    \b
    Example:
      corr init --name Ann --address ann@example.org --inbox ~/Maildir --sendmail "msmtp -t"
    """
    home = options.current_home()
    path = home.config_file
    # A password command runs in the settings' folder, which may not exist yet.
    folder = os.path.dirname(path) if home.exists else os.path.expanduser("~")
    changes = _collect_changes(given)
    if not home.settings.games:
        changes.setdefault("games", "~/games")
    settings = _preview_settings(path, changes)

    questions = None
    if output.is_interactive():
        questions = SetupQuestions(home.settings, changes, folder, checks_logins=not no_check)
        changes |= questions.ask(provider)
    elif provider and settings.address:
        changes = _list_provider_settings(provider, settings) | changes
    settings = _preview_settings(path, changes)
    if not (settings.name and settings.address):
        raise click.UsageError("Give --name and --address, or run this on a terminal.")
    if not (no_check or questions):
        secret = mail_options.make_secret_source(settings, folder, may_ask=True)
        has_mailbox = try_mailbox(settings.inbox)
        if list(try_servers(settings, secret)) or not has_mailbox:
            raise RefusedError("nothing was saved: correct that, or add --no-check")

    if settings.games:
        make_folder(settings.games)
    if questions and not questions.store_password():
        changes["mail.keychain"] = ""
        settings = settings._replace(keychain=None)
    if not os.path.exists(path):
        start_journal(home)
    old_owner = home.owner
    save_settings(path, changes)
    _update_address_in_games(old_owner, settings.address)
    output.echo(
        f"Saved your settings in {path}.",
        "`corr invite` starts a game, and `corr next` plays your turns.",
    )
    if questions and settings.inbox:
        lead = "To have your mail fetched unasked, leave this running:"
        output.echo(lead, *advise_on_running(settings))


def _list_provider_settings(name: str, settings: Settings) -> dict[str, str]:
    """Return the settings that a provider stands for, and say what to do there first."""
    provider = choose_provider(name, settings.address).for_address(settings.address)
    output.echo_err(*describe_provider(provider))
    if provider.token_command and not settings.token_command:
        output.echo_err(f"Then add: {quote_command('--token-command', provider.token_command)}")
    return {
        "mail.inbox": provider.inbox,
        "mail.save_sent": str(not provider.keeps_sent_mail),
        "mail.smtp": provider.smtp,
        "mail.sendmail": "",
    }


def _collect_changes(given: Mapping[str, str | None]) -> dict[str, str]:
    """Return the settings that the options change. An empty value removes one."""
    changes = {resolve_key(name): value for name, value in given.items() if value is not None}
    for pair in ALTERNATIVES:
        if any(changes.get(key) for key in pair):
            for key in pair:
                changes.setdefault(key, "")
    return changes


def _preview_settings(path: str, changes: Mapping[str, str]) -> Settings:
    """Return the settings as some changes would leave them. Raises `CorrError` if unusable."""
    settings = parse_settings(edit_config_text(path, changes), path)
    inbox = list_servers(settings).get("imap")
    if inbox and not inbox.user:
        raise RefusedError(
            "an inbox needs its user, as in imaps://ann%40example.org@imap.example.org"
        )
    return settings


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
        output.echo(*(f"{each} = {settings.get(each)}" for each in KEYS if settings.get(each)))
    elif value is None:
        current_value = home.settings.get(resolve_key(key))
        if not current_value:
            raise RefusedError(f"{key} is not set")
        output.echo(current_value)
    else:
        _change_setting(path, key, value)


def _change_setting(path: str, key: str, value: str) -> None:
    # A key that is in the file can be removed as it is spelt there, even if that is a typo.
    is_removing_existing_key = not value and config_has_key(path, key)
    if not is_removing_existing_key:
        key = resolve_key(key)
    if value:
        _preview_settings(path, {key: value})
    old_owner = None
    if key == "address":
        with suppress(CorrError):  # This may be the repair of a setting that cannot be read.
            old_owner = options.current_home().owner
    save_settings(path, {key: value})
    _update_address_in_games(old_owner, value.strip())


def _update_address_in_games(old_owner: Player | None, address: str) -> None:
    if not (old_owner and address) or old_owner.address == address:
        return
    home = options.current_home()
    if not os.path.isdir(home.settings.games):
        return

    count = 0
    now = clocks.current_time()
    for change in change_address(home, old_owner, address, now, output.report_failure):
        if change.is_changed:
            count += 1
        else:
            command = quote_command("corr", "tag", change.file, change.tag, address, "--commit")
            output.echo_err(
                f"note: {change.file} is played in git, which knows you by the old address. "
                f"Before you change git's user.email, run: {command}"
            )
    if count:
        output.echo_err(
            f"Your new address is now in {pluralise(count, 'running game')}.",
            "`corr send --unsent` tells whoever is to move, and gives them their time again.",
        )
