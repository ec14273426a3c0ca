"""`corr tournament result` and `collect`: entering results, scoresheets and finished records."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from functools import partial
from typing import Final, NamedTuple

import click

from corr.cli import options, output, questions
from corr.cli.commands.tournament import shared
from corr.cli.mail_descriptions import describe_merge, describe_new_state
from corr.cli.options import PATH, expand_paths
from corr.cli.save_report import commit_and_report, report_encoding_change
from corr.edit import endings
from corr.errors import CorrError, InvalidError, RefusedError
from corr.exchange.reconcile import ConflictError, MergeResult
from corr.mail.local import has_headers, read_mailbox
from corr.model.identity import unaccented_name_key
from corr.render.text import describe_last_move
from corr.storage.read import load_game
from corr.storage.write import GameUpdate, change_game
from corr.system import quote_command
from corr.tournament import director
from corr.tournament.model import Pairing, Tournament, load_tournament
from corr.tournament.scoresheet import ScoresheetError, enter_record
from corr.verify.document import Document
from corr_pgx.model import (
    BOTH_LOSE,
    DRAW,
    IN_PLAY,
    OTHER_SIDE,
    SIDES,
    WIN_RESULT,
    WINNER,
    Termination,
)
from corr_pgx.source import Source
from corr_pgx.splitter import split_bytes
from corr_pgx.text import parse_result

_DRAW_WORDS: Final = ("draw", "=", "1/2", "½", "0.5")
_HELP: Final = (
    "Type 1-0 if the first player won, 0-1 if the second did, or draw. The winner's name does "
    "too. If somebody did not come, add forfeit, as in 1-0 forfeit. 0-0 is for neither coming."
)


class _Score(NamedTuple):
    result: str
    is_forfeit: bool

    def describe(self, pairing: Pairing) -> str:
        if self.result == DRAW:
            return f"{DRAW}, a draw"
        winner = WINNER.get(self.result)
        verdict = f"{pairing.name_of(winner)} wins" if winner else "both lose"
        return f"{self.result}, {verdict}{' by forfeit' if self.is_forfeit else ''}"


class _PairedGame(NamedTuple):
    pairing: Pairing
    record: Document

    @property
    def score(self) -> _Score | None:
        game = self.record.game
        if not game.is_over:
            return None
        return _Score(game.result, game.termination is Termination.FORFEIT)


@click.command()
@shared.directory_argument
@click.argument("who", metavar="[PLAYER", required=False)
@click.argument(
    "outcome",
    metavar="win|loss|draw]",
    required=False,
    type=click.Choice(["win", "loss", "draw"], case_sensitive=False),
)
@click.option(
    "--round",
    "round_",
    metavar="N",
    type=click.IntRange(1),
    help="The round, if the player has several games to choose from.",
)
@click.option("--forfeit", is_flag=True, help="The loser did not play.")
@click.option("--replace", is_flag=True, help="Correct a result. The game keeps its date.")
@options.now()
@options.commit
def result(
    directory: str,
    who: str | None,
    outcome: str | None,
    round_: int | None,
    forfeit: bool,
    replace: bool,
    now: datetime,
    commit: bool,
) -> None:
    """Enter the result of a game that was played in person.

    PLAYER may be any part of a name that fits only one, in any case and without accents. With
    only DIR, it asks about each open game. The moves can be collected later.

    \b
    Example:
      corr tournament result open Ann win
    """
    if replace and not who:
        raise click.UsageError("--replace needs a PLAYER, and win, loss or draw.")
    if who is not None and outcome is None:
        raise click.UsageError("After the player, say win, loss or draw.")
    if forfeit and outcome not in ("win", "loss"):
        raise click.UsageError("--forfeit goes with a player's win or loss.")
    if not who and not output.is_interactive():
        raise click.UsageError("Without a terminal, name a PLAYER and win, loss or draw.")
    tournament = load_tournament(directory)
    records = director.load_records(directory, tournament, now)
    pairings = [pairing for pairing in tournament.pairings if round_ in (None, pairing.round)]
    if round_ and not pairings:
        raise RefusedError(f"round {round_} has not been paired")
    name = tournament.find_player(who).name if who else ""
    games = [
        _PairedGame(pairing, director.require_valid_record(records, pairing))
        for pairing in pairings
        if not name or pairing.side_of(name)
    ]
    if name and outcome:
        paired = _choose_game(name, games, is_correction=replace)
        score = _Score(_to_result(paired.pairing, name, outcome), forfeit)
        if paired.score and paired.score != score and not replace:
            command = ["corr", "tournament", "result", directory, name, outcome]
            if forfeit:
                command.append("--forfeit")
            command += ["--round", str(paired.pairing.round), "--replace"]
            raise RefusedError(
                f"{paired.pairing} already has a result: {paired.score.describe(paired.pairing)}. "
                f"To correct that, run: {quote_command(*command)}"
            )
        _enter_score(paired, score, now, commit=commit)
    else:
        _ask_for_results([paired for paired in games if not paired.score], now, commit=commit)
    _advise_after_results(directory, tournament, now)


def _choose_game(name: str, games: Sequence[_PairedGame], *, is_correction: bool) -> _PairedGame:
    """Return the only finished game to correct, or else the only open one, or else the last."""
    if not games:
        raise RefusedError(f"{name} has no game to enter a result for")
    fitting = [paired for paired in games if paired.record.game.is_over == is_correction]
    if len(fitting) > 1:
        state = "finished" if is_correction else "open"
        headline = f"{name} has {len(fitting)} {state} games, so say which with --round:"
        raise RefusedError("\n  ".join([headline, *(str(paired.pairing) for paired in fitting)]))
    if is_correction and not fitting:
        raise RefusedError(f"{name} has no result to replace: leave out --replace")
    return fitting[0] if fitting else games[-1]


def _to_result(pairing: Pairing, name: str, outcome: str) -> str:
    side = pairing.side_of(name)
    assert side
    if outcome == "draw":
        return DRAW
    return WIN_RESULT[side if outcome == "win" else OTHER_SIDE[side]]


def _enter_score(paired: _PairedGame, score: _Score, now: datetime, *, commit: bool) -> None:
    """Save a result, in place of any that the game had when it was read."""
    pairing, record = paired
    described = score.describe(pairing)
    if paired.score == score:
        output.echo(f"Already entered, in {pairing}: {described}.")
        return
    if paired.score:
        end_game = partial(endings.correct_result, result=score.result)
        described += f", in place of {paired.score.describe(pairing)}"
    else:
        end_game = partial(endings.record_result, result=score.result, at=now)
    update = change_game(record.file, partial(end_game, is_forfeit=score.is_forfeit), now)
    report_encoding_change(update)
    output.echo(f"Round {pairing.round}, {pairing.red} v {pairing.blue}: {described}.")
    if commit:
        commit_and_report(record.file, describe_last_move(update.after.game), now)


def _ask_for_results(open_games: Sequence[_PairedGame], now: datetime, *, commit: bool) -> None:
    if not open_games:
        output.echo("No game is open.")
        return
    output.echo("Type 1-0, 0-1, draw, or the winner's name. Enter skips a game; help says more.")
    with suppress(questions.QuitError):
        for paired in open_games:
            with suppress(questions.SkipError):
                _enter_score(paired, _ask_for_score(paired.pairing), now, commit=commit)


def _ask_for_score(pairing: Pairing) -> _Score:
    while True:
        answer = questions.ask(f"Round {pairing.round}, {pairing.red} v {pairing.blue}? ", _HELP)
        if not answer:
            raise questions.SkipError
        if score := _parse_score(answer, pairing):
            return score
        output.echo(_HELP)


def _parse_score(answer: str, pairing: Pairing) -> _Score | None:
    """Read a result or a winner's name, perhaps followed by "forfeit". None if it is unclear."""
    typed = unaccented_name_key(answer)
    is_forfeit = typed.endswith("forfeit")
    typed = typed.removesuffix("forfeit").strip(" ,")
    result = parse_result(answer) or parse_result(typed)
    if answer.lower() in _DRAW_WORDS or result == DRAW:
        return None if is_forfeit else _Score(DRAW, is_forfeit=False)
    if result and result != IN_PLAY:
        return _Score(result, is_forfeit or result == BOTH_LOSE)
    names = {side: unaccented_name_key(pairing.name_of(side)) for side in SIDES}
    winners = [side for side in SIDES if typed == names[side]]
    # One letter or digit is more likely a slip, or a score, than a name.
    if not winners and len(typed) > 1:
        winners = [side for side in SIDES if typed in names[side]]
    if len(winners) != 1:
        return None
    return _Score(WIN_RESULT[winners[0]], is_forfeit)


