"""Private notes and conditional lines: a TOML file for each game, which a person can read."""

import hashlib
import os
import tomllib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import Any, Final, NamedTuple, TypeVar

from corr.edit.variations import format_variation, parse_variation
from corr.errors import FileError, InvalidError, RefusedError
from corr.home.home import Home
from corr.model.fingerprints import safe_id
from corr.model.game import Game
from corr.rules.position import Position
from corr.storage.paths import unreadable_error
from corr.storage.write import lock_folder, make_folder, write_under_lock
from corr_pgx.decoding import decode_with_replacement
from corr_pgx.model import OTHER_SIDE, Comment, Side, Turn, Variation
from corr_pgx.text import collapse_whitespace

FORMAT: Final = 1
_SUFFIX: Final = ".toml"


class Note(NamedTuple):
    position: str
    text: str = ""
    line: str = ""


class Condition(NamedTuple):
    position: str
    line: str
    """From that position: the opponent's turn, the answer, and so on."""


class NotebookPage(NamedTuple):
    """All that the notebook has on one game."""

    notes: list[Note]
    conditions: list[Condition]


_Entry = TypeVar("_Entry", Note, Condition)


class Notebook:
    def __init__(self, home: Home) -> None:
        self.folder = os.path.join(os.path.dirname(home.journal_file), "notebook")

    def labels(self) -> list[str]:
        """Of the games that have a page."""
        names = os.listdir(self.folder) if os.path.isdir(self.folder) else []
        return sorted(name.removesuffix(_SUFFIX) for name in names if name.endswith(_SUFFIX))

    def read(self, game: Game, file: str = "") -> NotebookPage:
        found = [path for path in self._paths(game, file) if os.path.exists(path)]
        return _load(found[0]) if found else NotebookPage([], [])

    @contextmanager
    def editing(self, game: Game, file: str) -> Iterator[NotebookPage]:
        """Saves what is done to the page's lists."""
        make_folder(os.path.dirname(self.folder), private=True)
        make_folder(self.folder, private=True)
        path, *earlier = self._paths(game, file)
        with lock_folder(self.folder):
            yield (page := self.read(game, file))
            if is_kept := bool(page.notes or page.conditions):
                write_under_lock(path, [_as_toml(page, game).encode()])
            for gone in earlier if is_kept else [path, *earlier]:
                with suppress(FileNotFoundError):
                    os.remove(gone)

    def _paths(self, game: Game, file: str) -> list[str]:
        """A game with no Id goes by its file. It keeps those notes when it gets an Id."""
        terms = "|".join({**game.identity.terms(), "Id": os.path.realpath(file)}.values())
        by_file = f"file.{hashlib.sha256(terms.encode(errors='replace')).hexdigest()[:16]}"
        names = [safe_id(game.identity.id)] if game.identity.id else []
        return [os.path.join(self.folder, name + _SUFFIX) for name in (*names, by_file)]


def _load(path: str) -> NotebookPage:
    try:
        with open(path, "rb") as stream:
            stored = tomllib.loads(decode_with_replacement(stream.read()))
        if stored["format"] > FORMAT:
            raise FileError(f"{path} is in a newer format than this corr reads: upgrade corr")
        if unknown := stored.keys() - {"format", "game", "note", "condition"}:
            raise ValueError(f"it has an unknown part, {min(unknown)}")
        return NotebookPage(
            _entries(Note, stored, "note"), _entries(Condition, stored, "condition")
        )
    except OSError as error:
        raise unreadable_error(path, error) from None
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        raise FileError(f"the notebook's page {path} cannot be read: {error}") from None


def _entries(kind: type[_Entry], stored: dict[str, Any], key: str) -> list[_Entry]:
    tables = stored.get(key, [])
    return [kind(**{name: str(value) for name, value in table.items()}) for table in tables]


def _as_toml(page: NotebookPage, game: Game) -> str:
    import tomlkit

    players = " v ".join(game.tags.get(side, "?") for side in ("Red", "Blue"))
    stored: dict[str, object] = {"format": FORMAT, "game": f"{game.rules.name}: {players}"}
    for key, entries in (("note", page.notes), ("condition", page.conditions)):
        if entries:
            stored[key] = [{k: v for k, v in entry._asdict().items() if v} for entry in entries]
    return tomlkit.dumps(stored)


