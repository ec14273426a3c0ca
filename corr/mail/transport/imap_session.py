"""Connect and log in to an IMAP server, and find its special folders."""

import imaplib
import re
import ssl
from contextlib import suppress
from typing import Any, Final, NamedTuple

from imapclient import IMAPClient

from corr.errors import RefusedError
from corr.home.config import Secret, SecretSource
from corr.mail.transport.mailbox import USUAL_FOLDER_NAMES, FolderRole
from corr.mail.transport.server import Server, certificate_error, get_secret

_TIMEOUT_SECONDS: Final = 60

SERVER_ERRORS: Final = (OSError, imaplib.IMAP4.error, ValueError, LookupError, TypeError)
"""What imaplib and imapclient raise for a refusal, a lost connection or a malformed answer."""


class LoginError(RefusedError):
    """The server cannot be reached, or refuses the login, so no folder can be read."""


class Folder(NamedTuple):
    """A folder to read."""

    name: str
    role: FolderRole
    is_all_mail: bool = False
    """Whether it is a view of the other folders, as Gmail's All Mail is."""


class Session:
    """A connection that is opened when it is needed, and again after it has been dropped."""

    def __init__(self, server: Server, secret: SecretSource) -> None:
        self.server = server
        self._secret = secret
        self._client: Any = None
        self._folder = ""
        self._validity = ""

    @property
    def client(self) -> Any:
        """Return the logged-in client, with the last folder still open. Raises `LoginError`."""
        if self._client is None:
            self._connect()
            expected = self._validity
            if self._folder and self.select(self._folder)[0] != expected:
                raise RefusedError(f"the folder {self._folder} was replaced while it was read")
        return self._client

    def select(self, folder: str) -> tuple[str, int]:
        """Open a folder read-only, and return its UIDVALIDITY and its number of messages."""
        self._folder = ""
        status = self.client.select_folder(folder, readonly=True)
        self._folder = folder
        self._validity = str(status.get(b"UIDVALIDITY"))
        return self._validity, int(status.get(b"EXISTS", 0))

    def list_special_folders(self) -> list[Folder]:
        """Return the Sent, Junk and Archive folders: by their flags, or else by their names."""
        listed = [
            ({flag.lower() for flag in flags}, (delimiter or b"/").decode(), name)
            for flags, delimiter, name in self.client.list_folders()
        ]

        def find(kind: str) -> list[str]:
            flagged = [name for flags, _, name in listed if f"\\{kind}".encode() in flags]
            return flagged or [
                name for _, delimiter, name in listed if _has_usual_name(name, delimiter, kind)
            ]

        folders = [Folder(name, FolderRole.SENT) for name in find("sent")]
        folders += [Folder(name, FolderRole.JUNK) for name in find("junk")]
        for archive in find("archive"):
            # Thunderbird archives into a subfolder for each year.
            for _, delimiter, name in listed:
                if name == archive or name.startswith(archive + delimiter):
                    folders.append(Folder(name, FolderRole.INBOX))
        folders += [Folder(name, FolderRole.INBOX, is_all_mail=True) for name in find("all")]
        unselectable = {name for flags, _, name in listed if b"\\noselect" in flags}
        return [folder for folder in folders if folder.name not in unselectable]

    def drop(self) -> None:
        """Abandon the connection. After an error, its next answer could be the last command's."""
        if self._client is not None:
            with suppress(*SERVER_ERRORS):
                self._client.shutdown()
        self._client = None

    def close(self) -> None:
        """Log out."""
        if self._client is not None:
            with suppress(*SERVER_ERRORS):
                self._client.logout()
        self.drop()

    def _connect(self) -> None:
        server = self.server
        tls = ssl.create_default_context()
        try:
            options = {"ssl": server.implicit_tls, "ssl_context": tls, "timeout": _TIMEOUT_SECONDS}
            self._client = client = IMAPClient(server.host, server.port, **options)
            client.normalise_times = False
            if not server.implicit_tls and client.has_capability("STARTTLS"):
                client.starttls(tls)
            _log_in(client, server.user, get_secret(server, client.socket(), self._secret))
            # Some servers open no folder for a client that has not said what it is.
            if client.has_capability("ID"):
                with suppress(imaplib.IMAP4.error):
                    client.id_({"name": "corr"})
        except (RefusedError, *SERVER_ERRORS) as error:
            self.drop()
            raise LoginError(_describe_login_failure(server, error)) from None


def describe_server_error(error: BaseException) -> str:
    """Return the cause of one of `SERVER_ERRORS`, without Python's quoting."""
    cause = str(getattr(error, "strerror", None) or error)
    return re.sub(r"\bb'(.*)'", r"\1", cause)[:300]


def _describe_login_failure(server: Server, error: BaseException) -> str:
    if isinstance(error, RefusedError):
        return str(error)
    if isinstance(error, ssl.SSLCertVerificationError):
        return str(certificate_error(server, error))
    return f"cannot fetch mail from {server}: {describe_server_error(error)}"


def _has_usual_name(name: str, delimiter: str, kind: str) -> bool:
    """Return whether a folder at the top, or just below the inbox, has a usual name for a kind."""
    *parents, last = name.casefold().split(delimiter)
    is_at_top = parents in ([], ["inbox"], ["[gmail]"], ["[google mail]"])
    return is_at_top and last in USUAL_FOLDER_NAMES[kind]


def _log_in(client: Any, user: str, secret: Secret) -> None:
    if secret.is_token:
        client.oauth2_login(user, secret.text)
    elif (user + secret.text).isascii() and not client.has_capability("LOGINDISABLED"):
        # imaplib quotes the password, but sends the user as it is.
        escaped = user.replace("\\", "\\\\").replace('"', '\\"')
        client.login(f'"{escaped}"', secret.text)
    elif client.has_capability("AUTH=LOGIN") and not client.has_capability("AUTH=PLAIN"):
        answers = iter([user, secret.text])
        client.sasl_login("LOGIN", lambda _challenge: next(answers, None))
    else:
        client.plain_login(user, secret.text)
