"""The games below a folder, found by their Id."""

import os
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping

from corr.errors import FileError, RefusedError
from corr.model.fingerprints import safe_id
from corr.model.game import Game
from corr.storage.paths import ignore_error
from corr.storage.scan import scan_games
from corr.storage.write import find_free_name, lock_folder, make_folder, write_under_lock
from corr_pgx import reader, writer


def default_file_name(game: Game) -> str:
    return f"{game.rules.name.lower()}-{safe_id(game.identity.id)}.pgx"


def scan_tags(folder: str) -> Iterator[tuple[str, dict[str, str]]]:
    """The file and the unchecked tags of each game below a folder, if there is such a folder."""
    for source in scan_games([folder] if os.path.isdir(folder) else [], ignore_error):
        yield source.file, reader.parse_tags(source)


class GameIndex:
    """`incoming` is files that are being received, which may lie in the folder too."""

    def __init__(self, folder: str, incoming: Collection[str] = ()) -> None:
        self.folder = folder
        self._incoming = {os.path.realpath(path) for path in incoming}
        self._files: dict[str, list[str]] = defaultdict(list)
        self.tags: dict[str, Mapping[str, str]] = {}
        """Each game's tags by its label, unchecked."""
        if os.path.exists(folder) and not os.path.isdir(folder):
            raise FileError(f"{folder} is not a folder")
        for file, tags in scan_tags(folder):
            if game_id := tags.get("Id"):
                self._files[safe_id(game_id)].append(file)
                self.tags[safe_id(game_id)] = tags

    def has_game(self, label: str) -> bool:
        return label in self._files

    def find(self, label: str) -> str | None:
        """The file of the game whose Id has this label."""
        found = {os.path.realpath(file): file for file in self._files.get(label, ())}
        ours = [file for real, file in found.items() if real not in self._incoming]
        if len(ours) > 1:
            raise RefusedError(
                f"{ours[0]} and {ours[1]} are both game {label}, and only one can be yours: "
                "move one away",
                code="two-files",
            )
        return next(iter(ours or found.values()), None)

    def add(self, game: Game, title: str = "") -> str | None:
        """Save a new game under a name of our own making.

        Gives None if another process has just saved this game, which `find` then knows.
        """
        make_folder(self.folder)
        label, usual = safe_id(game.identity.id), os.path.join(self.folder, default_file_name(game))
        with lock_folder(self.folder):
            path = find_free_name(
                os.path.normpath(usual), lambda one: _holds(one, game.identity.id)
            )
            if is_free := not os.path.lexists(path):
                write_under_lock(path, [writer.write_record(game.to_record(title)).encode()])
        self._files[label].append(path)
        self.tags[label] = game.to_record().tags
        return path if is_free else None


def _holds(path: str, game_id: str) -> bool:
    return any(
        reader.parse_tags(source).get("Id") == game_id
        for source in scan_games([path], ignore_error)
    )
