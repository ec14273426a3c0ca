"""Tell the user what saving or committing a game has done."""

from datetime import datetime

from corr.cli import output
from corr.errors import Notice
from corr.model.game import Player
from corr.storage.write import GameUpdate


def commit_and_report(file: str, subject: str, now: datetime, author: Player | None = None) -> None:
    """Commit one game's file, and print the subject and any warning."""
    from corr.git.commit import commit_game

    report_commit(subject, commit_game(file, subject, now, author))


def report_commit(subject: str, warning: Notice | None) -> None:
    """Print the subject of a commit that was made, and any warning about it."""
    output.echo_err(f"Committed: {subject}")
    if warning:
        output.echo_notices(warning)


def report_encoding_change(update: GameUpdate) -> None:
    """Say so if saving has turned a file into UTF-8."""
    codec = update.before.source.codec
    if update.changed and codec != "utf-8":
        old = "Windows-1252" if codec == "cp1252" else "UTF-16"
        output.echo_err(f"note: {update.before.file} was {old}, and is now saved as UTF-8.")
