"""Says what a wrong action probably meant: the near spellings with which play goes furthest.

A typo is often legal, and breaks only a later action. So every earlier action is a suspect too.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from enum import IntEnum
from functools import lru_cache
from typing import Final, NamedTuple

from corr.rules.position import IllegalActionError, Position
from corr.verify.document import Verdict
from corr.verify.replay import replay
from corr_pgx import reader, tokens
from corr_pgx.model import WIN_RESULT, Action, Span, Termination, Turn
from corr_pgx.nodes import ACTION_KINDS
from corr_pgx.source import PgxError, Problem, Source
from corr_pgx.text import parse_result

MAX_SUGGESTIONS: Final = 3
_EFFORT: Final = 150_000
"""Actions played for one game, which takes about half a second."""
_COST_OF_A_SUSPECT: Final = 100
_FAR_ENOUGH: Final = 300
"""Actions past the fault. A guess that lasts so long is as good as any."""
_CONVINCING: Final = 10
_FAULTS_OF_PLAY: Final = ("illegal-action", "game-over", "result")
_WORD: Final = re.compile(r"[ \t]*+[^\s,;{}()!?$*]{1,9}+")
_STAND_IN: Final = "a1-a2"


class Suggestion(NamedTuple):
    action: Action
    """In its canonical form."""
    span: Span
    """Of the text that it would replace."""
    location: Problem
    """That span's line, column and excerpt."""
    board: Position
    """The position in which it would be played."""
    fixes_whole_game: bool
    """Whether all the rest then replays."""


class _Step(NamedTuple):
    """One action of a line, or a pass."""

    action: Action | None
    turn: Turn
    place: int
    """In its turn."""

    @property
    def is_last(self) -> bool:
        return self.place + 1 >= len(self.turn.actions)


def suggest_for_game(verdict: Verdict) -> list[Suggestion]:
    """For the first error, best first. A valid game costs nothing."""
    if verdict.game or not verdict.errors:
        return []
    source, problem = verdict.source, verdict.errors[0]

    def line_of(read: Verdict, offset: int) -> _Line | None:
        if not read.positions:
            return None
        turns, start = _through(read.parsed.record.turns, offset)
        is_whole = start is None and not read.parsed.error
        ends_well = _ending_check(read) if is_whole else lambda _position: True
        return _Line(read.positions[0], turns, start or 0, ends_well, is_whole=is_whole)

    offset = source.offset_of(problem)
    if problem.code == "syntax":
        return _for_unread(source, offset, lambda text: line_of(replay(text), offset))
    line = line_of(verdict, offset) if problem.code in _FAULTS_OF_PLAY else None
    return _best(line.for_illegal(source)) if line else []


def suggest_for_turns(source: Source, problem: Problem, position: Position) -> list[Suggestion]:
    """For a typed turn or line that is refused."""
    offset = source.offset_of(problem)

    def line_of(text: Source) -> _Line | None:
        with suppress(PgxError):
            turns = reader.parse_turns(text, one_action=position.rules.one_action)
            return _Line(position, _through(turns, offset)[0], 0, lambda _position: True)
        return None

    if problem.code == "syntax":
        return _for_unread(source, offset, line_of)
    line = line_of(source) if problem.code == "illegal-action" else None
    return _best(line.for_illegal(source)) if line else []


class _Guess(NamedTuple):
    further: int
    """How many more actions replay with it."""
    doubt: tuple[int, ...]
    action: Action
    source: Source
    span: Span
    board: Position
    is_whole: bool


