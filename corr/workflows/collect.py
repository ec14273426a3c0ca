"""Takes whatever reached a director into the dealt games, and into no others."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, suppress
from dataclasses import replace
from datetime import datetime
from typing import Final

from corr.edit.rewrite import canonical_document
from corr.errors import CorrError, Notice, OnError, RefusedError
from corr.home.config import SecretSource
from corr.home.home import Home
from corr.mail.mime.autoreply import Bounce
from corr.mail.mime.message import Mail, parse_mail
from corr.mail.receive.copies import RecordCopy, find_records
from corr.mail.receive.decide import decide_outcome
from corr.mail.receive.extract import (
    GameMessage,
    extract_game_messages,
    normalise_body,
)
from corr.mail.receive.outcomes import (
    Applied,
    AutoReply,
    MailResult,
    NothingNew,
    OldMessage,
    Outcome,
    ReceiveOptions,
    Refused,
    sender_text,
)
from corr.mail.receive.plain_reply import UnknownSideError
from corr.mail.receive.thread import game_start_time
from corr.mail.transport.mailbox import RawMail, read_mailbox
from corr.model.clocks import DeliveryTimes
from corr.model.fingerprints import fingerprint, safe_id
from corr.model.game import Game, Player, player_from_tags
from corr.model.players import address_key, director_of, is_same_address
from corr.storage.index import GameIndex
from corr.storage.read import load_game
from corr.tournament.mail_log import load_mail_log, save_mail_log
from corr.tournament.model import Pairing, Tournament, load_tournament
from corr.verify.checks import verify
from corr.verify.document import Document
from corr.workflows.receive import MailProcessor
from corr_pgx import reader
from corr_pgx.model import OTHER_SIDE, SIDES, Side, Termination
from corr_pgx.source import Source, quoted
from corr_pgx.tokens import KNOWN_TAG


class NotPairedError(RefusedError):
    """A message or scoresheet is about a game that this tournament never had."""

    code = "not-dealt"


class ReplacedGameError(RefusedError):
    """A message is about a game whose player has been replaced."""

    code = "replaced"


class TournamentCollector(MailProcessor):
    """Takes the mail that reached a director into the tournament's games."""

    def __init__(self, games: GameIndex, receiver: ReceiveOptions, home: Home) -> None:
        super().__init__(games, receiver, home)
        self._tournament = tournament = load_tournament(games.folder)
        self._dealt = {safe_id(pairing.id): pairing for pairing in tournament.pairings}
        self._replaced = {safe_id(pairing.id): pairing for pairing in tournament.replaced}
        self._addresses = {player.name: player.address for player in tournament.players}
        self._players = {address_key(player.address) for player in tournament.players} - {""}
        self.others: set[str] = set()
        """The games in a mailbox that are not this tournament's."""

    def parse(self, raw: RawMail) -> list[Mail]:
        """Parse a message, if it may concern the tournament."""
        return parse_mail(raw, self._players)

    def receive(self, mails: Iterable[Mail]) -> Iterator[MailResult]:
        """Scoresheets come last, so that they add to all that the players mailed."""
        sheets: list[tuple[Mail, Source]] = []

        def without_sheets() -> Iterator[Mail]:
            for mail in mails:
                found, is_all = self._sheets_in(mail)
                sheets.extend((mail, sheet) for sheet in found)
                if not is_all:
                    yield mail

        receipts = super().receive(without_sheets())
        yield from (one for one in receipts if one.ours or not isinstance(one.outcome, NothingNew))
        for mail, sheet in sheets:
            receipt = self._take_sheet(mail, sheet)
            if receipt and not (mail.in_mailbox and _is_old(receipt)):
                yield receipt

    def split_by_game(self, mail: Mail) -> list[GameMessage]:
        """Return a message's part for each game of the tournament."""
        parts = []
        for part in extract_game_messages(mail, self.options.now) or self._guesses(mail):
            if mail.is_digest and mail.in_mailbox:
                continue
            if part.copy and part.copy.is_attached and "Id" not in part.copy.verdict.tags:
                part = part._replace(copy=None)  # It is a scoresheet.
            if part.label in self._dealt or part.label in self._replaced or not mail.in_mailbox:
                parts += self._quoted_turn(part) + [part] * bool(part.label)
            elif part.label:
                self.others.add(part.label)
        return parts

    def _guesses(self, mail: Mail) -> list[GameMessage]:
        """A player's mail that names no game is shown with one that awaits them."""
        if not (mail.in_mailbox and address_key(mail.sender) in self._players):
            return []
        for label, pairing in self._dealt.items():
            names = (pairing.red, pairing.blue)
            if any(is_same_address(self._addresses.get(name, ""), mail.sender) for name in names):
                game = self.load_our_game(label)
                if game and not game.is_over and self._author(mail, game) == game.position.side:
                    return [GameMessage(normalise_body(mail), label, is_matched_by_sender=True)]
        return []

    def _quoted_turn(self, part: GameMessage) -> list[GameMessage]:
        """A reply may answer a turn that the director has only from its quote."""
        game, ours = part.game, self.load_our_game(part.label) if part.is_reply else None
        if not (game and ours and len(game.turns) > len(ours.turns)):
            return []
        wordless = part.mail._replace(text="", subject="", attachments=())
        quote = GameMessage(wordless, part.label, part.copy, is_only_quoted=True)
        return [quote] if fingerprint(game) == part.fingerprint else []

    def _decide(
        self,
        incoming: GameMessage,
        ours: Game | None,
        receiver: ReceiveOptions,
        delivery_times: DeliveryTimes,
    ) -> Outcome:
        mail = incoming.mail
        if incoming.label not in self._dealt:
            return self._not_dealt(incoming)
        if ours is None:
            return Refused(RefusedError(f"the record of {self._dealt[incoming.label]} is missing"))
        author = self._author(mail, ours)
        is_in_words = incoming.is_reply or incoming.copy is None
        if is_in_words and author and not (incoming.copy and incoming.copy.is_attached):
            return decide_outcome(incoming, ours, receiver._replace(who=OTHER_SIDE[author]), {})
        outcome = decide_outcome(
            incoming, ours, receiver._replace(accept_ruling=mail.is_bare_record), {}
        )
        if isinstance(outcome, Refused) and isinstance(outcome.error, UnknownSideError):
            sender = mail.sender or "no address"
            stranger = f"it is a reply in plain words from {sender}, who does not play this game"
            return outcome._replace(error=RefusedError(stranger, code="stranger"))
        if isinstance(outcome, Applied) and mail.sender and not incoming.is_only_quoted:
            return outcome._replace(notices=(*outcome.notices, *_doubts(outcome, mail, author)))
        return outcome

    def _not_dealt(self, incoming: GameMessage) -> Outcome:
        if pairing := self._replaced.get(incoming.label):
            error: RefusedError = ReplacedGameError(f"it is about {pairing}, which was dealt anew")
        else:
            error = NotPairedError(f"game {incoming.label} is not one of this tournament")
        outcome = decide_outcome(incoming, None, self.options, {})
        if isinstance(outcome, Bounce | AutoReply):
            return outcome
        if pairing and incoming.mail.in_mailbox and self._is_before_void(incoming.mail, pairing):
            return OldMessage() if sender_text(outcome) else NothingNew()
        return Refused(error, sender_text(outcome))

    def _is_before_void(self, mail: Mail, pairing: Pairing) -> bool:
        with suppress(CorrError):
            kept = load_game(os.path.join(self.games.folder, pairing.file), self.options.now)
            at = kept.require_game().last_timestamp
            return bool(mail.date and at and mail.date <= at)
        return False

    def _author(self, mail: Mail, game: Game) -> Side | None:
        """The side that a mail is from. Of two with one address, it is the side on turn."""
        for side in (game.position.side, OTHER_SIDE[game.position.side]):
            player = game.player(side)
            known = (player.address, self._addresses.get(player.name, ""))
            if any(is_same_address(mail.sender, address) for address in known if address):
                return side
        return None

    def _note(
        self, incoming: GameMessage, ours: Game | None, after: Game, receiver: ReceiveOptions
    ) -> None:
        """An act that its opponent was not sent is for the director to pass on."""
        mail, actor = incoming.mail, after.last_actor
        if not (ours and actor and after.moves != ours.moves and self._author(mail, ours) == actor):
            return
        if not mail.was_sent_to(after.player(OTHER_SIDE[actor]).address):
            log = load_mail_log(self.games.folder)
            log.relays[after.identity.id] = fingerprint(after)
            save_mail_log(self.games.folder, log)

    def _sheets_in(self, mail: Mail) -> tuple[list[Source], bool]:
        """The records with no Id, and whether the mail has nothing else."""
        if mail.bounce or mail.is_automatic or mail.parse_error:
            return [], False
        may_be_quoted = "fingerprint" in mail.text + mail.html
        records = [
            (source, "Id" in reader.parse_tags(source))
            for source, is_attached in find_records(normalise_body(mail) if mail.html else mail)
            if is_attached or not may_be_quoted
        ]
        sheets = [source for source, has_id in records if not has_id]
        return sheets, bool(sheets) and len(sheets) == len(records) and not may_be_quoted

    def _take_sheet(self, mail: Mail, sheet: Source) -> MailResult | None:
        incoming, now = GameMessage(mail, ""), self.options.now
        try:
            pairing = find_scoresheet_pairing(reader.parse_tags(sheet), self._tournament)
            incoming = GameMessage(mail, safe_id(pairing.id))
            if (ours := self.load_our_game(incoming.label)) is None:
                raise RefusedError(f"{pairing} has no sound record to fill")
            if mail.in_mailbox and mail.date and mail.date < (game_start_time(ours) or mail.date):
                return None  # It is from an earlier season.
            director = director_of(ours)
            trusted = (director.address if director else "", self._home.settings.address)
            is_directors = any(is_same_address(mail.sender, one) for one in trusted if one)
            if mail.sender and not (is_directors or self._author(mail, ours)):
                raise RefusedError(
                    f"its scoresheet is from {mail.sender}, who does not play {pairing}"
                )
            filled = fill_from_scoresheet(ours, sheet, mail.date or now, now)
        except CorrError as error:
            if isinstance(error, NotPairedError) and mail.in_mailbox:
                self.others.add(sheet.text)
                return None
            return MailResult(incoming, Refused(error))
        copy = RecordCopy(verify(filled.source, now), is_attached=True)
        words = normalise_body(mail).text.replace(sheet.text.strip(), "")
        return self.apply(
            incoming._replace(mail=mail._replace(text=words), copy=copy), self.options
        )


