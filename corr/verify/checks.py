"""The only way in: replay a game, then check its clock, then its signatures."""

import re
from datetime import datetime

from corr.model.game import Game, apply_actions
from corr.verify import timestamps
from corr.verify.document import Document, Verdict
from corr.verify.replay import play_line, replay
from corr.verify.tags import check_tags
from corr_pgx import tokens, writer
from corr_pgx.source import PgxError, Source


def verify(source: Source, now: datetime, *, newest_only: bool = False) -> Verdict:
    """With `newest_only`, each side's newest signature speaks for its earlier ones."""
    verdict = replay(source)
    if game := verdict.game:
        document = Document(game, verdict.parsed)
        try:
            timestamps.check_timestamps(document, now, verdict.problems)
            if game.is_signed:
                # Imported here, so that a game without keys pays nothing for them.
                from corr.verify import signatures

                signatures.check_signatures(document, verdict.problems, newest_only=newest_only)
        except PgxError as error:
            verdict.game = None
            verdict.problems.append(error.problem)
        verdict.problems.sort()
    return verdict


def salvage_valid_part(broken: Verdict, now: datetime) -> Verdict | None:
    """A valid verdict on the turns before the first fault; None if even the start is in doubt."""
    source, record = broken.source, broken.parsed.record
    if "Game" not in record.tags or source.failure:
        return None
    fault = source.offset_of(error := broken.errors[0])
    turns = record.turns[: max(len(broken.positions) - 1, 0)]
    if error.code != "result":
        turns = tuple(turn for turn in turns if turn.span[1] <= fault)
    last_end = turns[-1].span[1] if turns else broken.parsed.layout.preface_end
    is_next_begun = re.compile(tokens.NUMBER).search(source.text, last_end, fault + 12)
    if error.code == "syntax" and not (record.turns or is_next_begun):
        return None  # More tags may follow the slip.
    try:
        header = check_tags(broken.parsed, [])
        positions = [header.identity.setup]
        played = play_line(source, turns, positions)
    except PgxError:
        return None
    game = Game(
        header.rules, header.identity, header.tags, record.preface, played, None, tuple(positions)
    )
    if error.code == "syntax" and played and not is_next_begun and _may_go_on(game):
        game = game.first_turns(len(played) - 1)
    verdict = verify(Source(writer.write_record(game.to_record()), source.file, source.index), now)
    return verdict if verdict.game else None


def _may_go_on(game: Game) -> bool:
    """Whether the slip that follows the last turn could be more of it."""
    turn = game.turns[-1]
    is_closed = turn.at or turn.notes or turn.glyphs or not turn.actions
    return not is_closed and apply_actions(game.positions[-2], turn).side == turn.side
