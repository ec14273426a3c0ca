"""Reads the act in a reply's own words: one clear act, or some possible readings, or none."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from typing import Final, NamedTuple

from corr.mail import headers
from corr.mail.compose.game import GameMailBody
from corr.mail.mime.message import Mail
from corr.mail.mime.text import STRIKETHROUGH_MARK
from corr.mail.receive.outcomes import Paragraphs
from corr.mail.reply import patterns
from corr.mail.reply.patterns import is_device_signature, is_greeting_or_signoff
from corr.mail.reply.quotes import LineContext, ReplyLine, join_paragraphs, remove_quote
from corr.model.game import Game
from corr.storage.paths import is_record_name
from corr_pgx.model import SIDES, Turn
from corr_pgx.reader import parse_turns
from corr_pgx.source import PgxError, Source

RESIGN: Final = "resign"
ACCEPT_DRAW: Final = "accept draw"

_OFFER: Final = re.compile(r"(?i)(?:^|[ ,;.!]+(?:and )?)offer draw$")
_BETWEEN_ACTIONS: Final = re.compile(r"(?i)(?<=[0-9])[ ,;]+(?:and then|and|then) (?=\w)")
# Emoji with their joiners and skin tones, but not those that are question marks.
_EMOJI: Final = "[\u2600-\u2752\u2755-\u27bf\u2b00-\u2bff\U0001f000-\U0001faff\ufe0f\u200d]"
_FLOURISH: Final = re.compile(rf"(?:{_EMOJI}|[:;]-?[)D]|[ !]|(?<!\.)[.\u3002](?!\.))++$")
_SENTENCE_END: Final = re.compile(rf"(?:(?<!\.)\.|[!?\u3002]|{_EMOJI})[\"')\s]*$")
_LONGEST_ACT: Final = 300
_MOST_LINES: Final = 8
_MOST_MENTIONS: Final = 60


class TypedMove(NamedTuple):
    text: str
    """A turn as it could be typed, or `RESIGN`, or `ACCEPT_DRAW`."""
    offer: bool = False

    @property
    def is_ending(self) -> bool:
        return self.text in (RESIGN, ACCEPT_DRAW)

    def __str__(self) -> str:
        return f"{self.text}, offer draw" if self.offer else self.text


class ClearMove(NamedTuple):
    move: TypedMove
    other_lines: list[ReplyLine]


class UnclearMove(NamedTuple):
    readings: list[TypedMove]
    """The best first. They need not be legal."""


class _Filled(NamedTuple):
    """An act that fills some lines."""

    act: TypedMove
    lines: range


def find_move(
    lines: list[ReplyLine], subject: str, game: Game, names: Sequence[str]
) -> ClearMove | UnclearMove | None:
    """`game` is as the sender saw it, and `subject` is what they added to ours."""
    return _MoveFinder(lines, subject, game, names).read()


class _MoveFinder(NamedTuple):
    lines: list[ReplyLine]
    subject: str
    game: Game
    names: Sequence[str]

    def read(self) -> ClearMove | UnclearMove | None:
        mentioning = [n for n, line in enumerate(self.lines) if self._mentions(line.text)]
        if not (mentioning or patterns.mentions_move(self.subject)):
            return None
        if len(mentioning) > _MOST_MENTIONS:
            return UnclearMove([])
        filled = list(self._filled(mentioning))
        filled = [one for one in filled if not self._repeats_our_turn(one.act)] or filled
        if len(filled) == 1 and (clear := self._clear(filled[0])):
            return clear
        return UnclearMove(list(dict.fromkeys(self._readings(filled, mentioning))))

    def _mentions(self, text: str) -> bool:
        return bool(text) and patterns.mentions_move(text) and not is_device_signature(text)

    def _filled(self, mentioning: list[int]) -> Iterator[_Filled]:
        """From each line that holds part of an act, the longest run of lines that is one act."""
        done = 0
        for line in mentioning:
            # A wrapped act may start with a line that is only its number, or only R.
            spans = (
                range(start, end)
                for start in (line - 1, line)
                if start >= done
                for end in range(min(start + _MOST_LINES, len(self.lines)), line, -1)
            )
            for span in spans:
                texts = [self.lines[n].text for n in span]
                if all(texts) and (act := self._act_in(" ".join(texts))):
                    yield _Filled(act, span)
                    done = span.stop
                    break

    def _act_in(self, text: str) -> TypedMove | None:
        """The act that a text is, with nothing else in it."""
        if len(text) > _LONGEST_ACT:
            return None
        text, offers = _OFFER.subn("", _bare(text))
        text = _BETWEEN_ACTIONS.sub(", ", _bare(text) if offers else text)
        if text.lower() in (RESIGN, ACCEPT_DRAW):
            return TypedMove(text.lower(), bool(offers))
        turns = self._turns_in(text)
        # "R c4?" is a question, and "R c4," is not finished.
        is_plain = len(turns) == 1 and not (turns[0].glyphs or re.search(r"[{(]|[,;]$", text))
        return TypedMove(text, bool(offers)) if is_plain else None

    def _turns_in(self, text: str) -> tuple[Turn, ...]:
        try:
            return parse_turns(Source(text), one_action=self.game.rules.one_action)
        except PgxError:
            return ()

    def _repeats_our_turn(self, act: TypedMove) -> bool:
        actions = patterns.find_actions(act.text)
        return bool(actions) and all(map(self._is_our_action, actions))

    def _is_our_action(self, text: str) -> bool:
        ours = self.game.turns[-1].actions if self.game.turns else ()
        typed = [action for turn in self._turns_in(text) for action in turn.actions]
        return any(
            (one.origin, one.target) == (our.origin, our.target) for one in typed for our in ours
        )

    def _clear(self, filled: _Filled) -> ClearMove | None:
        act, span = filled.act, filled.lines
        if any(
            self.lines[n].context is not LineContext.OWN for n in span
        ) or not self._stands_apart(span):
            return None
        offer = None if act.is_ending else self._offer_near(span)
        before, after = (
            [line for n, line in enumerate(self.lines) if n in part and n != offer]
            for part in (range(span.start), range(span.stop, len(self.lines)))
        )
        if not patterns.find_actions(act.text) and not self._starts_a_sentence(before):
            return None
        if act.is_ending:
            words = " ".join([self.subject, *(line.text for line in before + after)]).lower()
            is_doubted = (ACCEPT_DRAW if act.text == RESIGN else RESIGN) in words
        else:
            is_doubted = self._may_change_turn([ReplyLine(self.subject), *before], follows=False)
            is_doubted |= self._may_change_turn(after, follows=True)
        if is_doubted:
            return None
        return ClearMove(
            act._replace(offer=act.offer or offer is not None), [*before, ReplyLine(""), *after]
        )

    def _stands_apart(self, span: range) -> bool:
        touching = (n for n in (span.start - 1, span.stop) if 0 <= n < len(self.lines))
        texts = (self.lines[n].text for n in touching)
        return all(self._says_nothing(text) or _is_offer(text) for text in texts)

    def _says_nothing(self, text: str) -> bool:
        return not text or is_greeting_or_signoff(text, self.names)

    def _offer_near(self, span: range) -> int | None:
        """The line that is only `offer draw`, in the act's paragraph or the next."""
        breaks = [n for n, line in enumerate(self.lines) if not line.text]
        first = max((n for n in breaks if n < span.start), default=0)
        last = [*(n for n in breaks if n >= span.stop), len(self.lines), len(self.lines)][1]
        for n in range(first, last):
            line = self.lines[n]
            if n not in span and line.context is LineContext.OWN and _is_offer(line.text):
                touching = (m for m in (n - 1, n + 1) if 0 <= m < len(self.lines) and m not in span)
                return n if all(self._says_nothing(self.lines[m].text) for m in touching) else None
        return None

    def _starts_a_sentence(self, before: list[ReplyLine]) -> bool:
        said = next(
            (line.text for line in reversed(before) if not self._says_nothing(line.text)), ""
        )
        return not said or bool(_SENTENCE_END.search(said))

    def _may_change_turn(self, lines: list[ReplyLine], *, follows: bool) -> bool:
        text = "\n".join(line.text for line in lines if not is_device_signature(line.text))
        text = patterns.remove_actions(patterns.normalise_for_search(text), self._is_our_action)
        return bool(
            patterns.find_actions(text)
            or patterns.find_actions(text.replace("\n", " "))
            or (follows and patterns.has_point(text))
            or patterns.ENDINGS.search(text)
            or patterns.PASS.search(text)
        )

    def _readings(self, filled: list[_Filled], mentioning: list[int]) -> Iterator[TypedMove]:
        """The acts that fill a line, then their other actions, and then all of them in order."""

        def words_of(lines: Iterable[int]) -> str:
            text = "\n".join([self.subject, *(self.lines[n].text for n in lines)])
            text = re.sub(
                f"{STRIKETHROUGH_MARK}[^{STRIKETHROUGH_MARK}\n]*{STRIKETHROUGH_MARK}", " ", text
            )
            return patterns.remove_actions(patterns.normalise_for_search(text), self._is_our_action)

        everything = words_of(mentioning)
        others = words_of(n for n in mentioning if not any(n in one.lines for one in filled))
        turns = [
            TypedMove(", ".join(found))
            for text in (*re.split(r"(?i)\bor\b", others), others, everything)
            if (found := patterns.find_actions(text))
        ]
        readings = [*(one.act for one in filled), *turns]
        if patterns.PASS.search(others):
            readings.append(TypedMove("pass"))
        names_draw = re.search(r"(?i)\bdraw", others)
        for act in readings:
            yield act
            if names_draw and not act.is_ending:
                yield act._replace(offer=True)
        if re.search(r"(?i)\bresign", others):
            yield TypedMove(RESIGN)
        if names_draw:
            yield TypedMove(ACCEPT_DRAW)


