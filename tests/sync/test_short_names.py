"""A game or an opponent is found by a short name, which must fit only one."""

import pytest

from tests.helpers import refused, shown
from tests.people import Person
from tests.world import Player


@pytest.fixture
def ann():
    ann = Person("Ann")
    ann("invite", "Bob Lee <lee@example.org>", "phalanx")
    ann("invite", "Bob Ray <ray@example.org>", "egalicon")
    return ann


def test_a_word_of_a_name_or_the_start_of_an_id_finds_a_game(ann):
    (file,) = ann.games.glob("egalicon-*")
    board = ann("show", file).stdout
    assert ann("show", "ray").stdout == board
    assert ann("show", shown(file)["id"][:6]).stdout == board


def test_a_name_that_fits_two_games_lists_them(ann):
    said = refused("show", "bob", env=ann.env)
    assert "fits several games" in said
    assert "Egalicon: Ann v Bob Ray" in said


def test_a_game_in_play_comes_before_a_finished_one(ann):
    ann("resign", "lee")
    assert "Bob Ray" in ann("show", "bob").stdout


def test_a_name_that_fits_two_people_invites_neither(ann):
    assert "fits several people" in refused("invite", "bob", "phalanx", env=ann.env)


def test_a_slip_in_an_opponents_address_is_named_and_can_be_corrected(world):
    ann = Player(world, "Ann")
    assert "not a mail address" in ann.run("invite", "Bob <bob.example.org>", "phalanx").output
    ann.ok("invite", "Bob <bob@exmaple.org>", "phalanx")
    correct = ("tag", "bob", "BlueEmail", "bob@example.org")
    assert "give --as blue" in ann.run(*correct).output
    ann.ok(*correct, "--as", "blue")
