"""What `sync` does for a player unasked: the answers planned with `corr if`, and `auto_reply`."""

from collections.abc import Iterator
from typing import NamedTuple

from corr.edit.actor import Actor
from corr.edit.turns import play_turn
from corr.errors import CorrError, OnError, RefusedError
from corr.exchange import answers
from corr.exchange.journal import Journal, JournalError, Topic
from corr.exchange.outbox import Letter, Outbox, write_letter
from corr.exchange.outcomes import Receipt
from corr.exchange.routing import Router
from corr.git.commit import NotCommittedError, commit_files, is_committed
from corr.model import players
from corr.model.fingerprints import label_of, last_move_key, move_keys
from corr.model.game import Game
from corr.notebook import Condition, ConditionalLine, Notebook, find_active_lines, find_answer
from corr.player.games import get_delivery, goes_by_mail
from corr.player.notices import Notices
from corr.player.submit import save_change
from corr.render.diagnostics import explain_error
from corr.render.text import describe_last_move
from corr.settings.home import SendOptions
from corr.storage.index import GameIndex
from corr.storage.read import ManyGamesError, load_game
from corr.verify.document import Document
from corr_pgx.model import Side, Turn


class ConditionalPlayed(NamedTuple):
    file: str
    game: Game


class ConditionalHeld(NamedTuple):
    """A planned answer was not played, because the user should look first."""

    file: str
    answer: Turn
    reason: str


class ConditionalsExpired(NamedTuple):
    """Some lines were removed, because the game has left them."""

    file: str
    lines: int


ConditionalNews = ConditionalPlayed | ConditionalHeld | ConditionalsExpired


def write_auto_reply(receipt: Receipt, options: SendOptions) -> Letter | None:
    """Return the answer to an opponent's illegal or unclear move, or None if it is neither."""
    if not (receipt.game and receipt.side):
        return None
    letter = write_letter(receipt.game, receipt.path, receipt.side, options)
    return answers.write_answer(letter, receipt)


def add_final_boards(outbox: Outbox, router: Router) -> None:
    """Mail the final board of each game that an opponent's typed reply has ended."""
    journal = outbox.journal
    for label in journal.list_subjects(Topic.FINAL_BOARD_DUE):
        game = router.load(label)
        if game and Notices(journal, game).has(Topic.FINAL_BOARD_DUE):
            side = players.find_unique_side(game.tags, router.who)
            letter = write_letter(game, router.games.find(label) or "", side, outbox.options)
            with journal.transaction():
                outbox.add_game(letter._replace(summary="the final board"))
                Notices(journal, game).remove(Topic.FINAL_BOARD_DUE)


def play_conditional_moves(
    games: GameIndex, actor: Actor, outbox: Outbox, on_error: OnError
) -> Iterator[ConditionalNews]:
    """Play every planned answer that is due. The caller pushes the commits and sends the mail."""
    notebook = Notebook(outbox.options.home)
    labels = notebook.labels()
    for label in set(outbox.journal.list_subjects(Topic.TRIGGER)).difference(labels):
        outbox.journal.remove_notices(label, Topic.TRIGGER)
    for label in filter(games.has_game, labels):
        file = label
        try:
            file = games.find(label) or label
            document = load_game(file, actor.at).require_document()
            yield from _follow_lines(document, notebook, actor, outbox)
        except ManyGamesError:
            continue
        except JournalError:
            raise
        except NotCommittedError as error:
            on_error(error)  # The answer is saved, and its trigger stays for the next run.
        except CorrError as error:
            on_error(RefusedError(f"{file}: no line is answered: {explain_error(error)}"))


def _follow_lines(
    document: Document, notebook: Notebook, actor: Actor, outbox: Outbox
) -> Iterator[ConditionalNews]:
    """Answer the opponent's last turn if it has a trigger, or finish an interrupted answer."""
    file, game = document.file, document.game
    journal = outbox.journal
    label = label_of(game)
    side = players.find_unique_side(game.tags, actor.who)
    conditions = notebook.read(game).conditions
    lines = find_active_lines(game, conditions)
    triggers = journal.list_notices(label, Topic.TRIGGER)
    keys = move_keys(game)
    answer = find_answer(game.position, lines) if game.is_turn_of(side) else None
    if answer and keys[-1] in triggers:
        delivery = get_delivery(outbox.options.home, file, game, answer.side)
        by_mail = goes_by_mail(delivery, outbox.options, game, answer.side)
        if reason := _find_reason_to_hold(game, outbox, by_mail=by_mail):
            yield ConditionalHeld(file, answer, reason)
        elif journal.has_new_mail() or journal.list_pending(label):
            return  # That mail may matter. The trigger stays for the next run.
        else:
            game = _play(document, answer, actor, outbox, by_mail=by_mail)
            yield _commit(file, game, answer.side, outbox)
    elif side and game.turns and keys[-2] in triggers and _was_answered(journal, game, lines):
        yield _commit(file, game, side, outbox)
    journal.remove_notices(label, Topic.TRIGGER)

    current = notebook.read(game).conditions
    if current != _list_still_ahead(game, current):
        if expired := len(conditions) - len(lines):
            yield ConditionalsExpired(file, expired)
        with notebook.editing(game, file) as page:
            page.conditions[:] = _list_still_ahead(game, page.conditions)


def _was_answered(journal: Journal, game: Game, lines: list[ConditionalLine]) -> bool:
    """Return whether the last turn is a planned answer, played by a run that then crashed."""
    if game.ending or _find_hold(journal, game.first_turns(len(game.turns) - 1)):
        return False
    answer = find_answer(game.positions[-2], lines)
    return answer is not None and answer.actions == game.turns[-1].actions


def _find_hold(journal: Journal, game: Game) -> str | None:
    return journal.find_notice(label_of(game), Topic.HOLD, last_move_key(game, game.position.side))


def _find_reason_to_hold(game: Game, outbox: Outbox, *, by_mail: bool) -> str:
    if any(not each.waits_for_file for each in outbox.journal.list_pending(label_of(game))):
        return "a mail of this game waits"
    if hold := _find_hold(outbox.journal, game):
        return f"their turn came with {hold}"
    if by_mail and not outbox.options.can_send:
        return "there is no server to send it"
    return ""


def _play(seen: Document, answer: Turn, actor: Actor, outbox: Outbox, *, by_mail: bool) -> Game:
    def play_and_queue(game: Game) -> Game:
        after = play_turn(game, str(answer), actor._replace(who=answer.side))
        # If the save is lost, the outbox drops the mail of a move that the file lacks.
        if by_mail:
            outbox.add_game(write_letter(after, seen.file, answer.side, outbox.options))
        if after.is_over:
            Notices(outbox.journal, after).add(Topic.END_UNSEEN)
        return after

    update = save_change(outbox.options.home, seen.file, play_and_queue, actor.at, seen=seen)
    return update.after.game


def _commit(file: str, game: Game, side: Side, outbox: Outbox) -> ConditionalPlayed:
    options = outbox.options
    if get_delivery(options.home, file, game, side).in_git and not is_committed(file):
        commit_files([file], describe_last_move(game), outbox.now, lambda _: options.annotations)
    return ConditionalPlayed(file, game)


def _list_still_ahead(game: Game, conditions: list[Condition]) -> list[Condition]:
    lines = find_active_lines(game, conditions)
    return [line.condition for line in lines if line.is_ahead_of(game)]