def _advise_after_results(directory: str, tournament: Tournament, now: datetime) -> None:
    """Say what comes next, once every game has its result."""
    records = director.load_records(directory, tournament, now)
    if len(records) < len(tournament.pairings):
        command = quote_command("corr", "tournament", "check", directory)
        output.echo_err(f"warning: not every game has a valid record. To see why: {command}")
        return
    if not all(record.game.is_over for record in records.values()):
        return
    if tournament.swiss and tournament.swiss.rounds_left:
        shared.advise_pairing(directory, tournament)
    else:
        command = quote_command("corr", "standings", directory)
        output.echo_err(f"Every game is over. For the final table: {command}")


@click.command()
@shared.directory_argument
@click.argument("files", metavar="FILE...", nargs=-1, type=PATH, callback=expand_paths)
@click.option("--takeback", is_flag=True, help="Let a FILE replace a last, unanswered turn.")
@click.option(
    "--take",
    metavar="RECORD",
    multiple=True,
    type=PATH,
    help="Put a FILE's moves and result in place of this record's own.",
)
@options.commit
@options.now()
def collect(
    directory: str,
    files: tuple[str, ...],
    takeback: bool,
    take: tuple[str, ...],
    commit: bool,
    now: datetime,
) -> None:
    """Enter scoresheets or finished records, and check the games.

    A record with no Id, as typed from a scoresheet, fills the game that has its round and players.
    A game that was not paired here is never saved.

    \b
    Example:
      corr tournament collect league sheet.pgx
    """
    load_tournament(directory)
    if not files:
        raise RefusedError("name the records to enter: it reads no mailbox", code="by-hand")
    replaces = {load_game(file, now).require_game().identity.id for file in take}
    for source in _read_records(files):
        try:
            update, merged = enter_record(
                directory, source, now, replaces=replaces, takeback=takeback
            )
            _report_update(update, merged)
            if commit and update.changed:
                commit_and_report(update.after.file, describe_last_move(merged.game), now)
        except CorrError as error:
            _report_refusal(error, source, directory)
    shared.print_check(directory, now)


