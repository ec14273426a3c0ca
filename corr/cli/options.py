"""Paths on the command line. Windows' shells leave `~` and `*` in them for the program."""

import os
from collections.abc import Callable, Iterable
from contextlib import closing
from datetime import datetime, timedelta
from functools import wraps
from pathlib import Path
from typing import Any, Final

import click

from corr.cli import mail_options, output
from corr.edit.actor import Actor
from corr.edit.new_game import Terms
from corr.errors import RefusedError
from corr.home.config import validate_board_url
from corr.home.home import Home
from corr.home.lookup import find_game_file
from corr.model import clocks
from corr.model.players import PlayerRef
from corr.model.timecontrol import parse_duration
from corr.rules.catalog import RULES
from corr.storage.read import load_game
from corr.system import is_windows
from corr.verify.document import Verdict
from corr_pgx.dates import parse_time


class _Path(click.Path):
    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        found = _expanded(value) if isinstance(value, str) else []
        return super().convert(found[0] if len(found) == 1 else value, param, ctx)


PATH: Final = _Path(readable=False, allow_dash=True)


def expand_paths(
    _context: click.Context, _argument: click.Parameter, typed: Iterable[str]
) -> tuple[str, ...]:
    """The callback of an argument that takes many paths."""
    return tuple(path for word in typed for path in _expanded(word))


def _expanded(typed: str) -> list[str]:
    if not is_windows() or os.path.lexists(typed):
        return [typed]
    from glob import glob

    path = os.path.expandvars(os.path.expanduser(typed))
    return sorted(glob(path, recursive=True)) or [path]


Command = Callable[..., Any]
Decorator = Callable[[Command], Command]

GAME: Final = click.Choice(list(RULES), case_sensitive=False)


def _time(_context: click.Context, _option: click.Parameter, typed: str | None) -> datetime | None:
    time = None if typed is None else parse_time(typed)
    if typed is not None and time is None:
        raise click.BadParameter(f"{typed!r} is not a time, which looks like 2026-12-25T10:00Z")
    return time


def parse_duration_option(
    _context: click.Context, _option: click.Parameter, typed: str | None
) -> timedelta | None:
    found = None if typed is None else parse_duration(typed)
    if typed is not None and found is None:
        raise click.BadParameter(f"{typed!r} is not a length of time, which looks like 24h or 2d")
    return found


def _board_url(_context: click.Context, _option: click.Parameter, typed: str | None) -> str | None:
    try:
        return typed and validate_board_url(typed)
    except RefusedError as error:
        raise click.BadParameter(str(error)) from None


def _now(context: click.Context, option: click.Parameter, typed: str | None) -> datetime:
    return _time(context, option, typed) or clocks.current_time()


def combine(*decorators: Decorator) -> Decorator:
    def decorate(command: Command) -> Command:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


def bundle(name: str, factory: Callable[..., object], fields: dict[str, str]) -> Decorator:
    """Pass a command one value in place of several options. `fields` maps options to fields."""

    def decorate(command: Command) -> Command:
        @wraps(command)
        def bundling(**options: Any) -> Any:
            value = factory(
                **{field: options.pop(key) for key, field in fields.items() if key in options}
            )
            return command(**options, **{name: value})

        return bundling

    return decorate


def was_given(option: str) -> bool:
    """Whether an option is on the command line, and not a default or from the environment."""
    source = click.get_current_context().get_parameter_source(option)
    return source is click.core.ParameterSource.COMMANDLINE


def with_current_time(actor: Actor) -> Actor:
    """The actor at the present time: a turn is stamped when it is confirmed, not when begun."""
    return actor if was_given("now") else actor._replace(at=clocks.current_time())


def current_home() -> Home:
    """The user's desk, for as long as this command runs."""
    context = click.get_current_context().find_root()
    if "home" not in context.meta:
        context.meta["home"] = context.with_resource(closing(Home()))
    found: Home = context.meta["home"]
    return found


def require_home(*, with_games: bool = False) -> Home:
    if not current_home().exists:
        raise RefusedError("this needs your settings, and there are none yet: run `corr init`")
    if with_games and not current_home().settings.games:
        raise RefusedError("this needs a games folder: set one with `corr config games FOLDER`")
    return current_home()


def _game_file(context: click.Context, _option: click.Parameter, typed: str | None) -> str | None:
    if typed is None or context.resilient_parsing:
        return typed
    return find_game_file(typed, current_home(), context.params.get("who"))


def _who(context: click.Context, _option: click.Parameter, typed: str | None) -> PlayerRef | None:
    return typed if typed or context.resilient_parsing else current_home().owner


def _actor(at: datetime, who: PlayerRef | None, key: str | None = None) -> Actor:
    key = key or current_home().settings.key
    return Actor(at, who, Path(key) if key else None)


def load_with_warnings(file: str, now: datetime, index: int | None = None) -> Verdict:
    verdict = load_game(file, now, index)
    output.echo_problems(verdict.problems)
    return verdict