class _Line:
    """Turns from the start, of which those from `start` on may be questioned."""

    def __init__(
        self,
        setup: Position,
        turns: Sequence[Turn],
        start: int,
        ends_well: Callable[[Position], bool],
        *,
        is_whole: bool = False,
    ) -> None:
        self._steps = [
            _Step(action, turn, index)
            for turn in turns
            for index, action in enumerate(turn.actions or [None])
        ]
        self._first_suspect = sum(len(turn.actions) or 1 for turn in turns[:start])
        self._ends_well, self._is_whole, self._effort = ends_well, is_whole, 0
        self._before = [setup]
        for step in self._steps:
            if (played := _play(self._before[-1], step, step.action)) is None:
                break
            self._before.append(played[1])

    def for_illegal(self, source: Source) -> Iterator[_Guess]:
        fault = len(self._before) - 1
        if fault == len(self._steps) and self._ends_well(self._before[-1]):
            return
        for index in range(min(fault, len(self._steps) - 1), self._first_suspect - 1, -1):
            if self._effort > _EFFORT:
                return
            self._effort += _COST_OF_A_SUSPECT
            if (step := self._steps[index]).action:
                span = reader.action_spans(source, step.turn)[step.place]
                yield from self._guesses(index, str(step.action), fault, source, span)

    def for_stand_in(self, source: Source, span: Span, read: Source) -> Iterator[_Guess]:
        """`read` has a stand-in where `source` has the unreadable `span`."""
        for index, step in enumerate(self._steps[: len(self._before)]):
            is_here = step.action and step.turn.span[0] <= span[0] < step.turn.span[1]
            if is_here and reader.action_spans(read, step.turn)[step.place][0] == span[0]:
                del self._before[index + 1 :]
                yield from self._guesses(index, source.text[slice(*span)], index, source, span)

    def _guesses(
        self, index: int, typed: str, fault: int, source: Source, span: Span
    ) -> Iterator[_Guess]:
        board, seen = self._before[index], set[Action | None]()
        for action, slip in find_similar_actions(typed):
            if (played := _play(board, self._steps[index], action)) is None or played[0] in seen:
                continue
            meant, after = played
            seen.add(meant)
            reach, respelled = self._reach(index + 1, after, fault + _FAR_ENOUGH)
            if meant and reach > fault:
                # People write the usual spelling, so a guess that makes one unusual is less likely.
                doubt = (respelled + (meant != action), slip, fault - index)
                is_whole = self._is_whole and reach > len(self._steps)
                yield _Guess(reach - fault, doubt, meant, source, span, board, is_whole)

    def _reach(self, start: int, position: Position, limit: int) -> tuple[int, int]:
        """The first step that fails, counting the result as one; and how many were respelled."""
        index, respelled, known = start, 0, self._before
        for step in self._steps[start:limit]:
            if index < len(known) and position == known[index]:
                return 0, 0  # It has made no difference, and will fail where the record does.
            self._effort += 1
            if (played := _play(position, step, step.action)) is None:
                return index, respelled
            index, position = index + 1, played[1]
            respelled += played[0] != step.action
        return index + (index == len(self._steps) and self._ends_well(position)), respelled


def _play(
    position: Position, step: _Step, action: Action | None
) -> tuple[Action | None, Position] | None:
    side = position.side
    if position.outcome:
        return None
    try:
        if action:
            action, position = position.play(action)
        if position.side != side:
            return (action, position) if step.is_last or position.outcome else None
        return action, position.end_turn() if step.is_last else position
    except IllegalActionError:
        return None


def _for_unread(
    source: Source, offset: int, line_of: Callable[[Source], _Line | None]
) -> list[Suggestion]:
    """An unreadable action is one to three words. With a stand-in for them, the rest is read."""
    text, end, guesses = source.text, offset, list[_Guess]()
    for _ in range(3):
        if (word := _WORD.match(text, end)) is None or re.fullmatch(tokens.NUMBER, word[0].strip()):
            break
        end = word.end()
        read = replace(source, text=text[:offset] + _STAND_IN + text[end:])
        if find_similar_actions(text[offset:end]) and (line := line_of(read)):
            guesses += line.for_stand_in(source, (offset, end), read)
    return _best(iter(guesses))


