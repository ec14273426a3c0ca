"""Plays the answers of conditional lines. A kill at any point neither loses nor repeats one."""

from collections.abc import Iterator
from typing import NamedTuple

from corr.edit import turns
from corr.edit.actor import Actor
from corr.errors import CorrError, OnError, RefusedError
from corr.git.commit import commit_game, is_committed
from corr.home import notebook
from corr.home.home import Home
from corr.home.journal import MailStore, Trigger
from corr.home.notebook import Condition, ConditionalLine, Notebook
from corr.model import players
from corr.model.comments import find_new_comments
from corr.model.fingerprints import last_move_key, move_keys, safe_id
from corr.model.game import Game
from corr.model.players import PlayerRef
from corr.render import diagnostics
from corr.render.text import describe_last_move
from corr.storage.index import GameIndex
from corr.storage.read import load_game
from corr.verify.document import Document
from corr.workflows import delivery_status
from corr.workflows.send_options import SendOptions
from corr.workflows.submit import save_change
from corr_pgx.model import Side, Turn


class ConditionalPlayed(NamedTuple):
    file: str
    game: Game


class ConditionalHeld(NamedTuple):
    """A line has an answer, which is left for the player to give."""

    file: str
    answer: Turn
    reason: str


class ConditionalsExpired(NamedTuple):
    file: str
    lines: int


def play_conditional_moves(
    games: GameIndex, actor: Actor, send_options: SendOptions, on_error: OnError
) -> Iterator[ConditionalPlayed | ConditionalHeld | ConditionalsExpired]:
    """An answer is saved, and committed or queued. To push or send it is the caller's."""
    notebook = Notebook(send_options.home)
    for label in filter(games.has_game, notebook.labels()):
        file = label
        try:
            file = games.find(label) or label
            document = load_game(file, actor.at).require_document()
            yield from _ConditionalPlayer(document, notebook, actor, send_options).run()
        except CorrError as error:
            if error.code != "many-games":
                on_error(
                    RefusedError(f"{file}: no line is answered: {diagnostics.explain_error(error)}")
                )


class _ConditionalPlayer:
    def __init__(
        self, document: Document, notebook: Notebook, actor: Actor, send_options: SendOptions
    ) -> None:
        self._document, self._file, self._game = document, document.file, document.game
        self._notebook, self._actor, self._send_options = notebook, actor, send_options
        self._journal = send_options.home.journal()

    def run(self) -> Iterator[ConditionalPlayed | ConditionalHeld | ConditionalsExpired]:
        kept, game_id = self._notebook.read(self._game).conditions, self._game.identity.id
        plans, cues = notebook.find_active_lines(self._game, kept), self._journal.triggers(game_id)
        keys = move_keys(self._game)
        for cue in cues:
            if cue.move == keys[-1] and (answer := self._answer_due(cue, plans)):
                holds = (one.hold for one in cues if one.since == cue.since and one.hold)
                is_mailed = self._is_mailed(cue.side)
                if reason := self._reason_to_hold(cue.side, next(holds, ""), is_mailed=is_mailed):
                    yield ConditionalHeld(self._file, answer, reason)
                elif MailStore(self._journal).unhandled():
                    return
                else:
                    self._play(answer, is_mailed=is_mailed)
                    yield self._finish(cue.side)
                break
            if not cue.hold and [cue.move] == keys[-2:-1] and self._was_answered(plans):
                yield self._finish(cue.side)
                break
        for cue in cues:
            # Words are remembered until our next act, as their turn may be yet to come.
            if cue.move or cue.since != last_move_key(self._game, cue.side):
                self._journal.remove_trigger(game_id, cue)
        yield from self._prune(len(kept) - len(plans))

    def _answer_due(self, cue: Trigger, plans: list[ConditionalLine]) -> Turn | None:
        is_due = self._game.is_turn_of(cue.side)
        return notebook.find_answer(self._game.position, plans) if is_due else None

    def _was_answered(self, plans: list[ConditionalLine]) -> bool:
        game = self._game
        answer = None if game.ending else notebook.find_answer(game.positions[-2], plans)
        return bool(answer and answer.actions == game.turns[-1].actions)

    def _is_mailed(self, side: Side) -> bool:
        standing = delivery_status.get_delivery_status(
            self._send_options.home, self._file, self._game, side
        )
        return delivery_status.goes_by_mail(standing, self._send_options, self._game, side)

    def _reason_to_hold(self, side: Side, hold: str, *, is_mailed: bool) -> str:
        if MailStore(self._journal).pending(self._game, side):
            return "a mail of this game waits"
        if hold:
            return f"their turn came with {hold}"
        return (
            "there is no server to send it" if is_mailed and not self._send_options.can_send else ""
        )

    def _play(self, answer: Turn, *, is_mailed: bool) -> None:
        def change(game: Game) -> Game:
            after = turns.play_move(game, str(answer), self._actor._replace(who=answer.side))
            # Queued first: the queue drops an act that the file does not have.
            if is_mailed and not delivery_status.queue_mail(
                home, self._file, after, answer.side, send_options
            ):
                raise RefusedError("the journal cannot be written")
            return after

        send_options, home = self._send_options, self._send_options.home
        self._game = save_change(self._file, change, self._actor.at, seen=self._document).after.game

    def _finish(self, side: Side) -> ConditionalPlayed:
        standing = delivery_status.get_delivery_status(
            self._send_options.home, self._file, self._game, side
        )
        if standing.in_git and not is_committed(self._file):
            commit_game(self._file, describe_last_move(self._game), self._actor.at)
        return ConditionalPlayed(self._file, self._game)

    def _prune(self, lapsed: int) -> Iterator[ConditionalsExpired]:
        def ahead(kept: list[Condition]) -> list[Condition]:
            plans = notebook.find_active_lines(self._game, kept)
            return [plan.condition for plan in plans if plan.is_ahead_of(self._game)]

        if (kept := self._notebook.read(self._game).conditions) == ahead(kept):
            return
        if lapsed:
            yield ConditionalsExpired(self._file, lapsed)
        with self._notebook.editing(self._game, self._file) as page:
            page.conditions[:] = ahead(page.conditions)


def record_trigger(
    home: Home, who: PlayerRef | None, before: Game | None, after: Game, hold: str = ""
) -> None:
    """To be called before `after` is saved. With no cue, a turn is never answered."""
    side = players.find_unique_side(after.tags, who)
    if not (before and side and safe_id(after.identity.id) in Notebook(home).labels()):
        return
    keys, last_known = move_keys(after), move_keys(before)[-1]
    is_new = keys[-1] != last_known
    if find_new_comments(before, after):
        hold = "a comment"
    elif is_new and after.has_open_offer:
        hold = "a draw offer"
    elif is_new and keys[-2:-1] != [last_known]:
        hold = "other changes"
    if is_new or hold:
        cue = Trigger(side, last_move_key(after, side), keys[-1] if is_new else "", hold)
        home.write_journal(lambda journal: journal.add_trigger(after.identity.id, cue))
