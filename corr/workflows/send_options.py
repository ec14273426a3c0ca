"""The options for sending mail. They are apart from `send`, so that a plain move loads no mail."""

from dataclasses import dataclass, replace
from typing import Final

from corr.home.config import SecretSource
from corr.home.home import Home

# These names are stored keys, in the journal's queue.
_QUEUED_FIELDS: Final = ("smtp", "sender", "recipient", "annotations", "board_url")


@dataclass(frozen=True)
class SendOptions:
    """How a game is to be mailed: through what, from and to whom, and with what in it."""

    home: Home
    secret: SecretSource
    smtp: str | None = None
    sendmail: str | None = None
    sender: str | None = None
    recipient: str | None = None
    annotations: bool = False
    board_url: str | None = None

    @property
    def can_send(self) -> bool:
        """Return whether there is a server or a command. Without one, mail is printed to paste."""
        return bool(self.smtp or self.sendmail)

    @property
    def board_page(self) -> str:
        """Return the address of the board page that mail links to, or an empty string."""
        return self.board_url or self.home.settings.board_url

    def to_json(self) -> str:
        """Return the options that are stored with a queued mail."""
        import json

        return json.dumps({name: getattr(self, name) for name in _QUEUED_FIELDS})

    def with_queued_options(self, stored: str) -> "SendOptions":
        """Return these options with a queued mail's own. Its server is only a last resort."""
        import json

        queued = json.loads(stored)
        if self.can_send:
            queued["smtp"] = self.smtp
        return replace(self, **queued)