def _read_records(files: tuple[str, ...]) -> Iterator[Source]:
    for file in files:
        for raw in read_mailbox(file, output.report_failure):
            if raw.in_mailbox or has_headers(raw.data):
                output.report_failure(
                    RefusedError(f"{file} is mail, and not a record", code="by-hand")
                )
                break
            sources = list(split_bytes(raw.data, raw.origin))
            if not sources:
                output.report_failure(RefusedError(f"{raw.origin} holds no record"))
            yield from sources


def _report_update(update: GameUpdate, merged: MergeResult) -> None:
    lines = describe_merge(merged) + describe_new_state(update.before.game, merged.game)
    first, *others = lines or ["No new turn: you already have all that this holds."]
    output.echo(f"{update.after.file}: {first}", *others)
    report_encoding_change(update)


def _report_refusal(error: CorrError, source: Source, directory: str) -> None:
    if not isinstance(error, InvalidError):
        output.echo_err(f"{source.file} is not entered.")
    output.report_failure(error)
    if isinstance(error, ScoresheetError):
        repair = ["corr", "repair", source.file, "--tournament", directory]
        output.echo_err("To correct it:", f"  {quote_command(*repair)}")
    elif isinstance(error, ConflictError) and "path" in error.data:
        collect = ["corr", "tournament", "collect", directory, source.file]
        take = [*collect, "--take", error.data["path"]]
        output.echo_err("To take its line in place of the record's:", f"  {quote_command(*take)}")
