"""Hands a message to a mail server."""

import base64
import binascii
import smtplib
import ssl
import subprocess
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from email.message import EmailMessage
from typing import Final

from corr.errors import RefusedError
from corr.home.config import Secret, SecretSource
from corr.mail.transport.server import Server, certificate_error, get_secret
from corr_pgx.text import collapse_whitespace

# The last two are RFC 5321's. Until the greeting nothing is at stake, and a wrong port is silent.
_SECONDS_FOR_GREETING: Final = 60
_SECONDS_FOR_COMMAND: Final = 5 * 60
_SECONDS_AFTER_DATA: Final = 10 * 60
_SEND_THE_DATA: Final = 354
_GO_ON, _LOGGED_IN = 334, 235


class _Connection(smtplib.SMTP):
    """Knows whether a mail has left that the server has not yet answered for."""

    is_in_doubt = False

    def getreply(self) -> tuple[int, bytes]:
        code, said = super().getreply()
        self.is_in_doubt = code == _SEND_THE_DATA
        if self.sock:
            self.sock.settimeout(_SECONDS_AFTER_DATA if self.is_in_doubt else _SECONDS_FOR_COMMAND)
        return code, said


class _TlsConnection(_Connection, smtplib.SMTP_SSL):
    pass


def send_by_smtp(message: EmailMessage, server: Server, secret: SecretSource) -> str:
    """Raises `RefusedError` unless the server took it for its `To`. Says why a `Cc` was refused."""
    connection = None
    try:
        with _session(server, secret) as connection:
            return _hand_over(message, connection, server)
    except RefusedError as error:
        if connection is None:
            error.code = "no-session"
        raise


def _hand_over(message: EmailMessage, connection: _Connection, server: Server) -> str:
    try:
        refused = connection.send_message(message)
    except OSError as error:
        if not connection.is_in_doubt:
            raise
        raise RefusedError(
            f"{server} was given the mail and did not answer ({error.strerror or error}), "
            "so it is not known whether it went",
            code="maybe-sent",
        ) from None
    # smtplib raises only if every recipient is refused.
    if refused.keys() - {str(message["Cc"])}:
        raise smtplib.SMTPRecipientsRefused(refused)
    return "".join(f"{server} said: {code} {_text(said)}" for code, said in refused.values())


def check_login(server: Server, secret: SecretSource) -> None:
    """Log in, and send nothing."""
    with _session(server, secret):
        pass


@contextmanager
def _session(server: Server, secret: SecretSource) -> Iterator[_Connection]:
    try:
        with closing(_connect(server)) as connection:
            connection.ehlo_or_helo_if_needed()
            if not server.implicit_tls and connection.has_extn("starttls"):
                connection.starttls(context=ssl.create_default_context())
                connection.ehlo()
            if server.user:
                assert connection.sock
                _log_in(connection, server.user, get_secret(server, connection.sock, secret))
            yield connection
            with suppress(OSError):  # The mail is accepted, however the server says goodbye.
                connection.quit()
    except smtplib.SMTPRecipientsRefused as error:
        recipient, (code, said) = next(iter(error.recipients.items()))
        raise RefusedError(f"{server} refused {recipient}: {code} {_text(said)}") from None
    except smtplib.SMTPResponseException as error:
        raise RefusedError(f"{server} said: {error.smtp_code} {_text(error.smtp_error)}") from None
    except ssl.SSLCertVerificationError as error:
        raise certificate_error(server, error) from None
    except OSError as error:
        raise RefusedError(f"cannot send through {server}: {error.strerror or error}") from None
    except binascii.Error:
        raise RefusedError(f"{server} sent a malformed challenge at the login") from None
    except UnicodeError:
        raise RefusedError(
            f"the user or token for {server} has a letter that it cannot take"
        ) from None


def _connect(server: Server) -> _Connection:
    if not server.implicit_tls:
        return _Connection(server.host, server.port, timeout=_SECONDS_FOR_GREETING)
    tls = ssl.create_default_context()  # smtplib's own default checks no certificate.
    return _TlsConnection(server.host, server.port, timeout=_SECONDS_FOR_GREETING, context=tls)


def _log_in(connection: smtplib.SMTP, user: str, secret: Secret) -> None:
    if not secret.is_token:
        log_in = smtplib.SMTP.login if (user + secret.text).isascii() else _log_in_with_utf8
        log_in(connection, user, secret.text)
        return

    def respond(challenge: bytes | None = None) -> str:
        """A server that refuses the token sends its reason as a challenge, to be answered empty."""
        return "" if challenge else f"user={user}\x01auth=Bearer {secret.text}\x01\x01"

    connection.auth("XOAUTH2", respond)


def _log_in_with_utf8(connection: smtplib.SMTP, user: str, password: str) -> None:
    """RFC 4616 has UTF-8, where smtplib has only ASCII."""

    def encoded(text: str) -> str:
        return base64.b64encode(text.encode(errors="surrogateescape")).decode()

    if "PLAIN" in connection.esmtp_features.get("auth", "").upper().split():
        lines = ["AUTH PLAIN", encoded(f"\0{user}\0{password}")]
    else:
        lines = ["AUTH LOGIN", encoded(user), encoded(password)]
    for line in lines:
        code, said = connection.docmd(line)
        if code != _GO_ON:
            break
    if code != _LOGGED_IN:
        raise smtplib.SMTPAuthenticationError(code, said)


def _text(said: bytes | str) -> str:
    return " ".join((said if isinstance(said, str) else said.decode(errors="replace")).split())


def send_by_command(message: EmailMessage, command: str, folder: str) -> None:
    """The command is the user's own, and gets nothing of the game but its standard input."""
    data = message.as_bytes(policy=message.policy.clone(linesep="\n"))
    done = subprocess.run(
        command, shell=True, cwd=folder, input=data, capture_output=True, check=False
    )
    if done.returncode:
        said = collapse_whitespace((done.stderr or done.stdout).decode(errors="replace"))[:500]
        raise RefusedError(
            f"the sendmail command failed with status {done.returncode}" + (said and f": {said}")
        )
