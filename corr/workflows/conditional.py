"""Plays the answers of conditional lines. A kill at any point neither loses nor repeats one."""

from collections.abc import Iterator
from typing import NamedTuple

from corr.edit import turns
from corr.edit.actor import Actor
from corr.errors import CorrError, OnError, RefusedError
from corr.git import commit
from corr.home import notebook
from corr.home.home import Desk
from corr.home.journal import Cue, Tray
from corr.home.notebook import Condition, Notebook, Plan
from corr.model import players
from corr.model.comments import newly_said
from corr.model.game import Game
from corr.model.players import Who
from corr.model.transcript import act_keys, id_label, last_act_key
from corr.render import diagnostics, text
from corr.storage import read
from corr.storage.index import GameIndex
from corr.verify.document import Document
from corr.workflows import delivery_status, submit
from corr.workflows.send_options import Post
from corr_pgx.model import Side, Turn


class Answered(NamedTuple):
    file: str
    game: Game


class Held(NamedTuple):
    """A line has an answer, which is left for the player to give."""

    file: str
    answer: Turn
    reason: str


class Lapsed(NamedTuple):
    file: str
    lines: int


def answer_all(
    games: GameIndex, actor: Actor, post: Post, on_error: OnError
) -> Iterator[Answered | Held | Lapsed]:
    """An answer is saved, and committed or queued. To push or send it is the caller's."""
    notebook = Notebook(post.desk)
    for label in filter(games.holds, notebook.labels()):
        file = label
        try:
            file = games.find(label) or label
            document = read.load(file, actor.at).require_document()
            yield from _Answering(document, notebook, actor, post).run()
        except CorrError as error:
            if error.code != "many-games":
                on_error(
                    RefusedError(f"{file}: no line is answered: {diagnostics.of_error(error)}")
                )


class _Answering:
    def __init__(self, document: Document, notebook: Notebook, actor: Actor, post: Post) -> None:
        self._document, self._file, self._game = document, document.file, document.game
        self._notebook, self._actor, self._post = notebook, actor, post
        self._journal = post.desk.journal()

    def run(self) -> Iterator[Answered | Held | Lapsed]:
        kept, game_id = self._notebook.read(self._game).conditions, self._game.identity.id
        plans, cues = notebook.followed(self._game, kept), self._journal.cues(game_id)
        keys = act_keys(self._game)
        for cue in cues:
            if cue.act == keys[-1] and (answer := self._answer_due(cue, plans)):
                holds = (one.hold for one in cues if one.since == cue.since and one.hold)
                is_mailed = self._is_mailed(cue.side)
                if reason := self._reason_to_hold(cue.side, next(holds, ""), is_mailed=is_mailed):
                    yield Held(self._file, answer, reason)
                elif Tray(self._journal).unhandled():
                    return
                else:
                    self._play(answer, is_mailed=is_mailed)
                    yield self._finish(cue.side)
                break
            if not cue.hold and [cue.act] == keys[-2:-1] and self._was_answered(plans):
                yield self._finish(cue.side)
                break
        for cue in cues:
            # Words are remembered until our next act, as their turn may be yet to come.
            if cue.act or cue.since != last_act_key(self._game, cue.side):
                self._journal.forget_cue(game_id, cue)
        yield from self._prune(len(kept) - len(plans))

    def _answer_due(self, cue: Cue, plans: list[Plan]) -> Turn | None:
        is_due = self._game.awaits(cue.side)
        return notebook.answer_to(self._game.position, plans) if is_due else None

    def _was_answered(self, plans: list[Plan]) -> bool:
        game = self._game
        answer = None if game.ending else notebook.answer_to(game.positions[-2], plans)
        return bool(answer and answer.actions == game.turns[-1].actions)

    def _is_mailed(self, side: Side) -> bool:
        standing = delivery_status.standing(self._post.desk, self._file, self._game, side)
        return delivery_status.is_mailed(standing, self._post, self._game, side)

    def _reason_to_hold(self, side: Side, hold: str, *, is_mailed: bool) -> str:
        if Tray(self._journal).waiting(self._game, side):
            return "a mail of this game waits"
        if hold:
            return f"their turn came with {hold}"
        return "there is no server to send it" if is_mailed and not self._post.has_carrier else ""

    def _play(self, answer: Turn, *, is_mailed: bool) -> None:
        def change(game: Game) -> Game:
            after = turns.move(game, str(answer), self._actor._replace(who=answer.side))
            # Queued first: the queue drops an act that the file does not have.
            if is_mailed and not delivery_status.note_not_sent(
                desk, self._file, after, answer.side, post
            ):
                raise RefusedError("the journal cannot be written")
            return after

        post, desk = self._post, self._post.desk
        self._game = submit.save(self._file, change, self._actor.at, seen=self._document).after.game

    def _finish(self, side: Side) -> Answered:
        standing = delivery_status.standing(self._post.desk, self._file, self._game, side)
        if standing.in_git and not commit.is_committed(self._file):
            commit.commit(self._file, text.last_act(self._game), self._actor.at)
        return Answered(self._file, self._game)

    def _prune(self, lapsed: int) -> Iterator[Lapsed]:
        def ahead(kept: list[Condition]) -> list[Condition]:
            plans = notebook.followed(self._game, kept)
            return [plan.condition for plan in plans if plan.is_ahead_of(self._game)]

        if (kept := self._notebook.read(self._game).conditions) == ahead(kept):
            return
        if lapsed:
            yield Lapsed(self._file, lapsed)
        with self._notebook.editing(self._game, self._file) as page:
            page.conditions[:] = ahead(page.conditions)


def note(desk: Desk, who: Who | None, before: Game | None, after: Game, hold: str = "") -> None:
    """To be called before `after` is saved. With no cue, a turn is never answered."""
    side = players.only_side(after.tags, who)
    if not (before and side and id_label(after.identity.id) in Notebook(desk).labels()):
        return
    keys, last_known = act_keys(after), act_keys(before)[-1]
    is_new = keys[-1] != last_known
    if newly_said(before, after):
        hold = "a comment"
    elif is_new and after.has_open_offer:
        hold = "a draw offer"
    elif is_new and keys[-2:-1] != [last_known]:
        hold = "other changes"
    if is_new or hold:
        cue = Cue(side, last_act_key(after, side), keys[-1] if is_new else "", hold)
        desk.remember(lambda journal: journal.add_cue(after.identity.id, cue))
