"""All the mails about one game: their order, and which of them the game has moved past."""

from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from typing import Final

from corr.exchange.reconcile import count_common_turns, has_same_moves
from corr.mail.mime.autoreply import Bounce
from corr.mail.receive.extract import GameMessage, ReceiveOptions
from corr.mail.receive.outcomes import (
    Ambiguous,
    Applied,
    AutoReply,
    MailResult,
    NothingNew,
    OldMessage,
    Outcome,
    Refused,
    TextOnly,
    UnknownSender,
)
from corr.mail.reply.parser import is_more_than_greeting
from corr.model import players
from corr.model.fingerprints import fingerprints
from corr.model.game import Game
from corr.model.players import PlayerRef
from corr_pgx.dates import parse_time
from corr_pgx.model import OTHER_SIDE, Side

_LONG_AGO: Final = datetime.min.replace(tzinfo=UTC)


class Thread:
    """`mails` is in the order of the game, whatever order they came in."""

    def __init__(self, mails: Iterable[GameMessage], ours: Game | None) -> None:
        prints = fingerprints(ours) if ours else []
        self._ours = ours
        self._turns_at = {fingerprint: count for count, fingerprint in enumerate(prints)}
        mails = list(mails)
        self._ahead: list[str] = []
        # An onlooker may get a reply together with the mail that it answers.
        if any(mail.is_reply and not mail.game and self._answers(mail) is None for mail in mails):
            games = (mail.game for mail in mails if mail.game)
            longest = max(games, key=lambda game: len(game.turns), default=None)
            self._ahead = fingerprints(longest) if longest else []
        self.mails = sorted(mails, key=self._order)

    def was_taken_back(self, incoming: GameMessage) -> bool:
        """Whether both players went on without its last turn, which was therefore taken back."""
        if (game := incoming.game) is None:
            return False
        longest = next(other.game for other in reversed(self.mails) if other.game)
        went_on = len(longest.turns) > len(game.turns) and longest.identity == game.identity
        has_acted_since = not game.ending or any(
            act.side == game.ending.side for act in longest.moves[len(game.turns) - 1 :]
        )
        return (
            went_on and has_acted_since and count_common_turns(game, longest) == len(game.turns) - 1
        )

    def is_outdated(self, incoming: GameMessage, later: Sequence[GameMessage]) -> bool:
        """Whether our game, or one of the `later` mails, has made this one out of date."""
        ours = self._ours
        assert ours
        if self._turns(incoming) != len(ours.turns):
            return self._turns(incoming) < len(ours.turns)
        if self._answers(incoming) is not None:
            # We hold their turn. Only a different one, sent after it, is worth reporting.
            date, stamp = incoming.mail.date or _LONG_AGO, ours.last_timestamp or _LONG_AGO
            return date < stamp or (date == stamp and bool(later))
        game = incoming.game
        if game is None or (game.last_timestamp or _LONG_AGO) < (ours.last_timestamp or _LONG_AGO):
            return True
        return any(other.game and has_same_moves(other.game, ours) for other in later)

    def has_unrecorded_ending(
        self, incoming: GameMessage, sender: Side | None, *, is_plain_reply: bool
    ) -> bool:
        """Whether a mail has an ending that we lack, and whose player has not acted since."""
        ours, game, copy = self._ours, incoming.game, incoming.copy
        assert ours
        if game and game.ending and not is_plain_reply:
            if has_same_moves(ours, game):
                return False
            player, at, count = game.ending.side, game.ending.at, len(game.turns)
        elif is_plain_reply or (copy and not game and copy.verdict.parsed.record.end_note):
            player, at, count = sender, incoming.mail.date, self._turns(incoming) - 1
        else:
            return False
        since = (act for act in ours.moves[count:] if player and act.side == player)
        return all(act.at and at and act.at < at for act in since)

    def is_after_our_last_move(self, incoming: GameMessage, side: Side | None) -> bool:
        """By the position that it answers, or by its date. Without a side, since anyone's."""
        ours, date = self._ours, incoming.mail.date
        assert ours
        count = ours.count_moves_through_last_by(side)
        stamp = ours.moves[count - 1].at if count else None
        if incoming.fingerprint or incoming.copy:
            return (
                count == 0 or self._turns(incoming) > count or bool(date and stamp and date > stamp)
            )
        stamp = stamp or game_start_time(ours)
        return (
            bool(date and stamp and date >= stamp)
            if incoming.is_matched_by_sender or (date and stamp)
            else True
        )

    def _answers(self, incoming: GameMessage) -> int | None:
        """After how many of our turns came the mail that this one quotes."""
        return self._turns_at.get(incoming.fingerprint) if incoming.is_reply else None

    def _turns(self, incoming: GameMessage) -> int:
        """How many turns the game has, according to this mail."""
        answers = self._answers(incoming)
        if incoming.game:
            return max(len(incoming.game.turns), 0 if answers is None else answers + 1)
        if answers is not None:
            return answers + 1
        if incoming.is_reply and incoming.fingerprint in self._ahead:
            return self._ahead.index(incoming.fingerprint) + 1
        return len(incoming.copy.verdict.positions) if incoming.copy else len(self._turns_at)

    def _order(self, incoming: GameMessage) -> tuple[int, bool, datetime, datetime]:
        game = incoming.game
        stamp = game.last_timestamp if game and self._answers(incoming) is None else None
        has_ending = bool(game and game.ending)
        return (
            self._turns(incoming),
            has_ending,
            stamp or _LONG_AGO,
            incoming.mail.date or _LONG_AGO,
        )


