"""Changes a record's text only where the record changes, so that its layout stays the player's."""

from collections.abc import Iterator, Mapping
from operator import attrgetter
from typing import NamedTuple

from corr_pgx import writer
from corr_pgx.model import IN_PLAY, TAG_ORDER, Record, Span, Turn
from corr_pgx.reader import ParsedRecord
from corr_pgx.source import LINE_BREAK
from corr_pgx.text import escape_tag_value


class _Patch(NamedTuple):
    start: int
    end: int
    text: str


def splice(reading: ParsedRecord, before: Record, after: Record) -> str:
    """The text of `reading`, which means `before`, changed so that it means `after`.

    The turns of `before` carry their spans. `after` may add to the preface, but not take from it.
    """
    splicer = _Splicer(reading)
    patches = [
        *splicer.preface(before, after),
        *splicer.turns(before, after),
        *splicer.ending(before, after),
    ]
    patches[:0] = [*splicer.tags(before.tags, after.tags), *splicer.afterword(before, patches)]
    text, newline = reading.source.text, reading.source.newline
    pieces, position = [], 0
    for patch in sorted(patches, key=attrgetter("start", "end")):
        pieces += [text[position : patch.start], patch.text.replace("\n", newline)]
        position = max(position, patch.end)
    return "".join([*pieces, text[position:]])


class _Splicer:
    """Adding a line and removing it are exact opposites, so an undo restores the bytes."""

    def __init__(self, reading: ParsedRecord) -> None:
        self._text = reading.source.text
        self._layout = reading.layout

    def tags(self, before: Mapping[str, str], after: Mapping[str, str]) -> Iterator[_Patch]:
        for name in writer.sort_tags({**before, **after}):
            if before.get(name) == after.get(name):
                continue
            written = [tag for tag in self._layout.tags if tag.name == name]
            if name not in after:
                yield from (self._remove(tag.span) for tag in written)
            elif written:
                yield from (
                    _Patch(*tag.value_span, escape_tag_value(after[name])) for tag in written
                )
            elif name != "Result":  # A record without that tag makes do with its last line.
                start, end = self._tag_before(name)
                yield self._add(end, writer.write_tag(name, after[name]), self._indent(start))

    def preface(self, before: Record, after: Record) -> Iterator[_Patch]:
        for comment in after.preface[len(before.preface) :]:
            yield self._add(self._layout.preface_end, writer.write_comment(comment))

    def turns(self, before: Record, after: Record) -> Iterator[_Patch]:
        for old, new in zip(before.turns, after.turns, strict=False):
            if old != new:
                yield self._rewrite(old, new)
        for old in before.turns[len(after.turns) :]:
            yield self._remove(old.span)
        for new in after.turns[len(before.turns) :]:
            yield self._append(writer.write_turn(new))

    def ending(self, before: Record, after: Record) -> Iterator[_Patch]:
        layout, result = self._layout, after.result or IN_PLAY
        if before.end_note != after.end_note:
            if layout.end_note:
                yield self._remove(layout.end_note)
            if after.end_note:
                yield self._append(writer.write_end_note(after.end_note))
        # A star that turns have passed must not come to stand next to the closing result.
        is_shortened = layout.closing_result and len(after.turns) < len(before.turns)
        if is_shortened or before.result != after.result:
            yield from (
                self._remove(span) for span in layout.results if span != layout.closing_result
            )
        if before.result == after.result:
            return
        if layout.closing_result is None:
            yield self._append(result)
        else:
            apart = self._text[layout.closing_result[0] - 1].isspace()
            yield _Patch(*layout.closing_result, result if apart else f" {result}")

    def afterword(self, before: Record, patches: list[_Patch]) -> Iterator[_Patch]:
        """Comments after the result go to what they belong to, before a new turn can claim them."""
        layout = self._layout
        if layout.trailing_comments is None:
            return
        yield self._remove(layout.trailing_comments)
        last = layout.end_note or (before.turns[-1].span if before.turns else None)
        end = last[1] if last else layout.preface_end
        if not (last and any(patch.start < end <= patch.end for patch in patches)):
            comments = self._text[slice(*layout.trailing_comments)]
            yield _Patch(end, end, " " + LINE_BREAK.sub("\n", comments))

    def _rewrite(self, old: Turn, new: Turn) -> _Patch:
        kept = len(old.notes)
        if old != new._replace(notes=new.notes[:kept]):
            # Without its line break, the new number could run into the point before it.
            apart = self._text[old.span[0] - 1].isspace()
            return _Patch(*old.span, ("" if apart else " ") + writer.write_turn(new))
        notes = "\n".join(map(writer.write_note, new.notes[kept:]))
        return self._add(old.span[1], notes, self._indent(old.span[0]))

    def _tag_before(self, name: str) -> Span:
        earlier = TAG_ORDER[: TAG_ORDER.index(name)] if name in TAG_ORDER else ()
        tags = [tag for tag in self._layout.tags if tag.name in earlier] or self._layout.tags
        return tags[-1].span

    def _append(self, lines: str) -> _Patch:
        """Add lines after the last turn."""
        following = self._layout.end_note or self._layout.closing_result
        if following is None:
            return self._add(len(self._text.rstrip()), lines)
        return self._add(self._gap_before(following[0]), lines, self._indent(following[0]))

    def _add(self, offset: int, lines: str, indent: str = "") -> _Patch:
        return _Patch(offset, offset, "".join(f"\n{indent}{line}" for line in lines.split("\n")))

    def _remove(self, span: Span) -> _Patch:
        start, end = self._gap_before(span[0]), span[1]
        would_run_together = (
            self._text[start - 1 : start].isalnum() and self._text[end : end + 1].isalnum()
        )
        return _Patch(start, end, " " if would_run_together else "")

    def _indent(self, offset: int) -> str:
        gap = self._text[self._gap_before(offset) : offset]
        return gap.lstrip("\r\n") if gap.startswith(("\r", "\n")) else ""

    def _gap_before(self, offset: int) -> int:
        """Where the spaces before `offset` start, with one line break if they begin a line."""
        while offset and self._text[offset - 1] in " \t":
            offset -= 1
        for line_break in ("\r\n", "\n", "\r"):
            if self._text.endswith(line_break, 0, offset):
                return offset - len(line_break)
        return offset
