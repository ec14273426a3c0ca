"""`corr next`: sync, and then go through each message and each game that needs the user."""

from contextlib import suppress
from functools import partial

import click

from corr.cli import options, output, prompt, questions
from corr.cli.commands.sync import prepare_sync
from corr.cli.mail_descriptions import indent_text
from corr.cli.move_prompt import DeclineError, MovePrompt
from corr.cli.pending_mail import PendingMail
from corr.cli.questions import QuitError, SkipError
from corr.cli.referee_visit import visit_tournaments
from corr.cli.submit import send_or_print_mail, submit_by_usual_route, submit_pause
from corr.cli.sync_report import describe_overdue, describe_unsent, report_sync
from corr.edit.actor import Actor, add_comment
from corr.errors import CorrError
from corr.exchange.journal import Topic
from corr.exchange.outbox import write_letter
from corr.exchange.peers import open_journal
from corr.git import repo
from corr.git.sync import UnknownDirectorError
from corr.mail.layout import sentence
from corr.model.fingerprints import label_of, last_move_key
from corr.model.game import Game
from corr.model.players import is_directed
from corr.model.timecontrol import DAY
from corr.notebook import Notebook
from corr.player import notices
from corr.player.games import PlayerGame, goes_by_mail, list_player_games, load_player_game
from corr.player.notices import Notices, Overdue
from corr.player.submit import Change, no_change, save_change
from corr.render.terminal import pluralise
from corr.storage.read import load_game
from corr.sync import Sync
from corr.verify.document import Document
from corr_pgx.dates import parse_time
from corr_pgx.model import OTHER_SIDE


@click.command(name="next")
@options.annotations
@options.actor()
def next_(actor: Actor) -> None:
    """Fetch your mail, then play each game that needs you.

    The most urgent comes first. You see the board and their message, and your turn is sent as soon
    as you confirm it. Messages, results, invitations and overdue opponents come up too. Every
    prompt takes skip, quit and help.

    \b
    Example:
      corr next
    """
    sync = prepare_sync(actor, may_ask=True)
    with suppress(QuitError):
        _sync_and_ask_about_directors(sync)
        _visit_games(sync)
    output.exit_if_failed()


def _visit_games(sync: Sync) -> None:
    home = sync.options.home
    actor = sync.actor
    pending = PendingMail(sync)
    had_other_mail = pending.settle_mail_without_game()
    had_other_mail |= visit_tournaments(sync, pending)
    games = list_player_games(home.settings.games, home, actor.who, actor.at, output.report_failure)
    due = [_GameVisit(game, sync) for game in games if game.needs_player]
    others = (_GameVisit(game, sync) for game in games if not game.needs_player)
    due += [visit for visit in others if visit.has_notice()]
    # News of a result must not wait behind a game at which the user may quit.
    due.sort(key=lambda visit: not visit.notices.has(Topic.END_UNSEEN))
    for count, visit in enumerate(due):
        try:
            visit.run(pending)
        except CorrError as error:
            output.report_failure(error)
        except SkipError:
            continue
        except QuitError:
            output.echo(f"{pluralise(len(due) - count, 'game')} left for later.")
            return
    output.echo("\nThat is all for now." if due or had_other_mail else "No game needs you now.")


def _sync_and_ask_about_directors(sync: Sync) -> None:
    """Run a sync. If a repository stops at a director's commit, ask once whether to trust them."""
    unknown: list[UnknownDirectorError] = []

    def report_or_keep(error: CorrError) -> None:
        if isinstance(error, UnknownDirectorError) and not error.was_declined():
            unknown.append(error)
        else:
            output.report_failure(error)

    sync.on_error = report_or_keep
    report_sync(sync.run(), is_next=True)
    question = "Trust that address to rule on games there, and to change them? [y/n] "
    help_text = "Type y or n. You are not asked again."
    while unknown:
        error = unknown.pop()
        output.echo(str(error), f"The games name {error.address} as their director.")
        try:
            is_trusted = questions.ask_for(question, help_text, questions.YES_OR_NO.get, help_text)
            repo.add_director(error.address, error.branch.top, is_trusted=is_trusted)
        except SkipError:
            is_trusted = False
        if is_trusted:
            with sync.options.home.lock("sync"):
                report_sync(sync.sync_repository(error.branch), is_next=True)
        else:
            output.mark_failed()


