"""Run a Swiss: pair a round or take it back, enter players, and grant byes."""

import json
import os
import sys
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from importlib.util import find_spec
from itertools import chain
from typing import Any, Final

from corr.edit.new_game import Terms, new_game
from corr.errors import CorrError, InvalidError, RefusedError
from corr.model.game import Game, Player
from corr.model.identity import name_key
from corr.programs import run_program
from corr.render.terminal import pluralise
from corr.stats.results import summarise_game
from corr.storage.paths import TOURNAMENT_FILE
from corr.storage.write import lock_folder
from corr.tournament import director
from corr.tournament.model import (
    RequestedBye,
    Swiss,
    Tournament,
    load_tournament,
    save_tournament,
)
from corr.tournament.rounds import (
    Pair,
    TournamentPlan,
    plan_rounds,
    remove_unchanged_files,
    validate_players,
)
from corr.tournament.standings import ScoreCards, build_swiss_cards
from corr.tournament.trf import format_trf
from corr.verify.document import Document

GACRUX_REQUIREMENT: Final = "gacrux==1.11.65"

# gacrux runs as a program because only its command line is documented. With -P, Python imports
# nothing from the current folder.
_GACRUX_ARGUMENTS: Final = ("-P", "-m", "gacrux.pairingchecker", "-i", "-", "-f", "TRF", "-p")
_DUTCH_WITH_RED_ON_TOP: Final = ("-m", "dutch", "-t", "w")


def plan_first_swiss_round(
    folder: str, terms: Terms, players: Sequence[Player], now: datetime, rounds: int
) -> TournamentPlan:
    """`players` must have the strongest first."""
    validate_players(players)
    # Store the terms of a real game, so that the opening position stays the same in later rounds
    # even if a newer corr changes the default.
    sample = new_game(terms, players[0], players[1], now).game
    lasting_terms = terms.as_rematch_of(sample)._replace(start=None)
    swiss = Swiss(rounds, {name: term for name, term in lasting_terms._asdict().items() if term})
    tournament = Tournament(list(players), [], swiss=swiss)
    return _plan_round(folder, tournament, [], now, start=terms.start)


def plan_next_swiss_round(
    folder: str, tournament: Tournament, now: datetime, chosen: Sequence[Pair] = ()
) -> TournamentPlan:
    """Pair the next round around any `chosen` games. If none can begin, they join the latest.

    Otherwise raise `RefusedError` unless a round is left, and every game so far is finished.
    """
    swiss = _require_swiss(tournament)
    if not chosen:
        _require_round_left(swiss)
    documents = _load_valid_records(folder, tournament, now)
    unfinished = [document.file for document in documents if not document.game.is_over]
    if chosen and (unfinished or not swiss.rounds_left):
        return _plan_extra_boards(folder, tournament, documents, chosen, now)
    if unfinished:
        games = pluralise(len(unfinished), "game")
        headline = f"the next round must wait for {games} still in play:"
        raise RefusedError("\n  ".join([headline, *unfinished]))
    return _plan_round(folder, tournament, documents, now, chosen=chosen)


def _load_valid_records(folder: str, tournament: Tournament, now: datetime) -> list[Document]:
    """Return every game's record. A pairing depends on them, so all must be certain."""
    errors: list[CorrError] = []
    records = director.load_records(folder, tournament, now, errors.append)
    for error in errors:
        if isinstance(error, InvalidError):
            file = error.problems[0].file
            raise RefusedError(
                f"{file} is invalid, so no round is paired: see `corr tournament check`"
            )
    return [director.require_valid_record(records, pairing) for pairing in tournament.pairings]


def _plan_round(
    folder: str,
    tournament: Tournament,
    documents: Sequence[Document],
    now: datetime,
    *,
    start: datetime | None = None,
    chosen: Sequence[Pair] = (),
) -> TournamentPlan:
    swiss = _require_swiss(tournament)
    round_ = swiss.rounds_paired + 1
    cards = build_swiss_cards(tournament, swiss, list(map(summarise_game, documents)))
    _check_chosen_games(tournament, cards, chosen)
    absent = {*tournament.withdrawn, *tournament.byes_requested_in(round_)}
    seated = set(chain.from_iterable(chosen))
    if excused := seated & absent:
        raise RefusedError(f"{min(excused)} has asked for a bye in round {round_}", code="has-bye")
    present = cards.keys() - absent
    if len(present) < 2:
        raise RefusedError("fewer than two players are left, so no round is paired")
    pairs, bye = _pair_players(cards, swiss, present - seated)
    if bye and bye in swiss.byes:  # gacrux allows it if the chosen games leave only one player.
        raise RefusedError(f"{bye} would have a second bye", code="no-pairing")
    swiss = swiss._replace(byes=(*swiss.byes, bye))
    tournament = tournament._replace(swiss=_mark_overridden(swiss) if chosen else swiss)
    terms = _stored_terms(swiss, start)
    return plan_rounds(folder, tournament, terms, {round_: [*chosen, *pairs]}, now)


