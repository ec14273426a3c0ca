"""An opponent with no software. The layouts are written to look like four mail programs'."""

import html
import textwrap

import pytest

from tests.exchange.mail.test_receiving import RECEIVE, mail, make_box, multipart
from tests.helpers import WHOLE_GAMES, key_options, read, refused, run, shown, start, write

DATE = "Date: Mon, 2 Mar 2026 10:15:00 -0000\n"


def quoted(text):
    return textwrap.indent(text, "> ", bool)


def gmail(words, ours):
    attribution = "On Sun, Mar 1, 2026 at 9:00 AM Ann Example <\nann@example.org> wrote:"
    plain = f"{words}\n\n{attribution}\n\n{quoted(ours)}"
    page = f'<div dir="ltr">{words}</div><blockquote><pre>{html.escape(ours)}</pre></blockquote>'
    return DATE.encode() + multipart("alternative", mail(plain), mail(page, "text/html"))


def outlook(words, ours):
    header = (
        "From: Ann <ann@example.org>\nSent: Sunday, March 1, 2026 9:00 AM\nTo: Bob\nSubject: game"
    )
    joined = "\n\n".join(" ".join(paragraph.split()) for paragraph in ours.split("\n\n"))
    text = f"Hi Ann,\n\n{words}\n\nRegards,\nBob\n{'_' * 32}\n{header}\n\n{joined}"
    return mail(
        text.replace("\n", "\r\n").encode("cp1252"), 'text/plain; charset="Windows-1252"', more=DATE
    )


def outlook_html(words, ours):
    lines = [
        "Hi Ann,",
        "",
        *words.split("\n"),
        "",
        "<b>From:</b> Ann",
        "",
        *html.escape(ours).split("\n"),
    ]
    return mail(
        "".join(f"<p class=MsoNormal>{line}<o:p>&nbsp;</o:p></p>\n" for line in lines),
        "text/html",
        more=DATE,
    )


def apple(words, ours):
    page = (
        f"<html><head><style>b{{}}</style></head><body>{words.replace(chr(10), '<br>')}"
        "<br><br><div>Sent from my iPhone</div>"
        f'<div><br><blockquote type="cite">On 1 Mar 2026, at 09:00, Ann wrote:<br><br>'
        "</blockquote></div>"
        f'<blockquote type="cite"><div>\ufeff<pre>{html.escape(ours)}</pre></div>'
        "</blockquote></body></html>"
    )
    return DATE.encode() + multipart("alternative", mail(page, "text/html; charset=utf-8"))


def thunderbird(words, ours):
    flowed = words.replace(", ", ", \n")
    text = f"{flowed}\n\n-- \nBob\n\npass\n\nAm 01.03.26 um 09:00 schrieb Ann:\n{quoted(ours)}"
    return mail(text, "text/plain; charset=UTF-8; format=flowed", more=DATE)


PROGRAMS = [gmail, outlook, outlook_html, apple, thunderbird]


def ours():
    return run("send", "ann/game.pgx").stdout.split("\n\n", 1)[1]


def reply(words, program=gmail, to=None):
    write("in.eml", program(words, to or ours()))
    return RECEIVE


@pytest.fixture
def game():
    run("move", start("ann/game.pgx"), "R c4", "--at", "2026-03-01")


@pytest.mark.parametrize("program", PROGRAMS)
@pytest.mark.parametrize("kind", list(WHOLE_GAMES))
def test_a_whole_game_against_plain_words(program, kind):
    options, turns = WHOLE_GAMES[kind]
    start("ann/game.pgx", game=kind, options=options)
    for index, turn in enumerate(turns):
        if index % 2:
            assert run(*reply(turn, program)).stderr == ""
        else:
            run("move", "ann/game.pgx", turn, "--at", "2026-03-01", "--comment", "pass")
    facts = shown("ann/game.pgx")
    assert [", ".join(move["actions"]) or "pass" for move in facts["moves"]] == turns
    assert (facts["result"], facts["moves"][1]["at"]) == ("1-0", "2026-03-02T10:15Z")


@pytest.mark.usefixtures("game")
@pytest.mark.parametrize(
    "words", ["1... r g6 Rf6, offer draw", "R g6,\nR f6\nOffer draw.", "R g6, R f6\n\noffer draw"]
)
def test_a_draw_is_offered_after_the_turn(words):
    run(*reply(words))
    assert "1... R g6, R f6 {[%at 2026-03-02T10:15Z] [%draw]}" in read("ann/game.pgx")


@pytest.mark.usefixtures("game")
def test_other_paragraphs_are_shown_and_not_recorded():
    assert "I nearly played R h6." in run(*reply("I nearly played R h6.\n\nR g6")).stdout
    assert "nearly" not in read("ann/game.pgx")


@pytest.mark.usefixtures("game")
def test_resign_and_accept_draw():
    assert "no draw is on offer" in refused(*reply("accept draw"))
    assert "only with a turn" in refused(*reply("resign, offer draw"))
    assert "Bob (Blue) resigns" in run(*reply("Resign")).stdout
    run("undo", "ann/game.pgx")
    run("move", "ann/game.pgx", "--extend", "R d4", "--offer-draw")
    assert "Drawn by agreement" in run(*reply("Accept draw")).stdout


