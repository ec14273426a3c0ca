"""Deals a tournament's games, and deals them anew for a player who takes another's place."""

import os
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from typing import Any, Final, NamedTuple

from corr.edit import endings
from corr.edit.actor import make_comments
from corr.edit.new_game import Terms, new_game
from corr.edit.rewrite import rewrite_document
from corr.errors import CorrError, InvalidError, RefusedError
from corr.model.game import Game, Player
from corr.model.identity import name_key
from corr.render.terminal import pluralise
from corr.stats.results import GameResult, summarise_game
from corr.storage.paths import TOURNAMENT_FILE, ignore_error
from corr.storage.read import load_game
from corr.storage.write import (
    find_free_name,
    lock_folder,
    make_folder,
    open_for_edit,
    write_under_lock,
)
from corr.tournament import director, standings
from corr.tournament.model import (
    Pairing,
    Swiss,
    Tournament,
    is_tournament_folder,
    load_tournament,
    save_tournament,
)
from corr.tournament.pairing import RoundPairs, pair_round_robin, pair_swiss_round
from corr.verify.document import Document
from corr_pgx.model import BOTH_LOSE, WINNER, Termination
from corr_pgx.source import quoted

_KEPT: Final = ".replaced"


class TournamentPlan(NamedTuple):
    """A tournament, and the records that are yet to be written for it."""

    tournament: Tournament
    records: dict[str, Document]


def plan_round_robin(
    directory: str, terms: Terms, players: Sequence[Player], now: datetime, cycles: int
) -> TournamentPlan:
    """A round robin."""
    validate_players(players)
    rounds = dict(enumerate(pair_round_robin(len(players), cycles), 1))
    return plan_rounds(directory, Tournament(list(players), []), terms, rounds, now)


def plan_rounds(
    directory: str,
    before: Tournament,
    terms: Terms,
    rounds: Mapping[int, RoundPairs],
    now: datetime,
) -> TournamentPlan:
    """Writes nothing. A record left by an unfinished run is kept, if it is what would be dealt."""
    deal = TournamentPlan(before._replace(pairings=[*before.pairings]), {})
    for number, pairs in rounds.items():
        for seats in pairs:
            pairing, document = _dealt(terms, number, seats, before.players, now)
            path = os.path.join(directory, pairing.file)
            if os.path.lexists(path):
                left = _left_over(path, document.game, now)
                pairing = pairing._replace(identity=left.identity.terms())
            else:
                deal.records[pairing.file] = document
            deal.tournament.pairings.append(pairing)
    return deal


def write_games(
    directory: str, deal: TournamentPlan, *, replacing: Tournament | None = None
) -> None:
    """All or nothing. The pairings come last, and replace only those that are given as `over`."""
    make_folder(directory)
    with lock_folder(directory):
        if (load_tournament(directory) if is_tournament_folder(directory) else None) != replacing:
            raise _exists(os.path.join(directory, TOURNAMENT_FILE))
        written = []
        try:
            for file, document in deal.records.items():
                if os.path.lexists(path := os.path.join(directory, file)):
                    raise _exists(path)
                write_under_lock(path, [document.source.to_utf8()])
                written.append(path)
            save_tournament(directory, deal.tournament)
        except (CorrError, KeyboardInterrupt):
            for path in written:
                with suppress(OSError):
                    os.remove(path)
            raise


class PlayerReplacement(NamedTuple):
    new_pairings: list[Pairing]
    old_records: list[Document]
    """The records that were dealt anew, as they were."""
    files: list[str]
    """Every file that was written or removed."""


