"""Writes a record in the one canonical form."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Final

from corr_pgx.dates import format_time
from corr_pgx.model import IN_PLAY, TAG_ORDER, Command, Comment, EndNote, Record, Turn, Variation
from corr_pgx.text import escape_comment_text, escape_tag_value

WIDTH: Final = 72
_SIGNATURE_WIDTH: Final = 60
_INDENT: Final = "  "
# Mail programs and git take a line that starts like this for something of their own.
_BAD_LINE_STARTS: Final = (">", "From", "--", "<<<<", "====")


def write_record(record: Record) -> str:
    lines = [record.title, ""] if record.title else []
    lines += [write_tag(name, value) for name, value in sort_tags(record.tags).items()]
    lines += ["", *map(write_comment, record.preface), *map(write_turn, record.turns)]
    if record.end_note:
        lines.append(write_end_note(record.end_note))
    return "\n".join([*lines, record.result or IN_PLAY, ""])


def sort_tags(tags: Mapping[str, str]) -> dict[str, str]:
    """The known tags in their order, and then the others as found."""
    return {name: tags[name] for name in TAG_ORDER if name in tags} | dict(tags)


def write_tag(name: str, value: str) -> str:
    return f'[{name} "{escape_tag_value(value)}"]'


def write_comment(comment: Comment, indent: str = "") -> str:
    return _wrap(_comment_words(comment), indent)


def write_end_note(note: EndNote) -> str:
    commands = [Command("end", format_time(note.at))] if note.at else []
    return _wrap(_leading_words(commands, note.signature, note.comments), "")


def write_turn(turn: Turn, indent: str = "") -> str:
    commands = [Command("at", format_time(turn.at))] if turn.at else []
    if turn.offer:
        commands.append(Command("draw"))
    comments: list[Comment] = []
    for note in turn.notes:
        if isinstance(note, Variation):
            break
        comments.append(note)
    head = " ".join([str(turn), *turn.glyphs])
    lines = [_wrap([head, *_leading_words(commands, turn.signature, comments)], indent)]
    lines += [write_note(note, indent) for note in turn.notes[len(comments) :]]
    return "\n".join(lines)


def write_note(note: Comment | Variation, indent: str = "") -> str:
    """A note on lines of its own, below its turn."""
    indent += _INDENT
    if isinstance(note, Comment):
        return write_comment(note, indent)
    lines = [write_comment(comment, indent) for comment in note.preface]
    lines += [write_turn(turn, indent) for turn in note.turns]
    return indent + "(" + "\n".join(lines).lstrip(" ") + ")"


def _leading_words(
    commands: list[Command], signature: str, comments: Iterable[Comment]
) -> list[str]:
    """Comments, with the stamp, offer and signature at the head of the first."""
    if signature:
        starts = range(0, len(signature), _SIGNATURE_WIDTH)
        pieces = (signature[start : start + _SIGNATURE_WIDTH] for start in starts)
        commands = [*commands, Command("sig", " ".join(pieces))]
    first, *others = [*comments] or [Comment("")]
    first = Comment(first.text, (*commands, *first.commands))
    return [
        word
        for comment in (first, *others)
        if not comment.is_empty
        for word in _comment_words(comment)
    ]


def _comment_words(comment: Comment) -> list[str]:
    words = [word for command in comment.commands for word in _command_words(command)]
    words += escape_comment_text(comment.text).split() or ([] if words else [""])
    words[0] = "{" + words[0]
    words[-1] += "}"
    return words


def _command_words(command: Command) -> Iterator[str]:
    first, *others = escape_comment_text(command.value).split() or [""]
    words = [f"[%{command.name} {first}".rstrip(), *others]
    words[-1] += "]"
    yield from words


def _wrap(words: list[str], indent: str) -> str:
    units: list[list[str]] = []
    for word in words:
        if units and word.startswith(_BAD_LINE_STARTS):
            units[-1].append(word)
        else:
            units.append([word])
    lines = [indent + " ".join(units[0])]
    for unit in map(" ".join, units[1:]):
        if len(lines[-1]) + 1 + len(unit) > WIDTH:
            lines.append(indent + unit)
        else:
            lines[-1] += " " + unit
    return "\n".join(lines)
