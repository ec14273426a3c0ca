"""Plays the sample games again, and draws the README's pictures. Run by `make samples`.

Every turn is the computer's, from a fixed seed. Only the games' Ids come out different.
"""

import shutil
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path
from typing import Final

from corr.computer.levels import choose_turn
from corr.edit import turns
from corr.edit.actor import Actor, make_comments
from corr.edit.new_game import Terms, new_game
from corr.edit.rewrite import canonical_document
from corr.model import clocks
from corr.model.game import Game, Player
from corr.render import web
from corr.storage.write import change_game, write_file
from corr.tournament import rounds
from corr_pgx.model import Command

HERE: Final = Path(__file__).parent
START: Final = datetime(2026, 1, 5, 9, 0, tzinfo=UTC)
MOST_TURNS: Final = 80
EVENT: Final = "Computer sample"

# File, terms, the levels of Red and Blue, and the seed.
GAMES: Final = (
    ("phalanx", Terms("phalanx", EVENT), "easy", "normal", 1),
    ("phalanx-monument", Terms("phalanx", EVENT, monument="e5"), "normal", "easy", 2),
    ("phalanx-rogue", Terms("phalanx", EVENT, rogue="e5"), "normal", "easy", 3),
    ("egalicon", Terms("egalicon", EVENT), "normal", "easy", 4),
)
PICTURES: Final = {"phalanx": 5, "egalicon": 20}
FIELD: Final = ("Computer normal A", "Computer easy B", "Computer normal C", "Computer easy D")


def play_out(game: Game, seed: int) -> Game:
    """Each player's level is in its name."""
    while not game.is_over and len(game.turns) < MOST_TURNS:
        level = "easy" if "easy" in game.player(game.position.side).name else "normal"
        actor = Actor(START + timedelta(minutes=len(game.turns)))
        turn = str(choose_turn(game.position, level, seed))
        game = turns.play_move(game, turn, actor, make_comments(None, Command("computer")))
    return game


def main() -> None:
    for name, terms, red, blue, seed in GAMES:
        players = (Player(f"Computer {red}"), Player(f"Computer {blue}"))
        game = play_out(new_game(terms, *players, START).game, seed)
        write_file(
            HERE / f"{name}.pgx", [canonical_document(game, clocks.current_time()).source.to_utf8()]
        )
        if name in PICTURES:
            picture = web.draw_svg(game, PICTURES[name])
            write_file(HERE.parent / "docs" / f"{name}.svg", [picture.encode()])
    league, terms = HERE / "tournament", Terms("phalanx", "Computer round robin")
    shutil.rmtree(league, ignore_errors=True)
    deal = rounds.plan_round_robin(str(league), terms, list(map(Player, FIELD)), START, cycles=1)
    rounds.write_games(str(league), deal)
    for seed, pairing in enumerate(deal.tournament.pairings):
        change_game(league / pairing.file, partial(play_out, seed=seed), clocks.current_time())


if __name__ == "__main__":
    main()
