"""Who said what. A comment is by the player whose act it follows, unless it has `[%by SIDE]`."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Final, NamedTuple, TypeVar, cast

from corr.model.game import Game
from corr_pgx.model import SIDES, Command, Comment, Side, Turn, Variation, join_comment_text

AUTHOR_COMMAND: Final = "by"

_Note = TypeVar("_Note", bound=Comment | Variation)
# A comment added to an earlier turn must not stamp, sign or relabel it.
_OWNERS_COMMANDS: Final = frozenset({"at", "end", "draw", "sig", "computer"})


class AuthoredComment(NamedTuple):
    """A comment, its author if that is known, and where it stands."""

    comment: Comment
    author: Side | None
    move_index: int
    """0 before the first turn, N after the Nth act, and -1 in a variation."""


def named_author(comment: Comment) -> Side | None:
    named = (
        command.value.lower() for command in comment.commands if command.name == AUTHOR_COMMAND
    )
    return next((side for value in named for side in SIDES if side == value), None)


def without_author(comment: Comment) -> Comment:
    return comment._replace(
        commands=tuple(one for one in comment.commands if one.name != AUTHOR_COMMAND)
    )


def with_author(comment: Comment, author: Side, owner: Side | None) -> Comment:
    """The comment as `author` writes it after an act of `owner`."""
    plain = without_author(comment)
    if author == owner:
        return plain
    return plain._replace(commands=(Command(AUTHOR_COMMAND, author), *plain.commands))


def own_comment_text(comments: Sequence[Comment], owner: Side | None) -> str:
    """What the player of an act says after it, without what the other has added."""
    return join_comment_text(tuple(one for one in comments if named_author(one) in (None, owner)))


def attribute_notes(
    notes: tuple[_Note, ...], author: Side | None, owner: Side | None
) -> tuple[_Note, ...]:
    """Notes with every comment in them put under one name; without an author, as they are."""
    if author is None:
        return notes

    def relabelled(comment: Comment, owner: Side | None) -> Comment:
        return with_author(comment, author, owner) if comment.text else without_author(comment)

    changed = (_with_each_comment(note, relabelled, owner) for note in notes)
    return tuple(note for note in changed if note != Comment(""))


def attribute_all_comments(game: Game, author: Side) -> Game:
    turns = (
        turn._replace(notes=attribute_notes(turn.notes, author, turn.side)) for turn in game.turns
    )
    ending = game.ending
    if ending:
        ending = ending._replace(comments=attribute_notes(ending.comments, author, ending.side))
    return replace(
        game, preface=attribute_notes(game.preface, author, None), turns=tuple(turns), ending=ending
    )


def find_missing_notes(ours: tuple[_Note, ...], theirs: tuple[_Note, ...]) -> tuple[_Note, ...]:
    """Their notes that we lack, each once. Two that differ only in their author are the same."""

    def essence(note: _Note) -> _Note:
        return _with_each_comment(note, lambda comment, _: without_author(comment), None)

    known: set[Comment | Variation] = {
        Comment(""),
        *map(essence, map(_without_owners_commands, ours)),
    }
    new = []
    for note in map(_without_owners_commands, theirs):
        if essence(note) not in known:
            known.add(essence(note))
            new.append(note)
    return tuple(new)


def _without_owners_commands(note: _Note) -> _Note:
    if not isinstance(note, Comment):
        return note
    commands = tuple(one for one in note.commands if one.name not in _OWNERS_COMMANDS)
    return note._replace(commands=commands)


def _with_each_comment(
    note: _Note, change: Callable[[Comment, Side | None], Comment], owner: Side | None
) -> _Note:
    """`change` is also told whose act the comment follows."""
    if isinstance(note, Comment):
        return cast("_Note", change(note, owner))
    assert isinstance(note, Variation)
    turns = (
        turn._replace(notes=tuple(_with_each_comment(one, change, turn.side) for one in turn.notes))
        for turn in note.turns
    )
    return cast("_Note", Variation(tuple(turns), tuple(change(one, None) for one in note.preface)))


def list_comments(game: Game) -> list[AuthoredComment]:
    """The comments of the main line in order, and then those in variations."""
    places: list[tuple[Side | None, tuple[Comment, ...]]] = [(None, game.preface)]
    places += ((turn.side, turn.comments) for turn in game.turns)
    places += [(game.ending.side, game.ending.comments)] if game.ending else []
    return [
        AuthoredComment(comment, named_author(comment) or owner, place)
        for place, (owner, comments) in enumerate(places)
        for comment in comments
    ] + list(_said_in_variations(game.turns))


def _said_in_variations(turns: Sequence[Turn]) -> Iterator[AuthoredComment]:
    for variation in (variation for turn in turns if turn.notes for variation in turn.variations):
        yield from (
            AuthoredComment(comment, named_author(comment), -1) for comment in variation.preface
        )
        for turn in variation.turns:
            yield from (
                AuthoredComment(one, named_author(one) or turn.side, -1) for one in turn.comments
            )
        yield from _said_in_variations(variation.turns)


def find_new_comments(before: Game | None, after: Game) -> list[AuthoredComment]:
    """The comments with words that `after` has, and `before` had not."""
    known = set(list_comments(before) if before else ())
    return [said for said in list_comments(after) if said.comment.text and said not in known]
