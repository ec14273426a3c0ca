"""Signed games, with real keys and a real agent."""

import hashlib
import re
import shutil
import subprocess
import tempfile
import textwrap
from datetime import UTC, datetime

import pytest

from corr.model import fingerprints
from corr.verify import signatures
from corr.verify.replay import replay
from corr.verify.signatures import ssh_sign, ssh_verify
from corr_pgx.source import Source
from tests.helpers import (
    game_of,
    key_options,
    process,
    read,
    refused,
    run,
    shown,
    start,
    verdict,
    write,
)


@pytest.fixture
def signed(keys):
    def play(path="game.pgx"):
        start(path, options=key_options(keys))
        for n, (turn, name) in enumerate([("R c4", "ann"), ("R g6", "bob"), ("R d4", "ann")]):
            run(
                "move",
                path,
                turn,
                "--key",
                keys[name],
                "--at",
                f"2026-03-0{n + 1}",
                *["--offer-draw"] * (n == 2),
            )
        return read(path)

    return play


def signatures_in(text):
    return re.findall(r"\[%sig [^\]]*\]", text)


def first_untrusted(text):
    """The line of the error. The quick check of `show` must find the same one."""
    (error,) = verdict(text).errors
    assert error.code == "signature"
    assert f"x.pgx:{error.line}:" in refused("show", write("x.pgx", text))
    return text.splitlines()[error.line - 1]


@pytest.mark.parametrize(
    ("old", "new", "first"),
    [
        ("R g6", "R h6", "1... R h6"),
        ("2026-03-02T00:00Z", "2026-03-02T00:01Z", "1... R g6"),
        ('"Bob"', '"Eve"', "1. R c4"),
        ("[%draw]", "", "2. R d4"),
        ('[Id "', '[Id "0', "1. R c4"),
        ('[Result "*"]', '[Monument "e5"]', "1. R c4"),
    ],
)
def test_a_change_is_caught_at_the_first_turn_that_cannot_be_trusted(signed, old, new, first):
    assert first_untrusted(signed().replace(old, new)).startswith(first)


def test_a_stripped_or_foreign_or_moved_signature_is_caught(signed):
    text, other = signed(), signed("other.pgx")
    first, _, last = signatures_in(text)
    assert first_untrusted(text.replace(first, "")).startswith("1. R c4")
    assert first_untrusted(text.replace(last, signatures_in(other)[2])).startswith("2. R d4")
    assert first_untrusted(text.replace(last, first)).startswith("2. R d4")
    assert first_untrusted(text.replace(last, "[%sig -----END $(x)]")).startswith("2. R d4")


def test_validate_checks_every_signature_and_show_only_the_newest(signed):
    text = signed()
    write("game.pgx", text.replace(signatures_in(text)[0], signatures_in(text)[2]))
    run("show", "game.pgx")
    run("validate", "game.pgx", status=1)


def test_a_forged_resignation_is_caught(signed, keys):
    text = signed()
    assert "no signature" in verdict(text.replace("*", "1-0")).errors[0].message
    run("resign", "game.pgx", "--as", "Ann", "--key", keys["ann"], "--at", "2026-03-05")
    assert first_untrusted(
        read("game.pgx").replace("\n0-1", "\n1-0").replace('"0-1"', '"1-0"')
    ).startswith("{[%end")


def test_a_draw_relabelled_as_a_resignation_is_caught(signed, keys):
    signed()
    run("draw", "game.pgx", "--key", keys["bob"], "--at", "2026-03-05")
    relabelled = read("game.pgx").replace("1/2-1/2", "1-0").replace("agreement", "resignation")
    assert first_untrusted(relabelled).startswith("{[%end")


def test_an_agreement_needs_the_other_sides_signed_offer(keys):
    start(options=key_options(keys))
    text = (
        read("game.pgx")
        .replace('[Result "*"]\n', "")
        .replace("*", "{[%end 2026-03-01T00:00Z] SIG} 1/2-1/2")
    )
    (message,) = fingerprints.signed_messages(replay(Source(text)).game)
    alone = text.replace("SIG", f"[%sig {ssh_sign(keys['ann'], message)}]")
    assert "needs a signed offer" in verdict(alone).errors[0].message


def test_a_ruling_is_unsigned_and_a_warning_says_so(signed):
    signed()
    run("adjudicate", "game.pgx", "0-1")
    assert "warning[signature]" in run("validate", "game.pgx").stdout


def test_fmt_line_ends_wrapping_mail_and_new_comments_break_nothing(signed):
    text = signed()
    for changed in (
        text.replace("\n", "\r\n"),
        textwrap.fill(text, 30, break_long_words=False, break_on_hyphens=False),
        text.replace("1... R", "{new} 1... r"),
    ):
        run("fmt", write("x.pgx", changed))
        assert "signatures (1 game)" in run("validate", "--strict", "x.pgx").stdout
    run("send", "game.pgx", "-o", "turn.eml")
    run("receive", "turn.eml", "--as", "Bob", "--into", "bob")
    run("receive", "-", "--as", "Bob", "--into", "pasted", stdin=run("send", "game.pgx").stdout)
    assert "signatures (2 games)" in run("validate", "--strict", "bob", "pasted").stdout


