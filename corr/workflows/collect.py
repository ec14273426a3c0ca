"""Takes whatever reached a director into the dealt games, and into no others."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, suppress
from dataclasses import replace
from datetime import datetime
from typing import Final

from corr.edit.rewrite import canonical_document
from corr.errors import CorrError, OnError, RefusedError
from corr.home.config import SecretSource
from corr.home.home import Desk
from corr.mail.mime import message
from corr.mail.mime.autoreply import Bounce
from corr.mail.mime.message import Mail
from corr.mail.receive import extract
from corr.mail.receive.decide import decide
from corr.mail.receive.extract import Copy, Incoming, Receiver, by_game, with_text
from corr.mail.receive.outcomes import (
    Applied,
    Automatic,
    EarlierWords,
    OldNews,
    Outcome,
    Receipt,
    Refused,
    words_in,
)
from corr.mail.receive.thread import start_of
from corr.mail.transport.mailbox import RawMail, raw_mails
from corr.model.clocks import Passages
from corr.model.game import Game, Player, player_in
from corr.model.players import address_key, director_of, same_address
from corr.model.transcript import fingerprint, id_label
from corr.storage import read
from corr.storage.index import GameIndex
from corr.tournament import model
from corr.tournament.model import Pairing, Tournament
from corr.verify.checks import verify
from corr.verify.document import Document
from corr.workflows import notify
from corr.workflows.receive import Reception
from corr_pgx import reader
from corr_pgx.model import OTHER, SIDES, Side, Termination
from corr_pgx.source import Source, quoted
from corr_pgx.tokens import KNOWN_TAG


class Collection(Reception):
    """It remembers no mail, so reading the same ones again changes nothing."""

    def __init__(self, games: GameIndex, receiver: Receiver, desk: Desk) -> None:
        super().__init__(games, receiver, desk)
        self._tournament = tournament = model.load(games.folder)
        self._dealt = {id_label(pairing.id): pairing for pairing in tournament.pairings}
        self._replaced = {id_label(pairing.id): pairing for pairing in tournament.replaced}
        self._addresses = {player.name: player.address for player in tournament.players}
        self._players = {address_key(player.address) for player in tournament.players} - {""}
        self.others: set[str] = set()
        """The games in a mailbox that are not this tournament's."""

    def mails_in(self, raw: RawMail) -> list[Mail]:
        return message.parse(raw, self._players)

    def receive(self, mails: Iterable[Mail]) -> Iterator[Receipt]:
        """Scoresheets come last, so that they add to all that the players mailed."""
        sheets: list[tuple[Mail, Source]] = []

        def without_sheets() -> Iterator[Mail]:
            for mail in mails:
                found, is_all = self._sheets_in(mail)
                sheets.extend((mail, sheet) for sheet in found)
                if not is_all:
                    yield mail

        receipts = super().receive(without_sheets())
        yield from (one for one in receipts if one.ours or not isinstance(one.outcome, OldNews))
        for mail, sheet in sheets:
            receipt = self._take_sheet(mail, sheet)
            if receipt and not (mail.in_mailbox and _is_old(receipt)):
                yield receipt

    def parts_of(self, mail: Mail) -> list[Incoming]:
        parts = []
        for part in by_game(mail, self.receiver.now) or self._guesses(mail):
            if mail.is_cover and mail.in_mailbox:
                continue
            if part.copy and part.copy.is_attached and "Id" not in part.copy.verdict.tags:
                part = part._replace(copy=None)  # It is a scoresheet.
            if part.label in self._dealt or part.label in self._replaced or not mail.in_mailbox:
                parts += self._quoted_turn(part) + [part] * bool(part.label)
            elif part.label:
                self.others.add(part.label)
        return parts

    def _guesses(self, mail: Mail) -> list[Incoming]:
        """A player's mail that names no game is shown with one that awaits them."""
        if not (mail.in_mailbox and address_key(mail.sender) in self._players):
            return []
        for label, pairing in self._dealt.items():
            names = (pairing.red, pairing.blue)
            if any(same_address(self._addresses.get(name, ""), mail.sender) for name in names):
                game = self.our_game(label)
                if game and not game.is_over and self._author(mail, game) == game.position.side:
                    return [Incoming(with_text(mail), label, is_guess=True)]
        return []

    def _quoted_turn(self, part: Incoming) -> list[Incoming]:
        """A reply may answer a turn that the director has only from its quote."""
        game, ours = part.game, self.our_game(part.label) if part.is_reply else None
        if not (game and ours and len(game.turns) > len(ours.turns)):
            return []
        wordless = part.mail._replace(text="", subject="", attachments=())
        quote = Incoming(wordless, part.label, part.copy, is_aside=True)
        return [quote] if fingerprint(game) == part.fingerprint else []

    def _decide(
        self, incoming: Incoming, ours: Game | None, receiver: Receiver, passages: Passages
    ) -> Outcome:
        mail = incoming.mail
        if incoming.label not in self._dealt:
            return self._not_dealt(incoming)
        if ours is None:
            return Refused(RefusedError(f"the record of {self._dealt[incoming.label]} is missing"))
        author = self._author(mail, ours)
        is_in_words = incoming.is_reply or incoming.copy is None
        if is_in_words and author and not (incoming.copy and incoming.copy.is_attached):
            return decide(incoming, ours, receiver._replace(who=OTHER[author]), {})
        outcome = decide(incoming, ours, receiver._replace(accept_ruling=mail.is_bare_record), {})
        if isinstance(outcome, Refused) and outcome.error.code == "no-receiver":
            sender = mail.sender or "no address"
            stranger = f"it is a reply in plain words from {sender}, who does not play this game"
            return outcome._replace(error=RefusedError(stranger, code="stranger"))
        if isinstance(outcome, Applied) and mail.sender and not incoming.is_aside:
            return outcome._replace(remarks=(*outcome.remarks, *_doubts(outcome, mail, author)))
        return outcome

    def _not_dealt(self, incoming: Incoming) -> Outcome:
        if pairing := self._replaced.get(incoming.label):
            reason, code = f"it is about {pairing}, which was dealt anew", "replaced"
        else:
            reason, code = f"game {incoming.label} is not one of this tournament", "not-dealt"
        outcome = decide(incoming, None, self.receiver, {})
        if isinstance(outcome, Bounce | Automatic):
            return outcome
        if pairing and incoming.mail.in_mailbox and self._is_before_void(incoming.mail, pairing):
            return EarlierWords() if words_in(outcome) else OldNews()
        return Refused(RefusedError(reason, code=code), words_in(outcome))

    def _is_before_void(self, mail: Mail, pairing: Pairing) -> bool:
        with suppress(CorrError):
            kept = read.load(os.path.join(self.games.folder, pairing.file), self.receiver.now)
            at = kept.require_game().last_stamp
            return bool(mail.date and at and mail.date <= at)
        return False

    def _author(self, mail: Mail, game: Game) -> Side | None:
        """The side that a mail is from. Of two with one address, it is the side on turn."""
        for side in (game.position.side, OTHER[game.position.side]):
            player = game.player(side)
            known = (player.address, self._addresses.get(player.name, ""))
            if any(same_address(mail.sender, address) for address in known if address):
                return side
        return None

    def _note(self, incoming: Incoming, ours: Game | None, after: Game, receiver: Receiver) -> None:
        """An act that its opponent was not sent is for the director to pass on."""
        mail, actor = incoming.mail, after.last_actor
        if not (ours and actor and after.acts != ours.acts and self._author(mail, ours) == actor):
            return
        if not mail.went_to(after.player(OTHER[actor]).address):
            log = notify.load(self.games.folder)
            log.relays[after.identity.id] = fingerprint(after)
            notify.save(self.games.folder, log)

    def _sheets_in(self, mail: Mail) -> tuple[list[Source], bool]:
        """The records with no Id, and whether the mail has nothing else."""
        if mail.bounce or mail.is_automatic or mail.fault:
            return [], False
        may_be_quoted = "fingerprint" in mail.text + mail.html
        records = [
            (source, "Id" in reader.read_tags(source))
            for source, is_attached in extract.sources(with_text(mail) if mail.html else mail)
            if is_attached or not may_be_quoted
        ]
        sheets = [source for source, has_id in records if not has_id]
        return sheets, bool(sheets) and len(sheets) == len(records) and not may_be_quoted

    def _take_sheet(self, mail: Mail, sheet: Source) -> Receipt | None:
        incoming, now = Incoming(mail, ""), self.receiver.now
        try:
            pairing = pairing_for(reader.read_tags(sheet), self._tournament)
            incoming = Incoming(mail, id_label(pairing.id))
            if (ours := self.our_game(incoming.label)) is None:
                raise RefusedError(f"{pairing} has no sound record to fill")
            if mail.in_mailbox and mail.date and mail.date < (start_of(ours) or mail.date):
                return None  # It is from an earlier season.
            director = director_of(ours)
            trusted = (director.address if director else "", self._desk.settings.address)
            is_directors = any(same_address(mail.sender, one) for one in trusted if one)
            if mail.sender and not (is_directors or self._author(mail, ours)):
                raise RefusedError(
                    f"its scoresheet is from {mail.sender}, who does not play {pairing}"
                )
            filled = as_copy_of(ours, sheet, mail.date or now, now)
        except CorrError as error:
            if error.code == "not-dealt" and mail.in_mailbox:
                self.others.add(sheet.text)
                return None
            return Receipt(incoming, Refused(error))
        copy = Copy(verify(filled.source, now), is_attached=True)
        words = with_text(mail).text.replace(sheet.text.strip(), "")
        return self.take(
            incoming._replace(mail=mail._replace(text=words), copy=copy), self.receiver
        )


