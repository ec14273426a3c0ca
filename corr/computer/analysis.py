"""Finds what decided a game: the wins that were missed, and the turns that allowed one."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import Any, Final, NamedTuple

from corr.computer.lookahead import SearchLimitError
from corr.computer.proofs import Line, Prover, max_proof_depth
from corr.model.game import Game, position_after_turn
from corr.rules.egalicon import Egalicon
from corr.rules.position import Position
from corr_pgx.model import OTHER_SIDE, Turn

Mapper = Callable[[Callable[[Any], Any], Iterable[Any]], Iterable[Any]]


class _Effort(NamedTuple):
    """Positions for each turn of a game. Few turns need `judging`, so those share it all."""

    searching: int
    judging: int
    turns: int
    """A shorter game has as much as one of this length."""


_EFFORT: Final = {
    "Phalanx": _Effort(50_000, 50_000, turns=20),
    "Egalicon": _Effort(250_000, 150_000, turns=60),
}
_LARGEST_SHARE: Final = 12
_EFFORT_OF_A_HINT: Final = 300_000


class WinSearchResult(NamedTuple):
    """The shortest forced win of the side on turn, if it has one."""

    win: Line = ()
    is_proved: bool = True
    """If not, effort ran out, and a win may have been overlooked."""


class TurnAnalysis(NamedTuple):
    turn: Turn
    missed_win: Line = ()
    """From the position before the turn."""
    allowed_win: Line = ()
    """From the position after it. There is one only if `better` avoids it."""
    better: Turn | None = None
    is_proved: bool = True
    is_lost: bool = False
    """Whether every turn allowed a win."""
    material: int = 0
    """Pieces that it seems to lose, and `better` does not. Only an opinion."""
    wins_for_opponent: bool = False
    """Whether the turn itself won the game for the other side."""


class _Question(NamedTuple):
    position: Position
    turn: Turn
    own: WinSearchResult
    theirs: WinSearchResult
    effort: int


def analyse_game(game: Game, mapper: Mapper = map) -> list[TurnAnalysis]:
    """`mapper` is given each position, and then each turn. It does not change the result."""
    effort = _EFFORT[game.rules.name]

    def share(each: int, among: int) -> int:
        total = each * max(len(game.turns), effort.turns)
        return min(each * _LARGEST_SHARE, total // max(among, 1))

    searching = share(effort.searching, len(game.turns))
    prospects = list(mapper(_prospect, ((position, searching) for position in game.positions)))
    judging = share(effort.judging, sum(bool(prospect.win) for prospect in prospects[1:]))
    questions = (
        _Question(game.positions[n], turn, prospects[n], prospects[n + 1], judging)
        for n, turn in enumerate(game.turns)
    )
    return list(mapper(_judge, questions))


def count_own_turns(line: Line) -> int:
    return (len(line) + 1) // 2


def _prospect(asked: tuple[Position, int]) -> WinSearchResult:
    position, effort = asked
    try:
        prover = Prover(position, effort)
        return WinSearchResult(
            () if position.outcome else prover.shortest_win(position, max_proof_depth(position))
        )
    except SearchLimitError:
        return WinSearchResult(is_proved=False)


def _judge(question: _Question) -> TurnAnalysis:
    """Each finding is kept as it is made, so that running out of effort loses only the rest."""
    turn = question.turn.without_annotations()
    found = TurnAnalysis(turn, is_proved=question.own.is_proved and question.theirs.is_proved)
    try:
        for finding in _findings(question, found):
            found = finding
    except SearchLimitError:
        return found._replace(is_proved=False)
    return found


def _findings(question: _Question, found: TurnAnalysis) -> Iterator[TurnAnalysis]:
    position, turn, (win, _), (their_win, _), effort = question
    prover, after = Prover(position, effort), position_after_turn(position, turn)
    if after.outcome and after.outcome.winner == turn.side:
        return
    loses = bool(their_win or after.outcome)
    allowing = found._replace(allowed_win=their_win, wins_for_opponent=bool(after.outcome))
    if win:
        depth = count_own_turns(win)
        if loses or depth == 1 or not prover.is_lost(after, depth - 1):
            yield allowing._replace(missed_win=win, better=win[0])
    elif loses:
        for depth in range(max(count_own_turns(their_win), 1), max_proof_depth(position) + 1):
            better = prover.safe_turn(position, depth)
            yield allowing._replace(better=better) if better else found._replace(is_lost=True)
            if better is None:
                return
    elif isinstance(position, Egalicon):
        yield from _loss_of_material(prover, position, found)


def _loss_of_material(
    prover: Prover, position: Egalicon, found: TurnAnalysis
) -> Iterator[TurnAnalysis]:
    if (played := prover.material_after(position, found.turn.actions[0])) >= 0:
        return
    gains = {action: prover.material_after(position, action) for action in position.actions()}
    for action in sorted(gains, key=lambda action: -gains[action]):
        if gains[action] > played and prover.is_safe(position.play(action)[1], 2):
            lost = min(gains[action], 0) - played
            yield found._replace(better=found.turn._replace(actions=(action,)), material=lost)
            return


class PositionAnalysis(NamedTuple):
    """What is proved of a position in play. Whatever is empty may only be unknown."""

    win: Line = ()
    threat: Line = ()
    """What the other side would have, if it were on turn."""
    is_lost: bool = False


def analyse_position(position: Position) -> PositionAnalysis:
    found, depth = PositionAnalysis(), max_proof_depth(position)
    prover = Prover(position, _EFFORT_OF_A_HINT)
    with suppress(SearchLimitError):
        if win := prover.shortest_win(position, depth):
            return PositionAnalysis(win)
        found = PositionAnalysis(threat=prover.shortest_win(_passed(position), min(depth, 2)))
        return found._replace(is_lost=any(prover.is_lost(position, n + 1) for n in range(depth)))
    return found


def _passed(position: Position) -> Position:
    if not isinstance(position, Egalicon):
        return position.end_turn()
    side = OTHER_SIDE[position.side]
    return position._replace(side=side, number=position.number + (side == "red"))
