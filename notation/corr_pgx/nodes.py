"""What the grammar builds: a typed node for each of its elements, with its place in the text."""

import re
import sys
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Final, NamedTuple

from corr_pgx import tokens
from corr_pgx.dates import parse_time
from corr_pgx.model import (
    KNOWN_TAGS,
    Action,
    ActionKind,
    Command,
    Comment,
    EndNote,
    Side,
    Span,
    Turn,
    Variation,
)
from corr_pgx.text import canonical_result, parse_comment, split_fields, unescape_tag_value

ACTION_KINDS: Final[dict[str, ActionKind]] = {
    "r": "reinforce",
    "o": "rogue",
    "p": "push",
    "t": "top",
}
"""By the first letter of an action's verb. Any other is a move."""


class Lexeme(NamedTuple):
    text: str
    span: Span


class Tag(NamedTuple):
    name: str
    value: str
    span: Span
    value_span: Span


class Header(NamedTuple):
    title: str
    tags: list[Tag]


class TurnNumber(NamedTuple):
    number: int
    side: Side
    span: Span
    notes: Sequence["NoteNode"] = ()
    """Comments between the number and the turn."""


class Actions(NamedTuple):
    actions: tuple[Action, ...]
    span: Span


class Turns(NamedTuple):
    turns: list[Turn]


class NoteNode(NamedTuple):
    """A comment, a variation, or an annotation such as `!?`."""

    value: Comment | Variation | str
    span: Span


class BadVariation(NamedTuple):
    """Stands in for a variation that has no closing bracket, or else commands and no turn."""

    unclosed: bool
    span: Span


class Preface(NamedTuple):
    notes: list[NoteNode]


class AnnotatedTurns(NamedTuple):
    """One or more turns, and the notes that follow the last."""

    turns: list[Turn]
    notes: list[NoteNode]
    bad_variation: BadVariation | None


class ResultNode(NamedTuple):
    value: str
    span: Span


class Movetext(NamedTuple):
    preface: list[NoteNode]
    parts: list[AnnotatedTurns | ResultNode]
    trailing_comments: Sequence[NoteNode] = ()
    """Comments after the closing result."""


def build_tag(opening: Lexeme, name: Lexeme, value: Lexeme, closing: Lexeme) -> Tag:
    canonical = KNOWN_TAGS.get(name.text.lower(), name.text)
    return Tag(canonical, unescape_tag_value(value.text), _over(opening, closing), value.span)


def build_header(title: Lexeme | None, *tags: Tag) -> Header:
    lines = re.split(r"\r\n?|\n", title.text) if title else ()
    return Header("\n".join(line.rstrip() for line in lines).strip(), list(tags))


def build_bare_move(*step: Lexeme) -> Actions:
    return Actions((_step("move", step),), _over(step[0], step[-1]))


def build_named_move(verb: Lexeme, *step: Lexeme) -> Actions:
    return Actions((_step(_kind(verb), step),), _over(verb, step[-1]))


def build_placement(verb: Lexeme, point: Lexeme) -> Actions:
    return Actions((Action(_kind(verb), "", _point(point)),), _over(verb, point))


def build_actions(*each: Actions) -> Actions:
    return Actions(tuple(one.actions[0] for one in each), _over(each[0], each[-1]))


def build_pass(word: Lexeme) -> Actions:
    return Actions((), word.span)


def build_number(digits: Lexeme, more_dots: Lexeme) -> TurnNumber:
    return TurnNumber(int(digits.text), "blue" if more_dots.text else "red", digits.span)


def build_turn(number: TurnNumber | None, actions: Actions, comma: Lexeme | None) -> Turns:
    span = _over(number or actions, comma or actions)
    if number is None:
        return Turns([Turn(0, "red", actions.actions, span=span)])
    bare = Turn(number.number, number.side, actions.actions, span=span)
    return Turns([_annotated(bare, number.notes)._replace(span=span) if number.notes else bare])


def build_commented_number(number: TurnNumber, comments: Preface) -> TurnNumber:
    return number._replace(notes=comments.notes)


def build_comment(word: Lexeme) -> NoteNode:
    return NoteNode(parse_comment(word.text[1:-1]), word.span)


def build_glyph(word: Lexeme) -> NoteNode:
    return NoteNode(
        tokens.GLYPH_BY_SIGN.get(re.sub(tokens.DASH, "-", word.text), word.text), word.span
    )


def build_preface(*comments: NoteNode) -> Preface:
    return Preface(list(comments))


