"""Bring a repository of games up to date: fetch, audit, rebase and push."""

import os
from collections.abc import Iterator
from datetime import datetime
from functools import partial
from typing import Final, NamedTuple

from corr.edit.actor import Actor
from corr.errors import RefusedError
from corr.exchange import peers, timing
from corr.exchange.journal import Journal
from corr.exchange.recording import record_news
from corr.git import remote, repo, variations
from corr.git.audit import AuditFinding, audit_commits
from corr.git.audit_rules import find_sides, is_imported
from corr.git.commit import check_record, commit_files, is_committed
from corr.git.remote import ChangedGame, TrackingBranch
from corr.git.repo import Commit, GitError
from corr.git.variations import MayShare
from corr.model import clocks, players
from corr.model.fingerprints import label_of, move_keys
from corr.model.game import Game
from corr.storage.paths import find_repository_root, ignore_error, walk_paths
from corr.storage.write import change_game
from corr.system import quote_command
from corr_pgx.model import OTHER_SIDE

_PUSH_ATTEMPTS: Final = 2


class UnknownDirectorError(RefusedError):
    """New commits break the rules unless their author is a director, as the games say.

    Anybody can write a `Director` tag, so only the user can settle that.
    """

    code = "unknown-director"

    def __init__(self, message: str, branch: TrackingBranch, address: str) -> None:
        command = ("git", "-C", branch.top, "config", "--add", "corr.director", address)
        super().__init__(message, address=address, command=quote_command(*command))
        self.branch = branch
        self.address = address

    def was_declined(self) -> bool:
        """Return whether the user has already said that they do not trust this address."""
        return self.address in repo.read_config_list("corr.notDirector", self.branch.top)


class Pushed(NamedTuple):
    """Commits were pushed from the work tree at `top`."""

    top: str
    commits: int


def find_repositories(folder: str) -> list[TrackingBranch]:
    """Return the current branch of each set-up repository that a folder is in, or contains."""
    places = [folder]
    for path in walk_paths(folder, ignore_error):
        if os.path.basename(path) == ".git":
            places.append(os.path.dirname(path))
    roots = {root for root in map(find_repository_root, places) if root}
    branches = map(remote.find_tracking_branch, sorted(roots))
    return [branch for branch in branches if branch]


def sync_repository(
    branch: TrackingBranch,
    journal: Journal,
    actor: Actor,
    may_share: MayShare,
    *,
    unattended: bool,
) -> Iterator[ChangedGame | Pushed]:
    """Pull and push one branch, and yield what happened.

    Raises `RefusedError`. A branch that cannot be brought up to date is left as it was.
    """
    for attempt in range(1, _PUSH_ATTEMPTS + 1):
        try:
            remote.fetch_upstream(branch, unattended=unattended)
        except GitError as error:
            raise RefusedError(f"cannot fetch {branch.top}: {error}") from None
        if branch.count_commits("HEAD..@{upstream}"):
            yield from _pull(branch, journal, actor)
        if not branch.count_commits("@{upstream}..HEAD"):
            return
        outgoing = list(remote.find_changed_games(branch, "@{upstream}", "HEAD"))
        _check_outgoing(branch, outgoing, may_share, actor.at)
        for change in outgoing:
            _pause_for_late_push(change, journal, actor, may_share)
        ahead = branch.count_commits("@{upstream}..HEAD")
        try:
            remote.push_branch(branch, unattended=unattended)
        except GitError as error:
            if attempt < _PUSH_ATTEMPTS:
                continue  # Someone may have pushed meanwhile.
            raise RefusedError(f"cannot push {branch.top}: {error}") from None
        for _, _, game in outgoing:
            side = players.find_unique_side(game.tags, actor.who)
            if side and (move := peers.find_move_for(game, OTHER_SIDE[side])):
                journal.record_move(label_of(game), move, sent=actor.at)
        yield Pushed(branch.top, ahead)
        return


def _pause_for_late_push(
    change: ChangedGame, journal: Journal, actor: Actor, may_share: MayShare
) -> None:
    """Commit a pause for an opponent who is only now given a turn that was played long ago."""
    file, before, game = change
    side = players.find_unique_side(game.tags, actor.who)
    move = move_keys(game)[-1]
    if not (side and game.is_turn_of(OTHER_SIDE[side])) or players.director_of(game):
        return
    if (before and move in move_keys(before)) or journal.find_sending_time(label_of(game), move):
        return
    pause = partial(clocks.pause_for_delay, now=actor.at)
    if pause(game) is not game and is_committed(file):
        change_game(file, pause, actor.at)
        subject = f"Pause {game.name_of(game.position.side)} for the delay"
        commit_files([file], subject, actor.at, may_share)


