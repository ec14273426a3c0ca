"""Words without a move."""

from dataclasses import replace

from corr.edit.actor import make_comments
from corr.errors import RefusedError
from corr.model.comments import with_author
from corr.model.game import Game
from corr_pgx.model import Side


def add_comment(game: Game, words: str, side: Side) -> Game:
    """The game with a comment by `side` after its last act."""
    if not (said := make_comments(words)):
        raise RefusedError("there are no words to say")
    # Only an ending with a stamp has a comment of its own in the text.
    if (ending := game.ending) and ending.at:
        added = (*ending.comments, with_author(said[0], side, ending.side))
        return replace(game, ending=ending._replace(comments=added))
    if not game.turns:
        return replace(game, preface=(*game.preface, with_author(said[0], side, None)))
    last = game.turns[-1]
    last = last._replace(notes=(*last.notes, with_author(said[0], side, last.side)))
    return replace(game, turns=(*game.turns[:-1], last))