def _plan_extra_boards(
    folder: str,
    tournament: Tournament,
    documents: Sequence[Document],
    chosen: Sequence[Pair],
    now: datetime,
) -> TournamentPlan:
    """Plan more games in the latest round. Each takes the place of any bye that its players had."""
    swiss = _require_swiss(tournament)
    round_ = swiss.rounds_paired
    cards = build_swiss_cards(tournament, swiss, list(map(summarise_game, documents)))
    for name in chain.from_iterable(chosen):
        if cards[name][-1].opponent:
            raise _already_paired_error(swiss, name, round_)
        if name == swiss.latest_bye:
            swiss = swiss._replace(byes=(*swiss.byes[:-1], ""))
        tournament = _change_requested_bye(tournament, name, round_, None)
    _check_chosen_games(tournament, cards, chosen)
    tournament = tournament._replace(swiss=_mark_overridden(swiss))
    start = documents[-1].game.identity.start
    terms = _stored_terms(swiss, max(start, now) if start else None)
    return plan_rounds(folder, tournament, terms, {round_: chosen}, now)


def _check_chosen_games(tournament: Tournament, cards: ScoreCards, chosen: Sequence[Pair]) -> None:
    for name, count in Counter(chain.from_iterable(chosen)).items():
        if count > 1:
            raise RefusedError(f"{name} is named twice, and can have only one place in a round")
        _require_not_withdrawn(tournament, name)
    for red, blue in chosen:
        for round_, entry in enumerate(cards[red], 1):
            if entry.opponent == blue and entry.is_played:
                raise RefusedError(
                    f"{red} and {blue} played in round {round_}, and in a Swiss no pair meets twice"
                )


def _mark_overridden(swiss: Swiss) -> Swiss:
    return swiss._replace(overridden=tuple(sorted({*swiss.overridden, swiss.rounds_paired})))


def undo_latest_round(folder: str, now: datetime) -> list[Document]:
    """Take back the latest pairing of a Swiss, and return the records that were removed.

    Raise `RefusedError` if a game of that round has a move, a comment or a result.
    """
    with _lock_swiss(folder) as (tournament, swiss):
        latest = swiss.rounds_paired
        if not latest:
            raise RefusedError("no round is paired, so there is nothing to undo")
        records = director.load_records(folder, tournament, now)
        boards = [pairing for pairing in tournament.pairings if pairing.round == latest]
        documents = [director.require_valid_record(records, pairing) for pairing in boards]
        for document in documents:
            if use := _describe_use(document.game):
                raise RefusedError(
                    f"round {latest} cannot be taken back: {document.file} has {use}"
                )
        earlier = [pairing for pairing in tournament.pairings if pairing.round < latest]
        overridden = tuple(round_ for round_ in swiss.overridden if round_ < latest)
        swiss = swiss._replace(byes=swiss.byes[:-1], overridden=overridden)
        save_tournament(folder, tournament._replace(pairings=earlier, swiss=swiss))
    remove_unchanged_files(documents, now)
    return documents


def _describe_use(game: Game) -> str:
    if game.is_over:
        return "a result"
    if game.turns:
        return "a move"
    return "a comment" if game.preface else ""


def set_requested_bye(folder: str, name: str, round_: int | None, points: float | None) -> int:
    """Give a player a bye in a round, by default the next. If `points` is None, cancel it.

    Return the round. Raise `RefusedError` if the player has been paired in it.
    """
    with _lock_swiss(folder) as (tournament, swiss):
        if round_ is None:
            _require_round_left(swiss)
            round_ = swiss.rounds_paired + 1
        if points is not None:
            _require_free_round(tournament, swiss, name, round_)
        elif name not in tournament.byes_requested_in(round_):
            raise RefusedError(f"{name} has not asked for a bye in round {round_}")
        save_tournament(folder, _change_requested_bye(tournament, name, round_, points))
    return round_


def _change_requested_bye(
    tournament: Tournament, name: str, round_: int, points: float | None
) -> Tournament:
    byes = [bye for bye in tournament.requested_byes if (bye.round, bye.player) != (round_, name)]
    if points is not None:
        byes.append(RequestedBye(round_, name, points))
    return tournament._replace(requested_byes=tuple(sorted(byes)))


def _require_free_round(tournament: Tournament, swiss: Swiss, name: str, round_: int) -> None:
    if round_ > swiss.rounds:
        raise RefusedError(f"this Swiss has only {pluralise(swiss.rounds, 'round')}")
    has_game = any(pairing.round == round_ for pairing in tournament.list_pairings(name))
    if round_ > swiss.rounds_paired:
        _require_not_withdrawn(tournament, name)
    elif has_game or swiss.byes[round_ - 1] == name:
        raise _already_paired_error(swiss, name, round_)


def _already_paired_error(swiss: Swiss, name: str, round_: int) -> RefusedError:
    code = "already-paired" if round_ == swiss.rounds_paired else ""  # It advises an undo.
    return RefusedError(f"{name} has already been paired in round {round_}", code=code)


