"""The merge driver: joins two copies of a file by the rule of exchange, or marks a conflict."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import datetime

from corr.edit.rewrite import rewrite_document
from corr.errors import RefusedError
from corr.exchange.precedence import order_for_merge
from corr.exchange.reconcile import ConflictError, reconcile
from corr.model.game import Game
from corr.render.text import describe_ending
from corr.verify.checks import verify
from corr.verify.document import Document
from corr.verify.replay import replay
from corr_pgx.decoding import decode_with_replacement
from corr_pgx.splitter import split_bytes

_Key = tuple[str, int]


def merge_files(
    base: bytes, ours: bytes, theirs: bytes, path: str, now: datetime
) -> tuple[bytes, list[str]]:
    """The merged file, and what to tell the player. Raises `RefusedError` for a conflict."""
    our_games, their_games = (_games(data, path, now) for data in (ours, theirs))
    replayed = map(replay, split_bytes(base, path))
    base_games = _keyed([verdict.require_document() for verdict in replayed if verdict.game])
    if len(our_games) == len(their_games) == 1:
        # A file's only game is matched even if one side has yet to give it an Id.
        base_games, our_games, their_games = (
            dict(zip([("", 1)], games.values(), strict=False))
            for games in (base_games, our_games, their_games)
        )
    notices: list[str] = []
    merged = []
    for key in our_games | their_games:
        old, mine, yours = (games.get(key) for games in (base_games, our_games, their_games))
        if mine and yours:
            merged.append(_merge_game(old.game if old else None, mine, yours, now, notices))
        elif old:
            raise ConflictError("one side has a game that the other has removed or replaced")
        else:
            merged.append(mine or their_games[key])
    texts = [document.text for document in merged]
    text = "".join(text if text[-1].isspace() else text + "\n" for text in texts[:-1]) + texts[-1]
    return replace(merged[0].source, text=text).to_utf8(), notices


def mark_conflict(ours: bytes, theirs: bytes, size: int) -> bytes:
    """Both sides, with markers around all that differs.

    git's own text merge will not do: it joins a rewritten first turn to a new last one cleanly.
    """
    mine, yours = (
        decode_with_replacement(data).encode().splitlines(keepends=True) for data in (ours, theirs)
    )
    head = _shared_lines(mine, yours)
    tail = _shared_lines(mine[head:][::-1], yours[head:][::-1])
    sides = [b"".join(lines[head : len(lines) - tail]) for lines in (mine, yours)]
    first, second = (side if side.endswith(b"\n") or not side else side + b"\n" for side in sides)
    marked = [
        b"<" * size + b" ours\n",
        first,
        b"=" * size + b"\n",
        second,
        b">" * size + b" theirs\n",
    ]
    return b"".join([*mine[:head], *marked, *mine[len(mine) - tail :]])


def _shared_lines(one: list[bytes], other: list[bytes]) -> int:
    pairs = enumerate(zip(one, other, strict=False))
    return next((n for n, (line, twin) in pairs if line != twin), min(len(one), len(other)))


def _games(data: bytes, path: str, now: datetime) -> dict[_Key, Document]:
    games = [verify(source, now).require_document() for source in split_bytes(data, path)]
    if not games:
        raise RefusedError("one side's file is empty")
    return _keyed(games)


def _keyed(documents: list[Document]) -> dict[_Key, Document]:
    """By Id, and by place among games with the same one."""
    keyed: dict[_Key, Document] = {}
    counts: dict[str, int] = {}
    for document in documents:
        game_id = document.game.identity.id
        counts[game_id] = place = counts.get(game_id, 0) + 1
        keyed[game_id, place] = document
    return keyed


def _merge_game(
    base: Game | None, one: Document, other: Document, now: datetime, notices: list[str]
) -> Document:
    ours, theirs = order_for_merge(one.game, other.game, base)
    joined = reconcile(ours, theirs, None)
    if base:
        notices += _what_comes_back(base, (ours, theirs), joined.game)
    notices += joined.notices
    tags = _merge_tags(base.tags if base else {}, ours.tags, theirs.tags)
    return rewrite_document(
        one if ours is one.game else other, replace(joined.game, tags=tags), now
    )


def _what_comes_back(base: Game, sides: tuple[Game, Game], merged: Game) -> list[str]:
    """By the rule a shorter copy is just older, but here the base shows that it was undone."""
    if base.ending and merged.ending == base.ending and not all(side.ending for side in sides):
        raise ConflictError(
            f"one side took back an ending that the other keeps: {describe_ending(base)}"
        )
    shortest = min(len(side.turns) for side in sides)
    kept = merged.turns[shortest : len(base.turns)]
    return [f"{turn} was removed on one side, and is kept." for turn in kept]


def _merge_tags(
    base: Mapping[str, str], ours: Mapping[str, str], theirs: Mapping[str, str]
) -> dict[str, str]:
    merged = {}
    for name in {**ours, **theirs}:
        old, mine, yours = (tags.get(name) for tags in (base, ours, theirs))
        if mine != yours and old not in (mine, yours):
            raise ConflictError(
                f"both sides changed the {name} tag", mine or "(removed)", yours or "(removed)"
            )
        if (value := yours if mine == old else mine) is not None:
            merged[name] = value
    return merged