def _bare(text: str) -> str:
    """Without what people put after an act, or around it for emphasis."""
    text = _FLOURISH.sub("", unicodedata.normalize("NFKC", text).replace("\u3001", ","))
    bold = re.fullmatch(r"([*_])(.+)\1", text)
    return _FLOURISH.sub("", bold[2]) if bold else text


def _is_offer(text: str) -> bool:
    return len(text) < _LONGEST_ACT and _bare(text).lower() == "offer draw"


class ParsedReply(NamedTuple):
    lines: list[ReplyLine]
    reading: ClearMove | UnclearMove | None
    attached: Paragraphs = ()
    """A line that names any files which came with it, apart from records."""

    @property
    def text(self) -> Paragraphs:
        return join_paragraphs(self.lines) + self.attached

    @property
    def text_without_move(self) -> Paragraphs:
        """Without a clear act."""
        return (
            join_paragraphs(
                self.reading.other_lines if isinstance(self.reading, ClearMove) else self.lines
            )
            + self.attached
        )


def parse_reply(mail: Mail, seen: Game, now: datetime, record: str = "") -> ParsedReply:
    """`seen` is the game as the mail shows it. `record` is text that is known to be no words."""
    ours = [record, headers.DIGEST_OPENING]
    for reader in SIDES:
        ours += GameMailBody(seen, reader, now).quotable_texts()
    if any(turn.variations for turn in seen.turns):
        ours.append(GameMailBody(seen, "red", now, annotations=True).record())
    names = tuple(filter(None, (*(seen.player(side).name for side in SIDES), mail.sender_name)))
    our_subject = headers.game_subject(seen)
    known = (our_subject, our_subject.partition(":")[0], *names)
    lines = remove_quote(mail.text, ours, known)
    subject = mail.subject
    for part in known:
        subject = subject.replace(part, " ")
    reading = find_move(lines, subject, seen, names)
    if patterns.mentions_move(subject):
        lines = [ReplyLine(f"Subject: {mail.subject}"), ReplyLine(""), *lines]
    files = [
        one.name for one in mail.attachments if "." in one.name and not is_record_name(one.name)
    ]
    return ParsedReply(lines, reading, (f"(attached: {', '.join(files)})",) if files else ())


def is_more_than_greeting(words: Paragraphs, game: Game, mail: Mail) -> bool:
    """Whether some words are more than greetings."""
    names = [mail.sender_name, *(game.player(side).name for side in SIDES)]
    return any(
        not is_greeting_or_signoff(line, names) for text in words for line in text.split("\n")
    )
