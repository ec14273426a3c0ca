"""A director's work on a dealt tournament: checking its games, and withdrawing a player."""

import os
from collections.abc import Iterator
from datetime import datetime
from functools import partial

from corr.edit import endings
from corr.edit.actor import comments
from corr.errors import CorrError, InvalidError, OnError, RefusedError
from corr.model import clocks
from corr.model.game import Game
from corr.model.timecontrol import in_words
from corr.render import text
from corr.stats.results import best_copy
from corr.storage import scan, write
from corr.storage.paths import ignore
from corr.storage.write import Update
from corr.tournament import model
from corr.tournament.model import Pairing, Tournament
from corr.verify.checks import verify
from corr.verify.document import Document
from corr_pgx.dates import write_time
from corr_pgx.model import OTHER, WIN, Side, Termination

Records = dict[str, Document]
"""The record that counts for each dealt game, by its Id."""


def survey(directory: str, tournament: Tournament, now: datetime, on_error: OnError) -> Records:
    """Any fault in the folder goes to `on_error`."""
    dealt, replaced = tournament.dealt(), {pairing.id for pairing in tournament.replaced}
    present = set[str | None]()
    sound: dict[str, list[Document]] = {}
    for source in scan.scan([directory], on_error):
        verdict = verify(source, now)
        present.add(verdict.tags.get("Id"))
        try:
            if (game := verdict.game) is None:
                raise InvalidError(verdict.errors)
            if pairing := dealt.get(game.identity.id):
                pairing.require_same(game, source.file)
                sound.setdefault(pairing.id, []).append(verdict.require_document())
            elif game.identity.id not in replaced:
                raise RefusedError(f"{source.file}: {text.title(game)} is not in the pairings")
        except RefusedError as error:
            on_error(error)
    for game_id, pairing in dealt.items():
        if game_id not in present:
            on_error(RefusedError(f"{pairing.file} is missing: {pairing}"))
    return {
        game_id: best for game_id, copies in sound.items() if (best := best_copy(copies, on_error))
    }


def sound_record(records: Records, pairing: Pairing) -> Document:
    if pairing.id not in records:
        raise RefusedError(f"{pairing} has no sound record: see `corr tournament check`")
    return records[pairing.id]


def overdue(records: Records, now: datetime) -> Iterator[str]:
    for document in records.values():
        game = document.game
        if (due := clocks.running_deadline(game)) and now > due:
            late = game.name_of(game.position.side)
            yield f"{document.file}: {late} is overdue by {in_words(now - due)}"


def facts(
    directory: str, tournament: Tournament, records: Records, now: datetime
) -> Iterator[dict[str, object]]:
    """The machine's form of each dealt game. One with no sound record has nulls."""
    for pairing in tournament.pairings:
        document = records.get(pairing.id)
        game = document.game if document else None
        due = clocks.running_deadline(game) if game else None
        yield {
            "file": document.file if document else os.path.join(directory, pairing.file),
            "id": pairing.id,
            "round": pairing.round,
            "red": pairing.red,
            "blue": pairing.blue,
            "valid": game is not None,
            "turns": game and len(game.turns),
            "result": game and game.result,
            "termination": game and game.termination,
            "to_move": game.position.side if game and not game.is_over else None,
            "deadline": due and write_time(due),
            "overdue": bool(due and now > due),
            "annulled": tournament.is_annulled(pairing),
        }


def withdraw(
    directory: str, name: str, now: datetime, comment: str | None, on_error: OnError
) -> Iterator[Update]:
    """Forfeit each of a player's unfinished games."""
    tournament, notes = model.load(directory), comments(comment or f"{name} has withdrawn.")

    def forfeit(game: Game, loser: Side) -> Game:
        if game.is_over:
            return game
        return endings.adjudicate(game, Termination.FORFEIT, WIN[OTHER[loser]], now, notes)

    records = survey(directory, tournament, now, ignore)
    for pairing in tournament.pairings:
        try:
            side = pairing.side_of(name)
            if side and not (document := sound_record(records, pairing)).game.is_over:
                yield write.change_game(document.file, partial(forfeit, loser=side), now)
        except CorrError as error:
            on_error(error)


def annul(directory: str, name: str) -> bool:
    """Take a player's games out of the table. Says whether that is news."""
    with write.folder_locked(directory):
        tournament = model.load(directory)
        if is_news := name not in tournament.annulled:
            model.save(directory, tournament._replace(annulled=(*tournament.annulled, name)))
    return is_news
