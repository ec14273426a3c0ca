"""Keep a player's variations of a game in play out of the repository that the opponent reads.

A variation is *private* until a remote has it, or it is allowed in the clone's configuration. It
is allowed when the player agrees to share it, or when it comes in somebody's mail. The record
cannot tell this, because a variation has no author.
"""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Final, NamedTuple

from corr.edit.turns import format_variation
from corr.git import repo
from corr.git.repo import git, try_git
from corr.model.fingerprints import hash_parts
from corr.model.game import Game
from corr_pgx.model import join_comment_text

_ALLOWED_SETTING: Final = "corr.sharedVariation"


class GameVariation(NamedTuple):
    path: str
    """The game's file, from the top of the repository."""
    game_id: str
    text: str

    @property
    def key(self) -> str:
        """Return a hash that stays the same if the file is renamed."""
        return hash_parts(self.game_id, self.text)

    def is_among(self, keys: set[str]) -> bool:
        """Return whether its key is one of these, or was before its game had an Id."""
        return self.key in keys or self._replace(game_id="").key in keys


MayShare = Callable[[Sequence[GameVariation]], bool]
"""A callback that says whether the user agrees to share these private variations."""


def find_private_to_commit(data: bytes, path: str, folder: str) -> list[GameVariation]:
    """Return the private variations that committing `data` as `path` would add."""
    return _drop_shared(_read_in_play(data, path), folder, "HEAD")


def find_private_to_push(records: Iterable[tuple[str, bytes]], folder: str) -> list[GameVariation]:
    """Return the private variations in any of these versions of some files."""
    variations = (each for path, data in records for each in _read_in_play(data, path))
    return _drop_shared(list(dict.fromkeys(variations)), folder)


def allow(variations: Iterable[GameVariation], folder: str) -> None:
    """Let these variations be committed and pushed from this clone. Raise `GitError`."""
    for variation in variations:
        git("config", "--add", _ALLOWED_SETTING, variation.key, folder=folder)


def ask_to_allow(private: Sequence[GameVariation], may_share: MayShare, folder: str) -> bool:
    """Allow these variations if the user agrees. Return false if any stays private."""
    if private and not may_share(private):
        return False
    allow(private, folder)
    return True


def allow_file(file: str) -> int:
    """Allow the private variations that a file has on disk, and return how many there were."""
    folder, path = repo.locate_in_repo(file)
    private = _drop_shared(_read_in_play(Path(file).read_bytes(), path), folder)
    allow(private, folder)
    return len(private)


def allow_received(file: str, before: Game | None, after: Game) -> None:
    """Allow the variations that a mail has added to a game. Raise `GitError`."""
    folder, path = repo.locate_in_repo(file)
    ours = {variation.text for variation in _list_variations(before, path)} if before else set()
    allow((each for each in _list_variations(after, path) if each.text not in ours), folder)


def _drop_shared(
    variations: list[GameVariation], folder: str, *revisions: str
) -> list[GameVariation]:
    """Leave out those that are allowed, or that a remote or one of `revisions` has."""
    if not variations:
        return []
    keys = set(repo.read_config_list(_ALLOWED_SETTING, folder))
    variations = [variation for variation in variations if not variation.is_among(keys)]
    # A pull from an address, and not from a named remote, leaves only FETCH_HEAD.
    shared = ("--remotes", "FETCH_HEAD", *revisions)
    tips = try_git("rev-list", "--no-walk", "--ignore-missing", *shared, "--", folder=folder)
    for commit in (tips or "").split():
        for path in _find_files_of(variations, commit, folder):
            for game in repo.read_games(commit, path, folder):
                keys.update(variation.key for variation in _list_variations(game, path))
        variations = [variation for variation in variations if not variation.is_among(keys)]
    return variations


def _find_files_of(variations: Sequence[GameVariation], commit: str, folder: str) -> set[str]:
    """Return the files of a commit that may hold these variations' games, under any name."""
    paths = {variation.path for variation in variations}
    for pattern in {variation.game_id or "(" for variation in variations}:
        search = ("grep", "-l", "-z", "-F", "--full-name", "-e", pattern, commit)
        matches = try_git(*search, "--", ":(top,icase)*.pgx", folder=folder) or ""
        paths.update(match.removeprefix(f"{commit}:") for match in matches.split("\0")[:-1])
    return paths


def _read_in_play(data: bytes, path: str) -> list[GameVariation]:
    if b"(" not in data:  # There can be none, so save the replay.
        return []
    games = [game for game in repo.replay_games(data, path) if not game.is_over]
    return [variation for game in games for variation in _list_variations(game, path)]


def _list_variations(game: Game, path: str) -> list[GameVariation]:
    """Return the variations of a game's main line. Nested ones are part of their text."""
    found = []
    for turn in game.turns:
        for variation in turn.variations:
            text = f"{join_comment_text(variation.preface)} {format_variation(variation.turns)}"
            found.append(GameVariation(path, game.identity.id, text.strip()))
    return found
