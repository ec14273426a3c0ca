"""Hands a message to a mail server."""

import ipaddress
import smtplib
import ssl
from collections.abc import Callable
from contextlib import closing, suppress
from email.message import EmailMessage
from typing import Final, NamedTuple
from urllib.parse import unquote, urlsplit

from corr.errors import RefusedError

_PORTS: Final = {"smtp": 587, "smtps": 465}
_TIMEOUT_SECONDS: Final = 60


class Server(NamedTuple):
    host: str
    port: int
    user: str
    implicit_tls: bool


def read_url(url: str) -> Server:
    """A refusal never repeats the URL: it may hold a password."""
    form = "a server looks like smtp://user@host:587 or smtps://user@host"
    try:
        parts = urlsplit(url)
        port, host = parts.port, parts.hostname or ""
        host.encode("idna")
    except ValueError:
        raise RefusedError(form) from None
    if parts.scheme not in _PORTS or not host:
        raise RefusedError(form)
    if parts.password is not None:
        raise RefusedError(
            "a password does not go in the URL: set $CORR_SMTP_PASSWORD, or be asked"
        )
    return Server(
        host, port or _PORTS[parts.scheme], unquote(parts.username or ""), parts.scheme == "smtps"
    )


def may_send_password(peer: str, *, encrypted: bool) -> bool:
    """`peer` is the address really connected to: a name could point anywhere."""
    return encrypted or ipaddress.ip_address(peer).is_loopback


def send(message: EmailMessage, server: Server, password: Callable[[], str]) -> None:
    place = f"{server.host}:{server.port}"
    try:
        _converse(message, server, password)
    except smtplib.SMTPRecipientsRefused as error:
        recipient, (code, said) = next(iter(error.recipients.items()))
        raise RefusedError(f"{place} refused {recipient}: {code} {_text(said)}") from None
    except smtplib.SMTPResponseException as error:
        raise RefusedError(f"{place} said: {error.smtp_code} {_text(error.smtp_error)}") from None
    except ssl.SSLCertVerificationError as error:
        raise RefusedError(
            f"the certificate of {place} is not trusted: {error.verify_message}"
        ) from None
    except OSError as error:
        raise RefusedError(f"cannot send through {place}: {error.strerror or error}") from None
    except UnicodeEncodeError:
        raise RefusedError(f"the user and password for {place} must be ASCII") from None


def _converse(message: EmailMessage, server: Server, password: Callable[[], str]) -> None:
    tls = ssl.create_default_context()  # smtplib's own default checks no certificate.
    connection: smtplib.SMTP
    if server.implicit_tls:
        connection = smtplib.SMTP_SSL(
            server.host, server.port, timeout=_TIMEOUT_SECONDS, context=tls
        )
    else:
        connection = smtplib.SMTP(server.host, server.port, timeout=_TIMEOUT_SECONDS)
    with closing(connection):
        connection.ehlo_or_helo_if_needed()
        if not server.implicit_tls and connection.has_extn("starttls"):
            connection.starttls(context=tls)
        if server.user:
            assert connection.sock
            peer, encrypted = (
                connection.sock.getpeername()[0],
                isinstance(connection.sock, ssl.SSLSocket),
            )
            if not may_send_password(peer, encrypted=encrypted):
                raise RefusedError(
                    f"{server.host} offers no encryption, so the password was not sent"
                )
            connection.login(server.user, password())
        connection.send_message(message)
        with suppress(OSError):  # The mail is accepted, however the server says goodbye.
            connection.quit()


def _text(said: bytes | str) -> str:
    return " ".join((said if isinstance(said, str) else said.decode(errors="replace")).split())
