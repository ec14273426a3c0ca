"""`corr undo` and `corr tag`."""

from functools import partial

import click

from corr.cli import options, output, submit
from corr.edit import saying, turns
from corr.edit.actor import Actor
from corr.edit.tags import set_tag, tag_name
from corr.errors import InvalidError, RefusedError
from corr.render import text
from corr.storage import read, write
from corr.workflows.send_options import Post
from corr_pgx import writer
from corr_pgx.model import words_of


@click.command()
@options.file
@options.actor(signs=False)
@options.commit
def undo(file: str, actor: Actor, commit: bool) -> None:
    """Take back the last turn or ending.

    This is for what you have not yet sent or pushed. After that, your opponent must agree, with
    `corr receive --takeback`. It also takes back a last act that is the record's only error.

    \b
    Example:
      corr undo game.pgx
    """
    try:
        update = submit.save(file, partial(turns.undo, actor=actor), actor.at, leaving=commit)
    except InvalidError as error:
        if (mended := write.undo_faulty_act(file, actor.at)) is None:
            raise
        document, act = mended
        output.say(
            f"Took back: {act}", f"It was the record's only error: {error.problems[0].message}.", ""
        )
        output.show_game(document.game, actor.at)
        if commit:
            submit.commit(file, "Take back an invalid act", actor.at)
        return
    before, game = update.before.game, update.after.game
    # All of it is printed, since its comments and variations are now nowhere else.
    if before.ending:
        said = words_of(before.ending.comments)
        kind = f" ({before.ending.kind})" if before.ending.side else ""
        undone = text.ending(before) + kind + (f' "{said}"' if said else "")
    else:
        undone = writer.write_turn(before.turns[-1]._replace(signature=""))
    output.say(f"Took back: {undone}", "")
    output.show_game(game, actor.at)
    submit.note_if_sent(file, before)
    if commit:
        submit.commit(file, f"Take back {text.last_act(before)}", actor.at)
        output.remark(
            "note: an audit faults a commit that only takes back, unless a director makes it."
        )


@click.command()
@options.file
@click.argument("name")
@click.argument("value", required=False)
@options.index
@options.actor(signs=False)
@options.commit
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
        game = read.load(file, actor.at, index).require_game()
        name, tags = tag_name(game, name), game.to_record().tags
        if name not in tags:
            raise RefusedError(f"{file} has no {name} tag")
        output.say(tags[name])
        return
    if index:
        raise click.UsageError(
            "--index is for reading a tag: a game that changes has a file of its own."
        )
    change = partial(set_tag, name=name, value=value, actor=actor)
    done = submit.save(file, change, actor.at, leaving=commit)
    name = tag_name(done.after.game, name)
    now_reads = done.after.game.tags.get(name)
    output.say(f"{name} is not set." if now_reads is None else writer.write_tag(name, now_reads))
    if commit and done.changed:
        submit.commit(file, f"Set {name}", actor.at)


@click.command()
@options.file
@click.argument("words", metavar="TEXT", nargs=-1, required=True)
@options.actor(signs=False)
@options.commit
@options.send
def say(
    file: str, words: tuple[str, ...], actor: Actor, commit: bool, send: bool, post: Post
) -> None:
    """Add words to a game, without a move.

    They become a comment under your name. With no --as or settings, that is the side on turn.

    \b
    Example:
      corr say game.pgx "I am away until Monday." --send
    """
    game = read.load(file, actor.at).require_game()
    side = actor.side(game, game.position.side)
    done = submit.submit(
        file,
        partial(saying.say, words=" ".join(words), side=side),
        actor._replace(who=side),
        commit=commit,
        post=post if send else None,
        subject=lambda game: f"A comment by {game.name_of(side)}",
        is_quiet=True,
    )
    output.remark(f"Added to {file}, as the words of {game.name_of(side)}.")
    submit.exit_unless_whole(done)