def add_player(folder: str, player: Player, rating: int | None, now: datetime) -> str:
    """Enter a player for the remaining rounds, or take back one who withdrew. Return their name."""
    with _lock_swiss(folder) as (tournament, swiss):
        _require_round_left(swiss)
        players = list(tournament.players)
        same_name = (each for each in players if name_key(each.name) == name_key(player.name))
        known = next(same_name, None)
        if known and known.name in tournament.withdrawn:
            player = Player(known.name, player.address or known.address, player.key or known.key)
            players[players.index(known)] = player
        else:
            players.append(player)
        validate_players(players)
        # Create a trial game, to refuse now a player whom no record could hold.
        opponent = next(other for other in players if other != player)
        new_game(_stored_terms(swiss), player, opponent, now)
        withdrawn = tuple(name for name in tournament.withdrawn if name != player.name)
        tournament = tournament._replace(players=players, withdrawn=withdrawn)
        if rating:
            tournament = tournament._replace(ratings={**tournament.ratings, player.name: rating})
        save_tournament(folder, tournament)
    return player.name


@contextmanager
def _lock_swiss(folder: str) -> Iterator[tuple[Tournament, Swiss]]:
    # Check before locking too, because these errors explain more than a failure to lock does.
    _require_swiss(load_tournament(folder))
    with lock_folder(folder):
        tournament = load_tournament(folder)
        yield tournament, _require_swiss(tournament)


def _require_swiss(tournament: Tournament) -> Swiss:
    if tournament.swiss is None:
        raise RefusedError("this is a round robin, whose rounds and players are all paired at once")
    return tournament.swiss


def _require_round_left(swiss: Swiss) -> None:
    if not swiss.rounds_left:
        raise RefusedError(f"the last of this Swiss's {pluralise(swiss.rounds, 'round')} is paired")


def _require_not_withdrawn(tournament: Tournament, name: str) -> None:
    if name in tournament.withdrawn:
        raise RefusedError(f"{name} has withdrawn: `corr tournament add` takes them back")


def _stored_terms(swiss: Swiss, start: datetime | None = None) -> Terms:
    fields: dict[str, Any] = swiss.terms
    return Terms(**fields, start=start)


# FIDE's pairing engine


def _pair_players(
    cards: ScoreCards, swiss: Swiss, players: Collection[str]
) -> tuple[list[Pair], str]:
    """Return the next round's games for some players, top board first, and who has the bye.

    Raise `RefusedError` if gacrux is missing or fails, or if the rules allow no pairing.
    """
    if not players:
        return [], ""
    if find_spec("gacrux") is None:
        raise RefusedError(
            'a Swiss needs the extra "swiss", which is FIDE\'s pairing engine: '
            f"run `pip install {GACRUX_REQUIREMENT}`, "
            f"or with pipx `pipx inject corr-games {GACRUX_REQUIREMENT}`"
        )
    names = {number: name for number, name in enumerate(cards, 1) if name in players}
    absent = [number for number, name in enumerate(cards, 1) if name not in players]
    lines = format_trf("Swiss", cards, swiss.rounds, {}, {})
    report = "".join(f"{line}\n" for line in lines if line.isascii())
    pairs = _run_gacrux(report, swiss.rounds_paired + 1, absent)
    if not pairs:
        raise RefusedError(
            "FIDE's rules allow no pairing for the next round, as too few players are left who "
            "have not met: `corr tournament add` a player, or end the tournament here by setting "
            f'"rounds" to {swiss.rounds_paired} in its {TOURNAMENT_FILE}',
            code="no-pairing",
        )
    # gacrux writes a bye as a pair with player 0.
    if sorted(number for pair in pairs for number in pair if number) != list(names):
        raise RefusedError("gacrux did not give each player one place, so nothing is paired")
    bye = next((names[max(pair)] for pair in pairs if 0 in pair), "")
    return [(names[red], names[blue]) for red, blue in pairs if red and blue], bye


def _run_gacrux(report: str, round_: int, absent_numbers: list[int]) -> list[tuple[int, int]]:
    """Run gacrux on a TRF report. It always exits with 0, so only its output shows a failure."""
    command = [sys.executable, *_GACRUX_ARGUMENTS, *_DUTCH_WITH_RED_ON_TOP]
    command += ["-n", str(round_)]  # By itself, it overlooks a round that has only forfeits.
    if absent_numbers:
        command += ["-u", *map(str, absent_numbers)]
    process = run_program(
        "the pairing engine", command, folder=os.curdir, stdin=report.encode(), is_slow=True
    )
    try:
        answer = json.loads(process.stdout)
        errors = answer["status"]["error"]
        if not errors:
            return [(int(red), int(blue)) for red, blue in answer["pairingResult"]["pairs"]]
        cause = "; ".join(errors)
    except (ValueError, LookupError, TypeError):
        output = (process.stderr or process.stdout).decode(errors="replace").strip()
        last_line = output.rpartition("\n")[2]
        cause = last_line or "it printed nothing"
    raise RefusedError(f"the pairing engine, which must be {GACRUX_REQUIREMENT}, failed: {cause}")
