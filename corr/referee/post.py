"""The mail that a tournament's players are owed: boards, welcomes, standings and decisions."""

import json
import os
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from datetime import datetime, timedelta
from functools import partial
from typing import Any

from corr.errors import RefusedError
from corr.exchange import peers
from corr.exchange.journal import PeerState, Topic
from corr.exchange.outbox import Letter, Outbox
from corr.exchange.recording import save_message
from corr.exchange.timing import find_time_claim
from corr.mail import headers
from corr.mail.layout import sentence
from corr.model import clocks
from corr.model.fingerprints import fingerprint, fingerprints, hash_parts, label_of, move_keys
from corr.model.game import Game, Player
from corr.model.localtime import format_local
from corr.model.players import director_of, is_same_address
from corr.model.timecontrol import DAY, HOUR
from corr.referee.event import Event
from corr.referee.news import OwnGameNews
from corr.render.terminal import pluralise
from corr.stats.results import summarise_game
from corr.storage.write import change_game
from corr.tournament.director import load_records
from corr.tournament.model import Tournament, load_tournament
from corr.tournament.standings import TableGames
from corr.verify.document import Document
from corr_pgx.model import OTHER_SIDE, SIDES, Side

_Seat = tuple[Game, Side]


class Post:
    """One tournament's side of the outbox."""

    def __init__(self, event: Event, outbox: Outbox) -> None:
        self.event = event
        self.outbox = outbox
        self._journal = event.journal
        self._now = outbox.now

    def write_board(
        self, file: str, game: Game, side: Side, summary: str, news: str = "", *paragraphs: str
    ) -> Letter:
        """Return a letter with a board.

        It is dropped if its game changes before it goes, unless the opponent was to move.
        """
        label = label_of(game)
        return self._start_letter(self.event.player(label, side), summary)._replace(
            game=label,
            reader=side,
            file=file,
            position="" if game.is_turn_of(OTHER_SIDE[side]) else move_keys(game)[-1],
            news=news,
            paragraphs=paragraphs,
        )

    def write(
        self, player: Player, summary: str, subject: str, template: str = "message", **values: Any
    ) -> Letter:
        """Return a letter that holds no game. The default template takes a `text`."""
        return self._start_letter(player, summary)._replace(
            file=self.event.folder,
            recipient=player.address,
            subject=headers.append_event(subject, self.event.name),
            template=template,
            values=values,
            is_automatic=True,
        )

    def _start_letter(self, player: Player, summary: str) -> Letter:
        return Letter(
            sender=self.event.address,
            sender_name=self.event.name or "Referee",
            tournament=self.event.token,
            name=player.name,
            summary=summary,
        )

    def add(self, key: str, letter: Letter) -> None:
        if not is_same_address(letter.recipient or "", self.event.address):
            self.outbox.add(key, letter)

    def _record_rules_sent(self, player: Player) -> None:
        self._journal.set_notice(self.event.token, "rules", player.name)

    # Boards

    def has_update(self, game: Game, peer: PeerState) -> bool:
        """Return whether a player lacks a game, or their opponent has written to them."""
        relays = self._journal.list_notices(peer.game, f"relay-{peer.side}")
        return bool(relays) or self._is_owed(game, peer)

    def add_update(
        self, document: Document, peer: PeerState, *, is_asked_for: bool = False
    ) -> Iterator[OwnGameNews]:
        """Send a player a game, with whatever their opponent has written to them."""
        game = document.game
        side = peer.side
        relays = self._journal.list_notices(peer.game, f"relay-{side}")
        is_owed = self._is_owed(game, peer)
        said = [json.loads(stored) for stored in relays.values()]
        lines = tuple(sentence("relayed", *each) for each in said)
        if is_owed and game.is_turn_of(side) and peer.fingerprint != fingerprint(game):
            self._journal.forget_sending(peer.game, move_keys(game)[-1])
        player = self.event.player(peer.game, side)
        if self.event.is_director(player):
            yield from self._tell_director(document, side, lines, is_news=is_owed)
            self._journal.remove_notices(peer.game, f"relay-{side}")
            return

        summary = "the result" if game.is_over else "the board"
        waiting = self.outbox.find_waiting_game(peer.game, side) or Letter()
        paragraphs = [each for each in waiting.paragraphs if each != sentence("corrected")]
        has_had_rules = (
            self._journal.find_notice(self.event.token, "rules", player.name) is not None
        )
        letter = self.write_board(document.file, game, side, summary)._replace(
            position="",
            paragraphs=(*paragraphs, *lines),
            with_rules=waiting.with_rules or not has_had_rules,
            is_automatic=not _brings_game_or_move(peer, game),
        )
        if said and not (is_owed or is_asked_for):
            letter = letter._replace(news=sentence("wrote", said[0][0]), summary="a message")
        pairing = self.event.pairings[peer.game]
        tournament = self.event.tournament
        if game.is_over and (tournament.is_annulled(pairing) or pairing in tournament.replaced):
            letter = letter._replace(news=sentence("annulled"))
        with self._journal.transaction():
            if _differs(peer, game):
                letter = self._as_correction(letter, peer, game)
            if not game.is_over:
                self._record_rules_sent(player)
            self.outbox.add_game(letter)
            self._journal.remove_notices(peer.game, f"relay-{side}")
            if game.is_over:
                self._journal.set_notice(peer.game, "result", side, move_keys(game)[-1])

    def _is_owed(self, game: Game, peer: PeerState) -> bool:
        journal = self._journal
        if game.is_over:
            # The result goes to the mover too, but not of a game that was over before we kept it.
            is_told = journal.find_notice(peer.game, "result", peer.side) == move_keys(game)[-1]
            if peer.fingerprint:
                return not is_told or peer.fingerprint != fingerprint(game)
            is_replaced = self.event.pairings[peer.game] in self.event.tournament.replaced
            return not (is_told or is_replaced) and journal.has_seen_game(peer.game)
        if not peer.fingerprint:
            # In a signed game, only a player who has the record can claim it.
            return game.is_turn_of(peer.side) or game.is_signed
        if peer.fingerprint != fingerprint(game):
            return True
        if not game.is_turn_of(peer.side):
            return False
        is_unsent = journal.find_sending_time(peer.game, move_keys(game)[-1]) is None
        return is_unsent or peers.lacks_pause(peer, game)

    def _as_correction(self, letter: Letter, peer: PeerState, game: Game) -> Letter:
        self._journal.set_notice(peer.game, "corrected", peer.side)
        self._journal.ignore_moves_before(peer.game, self._now)
        letter = letter._replace(had=peer.fingerprint)
        if game.is_over:
            return letter._replace(paragraphs=(sentence("corrected"), *letter.paragraphs))
        return letter._replace(news=sentence("corrected"))

    def _tell_director(
        self, document: Document, side: Side, lines: tuple[str, ...], *, is_news: bool
    ) -> Iterator[OwnGameNews]:
        """Report what a director who plays would have been mailed, and keep it for `next`."""
        journal = self._journal
        game = document.game
        label = label_of(game)
        move = move_keys(game)[-1]
        if game.is_turn_of(side) and journal.find_sending_time(label, move) is None:
            pause = partial(clocks.pause_for_delay, now=self._now)
            document = change_game(document.file, pause, self._now).after
            peers.keep_record(journal, document)
        is_hers = game.last_actor == side and not (game.has_ruling or find_time_claim(game))
        if lines or game.is_over or not is_hers:
            yield OwnGameNews(document.file, game, lines)
        with journal.transaction():
            for line in lines:
                save_message(journal, game, side, line)
            if game.is_over:
                journal.set_notice(label, "result", side, move)
            if is_news and game.is_over and not is_hers:
                journal.set_notice(label, Topic.END_UNSEEN, move)
            peers.record_passed_on(journal, document.game, side, self._now)

    # Mail with no game

    def announce_pairings(self, games: Sequence[Game], again: Collection[str]) -> None:
        """Welcome each new player, and tell any other of their part in this round."""
        event = self.event
        seats: dict[str, list[_Seat]] = defaultdict(list)
        for game in games:
            for side in SIDES:
                seats[event.player(label_of(game), side).name].append((game, side))
        for player in event.list_remaining_players() if games else ():
            own = seats[player.name]
            running = [(game, side) for game, side in own if not game.is_over]
            welcome = event.name_mail("welcome", player.name)
            if not self.outbox.find_sending_time(welcome):
                is_new = not any(self._has_begun(game, side) for game, side in own)
                if is_new and not event.is_director(player):
                    self.add(welcome, self._write_welcome(player, games[0], running))
                    self.outbox.add_told(event.name_pairing_mail(player.name))
                    continue
                if not self.outbox.has_key(welcome):  # Another referee has told them all that.
                    self.outbox.add_told(welcome)
                    self._record_rules_sent(player)
            self._announce_round(player, running, is_asked_for=player.name in again)

    def _announce_round(self, player: Player, running: list[_Seat], *, is_asked_for: bool) -> None:
        """Tell a player of their opponents or their bye, unless a board does."""
        tournament = self.event.tournament
        swiss = tournament.swiss
        key = self.event.name_pairing_mail(player.name)
        if is_asked_for:
            self.outbox.allow_again(key, self._now)
        if any(is_asked_for or self._has_board(*seat) for seat in running):
            return
        names = [game.player(OTHER_SIDE[side]).name for game, side in running]
        number = swiss.rounds_paired if swiss else 0
        requested = tournament.byes_requested_in(number)
        if player.name in requested:
            granted = sentence("bye_granted", number, requested[player.name])
            text = f"{granted} {sentence('none_awaits')}"
        elif names or (swiss and swiss.latest_bye == player.name):
            text = sentence("pairings", names)
        else:
            return
        summary = "the pairings" if names else "a bye"
        self.add(key, self.write(player, summary, sentence("pairings_subject", names), text=text))

    def _has_begun(self, game: Game, side: Side) -> bool:
        has_moved = any(turn.side == side for turn in game.turns)
        return has_moved or bool(peers.find_peer(self._journal, game, side).fingerprint)

    def _has_board(self, game: Game, side: Side) -> bool:
        is_owed = bool(game.turns) or game.is_signed or game.is_turn_of(side)
        return is_owed or self._has_begun(game, side)

    def _write_welcome(self, player: Player, sample: Game, running: list[_Seat]) -> Letter:
        tournament = self.event.tournament
        swiss = tournament.swiss
        latest = tournament.pairings[-1].round
        control = sample.identity.time_control
        time = None
        if control:
            time = {
                "allowance": _spell_out(control.allowance),
                "increment": _spell_out(control.increment),
                "leave": _spell_out(control.leave),
                "turns": control.turns,
            }
        letter = self.write(
            player,
            "the welcome",
            sentence("welcome_subject"),
            "welcome",
            event=self.event.name,
            name=player.name,
            game=sample.rules.name,
            rules=sample.rules.summary,
            is_swiss=swiss is not None,
            rounds=swiss.rounds if swiss else latest,
            next_round=latest + 1,
            has_bye=bool(swiss and swiss.latest_bye == player.name),
            games=[(game.player(OTHER_SIDE[side]).name, side) for game, side in running],
            time=time,
        )
        return letter._replace(goes_first=True)

    def write_standings(
        self, documents: Sequence[Document], readers: Sequence[Player]
    ) -> list[Letter]:
        """Return the table for each reader, as it is by these records, if there are any."""
        if not documents:
            return []
        event = self.event
        tournament = event.tournament
        swiss = tournament.swiss
        counted = [
            (document, pairing)
            for document in documents
            if not tournament.is_annulled(pairing := event.pairings[label_of(document.game)])
        ]
        table = TableGames([summarise_game(document) for document, _ in counted], [], tournament)
        rows = [
            (row.rank, row.player, row.points, row.buchholz_cut_1 if swiss else row.wins)
            for row in table.standings()
        ]
        number = tournament.pairings[-1].round
        is_complete = all(document.game.is_over for document, _ in counted)
        is_round_next = bool(is_complete and swiss and number < swiss.rounds)
        title = sentence("standings_subject", is_complete, number if is_round_next else None)
        letters = []
        for reader in readers:
            results = [
                (pairing.red, document.game.result, pairing.blue)
                for document, pairing in counted
                if (pairing.round == number if swiss else pairing.side_of(reader.name))
            ]
            letter = self.write(
                reader,
                "the standings",
                title,
                "standings",
                title=title,
                rows=rows,
                reader=reader.name,
                results=results,
                round=number,
                is_swiss=swiss is not None,
                is_round_next=is_round_next,
            )
            letters.append(letter)
        return letters

    def confirm_changes(self, before: Tournament) -> None:
        """Tell each player what the director has changed for them in `tournament.json`."""
        after = self.event.tournament
        long_gone = before.list_withdrawn() & after.list_withdrawn()
        for player in (each for each in after.players if each.name not in long_gone):
            old, new = (
                _list_arrangements(each, player.name, self._now) for each in (before, after)
            )
            changes = [text for fact, (text, _) in new.items() if fact not in old and text]
            changes += [text for fact, (_, text) in old.items() if fact not in new and text]
            if changes:
                subject = sentence("decided_subject")
                letter = self.write(player, "your decision", subject, text="\n\n".join(changes))
                self.add(os.urandom(16).hex(), letter)


