"""A mail server's URL, and the rule for when a password may go to it."""

import ipaddress
import socket
import ssl
from typing import Final, Literal, NamedTuple
from urllib.parse import unquote, urlsplit

from corr.errors import RefusedError
from corr.home.config import Secret, SecretSource

_PORTS: Final = {"smtp": 587, "smtps": 465, "imap": 143, "imaps": 993}
# OpenSSL's codes for the checks of X509_V_FLAG_X509_STRICT, such as 92 for no key usage.
_STRICT_CHECKS: Final = range(78, 94)


class Server(NamedTuple):
    host: str
    port: int
    user: str
    implicit_tls: bool
    folder: str = ""

    def __str__(self) -> str:
        return f"{self.host}:{self.port}"


def parse_server_url(url: str, scheme: Literal["smtp", "imap"]) -> Server:
    """A refusal never repeats the URL: it may hold a password."""
    form = f"a server looks like {scheme}://user@host:{_PORTS[scheme]} or {scheme}s://user@host"
    try:
        parts = urlsplit(url)
        port, host = parts.port, parts.hostname or ""
        host.encode("idna")
    except ValueError:
        raise RefusedError(form) from None
    if parts.scheme not in (scheme, f"{scheme}s") or not host:
        raise RefusedError(form)
    if parts.password is not None:
        raise RefusedError(
            "a password does not go in the URL: set $CORR_SMTP_PASSWORD, or be asked"
        )
    user, folder = unquote(parts.username or ""), unquote(parts.path.strip("/"))
    if not (user + folder).isprintable():
        raise RefusedError(form)
    return Server(host, port or _PORTS[parts.scheme], user, parts.scheme != scheme, folder)


def may_send_password(peer: str, *, encrypted: bool) -> bool:
    """`peer` is the address really connected to: a name could point anywhere."""
    return encrypted or ipaddress.ip_address(peer).is_loopback


def get_secret(server: Server, connection: socket.socket, source: SecretSource) -> Secret:
    """Raises `RefusedError` if it would go unencrypted to another machine."""
    encrypted = isinstance(connection, ssl.SSLSocket)
    if not may_send_password(connection.getpeername()[0], encrypted=encrypted):
        raise RefusedError(f"{server.host} offers no encryption, so the password was not sent")
    return source(server.user, server.host, server.port)


def certificate_error(server: Server, error: ssl.SSLCertVerificationError) -> RefusedError:
    message = f"the certificate of {server} is not trusted: {error.verify_message}"
    if error.verify_code in _STRICT_CHECKS:
        message += (
            ". From version 3.13, Python holds a private authority to RFC 5280. Have its "
            "certificate made anew with the same key, as by `openssl req -x509 -key ca.key "
            "-addext keyUsage=critical,keyCertSign,cRLSign`, and the server's with key identifiers"
        )
    return RefusedError(message)
