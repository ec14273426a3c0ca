"""A director's work on a dealt tournament: checking its games, and withdrawing a player."""

import os
from collections.abc import Iterator
from datetime import datetime
from functools import partial

from corr.edit import endings
from corr.edit.actor import make_comments
from corr.errors import CorrError, InvalidError, OnError, RefusedError
from corr.model import clocks
from corr.model.game import Game
from corr.model.timecontrol import format_duration
from corr.render.text import game_title
from corr.stats.results import choose_best_copy
from corr.storage.paths import ignore_error
from corr.storage.scan import scan_games
from corr.storage.write import GameUpdate, change_game, lock_folder
from corr.tournament.model import Pairing, Tournament, load_tournament, save_tournament
from corr.verify.checks import verify
from corr.verify.document import Document
from corr_pgx.dates import format_time
from corr_pgx.model import OTHER_SIDE, WIN_RESULT, Side, Termination

RecordsById = dict[str, Document]
"""The record that counts for each dealt game, by its Id."""


def check_records(
    directory: str, tournament: Tournament, now: datetime, on_error: OnError
) -> RecordsById:
    """Any fault in the folder goes to `on_error`."""
    dealt, replaced = tournament.pairings_by_id(), {pairing.id for pairing in tournament.replaced}
    present = set[str | None]()
    sound: dict[str, list[Document]] = {}
    for source in scan_games([directory], on_error):
        verdict = verify(source, now)
        present.add(verdict.tags.get("Id"))
        try:
            if (game := verdict.game) is None:
                raise InvalidError(verdict.errors)
            if pairing := dealt.get(game.identity.id):
                pairing.require_same_terms(game, source.file)
                sound.setdefault(pairing.id, []).append(verdict.require_document())
            elif game.identity.id not in replaced:
                raise RefusedError(f"{source.file}: {game_title(game)} is not in the pairings")
        except RefusedError as error:
            on_error(error)
    for game_id, pairing in dealt.items():
        if game_id not in present:
            on_error(RefusedError(f"{pairing.file} is missing: {pairing}"))
    return {
        game_id: best
        for game_id, copies in sound.items()
        if (best := choose_best_copy(copies, on_error))
    }


def require_valid_record(records: RecordsById, pairing: Pairing) -> Document:
    if pairing.id not in records:
        raise RefusedError(f"{pairing} has no sound record: see `corr tournament check`")
    return records[pairing.id]


def describe_overdue_games(records: RecordsById, now: datetime) -> Iterator[str]:
    for document in records.values():
        game = document.game
        if (due := clocks.current_deadline(game)) and now > due:
            late = game.name_of(game.position.side)
            yield f"{document.file}: {late} is overdue by {format_duration(now - due)}"


def game_status_rows(
    directory: str, tournament: Tournament, records: RecordsById, now: datetime
) -> Iterator[dict[str, object]]:
    """The machine's form of each dealt game. One with no sound record has nulls."""
    for pairing in tournament.pairings:
        document = records.get(pairing.id)
        game = document.game if document else None
        due = clocks.current_deadline(game) if game else None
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
            "deadline": due and format_time(due),
            "overdue": bool(due and now > due),
            "annulled": tournament.is_annulled(pairing),
        }


def forfeit_unfinished_games(
    directory: str, name: str, now: datetime, comment: str | None, on_error: OnError
) -> Iterator[GameUpdate]:
    """Forfeit each of a player's unfinished games."""
    tournament, notes = (
        load_tournament(directory),
        make_comments(comment or f"{name} has withdrawn."),
    )

    def forfeit(game: Game, loser: Side) -> Game:
        if game.is_over:
            return game
        return endings.adjudicate(
            game, Termination.FORFEIT, WIN_RESULT[OTHER_SIDE[loser]], now, notes
        )

    records = check_records(directory, tournament, now, ignore_error)
    for pairing in tournament.pairings:
        try:
            side = pairing.side_of(name)
            if side and not (document := require_valid_record(records, pairing)).game.is_over:
                yield change_game(document.file, partial(forfeit, loser=side), now)
        except CorrError as error:
            on_error(error)


def annul_games(directory: str, name: str) -> bool:
    """Take a player's games out of the table. Says whether that is news."""
    with lock_folder(directory):
        tournament = load_tournament(directory)
        if is_news := name not in tournament.annulled:
            save_tournament(directory, tournament._replace(annulled=(*tournament.annulled, name)))
    return is_news
