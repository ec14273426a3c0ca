"""Commit a game for a command, and tell the user what saving or committing it has done."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import datetime
from typing import TYPE_CHECKING

from corr.cli import options, output, questions
from corr.model.game import Game, Player
from corr.storage.paths import find_repository_root
from corr.storage.write import GameUpdate

if TYPE_CHECKING:
    from corr.git.variations import GameVariation


def commit_and_report(
    file: str, subject: str, now: datetime, author: Player | None = None, others: Sequence[str] = ()
) -> None:
    """Commit a file with any `others`, and print the subject. Raises `NotCommittedError`."""
    from corr.git.commit import commit_files
    from corr.git.remote import lacks_setup

    commit_files([*others, file], subject, now, may_share_variations, author)
    output.echo_err(f"Committed: {subject}")
    if lacks_setup(file):
        output.echo_err(
            "warning: git cannot merge games in this clone, and `corr sync` leaves it out. "
            "Run `corr git setup` in it."
        )


def may_share_variations(variations: Sequence[GameVariation]) -> bool:
    """Return whether the user gave --annotations, or now agrees on a terminal."""
    if options.was_given("annotations"):
        return True
    if not output.is_interactive():
        return False
    output.echo(*(f"{variation.path} has ({variation.text})" for variation in variations))
    return questions.agrees("Let your opponent read these variations?")


def allow_received_variations(file: str, before: Game | None, after: Game) -> None:
    """Keep the variations that came in a mail from being taken for the user's own in git."""
    if find_repository_root(file):
        from corr.git.variations import allow_received

        allow_received(file, before, after)


def report_encoding_change(update: GameUpdate) -> None:
    if update.changed and update.before.source.codec != "utf-8":
        output.echo_err(f"note: {update.before.file} was UTF-16, and is now saved as UTF-8.")
