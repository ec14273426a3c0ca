"""`corr undo`, `tag`, `say` and `pause`: changing a record without playing a turn."""

from datetime import datetime
from functools import partial

import click

from corr.cli import mail_options, options, output
from corr.cli.save_report import commit_and_report
from corr.cli.submit import (
    remind_to_send,
    save_and_report,
    submit_and_report,
    submit_by_usual_route,
    submit_pause,
    warn_if_already_sent,
)
from corr.edit import turns
from corr.edit.actor import Actor, add_comment
from corr.edit.tags import canonical_tag_name, set_tag
from corr.errors import CorrError, InvalidError, RefusedError
from corr.model.game import Game
from corr.model.identity import name_key
from corr.model.players import address_key, is_directed
from corr.player.games import PlayerGame, list_player_games, require_games_folder
from corr.render.text import describe_ending, describe_last_move
from corr.settings.home import SendOptions
from corr.storage.read import load_game
from corr.storage.write import undo_invalid_move
from corr_pgx import writer
from corr_pgx.model import OTHER_SIDE, join_comment_text


@click.command()
@options.file
@options.actor(signs=False)
@options.commit
@options.annotations
def undo(file: str, actor: Actor, commit: bool) -> None:
    """Take back the last turn or ending.

    This is for what you have not yet sent or pushed. After that, your opponent must agree, with
    `corr receive --takeback`. It also takes back a last move that is the record's only error.

    \b
    Example:
      corr undo game.pgx
    """
    change = partial(turns.undo_last_move, actor=actor)
    try:
        update = save_and_report(file, change, actor.at, assign_id=commit)
    except InvalidError as error:
        repaired = undo_invalid_move(file, actor.at)
        if repaired is None:
            raise
        document, removed_move = repaired
        output.echo(
            f"Took back: {removed_move}",
            f"It was the record's only error: {error.problems[0].message}.",
            "",
        )
        output.show_game(document.game, actor.at, who=actor.who)
        if commit:
            commit_and_report(file, "Take back an invalid move", actor.at)
        return

    before = update.before.game
    output.echo(f"Took back: {_format_last_move_in_full(before)}", "")
    output.show_game(update.after.game, actor.at, who=actor.who)
    warn_if_already_sent(file, before)
    if commit:
        commit_and_report(file, f"Take back {describe_last_move(before)}", actor.at)
        output.echo_err(
            "note: an audit faults a commit that only takes back, unless a director makes it."
        )


def _format_last_move_in_full(game: Game) -> str:
    """Return the last turn or ending with its annotations, which an undo leaves nowhere else."""
    ending = game.ending
    if not ending:
        return writer.write_turn(game.turns[-1]._replace(signature=""))
    text = describe_ending(game)
    if ending.side:
        text += f" ({ending.kind})"
    if comment := join_comment_text(ending.comments):
        text += f' "{comment}"'
    return text


@click.command()
@options.file
@click.argument("name")
@click.argument("value", required=False)
@options.index
@options.actor(signs=False)
@options.commit
@options.annotations
def tag(
    file: str, name: str, value: str | None, index: int | None, actor: Actor, commit: bool
) -> None:
    """Read or set a tag, such as your address.

    An empty VALUE removes the tag. The game's identity (its Id, position, players' names, clock
    and keys) is fixed once a turn is played.

    \b
    Example:
      corr tag game.pgx RedEmail ann@example.net
    """
    if value is None:
        game = load_game(file, actor.at, index).require_game()
        name = canonical_tag_name(game, name)
        tags = game.to_record().tags
        if name not in tags:
            raise RefusedError(f"{file} has no {name} tag")
        output.echo(tags[name])
        return

    if index:
        raise click.UsageError(
            "--index is for reading a tag: a game that changes has a file of its own."
        )
    change = partial(set_tag, name=name, value=value, actor=actor)
    update = save_and_report(file, change, actor.at, assign_id=commit)
    name = canonical_tag_name(update.after.game, name)
    saved_value = update.after.game.tags.get(name)
    if saved_value is None:
        output.echo(f"{name} is not set.")
    else:
        output.echo(writer.write_tag(name, saved_value))
    if commit and update.changed:
        commit_and_report(file, f"Set {name}", actor.at)