def replace_player(directory: str, who: str, new: Player, now: datetime) -> PlayerReplacement:
    """Deal anew each game in which a player has not acted. Its record is voided, and kept."""
    before = load_tournament(directory)
    if before.swiss:
        raise RefusedError(
            "nobody takes another's place in a Swiss: use `corr tournament withdraw`, then `add`"
        )
    old, players = before.find_player(who), [*before.players, new]
    validate_players(players)
    numbers = {player.name: number for number, player in enumerate(players, 1)}
    numbers[old.name] = len(players)
    note = make_comments(f"Void: {new.name} takes the place of {old.name}, in a new game.")
    after, records = before._replace(players=players, pairings=[]), dict[str, Document]()
    done, found = (
        PlayerReplacement([], [], []),
        director.check_records(directory, before, now, ignore_error),
    )
    for pairing in before.pairings:
        side = pairing.side_of(old.name)
        document = director.require_valid_record(found, pairing) if side else None
        if document and not document.game.count_moves_through_last_by(side):
            game = document.game
            voided = endings.adjudicate(game, Termination.ADJUDICATION, BOTH_LOSE, now, note)
            records[kept := _kept_name(directory, pairing)] = rewrite_document(
                document, voided, now
            )
            after = after._replace(replaced=(*after.replaced, pairing._replace(file=kept)))
            terms = Terms(director=game.tags.get("Director")).as_rematch_of(game)
            terms = terms._replace(start=game.identity.start and max(game.identity.start, now))
            seats = numbers[pairing.red], numbers[pairing.blue]
            pairing, fresh = _dealt(terms, pairing.round, seats, players, now)
            if game.termination is Termination.FORFEIT and WINNER.get(game.result) == side:
                # The opponent has withdrawn, and will not play the newcomer either.
                fresh = rewrite_document(fresh, replace(fresh.game, ending=game.ending), now)
            records[pairing.file] = fresh
            done.new_pairings.append(pairing)
            done.old_records.append(document)
        after.pairings.append(pairing)
    if not done.new_pairings:
        raise RefusedError(f"{old.name} has moved in every game, so none can be dealt anew")
    write_games(directory, TournamentPlan(after, records), replacing=before)
    gone = list(_remove(done.old_records, now))
    done.files.extend([*gone, *(os.path.join(directory, file) for file in records)])
    return done


def _kept_name(directory: str, pairing: Pairing) -> str:
    return os.path.basename(find_free_name(os.path.join(directory, pairing.file + _KEPT)))


def _remove(documents: Iterable[Document], now: datetime) -> Iterable[str]:
    """Only a file that holds just what is now kept elsewhere."""
    for document in documents:
        with suppress(CorrError, OSError), open_for_edit(document.file, now) as (present, _):
            if present.text == document.text:
                os.remove(document.file)
                yield document.file


def _dealt(
    terms: Terms, round_: int, seats: tuple[int, int], players: Sequence[Player], now: datetime
) -> tuple[Pairing, Document]:
    """Files are named by numbers alone, so that no player's name picks a path."""
    red, blue = (players[number - 1] for number in seats)
    document = new_game(terms._replace(round=str(round_)), red, blue, now)
    file = f"round-{round_:02}-{seats[0]}v{seats[1]}.pgx"
    return Pairing(round_, red.name, blue.name, file, document.game.identity.terms()), document


def _left_over(path: str, planned: Game, now: datetime) -> Game:
    def fixed(tags: Mapping[str, str]) -> dict[str, str]:
        return {name: tags[name] for name in tags if name not in ("Id", "Date", "Start")}

    with suppress(CorrError):
        game = load_game(path, now).require_game()
        if game.identity.id and not game.moves and fixed(game.tags) == fixed(planned.tags):
            return game
    raise _exists(path)


def _exists(path: str) -> RefusedError:
    return RefusedError(f"{path} already exists, and corr never overwrites a tournament")


def validate_players(players: Sequence[Player]) -> None:
    if len(players) < 2:
        raise RefusedError("a tournament needs at least two players")
    names = Counter(name_key(player.name) for player in players)
    for player in players:
        if name_key(player.name) in ("", "?"):
            raise RefusedError("every player needs a name")
        if names[name_key(player.name)] > 1:
            raise RefusedError(
                f"two players are named {quoted(player.name)}: the table could not tell them apart"
            )
        if bool(player.key) != bool(players[0].key):
            keyless = players[0] if player.key else player
            raise RefusedError(
                f"{quoted(keyless.name)} has no key: every player needs one, or none"
            )


def plan_first_swiss_round(
    directory: str, terms: Terms, players: Sequence[Player], now: datetime, rounds: int
) -> TournamentPlan:
    """`players` are in order, the strongest first."""
    validate_players(players)
    # From a game, so that an opening which a later corr changes stays the same here.
    lasting = terms.as_rematch_of(new_game(terms, players[0], players[1], now).game)._replace(
        start=None
    )
    swiss = Swiss(rounds, {name: term for name, term in lasting._asdict().items() if term})
    return _round(directory, Tournament(list(players), []), swiss, [], now, terms.start)