def _doubts(applied: Applied, mail: Mail, author: Side | None) -> Iterator[Notice]:
    joined = applied.merged
    if joined.ending and author and joined.ending.side not in (None, author):
        ender = joined.game.name_of(OTHER_SIDE[author])
        yield Notice.warning(f"that ending is {ender}'s act, on the word of {mail.sender} alone.")
    elif joined.has_moves and not author:
        yield Notice.warning(f"the mail is from {mail.sender}, who does not play this game.")


def _is_old(receipt: MailResult) -> bool:
    return isinstance(receipt.outcome, Applied) and not receipt.changed


def read_whole_inbox(home: Home, secret: SecretSource, on_error: OnError) -> Iterator[RawMail]:
    """Every mail of the desk's inbox. What `sync` remembers of it is left alone."""
    place = home.settings.inbox
    if "://" not in place:
        yield from (raw._replace(in_mailbox=True) for raw in read_mailbox(place, on_error))
        return
    from corr.mail.transport import imap
    from corr.mail.transport.server import parse_server_url

    server = parse_server_url(place, "imap")
    with closing(imap.fetch_since_bookmark(server, secret, "", lambda _raw: True)) as batches:
        yield from (raw for batch in batches for raw in batch.mails)


_SETUP: Final = ("Setup", "Monument", "Rogue")
_CLOCK: Final = re.compile(r'(?i)\[(?:TimeControl|Start) +"[^"\n]*"\]')