@pytest.mark.usefixtures("game")
@pytest.mark.parametrize("program", PROGRAMS)
@pytest.mark.parametrize(
    "words", ["Thanks!", "", "I play R g6", "R g6?", "R g6\n\nR h6", "R g6\n\nresign", "R g6\nBob"]
)
def test_with_no_turn_or_two_nothing_is_guessed(words, program):
    said = refused(*reply(words, program))
    assert "nothing was guessed" in said
    assert "exactly one paragraph" in said


@pytest.mark.usefixtures("game")
def test_what_we_wrote_is_not_their_turn_though_outlook_quotes_it_without_marks():
    write("in.eml", outlook("No thanks.", f"Try this:\n\nR g6\n\n{ours()}"))
    assert "nothing was guessed" in refused(*RECEIVE)


@pytest.mark.usefixtures("game")
def test_an_illegal_turn_gets_its_reason_to_paste_back():
    assert "diagonals do not count" in " ".join(
        refused(*reply("R f6")).partition("paste this")[2].split()
    )


@pytest.mark.usefixtures("game")
def test_an_old_or_repeated_reply_never_plays_twice():
    first = ours()
    run(*reply("pass"))
    run("move", "ann/game.pgx", "pass")
    before = read("ann/game.pgx")
    assert "No new turn" in run(*reply("pass", to=first)).stdout
    assert "was changed" in refused(*reply("R g6", to=first))
    assert "the latest position" in refused(*reply("resign", to=first))
    make_box("mbox", [gmail(words, first) for words in ("hm", "R a9", "pass", "R g6")])
    assert run("receive", "box", *RECEIVE[2:]).output == "Nothing new.\n"
    assert read("ann/game.pgx") == before


@pytest.mark.usefixtures("game")
def test_a_reply_to_a_turn_that_we_have_since_changed_is_refused():
    reply("R g6")
    run("move", "ann/game.pgx", "--extend", "R d4")
    assert "answer" in refused(*RECEIVE)


@pytest.mark.usefixtures("game")
def test_without_a_quote_in_reply_to_names_the_position():
    facts = shown("ann/game.pgx")
    assert "must quote" in refused("receive", write("in.eml", mail("R g6")), *RECEIVE[2:])
    write(
        "in.eml",
        mail("R g6", more=f"In-Reply-To:\n <{facts['fingerprint']}.{facts['id']}@corr.invalid>\n"),
    )
    assert "played 1... R g6" in run(*RECEIVE).stdout


@pytest.mark.usefixtures("game")
def test_a_reply_needs_as_and_our_game_and_is_ignored_if_it_is_from_us():
    reply("R g6")
    assert "needs --as" in refused("receive", "in.eml", "--catch-up", "--into", "ann")
    assert "not here" in refused("receive", "in.eml", "--as", "Ann", "--into", "elsewhere")
    write("in.eml", mail(f"R g6\n\n{quoted(ours())}", sender="ANN@example.org"))
    assert "from you" in run(*RECEIVE).stderr
    assert shown("ann/game.pgx")["turns"] == 1


def test_pasted_into_a_timed_game_a_reply_needs_at():
    run(
        "move",
        start("ann/game.pgx", options=["--time-control", "3d", "--at", "2026-03-01"]),
        "R c4",
        "--at",
        "2026-03-01",
    )
    write("in.eml", f"R g6\n\n{quoted(ours())}")
    assert "--at" in refused(*RECEIVE)
    run(*RECEIVE, "--at", "2026-03-03")
    assert shown("ann/game.pgx")["moves"][1]["at"] == "2026-03-03T00:00Z"


def test_a_signed_game_takes_no_plain_reply(keys):
    run("move", start("ann/game.pgx", options=key_options(keys)), "R c4", "--key", keys["ann"])
    assert "is signed" in refused(*reply("R g6"))


@pytest.mark.usefixtures("game")
def test_in_a_mailbox_a_second_thought_is_news_and_small_talk_is_not():
    minutes = (b"10:15", b"10:16", b"10:17")
    letters = [gmail(words, ours()) for words in ("R g6", "Your move!", "R h6")]
    letters = [
        letter.replace(b"10:15", minute) for letter, minute in zip(letters, minutes, strict=True)
    ]
    receive = ("receive", "box", *RECEIVE[2:])
    make_box("mbox", letters[:2])
    assert run(*receive).stderr == ""
    make_box("mbox", letters[2:])
    assert "--takeback" in refused(*receive)
    assert "played 1... R h6" in run(*receive, "--takeback").stdout
    assert run(*receive, "--takeback").output == "Nothing new.\n"


@pytest.mark.usefixtures("game")
def test_what_is_struck_out_is_not_played():
    assert "nothing was guessed" in refused(*reply("R g6, <s>R f6</s>", apple))
