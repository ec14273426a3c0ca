"""Seeded games, each with one typo that makes it invalid."""

import random
import re
from itertools import count
from typing import NamedTuple

from corr.verify import suggestions
from corr.verify.replay import replay
from corr_pgx import reader
from corr_pgx.source import Source
from tests.random_play import random_record


def changed(text, chance):
    at = chance.choice([n for n, char in enumerate(text) if char.isalnum() and char != "x"])
    others = "123456789" if text[at].isdigit() else "PRT" if text[at].isupper() else "abcdefghi"
    return text[:at] + chance.choice(others.replace(text[at], "")) + text[at + 1 :]


def dropped(text, chance):
    at = chance.randrange(len(text))
    return text[:at] + text[at + 1 :]


def swapped(text, chance):
    at = chance.randrange(len(text) - 1)
    return text[:at] + text[at + 1] + text[at] + text[at + 2 :]


def reversed_(text, _chance):
    return re.sub(r"(\w\d)([-x])(\w\d)", r"\3\2\1", text)


def verb_missing(text, _chance):
    return re.sub("^[PRT] ", "", text)


KINDS = (changed, dropped, swapped, reversed_, verb_missing)


class Typo(NamedTuple):
    text: str
    start: int
    true_action: str

    def is_found(self):
        found = suggestions.suggest_for_game(replay(Source(self.text)))
        # Leaving out a verb leaves its space, in which the action may be said to start.
        return any(
            str(one.action) == self.true_action and 0 <= one.span[0] - self.start <= 1
            for one in found
        )


def typos(game, kind, wanted):
    """From games of about 80 actions. A typo that leaves a game valid is drawn again."""
    found = []
    seeds = count(1000 * KINDS.index(kind))
    while len(found) < wanted:
        seed = next(seeds)
        chance = random.Random(seed)
        source = Source(random_record(game, seed, 80 if game == "egalicon" else 27))
        turns = replay(source).parsed.record.turns
        spans = [span for turn in turns for span in reader.action_spans(source, turn)]
        for start, end in chance.sample(spans, len(spans)):
            true = source.text[start:end]
            text = source.text[:start] + kind(true, chance) + source.text[end:]
            if text != source.text and replay(Source(text)).game is None:
                found.append(Typo(text, start, true))
                break
    return found