class _GameVisit:
    """Takes the user through one game. Its questions may raise `SkipError` or `QuitError`."""

    def __init__(self, entry: PlayerGame, sync: Sync) -> None:
        self._entry = entry
        self._sync = sync
        self._home = sync.options.home
        self._journal = open_journal(self._home)
        self._opponent = entry.game.name_of(OTHER_SIDE[entry.side])

    @property
    def notices(self) -> Notices:
        return Notices(self._journal, self._entry.game)

    @property
    def _actor(self) -> Actor:
        return options.with_current_time(self._sync.actor._replace(who=self._entry.side))

    @property
    def _is_invitation(self) -> bool:
        return notices.is_open_invitation(self._journal, self._entry)

    @property
    def _is_newly_declined(self) -> bool:
        return notices.is_declined(self._entry) and not self.notices.has(Topic.DECLINE_SEEN)

    def has_notice(self) -> bool:
        """Return whether it needs the user for something other than a move or a pending mail."""
        topics = (Topic.MESSAGE_UNSEEN, Topic.END_UNSEEN, Topic.FINAL_BOARD_DUE)
        if any(map(self.notices.has, topics)):
            return True
        return self._is_newly_declined or self._is_invitation or self._find_overdue() is not None

    def run(self, pending: PendingMail) -> None:
        output.echo("", f"=== {self._entry.file}")
        if not pending.settle_game(self._entry):
            output.echo("No move is offered in this game until that is answered.")
            return
        entry = load_player_game(self._entry.file, self._home, self._entry.side, self._actor.at)
        self._entry = entry
        if self._is_newly_declined and self._offer_to_put_away():
            return
        is_held_back = entry.delivery.unsent and not self._offer_to_send()

        if entry.game.is_over:
            self._show_end()
        elif entry.game.is_turn_of(entry.side):
            self._play_turn()
        elif self._is_invitation:
            self._ask_about_invitation()
        elif overdue := self._find_overdue():
            self._ask_about_overdue(overdue)
        if self.notices.has(Topic.MESSAGE_UNSEEN):
            self._show_last_words()
            if not is_held_back:  # An answer would take the draft with it.
                self._ask_for_message("Your answer (Enter for none): ")
                self.notices.remove(Topic.MESSAGE_UNSEEN)

    def _find_overdue(self) -> Overdue | None:
        """Return an overdue opponent, unless they were reminded within a day and are silent."""
        now = self._actor.at
        reminded_at = parse_time(self.notices.find(Topic.REMINDED) or "")
        if reminded_at and now < reminded_at + DAY and not self.notices.has(Topic.MESSAGE_UNSEEN):
            return None
        return notices.find_overdue(self._home, self._entry, now)

    def _send_board(self, game: Game, news: str = "", *, is_automatic: bool = False) -> None:
        letter = write_letter(game, self._entry.file, self._entry.side, self._sync.options)
        letter = letter._replace(news=news, is_automatic=is_automatic)
        send_or_print_mail(letter, game, self._sync.options, self._actor.at)

    def _show_game_and_message(self, game: Game) -> None:
        entry = self._entry
        output.show_game(game, self._actor.at, who=entry.side)
        move = last_move_key(entry.game, entry.side)
        if text := self._journal.find_notice(label_of(entry.game), Topic.MESSAGE, move):
            output.echo("They wrote:", *indent_text((text,)))
        self.notices.remove(Topic.MESSAGE_UNSEEN)

    def _show_last_words(self) -> None:
        count, words = notices.find_last_words(self._journal, self._entry)
        if not words:
            return
        turns = self._entry.game.turns[:count]
        when = f"after {turns[-1]}" if turns else "before the first turn"
        output.echo(f"{self._opponent} last wrote, {when}:", *indent_text(tuple(words)))

    def _ask_for_message(self, question: str) -> None:
        help_text = "Your words are sent without a move, and kept in the game as a comment."
        while words := questions.ask(question, help_text).removeprefix("say "):
            if words.lower() in ("n", "no") or self._offer_to_say(words):
                return

    def _offer_to_say(self, words: str) -> bool:
        """Return whether the user has confirmed a message, which is then sent."""
        if not questions.confirm(f'Send "{words}" to {self._opponent}, without a move?'):
            return False
        side = self._entry.side
        subject = f"A comment by {self._entry.game.name_of(side)}"
        self._submit(partial(add_comment, words=words, side=side), subject)
        return True

    def _offer_to_send(self) -> bool:
        """Return whether the user agrees to send what is not sent."""
        output.show_game(self._entry.game, self._actor.at, who=self._entry.side)
        if not questions.confirm(f"Not sent: {describe_unsent(self._entry)}. Send it now?"):
            return False
        self._submit(no_change)
        return True

    def _submit(self, change: Change, subject: str = "", seen: Document | None = None) -> None:
        file, sending = self._entry.file, self._sync.options
        submit_by_usual_route(file, change, self._actor, sending, seen, subject=subject)

    def _play_turn(self) -> None:
        entry = self._entry
        document = load_game(entry.file, self._actor.at).require_document()
        game = document.game
        self._show_game_and_message(game)
        try:
            prompt.show_notes(Notebook(self._home).read(game, entry.file).notes, game.position)
        except CorrError as error:
            output.report_failure(error)
        if self._is_invitation:
            output.echo(f"{self._opponent} invites you. To accept, play a turn. Or type decline.")

        move_prompt = MovePrompt(game, entry.file, self._actor, is_invitation=self._is_invitation)
        try:
            change = move_prompt.ask()
        except DeclineError:
            self._decline_invitation()
            return
        except SkipError:
            if move_prompt.comment:
                self._offer_to_say(move_prompt.comment)
            raise
        self._submit(change, seen=document)
        move_prompt.save_conditional_lines(entry.file)

    def _show_end(self) -> None:
        game = self._entry.game
        if self.notices.has(Topic.END_UNSEEN):
            self._show_game_and_message(game)
            self.notices.remove(Topic.END_UNSEEN)
        if self.notices.has(Topic.FINAL_BOARD_DUE):
            help_text = "They replied without corr, so they have not seen the result."
            if questions.confirm(f"Send {self._opponent} the final board?", help_text):
                self._send_board(game)
            self.notices.remove(Topic.FINAL_BOARD_DUE)

    def _ask_about_invitation(self) -> None:
        self._show_game_and_message(self._entry.game)
        choices = {"accept": "keeps the game", "decline": "tells them, and puts the game away"}
        if questions.choose_word(f"{self._opponent} invites you.", choices) == "accept":
            Notices(self._journal, self._entry.game.first_turns(0)).remove(Topic.INVITATION)
            output.echo(f"Accepted. {self._opponent} moves first.")
        else:
            self._decline_invitation()

    def _decline_invitation(self) -> None:
        entry = self._entry
        decline = partial(add_comment, words=notices.DECLINE_COMMENT, side=entry.side)
        # The mail goes first. If it fails, the invitation is still open.
        self._send_board(decline(entry.game), sentence("invitation_declined"))
        save_change(self._home, entry.file, decline, self._actor.at)
        output.echo(f"Declined. The game is put away as {notices.put_away(entry.file)}.")

    def _offer_to_put_away(self) -> bool:
        """Say that the invitation was declined, and return whether the game is put away."""
        question = f"{self._opponent} has declined your invitation. Put the game away?"
        if questions.confirm(question, "Yes renames its file, so that it is no longer listed."):
            output.echo(f"It is put away as {notices.put_away(self._entry.file)}.")
            return True
        self.notices.add(Topic.DECLINE_SEEN)
        self.notices.remove(Topic.MESSAGE_UNSEEN)
        return False

    def _ask_about_overdue(self, overdue: Overdue) -> None:
        entry = self._entry
        sending = self._sync.options
        output.echo(describe_overdue(overdue))
        self._show_last_words()
        self.notices.remove(Topic.MESSAGE_UNSEEN)
        if not self._sync.has_read_everything:
            output.echo("Your mail could not all be read, so their move may be in it.")
        choices = {"say": "sends them a message"}
        if not is_directed(entry.game):
            choices["pause"] = "gives them more time"
        if goes_by_mail(entry.delivery, sending, entry.game, entry.side):
            choices["remind"] = "mails them the board again"
        choices["claim"] = "ends the game, as your win on time"
        choice = questions.choose_word("What now?", choices)
        if choice == "say":
            self._ask_for_message("Your message (Enter for none): ")
        elif choice == "pause":
            until = questions.ask_for_end_of_pause(self._actor.at, "A pause cannot be taken back.")
            submit_pause(entry.file, entry.game, until, self._actor, sending)
        elif choice == "remind":
            self._send_board(entry.game, sentence("overdue"), is_automatic=True)
            self.notices.add(Topic.REMINDED, self._actor.at)
        elif questions.confirm("Claim the win on time?", "Yes ends the game."):
            claim = partial(notices.claim_win_on_time, file=entry.file, home=self._home, notes=())
            self._submit(partial(claim, actor=self._actor))
