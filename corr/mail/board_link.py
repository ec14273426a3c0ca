"""The link in a mail that opens its position on the board page. `link.js` reads it."""

import base64
import re
import zlib
from typing import Final

from corr.model.fingerprints import fingerprint, safe_id
from corr.model.game import Game
from corr_pgx.model import Side

VERSION: Final = "b1"
LINK_LABEL: Final = "Move on a board in your browser"
_LONGEST: Final = 599
_PLAIN_ADDRESS: Final = r"[\w.+'-]+@(?:[^\W_]|[.-])+"
_BREAK: Final = r"(?: ?\r?\n[>| ]*+)?"
# As a reply may quote it: wrapped, in brackets, or inside a scanner's own address.
_QUOTED: Final = (
    rf"[<\[(]?(?:https?|file)://(?:[^\s#]{_BREAK}){{1,400}}?(?:#|%23){_BREAK}b{_BREAK}1{_BREAK}\."
    rf"(?:{_BREAK}[\w-]){{1,600}}+{_BREAK}\.(?:{_BREAK}[0-9a-f]){{8}}(?:&\S*+)?[>\])]?"
)


def build_link(url: str, game: Game, reader: Side, address: str) -> str:
    """Empty for a game that a plain reply cannot answer. `address` is where the reply goes."""
    if not url or game.is_over or game.is_signed:
        return ""
    last = game.turns[-1] if game.turns else None
    fields = [
        game.rules.name.lower(),
        reader,
        safe_id(game.identity.id),
        fingerprint(game),
        str(game.positions[-2 if last else -1].diagram()),
        last.actions_text if last else "",
        "offer" * game.has_open_offer,
    ]
    whole = f"{url}#{_fragment([*fields, address])}"
    if len(whole) <= _LONGEST and re.fullmatch(_PLAIN_ADDRESS, address):
        return whole
    return f"{url}#{_fragment([*fields, ''])}"


def remove_links(text: str) -> str:
    """Ours are no words of the sender's, and their letters could look like an action."""
    return re.sub(_QUOTED, "", text, count=20) if "://" in text and len(text) < 1 << 20 else text


def _fragment(fields: list[str]) -> str:
    payload = base64.urlsafe_b64encode("|".join(fields).encode()).decode().rstrip("=")
    return f"{VERSION}.{payload}.{zlib.crc32(f'{VERSION}.{payload}'.encode()):08x}"
