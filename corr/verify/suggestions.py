"""Suggest what an illegal or unreadable action was meant to be.

Each similar action is tried in its place, and those with which the game replays furthest win.
A typo is often legal and breaks only a later action, so every earlier action is a suspect too.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from enum import IntEnum
from functools import lru_cache
from typing import Final, NamedTuple

from corr.rules.position import IllegalActionError, Position
from corr.verify.document import Verdict
from corr.verify.replay import replay
from corr_pgx import reader, tokens
from corr_pgx.model import WINNER, Action, Record, Span, Termination, Turn
from corr_pgx.source import PgxError, Problem, Source
from corr_pgx.text import parse_action, parse_result

_MAX_SUGGESTIONS: Final = 3

# These limits are counted in actions played.
_MAX_EFFORT: Final = 150_000
"""The budget for one game, which takes about half a second."""
_EFFORT_PER_SUSPECT: Final = 100
"""The charge for trying the spellings of one action."""
_LOOKAHEAD: Final = 300
"""A guess that gets this far past the error is as good as any."""
_CONVINCING_GAIN: Final = 10
"""A guess that gets this far past the error is worth showing, even if another gets further."""

_TURN_ERROR_CODES: Final = ("syntax", "illegal-action")
_RECORD_ERROR_CODES: Final = (*_TURN_ERROR_CODES, "game-over", "result")
_WORD: Final = re.compile(r"[ \t]*+[^\s,;{}()!?$*]{1,9}+")
_MAX_WORDS_IN_ACTION: Final = 3
_PLACEHOLDER_ACTION: Final = "a1-a2"

_MOVE_CHARACTERS: Final = "abcdefghi123456789-"
_VERB_LETTERS: Final = "prto"
_MAX_LENGTH: Final = 8
# An action in lower case and without spaces: either a placement or a move between two points.
_ACTION: Final = re.compile(
    r"[ro][a-i][1-9]|(?P<verb>[pt]?)(?P<origin>[a-i][1-9])(?P<joint>[-x]?)(?P<target>[a-i][1-9])"
)


class _TypoKind(IntEnum):
    """Likeliest first. A character can be changed in many ways, so each single change is rare."""

    SPACING = 0
    VERB_MISSING = 1
    REVERSED = 2
    SWAPPED = 3
    DROPPED = 4
    CHANGED = 5
    ADDED = 6


class Suggestion(NamedTuple):
    """An action that may have been meant, and where it would go."""

    action: Action
    span: Span
    """The text that it would replace."""
    location: Problem
    """That span's line, column and excerpt."""
    board: Position
    """The position in which it would be played."""
    fixes_whole_game: bool
    """Whether all the rest of the game then replays."""


class _Step(NamedTuple):
    """One action in a line of play. The action is None for a pass."""

    action: Action | None
    turn: Turn
    index_in_turn: int

    @property
    def ends_turn(self) -> bool:
        return self.index_in_turn + 1 >= len(self.turn.actions)


class _Guess(NamedTuple):
    action: Action
    span: Span
    board: Position
    fixes_whole_game: bool
    gain: int
    """How many more steps replay with it."""
    penalty: tuple[int, _TypoKind, int]
    """How many actions it leaves unusually spelled, its typo, and its distance from the error."""


def suggest_for_game(verdict: Verdict) -> list[Suggestion]:
    """Suggest fixes for a record's first error, best first. A valid game costs nothing."""
    if verdict.game or not verdict.errors or verdict.errors[0].code not in _RECORD_ERROR_CODES:
        return []

    def read_line(source: Source, offset: int) -> _Line | None:
        replayed = verdict if source is verdict.source else replay(source)
        if not replayed.positions:
            return None
        parsed = replayed.parsed
        turns, variation_start = _find_turns_through(parsed.record.turns, offset)
        whole_game = parsed.record if variation_start is None and not parsed.error else None
        return _Line(source, replayed.positions[0], turns, variation_start or 0, whole_game)

    return _suggest(verdict.source, verdict.errors[0], read_line)


def suggest_for_turns(source: Source, problem: Problem, start: Position) -> list[Suggestion]:
    """Suggest fixes, best first, for typed turns that cannot be played from `start`."""
    if problem.code not in _TURN_ERROR_CODES:
        return []

    def read_line(source: Source, offset: int) -> _Line | None:
        try:
            typed_turns = reader.parse_turns(source, one_action=start.rules.one_action)
        except PgxError:
            return None
        turns, _ = _find_turns_through(typed_turns, offset)
        return _Line(source, start, turns)

    return _suggest(source, problem, read_line)