def plan_next_swiss_round(directory: str, before: Tournament, now: datetime) -> TournamentPlan:
    swiss = _swiss_of(before)
    _require_a_round_left(swiss)
    return _round(directory, before, swiss, _results(directory, before, now), now)


def add_swiss_player(directory: str, player: Player, now: datetime) -> tuple[Player, bool]:
    """Enter a player for the rounds to come. Says whether that is one who had withdrawn."""
    _swiss_of(load_tournament(directory))  # Its errors say more than a lock's.
    with lock_folder(directory):
        tournament = load_tournament(directory)
        swiss, players = _swiss_of(tournament), [*tournament.players]
        _require_a_round_left(swiss)
        known = [one for one in players if name_key(one.name) == name_key(player.name)]
        if is_back := bool(known and known[0].name in swiss.withdrawn):
            player = Player(
                known[0].name, player.address or known[0].address, player.key or known[0].key
            )
            players[players.index(known[0])] = player
        else:
            players.append(player)
        validate_players(players)
        other = next(one for one in players if one != player)
        new_game(_terms(swiss), player, other, now)  # Refuses now what a record could not hold.
        withdrawn = tuple(name for name in swiss.withdrawn if name != player.name)
        swiss = swiss._replace(withdrawn=withdrawn)
        save_tournament(directory, tournament._replace(players=players, swiss=swiss))
    return player, is_back


def withdraw_swiss_player(directory: str, name: str) -> None:
    """Pair a player no more."""
    with lock_folder(directory):
        tournament = load_tournament(directory)
        if name not in (swiss := _swiss_of(tournament)).withdrawn:
            swiss = swiss._replace(withdrawn=(*swiss.withdrawn, name))
            save_tournament(directory, tournament._replace(swiss=swiss))


def _swiss_of(tournament: Tournament) -> Swiss:
    if tournament.swiss is None:
        raise RefusedError("this is a round robin, whose rounds and players are all dealt at once")
    return tournament.swiss


def _terms(swiss: Swiss) -> Terms:
    stored: dict[str, Any] = swiss.terms
    return Terms(**stored)


def _require_a_round_left(swiss: Swiss) -> None:
    if len(swiss.byes) >= swiss.rounds:
        raise RefusedError(f"the last of this Swiss's {pluralise(swiss.rounds, 'round')} is dealt")


def _results(directory: str, tournament: Tournament, now: datetime) -> list[GameResult]:
    """Of every dealt game. A pairing cannot be taken back, so none may be in doubt."""
    faults: list[CorrError] = []
    records = director.check_records(directory, tournament, now, faults.append)
    if invalid := next((fault for fault in faults if isinstance(fault, InvalidError)), None):
        file = invalid.problems[0].file
        raise RefusedError(f"{file} is invalid, so no round is dealt: see `corr tournament check`")
    documents = [director.require_valid_record(records, pairing) for pairing in tournament.pairings]
    if unfinished := [document.file for document in documents if not document.game.is_over]:
        headline = f"no round is dealt with {pluralise(len(unfinished), 'game')} still in play:"
        raise RefusedError("\n  ".join([headline, *unfinished]))
    return list(map(summarise_game, documents))


def _round(
    directory: str,
    before: Tournament,
    swiss: Swiss,
    results: Sequence[GameResult],
    now: datetime,
    start: datetime | None = None,
) -> TournamentPlan:
    numbered = dict(enumerate((player.name for player in before.players), 1))
    present = {number: name for number, name in numbered.items() if name not in swiss.withdrawn}
    if len(present) < 2:
        raise RefusedError("fewer than two players are left, so no round is dealt")
    pairs = pair_swiss_round(
        standings.build_swiss_cards(before, swiss, results), swiss.rounds, swiss.withdrawn
    )
    unpaired = present.keys() - {number for pair in pairs for number in pair}
    swiss = swiss._replace(byes=(*swiss.byes, present[min(unpaired)] if unpaired else ""))
    terms = _terms(swiss)._replace(start=start)
    rounds = {len(swiss.byes): pairs}
    return plan_rounds(directory, before._replace(swiss=swiss), terms, rounds, now)
