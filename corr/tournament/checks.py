"""Check records together: copies against each other, and each event as a whole.

`validate`, `standings`, `ratings`, the site and `tournament check` all read through `Checks`.
"""

import os
import re
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import date
from typing import Final, TypeVar

from corr.errors import CorrError, OnError, RefusedError
from corr.model.identity import name_key
from corr.stats.aliases import NO_ALIASES, Aliases
from corr.stats.copies import BETWEEN_SEASONS, GameMapper, Refusal, choose_copies, read_results
from corr.stats.results import GameResult
from corr.storage.archive import open_spool
from corr.storage.paths import RECORD_SUFFIX, TOURNAMENT_FILE, ignore_error, walk_paths
from corr.system import relative_path
from corr.tournament import slips
from corr.tournament.model import Pairing, Tournament, is_tournament_folder, load_tournament
from corr.verify.document import Finding, Place, Report, Verdict
from corr_pgx.reader import parse_tags
from corr_pgx.source import quoted
from corr_pgx.splitter import split_bytes

T = TypeVar("T")

_HEAD_BYTES: Final = 1024
# Hidden files, records that were put aside (NAME.pgx.bak), and documents that may quote one.
_NOT_MEANT_AS_RECORD: Final = re.compile(r"(?i)^[.#]|\.pgx(?!\.txt$)|(~|\.(bak|eml|md|html))$")


