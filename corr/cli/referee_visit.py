"""What `corr next` does for the director of a refereed tournament."""

from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from functools import partial

from corr.cli import options, output, questions
from corr.cli.commands.tournament.referee import is_timed, pause_clocks
from corr.cli.commands.tournament.shared import withdraw_player
from corr.cli.mail_descriptions import indent_text
from corr.cli.pending_mail import PendingMail
from corr.cli.questions import SkipError
from corr.cli.submit import save_and_report
from corr.cli.sync_report import report_sync
from corr.edit import endings
from corr.edit.actor import Actor, make_comments
from corr.errors import CorrError, RefusedError
from corr.exchange.outbox import Outbox
from corr.mail.layout import sentence
from corr.model import clocks
from corr.model.fingerprints import label_of, move_keys
from corr.model.game import Game, Player
from corr.referee import recovery
from corr.referee.event import Text
from corr.referee.news import Obstacle, Trouble
from corr.referee.post import add_message
from corr.referee.schedule import Schedule
from corr.render.text import describe_result
from corr.storage.read import load_game
from corr.sync import Sync
from corr.tournament.model import Tournament, load_tournament
from corr.tournament.swiss import set_requested_bye
from corr_pgx.model import OTHER_SIDE, WIN_RESULT, Termination


def visit_tournaments(sync: Sync, pending: PendingMail) -> bool:
    """Show the director all that waits for her, and return whether anything did.

    Raises `QuitError` if she quits. Either way, the players are told what she has decided.
    """
    schedules = [each for each in sync.schedules if each.event.is_refereed_here]
    visits = [_Visit(schedule, sync, pending) for schedule in schedules]
    visits = [visit for visit in visits if visit.list_steps()]
    try:
        for visit in visits:
            visit.run()
    finally:
        if visits:
            sync.actor = options.with_current_time(sync.actor)
            report_sync(sync.run_referee(), is_next=True)
    return bool(visits)


