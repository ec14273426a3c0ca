"""A player with no corr, who reads and answers in alpine, through real IMAP and SMTP."""

import os
import shutil

import pexpect
import pytest

from tests import servers
from tests.helpers import read, write
from tests.mail.layouts import plain_of
from tests.tournament.league import parsed

pytestmark = [
    pytest.mark.slow,
    pytest.mark.filterwarnings("ignore:::aiosmtpd"),
    pytest.mark.skipif(
        not (shutil.which("alpine") or os.environ.get("CI")), reason="alpine is not installed"
    ),
]

# As it comes, alpine shows a mail's HTML part, and quotes its own rendering of that.
PINERC = """
personal-name=Cy
alt-addresses=cy@{domain}
user-domain={domain}
customized-hdrs=From: Cy <cy@{domain}>
inbox-path={{127.0.0.1:{imap}/notls/user=cy@{domain}}}INBOX
smtp-server=127.0.0.1:{smtp}/notls
default-fcc=""
last-version-used=99.99
feature-list=disable-password-file-saving
"""
CONTROL_X = "\x18"


def reply_in_alpine(home, words):
    """Open the one mail in the inbox, and type a reply above its quote."""
    (home / "mail").mkdir()
    env = {"PATH": os.environ["PATH"], "HOME": str(home), "TERM": "vt100", "LANG": "C.UTF-8"}
    with pexpect.spawn("alpine", ["-i"], env=env, encoding="utf-8", timeout=15) as alpine:
        # Wait only for titles and questions. A note in its status line may never be drawn.
        for prompt, keys in [
            ("PASSWORD", f"{servers.PASSWORD}\r"),
            ("Message 1 of 1", "\r"),
            ("MESSAGE TEXT", "r"),
            ("Include original message", "y"),
            ("Message Text", f"{words}\r{CONTROL_X}"),
            ("Send message", "y"),
        ]:
            alpine.expect_exact(prompt)
            alpine.send(keys)
        alpine.expect_exact("MESSAGE TEXT")


@pytest.mark.parametrize(
    ("game", "first", "answer", "row"),
    [
        ("phalanx", "R c4", "R g6, R f6", "4  .  . [R] .  .  .  .  .  .  4"),
        ("egalicon", "b2-b3", "b5-b4", "2   S   (.)   P    P    D    S   2"),
    ],
)
def test_alpine_shows_the_board_and_its_reply_is_played(
    person, imap, smtp, tmp_path, game, first, answer, row
):
    ann = person("Ann")
    domain = ann.address.partition("@")[2]
    ann("invite", f"Cy <cy@{domain}>", game, "--move", first)
    write(tmp_path / ".pinerc", PINERC.format(domain=domain, imap=imap.port, smtp=smtp.port))
    reply_in_alpine(tmp_path, answer)

    quote = plain_of(parsed(*imap.mails(ann.address)))
    assert f"> {row}" in quote.splitlines()
    assert ", Ann wrote:" in quote
    assert "wrote" not in ann("sync").output
    assert f"1... {answer} {{" in read(ann.file)