def _doubts(applied: Applied, mail: Mail, author: Side | None) -> Iterator[str]:
    joined = applied.joined
    if joined.ending and author and joined.ending.side not in (None, author):
        ender = joined.game.name_of(OTHER[author])
        yield f"warning: that ending is {ender}'s act, on the word of {mail.sender} alone."
    elif joined.has_acts and not author:
        yield f"warning: the mail is from {mail.sender}, who does not play this game."


def _is_old(receipt: Receipt) -> bool:
    return isinstance(receipt.outcome, Applied) and not receipt.changed


def inbox(desk: Desk, secret: SecretSource, on_error: OnError) -> Iterator[RawMail]:
    """Every mail of the desk's inbox. What `sync` remembers of it is left alone."""
    place = desk.settings.inbox
    if "://" not in place:
        yield from (raw._replace(in_mailbox=True) for raw in raw_mails(place, on_error))
        return
    from corr.mail.transport import imap
    from corr.mail.transport.server import read_url

    server = read_url(place, "imap")
    with closing(imap.new_mail(server, secret, "", lambda _raw: True)) as batches:
        yield from (raw for batch in batches for raw in batch.mails)


_SETUP: Final = ("Setup", "Monument", "Rogue")
_CLOCK: Final = re.compile(r'(?i)\[(?:TimeControl|Start) +"[^"\n]*"\]')


def pairing_for(tags: Mapping[str, str], tournament: Tournament) -> Pairing:
    """By its round and both its players. Raises `RefusedError`."""
    red, blue = (player_in(tags, side).name for side in SIDES)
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
        raise RefusedError(f"it has no Id, and no game was dealt for {sheet}", code="not-dealt")
    dealt = "; ".join(map(str, between))
    raise RefusedError(f"it has no Id, and is for {sheet}, but what was dealt is {dealt}")


def as_copy_of(ours: Game, sheet: Source, at: datetime, now: datetime) -> Document:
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
        at = max(filter(None, [min(at, now), ours.last_stamp, ours.identity.start]))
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
    tags, first = reader.read_tags(sheet), KNOWN_TAG.search(sheet.text)
    lacking = [] if tags.keys() & set(_SETUP) else [*_SETUP]
    lacking += [] if "Game" in tags else ["Game"]
    added = "".join(f'[{name} "{ours.tags[name]}"] ' for name in lacking if name in ours.tags)
    start = first.start() if first else 0
    return replace(sheet, text=sheet.text[:start] + added + _CLOCK.sub("", sheet.text[start:]))
