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

from corr.cli import options, output, prompt, submit
from corr.cli.batch import Batch
from corr.cli.options import PATH
from corr.computer import analysis, commentary
from corr.computer.analysis import Judgement, outlook
from corr.computer.levels import choose_turn
from corr.edit import turns
from corr.edit.actor import Actor, comments
from corr.edit.new import Terms, new_game
from corr.errors import RefusedError
from corr.home import lookup
from corr.model.game import Game, Player
from corr.render import text
from corr.rules.catalog import RULES
from corr.rules.position import Position
from corr.storage import read, scan, write
from corr.storage.paths import STDIN, SUFFIX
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
    output.say_document([resources.files("corr.rules").joinpath(f"{game}.txt").read_text("utf-8")])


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
    game = options.load(file, now, index).require_game()
    if turn is not None:
        game = game.first_turns(game.turn_count(turn))
    position = turns.position_to_act(game, Actor(now))
    output.say(_suggestion(position, level, seed))
    output.remark(*commentary.of_outlook(position, outlook(position)))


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
    batch.protect_inputs(out)
    game = options.load(file, now, index).require_game()
    found = analyse_with_progress(game, jobs)
    if out != STDIN and form == "json":
        for judgement in found:
            output.say_json(commentary.as_json(judgement))
    elif out != STDIN:
        output.say(*commentary.as_text(game, found))
    if out:
        copy = commentary.annotated(game if game.is_over else _as_no_copy(game), found)
        batch.publish([writer.write(copy.to_record())], out)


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
    if file.lower() in RULES and not any(map(os.path.isfile, (file, file + SUFFIX))):
        file = _new_practice_game(file.lower(), actor)
    file = lookup.game_file(file, options.desk(), actor.who)
    document = read.load(file, actor.at).require_document()
    game = document.game
    if game.is_signed:
        raise RefusedError(
            "this game is signed, and the computer has no key: practise in one without"
        )
    if delivery_status.is_by_mail(options.desk(), game):
        raise RefusedError(
            "this game is played by mail, and the computer would move for your opponent"
        )
    human = actor.side(game, turns.position_to_act(game, Actor(actor.at)).side)
    suggest = partial(_suggestion, level=level, seed=seed)
    output.show_game(game, actor.at)
    while not game.is_over:
        if game.position.side == human:
            typed, notes = prompt.compose(game, suggest=suggest), comments(None)
            if typed is None:
                output.say(f"The game so far is saved in {file}.")
                return
        else:
            output.remark("", "The computer is thinking...")
            typed, notes = (
                str(choose_turn(game.position, level, seed)),
                comments(None, Command("computer")),
            )
        now = options.after_thinking(actor).at
        change = partial(turns.move, typed=typed, actor=Actor(now), notes=notes)
        document = submit.save(file, change, now, leaving=commit, seen=document).after
        game = document.game
        if commit:
            submit.commit(file, text.last_act(game), now)
        if notes or game.is_over:
            output.say("")
            output.show_game(game, now)
    if output.is_interactive():
        _offer_analysis(game, file)


def _offer_analysis(game: Game, file: str) -> None:
    if output.is_yes("See what decided it?"):
        output.say(*commentary.as_text(game, analyse_with_progress(game)))
    else:
        output.say(f"For that later: {shlex.join(['corr', 'analyse', file])}")


def _new_practice_game(game: str, actor: Actor) -> str:
    who = actor.who if isinstance(actor.who, str) else ""
    seats = [Player(who if who.lower() not in ("", *SIDES) else "You"), Player("Computer")]
    red, blue = reversed(seats) if who.lower() == "blue" else seats
    terms = Terms(game, event="Practice")
    document = new_game(terms, red, blue, actor.at)
    file = write.free_name(f"practice-{game}{SUFFIX}")
    write.create(file, document.source.to_utf8())
    output.remark(f"A new game, saved as {file}.")
    submit.note_opening(document.game.rules, terms)
    return file


def analyse_with_progress(game: Game, jobs: int | None = None) -> list[Judgement]:
    count, hidden = min(jobs or scan.cores(), len(game.positions)), not sys.stderr.isatty()
    steps = len(game.positions) + len(game.turns)
    with click.progressbar(length=steps, label="Analysing", file=sys.stderr, hidden=hidden) as bar:

        def mapper(work: Callable[[Any], Any], items: Iterable[Any]) -> Iterator[Any]:
            for result in scan.map_in_order(work, items, count) if count > 1 else map(work, items):
                bar.update(1)
                yield result

        return analysis.analyse(game, mapper)
