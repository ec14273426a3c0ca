"""Give every mail from a person an effect: it is played, answered, or put before the director.

None of a player's text is put in the record, which may be published. Every answer goes to the
player's own address, wherever their mail came from.
"""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Final

from corr.errors import CorrError
from corr.exchange import answers, peers
from corr.exchange.journal import Reason
from corr.exchange.outbox import Letter
from corr.exchange.outcomes import (
    Ask,
    ClaimRequestError,
    GameOverError,
    Ignore,
    MissingKeyError,
    OverlookedMoveError,
    Receipt,
    Refuse,
    Take,
)
from corr.exchange.reconcile import has_same_moves
from corr.exchange.recording import record_news
from corr.mail import headers
from corr.mail.board_link import remove_links
from corr.mail.layout import sentence
from corr.mail.reply import patterns
from corr.mail.reply.parser import SAY, Said
from corr.model import clocks
from corr.model.comments import find_new_comments, list_comments
from corr.model.fingerprints import fingerprint, hash_parts, safe_id
from corr.model.game import Game, Player
from corr.model.localtime import format_local
from corr.model.players import is_same_mailbox
from corr.referee import recovery
from corr.referee.event import Event, Text
from corr.referee.post import Post
from corr.render.text import describe_ending
from corr.rules.catalog import RULES
from corr.storage.read import load_game
from corr_pgx.dates import format_time
from corr_pgx.model import OTHER_SIDE, SIDES, Side

_MAX_RELAYED_LENGTH: Final = 2000
_COLON: Final = re.compile("[:\uff1a]")  # It ends "Re:" in every language.
_STRANGER: Final = Player()


def find_event(events: list[Event], receipt: Receipt) -> Event | None:
    """Return the tournament that a message is for: by its game, its key, its name or its sender."""
    mail = receipt.mail
    if label := receipt.proposal.label:
        return next((event for event in events if label in event.pairings), None)
    if not receipt.proposal.is_matched_by_sender:
        return None
    events = sorted(events, key=lambda event: not event.is_running)
    candidates = [
        *(event for event in events if event.find_keyholder(mail)),
        *(event for event in events if headers.names_event(mail.subject, event.name)),
        *(event for event in events if event.identify(mail)),
    ]
    return next(iter(candidates), None)


def respond(post: Post, receipt: Receipt) -> bool:
    """Act on a message that is decided. Return whether an answer has settled it."""
    mail = receipt.mail
    with post.event.journal.transaction():
        if mail.bounce:
            recovery.record_bounce(post.event, receipt)
        elif not (mail.is_autoreply or mail.parse_error or receipt.is_local_failure):
            return _Response(post, receipt).run()
    return False


def dismiss(post: Post, receipt: Receipt) -> None:
    """Tell a player that the director has not allowed their move, and correct their copy."""
    _Response(post, receipt).dismiss()


def _split_lines(paragraphs: Iterable[str]) -> list[str]:
    return [line for paragraph in paragraphs for line in paragraph.split("\n")]


