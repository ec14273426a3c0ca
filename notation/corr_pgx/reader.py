"""Reads one game's text into a record, as far as it is PGX."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Final

from corr_pgx import fast_path, limits, nodes, other_formats, syntax_errors, tokens
from corr_pgx.model import IN_PLAY, TAG_ORDER, Comment, Record, Span, Turn, has_command, turn_label
from corr_pgx.nodes import AnnotatedTurns, BadVariation, Header, Movetext, NoteNode, ResultNode, Tag
from corr_pgx.source import PgxError, Problem, Source, StrayTextError, quoted

_SWALLOWED_TAG: Final = rf'(?i)(?<!\\)["\]]\s+(\[?(?:{"|".join(TAG_ORDER)}))\s'


@dataclass
class Layout:
    """Where the parts of a record stand in its text. Turns carry their own spans."""

    tags: list[Tag] = field(default_factory=list)
    preface_end: int = 0
    end_note: Span | None = None
    results: list[Span] = field(default_factory=list)
    """Every result in the text: stars that later turns have passed, then the closing one."""
    closing_result: Span | None = None
    trailing_comments: Span | None = None
    """Comments after the result. They count as standing just before it."""

    @property
    def ending_span(self) -> Span:
        """The place of an ending off the board, however much of it is written."""
        return self.end_note or self.closing_result or self.tag_span("Result")

    def tag_span(self, name: str) -> Span:
        """The place of a tag, or of the first tag if there is none of that name."""
        spans = [tag.span for tag in self.tags if tag.name == name]
        return spans[0] if spans else self.tags[0].span if self.tags else (0, 1)


@dataclass
class ParsedRecord:
    """A source's record. With an `error`, the record holds what stands before it."""

    source: Source
    record: Record
    layout: Layout
    error: Problem | None = None
    warnings: list[Problem] = field(default_factory=list)


def parse_record(
    source: Source, one_action_games: Collection[str], *, shortcut: bool = True
) -> ParsedRecord:
    """Never raises: an error is in the reading.

    `one_action_games` names, in lower case, the games whose turns are one action. Only the tests
    turn the grammar's `shortcut` off.
    """
    reading = ParsedRecord(source, Record({}), Layout())
    try:
        start = _read_header(reading, shortcut=shortcut)
        one_action = reading.record.tags["Game"].lower() in one_action_games
        _read_body(reading, start, one_action=one_action, shortcut=shortcut)
    except PgxError as error:
        reading.error = error.problem
    return reading


def parse_tags(source: Source) -> dict[str, str]:
    """Only a game's tags, unchecked: enough to tell which game it is."""
    header, _ = _parse_header(source)
    return {tag.name: tag.value for tag in header.tags}


def parse_turns(source: Source, *, one_action: bool) -> tuple[Turn, ...]:
    """Turns that stand alone, as on a command line or in a reply. Raises `PgxError`."""
    movetext, stop = _parse_movetext(source, 0, one_action=one_action)
    if stop < len(source.text):
        raise syntax_errors.explain_syntax_error(source, stop, one_action=one_action)
    if results := _results(movetext.parts):
        raise source.error("syntax", "a result is not part of a turn", results[0].span)
    turns, bad = nodes.collect_turns(
        part for part in movetext.parts if isinstance(part, AnnotatedTurns)
    )
    if bad:
        raise _variation_error(source, bad)
    if movetext.preface:
        raise source.error("syntax", "a comment goes after its turn", movetext.preface[0].span)
    return turns


def action_spans(source: Source, turn: Turn) -> list[Span]:
    """Where each action of a turn stands. Worked out only for a problem."""
    found = re.compile(f"{tokens.COMMENT}|({tokens.ACTION})").finditer(source.text, *turn.span)
    spans = (action.span() for action in found if action[1])
    return [span for _, span in zip(turn.actions, spans, strict=False)]


def find_missing_commas(source: Source, turn: Turn) -> list[int]:
    """The indexes of the actions that follow another with no comma between."""
    if source.text.startswith(str(turn), turn.span[0]):
        return []
    spans = action_spans(source, turn)
    gaps = (source.text[spans[n - 1][1] : spans[n][0]] for n in range(1, len(spans)))
    return [n for n, gap in enumerate(gaps, 1) if "," not in gap and ";" not in gap]


