"""Mail a game with a board link, play on the page, and receive the reply."""

from email.message import EmailMessage
from email.utils import formatdate
from urllib.parse import parse_qsl, unquote, urlsplit

from tests.helpers import run, shown, start, write
from tests.mail.layouts import page_of, plain_of
from tests.tournament.league import saved

URL = "https://example.org/board.html"


def mailed(*turns, game="phalanx", options=()):
    """Ann's mail to Bob, as the fragment of its link."""
    start("ann/game.pgx", *turns, game=game, options=options)
    return fragment_of_mail()


def fragment_of_mail():
    run("board", "-o", "out.html")
    run("send", "ann/game.pgx", "--board-url", URL, "-o", "turn.eml")
    (link,) = (line for line in plain_of(saved("turn.eml")).splitlines() if line.startswith(URL))
    assert f'href="{link}"' in page_of(saved("turn.eml"))
    return link.removeprefix(URL)


def receive(mailto):
    """What a mail program makes of the link, given to Ann."""
    parts, message = urlsplit(mailto), EmailMessage()
    fields = dict(parse_qsl(parts.query))
    assert (unquote(parts.path), sorted(fields)) == ("ann@example.org", ["body", "subject"])
    message["From"], message["Subject"] = "bob@example.org", fields["subject"]
    message["Date"] = formatdate()
    message.set_content(fields["body"] + "\nSent from my iPhone")
    run("receive", write("reply.eml", message.as_bytes()), "--as", "Ann", "--into", "ann")
    return shown("ann/game.pgx")


class Finger:
    def __init__(self, page):
        self.page = page

    def point(self, point):
        self.page.tap(f'[data-point="{point}"]')

    def press(self, label):
        self.page.locator("#choices").get_by_text(label, exact=True).tap()


class Keys(Finger):
    def _tab_to(self, is_there):
        for _ in range(30):
            if self.page.evaluate(is_there):
                return
            self.page.keyboard.press("Tab")
        raise AssertionError(is_there)

    def point(self, point):
        self._tab_to("Boolean(document.activeElement.dataset.point)")
        here = self.page.evaluate("document.activeElement.dataset.point")
        for axis, keys in enumerate((("Left", "Right"), ("Down", "Up"))):
            distance = ord(point[axis]) - ord(here[axis])
            for _ in range(abs(distance)):
                self.page.keyboard.press(f"Arrow{keys[distance > 0]}")
        self.page.keyboard.press("Enter")

    def press(self, label):
        self._tab_to(f"document.activeElement.textContent === {label!r}")
        self.page.keyboard.press("Enter")


def reply(hand):
    hand.press("Reply")
    with hand.page.expect_request(lambda request: request.url.startswith("mailto:")) as opened:
        hand.page.get_by_text("Open the mail").press("Enter")
    return receive(opened.value.url)


def tap_slowly(locator):
    """Tap once enough time has passed that it cannot be the second half of a double tap."""
    locator.page.wait_for_timeout(550)
    locator.tap()
