"""A whole season of nine, from a form to the final page, through a real SMTP server."""

from collections import Counter
from pathlib import Path

import pytest

from tests import servers
from tests.helpers import objects, read, run, write
from tests.mail.layouts import plain_of
from tests.people import Person
from tests.tournament.league import parsed, reply

FIELD = ["Ann", "Bob", "Cy", "Dee", "Eli", "Fay", "Gus", "Hal", "Ivy"]
WEEKS = [f"2026-03-{day:02}T09:00Z" for day in (2, 9, 16, 23, 30)]
SHEET = '[Round "3"]\n[Red "Cy Sample"]\n[Blue "Ann Sample"]\n\n1. R c4 1... R g6 1/2-1/2\n'
NOT_BY_MAIL = [{"Ann Sample", "Cy Sample"}, {"Bob Sample", "Dee Sample"}]


class Club:
    """Fay has no software, Ivy never starts, and Jo comes in her place."""

    def __init__(self, relay):
        self.people, self.commands, self.week, self.answered = {}, Counter(), 0, 0
        for name in (*FIELD, "Jo", "Td"):
            inbox = Path(f"post/{name.lower()}@example.org").resolve()
            (inbox / "new").mkdir(parents=True)
            smtp = f"smtp://127.0.0.1:{relay.port}"
            self.people[name] = Person(name, "--inbox", inbox, "--smtp", smtp)

    def deliver(self, address, data):
        self.people[address.partition("@")[0].title()].put(data)

    def director(self, *words, **options):
        self.commands[self.week] += 1
        return self.people["Td"](*words, "--at", WEEKS[self.week], **options)

    def play(self, names):
        """Each takes their mail. Red opens every game, and Blue resigns it."""
        at = ("--at", WEEKS[self.week])
        for person in map(self.people.get, names):
            if self.week == 2 and person.name in ("Ann", "Cy"):
                # The director has sent them the game that was typed from their scoresheet.
                person("receive", max((person.inbox / "new").iterdir()), "--catch-up", *at)
            person(*(("receive", person.inbox, "--accept-ruling") if self.week else ("sync",)), *at)
            for game in objects(person("status", "--format", "json", *at)):
                is_own_turn = game["to_move"] and game[game["to_move"]].startswith(person.name)
                if is_own_turn and {game["red"], game["blue"]} not in NOT_BY_MAIL:
                    act = (
                        ("resign", game["file"])
                        if game["turns"]
                        else ("move", game["file"], "R c4")
                    )
                    person(*act, "--send", *at)
        self.fay_answers()
        self.week += 1

    def fay_answers(self):
        """She opens where she is Red, and resigns whatever else comes."""
        mails = [parsed(data) for data in self.people["Fay"].mails()][self.answered :]
        self.answered += len(mails)
        for ours in mails:
            text, to = plain_of(ours), ["td@example.org"]
            if "To answer" not in text:
                continue
            if ours["From"] == to[0]:
                rounds = [line.split()[2] for line in text.splitlines() if "= Round" in line]
                words = "\n".join(f"Round {number}: R c4" for number in rounds)
            else:
                words, to = "resign", [*to, ours["From"]]
            data = reply(ours, words, "fay@example.org", at=WEEKS[self.week], to=", ".join(to))
            for address in to:
                self.deliver(address, data)


@pytest.mark.slow
def test_a_season_of_nine():
    rows = (f"2026/02/01,{name.lower()}@example.org,{name},Sample\n" for name in FIELD)
    write("form.csv", "Timestamp,Email address,First name,Last name\n" + "".join(rows))
    with servers.relay(lambda address, data: club.deliver(address, data)) as relay:
        club = Club(relay)
        director, players = club.director, ["Ann", "Bob", "Cy", "Dee", "Eli", "Gus"]

        terms = (
            "--director",
            "Tess <td@example.org>",
            "--event",
            "Spring",
            "--time-control",
            "60d",
        )
        director("tournament", "new", "league", "phalanx", "--roster", "form.csv", *terms)
        assert "9 mails sent" in director("tournament", "send", "league").stdout
        club.play([*players, "Hal"])

        assert "came only to you" in director("tournament", "collect", "league").stderr
        director("tournament", "replace", "league", "Ivy Sample", "Jo Sample <jo@example.org>")
        director("tournament", "send", "league")
        club.play([*players, "Jo"])

        inbox = club.people["Td"].inbox
        director("tournament", "collect", "league", inbox, write("typed/sheet.pgx", SHEET))
        director("tournament", "withdraw", "league", "Hal Sample", "--annul")
        director("tournament", "send", "league")
        club.play([*players, "Jo"])

        director("tournament", "collect", "league")
        director("adjudicate", "league/round-05-4v2.pgx", "0-0", "--comment", "Never begun.")
        assert "2 mails sent" in director("tournament", "send", "league").stdout
        club.play([*players, "Jo"])

        said = director("tournament", "collect", "league").stdout
        assert "36 games: 36 finished, 0 in play, 0 faults" in said
        director("standings", "league", "-o", "final.html")

    assert max(club.commands.values()) == 3
    assert "Hal Sample has withdrawn" in read("final.html")
    games = objects(run("tournament", "check", "league", "--format", "json"))
    by_mail = [game for game in games if {game["red"], game["blue"]} not in NOT_BY_MAIL]
    expected = Counter(game["red"] for game in by_mail if not game["annulled"])
    expected.update({"Ann Sample": 0.5, "Cy Sample": 0.5})
    table = objects(run("standings", "league", "--format", "json"))
    assert {row["player"]: row["points"] for row in table} == expected
    assert len(table) == 8
    for name in players:
        own = objects(run("validate", club.people[name].games, "--format", "json"))
        assert [game for game in own if game["result"] == "*"] == []
