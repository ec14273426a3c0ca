"""A refereed round robin of 40 players, in which each game has had 10 turns."""

import random
import shutil
import tempfile
from pathlib import Path

import corr
from corr.mail.headers import new_message_id
from tests.bench.mailboxes import set_up
from tests.bench.timing import peak_megabytes, race, report, report_at_most, run, timed
from tests.helpers import write

PLAYERS = 40
TURNS = 10


def refereeing():
    with tempfile.TemporaryDirectory() as name:
        home = Path(name) / "home"
        inbox = home / "Maildir"
        for part in ("new", "cur"):
            (inbox / part).mkdir(parents=True)
        command = set_up(home, "--inbox", inbox, "--sendmail", "cat > /dev/null")
        folder = home / "games" / "league"
        roster = "".join(f"P{number} <p{number}@example.org>\n" for number in range(PLAYERS))
        terms = ("--roster", write(home / "roster.txt", roster), "--time-control", "30d")
        run(*command, "tournament", "new", folder, "phalanx", *terms, "--referee")
        games = [play_opening(path) for path in sorted(folder.glob("*.pgx"))]
        sync = [*command, "sync", "--quiet"]
        run(*sync)

        measure = f"sync with nothing new, {len(games)} games"
        seconds = race([sync, [*command, "tournament", "check", folder]])
        report_at_most(f"{measure}, against check", *seconds, 1.5)
        peak = peak_megabytes(sync)
        report(f"{measure}, peak memory", f"{peak:.0f} MB", "under 100", peak < 100)

        saved = shutil.copytree(home, Path(name) / "saved")

        def take(count):
            shutil.rmtree(home)
            shutil.copytree(saved, home)
            for game in games[:count]:
                write(inbox / "new" / game.tags["Id"], reply_to(game))
            seconds = timed(sync)
            played = sum(len(game.turns) - TURNS for game in map(corr.read, folder.glob("*.pgx")))
            assert played == count
            return seconds

        many, few = (min(take(count) for _ in range(2)) for count in (100, 10))
        report_at_most("sync with 100 new moves, against 10", many, few, 11)


def play_opening(path):
    chance = random.Random(path.name)
    game = corr.read(path)
    while len(game.turns) < TURNS:
        after = game.play(chance.choice(game.legal_actions() or ["pass"]))
        game = after if after.to_move else game
    corr.write(game, path, overwrite=True)
    return game


def reply_to(game):
    answered = new_message_id(game.tags["Id"], game.fingerprint)
    move = next(iter(game.legal_actions()), "pass")
    return f"From: {game.tags['RedEmail']}\nIn-Reply-To: {answered}\nSubject: Re\n\n{move}\n"