def format_from_suffix(form: str, out: str | None, *forms: str) -> str:
    """Without --format, the extension of OUT may name one of `forms`."""
    suffix = os.path.splitext(out or "")[1].lower()[1:]
    suffix = {"htm": "html", "jsonl": "json"}.get(suffix, suffix)
    return suffix if suffix in forms and not was_given("form") else form


def output_format(*formats: str) -> Decorator:
    choice = click.Choice(formats, case_sensitive=False)
    return click.option(
        "--format", "form", type=choice, default=formats[0], help="How to print it."
    )


def now(envvar: str | None = None) -> Decorator:
    about = "Take this time (UTC, as in 2026-12-25T10:00Z) as the present."
    return click.option("--at", "now", metavar="TIME", callback=_now, envvar=envvar, help=about)


file: Final = click.argument("file", type=PATH, callback=_game_file)
optional_file: Final = click.argument("file", type=PATH, callback=_game_file, required=False)
paths: Final = click.argument(
    "paths", metavar="PATH...", nargs=-1, required=True, type=PATH, callback=expand_paths
)
turn: Final = click.option(
    "--turn", metavar="N", type=click.IntRange(0), help="After N turns; 0 is the start."
)
index: Final = click.option(
    "--index", metavar="N", type=click.IntRange(1, 10**12), help="The Nth game of a file of many."
)
who: Final = click.option(
    "--as",
    "who",
    metavar="WHO",
    envvar="CORR_PLAYER",
    callback=_who,
    help="Who you are: a side, name or address. Default: $CORR_PLAYER, or your settings.",
)
out: Final = click.option(
    "-o", "--output", "out", metavar="OUT", type=PATH, help="Write this file, not standard output."
)
comment: Final = click.option("--comment", metavar="TEXT", help="Words to go with it.")
commit: Final = click.option(
    "--commit", is_flag=True, help="Commit the game's file, alone, to git."
)
jobs: Final = click.option(
    "--jobs",
    "-j",
    metavar="N",
    type=click.IntRange(1, 256),
    help="Processes to use. Default: every core, for a big input.",
)
strength: Final = combine(
    click.option(
        "--level",
        type=click.Choice(["easy", "normal"], case_sensitive=False),
        default="normal",
        help="How well the computer plays. Default: normal.",
    ),
    click.option("--seed", type=int, metavar="N", help="Make the computer's choices repeatable."),
)


def actor(*, signs: bool = True) -> Decorator:
    """Gives the command an `actor`."""
    key = click.option(
        "--key",
        metavar="KEY",
        envvar="CORR_KEY",
        type=PATH,
        help="Your SSH key, for a signed game. Default: $CORR_KEY, or your settings.",
    )
    as_actor = bundle("actor", _actor, {"now": "at", "who": "who", "key": "key"})
    return combine(who, now(), *([key] if signs else []), as_actor)


smtp: Final = click.option(
    "--smtp",
    metavar="URL",
    envvar="CORR_SMTP",
    help="Mail through smtp://user@host:587 or smtps://... Default: $CORR_SMTP, or settings.",
)
board_url: Final = click.option(
    "--board-url",
    metavar="URL",
    callback=_board_url,
    help="Link to the position on this copy of `corr board`'s page. Default: your settings.",
)
send_options: Final = combine(
    smtp,
    board_url,
    click.option("--from", "sender", metavar="ADDRESS", help="Mail from this address."),
    click.option("--to", "recipient", metavar="ADDRESS", help="Mail to this address."),
    click.option("--annotations", is_flag=True, help="Mail your variations too."),
    bundle(
        "send_options",
        lambda **given: mail_options.resolve_send_options(current_home(), **given),
        {field: field for field in ("smtp", "sender", "recipient", "annotations", "board_url")},
    ),
)
send: Final = combine(
    click.option("--send", is_flag=True, help="Then mail the game, as `corr send` does."),
    send_options,
)
keys: Final = combine(
    click.option("--red-key", metavar="PUB", type=PATH, help="Red's public SSH key file."),
    click.option("--blue-key", metavar="PUB", type=PATH, help="Blue's public SSH key file."),
)
terms: Final = combine(
    click.option("--event", metavar="TEXT", help="The name of the match or tournament."),
    click.option("--site", metavar="TEXT", help="Where it is played."),
    click.option(
        "--setup",
        metavar="POSITION",
        help="The starting position; for Egalicon, Red's two home rows will do.",
    ),
    click.option("--monument", metavar="POINT", help="Phalanx: add the Monument on this point."),
    click.option("--rogue", metavar="POINT", help="Phalanx: add the Rogue on this point."),
    click.option(
        "--time-control", metavar="TC", help="Such as 3d a turn, 10/50d, 30d+3d, or 3d leave 30d."
    ),
    click.option(
        "--start", metavar="TIME", callback=_time, help="When the clock starts. Default: now."
    ),
    bundle("terms", Terms, {field: field for field in Terms._fields}),
)