def _brings_game_or_move(peer: PeerState, game: Game) -> bool:
    """Return whether a board is a player's first of its game, or has a person's new move."""
    if game.is_over:
        return not (game.has_ruling or find_time_claim(game))
    return not peer.fingerprint or peer.fingerprint in fingerprints(game)[:-1]


def _differs(peer: PeerState, game: Game) -> bool:
    """Return whether a copy has a move that the record lacks, or lacks one of its player's."""
    known = fingerprints(game)
    if peer.fingerprint not in known:
        return bool(peer.fingerprint) and not game.has_ruling
    new_moves = game.moves[known.index(peer.fingerprint) :]
    return any(move.side == peer.side and move is not find_time_claim(game) for move in new_moves)


def _spell_out(duration: timedelta) -> str:
    if not duration:
        return ""
    if duration % DAY:
        return pluralise(duration // HOUR, "hour")
    return pluralise(duration.days, "day")


def _list_arrangements(
    tournament: Tournament, name: str, now: datetime
) -> dict[object, tuple[str, str]]:
    """Return what holds for a player, with a sentence for when it begins and for when it ends."""
    facts: dict[object, tuple[str, str]] = {}
    if tournament.swiss and name in tournament.withdrawn:
        next_round = tournament.swiss.rounds_paired + 1
        facts["withdrawn"] = (sentence("withdrawn"), sentence("enters", next_round))
    for bye in tournament.requested_byes:
        if bye.player == name:
            granted = sentence("bye_granted", bye.round, bye.points)
            facts[bye] = (granted, sentence("bye_cancelled", bye.round))
    if ends := tuple(pause.end for pause in tournament.list_pauses(name) if pause.end > now):
        facts[ends] = (sentence("paused", format_local(max(ends), now, with_zone=True)), "")
        facts["paused"] = ("", sentence("unpaused"))
    return facts


def add_message(
    outbox: Outbox, folder: str, text: str, names: Collection[str] = ()
) -> list[Letter]:
    """Add the director's text for some players, or else for each who has not withdrawn.

    So that a run which failed half way can be repeated, a text for everybody goes to nobody twice
    within a day. Raises `RefusedError` if there is no address to send from.
    """
    now = outbox.now
    tournament = load_tournament(folder)
    games = [each.game for each in load_records(folder, tournament, now).values()]
    referee = tournament.referee
    senders = [
        outbox.options.sender,
        referee.address if referee else "",
        *(director.address for director in map(director_of, games) if director),
        outbox.options.home.settings.address,
    ]
    sender = next(filter(None, senders), "")
    if not sender:
        raise RefusedError("the tournament names no director to mail from", code="no-director")
    event_name = headers.clean_event_name(games[0].tags.get("Event", "")) if games else ""
    is_refereed_here = referee and outbox.journal.is_refereed_here(referee.token)
    letter = Letter(
        file=folder,
        sender=sender,
        sender_name=event_name,
        smtp=outbox.options.smtp,
        tournament=referee.token if referee and is_refereed_here else "",
        is_automatic=bool(referee),
        summary="your message",
        subject=headers.append_event(sentence("message_subject", names), event_name),
        template="message",
        values={"text": "\n".join(text.splitlines())},
    )
    left = tournament.list_withdrawn()
    letters = []
    for player in tournament.players:
        is_reader = player.name in names if names else player.name not in left
        if is_reader and not (referee and is_same_address(player.address, sender)):
            key = f"message {hash_parts(os.path.realpath(folder), text)} {player.name}"
            outbox.allow_again(key, now if names else now - DAY)
            letters.append(letter._replace(name=player.name, recipient=player.address))
            outbox.add(key, letters[-1])
    return letters