def build_annotated_turns(run: Turns, *notes: NoteNode | BadVariation) -> AnnotatedTurns:
    good: list[NoteNode] = []
    for note in notes:
        if isinstance(note, BadVariation):
            return AnnotatedTurns(run.turns, good, note)
        good.append(note)
    return AnnotatedTurns(run.turns, good, None)


def build_variation(
    opening: Lexeme, preface: Preface, *inside: AnnotatedTurns | Lexeme
) -> NoteNode | BadVariation:
    if not (inside and isinstance(closing := inside[-1], Lexeme)):
        return BadVariation(unclosed=True, span=opening.span)
    turns, bad = collect_turns(part for part in inside if isinstance(part, AnnotatedTurns))
    span, comments = _over(opening, closing), collect_comments(preface.notes)
    if bad or turns:
        return bad or NoteNode(Variation(turns, comments), span)
    if any(comment.commands for comment in comments):
        return BadVariation(unclosed=False, span=span)
    return NoteNode(Comment(" ".join(comment.text for comment in comments)), span)


def build_result(word: Lexeme) -> ResultNode:
    return ResultNode(canonical_result(word.text), word.span)


def build_movetext(preface: Preface, *rest: AnnotatedTurns | ResultNode | Preface) -> Movetext:
    parts = [part for part in rest if not isinstance(part, Preface)]
    afterword = [note for part in rest if isinstance(part, Preface) for note in part.notes]
    return Movetext(preface.notes, parts, afterword)


def collect_turns(parts: Iterable[AnnotatedTurns]) -> tuple[tuple[Turn, ...], BadVariation | None]:
    """Turns with their notes joined to them, as far as the first bad variation."""
    turns: list[Turn] = []
    for part in parts:
        turns += part.turns
        if part.notes:
            turns[-1] = _annotated(turns[-1], part.notes)
        if part.bad_variation:
            return tuple(turns), part.bad_variation
    return tuple(turns), None


def collect_comments(notes: Iterable[NoteNode]) -> tuple[Comment, ...]:
    comments = (note.value for note in notes if isinstance(note.value, Comment))
    return tuple(comment for comment in comments if not comment.is_empty)


def build_end_note(notes: Iterable[NoteNode]) -> EndNote:
    taken = _OwnCommands("end")
    rest = [taken.take_from(comment) for comment in collect_comments(notes)]
    return EndNote(taken.at, taken.signature, tuple(left for left in rest if not left.is_empty))


def _over(first: Lexeme | TurnNumber | Actions, last: Lexeme | Actions) -> Span:
    return first.span[0], last.span[1]


def _kind(verb: Lexeme) -> ActionKind:
    return ACTION_KINDS.get(verb.text[0].lower(), "move")


def _point(word: Lexeme) -> str:
    return sys.intern(word.text.lower())


def _step(kind: ActionKind, words: Sequence[Lexeme]) -> Action:
    origin, *joint, target = words
    capture = any(re.search(tokens.CAPTURE, word.text) for word in joint)
    return Action(kind, _point(origin), _point(target), capture)


def _annotated(turn: Turn, notes: Sequence[NoteNode]) -> Turn:
    taken = _OwnCommands("at", turn.at, turn.offer, turn.signature)
    glyphs, kept = list(turn.glyphs), list(turn.notes)
    for note in notes:
        if isinstance(note.value, str):
            glyphs.append(note.value)
        elif isinstance(note.value, Variation):
            kept.append(note.value)
        elif not (rest := taken.take_from(note.value)).is_empty:
            kept.append(rest)
    return turn._replace(
        at=taken.at,
        offer=taken.offer,
        signature=taken.signature,
        glyphs=tuple(glyphs),
        notes=tuple(kept),
        span=(turn.span[0], notes[-1].span[1]),
    )


class _OwnCommands:
    """Takes out of comments the first good stamp and signature, and a turn's offer.

    Whatever is left over stays in its comment, so that nothing typed is lost.
    """

    def __init__(
        self, stamp_name: str, at: datetime | None = None, offer: bool = False, signature: str = ""
    ) -> None:
        self._stamp_name = stamp_name
        self.at, self.offer, self.signature = at, offer, signature

    def take_from(self, comment: Comment) -> Comment:
        if not comment.commands:
            return comment
        return Comment(comment.text, tuple(c for c in comment.commands if not self._take(c)))

    def _take(self, command: Command) -> bool:
        if command.name == self._stamp_name and self.at is None:
            self.at = parse_time(command.value)
            return self.at is not None
        if command.name == "sig" and not self.signature:
            self.signature = "".join(split_fields(command.value))
            return bool(self.signature)
        if command == Command("draw") and self._stamp_name == "at":
            self.offer = True
            return True
        return False
