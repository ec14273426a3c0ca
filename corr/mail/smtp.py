"""Send a message, through an SMTP server or through the user's sendmail command."""

import base64
import binascii
import re
import smtplib
import socket
import ssl
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from email.message import EmailMessage
from typing import Any, Final

from corr.errors import RefusedError
from corr.mail.server import Server, certificate_error, describe_cause, get_secret
from corr.programs import TimeLimitError, run_program
from corr.settings.config import Secret, SecretSource
from corr_pgx.text import collapse_whitespace

# The wait for the greeting is short, since nothing is at stake yet and a wrong port stays silent.
_SECONDS_FOR_GREETING: Final = 60
# These two timeouts come from RFC 5321.
_SECONDS_FOR_COMMAND: Final = 5 * 60
_SECONDS_AFTER_DATA: Final = 10 * 60

# SMTP reply codes.
_AUTH_SUCCEEDED: Final = 235
_AUTH_CONTINUE: Final = 334
_START_MAIL_INPUT: Final = 354

# RFC 4954 holds an AUTH command to SMTP's usual limit, which counts the line's ending.
_MAX_COMMAND_BYTES: Final = 512
_MAX_DOMAIN_LENGTH: Final = 255
_DOMAIN_LABEL: Final = re.compile(r"[A-Za-z0-9]([A-Za-z0-9-]{0,61}[A-Za-z0-9])?")

# The status of sysexits.h for a failure that may pass.
_TEMPFAIL: Final = 75
# A refusal for now, unless its enhanced status (RFC 3463) is about the address or its mailbox.
_SERVER_IS_BUSY: Final = re.compile(r"4(?![0-9]{2} 4\.[12]\.)")

_MAX_OUTPUT_SHOWN: Final = 500
_FAILURES: Final = (OSError, binascii.Error, UnicodeError)


class ServerDownError(RefusedError):
    """The server cannot be used, or refuses for now, so it will take no other mail either."""


class MaybeSentError(ServerDownError):
    """The server or the sendmail command was given the message and did not answer."""


class _Connection(smtplib.SMTP):
    """An SMTP connection that knows whether a failure could still have delivered the mail."""

    awaits_confirmation = False
    """True from the server's request for the message until its answer to it."""
    first_refusal: smtplib.SMTPAuthenticationError | None = None

    def auth(
        self, mechanism: str, authobject: Any, *, initial_response_ok: bool = True
    ) -> tuple[int, bytes]:
        """Try one login mechanism. A response too long for the command waits for the challenge."""
        command = f"AUTH {mechanism} {_encode_base64(authobject() or '')}\r\n"
        if len(command) > _MAX_COMMAND_BYTES:
            initial_response_ok = False
        try:
            return super().auth(mechanism, authobject, initial_response_ok=initial_response_ok)
        except smtplib.SMTPAuthenticationError as error:
            self.first_refusal = self.first_refusal or error
            raise

    def getreply(self) -> tuple[int, bytes]:
        """Read the server's reply, and set the timeout for the next one."""
        code, reply = super().getreply()
        self.awaits_confirmation = code == _START_MAIL_INPUT
        if self.sock:
            timeout = _SECONDS_AFTER_DATA if self.awaits_confirmation else _SECONDS_FOR_COMMAND
            self.sock.settimeout(timeout)
        return code, reply


class _TlsConnection(_Connection, smtplib.SMTP_SSL):
    """A connection that starts with TLS."""


def send_by_command(message: EmailMessage, command: str, folder: str) -> None:
    """Pipe a message to a shell command that runs in `folder`.

    Raises `RefusedError` if the command fails, and `MaybeSentError` if it reaches its time limit.
    A shell is safe here, because the command is the user's own and gets nothing from the game
    except on its standard input.
    """
    data = message.as_bytes(policy=message.policy.clone(linesep="\n"))
    try:
        process = run_program("the sendmail command", command, folder=folder, stdin=data)
    except TimeLimitError as error:
        raise MaybeSentError(f"{error}, so it is not known whether the mail went") from None
    if not process.returncode:
        return
    problem = f"the sendmail command failed with status {process.returncode}"
    output = collapse_whitespace((process.stderr or process.stdout).decode(errors="replace"))
    if output:
        problem += f": {output[:_MAX_OUTPUT_SHOWN]}"
    if process.returncode == _TEMPFAIL:
        raise ServerDownError(problem)
    raise RefusedError(problem)


def send_by_smtp(message: EmailMessage, server: Server, secret: SecretSource) -> None:
    """Send a message. Raises `RefusedError` unless the server accepted it.

    That is a `ServerDownError` unless it is only this mail that was refused.
    """
    with _open_session(server, secret) as connection:
        try:
            connection.send_message(message)
        except _FAILURES as error:
            if connection.awaits_confirmation:
                raise MaybeSentError(
                    f"{server} was given the mail and did not answer ({describe_cause(error)}), "
                    "so it is not known whether it went"
                ) from None
            raise _make_error(server, error) from None


def check_login(server: Server, secret: SecretSource) -> None:
    """Log in, but send nothing. Raises `ServerDownError` if that fails."""
    with _open_session(server, secret):
        pass