@click.command()
@click.argument("words", metavar="[FILE] TEXT", nargs=-1, required=True)
@click.option("--all", "to_all", is_flag=True, help="Send it to every opponent, and name no FILE.")
@options.actor(signs=False)
@options.commit
@options.send
def say(
    words: tuple[str, ...],
    to_all: bool,
    actor: Actor,
    commit: bool,
    send: bool,
    send_options: SendOptions,
) -> None:
    """Add a message to a game, without a move.

    It becomes a comment under your name. If corr cannot tell who you are, that is the side on turn.

    \b
    Example:
      corr say game.pgx "I am away until Monday." --send
    """
    if to_all:
        _say_to_all(" ".join(words), actor, send_options)
        return
    if len(words) < 2:
        raise click.UsageError("Give a game and then the text, or --all and the text.")
    file = options.find_game(words[0], actor.who)
    actor = options.with_git_user(actor, file)
    words = words[1:]
    game = load_game(file, actor.at).require_game()
    side = actor.side(game, game.position.side)
    submission = submit_and_report(
        file,
        partial(add_comment, words=" ".join(words), side=side),
        actor._replace(who=side),
        commit=commit,
        send_options=send_options if send else None,
        subject=lambda game: f"A comment by {game.name_of(side)}",
        is_quiet=True,
    )
    output.echo_err(f"Added to {file}, as the words of {game.name_of(side)}.")
    if not (send or submission.has_failed_commit):
        remind_to_send(file, submission.update.after.game, actor.at, side, is_committed=commit)


@click.command()
@options.file
@options.until
@options.actor(signs=False)
def pause(file: str, until: datetime, actor: Actor) -> None:
    """Give your opponent time, as for a holiday, and tell them.

    Their clock stands still from now until DATE. A pause cannot be taken back.

    \b
    Example:
      corr pause game.pgx --until 2027-08-15
    """
    game = load_game(file, actor.at).require_game()
    if is_directed(game):
        raise RefusedError(
            "in a tournament only the director pauses a clock", code="director-pauses"
        )
    if game.is_over or not game.identity.time_control:
        raise RefusedError(f"no clock is running in {file}")
    if until <= actor.at:
        raise click.BadParameter("that time has passed", param_hint="--until")
    send_options = mail_options.resolve_send_options(options.current_home())
    submit_pause(file, game, until, actor, send_options)


def _say_to_all(text: str, actor: Actor, send_options: SendOptions) -> None:
    """Add a comment to one running game against each opponent, and send it."""
    home = options.require_home(with_games=True)
    require_games_folder(home)
    if send_options.recipient:
        raise click.UsageError("--all writes to each opponent's own address, so it takes no --to.")
    by_opponent: dict[tuple[str, str], PlayerGame] = {}
    games = list_player_games(home.settings.games, home, actor.who, actor.at, output.report_failure)
    # A game with an unsent move is the last choice, since its mail would send that move too.
    for entry in sorted(games, key=lambda entry: entry.delivery.unsent):
        opponent = entry.game.player(OTHER_SIDE[entry.side])
        can_reach = opponent.address or entry.delivery.in_git or entry.delivery.by_mail
        if can_reach and not entry.game.is_over:
            by_opponent.setdefault((name_key(opponent.name), address_key(opponent.address)), entry)

    for entry in by_opponent.values():
        name = entry.game.name_of(OTHER_SIDE[entry.side])
        try:
            if entry.delivery.unsent:
                raise RefusedError(
                    f"nothing is written to {name}, since your move in {entry.file} is not sent"
                )
            output.echo_err(f"{entry.file}: to {name}")
            change = partial(add_comment, words=text, side=entry.side)
            speaker = actor._replace(who=entry.side)
            submit_by_usual_route(entry.file, change, speaker, send_options)
        except CorrError as error:
            output.report_failure(error)
    if not by_opponent:
        output.echo("You have no opponent to write to.")
