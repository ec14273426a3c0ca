"""Find the games below a folder by their Id, and save new games there."""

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


class GameIndex:
    """The games below a folder, by label. A game's label is the `safe_id` of its Id.

    `incoming` names the files that are being received, which may lie in the folder too.
    """

    def __init__(self, folder: str, incoming: Collection[str] = ()) -> None:
        self.folder = folder
        self._incoming = {os.path.realpath(path) for path in incoming}
        self._files: dict[str, list[str]] = defaultdict(list)
        self.tags: dict[str, Mapping[str, str]] = {}
        """Each game's tags, by label. They have not been verified."""
        if os.path.exists(folder) and not os.path.isdir(folder):
            raise FileError(f"{folder} is not a folder")
        for file, tags in scan_tags(folder):
            if game_id := tags.get("Id"):
                label = safe_id(game_id)
                self._files[label].append(file)
                self.tags[label] = tags

    def include(self, file: str, game: Game) -> None:
        """Make this file the only one for its game, wherever it is."""
        label = safe_id(game.identity.id)
        self._files[label] = [file]
        self.tags[label] = game.to_record().tags

    def has_game(self, label: str) -> bool:
        return label in self._files

    def list_files(self, label: str) -> list[str]:
        return self._files.get(label, [])

    def find(self, label: str) -> str | None:
        """Return the file of the game with this label, or None.

        An incoming file is returned only if no other holds the game. Raise `RefusedError` if two
        others do.
        """
        files = {os.path.realpath(file): file for file in self._files.get(label, ())}
        own_files = [file for real_path, file in files.items() if real_path not in self._incoming]
        if len(own_files) > 1:
            raise DuplicateGameError(
                f"{own_files[0]} and {own_files[1]} are both game {label}, "
                "and only one can be yours: move one away"
            )
        if own_files:
            return own_files[0]
        return next(iter(files.values()), None)

    def add(self, game: Game, title: str = "") -> str | None:
        """Save a new game under a generated name, and return its path.

        Return None if another process has just saved the same game. `find` then returns that file.
        """
        make_folder(self.folder)
        game_id = game.identity.id
        default_path = os.path.normpath(os.path.join(self.folder, default_file_name(game)))
        with lock_folder(self.folder):
            path = find_free_name(default_path, lambda taken: _holds_game(taken, game_id))
            is_new = not os.path.lexists(path)
            if is_new:
                write_under_lock(path, [writer.write_record(game.to_record(title)).encode()])
        label = safe_id(game_id)
        self._files[label].append(path)
        self.tags[label] = game.to_record().tags
        return path if is_new else None


class DuplicateGameError(RefusedError):
    """Two files in one folder hold the same game."""


def _holds_game(path: str, game_id: str) -> bool:
    sources = scan_games([path], ignore_error)
    return any(reader.parse_tags(source).get("Id") == game_id for source in sources)


def default_file_name(game: Game) -> str:
    return f"{game.rules.name.lower()}-{safe_id(game.identity.id)}.pgx"


def scan_tags(folder: str) -> Iterator[tuple[str, dict[str, str]]]:
    """Yield the file and the unverified tags of each game below a folder, which need not exist."""
    if not os.path.isdir(folder):
        return
    for source in scan_games([folder], ignore_error):
        yield source.file, reader.parse_tags(source)
