"""Tags, results and endings must agree with each other and with the board."""

import pytest

from tests.helpers import EGALICON, PHALANX, error_of, game_of, verdict

WON = f'{PHALANX}[Setup "5RR2/9/9/9/2B6/2B6/9/9/9"]'
THRICE = "1. pass 1... pass 2. pass 2... pass"


@pytest.mark.parametrize(
    ("result", "kind", "side"),
    [
        ("1-0", "resignation", "blue"),
        ("0-1", "resignation", "red"),
        ("1/2-1/2", "agreement", "blue"),
        ("0-0", "forfeit", None),
    ],
)
def test_a_bare_result_is_read_as_on_a_scoresheet(result, kind, side):
    assert game_of(f"{PHALANX}1. R c4 {result}").ending[:3] == (kind, result, side)


def test_a_game_decided_on_the_board_but_marked_in_play_counts_with_a_warning():
    found = verdict(f"{WON} 1. R h9 *")
    assert (found.game.result, found.game.termination) == ("1-0", "goal")
    assert [problem.severity for problem in found.problems] == ["warning"]


@pytest.mark.parametrize("kind", ["adjudication", "Forfeit"])
def test_a_ruling_stands_over_any_board(kind):
    game = game_of(f'{WON} [Termination "{kind}"] 1. R h9 0-1')
    assert (game.result, game.termination) == ("0-1", kind.lower())


def test_a_loss_on_time_is_taken_as_given_without_a_clock():
    assert game_of(f'{PHALANX}[Termination "time"] 1. R c4 0-1').ending.side == "blue"


def test_a_repetition_is_the_third_time_with_the_same_side_on_turn():
    claim = f'{PHALANX}[Termination "repetition"]'
    assert game_of(f"{claim} {THRICE} 1/2-1/2").result == "1/2-1/2"
    assert "twice" in error_of(f"{claim} 1. pass 1... pass 2. pass 1/2-1/2").message
    assert game_of(f"{PHALANX}{THRICE} *").result == "*"


@pytest.mark.parametrize(
    "text",
    [
        f'{PHALANX}[Result "1-0"] 1. R c4 0-1',
        f"{WON} 1. R h9 0-1",
        f'{WON} [Termination "elimination"] 1. R h9 1-0',
        f'{WON} [Termination "resignation"] 1. R h9 1-0',
        f"{WON} 1. R h9 {{[%end 2026-01-01T00:00Z]}} 1-0",
        f'{PHALANX}[Termination "resignation"] 1/2-1/2',
        f'{PHALANX}[Termination "time"] 0-0',
        f'{PHALANX}[Termination "agreement"] 1-0',
        f'{PHALANX}[Termination "adjudication"] *',
        f"{PHALANX}1. R c4 {{[%end 2026-01-01T00:00Z]}} *",
        f"{PHALANX}1. R c4 {{[%end 2026-01-01T00:00Z]}} 1... R g6 1-0",
        f"{PHALANX}1. R c4 {{[%end 2026-01-01T00:00Z]}} ! 1-0",
        f"{PHALANX}{{[%end 2026-01-01T00:00Z]}} 1. R c4 1-0",
    ],
)
def test_a_contradiction_is_a_result_error(text):
    assert error_of(text).code == "result"


@pytest.mark.parametrize(
    "turns", ["1. R h9 1... pass", "1. R h9 1... R c6", "1. R f8 (1. R h9 1... pass)"]
)
def test_nothing_follows_a_win(turns):
    assert error_of(f"{WON} {turns} *").code == "game-over"


@pytest.mark.parametrize(
    ("tags", "cause"),
    [
        ('[Game "Chess"]', "Phalanx and Egalicon"),
        (f'{PHALANX}[Pgx "one"]', "a number"),
        (f'{PHALANX}[Result "won"]', "a result is"),
        (f'{PHALANX}[Termination "checkmate"]', "one of goal"),
        (f'{PHALANX}[Red "Ann"] [RED "Bob"]', "two values"),
        (f'{PHALANX}[Club "A"] [club "B"]', "two values"),
        (f'{PHALANX}[TimeControl "3d"]', "needs a Start"),
        (f'{PHALANX}[TimeControl "3 weeks"]', "type 3d"),
        (f'{PHALANX}[TimeControl "3d"] [Start "soon"]', "a time looks like"),
        (f'{PHALANX}[RedKey "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAA"]', "both RedKey and BlueKey"),
        (f'{PHALANX}[RedKey "ssh-rsa AAAAC3NzaC1lZDI1NTE5AAAA"]', "SSH public key"),
    ],
)
def test_a_bad_tag_is_a_tag_error(tags, cause):
    error = error_of(f"{tags} *")
    assert error.code == "tag"
    assert cause in error.message


@pytest.mark.parametrize("rest", ['[Game "Hex"] 1. <<new>> *', '[Variant "Hex"] *', "<<new>>"])
def test_a_newer_format_gets_only_the_advice_to_upgrade(rest):
    (error,) = verdict(f'[Pgx "2"] {rest}').errors
    assert "upgrade" in error.message


def test_a_variation_replaces_its_turn_and_leaves_the_main_line_alone():
    game = game_of(f"{PHALANX}1. R c4 (1. R b4 1... R g6 (1... R h6 2. R b5)) 1... R g6 2. R c5 *")
    assert len(game.turns) == 3
    assert error_of(f"{PHALANX}1. R c4 (1... R g6) *").code == "turn-number"
    assert error_of(f"{PHALANX}1. R c4 (1. R b4 1... pass 2. R c5) *").code == "illegal-action"


def test_a_repetition_needs_the_rogue_on_the_same_point():
    walk = "1. b4-c4 1... pass 2. c4-d3 2... pass"
    assert game_of(f'{PHALANX}[Rogue "b4"] {walk} *').repetitions == 1


def test_the_same_pieces_with_the_other_side_on_turn_are_no_repetition():
    there_and_back = "a2-a3 a5-a4 a3-b3 a4-a5 b3-a2"
    assert game_of(f"{EGALICON}{there_and_back} *").repetitions == 1
