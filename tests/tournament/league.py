"""A small tournament with a director, and the mails about it."""

import email
import email.policy
import glob
from email.utils import format_datetime

from corr_pgx.dates import parse_time
from tests.helpers import run, shown, write
from tests.mail.layouts import mail, plain_of, quoted

DIRECTOR = "Tess <td@example.org>"
DEALT, LATER = "2026-03-01T09:00Z", "2026-03-02T09:00Z"


def deal(*options, names=("Ann", "Bob", "Cy", "Dee")):
    """Ann is Red in rounds 1 and 2, and Bob in 1 and 3."""
    players = [
        word for name in names for word in ("--player", f"{name} <{name.lower()}@example.org>")
    ]
    terms = ("--director", DIRECTOR, "--event", "Cup", "--at", DEALT)
    return run("tournament", "new", "league", "phalanx", *players, *terms, *options)


def parsed(data):
    return email.message_from_bytes(data, policy=email.policy.default)


def saved(path):
    with open(path, "rb") as stream:
        return parsed(stream.read())


def covers(*options):
    """Deals, and gives Ann's mail."""
    deal(*options)
    run("tournament", "send", "league", "-o", "out", "--at", DEALT)
    return saved("out/01-games.eml")


def reply_headers(ours, at=LATER, to="td@example.org"):
    return (
        f"To: {to}\nSubject: Re: {ours['Subject']}\nDate: {format_datetime(parse_time(at))}\n"
        f"In-Reply-To: {ours['Message-ID'].strip()}\n"
        f"References: {ours.get('References', '')} {ours['Message-ID'].strip()}\n"
    )


def reply(ours, words, sender="ann@example.org", *, quote=quoted, **headers):
    body = f"{words}\n\n{quote(plain_of(ours))}"
    return mail(body, sender=sender, more=reply_headers(ours, **headers))


def collect(*mails, **options):
    files = [write(f"in/{number}.eml", data) for number, data in enumerate(mails)]
    return run("tournament", "collect", "league", *files, **options)


def turns():
    """The number of turns in each game that has any."""
    counts = {path[13:-4]: shown(path)["turns"] for path in glob.glob("league/*.pgx")}
    return {name: count for name, count in counts.items() if count}
