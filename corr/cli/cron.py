"""Write the line that has cron run `corr sync` for this installation."""

import os
import shlex
import sys


def format_cron_line() -> str:
    """Return a crontab line with a full path, since cron has its own `PATH` and no variables."""
    script = os.path.join(os.path.dirname(sys.executable), "corr")
    program = [script] if os.path.isfile(script) else [sys.executable, "-m", "corr"]
    command = shlex.join([*program, "sync", "--quiet"])
    if home := os.environ.get("CORR_HOME"):
        command = f"CORR_HOME={shlex.quote(os.path.abspath(os.path.expanduser(home)))} {command}"
    return "*/10 * * * * " + command.replace("%", r"\%")  # In a crontab, % starts a new line.