def game_start_time(game: Game) -> datetime | None:
    return game.identity.start or parse_time(game.tags.get("Date", "").replace(".", "-"))


def may_be_ours(incoming: GameMessage, who: PlayerRef | None) -> bool:
    """Whether a mail about a game that we lack could be meant for us."""
    if incoming.mail.bounce or incoming.mail.is_automatic:
        return False
    if incoming.copy is None:
        return bool(incoming.fingerprint)
    tags = incoming.copy.verdict.tags
    return "Id" in tags and not (
        who and incoming.game and not players.matching_sides_in_tags(tags, who)
    )


def outcome_to_report(
    receipt: MailResult, later: list[GameMessage], thread: Thread, receiver: ReceiveOptions
) -> Outcome | None:
    """What is left to say of a mail in a mailbox that changed nothing."""
    incoming, outcome, ours = receipt.message, receipt.outcome, receipt.ours
    if ours is None or isinstance(outcome, Ambiguous | UnknownSender):
        return outcome
    if isinstance(outcome, Refused) and not thread.is_outdated(incoming, later):
        return outcome
    side = players.find_unique_side(ours.tags, receiver.who)
    is_in_words = isinstance(outcome, Refused) and outcome.is_ending
    if isinstance(outcome, Applied) and outcome.is_plain_reply and outcome.merged.notices:
        is_in_words = ours.is_over  # Their ending crossed ours, and ours stands.
    if isinstance(outcome, Applied | Refused) and thread.has_unrecorded_ending(
        incoming, side and OTHER_SIDE[side], is_plain_reply=is_in_words
    ):
        return outcome
    is_recent = thread.is_after_our_last_move(incoming, side)
    if receiver.is_unattended:  # It sees each mail once, so it shows each.
        start, date = game_start_time(ours), receipt.mail.date
        is_recent |= not incoming.is_matched_by_sender or bool(start and date and date >= start)
    if isinstance(outcome, Bounce | AutoReply):
        return outcome if is_recent else None
    if isinstance(outcome, Applied | Refused):
        words = (
            outcome.text_without_move
            if isinstance(outcome, Refused) and not receiver.is_unattended
            else outcome.text
        )
        outcome = (
            TextOnly(words) if is_more_than_greeting(words, ours, receipt.mail) else NothingNew()
        )
    if not isinstance(outcome, TextOnly):
        return None
    if is_recent:
        return outcome
    return OldMessage() if outcome.text and not incoming.is_matched_by_sender else None