def find_scoresheet_pairing(tags: Mapping[str, str], tournament: Tournament) -> Pairing:
    """By its round and both its players. Raises `RefusedError`."""
    red, blue = (player_from_tags(tags, side).name for side in SIDES)
    typed = re.fullmatch(r"\s*([0-9]{1,6})(?:\.[0-9]*)?\s*", tags.get("Round", ""))
    between = [
        pairing
        for pairing in tournament.pairings
        if _are(pairing, red, blue) or _are(pairing, blue, red)
    ]
    for pairing in between:
        if typed and pairing.round == int(typed[1]) and _are(pairing, red, blue):
            return pairing
    sheet = f"{quoted(red)} v {quoted(blue)} in round {quoted(tags.get('Round', '?'))}"
    if not between:
        raise NotPairedError(f"it has no Id, and no game was dealt for {sheet}")
    dealt = "; ".join(map(str, between))
    raise RefusedError(f"it has no Id, and is for {sheet}, but what was dealt is {dealt}")


def fill_from_scoresheet(ours: Game, sheet: Source, at: datetime, now: datetime) -> Document:
    """Our game with the sheet's acts. In a timed game, those that are new are stamped `at`."""
    if ours.is_signed:
        raise RefusedError("this game is signed, so a scoresheet cannot fill it")
    typed = verify(_with_terms(sheet, ours), now).require_game()
    if (typed.identity.game, typed.identity.setup) != (ours.identity.game, ours.identity.setup):
        raise RefusedError("its Game or Setup is not the one that was dealt")
    turns, ending = list(typed.turns), typed.ending
    if turns and ending and ending.kind is Termination.AGREEMENT:
        turns[-1] = turns[-1]._replace(offer=True)  # Nobody writes down the offer.
    if ours.identity.time_control:
        at = max(filter(None, [min(at, now), ours.last_timestamp, ours.identity.start]))
        for index, turn in enumerate(turns):
            turns[index] = turn._replace(at=ours.turns[index].at if ours.turns[index:] else at)
        ending = ending and ending._replace(at=at)
    tags = {name: ours.tags[name] for name in ours.tags if name not in ("Result", "Termination")}
    filled = replace(typed, identity=ours.identity, tags=tags, turns=tuple(turns), ending=ending)
    return canonical_document(filled, now, sheet.file)


def _are(pairing: Pairing, red: str, blue: str) -> bool:
    return Player(pairing.red).is_called(red) and Player(pairing.blue).is_called(blue)


def _with_terms(sheet: Source, ours: Game) -> Source:
    """Nobody copies the setup onto a scoresheet, nor the time of each turn. No line moves."""
    tags, first = reader.parse_tags(sheet), KNOWN_TAG.search(sheet.text)
    lacking = [] if tags.keys() & set(_SETUP) else [*_SETUP]
    lacking += [] if "Game" in tags else ["Game"]
    added = "".join(f'[{name} "{ours.tags[name]}"] ' for name in lacking if name in ours.tags)
    start = first.start() if first else 0
    return replace(sheet, text=sheet.text[:start] + added + _CLOCK.sub("", sheet.text[start:]))
