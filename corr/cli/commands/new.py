"""`corr new` and `corr invite`: starting a game."""

import os
from datetime import datetime
from functools import partial
from typing import Final

import click

from corr.cli import mail_options, options, output
from corr.cli.move_prompt import MovePrompt
from corr.cli.options import PATH
from corr.cli.questions import QuitError, SkipError
from corr.cli.save_report import commit_and_report
from corr.cli.submit import (
    read_typed_turn,
    report_default_opening,
    submit_and_report,
)
from corr.edit import turns
from corr.edit.actor import Actor, add_comment, make_comments
from corr.edit.new_game import Terms, new_game
from corr.errors import RefusedError
from corr.model import players
from corr.model.game import Game, Player
from corr.model.players import parse_player
from corr.player.games import get_delivery
from corr.player.lookup import find_latest_game_file, find_opponent
from corr.player.submit import no_change
from corr.render.text import game_title, make_example_turn
from corr.settings.home import SendOptions
from corr.storage.index import GameIndex
from corr.storage.paths import RECORD_SUFFIX, is_record_name
from corr.storage.read import read_public_key
from corr.storage.write import create_file
from corr_pgx.model import OTHER_SIDE, SIDES, Side

_round_option: Final = click.option(
    "--round", metavar="TEXT", help="The round, in a match or tournament."
)
_key_options: Final = options.combine(
    click.option("--red-key", metavar="PUB", type=PATH, help="Red's public SSH key file."),
    click.option("--blue-key", metavar="PUB", type=PATH, help="Blue's public SSH key file."),
)


@click.command()
@click.argument("file", type=PATH)
@click.argument("game", metavar="GAME", type=options.GAME)
@click.option("--red", metavar="PLAYER", default="", help='Who moves first: "Name <address>".')
@click.option("--blue", metavar="PLAYER", default="", help="Who moves second.")
@_round_option
@options.terms
@_key_options
@options.now()
@options.commit
def new(
    file: str,
    red: str,
    blue: str,
    terms: Terms,
    red_key: str | None,
    blue_key: str | None,
    now: datetime,
    commit: bool,
) -> None:
    """Start a game of phalanx or egalicon in a new file.

    An existing file is never overwritten. With both keys, every turn must be signed.

    \b
    Example:
      corr new game.pgx phalanx --red "Ann <ann@example.org>" --blue Bob
    """
    red_player, blue_player = _attach_keys(parse_player(red), parse_player(blue), red_key, blue_key)
    document = new_game(terms, red_player, blue_player, now)
    game = document.game
    create_file(file, document.source.to_utf8())
    output.show_game(game, now)
    report_default_opening(game.rules, terms)
    if not is_record_name(file):
        output.echo_err(
            f"note: {file} does not end in {RECORD_SUFFIX}, so `corr status` will not list it, "
            "nor `corr receive` find it."
        )
    if commit:
        commit_and_report(file, f"Start {game_title(game)}", now)


