"""What `validate` says of each game, and of them all."""

import json
from dataclasses import dataclass
from typing import NamedTuple

from corr.render import diagnostics, json_output
from corr.render.terminal import pluralise
from corr.verify import suggestions
from corr.verify.document import Verdict


class ValidationResult(NamedTuple):
    """All that a worker sends back for one game: what to print, and what to count."""

    lines: list[str]
    valid: bool
    warnings: int
    turns: int
    timed: bool
    signed: bool


def summarise_verdict(verdict: Verdict, *, as_json: bool = False) -> ValidationResult:
    meant = [] if verdict.game else suggestions.suggest_for_game(verdict)
    if as_json:
        lines = [json.dumps(json_output.verdict_to_json(verdict, meant))]
    else:
        lines = diagnostics.format_problems(verdict.problems, verdict.board, meant)
    warnings = len(verdict.problems) - len(verdict.errors)
    if (game := verdict.game) is None:
        return ValidationResult(lines, False, warnings, 0, False, False)
    timed, signed = bool(game.identity.time_control), game.is_signed
    return ValidationResult(lines, True, warnings, len(game.turns), timed, signed)


@dataclass
class ValidationTotals:
    games: int = 0
    valid: int = 0
    warnings: int = 0
    turns: int = 0
    timed: int = 0
    signed: int = 0

    def add(self, found: ValidationResult) -> None:
        self.games += 1
        self.valid += found.valid
        self.warnings += found.warnings
        self.turns += found.turns
        self.timed += found.timed
        self.signed += found.signed

    def passes(self, *, strict: bool) -> bool:
        return self.valid == self.games and not (strict and self.warnings)

    def summary(self) -> list[str]:
        """The verdict, what was checked, and what the records give no means to check."""
        counts = [f"{self.valid:,} valid"]
        if self.games > self.valid:
            counts.append(f"{self.games - self.valid:,} invalid")
        if self.warnings:
            counts.append(pluralise(self.warnings, "warning"))
        lines = [f"{pluralise(self.games, 'game')}: {', '.join(counts)}."]
        checked, unchecked = [f"the rules ({pluralise(self.turns, 'turn')})"], []
        for what, count, why in (
            ("clocks", self.timed, "no time control"),
            ("signatures", self.signed, "no keys"),
        ):
            if count:
                checked.append(f"{what} ({pluralise(count, 'game')})")
            if count < self.valid:
                unchecked.append(f"{what} ({why} in {pluralise(self.valid - count, 'game')})")
        if self.valid:
            lines.append(f"Checked: {', '.join(checked)}.")
        if unchecked:
            lines.append(f"Not checked: {', '.join(unchecked)}.")
        return lines