def _read_header(reading: ParsedRecord, *, shortcut: bool) -> int:
    source, layout = reading.source, reading.layout
    header, stop = _parse_header(source, shortcut=shortcut)
    layout.tags = header.tags
    layout.preface_end = layout.tags[-1].span[1] if layout.tags else 0
    tags: dict[str, str] = {}
    reading.record = Record(tags, title=header.title)
    seen: dict[str, Tag] = {}
    for tag in layout.tags:
        first = seen.setdefault(tag.name.lower(), tag)
        if first is tag:
            tags[tag.name] = tag.value
        elif tag.name == "Game":
            message = "a second Game tag: to start the next game, end this one with its result"
            raise source.error("tag", message, tag.span)
        elif tag.value != first.value:
            message = f"{tag.name} has two values, {quoted(first.value)} and {quoted(tag.value)}"
            raise source.error("tag", message, tag.span)
    if flaw := source.failure:
        raise source.error(flaw.code, flaw.message, (flaw.offset, flaw.offset + 1))
    if "Game" not in tags:
        raise _no_game_tag(reading, stop)
    _warn_of_header(reading)
    return stop


def _no_game_tag(reading: ParsedRecord, stop: int) -> PgxError:
    source, tags = reading.source, reading.record.tags
    if tags.get("Variant", "").lower() in ("phalanx", "egalicon"):
        message = f'PGN\'s Variant is called Game here: type [Game "{tags["Variant"]}"]'
        return source.error("tag", message, reading.layout.tag_span("Variant"))
    if {"white", "black"} & {name.lower() for name in tags}:
        return source.error(
            "tag", other_formats.CHESS_FILE_MESSAGE, reading.layout.tag_span("Game")
        )
    _, stop = _parse_movetext(source, stop, one_action=False)
    if re.search(r"(?i)\[\s*game\b", source.text) and stop < len(source.text):
        return syntax_errors.explain_syntax_error(source, stop)
    if not tags and stop < len(source.text):
        kind = "binary data" if "\0" in source.text else "text with no tags"
        message = f'this is {kind}, not a record, which starts like [Game "Phalanx"]'
        return source.error("syntax", message, (0, 0) if "\0" in source.text else (stop, stop + 1))
    message = 'the Game tag is missing: start with [Game "Phalanx"] or [Game "Egalicon"]'
    return source.error("tag", message, reading.layout.tag_span("Game"))


def _warn_of_header(reading: ParsedRecord) -> None:
    source = reading.source
    if reading.record.title:
        start = source.text.index(reading.record.title[0])
        message = "the text before the first tag is kept as a title, and is no part of the game"
        reading.warnings.append(
            source.warning("title", message, (start, reading.layout.tag_span("")[0]))
        )
    for tag in reading.layout.tags:
        has_an_end = '"' in tag.value or "]" in tag.value
        if has_an_end and (
            inner := re.compile(_SWALLOWED_TAG).search(source.text, *tag.value_span)
        ):
            message = (
                f'this is read as part of {tag.name}: if it is a tag, end the one before with "]'
            )
            reading.warnings.append(source.warning("tag", message, inner.span(1)))
    if source.codec == "cp1252":
        start = next(n for n, char in enumerate(source.text) if not char.isascii())
        message = "this game is not UTF-8, and was read as Windows-1252: check its accents"
        reading.warnings.append(source.warning("encoding", message, (start, start + 1)))


def _parse_header(source: Source, *, shortcut: bool = True) -> tuple[Header, int]:
    if shortcut and (found := fast_path.match_header(source.text)):
        return found
    from corr_pgx import grammar  # To import pyparsing takes a quarter of a short command's time.

    return grammar.parse_header(source.text)


def _parse_movetext(
    source: Source, start: int, *, one_action: bool, shortcut: bool = True
) -> tuple[Movetext, int]:
    limits.check_game_size(source, start, one_action=one_action)
    if shortcut and (found := fast_path.match_movetext(source.text, start)):
        return found
    from corr_pgx import grammar

    return grammar.parse_movetext(source.text, start, one_action=one_action, shortcut=shortcut)


