"""Tell a peer why their move was not played.

Two programs that answer each other must come to a stop. So no automatic mail, bounce, stranger or
mail in Junk is answered, no message is answered twice, and one position gets only a few answers.
"""

from collections.abc import Sequence
from typing import Final

from corr.errors import InvalidError
from corr.exchange.journal import Journal
from corr.exchange.outbox import Letter, Outbox
from corr.exchange.outcomes import Ask, Consent, Receipt, Refuse, Role
from corr.exchange.reconcile import ConflictError
from corr.exchange.timing import LateMoveError, TimeClaimError
from corr.mail import headers
from corr.mail.layout import sentence
from corr.mail.proposals import Proposal
from corr.mail.reply.patterns import find_actions
from corr.model.fingerprints import fingerprint, hash_parts, move_keys
from corr.model.game import Game

_MAX_ANSWERS: Final = 3
_HANDLED: Final = "handled"


def write_answer(letter: Letter, receipt: Receipt) -> Letter | None:
    """Return a game's letter as the answer to an illegal or unclear move, if the reply was one."""
    mail = receipt.mail
    game = receipt.game
    role = receipt.peer.role
    is_doubted = (mail.is_junk and role is not Role.OUR_PLAYER) or not receipt.is_from_peer
    if mail.is_automatic or mail.bounce or is_doubted:
        return None
    if role not in (Role.OPPONENT, Role.OUR_PLAYER) or receipt.proposal.is_matched_by_sender:
        return None
    if game is None or not game.is_turn_of(receipt.peer.side) or receipt.is_local_failure:
        return None
    reason, readings = _explain(receipt, game)
    if not reason:
        return None
    obstacle = receipt.outcome.obstacle if isinstance(receipt.outcome, Ask) else ""
    return letter._replace(
        news=sentence("not_played"),
        paragraphs=(reason, sentence("obstacle", obstacle)) if obstacle else (reason,),
        offered=readings[0] if len(readings) == 1 else "",
        is_automatic=True,
        answers=headers.plain_id(mail.message_id),
        position=move_keys(game)[-1],
    )


def _explain(receipt: Receipt, game: Game) -> tuple[str, Sequence[str]]:
    """Return why a move in the present position was not played, and the whole turns it may mean."""
    proposal = receipt.proposal
    is_current = proposal.fingerprint == fingerprint(game)
    copy = proposal.copy
    is_next_turn_invalid = (
        copy and not proposal.game and tuple(copy.verdict.positions) == game.positions
    )
    match receipt.outcome:
        case Ask(Consent.READING, readings=readings) if is_current or not proposal.fingerprint:
            return sentence("unclear_move", readings), readings
        case Refuse(ConflictError() | TimeClaimError() | LateMoveError()):
            return "", ()  # These are disputes, which only a person can settle.
        case Refuse(error, text) if is_current or is_next_turn_invalid:
            if not isinstance(error, InvalidError):
                return sentence("illegal_move", str(error).rstrip("."), []), ()
            actions = [str(each.action) for each in error.data.get("suggestions", ())]
            # A suggestion is for one action, and so a whole turn only if the reply has no other.
            is_whole = len(find_actions("\n".join(text))) == 1 and not proposal.has_attached_copy
            reason = sentence("illegal_move", error.problems[0].message.rstrip("."), actions)
            return reason, actions if is_whole else ()
    return "", ()


def add_answer(outbox: Outbox, receipt: Receipt, letter: Letter) -> bool:
    """Add an answer to the outbox, within the limits. Return whether the sender has one."""
    journal = outbox.journal
    assert receipt.game
    name = hash_proposal(receipt.proposal)
    cause = f"{letter.reader} {fingerprint(receipt.game)}"
    if was_handled(journal, letter.game, name):
        return True
    if not may_cause_mail(journal, letter.game, cause):
        return False
    with journal.transaction():
        record_handled(journal, letter.game, name, cause)
        outbox.add(f"answer {name}", letter)
    return True


def hash_proposal(proposal: Proposal) -> str:
    """Return a name for one game's part of a message, which a second delivery has too."""
    mail = proposal.mail
    return hash_parts(proposal.label, mail.sender, mail.message_id or mail.raw.hash or mail.text)


def was_handled(journal: Journal, subject: str, name: str) -> bool:
    return journal.find_notice(subject, _HANDLED, name) is not None


def record_handled(journal: Journal, subject: str, name: str, cause: str = "") -> None:
    """Record that something is dealt with, and against which limit its mail counts, if any."""
    journal.set_notice(subject, _HANDLED, name, cause)


def may_cause_mail(journal: Journal, subject: str, cause: str) -> bool:
    return journal.count_notices(subject, _HANDLED, cause) < _MAX_ANSWERS