def _check_outgoing(
    branch: TrackingBranch, outgoing: list[ChangedGame], may_share: MayShare, now: datetime
) -> None:
    """Stop the slips that would stay in the history, even where a later commit corrects them."""
    undo = quote_command("git", "-C", branch.top, "reset", "--soft", "@{upstream}")
    commits = repo.read_commits("@{upstream}..HEAD", folder=branch.top)
    records = list(repo.read_records((commit.changes for commit in commits), branch.top))
    for path, data in records:
        if error := next(check_record(data, path, now), None):
            message = f"{branch.top} is not pushed, since a commit has an invalid record:\n{error}"
            raise RefusedError(message, code="invalid-committed", command=undo)

    if faults := _find_strangers_faults(branch, commits, [each.after for each in outgoing], now):
        headline = f"{branch.top} is not pushed, since these commits are by no player or director:"
        raise RefusedError("\n".join([headline, *faults]), code="stranger-committed", command=undo)

    ended = {change.after.identity.id for change in outgoing if change.after.is_over} - {""}
    committed = variations.find_private_to_push(records, branch.top)
    private = [variation for variation in committed if variation.game_id not in ended]
    if not variations.ask_to_allow(private, may_share, branch.top):
        raise RefusedError(
            f"{branch.top} is not pushed, since your opponent could read the variations in its "
            f"commits, such as ({private[0].text}) in {private[0].path}",
            code="variations-committed",
            command=undo,
        )


def _find_strangers_faults(
    branch: TrackingBranch, commits: list[Commit], games: list[Game], now: datetime
) -> list[str]:
    """Return what the other players' audit would refuse because it does not know the author."""
    strangers = {
        commit.id
        for commit in commits
        if not any(find_sides(game, *commit.authors) for game in games)
    }
    if not strangers:
        return []
    named = [director.address for director in map(players.director_of, games) if director]
    faults = _list_faults(commits, [*repo.read_directors(branch.top), *named], now, branch.top)
    return [str(fault) for fault in faults if fault.commit.id in strangers]


def _list_faults(
    commits: list[Commit], directors: list[str], now: datetime, top: str
) -> list[AuditFinding]:
    findings = audit_commits(commits, directors, now, top)
    return [finding for finding in findings if finding.issue.kind == "fault"]


def _pull(branch: TrackingBranch, journal: Journal, actor: Actor) -> list[ChangedGame]:
    commits = repo.read_commits("HEAD..@{upstream}", folder=branch.top)
    directors = repo.read_directors(branch.top)
    faults = []
    try:
        faults = _list_faults(commits, directors, actor.at, branch.top)
        if faults:
            raise RefusedError("\n".join(["the new commits break the rules:", *map(str, faults)]))
        old_head = branch.resolve("HEAD")
        new_head = remote.rebase_on_upstream(branch)
        pulled = list(remote.find_changed_games(branch, old_head, new_head))
        _take_own_games(pulled, journal, actor)
        if branch.resolve("HEAD") != old_head:
            raise RefusedError("a commit was made there meanwhile")
        remote.move_branch_to(branch, new_head)
    except RefusedError as error:
        message = f"{branch.top} is left as it was: {error}"
        authors = {players.address_key(fault.commit.address) for fault in faults}
        strangers = authors - set(map(players.address_key, directors))
        if strangers and (director := _find_named_director(branch, strangers)):
            raise UnknownDirectorError(message, branch, director) from None
        advice = "`git pull --rebase --autostash` there gets past this, if you think it should."
        raise RefusedError(f"{message}\n{advice}") from None
    return pulled


def _find_named_director(branch: TrackingBranch, address_keys: set[str]) -> str:
    """Return one of these addresses that the changed games name as their director, or ""."""
    for _, before, after in remote.find_changed_games(branch, "HEAD", "@{upstream}"):
        director = players.director_of(before or after)
        if director and players.address_key(director.address) in address_keys:
            return director.address
    return ""


def _take_own_games(pulled: list[ChangedGame], journal: Journal, actor: Actor) -> None:
    """Check the claims on time in the user's own games, and only then record what has arrived."""
    own = []
    for file, before, after in pulled:
        side = players.find_unique_side(after.tags, actor.who)
        if side is None:
            continue
        own.append((before, after, side))
        if before is None and is_imported(after):
            continue
        delivery_times = journal.list_delivery_times(label_of(after))
        try:
            timing.check_timing(before, after, side, actor.at, delivery_times)
        except RefusedError as error:
            raise RefusedError(
                f"in {file}, {error}. The claimant can take the claim back with `corr undo`."
            ) from None
    for before, after, side in own:
        peers.record_arrivals(journal, before, after, OTHER_SIDE[side], actor.at)
        if before:
            record_news(journal, before, after, side)
