"""A club's website: what it publishes, what it overwrites, and whether its links work."""

import shutil
from pathlib import Path

import pytest

from tests.helpers import DATA, MARKUP, read, refused, replace_in, run, start, write

EXPORT = ("export", "club", "--to", "site", "-o", "site")
FIXED_PAGES = {"index.html", "ratings.html", "games.html", "board.html"}


def pages():
    return {path.name: read(path) for path in Path("site").glob("*.html")}


@pytest.fixture
def seasons():
    """A finished round robin of 2025, and a Swiss of 2026 that is in play."""
    names = ("Ann <ann@example.org>", "Bob <bob@example.org>", "cy@example.org")
    players = [word for name in names for word in ("--player", name)]
    new = ("tournament", "new", "--event", "Spring Open", "--director", "td@example.org")
    run(*new, "club/2025", "phalanx", *players, "--at", "2025-03-01T10:00Z")
    for round_, winner in enumerate(("Bob", "Ann", "Ann"), 1):
        when = ("--round", round_, "--at", "2025-03-02T10:00Z")
        run("tournament", "result", "club/2025", winner, "win", *when)
    run(*new, "club/2026", "phalanx", *players, "--swiss", 2, "--at", "2026-03-01T10:00Z")
    run("move", "club/2026/round-01-1v2.pgx", "R c4", "--comment", "Write to zoë@exämple.org!")


def test_the_site_has_a_table_for_each_tournament_and_event(seasons):
    event = MARKUP.replace('"', "'").replace("\x1b", "")
    write("club/night.pgx", f'[Game "Phalanx"] [Event "{event}"] [Red "Dee"] [Blue "Eli"] 1-0')
    run(*EXPORT)
    tables = pages().keys() - FIXED_PAGES
    assert len(tables) == 3
    assert {"table-spring-open-2025.html", "table-spring-open-2026.html"} < tables
    assert "Won by <bdi>Ann</bdi>." in pages()["index.html"]
    assert not any("<img src=x" in page for page in pages().values())


def test_no_address_is_published(seasons):
    run(*EXPORT)
    for page in pages().values():
        assert "mple.org" not in page
    assert "Write to" in pages()["games.html"]


def test_variations_are_published_only_once_the_game_is_over_and_notes_never():
    start("club/g.pgx", "R c4")
    replace_in("club/g.pgx", "\n*", " (1. R d3 {my plan})\n*")
    run("note", "club/g.pgx", "my secret")
    run(*EXPORT)
    assert "my plan" not in pages()["games.html"]
    run("resign", "club/g.pgx")
    run(*EXPORT)
    assert "my plan" in pages()["games.html"]
    assert "my secret" not in pages()["games.html"]
    refused(*EXPORT, "--notes", status=2)


def test_only_its_own_pages_are_overwritten_or_removed(seasons):
    write("site/about.html", "Our club")
    run(*EXPORT)
    shutil.copy("site/games.html", "site/games-kept.html")
    shutil.rmtree("club/2025")
    assert "Removed site/table-spring-open-2025.html" in run(*EXPORT).stdout
    assert pages().keys() - FIXED_PAGES == {
        "about.html",
        "games-kept.html",
        "table-spring-open-2026.html",
    }
    replace_in("site/index.html", "<h1>", "<h1>Our ")
    assert "has been edited" in refused(*EXPORT)


def test_a_page_of_the_first_site_format_is_still_ours_after_a_windows_checkout():
    start("club/g.pgx")
    write("site/index.html", read(DATA / "site-1" / "index.html").replace("\n", "\r\n"))
    run(*EXPORT)
    assert "There is no tournament yet" in pages()["index.html"]


def test_a_site_needs_a_folder_and_a_game():
    start("club/g.pgx")
    assert "name their folder" in refused(*EXPORT[:-2], status=2)
    assert "no game" in refused(*EXPORT, "--player", "Zed")


@pytest.mark.slow
@pytest.mark.parametrize("size", [(360, 700), (1280, 800)])
def test_no_link_is_dead_and_no_page_is_wider_than_the_screen(seasons, visit, size):
    run(*EXPORT)
    followed = 0
    for name in pages():
        page = visit(file=f"site/{name}", size=size)
        assert page.evaluate("document.documentElement.scrollWidth") <= size[0]
        targets = page.locator("#front a").evaluate_all(
            "all => all.map(a => a.getAttribute('href'))"
        )
        for target in targets:
            followed += 1
            if target.startswith("#"):
                page.goto(page.url.partition("#")[0] + target)
                assert page.locator("#notice").is_hidden(), target
            else:
                assert target in pages()
    assert followed > 40
