"""How a command is to mail: an option beats a variable, which beats a setting."""

import os
import sys
from contextlib import suppress
from functools import cache, partial

import click

from corr.errors import RefusedError
from corr.home.config import Secret, SecretSource, Settings, run_password_command
from corr.home.home import Home
from corr.workflows.send_options import SendOptions


def resolve_send_options(
    home: Home,
    smtp: str | None = None,
    sender: str | None = None,
    recipient: str | None = None,
    annotations: bool = False,
    *,
    board_url: str | None = None,
    may_ask: bool = True,
) -> SendOptions:
    settings = home.settings
    smtp = smtp or os.environ.get("CORR_SMTP") or settings.smtp or None
    sendmail = None if smtp else settings.sendmail or None
    folder = os.path.dirname(home.config_file) if home.exists else os.curdir
    secret = make_secret_source(settings, folder, may_ask=may_ask)
    return SendOptions(home, secret, smtp, sendmail, sender, recipient, annotations, board_url)


def make_secret_source(settings: Settings, folder: str, *, may_ask: bool) -> SecretSource:
    """The settings' command, or $CORR_SMTP_PASSWORD, or a prompt; each at most once."""
    from_command = cache(partial(run_password_command, settings, folder))
    typed: dict[str, Secret] = {}

    def secret(user: str, host: str, port: int) -> Secret:
        # The command's secret is for the servers in the settings, and for no other.
        is_own = (host, port) in _servers_in(settings)
        if is_own and (found := from_command()):
            return found
        if password := os.environ.get("CORR_SMTP_PASSWORD"):
            return Secret(password)
        if not (may_ask and sys.stdin.isatty()):
            also = ", or mail.password_command with `corr config`" if is_own else ""
            raise RefusedError(f"{user} needs a password: set $CORR_SMTP_PASSWORD{also}")
        if (account := user if is_own else f"{user} {host} {port}") not in typed:
            question = f"Password for {user} at {host}"
            typed[account] = Secret(click.prompt(question, hide_input=True, err=True))
        return typed[account]

    return secret


def _servers_in(settings: Settings) -> set[tuple[str, int]]:
    """Return the host and port of each mail server that the settings name."""
    from corr.mail.transport.server import parse_server_url

    found = []
    # A malformed URL names no server. It is reported when it is used.
    with suppress(RefusedError):
        found.append(parse_server_url(settings.smtp, "smtp"))
    with suppress(RefusedError):
        found.append(parse_server_url(settings.inbox, "imap"))
    return {(server.host, server.port) for server in found}


def check_smtp_url(send_options: SendOptions) -> None:
    if send_options.smtp:
        from corr.mail.transport.server import parse_server_url

        try:
            parse_server_url(send_options.smtp, "smtp")
        except RefusedError as error:
            raise click.BadParameter(str(error), param_hint="--smtp") from None