@contextmanager
def _open_session(server: Server, secret: SecretSource) -> Iterator[_Connection]:
    with ExitStack() as stack:
        try:
            connection = stack.enter_context(closing(_connect(server)))
            assert connection.sock
            connection.local_hostname = _choose_ehlo_name(connection.sock.getsockname()[0])
            connection.ehlo_or_helo_if_needed()
            if not server.implicit_tls and connection.has_extn("starttls"):
                connection.starttls(context=ssl.create_default_context())
                connection.ehlo()
            if server.user:
                _log_in(connection, server.user, get_secret(server, connection.sock, secret))
        except RefusedError as error:
            raise ServerDownError(*error.args) from None
        except _FAILURES as error:
            raise ServerDownError(*_make_error(server, error).args) from None
        yield connection
        with suppress(OSError):  # The mail is accepted, however the server says goodbye.
            connection.quit()


def _make_error(server: Server, error: Exception) -> RefusedError:
    match error:
        case smtplib.SMTPRecipientsRefused():
            recipient, reply = next(iter(error.recipients.items()))
            return _make_refusal(f"{server} refused {recipient}", *reply)
        case smtplib.SMTPResponseException():
            return _make_refusal(f"{server} said", error.smtp_code, error.smtp_error)
        case smtplib.SMTPNotSupportedError():
            return RefusedError(f"cannot send through {server}: {error}")
        case ssl.SSLCertVerificationError():
            return certificate_error(server, error)
        case binascii.Error():
            return RefusedError(f"{server} sent a malformed challenge at the login")
        case UnicodeError():
            return RefusedError(f"the user or token for {server} has a letter that it cannot take")
    return ServerDownError(f"cannot send through {server}: {describe_cause(error)}")


def _make_refusal(lead: str, code: int, text: bytes | str) -> RefusedError:
    if isinstance(text, bytes):
        text = text.decode(errors="replace")
    reply = f"{code} {' '.join(text.split())}"
    error_class = ServerDownError if _SERVER_IS_BUSY.match(reply) else RefusedError
    return error_class(f"{lead}: {reply}")


def _connect(server: Server) -> _Connection:
    # The name for EHLO is chosen once our address is known. An empty one stops smtplib's own guess.
    options: dict[str, Any] = {"local_hostname": "", "timeout": _SECONDS_FOR_GREETING}
    if not server.implicit_tls:
        return _Connection(server.host, server.port, **options)
    tls = ssl.create_default_context()  # smtplib's own default checks no certificate.
    return _TlsConnection(server.host, server.port, context=tls, **options)


def _choose_ehlo_name(own_address: str) -> str:
    """Return this computer's name if it is a valid domain, or else its address as a literal.

    Strict servers refuse any other name (RFC 5321, section 4.1.4).
    """
    with suppress(UnicodeError):  # A name that cannot even be looked up.
        name = socket.getfqdn()
        if _is_domain(name):
            return name
    if ":" in own_address:
        without_zone, _, _ = own_address.partition("%")
        return f"[IPv6:{without_zone}]"
    return f"[{own_address}]"


def _is_domain(name: str) -> bool:
    labels = name.split(".")
    if len(labels) < 2 or len(name) > _MAX_DOMAIN_LENGTH or labels[-1].isdigit():
        return False
    return all(_DOMAIN_LABEL.fullmatch(label) for label in labels)


def _log_in(connection: _Connection, user: str, secret: Secret) -> None:
    """Log in, or raise the server's first refusal.

    smtplib tries each mechanism in turn. After one refusal, a server may hang up or say only
    "too many attempts", which would hide the cause.
    """
    try:
        if secret.is_token:
            _log_in_with_token(connection, user, secret.text)
        elif (user + secret.text).isascii():
            connection.login(user, secret.text)
        else:
            _log_in_with_utf8(connection, user, secret.text)
    except (OSError, binascii.Error):
        if connection.first_refusal:
            raise connection.first_refusal from None
        raise


def _log_in_with_token(connection: smtplib.SMTP, user: str, token: str) -> None:
    reasons = []

    def respond(challenge: bytes | None = None) -> str:
        # A server that refuses the token sends its reason as a challenge, and expects no text back.
        if challenge:
            reasons.append(challenge)
            return ""
        return f"user={user}\x01auth=Bearer {token}\x01\x01"

    try:
        connection.auth("XOAUTH2", respond)
    except smtplib.SMTPServerDisconnected:
        if reasons:
            raise smtplib.SMTPAuthenticationError(_AUTH_CONTINUE, reasons[0]) from None
        raise


def _log_in_with_utf8(connection: smtplib.SMTP, user: str, password: str) -> None:
    """Log in with a non-ASCII user or password, which RFC 4616 allows and smtplib does not."""
    if "PLAIN" in connection.esmtp_features.get("auth", "").upper().split():
        lines = ["AUTH PLAIN", _encode_base64(f"\0{user}\0{password}")]
    else:
        lines = ["AUTH LOGIN", _encode_base64(user), _encode_base64(password)]
    for line in lines:
        code, reply = connection.docmd(line)
        if code != _AUTH_CONTINUE:
            break
    if code != _AUTH_SUCCEEDED:
        raise smtplib.SMTPAuthenticationError(code, reply)


def _encode_base64(text: str) -> str:
    return base64.b64encode(text.encode(errors="surrogateescape")).decode()
