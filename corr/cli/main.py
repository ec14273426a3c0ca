"""The `corr` command. A subcommand's module is loaded only when it is called."""

import os
import sys
from importlib import import_module
from typing import Any, Final

import click

_CLOSED_PIPE: Final = 141
_INTERRUPTED: Final = 130

# Each task's commands, with the module that holds them.
SECTIONS: Final = {
    "Start here": {
        "init": "config",
        "invite": "new",
        "next": "sync",
        "status": "status",
        "rules": "computer",
    },
    "Play": {
        "new": "new",
        "move": "move",
        "say": "edit",
        "undo": "edit",
        "resign": "endings",
        "draw": "endings",
        "claim": "endings",
        "tag": "edit",
    },
    "Look and practise": {
        "show": "show",
        "board": "board",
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
        "validate": "validate",
        "repair": "validate",
        "fmt": "validate",
        "export": "export",
    },
    "Tournaments and archives": {
        "tournament": "tournament.group",
        "adjudicate": "endings",
        "standings": "stats",
        "ratings": "stats",
        "openings": "stats",
    },
}
_MODULES: Final = {
    name: module for section in SECTIONS.values() for name, module in section.items()
}


class _Corr(click.Group):
    def main(self, *args: Any, **options: Any) -> Any:
        """Click would expand every word on Windows, `*` and comments too. `paths` expands ours."""
        return super().main(*args, **{"windows_expand_args": False, **options})

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _MODULES:
            return None
        module = import_module(f"corr.cli.commands.{_MODULES[cmd_name]}")
        # A name that Python has a use for, such as `try`, ends in an underscore there.
        command: click.Command = getattr(module, f"{cmd_name}_", None) or getattr(module, cmd_name)
        return command

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if args[0] not in _MODULES and not ctx.resilient_parsing:
            import difflib

            close = difflib.get_close_matches(args[0].lower(), _MODULES, n=1)
            ctx.fail(
                f"No such command {args[0]!r}." + (f" Did you mean {close[0]!r}?" if close else "")
            )
        return super().resolve_command(ctx, args)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, names in SECTIONS.items():
            commands = ((name, self.get_command(ctx, name)) for name in names)
            with formatter.section(title):
                formatter.write_dl(
                    [(f"{n:10}", c.get_short_help_str(64)) for n, c in commands if c]
                )

    def invoke(self, ctx: click.Context) -> Any:
        from corr.cli import output
        from corr.errors import CorrError

        try:
            try:
                return super().invoke(ctx)
            finally:
                sys.stdout.flush()
        except CorrError as error:
            ctx.exit(output.report_error(error))
        except (KeyboardInterrupt, click.Abort):
            output.echo_err("\nInterrupted.")
            ctx.exit(_INTERRUPTED)
        except BrokenPipeError:
            _discard_output()
            ctx.exit(_CLOSED_PIPE)
        except OSError as error:
            _discard_output()
            output.echo_err(
                f"error: {error.filename or 'cannot write the output'}: {error.strerror}"
            )
            ctx.exit(output.UNREADABLE)


@click.group(cls=_Corr, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="corr-games", prog_name="corr")
def corr() -> None:
    """Play Phalanx and Egalicon by correspondence. A game is a text file.

    \b
    Example:
      corr invite "Bob <bob@example.org>" phalanx
      corr next
    """


def _discard_output() -> None:
    """Python flushes standard output once more as it exits, and would fail again."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
