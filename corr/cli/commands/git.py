"""`corr git`."""

from datetime import datetime
from pathlib import Path

import click

from corr.cli import options, output
from corr.cli.output import Failures
from corr.errors import FileError, InvalidError, RefusedError
from corr.git import commit, merge_driver, repo
from corr.git.audit import walk
from corr.git.install import set_up
from corr.render import diagnostics
from corr.render.terminal import counted
from corr.storage import write


@click.group()
def git() -> None:
    """Play in a git repository.

    \b
    Example:
      corr git setup
    """


@git.command()
def setup() -> None:
    """Add the merge driver and the hooks to this clone.

    Each clone needs it once. It is safe to repeat, and keeps hooks that are already there.

    \b
    Example:
      corr git setup
    """
    for step in set_up():
        if step.is_done:
            output.say(step.said)
        else:
            output.remark(f"warning: {step.said}")


@git.command()
@click.argument("revisions", metavar="[RANGE]", default="HEAD")
@click.option(
    "--director",
    "directors",
    metavar="ADDRESS",
    multiple=True,
    help="An author who may do anything valid. Also: git config corr.director.",
)
@options.now()
def audit(revisions: str, directors: tuple[str, ...], now: datetime) -> None:
    """Name each commit that changed a game against the rules.

    A commit may add only its author's acts. RANGE is as for git log, and by default all of HEAD.

    \b
    Example:
      corr git audit --director td@example.org
    """
    try:
        if repo.is_shallow():
            output.remark("warning: this clone is shallow, so its earlier history is not audited.")
        found = repo.commits(revisions)
    except repo.GitError as error:
        raise FileError(str(error)) from None
    faults = notes = unvouched = 0
    for finding in walk.audit(found, [*directors, *repo.directors()], now):
        faults, notes = faults + finding.remark.is_fault, notes + (not finding.remark.is_fault)
        unvouched += finding.remark.is_unvouched
        output.say(str(finding))
    if unvouched:
        output.remark(
            f"warning: the audit cannot vouch for {counted(unvouched, 'game')}, "
            "which came into this history with acts already made."
        )
    output.say(
        f"{counted(len(found), 'commit')}: {counted(faults, 'fault')}, {counted(notes, 'note')}."
    )
    click.get_current_context().exit(output.REFUSED if faults else 0)


@git.command()
@options.now(envvar=commit.NOW_FOR_HOOK)
def check(now: datetime) -> None:
    """Validate the records that are staged. The hooks run this.

    \b
    Example:
      corr git check
    """
    failures = Failures()
    for verdict in commit.staged(now, failures.report):
        if verdict.game is None:
            failures.report(InvalidError(verdict.errors, verdict.board))
    if failures.status:
        raise RefusedError("a staged record is invalid: mend it, and `git add` it again")


@git.command(hidden=True)
@click.argument("versions", nargs=3, type=click.Path(exists=True, path_type=Path))
@click.argument("marker_size", type=click.IntRange(1, 999))
@click.argument("path")
@options.now()
def merge(versions: tuple[Path, Path, Path], marker_size: int, path: str, now: datetime) -> None:
    """The merge driver, which git calls with the base, ours and theirs."""
    base, ours, theirs = (version.read_bytes() for version in versions)
    try:
        merged, notices = merge_driver.merge(base, ours, theirs, path, now)
    except RefusedError as error:
        write.write(versions[1], [merge_driver.with_markers(ours, theirs, marker_size)])
        raise RefusedError(f"{path} cannot be merged: {diagnostics.of_error(error)}") from None
    write.write(versions[1], [merged])
    output.remark(*(f"{path}: {notice}" for notice in notices))
