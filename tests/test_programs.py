"""Outside programs have a time limit and open no dialog when nobody is at the terminal."""

import os
import socket
import sys
from email.message import EmailMessage
from pathlib import Path
from types import SimpleNamespace

import pytest

from corr import programs
from corr.git import remote, repo
from corr.mail.smtp import MaybeSentError, send_by_command
from corr.programs import TimeLimitError, force_unattended, run_program
from corr.settings.config import run_password_command
from tests.helpers import posix_only, run, write
from tests.repositories import git

pytestmark = posix_only("sh, and sessions of processes")


@pytest.fixture
def short_limit(monkeypatch):
    monkeypatch.setattr(programs, "TIME_LIMIT_SECONDS", 0.3)


@pytest.fixture
def on_terminal(monkeypatch):
    monkeypatch.setattr(sys, "stdin", SimpleNamespace(isatty=lambda: True))


def shell(command, **options):
    return run_program("it", command, folder=".", **options).stdout.decode()


def script(path, text):
    Path(write(path, f"#!/bin/sh\n{text}\n")).chmod(0o755)
    return os.path.abspath(path)


def session_of_a_program():
    return int(shell([sys.executable, "-c", "import os; print(os.getsid(0))"]))


def test_the_error_names_the_program_and_the_limit(short_limit):
    with pytest.raises(TimeLimitError, match=r"it did not finish within 0\.3 seconds"):
        shell("sleep 600")


def test_a_stubborn_grandchild_that_holds_the_pipes_is_killed(short_limit):
    os.mkfifo("alive")
    with open(os.open("alive", os.O_RDONLY | os.O_NONBLOCK), "rb") as alive:
        with pytest.raises(TimeLimitError):
            shell("(trap '' TERM; echo yes; sleep 600; echo no) 3>&1 >alive & wait")
        os.set_blocking(alive.fileno(), True)
        assert alive.read() == b"yes\n"  # This returns only when no writer is left.


def test_a_program_that_ends_is_not_blamed_for_its_daemon(monkeypatch):
    monkeypatch.setattr(programs, "_SECONDS_BETWEEN_CHECKS", 0.1)
    daemon = int(shell("sleep 600 & echo $!"))
    os.kill(daemon, 9)  # This raises if it was stopped already.


def test_much_input_and_output_pass_whole():
    assert shell("cat", stdin=b"x" * 3_000_000) == "x" * 3_000_000


def test_a_program_that_is_slow_to_read_gets_all_its_input(monkeypatch):
    monkeypatch.setattr(programs, "_SECONDS_BETWEEN_CHECKS", 0.01)
    assert shell("echo a; sleep 0.1; wc -c", stdin=b"x" * 300_000).split() == ["a", "300000"]


def test_on_a_terminal_there_is_no_limit(on_terminal, monkeypatch):
    monkeypatch.setattr(programs, "TIME_LIMIT_SECONDS", 0)
    assert shell("sleep 0.1; echo done") == "done\n"


def test_on_a_terminal_a_program_can_reach_it(on_terminal):
    assert session_of_a_program() == os.getsid(0)


def test_the_unattended_mode_can_be_forced(on_terminal):
    with force_unattended():
        assert session_of_a_program() != os.getsid(0)
    assert not programs.is_unattended()


@pytest.mark.parametrize("name", ["DISPLAY", "WAYLAND_DISPLAY", "GPG_TTY", "SSH_ASKPASS"])
def test_no_way_to_a_dialog_is_passed_on(monkeypatch, name):
    monkeypatch.setenv(name, "somewhere")
    assert shell(f"echo ${name}") == "\n"


def test_git_runs_no_askpass_program():
    settings = {"core.askPass": script("ask", "touch asked; echo x")}
    request = b"protocol=https\nhost=127.0.0.1\n"
    with pytest.raises(repo.GitError, match="prompts disabled"):
        repo.git("credential", "fill", stdin=request, settings=settings)
    assert not os.path.exists("asked")


def test_a_transfer_gets_the_longer_limit(monkeypatch):
    monkeypatch.setattr(programs, "TIME_LIMIT_SECONDS", 0)
    assert shell("sleep 0.1; echo done", is_slow=True) == "done\n"


def test_progress_does_not_lengthen_the_limit(short_limit):
    with pytest.raises(TimeLimitError, match=r"within 0\.3 seconds"):
        shell("while :; do echo .; sleep 0.02; done")


def test_a_sendmail_that_hangs_may_have_sent_the_mail(short_limit):
    message = EmailMessage()
    message.set_content("more than a pipe holds\n" * 10_000)
    with pytest.raises(MaybeSentError, match=r"sendmail command did not finish within 0\.3"):
        send_by_command(message, "sleep 600", ".")


def test_a_password_command_that_hangs_is_named(short_limit):
    settings = SimpleNamespace(token_command="", password_command="sleep 600")
    with pytest.raises(TimeLimitError, match="password_command in your settings did not finish"):
        run_password_command(settings, ".")


def test_a_fetch_that_stalls_is_stopped(players, on_terminal, monkeypatch):
    club = players[0].club
    branch = remote.find_tracking_branch(str(club))
    git(club, "config", "remote.origin.uploadpack", script("stall", "sleep 600"))
    monkeypatch.setattr(programs, "SLOW_LIMIT_SECONDS", 0.3)
    with pytest.raises(repo.GitError, match=r"git fetch did not finish within 0\.3 seconds"):
        remote.fetch_upstream(branch, unattended=True)


@pytest.mark.slow
def test_git_itself_stops_a_stalled_fetch_over_http(players, monkeypatch):
    club = players[0].club
    branch = remote.find_tracking_branch(str(club))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(programs, "TIME_LIMIT_SECONDS", 1)
    monkeypatch.setattr(programs, "SLOW_LIMIT_SECONDS", 30)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        git(club, "remote", "set-url", "origin", f"http://127.0.0.1:{silent.getsockname()[1]}/club")
        with pytest.raises(repo.GitError, match="too slow"):
            remote.fetch_upstream(branch, unattended=True)


def test_a_refused_push_shows_no_progress(players):
    club = players[0].club
    script("club.git/hooks/pre-receive", "echo closed today; exit 1")
    git(club, "commit", "--allow-empty", "-qm", "More")
    with pytest.raises(repo.GitError, match=r"^git push failed: remote: closed today"):
        remote.push_branch(remote.find_tracking_branch(str(club)), unattended=True)


@pytest.mark.slow
def test_a_commit_that_is_stopped_leaves_no_lock(players, monkeypatch):
    club = players[1].club
    script(club / ".git/hooks/pre-commit", "sleep 600")
    monkeypatch.setattr(programs, "TIME_LIMIT_SECONDS", 1)
    said = run("say", club / "g.pgx", "Hello", "--as", "Bob", "--commit", status=1).stderr
    assert "git commit did not finish" in said
    assert list(club.glob(".git/*.lock")) == []


@pytest.fixture
def hanging_git(short_limit, monkeypatch):
    folder = os.path.dirname(script("bin/git", "sleep 600"))
    monkeypatch.setenv("PATH", folder, prepend=os.pathsep)


def test_a_time_limit_is_not_taken_for_a_no(hanging_git):
    with pytest.raises(repo.GitTimeLimitError):
        repo.try_git("config", "--get", "corr.command")


def test_reading_a_blob_has_a_limit(hanging_git):
    with pytest.raises(repo.GitTimeLimitError, match="git cat-file"), repo.blob_reader() as read:
        read("0" * 40)
