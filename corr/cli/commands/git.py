"""`corr git setup`, `audit`, `check`, `share` and `merge`: playing in a git repository."""

from datetime import datetime
from pathlib import Path
from typing import Final

import click

from corr.cli import options, output
from corr.cli.output import show_waiting
from corr.errors import FileError, RefusedError
from corr.git import merge_driver, repo, variations
from corr.git.audit import audit_commits
from corr.git.commit import HOOK_TIME_VARIABLE, StagedVariationsError, check_staged
from corr.git.install import install_git_support
from corr.render import diagnostics
from corr.render.terminal import pluralise
from corr.storage.paths import find_repository_root
from corr.storage.write import write_file

_CONFLICT_ADVICE: Final = """\
hint: Do not delete a side: it may hold a move. Skipping the commit gives up yours.
hint: To keep every move, run `git rebase --abort` (or `git merge --abort`).
hint: Whoever changed the game takes that back with `git revert`.
hint: Then `git pull --no-rebase` joins the two."""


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
    for notice in install_git_support():
        if notice.level:
            output.echo_notices(notice)
        else:
            output.echo(notice.message)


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

    A commit may add only its author's moves. RANGE is as for git log, and by default all of HEAD.

    \b
    Example:
      corr git audit --director td@example.org
    """
    try:
        if repo.is_shallow():
            output.echo_err(
                "warning: this clone is shallow, so its earlier history is not audited."
            )
        commits = repo.read_commits(revisions)
    except repo.GitError as error:
        raise FileError(str(error)) from None

    with show_waiting("Auditing"):
        findings = audit_commits(commits, [*directors, *repo.read_directors()], now)
    output.echo(*map(str, findings))

    faults = sum(finding.issue.kind == "fault" for finding in findings)
    notes = len(findings) - faults
    unverified = sum(finding.issue.is_unverified for finding in findings)
    if unverified:
        output.echo_err(
            f"warning: the audit cannot check {pluralise(unverified, 'game')}, "
            "which came into this history with moves already made."
        )
    output.echo(
        f"{pluralise(len(commits), 'commit')}: "
        f"{pluralise(faults, 'fault')}, {pluralise(notes, 'note')}."
    )
    if faults:
        output.mark_failed()


@git.command()
@options.now(envvar=HOOK_TIME_VARIABLE)
def check(now: datetime) -> None:
    """Validate the records that are staged. The hooks run this.

    It also refuses your variations of a game in play, until `corr git share` allows them.

    \b
    Example:
      corr git check
    """
    errors = list(check_staged(now))
    for error in errors:
        output.report_failure(error)
    if not all(isinstance(error, StagedVariationsError) for error in errors):
        raise RefusedError("a staged record is invalid: correct it, and `git add` it again")


@git.command()
@options.file
def share(file: str) -> None:
    """Allow the variations that a file has now into git.

    Your opponent can read them once they are pushed. Until you allow it, no variation of yours
    is committed while its game is in play.

    \b
    Example:
      corr git share game.pgx
    """
    if not (Path(file).is_file() and find_repository_root(file)):
        raise FileError(f"{file} is not a file in a git repository")
    count = variations.allow_file(file)
    output.echo(f"Allowed {pluralise(count, 'variation')} in {file}.")


@git.command(hidden=True)
@click.argument("versions", nargs=3, type=click.Path(exists=True, path_type=Path))
@click.argument("marker_size", type=click.IntRange(1, 999))
@click.argument("path")
@options.now()
def merge(versions: tuple[Path, Path, Path], marker_size: int, path: str, now: datetime) -> None:
    """The merge driver, which git calls with the base, ours and theirs."""
    base, ours, theirs = (version.read_bytes() for version in versions)
    result_file = versions[1]  # Git expects the result in place of our version.
    try:
        merged, notices = merge_driver.merge_files(base, ours, theirs, path, now)
    except RefusedError as error:
        write_file(result_file, [merge_driver.mark_conflict(ours, theirs, marker_size)])
        reason = diagnostics.explain_error(error)
        raise RefusedError(f"{path} cannot be merged: {reason}\n{_CONFLICT_ADVICE}") from None
    write_file(result_file, [merged])
    output.echo_err(*(f"{path}: {notice}" for notice in notices))
