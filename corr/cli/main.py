"""The top-level `corr` command, which loads subcommands and turns errors into exit statuses."""

import os
import sys
from contextlib import suppress
from importlib import import_module
from typing import Any, Final

import click

from corr.system import is_closed_pipe

# The statuses that a shell reports for a process killed by SIGPIPE and by SIGINT.
_CLOSED_PIPE: Final = 141
_INTERRUPTED: Final = 130

# The sections of `corr --help`. Each maps a command to its module in `corr.cli.commands`.
SECTIONS: Final = {
    "Start here": {
        "init": "config",
        "invite": "new",
        "next": "next",
        "new": "new",
        "move": "move",
        "status": "status",
        "tournament": "tournament.group",
        "validate": "validate",
        "rules": "computer",
    },
    "Play": {
        "say": "edit",
        "pause": "edit",
        "undo": "edit",
        "resign": "endings",
        "draw": "endings",
        "claim": "endings",
        "tag": "edit",
    },
    "Look and practise": {
        "show": "show",
        "board": "export",
        "moves": "show",
        "log": "show",
        "play": "computer",
    },
    "Think": {
        "try": "notes",
        "note": "notes",
        "if": "notes",
        "hint": "computer",
        "analyse": "computer",
    },
    "Exchange": {
        "sync": "sync",
        "send": "send",
        "receive": "receive",
        "git": "git",
        "config": "config",
    },
    "Check and publish": {
        "repair": "validate",
        "fmt": "validate",
        "export": "export",
    },
    "Tournaments and archives": {
        "adjudicate": "endings",
        "standings": "stats",
        "ratings": "stats",
        "openings": "stats",
    },
}
_MODULES: Final = {
    name: module for section in SECTIONS.values() for name, module in section.items()
}


class _LazyGroup(click.Group):
    """A command group that imports a subcommand's module only when it is needed."""

    def main(self, *args: Any, **options: Any) -> Any:
        """On Windows click would expand comments and the result `*`. We expand only paths."""
        options.setdefault("windows_expand_args", False)
        return super().main(*args, **options)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _MODULES:
            return None
        module = import_module(f"corr.cli.commands.{_MODULES[cmd_name]}")
        # If Python already uses the name, as it does `try`, the function has a trailing underscore.
        command: click.Command = getattr(module, f"{cmd_name}_", None) or getattr(module, cmd_name)
        return command

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        name = args[0]
        if name not in _MODULES and not ctx.resilient_parsing:
            import difflib

            message = f"No such command {name!r}."
            if matches := difflib.get_close_matches(name.lower(), _MODULES, n=1):
                message += f" Did you mean {matches[0]!r}?"
            ctx.fail(message)
        return super().resolve_command(ctx, args)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, names in SECTIONS.items():
            rows = []
            for name in names:
                if command := self.get_command(ctx, name):
                    rows.append((f"{name:10}", command.get_short_help_str(64)))
            with formatter.section(title):
                formatter.write_dl(rows)

    def invoke(self, ctx: click.Context) -> None:
        """Turn an expected error into a message and an exit status."""
        from corr.cli import output
        from corr.errors import CorrError
        from corr.storage.write import report_lock_waits

        has_reported_wait = False

        def report_wait(folder: object) -> None:
            nonlocal has_reported_wait
            if not has_reported_wait:
                has_reported_wait = True
                with suppress(OSError):
                    output.echo_err(f"Waiting for another corr to finish with {folder}.")

        try:
            try:
                with report_lock_waits(report_wait):
                    super().invoke(ctx)
            finally:
                sys.stdout.flush()
        except CorrError as error:
            output.report_failure(error)
        except (KeyboardInterrupt, click.Abort):
            output.echo_err("\nInterrupted.")
            ctx.exit(_INTERRUPTED)
        except OSError as error:
            # Keep Python's flush at exit from failing again.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            if is_closed_pipe(error):
                ctx.exit(_CLOSED_PIPE)
            subject = error.filename or "cannot write the output"
            output.echo_err(f"error: {subject}: {error.strerror}")
            ctx.exit(output.UNREADABLE)
        ctx.exit(max(output.list_failures(), default=0))


@click.group(cls=_LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="corr-games", prog_name="corr")
def corr() -> None:
    """Play Phalanx and Egalicon by correspondence. A game is a text file.

    \b
    Example:
      corr invite "Bob <bob@example.org>" phalanx
      corr next
      corr move game.pgx "R c4"
      corr validate league
    """