class _Response:
    def __init__(self, post: Post, receipt: Receipt) -> None:
        self._post = post
        self._event = event = post.event
        self._journal = event.journal
        self._receipt = receipt
        self._mail = mail = receipt.mail
        self._label = receipt.proposal.label
        self._name = answers.hash_proposal(receipt.proposal)
        self._arrival = mail.arrival_by(receipt.now)
        self._player = event.identify(mail) or _STRANGER
        self._is_from_player = is_same_mailbox(self._player.address, mail.sender)
        self._is_proven = receipt.is_from_peer and not receipt.peer.needs_key
        self._copy = receipt.proposal.game if receipt.proposal.has_attached_copy else None
        pairing = event.pairings.get(self._label)
        self._side = pairing.side_of(self._player.name) if pairing else None

    def run(self) -> bool:
        receipt = self._receipt
        token = self._event.token
        if self._player is _STRANGER:
            if receipt.changed:  # A signature has proved it.
                self._record_move()
            if not receipt.reason:
                self._keep_for_director(self._list_lines(), is_waiting=False)
            return False
        has_bounced = any(peer.bounced for peer in self._event.list_peers(self._player))
        # Each new try starts their clocks again, so there are only a few.
        if self._is_from_player and has_bounced and self._take_allowance("retry"):
            recovery.forget_bounces(self._event, self._player, self._arrival)
        if receipt.reason:
            self._journal.set_notice(token, "writer", self._mail.raw.hash, self._player.name)

        is_played = answers.was_handled(self._journal, token, f"{self._name} played")
        if is_played and isinstance(receipt.outcome, Ignore):
            return False  # It has been delivered twice.

        lines = self._list_lines()
        if self._is_from_player:
            commands = dict.fromkeys(filter(None, map(patterns.find_command, lines)))
            answered = [each for each in commands if self._send(each, self._answer_command(each))]
            lines = [line for line in lines if patterns.find_command(line) not in answered]
        if not receipt.changed:
            return self._respond_without_move(lines)
        self._record_move()
        self._keep_for_director(lines, is_waiting=False)
        answers.record_handled(self._journal, token, f"{self._name} played")
        return False

    def dismiss(self) -> None:
        game = self._receipt.before
        if not (game and self._side and self._side == self._receipt.peer.side):
            return
        if self._is_proven and self._receipt.proposal.has_attached_copy:
            had = "0" * 16  # No game has this fingerprint, so they are owed a correction.
            if self._copy and fingerprint(self._copy) != fingerprint(game):
                had = fingerprint(self._copy)
            peer = peers.find_peer(self._journal, game, self._side)
            self._journal.save_peer(peer._replace(fingerprint=had))
        else:
            self._send("dismissed", self._write_note("not_allowed"), is_move=True)

    def _respond_without_move(self, lines: list[str]) -> bool:
        receipt = self._receipt
        letters = self._explain(lines) if self._is_from_player else []
        others = [line for line in lines if not patterns.is_attempted_move(line)]
        has_message = self._is_worth_showing(others)
        if has_message:
            waits = sentence("waits")
            letters = [each._replace(paragraphs=(*each.paragraphs, waits)) for each in letters]
        if letters and (self._has_moved_since() or self._send("move", letters, is_move=True)):
            if has_message:
                self._keep_for_director(lines, is_waiting=True)
            return True
        if receipt.reason is Reason.REQUEST:
            self._send("note", self._write_note("claim_checked"))
        elif receipt.reason:
            if receipt.peer.has_key or not self._mail.is_junk:
                self._send("note", self._write_note("waits"))
            # If only a word such as "resign" makes it look like a move, it may be a request.
            has_readings = isinstance(receipt.outcome, Ask) and receipt.outcome.readings
            if has_readings and has_message and not patterns.find_points("\n".join(lines)):
                self._keep_for_director(lines, is_waiting=True)
        else:
            if letters and not self._is_worth_showing(lines):
                lines = ["(one more move that is not played, and is no longer answered)"]
            if self._keep_for_director(lines, is_waiting=True) and not self._may_be_private():
                self._send("note", self._write_note("waits"))
        return False

    def _has_moved_since(self) -> bool:
        game = self._receipt.game
        times = [turn.at for turn in game.turns if turn.side == self._side] if game else []
        return any(time and time > self._arrival for time in times)

    def _record_move(self) -> None:
        receipt = self._receipt
        assert receipt.before
        assert receipt.game
        for side in SIDES:
            if side == receipt.peer.side:
                self._journal.remove_notice(self._label, "corrected", side)
            elif self._event.is_director(self._event.player(self._label, side)):
                hold = "words" if receipt.outcome.text else ""
                record_news(self._journal, receipt.before, receipt.game, side, hold)

    # For the opponent

    def _list_lines(self) -> list[str]:
        """Pass on what is meant for the opponent, if it may be, and return the other lines."""
        receipt = self._receipt
        mail = self._mail
        paragraphs = list(receipt.outcome.text)
        is_own_word = self._is_from_player and mail.stated_sender in ("", mail.sender)
        may_relay = is_own_word and (receipt.changed or self._is_proven)
        if may_relay and receipt.game and receipt.peer.side:
            paragraphs = [each for each in paragraphs if not isinstance(each, Said)]
            paragraphs += self._relay(receipt.game, receipt.peer.side)
        if self._is_subject_a_message():
            paragraphs.insert(0, mail.subject)
        return _split_lines(paragraphs)

    def _is_subject_a_message(self) -> bool:
        """A reply's subject is ours, unless it has lost its "Re:" and the text says nothing."""
        receipt = self._receipt
        subject = self._mail.subject
        if subject.casefold() in ("", self._event.name.casefold()):
            return False
        if not (self._label or self._mail.in_reply_to or self._mail.keys):
            return True
        if self._copy or not isinstance(receipt.outcome, Ignore) or _COLON.search(subject):
            return False
        return not self._is_worth_showing(_split_lines(receipt.outcome.text))

    def _relay(self, game: Game, side: Side) -> Iterator[str]:
        """Pass on `say:` and new comments, and yield any that is past a limit."""
        label = self._label
        # Text that comes with a move goes in that move's mail, and so causes none of its own.
        cause = "" if self._receipt.changed else f"{side} {fingerprint(game)}"
        may_relay = not cause or answers.may_cause_mail(self._journal, label, cause)
        for name, words in self._list_words_for_opponent(game, side):
            if answers.was_handled(self._journal, label, name):
                continue
            if may_relay and len(words) <= _MAX_RELAYED_LENGTH:
                without_keys = headers.remove_keys(remove_links(words))
                stored = [self._event.player(label, side).name, without_keys]
                self._journal.set_notice(
                    label, f"relay-{OTHER_SIDE[side]}", name, json.dumps(stored)
                )
            else:
                yield words
            answers.record_handled(self._journal, label, name, cause)
            cause = ""

    def _list_words_for_opponent(self, game: Game, side: Side) -> Iterator[tuple[str, str]]:
        """Yield a name and a text for each comment that only their copy has, and for `say:`."""
        outcome = self._receipt.outcome
        if self._copy and isinstance(outcome, Take | Ignore):
            recorded = {found.comment.text for found in list_comments(game)}
            for comment, author, move_index in list_comments(self._copy):
                text = comment.text
                is_in_variation = move_index < 0
                if text and text not in recorded and author in (side, None) and not is_in_variation:
                    yield hash_parts(self._label, side, str(move_index), text), text
        said = [SAY.sub("", each, 1) for each in outcome.text if isinstance(each, Said)]
        if words := "\n".join(said).strip():
            yield f"{self._name} said", words

    # For the director

    def _keep_for_director(self, lines: list[str], *, is_waiting: bool) -> bool:
        """Keep a text that is more than a courtesy, and return whether it is new to her."""
        event = self._event
        if not self._is_worth_showing(lines) or event.has_had_text(self._name):
            return False
        text = Text(
            self._label,
            self._describe_writer(),
            "\n".join(lines),
            player=self._player.name,
            waits_since=format_time(self._arrival) if is_waiting else "",
            may_be_private=self._may_be_private(),
        )
        # A repeat is kept for the time at which it came.
        is_repeat = any(map(text.is_same_as, event.list_texts().values()))
        event.save_text(self._name, text._replace(is_reported=is_repeat))
        return not is_repeat

    def _is_worth_showing(self, lines: list[str]) -> bool:
        names = [self._mail.sender_name, *(each.name for each in self._event.tournament.players)]
        return any(
            SAY.match(line) or not patterns.is_greeting_or_signoff(line, names) for line in lines
        )

    def _may_be_private(self) -> bool:
        """Return whether a mail may be for the director as a friend, and not about the event."""
        if self._label or self._event.find_keyholder(self._mail):
            return False
        text = "\n".join([self._mail.subject, *self._receipt.outcome.text])
        has_move = any(map(patterns.holds_move, text.split("\n")))
        return not (has_move or headers.names_event(text, self._event.name))

    def _describe_writer(self) -> str:
        mail = self._mail
        writer = self._player.name or mail.sender or "Somebody"
        doubts = []
        if self._player is not _STRANGER and not self._is_from_player:
            doubts.append(f"from {mail.sender}")
        if self._is_from_player and not self._event.find_keyholder(mail):
            doubts.append("by an address that could be forged")
        if mail.is_junk:
            doubts.append("in a mail in Junk")
        return f"{writer}, {', '.join(doubts)}," if doubts else writer

    # For the sender

    def _send(self, kind: str, letters: list[Letter], *, is_move: bool = False) -> bool:
        """Send one answer of a kind to this message. Return whether its sender then has one.

        `is_move` means that it tells them of a move that was not played.
        """
        name = f"{self._name} {kind}"
        if answers.was_handled(self._journal, self._event.token, name):
            return True
        if not self._take_allowance(kind):
            return False
        message_id = headers.plain_id(self._mail.message_id)
        for number, letter in enumerate(letters):
            answer = letter._replace(
                is_automatic=True,
                answers=message_id if letter.game in ("", self._label) else "",
                # A move in one game does not settle a mail about another.
                position=letter.position if self._label in ("", letter.game) else "",
                unplayed_at=format_time(self._arrival) if is_move else "",
            )
            self._post.outbox.add(f"answer {name} {number}", answer)
        return True

    def _take_allowance(self, kind: str) -> bool:
        """Use one of the few answers of a kind that a player gets until their game goes on."""
        token = self._event.token
        game = self._receipt.game
        games = [game] if game else [each for _, each, _ in self._list_games()]
        cause = hash_parts(self._player.name, kind, *map(fingerprint, games))
        if self._mail.is_automatic or not answers.may_cause_mail(self._journal, token, cause):
            return False
        answers.record_handled(self._journal, token, f"{self._name} {kind}", cause)
        return True

    def _answer_command(self, command: str) -> list[Letter]:
        post = self._post
        player = self._player
        if command == "board":
            letters = [post.write_board(*each, "the board") for each in self._list_games()]
        elif command == "standings":
            records = self._event.load_records(self._receipt.now)
            letters = post.write_standings(list(records.values()), [player])
        else:
            rules = RULES[self._event.tournament.pairings[0].identity["Game"].lower()].summary
            subject = sentence(f"{command}_subject")
            return [post.write(player, f"the {command}", subject, command, rules=rules)]
        return letters or self._write_text(sentence("no_games"))

    def _explain(self, lines: list[str]) -> list[Letter]:
        """Return why a move was not played, unless there was none or the director must decide."""
        receipt = self._receipt
        outcome = receipt.outcome
        game = receipt.game
        if isinstance(receipt.error, OverlookedMoveError):
            return []
        if game and self._side and (letter := self._explain_in_game(game, self._side, lines)):
            return [letter]
        is_repeat = isinstance(outcome, Ignore) and outcome.is_repeat
        if is_repeat and game and game.last_actor == self._side and not game.has_ruling:
            is_comment = self._copy and find_new_comments(game, self._copy)
            return [] if is_comment else self._write_text(sentence("already_played"))
        has_move = any(patterns.holds_move(line) for line in lines if not SAY.match(line))
        is_typed = not receipt.proposal.has_attached_copy
        is_stale = is_repeat or (isinstance(outcome, Refuse) and is_typed and game is not None)
        if is_stale or (has_move and isinstance(outcome, Ignore)):
            return self._write_awaited()
        is_empty = isinstance(outcome, Ignore) and is_typed and not outcome.text
        if is_empty and not (self._is_subject_a_message() or self._may_be_private()):
            return self._write_note("no_text")
        return []

    def _explain_in_game(self, game: Game, side: Side, lines: list[str]) -> Letter | None:
        receipt = self._receipt
        outcome = receipt.outcome
        letter = self._post.write_board(receipt.path, game, side, "an answer")
        answer = answers.write_answer(letter, receipt)
        has_say = isinstance(outcome, Ignore) and any(map(SAY.match, lines))
        # An answer may quote the mail, and so would pass on a forger's words.
        is_unproven = receipt.peer.needs_key and (has_say or (answer and not game.is_signed))
        if is_unproven or isinstance(receipt.error, MissingKeyError):
            moves = []
            if isinstance(outcome, Ask) and outcome.preview:
                moves = [turn.actions_text for turn in outcome.preview.turns]
                if outcome.preview.ending:
                    moves.append(describe_ending(outcome.preview.game))
            no_key = sentence("no_key", moves)
            return letter._replace(news=sentence("not_played"), paragraphs=(no_key,))
        if isinstance(receipt.error, GameOverError):
            news, reason = sentence("too_late"), str(receipt.error)
        elif isinstance(receipt.error, ClaimRequestError):
            news, reason = sentence("claim_rejected"), self._find_fault_in_claim(game)
        else:
            return answer
        if not reason:
            return None
        if self._copy:
            self._journal.set_notice(self._label, "corrected", side)
            letter = letter._replace(had=fingerprint(self._copy))
        return letter._replace(news=news, paragraphs=(sentence("reason", reason),))

    def _find_fault_in_claim(self, game: Game) -> str:
        theirs = self._receipt.proposal.game
        if theirs and not has_same_moves(game, theirs.first_turns(len(theirs.turns))):
            if len(game.turns) > len(theirs.turns):
                return "your opponent's move has been recorded"
            return "it is not about the position that the referee has"
        deadline = clocks.deadline(game)
        if deadline and self._arrival <= deadline:
            time = format_local(deadline, self._receipt.now, with_zone=True)
            return f"by the referee's clock your opponent has until {time}"
        return ""

    def _write_awaited(self) -> list[Letter]:
        """Return the board of each game that awaits the player, or else say that none does."""
        news, reason = sentence("not_played"), sentence("no_game_named")
        if self._side:
            opponent = self._event.player(self._label, OTHER_SIDE[self._side])
            reason = sentence("old_position", opponent.name)
        boards = [
            self._post.write_board(file, game, side, "an answer", news, reason)
            for file, game, side in self._list_games()
            if game.is_turn_of(side)
        ]
        return boards or self._write_text(f"{news} {reason} {sentence('none_awaits')}")

    def _write_note(self, name: str) -> list[Letter]:
        """Return one sentence: above the board if the mail's own game awaits the player."""
        file, game, side = self._receipt.path, self._receipt.game, self._side
        if not (game and side and game.is_turn_of(side)):
            return self._write_text(sentence(name))
        news = sentence("not_a_move")
        return [self._post.write_board(file, game, side, "an answer", news, sentence(name))]

    def _write_text(self, text: str) -> list[Letter]:
        subject = sentence("answer_subject")
        return [self._post.write(self._player, "an answer", subject, text=text)]

    def _list_games(self) -> Iterator[tuple[str, Game, Side]]:
        """Yield each of the player's games in play. The schedule reports one that is unreadable."""
        tournament = self._event.tournament
        for pairing in tournament.pairings:
            side = pairing.side_of(self._player.name)
            if side and not tournament.is_annulled(pairing):
                file = self._event.place(safe_id(pairing.id))
                with suppress(CorrError):
                    game = load_game(file, self._receipt.now).require_game()
                    if not game.is_over:
                        yield file, game, side
