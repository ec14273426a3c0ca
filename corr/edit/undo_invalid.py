"""Takes back a last act that is itself all that is wrong with a record."""

from dataclasses import replace
from datetime import datetime
from typing import Final

from corr.edit.rewrite import read_back
from corr.errors import RefusedError
from corr.verify.document import Document, Verdict
from corr_pgx import writer
from corr_pgx.model import IN_PLAY, Termination
from corr_pgx.splice import splice

_FAULTS_OF_AN_ACT: Final = (
    "clock",
    "signature",
    "result",
    "illegal-action",
    "too-many-actions",
    "game-over",
    "turn-number",
)


def remove_invalid_last_move(verdict: Verdict, now: datetime) -> tuple[Document, str] | None:
    """The valid game that is left, and the text of the act; None if more is wrong than that."""
    reading = verdict.parsed
    record = reading.record
    if reading.error or any(error.code not in _FAULTS_OF_AN_ACT for error in verdict.errors):
        return None
    kind = record.tags.get("Termination", "").lower()
    tags = {name: value for name, value in record.tags.items() if name != "Termination"}
    left = record._replace(tags=tags | {"Result": IN_PLAY}, end_note=None, result=IN_PLAY)
    if record.end_note or any(kind == known and not known.is_on_board for known in Termination):
        note = (
            writer.write_end_note(record.end_note._replace(signature=""))
            if record.end_note and record.end_note.at
            else ""
        )
        act = f"the ending ({kind or record.result}) {note}".strip()
    elif record.turns and verdict.errors[0].code != "result":
        left = left._replace(turns=record.turns[:-1])
        act = writer.write_turn(record.turns[-1]._replace(signature=""))
    else:
        return None
    try:
        text = splice(reading, record, left)
        return read_back(replace(reading.source, text=text, codec="utf-8"), now), act
    except RefusedError:
        return None
