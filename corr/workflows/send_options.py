"""How a game is to be mailed. Apart from `send`, so that naming it loads no mail code."""

from __future__ import annotations

from typing import NamedTuple

from corr.home.config import SecretSource
from corr.home.home import Home


class SendOptions(NamedTuple):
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
        """Without one, a mail is printed for the player to paste."""
        return bool(self.smtp or self.sendmail)

    @property
    def board_page(self) -> str:
        """The address that mails link to; empty if there is none."""
        return self.board_url or self.home.settings.board_url

    def to_json(self) -> str:
        import json

        names = ("smtp", "sender", "recipient", "annotations", "board_url")
        return json.dumps({name: getattr(self, name) for name in names})

    def with_queued_options(self, stored: str) -> SendOptions:
        """With a queued mail's own options. Its server is used only if there is no other."""
        import json

        options = json.loads(stored)
        return self._replace(**options | ({"smtp": self.smtp} if self.can_send else {}))