class Checks:
    """The checks of the records in some files and folders.

    The search for a record's tournament goes no higher than the `paths` that the user gave.
    """

    def __init__(self, paths: Sequence[str], on_error: OnError, report: Report) -> None:
        self.tournaments: dict[str, Tournament] = {}
        """By their folders, made absolute."""
        self.only_folders_given = all(map(os.path.isdir, paths))
        self._paths = paths
        self._on_error = on_error
        self._report = report
        self._pairings: dict[str, tuple[str, Pairing]] = {}
        self._void_ids: set[str] = set()
        self._damaged_folders: set[str] = set()
        self._reported_files: set[str] = set()
        self._doubts: list[tuple[Place, str]] = []

    @contextmanager
    def read(
        self, map_games: GameMapper, extract: Callable[[Verdict], T], aliases: Aliases = NO_ALIASES
    ) -> Iterator[list[tuple[GameResult, T]]]:
        """Report what is found, and give each sound game once, with what `extract` takes from it.

        A result's record can be loaded only inside the `with` block.
        """
        with open_spool() as spool:
            values = {}
            for result, value in read_results(map_games, extract, self._refuse, aliases):
                result.spool_source(spool)
                values[result] = value
            sound = self._check(list(choose_copies(values, self._record)))
            yield [(result, values[result]) for result in sound]

    def run(self, map_games: GameMapper) -> None:
        """Only report what is found."""
        with self.read(map_games, _extract_nothing):
            pass

    def counts(self, result: GameResult) -> bool:
        """Return whether a game belongs in a table: it is neither void nor a stray."""
        is_stray = not self.is_paired(result) and self.find_folder(result)
        return not (is_stray or result.id in self._void_ids)

    def keep_counted(self, games: Iterable[tuple[GameResult, T]]) -> list[tuple[GameResult, T]]:
        return [(result, value) for result, value in games if self.counts(result)]

    def is_paired(self, result: GameResult) -> bool:
        return result.id in self._pairings

    def find_folder(self, result: GameResult) -> str:
        """Return the folder of the tournament that paired a game or holds its file, or ""."""
        if result.id in self._pairings:
            return self._pairings[result.id][0]
        return self._find_folder_above(result.file)

    def list_doubts(self, results: Sequence[GameResult]) -> list[str]:
        """Return each reason why a table of these games may be wrong."""
        folders = set(map(self.find_folder, results)) - {""}
        names = {name_key(result.event) for result in results} - {""}
        days = [day for result in results for day in result.days or ()] or [date.min, date.max]
        first, last = min(days), max(days)

        def is_concerned(place: Place) -> bool:
            if folder := self._find_folder_above(place.file):
                return folder in folders
            start, end = place.days or (first, last)
            return place.event in names and max(start - last, first - end) < BETWEEN_SEASONS / 2

        doubts = [doubt for place, doubt in self._doubts if is_concerned(place)]
        holding_folders = {os.path.dirname(os.path.abspath(result.file)) for result in results}
        if self._damaged_folders & holding_folders:
            doubts.append("The pairings cannot be read.")
        return list(dict.fromkeys(doubts))

    def _check(self, results: list[GameResult]) -> list[GameResult]:
        """Check each event, by its pairings if it has any. Return the games that are sound."""
        whole_folders = self._survey()
        loose = results
        if self.tournaments:
            found_ids = {result.id for result in results}
            for folder in whole_folders:
                self._find_missing_games(folder, found_ids)
            results = [result for result in results if self._check_pairing(result)]
            loose = [result for result in results if not self.find_folder(result)]
        for event in slips.split_events(loose):
            for finding in slips.find_slips(event):
                self._record(finding)
        return results

    def _record(self, finding: Finding) -> None:
        self._report(finding)
        for place in finding.places:
            self._reported_files.add(os.path.abspath(place.file))
            if finding.doubt:
                self._doubts.append((place, finding.doubt))

    def _refuse(self, refusal: Refusal) -> None:
        self._on_error(refusal.error)
        self._reported_files.add(os.path.abspath(refusal.place.file))
        self._doubts.append((refusal.place, "A record is not valid."))

    # What is on disk

    def _survey(self) -> list[str]:
        """Load the tournaments, and find the records that were skipped for their names.

        Return the folders of the tournaments that were given whole.
        """
        whole_folders = []
        for given in self._paths:
            if not os.path.isdir(given):
                if os.path.exists(given):
                    self._load(os.path.dirname(given))
                continue
            for path in walk_paths(given, ignore_error):
                folder, name = os.path.split(path)
                if name == TOURNAMENT_FILE:
                    whole_folders.append(folder)
                    self._load(folder)
                elif not _NOT_MEANT_AS_RECORD.search(name):
                    self._check_skipped_file(path)
        return list(dict.fromkeys(whole_folders))

    def _load(self, folder: str) -> None:
        key = os.path.abspath(folder)
        is_known = key in self.tournaments or key in self._damaged_folders
        if is_known or not is_tournament_folder(folder):
            return
        try:
            self.tournaments[key] = tournament = load_tournament(folder)
        except CorrError as error:
            self._damaged_folders.add(key)
            self._on_error(error)
            return
        for pairing in (*tournament.pairings, *tournament.replaced):
            self._pairings[pairing.id] = key, pairing
            if pairing in tournament.replaced or tournament.is_annulled(pairing):
                self._void_ids.add(pairing.id)

    def _find_folder_above(self, file: str) -> str:
        is_on_disk = not file.startswith("<")  # Unlike <stdin> and <text>.
        if not (self.tournaments and is_on_disk):
            return ""
        path = os.path.abspath(file)
        while (folder := os.path.dirname(path)) != path:
            if folder in self.tournaments:
                return folder
            path = folder
        return ""

    def _check_skipped_file(self, path: str) -> None:
        tags = _read_first_tags(path)
        if ("Game" in tags or {"Red", "Blue"} <= tags.keys()) and path not in self._paths:
            message = (
                f"{path} looks like a record, but is skipped, since its name does not end in "
                f"{RECORD_SUFFIX}. Rename it, or move it away."
            )
            doubt = "A record has been skipped."
            place = Place.from_tags(path, 0, tags)
            self._record(Finding("warning", "skipped-file", message, (place,), doubt))

    # Against the pairings

    def _find_missing_games(self, folder: str, found_ids: Container[str]) -> None:
        tournament = self.tournaments.get(os.path.abspath(folder))
        for pairing in tournament.pairings if tournament else ():
            if pairing.id in found_ids:
                continue
            path = os.path.join(folder, pairing.file)
            self._doubts.append((Place(path), f"The game of {pairing} has no record that counts."))
            if os.path.abspath(path) not in self._reported_files:
                problem = "holds another game" if os.path.exists(path) else "is missing"
                message = (
                    f"{path} {problem}: {os.path.join(folder, TOURNAMENT_FILE)} has it for "
                    f"{pairing}. Restore it from a copy."
                )
                self._record(Finding("error", "missing-game", message, (Place(path),)))

    def _check_pairing(self, result: GameResult) -> bool:
        """Report a game that differs from its pairing, or has none. Return whether it is sound."""
        if result.id not in self._pairings:
            if folder := self._find_folder_above(result.file):
                message = (
                    f"{result.location} is left out: {result.red} v {result.blue} is not in the "
                    f"pairings of {_name_pairings_file(folder)}. If it is a scoresheet, enter it "
                    "with `corr tournament collect`, and otherwise move it away."
                )
                self._record(Finding("warning", "not-paired", message, (result.place,)))
            return True
        folder, pairing = self._pairings[result.id]
        if result.round and result.round_number != pairing.round:
            message = (
                f"{result.location} has Round {quoted(result.round)}, but "
                f"{_name_pairings_file(folder)} has it for {pairing}. Correct the tag."
            )
            self._record(Finding("warning", "changed-round", message, (result.place,)))
        if not result.identity.id or result.identity.terms() == pairing.identity:
            return True
        try:
            pairing.require_same_terms(result.load_document().game, result.location)
        except RefusedError as error:
            message = f"{error}. Restore it as {_name_pairings_file(folder)} has it."
            doubt = f"The record of {pairing} has been altered."
            self._record(Finding("error", "changed-identity", message, (result.place,), doubt))
            return False
        return True


def _name_pairings_file(folder: str) -> str:
    return os.path.join(relative_path(folder), TOURNAMENT_FILE)


def _extract_nothing(_verdict: Verdict) -> None:
    pass


def _read_first_tags(path: str) -> dict[str, str]:
    if os.path.isfile(path):
        with suppress(OSError), open(path, "rb") as stream:
            source = next(split_bytes(stream.read(_HEAD_BYTES), path), None)
            return parse_tags(source) if source else {}
    return {}
