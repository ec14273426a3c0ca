"""Add a comment to a game without making a move."""

from dataclasses import replace

from corr.edit.actor import make_comments
from corr.errors import RefusedError
from corr.model.comments import with_author
from corr.model.game import Game
from corr_pgx.model import Side


def add_comment(game: Game, words: str, side: Side) -> Game:
    """Add a comment by `side` after the last move. Raises `RefusedError` if it is empty."""
    comments = make_comments(words)
    if not comments:
        raise RefusedError("there are no words to say")
    (comment,) = comments

    ending = game.ending
    # In the text, only an ending with a timestamp can have comments of its own.
    if ending and ending.at:
        comment = with_author(comment, side, ending.side)
        return replace(game, ending=ending._replace(comments=(*ending.comments, comment)))
    if not game.turns:
        return replace(game, preface=(*game.preface, with_author(comment, side, None)))
    last = game.turns[-1]
    last = last._replace(notes=(*last.notes, with_author(comment, side, last.side)))
    return replace(game, turns=(*game.turns[:-1], last))