def _read_body(reading: ParsedRecord, start: int, *, one_action: bool, shortcut: bool) -> None:
    source, layout = reading.source, reading.layout
    movetext, stop = _parse_movetext(source, start, one_action=one_action, shortcut=shortcut)
    preface, parts = movetext.preface, movetext.parts
    results = _results(parts)
    misplaced = _cut_at_misplaced_turn(source, parts, one_action=one_action)
    layout.results = [result.span for result in results]
    if parts and isinstance(parts[-1], ResultNode):
        layout.closing_result = parts[-1].span
    played = [part for part in parts if isinstance(part, AnnotatedTurns)]
    last = played[-1] if played else AnnotatedTurns([], preface, None)
    if afterword := movetext.trailing_comments:
        is_followed = re.compile(tokens.NUMBERED_TURN).match(source.text, stop)
        if is_followed or any(comment.commands for comment in nodes.collect_comments(afterword)):
            stop = afterword[0].span[0]
        else:
            layout.trailing_comments = (afterword[0].span[0], afterword[-1].span[1])
            # They take no room there, so that no span reaches over the result.
            before = last.notes[-1:] or last.turns[-1:]
            end = before[0].span[1] if before else layout.preface_end
            last.notes.extend(note._replace(span=(end, end)) for note in afterword)
    end_notes = [] if last.bad_variation else _take_end_notes(last.notes)
    turns, bad = nodes.collect_turns(played)
    if preface:
        layout.preface_end = preface[-1].span[1]
    if end_notes:
        layout.end_note = (end_notes[0].span[0], end_notes[-1].span[1])
    reading.record = Record(
        tags=reading.record.tags,
        preface=nodes.collect_comments(preface) if preface else (),
        turns=turns,
        end_note=nodes.build_end_note(end_notes) if end_notes else None,
        result=results[-1].value if results else None,
        title=reading.record.title,
    )
    # A variation is left open by a slip inside it too, and then the slip is the cause.
    if bad and bad.unclosed and results and source.text.startswith(")", stop):
        raise source.error("syntax", "a variation has no result: leave it out", results[-1].span)
    if bad and (not bad.unclosed or stop == len(source.text) or results):
        raise _variation_error(source, bad)
    if misplaced:
        raise misplaced
    if stop < len(source.text):
        raise syntax_errors.explain_syntax_error(
            source, stop, one_action=one_action, after_result=layout.closing_result is not None
        )
    _warn_of_end(reading)


def _results(parts: Sequence[AnnotatedTurns | ResultNode]) -> list[ResultNode]:
    return [part for part in parts if isinstance(part, ResultNode)]


def _cut_at_misplaced_turn(
    source: Source, parts: list[AnnotatedTurns | ResultNode], *, one_action: bool
) -> PgxError | None:
    """Only a `*` may be followed by anything, and only by a numbered turn."""
    for index, (part, following) in enumerate(pairwise(parts)):
        if not (isinstance(part, ResultNode) and isinstance(following, AnnotatedTurns)):
            continue
        turn = following.turns[0]
        if part.value != IN_PLAY:
            code, message = (
                "game-over",
                f"the game has ended with {part.value}, so no turn can follow",
            )
        elif not turn.number:
            code = "turn-number"
            message = "a turn after the closing * needs its number; words go in {braces}, before it"
        else:
            continue
        del parts[index + 1 :]
        typed = re.compile(tokens.turn_pattern(one_action=one_action)).match(
            source.text, turn.span[0]
        )
        return source.error(code, message, typed.span() if typed else turn.span)
    return None


def _take_end_notes(notes: list[NoteNode]) -> list[NoteNode]:
    """Take off the last comments, from the one that holds `[%end ...]` on."""
    first = len(notes)
    for index in reversed(range(len(notes))):
        if not isinstance(comment := notes[index].value, Comment):
            break
        if has_command([comment], "end"):
            first = index
    taken = notes[first:]
    del notes[first:]
    return taken


def _variation_error(source: Source, bad: BadVariation) -> PgxError:
    if bad.unclosed:
        return source.error("syntax", "this variation is never closed: end it with )", bad.span)
    return StrayTextError(source, "a variation needs a turn", bad.span)


def _warn_of_end(reading: ParsedRecord) -> None:
    source, record = reading.source, reading.record
    if record.result is None:
        end = len(source.text.rstrip())
        message = (
            "there is no result at the end, so the file may be cut short: a game in play ends in *"
        )
        reading.warnings.append(source.warning("result", message, (end, end + 1)))
    last = record.turns[-1] if record.turns else None
    if (
        last
        and last.number
        and len(last.actions) > 1
        and (gaps := find_missing_commas(source, last))
    ):
        following = turn_label(last.number, "blue") if last.side == "red" else f"{last.number + 1}."
        message = (
            f"no comma here, so this was read as one turn, {quoted(str(last))}; "
            f"if the next turn starts here, put {following} before it"
        )
        reading.warnings.append(
            source.warning("comma", message, action_spans(source, last)[gaps[0]])
        )
