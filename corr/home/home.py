"""Find the user's settings and journal. Most commands work without them."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING, TypeVar

from corr.errors import CorrError
from corr.home.config import Settings, load_settings
from corr.model.game import Player
from corr.storage.write import make_folder

if TYPE_CHECKING:
    from corr.home.journal import Journal

T = TypeVar("T")


class Home:
    """The user's private folders. They are never beside the games, where opponents write."""

    def __init__(self) -> None:
        self._corr_home = os.environ.get("CORR_HOME")
        self._journal: Journal | None = None

    @cached_property
    def config_file(self) -> str:
        """Return the path of `config.toml`."""
        return os.path.join(self._folder("user_config_dir"), "config.toml")

    @cached_property
    def journal_file(self) -> str:
        """Return the path of the journal."""
        return os.path.join(self._folder("user_data_dir"), "journal.sqlite")

    @cached_property
    def exists(self) -> bool:
        """Return whether the user has settings."""
        # Importing platformdirs would add a twentieth to a move, for someone who has no desk.
        if sys.platform == "linux" and not self._corr_home:
            usual = os.environ.get("XDG_CONFIG_HOME", ""), os.path.expanduser("~/.config")
            if not any(os.path.exists(os.path.join(folder, "corr")) for folder in usual if folder):
                return False
        return os.path.exists(self.config_file)

    @cached_property
    def settings(self) -> Settings:
        """Return the settings, which are empty if there are none. Raises `FileError`."""
        return load_settings(self.config_file) if self.exists else Settings()

    @property
    def owner(self) -> Player | None:
        """Return the user as a player, if the settings name them."""
        name, address = self.settings.name, self.settings.address
        return Player(name or address, address) if name or address else None

    def journal(self) -> Journal:
        """Return the open journal. Raises `CorrError` if it cannot be opened."""
        if self._journal is None:
            from corr.home.journal import Journal

            make_folder(os.path.dirname(self.journal_file), private=True)
            self._journal = Journal(self.journal_file)
        return self._journal

    def read_journal(self, question: Callable[[Journal], T], default: T) -> T:
        """Ask the journal, if there is one that works."""
        if self.exists:
            with suppress(CorrError):
                return question(self.journal())
        return default

    def write_journal(self, note: Callable[[Journal], None]) -> bool:
        """Write to the journal, if there is one that works. Says whether that was done."""

        def in_one_transaction(journal: Journal) -> bool:
            with journal.transaction():
                note(journal)
            return True

        return self.read_journal(in_one_transaction, default=False)

    def close(self) -> None:
        """Close the journal, if it is open."""
        if self._journal:
            self._journal.close()
            self._journal = None

    def _folder(self, kind: str) -> str:
        if self._corr_home:
            return os.path.abspath(os.path.expanduser(self._corr_home))
        import platformdirs

        return str(getattr(platformdirs, kind)("corr", appauthor=False))