def _suggest(source: Source, problem: Problem, read_line: _LineReader) -> list[Suggestion]:
    offset = source.offset_of(problem)
    guesses: list[_Guess] = []
    if problem.code == "syntax":
        guesses += _guess_for_unreadable(source, offset, read_line)
    elif line := read_line(source, offset):
        guesses += line.guess_for_illegal()
    guesses.sort(key=lambda guess: (not guess.fixes_whole_game, -guess.gain, guess.penalty))

    suggestions = []
    for guess in guesses[:_MAX_SUGGESTIONS]:
        if _is_worth_showing(guess, best=guesses[0]):
            location = source.warning("suggestion", "", guess.span)
            suggestions.append(
                Suggestion(guess.action, guess.span, location, guess.board, guess.fixes_whole_game)
            )
    return suggestions


def _guess_for_unreadable(source: Source, start: int, read_line: _LineReader) -> Iterator[_Guess]:
    """Guess at the unreadable text at `start`, which may be one to three words long.

    Those words are replaced by a placeholder action, so that the rest can be read.
    """
    text = source.text
    end = start
    for _ in range(_MAX_WORDS_IN_ACTION):
        word = _WORD.match(text, end)
        if word is None or re.fullmatch(tokens.NUMBER, word[0].strip()):
            break
        end = word.end()
        if not _find_similar_actions(text[start:end]):
            continue
        patched = replace(source, text=text[:start] + _PLACEHOLDER_ACTION + text[end:])
        if line := read_line(patched, start):
            yield from line.guess_for_placeholder(text[start:end], start)


def _is_worth_showing(guess: _Guess, best: _Guess) -> bool:
    if guess.fixes_whole_game == best.fixes_whole_game and guess.gain == best.gain:
        return True
    # If a second typo stops every guess, the one that gets furthest may not be the right one.
    return not best.fixes_whole_game and guess.gain >= _CONVINCING_GAIN


def _find_turns_through(turns: Sequence[Turn], offset: int) -> tuple[list[Turn], int | None]:
    """Return the line of play that passes through an offset in the text, from the first turn.

    Also return the index in it at which its innermost variation starts, or None for the main line.
    """
    for index, turn in enumerate(turns):
        if turn.span[0] > offset:
            continue
        for variation in turn.variations:
            if variation.turns[0].span[0] <= offset < variation.turns[-1].span[1]:
                inner_turns, inner_start = _find_turns_through(variation.turns, offset)
                return [*turns[:index], *inner_turns], index + (inner_start or 0)
    return list(turns), None


class _Line:
    """A line of play, in which one action at a time can be replaced to see how far play then gets.

    Only turns from the index `first_suspect_turn` onwards are suspected. `whole_game` is the record
    if the line is all of its main line.
    """

    def __init__(
        self,
        source: Source,
        start: Position,
        turns: Sequence[Turn],
        first_suspect_turn: int = 0,
        whole_game: Record | None = None,
    ) -> None:
        self._source = source
        self._steps = [
            _Step(action, turn, index)
            for turn in turns
            for index, action in enumerate(turn.actions or [None])
        ]
        self._first_suspect = sum(len(turn.actions) or 1 for turn in turns[:first_suspect_turn])
        self._whole_game = whole_game
        self._effort = 0
        # The position before each step, up to the first step that fails.
        self._positions = [start]
        for step in self._steps:
            played = _play_step(self._positions[-1], step, step.action)
            if played is None:
                break
            _, position = played
            self._positions.append(position)

    def guess_for_illegal(self) -> Iterator[_Guess]:
        """Yield guesses for the step that fails, and for earlier ones until the budget is spent."""
        error_index = len(self._positions) - 1
        if error_index == len(self._steps) and self._fits_ending(self._positions[-1]):
            return
        last_suspect = min(error_index, len(self._steps) - 1)
        for index in reversed(range(self._first_suspect, last_suspect + 1)):
            if self._effort > _MAX_EFFORT:
                return
            self._effort += _EFFORT_PER_SUSPECT
            step = self._steps[index]
            if step.action:
                yield from self._guess_at(index, str(step.action), error_index, self._locate(step))

    def guess_for_placeholder(self, typed: str, start: int) -> Iterator[_Guess]:
        """Yield guesses for `typed`, in whose place this line's text has an action at `start`."""
        for index, step in enumerate(self._steps[: len(self._positions)]):
            is_in_turn = step.turn.span[0] <= start < step.turn.span[1]
            if step.action and is_in_turn and self._locate(step)[0] == start:
                del self._positions[index + 1 :]  # These came from playing the placeholder.
                yield from self._guess_at(index, typed, index, (start, start + len(typed)))

    def _locate(self, step: _Step) -> Span:
        return reader.action_spans(self._source, step.turn)[step.index_in_turn]

    def _guess_at(self, index: int, typed: str, error_index: int, span: Span) -> Iterator[_Guess]:
        """Yield each action similar to `typed` that, as step `index`, gets play past the error."""
        board = self._positions[index]
        seen: set[Action | None] = set()
        for action, typo in _find_similar_actions(typed):
            played = _play_step(board, self._steps[index], action)
            if played is None:
                continue
            canonical, after = played
            if canonical in seen:
                continue
            seen.add(canonical)
            reached, unusual_spellings = self._play_on(index + 1, after, error_index + _LOOKAHEAD)
            if canonical and reached > error_index:
                if canonical != action:
                    unusual_spellings += 1
                fixes_whole_game = bool(self._whole_game) and reached > len(self._steps)
                gain = reached - error_index
                penalty = (unusual_spellings, typo, error_index - index)
                yield _Guess(canonical, span, board, fixes_whole_game, gain, penalty)

    def _play_on(self, start: int, position: Position, limit: int) -> tuple[int, int]:
        """Play the steps from `start` up to `limit`, beginning in `position`.

        Return the index of the first step that fails or is not tried, and how many steps were not
        spelled canonically. The declared ending counts as one more step after the last.
        """
        index = start
        unusual_spellings = 0
        original = self._positions
        for step in self._steps[start:limit]:
            if index < len(original) and position == original[index]:
                return 0, 0  # The guess has made no difference, so it fails where the record does.
            self._effort += 1
            played = _play_step(position, step, step.action)
            if played is None:
                return index, unusual_spellings
            canonical, position = played
            if canonical != step.action:
                unusual_spellings += 1
            index += 1
        if index == len(self._steps) and self._fits_ending(position):
            index += 1
        return index, unusual_spellings

    def _fits_ending(self, position: Position) -> bool:
        """Only a Termination that the board decides is evidence. A bare result may be the typo."""
        record = self._whole_game
        if record is None:
            return True
        termination = record.tags.get("Termination", "").lower()
        if not any(termination == kind and kind.is_on_board for kind in Termination):
            return True
        result = record.result or parse_result(record.tags.get("Result", ""))
        return position.outcome == (WINNER.get(result or ""), termination)