def position_key(position: Position) -> str:
    return str(position.diagram())


def index_positions(game: Game) -> dict[str, int]:
    """After how many turns each position stood. Its move number makes each different."""
    return {position_key(position): count for count, position in enumerate(game.positions)}


def embed_notes(game: Game, notes: Sequence[Note]) -> Game:
    """A note that fits no turn, as after a takeback, is a comment on the whole game."""
    turns, preface, counts = list(game.turns), list(game.preface), index_positions(game)

    def add(index: int, note: Comment | Variation) -> None:
        turns[index] = turns[index]._replace(notes=(*turns[index].notes, note))

    for note in notes:
        count, line = counts.get(note.position), tuple[Turn, ...]()
        if count is not None and note.line and turns:
            with suppress(InvalidError):
                line, _ = parse_variation(note.line, game.positions[count])
        words = collapse_whitespace(f"Note: {note.text} {'' if line else note.line}")
        said = (Comment(words),) if note.text else ()
        if count is not None and line and count < len(turns):
            add(count, Variation(line, said))
        elif line:
            # A variation replaces a turn, so one that goes on from the end repeats the last.
            add(-1, Variation((turns[-1].without_annotations(), *line), said))
        elif count:
            add(count - 1, Comment(words))
        else:
            preface.append(Comment(words if count == 0 else f"{words} (at {note.position})"))
    return replace(game, turns=tuple(turns), preface=tuple(preface))


class ConditionalLine(NamedTuple):
    """A conditional line, laid along its game."""

    condition: Condition
    start: int
    """After how many of the game's turns it begins."""
    turns: tuple[Turn, ...]
    positions: list[Position]

    def answers(self) -> Iterator[tuple[Position, Turn, Position]]:
        for index in range(1, len(self.turns), 2):
            yield self.positions[index], self.turns[index], self.positions[index + 1]

    def is_ahead_of(self, game: Game) -> bool:
        return not game.is_over and self.start + len(self.turns) > len(game.turns)


def find_active_lines(game: Game, conditions: Iterable[Condition]) -> list[ConditionalLine]:
    """Those that the game has not left, whatever the order of the actions in its turns."""
    plans, counts = [], index_positions(game)
    for condition in conditions:
        if (start := counts.get(condition.position)) is None:
            continue
        try:
            turns, positions = parse_variation(condition.line, game.positions[start])
        except InvalidError as error:
            cause = error.problems[0].message
            raise RefusedError(f"a conditional line in the notebook is wrong: {cause}") from None
        if all(ours == its for ours, its in zip(game.positions[start:], positions, strict=False)):
            plans.append(ConditionalLine(condition, start, turns, positions))
    return plans


def find_answer(position: Position, plans: Iterable[ConditionalLine]) -> Turn | None:
    """Its actions alone: a comment in a line is private."""
    found = (turn for plan in plans for before, turn, _ in plan.answers() if before == position)
    return next((turn.without_annotations() for turn in found), None)


def create_condition(
    game: Game, side: Side, typed: str, others: Iterable[ConditionalLine]
) -> Condition:
    """Raises `RefusedError` unless the line can stand beside the others."""
    if game.position.side == side:
        raise RefusedError(
            f"a conditional line starts with {game.name_of(OTHER_SIDE[side])}'s turn, "
            "and it is yours: play that first"
        )
    turns, positions = parse_variation(typed, game.position)
    if turns[-1].side != side:
        raise RefusedError(f"a conditional line ends with your answer, and {turns[-1]} has none")
    plan = ConditionalLine(
        Condition(position_key(game.position), format_variation(turns)), 0, turns, positions
    )
    kept = {before: (turn, after) for other in others for before, turn, after in other.answers()}
    for before, turn, after in plan.answers():
        if before in kept and kept[before][1] != after:
            raise RefusedError(
                f"another line answers that position with {kept[before][0]}, "
                f"and this one with {turn}: keep one of them"
            )
    return plan.condition
