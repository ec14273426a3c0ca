"""Run every check on a record, and salvage the valid part of one that fails."""

import re
from datetime import datetime
from typing import Final

from corr.model.game import Game, apply_actions
from corr.verify import timestamps
from corr.verify.document import Document, Verdict
from corr.verify.replay import play_line, replay
from corr.verify.tags import check_tags
from corr_pgx import tokens, writer
from corr_pgx.source import PgxError, Source

# How many characters past an error to search, so as to find a turn number that starts there.
_NUMBER_LOOKAHEAD: Final = 12


def verify(source: Source, now: datetime, *, newest_only: bool = False) -> Verdict:
    """Replay a game, then check its clock, and then its signatures.

    This is the way to get a trusted `Game` from text. With `newest_only`, only each side's newest
    signature is checked, since it also covers the earlier moves.
    """
    verdict = replay(source)
    game = verdict.game
    if game is None:
        return verdict
    document = Document(game, verdict.parsed)
    try:
        timestamps.check_timestamps(document, now, verdict.problems)
        if game.is_signed:
            # Imported here, so that a game without keys does not load it.
            from corr.verify import signatures

            signatures.check_signatures(document, verdict.problems, newest_only=newest_only)
    except PgxError as error:
        verdict.game = None
        verdict.problems.append(error.problem)
    verdict.problems.sort()
    return verdict


def salvage_valid_part(broken: Verdict, now: datetime) -> Verdict | None:
    """Return a valid verdict on the turns before the first error.

    Return None if not even the start of the game can be trusted.
    """
    source = broken.source
    record = broken.parsed.record
    if "Game" not in record.tags or source.failure:
        return None
    error = broken.errors[0]
    error_offset = source.offset_of(error)
    turns = record.turns[: max(len(broken.positions) - 1, 0)]
    if error.code != "result":
        turns = tuple(turn for turn in turns if turn.span[1] <= error_offset)

    valid_end = turns[-1].span[1] if turns else broken.parsed.layout.preface_end
    search_end = error_offset + _NUMBER_LOOKAHEAD
    next_number = re.compile(tokens.NUMBER).search(source.text, valid_end, search_end)
    # Unless a new turn has begun, unreadable text may be part of what comes before it.
    may_be_cut_short = error.code == "syntax" and next_number is None
    if may_be_cut_short and not record.turns:
        return None  # More tags may follow the typo.

    try:
        header = check_tags(broken.parsed, [])
        positions = [header.identity.setup]
        played = play_line(source, turns, positions)
    except PgxError:
        return None
    game = Game(
        header.rules, header.identity, header.tags, record.preface, played, None, tuple(positions)
    )
    if may_be_cut_short and played and _could_last_turn_continue(game):
        game = game.first_turns(len(played) - 1)
    text = writer.write_record(game.to_record())
    verdict = verify(Source(text, source.file, source.index), now)
    return verdict if verdict.game else None


def _could_last_turn_continue(game: Game) -> bool:
    """Return whether the text after the last turn could be more of that turn's actions."""
    turn = game.turns[-1]
    if turn.at or turn.notes or turn.glyphs or not turn.actions:
        return False
    return apply_actions(game.positions[-2], turn).side == turn.side
