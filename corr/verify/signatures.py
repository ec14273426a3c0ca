"""Checks and makes the signatures of a game with keys."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import textwrap
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Final, NamedTuple

from corr.errors import FileError, RefusedError
from corr.model import fingerprints
from corr.model.game import Game
from corr.system import find_program
from corr.verify.document import Document
from corr_pgx.model import Side, Span, Termination, turn_label
from corr_pgx.source import Problem, Source

_BASE64: Final = r"[A-Za-z0-9+/]{1,16384}={0,2}"


class _Act(NamedTuple):
    name: str
    side: Side
    signature: str
    span: Span
    message: bytes


def check_signatures(document: Document, warnings: list[Problem], *, newest_only: bool) -> None:
    """Raises `PgxError` at the first act that cannot be trusted.

    A signature covers all that went before it, so each side's newest vouches for the whole game.
    """
    game, source, layout = document.game, document.source, document.layout
    acts = _acts(game, layout.ending_span)
    newest = {act.side: act for act in acts}.values()
    try:
        vouched = newest_only and all(act.signature for act in acts)
        if not (vouched and all(_holds(game, act) for act in newest)):
            _check_each(game, acts, source)
    except KeygenUnavailableError as error:
        raise source.error("signature", str(error), layout.tag_span("RedKey")) from None
    if game.ending and game.ending.side is None:
        message = f"this {game.ending.kind} is a director's ruling, which no signature proves"
        warnings.append(source.warning("signature", message, layout.tag_span("Termination")))
    # Only the accepting side signs an agreement. The offer is the other side's consent.
    if game.termination is Termination.AGREEMENT and not (game.turns and game.turns[-1].offer):
        message = "a draw by agreement needs a signed offer in the last turn, and there is none"
        raise source.error("signature", message, acts[-1].span)


def check_new_signatures(document: Document, trusted: Game | None) -> None:
    """Check each signature that a trusted copy of the game lacks. Raises `PgxError`."""
    known = {(act.message, act.signature) for act in _acts(trusted)} if trusted else set()
    acts = _acts(document.game, document.layout.ending_span)
    new = [act for act in acts if (act.message, act.signature) not in known]
    _check_each(document.game, new, document.source)


def sign_last_move(game: Game, key: Path | None) -> Game:
    act = _acts(game)[-1]
    signer = game.name_of(act.side)
    if key is None:
        raise RefusedError(f"this game is signed: give the key of {signer}", code="no-key")
    signature = ssh_sign(key, act.message)
    if not _holds(game, act._replace(signature=signature)):
        raise RefusedError(f"{key} is not the key that this game names for {signer}")
    if game.ending:
        return replace(game, ending=game.ending._replace(signature=signature))
    return replace(game, turns=(*game.turns[:-1], game.turns[-1]._replace(signature=signature)))


def _acts(game: Game, ending_span: Span = (0, 0)) -> list[_Act]:
    messages = fingerprints.signed_messages(game)
    acts = [
        _Act(
            f"turn {turn_label(turn.number, turn.side)}", turn.side, turn.signature, turn.span, text
        )
        for turn, text in zip(game.turns, messages, strict=False)
    ]
    if (ending := game.ending) and ending.side:
        acts.append(
            _Act(
                f"the ending ({ending.kind})",
                ending.side,
                ending.signature,
                ending_span,
                messages[-1],
            )
        )
    return acts


def _holds(game: Game, act: _Act) -> bool:
    key = game.player(act.side).key
    return bool(re.fullmatch(_BASE64, act.signature)) and ssh_verify(
        key, act.message, act.signature
    )


def _check_each(game: Game, acts: list[_Act], source: Source) -> None:
    for act in acts:
        signer = game.name_of(act.side)
        if not act.signature:
            message = f"{act.name} has no signature, and in this game {signer} must sign it"
        elif not _holds(game, act):
            message = (
                f"the signature of {act.name} is not one that {signer} made for it: "
                "it is forged, or the game was changed at or before this point"
            )
        else:
            continue
        raise source.error("signature", message, act.span)


SSH_NAMESPACE: Final = "corr-pgx"

_FOR_THE_PLAYER: Final = b"user presence"  # A hardware key waits to be touched.
_DISPLAYS: Final = ("DISPLAY", "WAYLAND_DISPLAY")


class KeygenUnavailableError(RefusedError):
    """`ssh-keygen` is missing or too old."""

    def __init__(self) -> None:
        super().__init__(
            "this game is signed, which needs ssh-keygen: "
            "install OpenSSH 8.1 or later (on Debian, openssh-client)"
        )


def ssh_sign(key: Path, message: bytes) -> str:
    """A signature in base64. `key` is a private key, or the public half of one in an agent."""
    if not key.is_file():
        raise FileError(f"there is no key file {key}")
    done = _keygen(["sign", "-f", str(key)], message, _signing_environment())
    if done.returncode:
        said = done.stderr.decode(errors="replace").replace("@", "").split()
        raise RefusedError(f"ssh-keygen cannot sign with {key}: {' '.join(said)}")
    return "".join(done.stdout.decode().splitlines()[1:-1])


# An edit reads its result back, and an audit sees each signature in every later commit.
@lru_cache(maxsize=8192)
def ssh_verify(public_key: str, message: bytes, signature: str) -> bool:
    body = "\n".join(textwrap.wrap(signature, 70))
    with tempfile.TemporaryDirectory(prefix="corr-") as folder:
        signers, armoured = Path(folder, "signers"), Path(folder, "signature")
        signers.write_bytes(f"player {public_key}\n".encode())
        armoured.write_bytes(
            f"-----BEGIN SSH SIGNATURE-----\n{body}\n-----END SSH SIGNATURE-----\n".encode()
        )
        options = ["verify", "-f", str(signers), "-I", "player", "-s", str(armoured)]
        return _keygen(options, message).returncode == 0


def _keygen(
    options: list[str], message: bytes, env: Mapping[str, str] | None = None
) -> subprocess.CompletedProcess[bytes]:
    pipes, said = subprocess.PIPE, b""
    try:
        command = [find_program("ssh-keygen"), "-Y", *options, "-n", SSH_NAMESPACE]
        process = subprocess.Popen(command, stdin=pipes, stdout=pipes, stderr=pipes, env=env)
    except OSError:
        raise KeygenUnavailableError from None
    with process:
        assert process.stdin
        assert process.stdout
        assert process.stderr
        with suppress(OSError), process.stdin:  # It may have failed already, and will say why.
            process.stdin.write(message)
        for line in process.stderr:
            if _FOR_THE_PLAYER in line:
                print(line.decode("ascii", "replace").strip(), file=sys.stderr, flush=True)
            said += line
        output = process.stdout.read()
    if b"option -- Y" in said:
        raise KeygenUnavailableError
    return subprocess.CompletedProcess(command, process.returncode, output, said)


def _signing_environment() -> Mapping[str, str]:
    """With a display, ssh-keygen asks only through an askpass, even where there is none."""
    if os.environ.get("SSH_ASKPASS_REQUIRE") or shutil.which(os.environ.get("SSH_ASKPASS", "")):
        return os.environ
    try:
        os.close(os.open("/dev/tty", os.O_RDWR))
    except OSError:
        return os.environ
    return {name: value for name, value in os.environ.items() if name not in _DISPLAYS}