def _best(guesses: Iterator[_Guess]) -> list[Suggestion]:
    ranked = sorted(guesses, key=lambda guess: (not guess.is_whole, -guess.further, guess.doubt))
    return [
        Suggestion(
            guess.action,
            guess.span,
            guess.source.warning("suggestion", "", guess.span),
            guess.board,
            guess.is_whole,
        )
        for guess in ranked[:MAX_SUGGESTIONS]
        # Where a second typo stops them all, the furthest need not be the true one.
        if (guess.is_whole, guess.further) == (ranked[0].is_whole, ranked[0].further)
        or (not ranked[0].is_whole and guess.further >= _CONVINCING)
    ]


def _through(turns: Sequence[Turn], offset: int) -> tuple[list[Turn], int | None]:
    """The line of play that passes an offset, and where its last variation starts, if any."""
    for count, turn in enumerate(turns):
        for variation in turn.variations if turn.span[0] <= offset else ():
            if variation.turns[0].span[0] <= offset < variation.turns[-1].span[1]:
                inner, start = _through(variation.turns, offset)
                return [*turns[:count], *inner], count + (start or 0)
    return list(turns), None


def _ending_check(verdict: Verdict) -> Callable[[Position], bool]:
    """Only a Termination that names the board is evidence: a bare result may itself be the slip."""
    record = verdict.parsed.record
    kind = record.tags.get("Termination", "").lower()
    if not any(kind == known and known.is_on_board for known in Termination):
        return lambda _position: True
    result = record.result or parse_result(record.tags.get("Result", ""))

    def ends_well(position: Position) -> bool:
        outcome = position.outcome
        return bool(outcome and (outcome.termination, WIN_RESULT[outcome.winner]) == (kind, result))

    return ends_well


_LETTERS: Final = "abcdefghi123456789-"
_VERBS: Final = "prto"
_LONGEST: Final = 8
_ACTION: Final = re.compile(r"([ro])([a-i][1-9])|([pt]?)([a-i][1-9])([-x]?)([a-i][1-9])")


class TypoKind(IntEnum):
    """The likeliest first. A character can be changed in many ways, so each way is rare."""

    SPACING = 0
    VERB_MISSING = 1
    REVERSED = 2
    SWAPPED = 3
    DROPPED = 4
    CHANGED = 5
    ADDED = 6


@lru_cache(maxsize=4096)
def find_similar_actions(typed: str) -> tuple[tuple[Action, TypoKind], ...]:
    """Each with the slip that would explain it. They need not be legal."""
    text = re.sub(tokens.DASH, "-", re.sub(tokens.BLANK, "", typed)).lower()
    found: dict[Action, TypoKind] = {}
    for spelling, slip in _respellings(text) if len(text) <= _LONGEST else ():
        if action := _read(spelling):
            found.setdefault(action, slip)
    return tuple(found.items())


def _respellings(text: str) -> Iterator[tuple[str, TypoKind]]:
    cuts = [(text[:n], text[n:]) for n in range(len(text) + 1)]
    yield text, TypoKind.SPACING
    yield from ((verb + text, TypoKind.VERB_MISSING) for verb in _VERBS)
    if (step := _ACTION.fullmatch(text)) and step[4]:
        yield step[3] + step[6] + step[5] + step[4], TypoKind.REVERSED
    yield from ((head + tail[1::-1] + tail[2:], TypoKind.SWAPPED) for head, tail in cuts[:-2])
    yield from ((head + new + tail, TypoKind.DROPPED) for head, tail in cuts for new in _LETTERS)
    for head, tail in cuts[:-1]:
        yield from ((head + new + tail[1:], TypoKind.CHANGED) for new in _LETTERS + _VERBS)
    yield from ((head + tail[1:], TypoKind.ADDED) for head, tail in cuts[:-1])


def _read(spelling: str) -> Action | None:
    if (found := _ACTION.fullmatch(spelling)) is None:
        return None
    if found[1]:
        return Action(ACTION_KINDS[found[1]], "", found[2])
    return Action(ACTION_KINDS.get(found[3], "move"), found[4], found[6], found[5] == "x")
