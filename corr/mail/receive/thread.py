"""All the mails about one game: their order, and which of them the game has moved past."""

from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from typing import Final

from corr.exchange.reconcile import common_turns, same_play
from corr.mail.mime.autoreply import Bounce
from corr.mail.receive.extract import Incoming, Receiver
from corr.mail.receive.outcomes import (
    Applied,
    Asked,
    Automatic,
    EarlierWords,
    OldNews,
    Outcome,
    Receipt,
    Refused,
    Unvouched,
    Words,
)
from corr.mail.reply.parser import says_something
from corr.model import players
from corr.model.game import Game
from corr.model.players import Who
from corr.model.transcript import fingerprints
from corr_pgx.dates import read_time
from corr_pgx.model import OTHER, Side

_LONG_AGO: Final = datetime.min.replace(tzinfo=UTC)


class Thread:
    """`mails` is in the order of the game, whatever order they came in."""

    def __init__(self, mails: Iterable[Incoming], ours: Game | None) -> None:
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

    def is_overtaken(self, incoming: Incoming) -> bool:
        """Whether both players went on without its last turn, which was therefore taken back."""
        if (game := incoming.game) is None:
            return False
        longest = next(other.game for other in reversed(self.mails) if other.game)
        went_on = len(longest.turns) > len(game.turns) and longest.identity == game.identity
        has_acted_since = not game.ending or any(
            act.side == game.ending.side for act in longest.acts[len(game.turns) - 1 :]
        )
        return went_on and has_acted_since and common_turns(game, longest) == len(game.turns) - 1

    def is_moved_past(self, incoming: Incoming, later: Sequence[Incoming]) -> bool:
        """Whether our game, or one of the `later` mails, has made this one out of date."""
        ours = self._ours
        assert ours
        if self._turns(incoming) != len(ours.turns):
            return self._turns(incoming) < len(ours.turns)
        if self._answers(incoming) is not None:
            # We hold their turn. Only a different one, sent after it, is worth reporting.
            date, stamp = incoming.mail.date or _LONG_AGO, ours.last_stamp or _LONG_AGO
            return date < stamp or (date == stamp and bool(later))
        game = incoming.game
        if game is None or (game.last_stamp or _LONG_AGO) < (ours.last_stamp or _LONG_AGO):
            return True
        return any(other.game and same_play(other.game, ours) for other in later)

    def has_open_ending(
        self, incoming: Incoming, sender: Side | None, *, is_in_words: bool
    ) -> bool:
        """Whether a mail has an ending that we lack, and whose player has not acted since."""
        ours, game, copy = self._ours, incoming.game, incoming.copy
        assert ours
        if game and game.ending and not is_in_words:
            if same_play(ours, game):
                return False
            player, at, count = game.ending.side, game.ending.at, len(game.turns)
        elif is_in_words or (copy and not game and copy.verdict.reading.record.end_note):
            player, at, count = sender, incoming.mail.date, self._turns(incoming) - 1
        else:
            return False
        since = (act for act in ours.acts[count:] if player and act.side == player)
        return all(act.at and at and act.at < at for act in since)

    def is_since_our_last_act(self, incoming: Incoming, side: Side | None) -> bool:
        """By the position that it answers, or by its date. Without a side, since anyone's."""
        ours, date = self._ours, incoming.mail.date
        assert ours
        count = ours.acts_until_last_of(side)
        stamp = ours.acts[count - 1].at if count else None
        if incoming.fingerprint or incoming.copy:
            return (
                count == 0 or self._turns(incoming) > count or bool(date and stamp and date > stamp)
            )
        stamp = stamp or start_of(ours)
        return (
            bool(date and stamp and date >= stamp)
            if incoming.is_guess or (date and stamp)
            else True
        )

    def _answers(self, incoming: Incoming) -> int | None:
        """After how many of our turns came the mail that this one quotes."""
        return self._turns_at.get(incoming.fingerprint) if incoming.is_reply else None

    def _turns(self, incoming: Incoming) -> int:
        """How many turns the game has, according to this mail."""
        answers = self._answers(incoming)
        if incoming.game:
            return max(len(incoming.game.turns), 0 if answers is None else answers + 1)
        if answers is not None:
            return answers + 1
        if incoming.is_reply and incoming.fingerprint in self._ahead:
            return self._ahead.index(incoming.fingerprint) + 1
        return len(incoming.copy.verdict.positions) if incoming.copy else len(self._turns_at)

    def _order(self, incoming: Incoming) -> tuple[int, bool, datetime, datetime]:
        game = incoming.game
        stamp = game.last_stamp if game and self._answers(incoming) is None else None
        has_ending = bool(game and game.ending)
        return (
            self._turns(incoming),
            has_ending,
            stamp or _LONG_AGO,
            incoming.mail.date or _LONG_AGO,
        )


def start_of(game: Game) -> datetime | None:
    return game.identity.start or read_time(game.tags.get("Date", "").replace(".", "-"))


def may_be_ours(incoming: Incoming, who: Who | None) -> bool:
    """Whether a mail about a game that we lack could be meant for us."""
    if incoming.mail.bounce or incoming.mail.is_automatic:
        return False
    if incoming.copy is None:
        return bool(incoming.fingerprint)
    tags = incoming.copy.verdict.tags
    return "Id" in tags and not (who and incoming.game and not players.sides_in(tags, who))


def still_news(
    receipt: Receipt, later: list[Incoming], thread: Thread, receiver: Receiver
) -> Outcome | None:
    """What is left to say of a mail in a mailbox that changed nothing."""
    incoming, outcome, ours = receipt.incoming, receipt.outcome, receipt.ours
    if ours is None or isinstance(outcome, Asked | Unvouched):
        return outcome
    if isinstance(outcome, Refused) and not thread.is_moved_past(incoming, later):
        return outcome
    side = players.only_side(ours.tags, receiver.who)
    is_in_words = isinstance(outcome, Refused) and outcome.is_ending
    if isinstance(outcome, Applied) and outcome.from_words and outcome.joined.notices:
        is_in_words = ours.is_over  # Their ending crossed ours, and ours stands.
    if isinstance(outcome, Applied | Refused) and thread.has_open_ending(
        incoming, side and OTHER[side], is_in_words=is_in_words
    ):
        return outcome
    is_recent = thread.is_since_our_last_act(incoming, side)
    if receiver.is_unattended:  # It sees each mail once, so it shows each.
        start, date = start_of(ours), receipt.mail.date
        is_recent |= not incoming.is_guess or bool(start and date and date >= start)
    if isinstance(outcome, Bounce | Automatic):
        return outcome if is_recent else None
    if isinstance(outcome, Applied | Refused):
        words = (
            outcome.other_words
            if isinstance(outcome, Refused) and not receiver.is_unattended
            else outcome.words
        )
        outcome = Words(words) if says_something(words, ours, receipt.mail) else OldNews()
    if not isinstance(outcome, Words):
        return None
    if is_recent:
        return outcome
    return EarlierWords() if outcome.words and not incoming.is_guess else None