@click.command()
@click.argument("words", metavar="WHO GAME", nargs=-1)
@click.option(
    "--rematch", metavar="GAME", help="Play this game's opponent again, with the colours swapped."
)
@click.option(
    "--side",
    type=click.Choice(SIDES, case_sensitive=False),
    help="Your side. Default: red, which moves first.",
)
@_round_option
@click.option("--move", "turn", metavar="TURN", help="Your first turn, to go in the same mail.")
@options.comment
@options.terms
@_key_options
@options.signing_key
@options.now()
@options.commit
@options.send_options
def invite(
    words: tuple[str, ...],
    rematch: str | None,
    side: Side | None,
    turn: str | None,
    comment: str | None,
    terms: Terms,
    red_key: str | None,
    blue_key: str | None,
    key: str | None,
    now: datetime,
    commit: bool,
    send_options: SendOptions,
) -> None:
    """Start a game in your games folder, and mail it.

    WHO is "Name <address>", or the name of an earlier opponent. GAME is phalanx or egalicon. If
    you move first, a terminal asks for your turn before anything is sent.

    \b
    Example:
      corr invite "Bob <bob@example.org>" phalanx --time-control 3d
    """
    home = options.require_home(with_games=True)
    is_new_pairing = not rematch and len(words) == 2
    is_rematch = rematch and not words and not side
    if not (is_new_pairing or is_rematch):
        raise click.UsageError(
            'Give WHO and GAME, as in "Bob <bob@example.org>" phalanx; or --rematch alone.'
        )
    if not (home.owner and home.owner.address):
        raise RefusedError("this needs your address: set it with `corr config address ADDRESS`")
    mail_options.check_smtp_url(send_options)

    folder = home.settings.games
    stays_in_git = False
    if rematch:
        old_file = options.resolve_name(partial(find_latest_game_file, home=home), rematch)
        old_game = options.load_with_warnings(old_file, now).require_game()
        old_side = players.side_of(old_game, home.owner)
        if players.is_behind_referee(old_game.tags, OTHER_SIDE[old_side]):
            raise RefusedError(
                "that game has the referee's address for your opponent: "
                'invite them as "Name <address>"'
            )
        delivery = get_delivery(home, old_file, old_game, old_side)
        stays_in_git = delivery.in_git and not delivery.by_mail
        if stays_in_git:
            folder = os.path.dirname(old_file) or os.curdir
        side = OTHER_SIDE[old_side]
        terms = terms.as_rematch_of(old_game)
        by_side = {OTHER_SIDE[each]: old_game.player(each) for each in SIDES}
        if not stays_in_git:
            by_side[side] = by_side[side]._replace(address=home.owner.address)
    else:
        opponent, kind = words
        side = side or "red"
        terms = terms._replace(game=kind)
        invited = options.resolve_name(partial(find_opponent, home=home), opponent)
        by_side = {side: home.owner, OTHER_SIDE[side]: invited}
    red, blue = _attach_keys(by_side["red"], by_side["blue"], red_key, blue_key)
    actor = options.make_actor(now, side, key)
    game = new_game(terms, red, blue, now).game
    prompt = MovePrompt(game, "", actor, comment=comment)
    if turn is None and game.is_turn_of(side) and output.is_interactive():
        game = _ask_for_first_turn(prompt, actor)
        actor = options.with_current_time(actor)
    else:
        game = _begin_game(game, actor, turn, comment)

    file = GameIndex(folder).add(game)
    assert file, "its Id is new"
    output.echo_err(f"Saved the game as {file}.")
    submit_and_report(
        file,
        no_change,
        actor,
        commit=commit or stays_in_git,
        send_options=None if stays_in_git else send_options,
        subject=lambda game: f"Start {game_title(game)}",
    )
    report_default_opening(game.rules, terms)
    if stays_in_git:
        output.echo_err("Like the last game, it is played in git: `corr sync` pushes it.")
    if game.is_turn_of(side):
        output.echo_err("You move first: `corr next` takes your turn.")
    else:
        prompt.save_conditional_lines(file)


def _begin_game(game: Game, actor: Actor, turn: str | None, comment: str | None) -> Game:
    """Return a new game with the inviter's first turn and comment, if they have any."""
    side = actor.side(game, game.position.side)
    notes = make_comments(comment)
    if turn is None:
        return add_comment(game, comment, side) if comment and notes else game
    if not game.is_turn_of(side):
        raise click.UsageError("Your opponent moves first, so there is no --move to make.")
    typed, offer = read_typed_turn(turn, lambda: game)
    return turns.play_turn(game, typed, actor, notes, offer=offer)


def _ask_for_first_turn(prompt: MovePrompt, actor: Actor) -> Game:
    """Return the game with the turn that the user types, or after `skip` with only their words."""
    game = prompt.game
    output.show_game(game, actor.at, who=actor.who)
    example = make_example_turn(game.position)
    output.echo(f"Your first turn, such as {example}. To invite now and move later, type skip.")
    try:
        return prompt.ask()(game)
    except SkipError:
        return _begin_game(game, actor, None, prompt.comment)
    except QuitError:
        raise RefusedError("no game was started, and nothing was sent") from None


def _attach_keys(
    red: Player, blue: Player, red_key: str | None, blue_key: str | None
) -> tuple[Player, Player]:
    if red_key and blue_key:
        red = red._replace(key=read_public_key(red_key))
        blue = blue._replace(key=read_public_key(blue_key))
    elif red_key or blue_key:
        raise click.UsageError("A signed game needs both --red-key and --blue-key.")
    return red, blue