def test_receive_refuses_a_forged_turn(signed):
    text = signed("bob/game.pgx")
    write("forged.pgx", text.replace("*\n", "2... pass {[%at 2026-03-04T00:00Z]}\n*\n"))
    assert "no signature" in refused("receive", "forged.pgx", "--as", "Ann", "--into", "bob")


def test_a_wrong_or_missing_key_is_refused_before_anything_is_written(keys):
    start(options=key_options(keys))
    assert "a comment" not in read("game.pgx")
    assert "--key" in refused("move", "game.pgx", "R c4")
    assert "not the key" in refused("move", "game.pgx", "R c4", "--key", keys["bob"])
    assert "not the key" in refused("resign", "game.pgx", env={"CORR_KEY": str(keys["eve"])})
    assert "no key file" in refused("move", "game.pgx", "R c4", "--key", "nowhere", status=2)
    assert "cannot sign" in refused("move", "game.pgx", "R c4", "--key", "game.pgx")


def test_new_takes_both_public_keys_or_neither(keys):
    new = ["new", "game.pgx", "phalanx", "--red-key", f"{keys['ann']}.pub"]
    assert "both" in refused(*new, status=2)
    assert "is a private key" in refused(*new, "--blue-key", keys["bob"])
    assert "holds no key" in refused(*new, "--blue-key", write("words.pub", "hello there"))


def test_a_key_in_an_agent_signs(keys, monkeypatch):
    shutil.copy(f"{keys['ann']}.pub", "only-public.pub")
    start(options=key_options(keys))
    with tempfile.TemporaryDirectory() as short:  # A socket's path has a short limit.
        monkeypatch.setenv("SSH_AUTH_SOCK", f"{short}/agent")
        with subprocess.Popen(
            ["ssh-agent", "-D", "-a", f"{short}/agent"], stdout=subprocess.PIPE
        ) as agent:
            try:
                agent.stdout.readline()
                assert "cannot sign" in refused(
                    "move", "game.pgx", "R c4", "--key", "only-public.pub"
                )
                subprocess.run(["ssh-add", "-q", keys["ann"]], check=True)
                run("move", "game.pgx", "R c4", "--key", "only-public.pub")
            finally:
                agent.terminate()
    run("move", "game.pgx", "R d4", "--extend", "--key", keys["ann"])
    assert len(signatures_in(read("game.pgx"))) == shown("game.pgx")["turns"] == 1
    run("validate", "--strict", "game.pgx")


@pytest.mark.slow
def test_without_ssh_keygen_a_signed_game_never_passes_and_others_do(signed):
    signed()
    done = process("validate", "game.pgx", env={"PATH": "/nowhere"})
    assert done.returncode == 1
    assert b"install OpenSSH" in done.stdout
    assert process("move", start("plain.pgx"), "R c4", env={"PATH": "/nowhere"}).returncode == 0


def test_the_signed_message_is_the_hash_of_the_documented_transcript():
    game = game_of(
        '[Game "phalanx"] [Id "7f3a"] [Red "ANN  Lee"] [Event "left out"] [Rogue "e5"]'
        "1. rc4 {[%at 2026-03-01T10:00Z] [%draw] words} {[%end 2026-03-02T10:00Z]} ½-½"
    )
    head = (
        "PGX 1\nId: 7f3a\nGame: Phalanx\nSetup: 9/6BB1/6BB1/9/4O4/9/1RR6/1RR6/9 r 1\nRed: ann lee\n"
    )
    turn, end = "1. R c4 @2026-03-01T10:00Z draw\n", "end 1/2-1/2 agreement @2026-03-02T10:00Z\n"

    def digest(text):
        return hashlib.sha256(text.encode()).hexdigest()

    assert fingerprints.signed_messages(game) == [
        f"{digest(head + turn)}\n".encode(),
        f"{digest(head + turn + end)}\n".encode(),
    ]
    assert fingerprints.fingerprint(game) == digest(f"{head}1. R c4\nend 1/2-1/2 agreement\n")[:16]


def test_the_newest_signature_of_one_side_does_not_vouch_for_the_others_turn(signed):
    text = signed()
    first, second, _ = signatures_in(text)
    assert first_untrusted(text.replace(second, first)).startswith("1... R g6")


def test_receive_checks_the_signatures_that_our_copy_lacks_and_few_others(
    signed, keys, monkeypatch
):
    signed("bob/game.pgx")
    for turn, name in (("R f6", "bob"), ("R e4", "ann"), ("R e6", "bob"), ("R f4", "ann")):
        write("ours.txt", read("bob/game.pgx"))
        run("move", "bob/game.pgx", turn, "--key", keys[name])
    write("home/game.pgx", read("ours.txt"))
    checked, verify = set(), ssh_verify
    monkeypatch.setattr(
        signatures, "ssh_verify", lambda *given: checked.add(given) or verify(*given)
    )
    run("receive", "bob/game.pgx", "--as", "Bob", "--into", "home")
    assert len(checked) == 3
    first, second = (
        turn.signature for turn in game_of(read("ours.txt"), datetime.now(UTC)).turns[:3:2]
    )
    text = re.sub(r"\[%sig [^]]*\]", f"[%sig {second}]", read("bob/game.pgx"), count=1)
    assert first != second
    assert "signature of turn 1." in refused(
        "receive", write("bad.pgx", text), "--as", "Bob", "--into", "new"
    )
