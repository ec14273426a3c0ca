"""Seeded, distinct games for the speed benchmark, made once and kept under build/."""

import random
from concurrent.futures import ProcessPoolExecutor
from datetime import UTC, datetime, timedelta
from itertools import count
from pathlib import Path

import chess
import chess.pgn

from corr_pgx import writer
from corr_pgx.dates import format_time
from corr_pgx.model import WIN_RESULT, Comment, Record, Turn
from tests.helpers import game_of
from tests.random_play import START, opening, random_record

FOLDER = Path("build/bench")
# Each is about 80 plies or actions, the length of an ordinary game of chess.
LENGTHS = {"phalanx": 28, "egalicon": 80, "chess": 80}
SHORT = {"phalanx": 17, "egalicon": 50, "chess": 50}
WORDS = ("I", "thought", "about", "this", "one", "for", "days,", "and", "it's", "your", "move.")
FIELD = 20


def corpus(kind, games):
    """A file of this many games. A smaller one is the start of a larger."""
    path = FOLDER / f"{kind}-{games}.{'pgn' if kind.startswith('chess') else 'pgx'}"
    if not path.exists():
        FOLDER.mkdir(parents=True, exist_ok=True)
        with ProcessPoolExecutor() as pool:
            texts = list(pool.map(game_text, [kind] * games, range(games), chunksize=50))
        path.write_text("\n".join(texts), encoding="utf-8")
    return path


def as_folder(path):
    """The same games, a file for each."""
    folder = path.with_suffix("")
    if not folder.exists():
        folder.mkdir()
        for number, text in enumerate(path.read_text(encoding="utf-8").split('[Pgx "1"]')[1:]):
            (folder / f"{number:06}.pgx").write_text('[Pgx "1"]' + text, encoding="utf-8")
    return folder


def game_text(kind, seed):
    """`kind` is a game, perhaps with -short, -stamped (chess), -commented, -ended or -fighting."""
    game, _, form = kind.partition("-")
    length, chance = (SHORT if form == "short" else LENGTHS)[game], random.Random(seed)
    if game == "chess":
        return chess_text(seed, length, stamped=form == "stamped")
    if form == "fighting":
        return fighting_text(chance)
    red, blue = chance.sample(range(FIELD), 2)
    text = random_record(game, seed, length, Red=f"Player {red}", Blue=f"Player {blue}")
    if form == "ended":
        result = chance.choice(["1-0", "0-1"])
        return text.replace('[Result "*"]', f'[Result "{result}"]').replace("\n*", f"\n{result}")
    if form != "commented":
        return text
    record = game_of(text, datetime.max.replace(tzinfo=UTC)).to_record()
    said = (Comment(" ".join(chance.choices(WORDS, k=chance.randint(2, 14)))) for _ in count())
    turns = tuple(turn._replace(notes=(next(said),)) for turn in record.turns)
    return writer.write_record(record._replace(turns=turns))


def fighting_text(chance):
    """A Phalanx game in which both sides head for their goals, and push when they can."""
    position, turns = opening("phalanx"), []
    while not position.outcome:
        number, side, actions = position.number, position.side, []
        wanted = chance.choices([0, 1, 2, 4], weights=[1, 1, 1, 14])[0]
        while position.side == side and len(actions) < wanted and (legal := [*position.actions()]):
            action, position = position.play(choose_fighting_action(legal, side, chance))
            actions.append(action)
        if position.side == side:
            position = position.end_turn()
        at = START + timedelta(minutes=617 * len(turns))
        turns.append(Turn(number, side, tuple(actions), at))
    result = WIN_RESULT[position.outcome.winner]
    tags = {"Pgx": "1", "Game": "Phalanx", "Red": "Red player", "Blue": "Blue player"}
    tags |= {"Result": result, "Termination": position.outcome.termination}
    return writer.write_record(Record(tags, turns=tuple(turns), result=result))


def choose_fighting_action(legal, side, chance):
    pushes = [action for action in legal if action.kind == "push"]
    if pushes and chance.random() < 0.4:
        return chance.choice(pushes)
    furthest = max if side == "red" else min
    return furthest(chance.choices(legal, k=2), key=lambda one: sum(map(ord, one.target)))


def chess_text(seed, plies, *, stamped=False):
    chance, game = random.Random(seed), chess.pgn.Game()
    node, board = game, game.board()
    while board.ply() < plies and (legal := list(board.legal_moves)):
        board.push(chance.choice(legal))
        stamp = f"[%at {format_time(START + timedelta(minutes=617 * board.ply()))}]"
        node = node.add_variation(board.peek(), comment=stamp if stamped else "")
    return f"{game}\n"
