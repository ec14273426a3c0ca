"""`corr rules`, `hint`, `analyse` and `play`."""

import os
import shlex
import sys
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from datetime import datetime
from functools import partial
from importlib import resources
from typing import Any

import click

from corr.cli import options, output, prompt
from corr.cli.batch import Batch
from corr.cli.options import PATH
from corr.cli.submit import commit_and_report, report_default_opening, save_and_report
from corr.computer import analysis, report
from corr.computer.analysis import TurnAnalysis, analyse_position
from corr.computer.levels import choose_turn
from corr.edit import turns
from corr.edit.actor import Actor, make_comments
from corr.edit.new_game import Terms, new_game
from corr.errors import RefusedError
from corr.home.lookup import find_game_file
from corr.model.game import Game, Player
from corr.render.text import describe_last_move
from corr.rules.catalog import RULES
from corr.rules.position import Position
from corr.storage.paths import RECORD_SUFFIX, STDIN
from corr.storage.read import load_game
from corr.storage.scan import count_cores, map_in_order
from corr.storage.write import create_file, find_free_name
from corr.workflows import delivery_status
from corr_pgx import writer
from corr_pgx.model import SIDES, Command


@click.command()
@click.argument("game", metavar="GAME", type=options.GAME)
def rules(game: str) -> None:
    """Print the rules of phalanx or egalicon.

    \b
    Example:
      corr rules phalanx
    """
    output.echo_document([resources.files("corr.rules").joinpath(f"{game}.txt").read_text("utf-8")])


@click.command()
@options.file
@options.strength
@options.turn
@options.index
@options.now()
def hint(
    file: str, level: str, seed: int | None, turn: int | None, index: int | None, now: datetime
) -> None:
    """Print the turn that the computer would play.

    What it can prove, such as a win or a threat, goes to standard error.

    \b
    Example:
      corr hint game.pgx --level easy
    """
    game = options.load_with_warnings(file, now, index).require_game()
    if turn is not None:
        game = game.first_turns(game.resolve_turn_count(turn))
    position = turns.position_for_next_action(game, Actor(now))
    output.echo(_suggestion(position, level, seed))
    output.echo_err(*report.describe_position_analysis(position, analyse_position(position)))


@click.command()
@options.file
@options.output_format("text", "json")
@click.option(
    "-o", "--output", "out", metavar="OUT", type=PATH, help="Also save a copy, annotated, as .pgx."
)
@options.index
@options.jobs
@options.now()
def analyse(
    file: str, form: str, out: str | None, index: int | None, jobs: int | None, now: datetime
) -> None:
    """Find the turns that decided a game.

    It names each win that was missed, each turn that allowed a win when another did not, and the
    loser's last chance. It says what is proved, and what is only its opinion.

    \b
    Example:
      corr analyse game.pgx -o annotated.pgx
    """
    batch = Batch((file,), now)
    batch.refuse_overwriting_input(out)
    game = options.load_with_warnings(file, now, index).require_game()
    found = analyse_with_progress(game, jobs)
    if out != STDIN and form == "json":
        for judgement in found:
            output.echo_json(report.analysis_to_json(judgement))
    elif out != STDIN:
        output.echo(*report.format_analysis(game, found))
    if out:
        copy = report.annotate_game(game if game.is_over else _as_no_copy(game), found)
        batch.write_document([writer.write_record(copy.to_record())], out)


def _as_no_copy(game: Game) -> Game:
    """With its Id, `receive` could not tell it from the game in play. Signatures cover the Id."""
    tags = {tag: game.tags[tag] for tag in game.tags if tag not in ("Id", "RedKey", "BlueKey")}
    return replace(game, tags=tags, turns=tuple(turn._replace(signature="") for turn in game.turns))


def _suggestion(position: Position, level: str, seed: int | None) -> str:
    return str(choose_turn(position, level, seed)._replace(number=0))


@click.command()
@click.argument("file", type=PATH)
@options.strength
@options.actor(signs=False)
@options.commit
def play(file: str, level: str, seed: int | None, actor: Actor, commit: bool) -> None:
    """Play on against the computer, at a prompt.

    You take the side on turn, or the one that --as names. Each turn is saved as it is played, so
    you can quit and go on later. In place of FILE, phalanx or egalicon starts a new game.

    \b
    Example:
      corr play phalanx --as blue --level easy
    """
    if file.lower() in RULES and not any(map(os.path.isfile, (file, file + RECORD_SUFFIX))):
        file = _new_practice_game(file.lower(), actor)
    file = find_game_file(file, options.current_home(), actor.who)
    document = load_game(file, actor.at).require_document()
    game = document.game
    if game.is_signed:
        raise RefusedError(
            "this game is signed, and the computer has no key: practise in one without"
        )
    if delivery_status.was_played_by_mail(options.current_home(), game):
        raise RefusedError(
            "this game is played by mail, and the computer would move for your opponent"
        )
    human = actor.side(game, turns.position_for_next_action(game, Actor(actor.at)).side)
    suggest = partial(_suggestion, level=level, seed=seed)
    output.show_game(game, actor.at)
    while not game.is_over:
        if game.position.side == human:
            typed, notes = prompt.prompt_for_turn(game, suggest=suggest), make_comments(None)
            if typed is None:
                output.echo(f"The game so far is saved in {file}.")
                return
        else:
            output.echo_err("", "The computer is thinking...")
            typed, notes = (
                str(choose_turn(game.position, level, seed)),
                make_comments(None, Command("computer")),
            )
        now = options.with_current_time(actor).at
        change = partial(turns.play_move, typed=typed, actor=Actor(now), notes=notes)
        document = save_and_report(file, change, now, assign_id=commit, seen=document).after
        game = document.game
        if commit:
            commit_and_report(file, describe_last_move(game), now)
        if notes or game.is_over:
            output.echo("")
            output.show_game(game, now)
    if output.is_interactive():
        _offer_analysis(game, file)


def _offer_analysis(game: Game, file: str) -> None:
    if output.confirm("See what decided it?"):
        output.echo(*report.format_analysis(game, analyse_with_progress(game)))
    else:
        output.echo(f"For that later: {shlex.join(['corr', 'analyse', file])}")


def _new_practice_game(game: str, actor: Actor) -> str:
    who = actor.who if isinstance(actor.who, str) else ""
    seats = [Player(who if who.lower() not in ("", *SIDES) else "You"), Player("Computer")]
    red, blue = reversed(seats) if who.lower() == "blue" else seats
    terms = Terms(game, event="Practice")
    document = new_game(terms, red, blue, actor.at)
    file = find_free_name(f"practice-{game}{RECORD_SUFFIX}")
    create_file(file, document.source.to_utf8())
    output.echo_err(f"A new game, saved as {file}.")
    report_default_opening(document.game.rules, terms)
    return file


def analyse_with_progress(game: Game, jobs: int | None = None) -> list[TurnAnalysis]:
    count, hidden = min(jobs or count_cores(), len(game.positions)), not sys.stderr.isatty()
    steps = len(game.positions) + len(game.turns)
    with click.progressbar(length=steps, label="Analysing", file=sys.stderr, hidden=hidden) as bar:

        def mapper(work: Callable[[Any], Any], items: Iterable[Any]) -> Iterator[Any]:
            for result in map_in_order(work, items, count) if count > 1 else map(work, items):
                bar.update(1)
                yield result

        return analysis.analyse_game(game, mapper)