class _Visit:
    def __init__(self, schedule: Schedule, sync: Sync, pending: PendingMail) -> None:
        self._event = schedule.event
        self._obstacles = list(schedule.obstacles.values())
        self._sync = sync
        self._pending = pending

    @property
    def _now(self) -> datetime:
        return options.with_current_time(self._sync.actor).at

    def list_steps(self) -> list[Callable[[], object]]:
        return [
            *(partial(self._ask_about_text, each) for each in self._list_distinct_texts()),
            *(partial(self._ask_about_file, each) for each in self._list(Trouble.LOST)),
            *(partial(self._pending.settle, each) for each in self._event.list_pending()),
            *(partial(self._ask_about_bounce, each) for each in self._list(Trouble.BOUNCE)),
            *(partial(self._ask_about_loss, each) for each in self._list(Trouble.LOSS_ON_TIME)),
        ]

    def run(self) -> None:
        output.echo("", f"=== {self._event.folder}")
        for step in self.list_steps():
            try:
                with suppress(SkipError):
                    step()
            except CorrError as error:
                output.report_failure(error)

    def _list(self, kind: Trouble) -> list[Obstacle]:
        return [each for each in self._obstacles if each.kind is kind]

    def _list_distinct_texts(self) -> list[Text]:
        texts: list[Text] = []
        for text in self._event.list_texts().values():
            if not any(map(text.is_same_as, texts)):
                texts.append(text)
        return texts

    def _ask_about_text(self, text: Text) -> None:
        event = self._event
        output.echo(f"{event.place(text.label)}: {text.writer} wrote:", *indent_text((text.text,)))
        if text.waits_since:
            self._decide_on_request(event.tournament.get_player(text.player), text)
        for name, other in event.list_texts().items():
            if text.is_same_as(other):
                event.save_text(name, None)

    def _decide_on_request(self, player: Player, text: Text) -> None:
        """Do what the director chooses. The player is told, by this or by the next run."""
        folder = self._event.folder
        tournament = load_tournament(folder)  # Her last answer may have changed it.
        question = f"{player.name} waits. What now?"
        choice = questions.choose_word(question, _list_choices(tournament, player.name))
        now = self._now
        words = ""
        if choice == "reply":
            words = questions.ask(
                "Your reply, or Enter for none yet: ", "It is mailed as you type it."
            )
            if not words:
                raise SkipError
        elif choice == "pause":
            pause_clocks(folder, player.name, questions.ask_for_end_of_pause(now), now)
        elif choice == "bye":
            number = set_requested_bye(folder, player.name, None, 0.5)
            output.echo(f"{player.name} has a bye in round {number}, which scores 0.5.")
        elif choice == "withdraw":
            if not questions.confirm(
                f"Withdraw {player.name}?", "Their unfinished games are lost."
            ):
                raise SkipError
            withdraw_player(folder, player.name, now, None)
            words = "" if tournament.swiss else sentence("withdrawn")
        elif not text.may_be_private:
            words = sentence("dismissed")
        if words:
            add_message(Outbox(self._sync.options, now), folder, words, [player.name])

    def _ask_about_file(self, obstacle: Obstacle) -> None:
        output.echo(f"{obstacle.detail}, as after a restored backup.")
        choices = {
            "restore": "puts back what corr last saved",
            "keep": "takes the file as it is, and the players are sent the correction",
        }
        if questions.choose_word("What now?", choices) == "restore":
            recovery.put_back(self._event, obstacle.subject)
            output.echo("It is put back.")
        else:
            recovery.keep_file(self._event, obstacle.subject, self._now)

    def _ask_about_bounce(self, obstacle: Obstacle) -> None:
        player = self._event.tournament.get_player(obstacle.detail)
        output.echo(
            f"Mail to {player.name} at {player.address} has bounced, so their clocks are stopped."
        )
        if questions.confirm("Send their games again?", "Their clocks then start again."):
            recovery.forget_bounces(self._event, player, self._now)

    def _ask_about_loss(self, obstacle: Obstacle) -> None:
        def load_if_unchanged() -> Game | None:
            game = load_game(obstacle.place, self._now).require_game()
            return game if move_keys(game)[-1] == obstacle.subject else None

        game = load_if_unchanged()
        deadline = clocks.deadline(game) if game else None
        if not (game and deadline and self._now > deadline):
            return  # She has just taken their move, or paused them.
        output.echo(f"{obstacle.place}: {obstacle.detail}.")
        for pending in self._event.journal.list_pending(label_of(game)):
            if pending.is_answered and pending.may_be_move_by(None):
                self._pending.settle(pending)
        if load_if_unchanged() is None:
            return
        if questions.confirm(
            "Record the loss on time?", "No leaves the game open for a late move."
        ):
            now = self._now
            change = partial(_end_on_time, seen=game, now=now)
            update = save_and_report(obstacle.place, change, now)
            output.echo(f"{describe_result(update.after.game)}.")


def _list_choices(tournament: Tournament, name: str) -> dict[str, str]:
    swiss = tournament.swiss
    choices = {"reply": "mails them your words"}
    if name not in tournament.list_withdrawn():
        if is_timed(tournament):
            choices["pause"] = "stops their clocks for a while"
        next_round = swiss.rounds_paired + 1 if swiss and swiss.rounds_left else 0
        if next_round and name not in tournament.byes_requested_in(next_round):
            choices["bye"] = "lets them miss the next round, for half a point"
        choices["withdraw"] = "forfeits their unfinished games, and pairs them no more"
    choices["dismiss"] = "changes nothing"
    return choices


def _end_on_time(game: Game, seen: Game, now: datetime) -> Game:
    """Return the game as lost on time. Only its winner could sign that, so it may be a forfeit."""
    if move_keys(game) != move_keys(seen):
        raise RefusedError("the game has changed meanwhile, so nothing was written")
    if not game.is_signed:
        return endings.claim_time(game, Actor(now))
    result = WIN_RESULT[OTHER_SIDE[game.position.side]]
    reason = make_comments("Out of time.")
    return endings.adjudicate(game, Termination.FORFEIT, result, now, reason)