_LineReader = Callable[[Source, int], _Line | None]
"""Reads the line of play through an offset in a text, or gives None if it cannot be read."""


def _play_step(
    position: Position, step: _Step, action: Action | None
) -> tuple[Action | None, Position] | None:
    """Play `action` in the place of a step, and end the turn if that step is its last.

    Return the canonical action and the new position, or None if it cannot be played there.
    """
    side = position.side
    if position.outcome:
        return None
    try:
        if action:
            action, position = position.play(action)
        if position.side == side:
            if step.ends_turn:
                position = position.end_turn()
        elif not (step.ends_turn or position.outcome):
            return None  # The turn is over, but the record has more actions in it.
    except IllegalActionError:
        return None
    return action, position


# The actions that are one typo away from a text, whether or not they are legal


@lru_cache(maxsize=4096)
def _find_similar_actions(typed: str) -> tuple[tuple[Action, _TypoKind], ...]:
    """Return each action that the text may have meant, with the likeliest typo that explains it."""
    text = re.sub(tokens.BLANK, "", typed)
    text = re.sub(tokens.DASH, "-", text).lower()
    if len(text) > _MAX_LENGTH:
        return ()
    found: dict[Action, _TypoKind] = {}
    for spelling, typo in _iter_corrections(text):
        if _ACTION.fullmatch(spelling):
            found.setdefault(parse_action(spelling), typo)
    return tuple(found.items())


def _iter_corrections(text: str) -> Iterator[tuple[str, _TypoKind]]:
    """Yield each text that one typo would turn into `text`, likeliest first."""
    yield text, _TypoKind.SPACING
    for verb in _VERB_LETTERS:
        yield verb + text, _TypoKind.VERB_MISSING
    move = _ACTION.fullmatch(text)
    if move and move["origin"]:
        yield move["verb"] + move["target"] + move["joint"] + move["origin"], _TypoKind.REVERSED

    splits = [(text[:index], text[index:]) for index in range(len(text) + 1)]
    for head, tail in splits[:-2]:
        yield head + tail[1] + tail[0] + tail[2:], _TypoKind.SWAPPED
    for head, tail in splits:
        for character in _MOVE_CHARACTERS:
            yield head + character + tail, _TypoKind.DROPPED
    for head, tail in splits[:-1]:
        for character in _MOVE_CHARACTERS + _VERB_LETTERS:
            yield head + character + tail[1:], _TypoKind.CHANGED
    for head, tail in splits[:-1]:
        yield head + tail[1:], _TypoKind.ADDED
