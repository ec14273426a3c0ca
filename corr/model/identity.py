"""What makes two copies one game."""

import unicodedata
from datetime import datetime
from typing import Final, NamedTuple

from corr.model.timecontrol import TimeControl
from corr.rules.position import Position
from corr_pgx.dates import format_time
from corr_pgx.text import split_fields

# A phone or a spreadsheet curls the apostrophe in O'Neil unasked.
_STRAIGHT_QUOTES: Final = str.maketrans("\u2018\u2019\u201c\u201d", "''\"\"")
# Letters that Unicode does not take apart.
_PLAIN_LETTERS: Final = str.maketrans(
    {
        "ø": "o",
        "ł": "l",
        "đ": "d",
        "ð": "d",
        "ħ": "h",
        "\u0131": "i",
        "æ": "ae",
        "œ": "oe",
        "þ": "th",
    }
)


class Identity(NamedTuple):
    """The terms of a game, fixed once a turn is played. Names are in their `name_key` form."""

    id: str
    game: str
    setup: Position
    red: str
    blue: str
    time_control: TimeControl | None
    start: datetime | None
    red_key: str
    blue_key: str

    def terms(self) -> dict[str, str]:
        """Each term as canonical text. Fingerprints and signatures depend on these spellings."""
        return {
            "Id": self.id,
            "Game": self.game,
            "Setup": str(self.setup.diagram()),
            "Red": self.red,
            "Blue": self.blue,
            "TimeControl": str(self.time_control or ""),
            "Start": format_time(self.start) if self.start else "",
            "RedKey": self.red_key,
            "BlueKey": self.blue_key,
        }


def name_key(name: str) -> str:
    """A name without what does not tell people apart: case, spacing and Unicode form."""
    if name.isascii():
        return " ".join(name.lower().split())
    folded = unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", name).casefold())
    return " ".join(split_fields(folded.translate(_STRAIGHT_QUOTES)))


def unaccented_name_key(name: str) -> str:
    """`name_key`, as it would be typed on an English keyboard."""
    return strip_combining_marks(name_key(name)).translate(_PLAIN_LETTERS)


def strip_combining_marks(text: str) -> str:
    """Less what Unicode can take off a letter."""
    letters = unicodedata.normalize("NFKD", text)
    return "".join(letter for letter in letters if not unicodedata.combining(letter))
