"""The templates of the SVG and HTML output. Everything put into one is escaped."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from importlib import resources
from typing import Any, Final, NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined, Template

from corr.model.comments import named_author
from corr.model.fingerprints import safe_id
from corr.model.game import Game
from corr.render import board
from corr.render.board import Marks
from corr.render.terminal import display_width, printable
from corr.render.text import (
    describe_event,
    describe_next_turn,
    describe_result,
    game_title,
    with_display_names,
)
from corr.rules import phalanx
from corr.rules.catalog import RULES
from corr.rules.position import Position, Rules
from corr_pgx.dates import format_time
from corr_pgx.diagram import point_name
from corr_pgx.model import SIDES, Comment, Side, Turn


def load_template(name: str) -> Template:
    return _environment().get_template(name)


def _script(name: str) -> str:
    """Read as it is, since a template would take JSDoc's braces for its own."""
    return (resources.files("corr.render") / "templates" / "scripts" / f"{name}.js").read_text(
        "utf-8"
    )


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("corr.render"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.globals.update(
        phalanx_points=POINT_CENTRES["phalanx"],
        egalicon_points=POINT_CENTRES["egalicon"],
        goals=phalanx.GOAL_POINTS,
        all_rules=RULES,
        script=_script,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    return environment


BOARD_MARGIN: Final = 30
BOARD_SIZE: Final = 600
"""The width and height of a board with its margins."""
_ARROW_INSETS: Final = {"phalanx": (19, 19), "egalicon": (0, 40)}
_OFF_THE_EDGE: Final = 43


class Scene(NamedTuple):
    """Layers, from the bottom up. A symbol is named by its id in the template."""

    board: str
    under: list[tuple[str, int, int]]
    pieces: list[tuple[str, int, int]]
    arrows: list[str]
    over: list[tuple[str, int, int]]

    @property
    def symbols(self) -> set[str]:
        return {symbol for symbol, _, _ in self.pieces}


def _centres(rules: Rules) -> dict[str, tuple[int, int]]:
    size = rules.opening.size
    cell = (BOARD_SIZE - 2 * BOARD_MARGIN) // size
    offsets = [BOARD_MARGIN + cell // 2 + cell * n for n in range(size)]
    return {
        point: (offsets[file], offsets[size - rank])
        for rank in range(1, size + 1)
        for file in range(size)
        if (point := point_name(file, rank)) in rules.points
    }


POINT_CENTRES: Final = {name: _centres(rules) for name, rules in RULES.items()}
"""For each game, where each of its points is drawn."""


def build_scene(position: Position, marks: Marks) -> Scene:
    board = position.rules.name.lower()
    at = POINT_CENTRES[board]
    cells = position.diagram().cells
    under = [(f"{board}-arrived", *at[point]) for point in sorted(marks.arrived)]
    under += [(f"{board}-left", *at[point]) for point in sorted(marks.left)]
    pieces = [(f"{board}-{cells[point]}", *at[point]) for point in sorted(cells)]
    arrows = [
        _arrow(at[action.origin], at[action.target], *_ARROW_INSETS[board])
        for action in marks.actions
        if action.origin
    ]
    over = []
    for point, (files, ranks) in sorted(
        {(loss.point, loss.push_direction) for loss in marks.losses}
    ):
        x, y = at[point]
        is_covered = point in cells and not (files or ranks)
        symbol = f"{board}-taken" if is_covered else "lost"
        over.append((symbol, x + _OFF_THE_EDGE * files, y - _OFF_THE_EDGE * ranks))
    return Scene(board, under, pieces, arrows, over)


def _arrow(start: tuple[int, int], end: tuple[int, int], after: int, short: int) -> str:
    """The path of an arrow that stops short of the piece that it points to."""
    origin, target = complex(*start), complex(*end)
    unit = (target - origin) / abs(target - origin)
    tail, tip = origin + unit * after, target - unit * short
    neck = tip - unit * 15
    outline = (
        tail + unit * 2.5j,
        neck + unit * 2.5j,
        neck + unit * 9j,
        tip,
        neck - unit * 9j,
        neck - unit * 2.5j,
        tail - unit * 2.5j,
    )
    return "M" + "L".join(f"{corner.real:.1f} {corner.imag:.1f}" for corner in outline) + "Z"


_NAME_COLUMNS: Final = 24


def draw_svg(game: Game, turns: int | None = None) -> str:
    count = game.resolve_turn_count(turns)
    position, picture = (
        game.positions[count],
        build_scene(game.positions[count], board.last_turn_marks(game, count)),
    )
    is_end = game.is_over and count == len(game.turns)
    short = with_display_names(game, lambda name: _fit(name, _NAME_COLUMNS))
    state = describe_result(short) if is_end else describe_next_turn(short, position)
    return load_template("position.svg").render(
        scene=picture,
        title=printable(game_title(game)),
        position=str(position.diagram()),
        players=[
            (
                side,
                _fit(game.player(side).name or side.title(), _NAME_COLUMNS),
                position.describe_material(side),
            )
            for side in SIDES
        ],
        last_turn=f"After {game.turns[count - 1]}" if count else f"{game.rules.name}: the start",
        state=state,
        has_towers=any(len(cell) > 1 for cell in position.diagram().cells.values()),
    )


def _fit(text: str, columns: int) -> str:
    text = printable(text)
    if display_width(text) <= columns:
        return text
    text = text[:columns]
    while display_width(text) >= columns:
        text = text[:-1]
    return text + "\N{HORIZONTAL ELLIPSIS}"


PageData = dict[str, Any]

_MARKS: Final = {"$1": "!", "$2": "?", "$3": "!!", "$4": "??", "$5": "!?", "$6": "?!"}
_JUDGEMENTS: Final = {
    "$7": "forced",
    "$10": "equal",
    "$13": "unclear",
    "$14": "Red is slightly better",
    "$15": "Blue is slightly better",
    "$16": "Red is better",
    "$17": "Blue is better",
    "$18": "Red is winning",
    "$19": "Blue is winning",
    "$22": "zugzwang",
    "$132": "counterplay",
}


def game_page_data(game: Game) -> PageData:
    """A `Game` of frames.js."""
    named, ending = with_display_names(game, printable), game.ending
    return {
        "game": game.rules.name.lower(),
        "id": game.identity.id and safe_id(game.identity.id),
        "title": game_title(named),
        "occasion": printable(describe_event(game)),
        "players": [printable(game.player(side).name or side.title()) for side in SIDES],
        "setup": str(game.positions[0].diagram()),
        "line": _line(game, game.turns),
        "preface": _said(game, game.preface, None),
        "closing": _said(game, ending.comments, ending.side) if ending else [],
        "result": game.result,
        "outcome": describe_result(named) if game.is_over else "",
        "isOffered": game.has_open_offer,
    }


def render_page(
    games: Iterable[PageData], front: str = "games.html", **more: object
) -> Iterator[str]:
    """Streams the page. `front` is the template of what it shows before a game is chosen."""
    return load_template(front).generate(games=games, **more)


def _said(game: Game, comments: Sequence[Comment], owner: Side | None) -> list[PageData]:
    authors = ((named_author(comment), comment.text) for comment in comments if comment.text)
    return [
        {"by": printable(game.name_of(by)) if by and by != owner else "", "text": printable(text)}
        for by, text in authors
    ]


def _line(game: Game, turns: Sequence[Turn]) -> list[PageData]:
    return [
        {
            "actions": list(map(str, turn.actions)),
            "marks": " ".join([*map(_glyph, turn.glyphs), *["(offers a draw)"] * turn.offer]),
            "at": format_time(turn.at) if turn.at else "",
            "notes": [
                {"said": _said(game, [note], turn.side)}
                if isinstance(note, Comment)
                else {"said": _said(game, note.preface, None), "line": _line(game, note.turns)}
                for note in turn.notes
            ],
        }
        for turn in turns
    ]


def _glyph(glyph: str) -> str:
    if not glyph.startswith("$") or glyph in _MARKS:
        return _MARKS.get(glyph, glyph)
    return f"({_JUDGEMENTS.get(glyph, f'annotation {glyph[1:]}')})"
