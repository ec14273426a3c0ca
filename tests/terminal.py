"""Run corr in a pseudo-terminal and type at its prompts."""

import os

import pexpect

from tests.helpers import CORR


def terminal(*words, **env):
    return pexpect.spawn(
        CORR[0], [*CORR[1:], *words], env={**os.environ, **env}, encoding="utf-8", timeout=30
    )


def finish(child, status=0):
    child.expect(pexpect.EOF)
    child.close()
    assert child.exitstatus == status, child.before
    assert "Traceback" not in child.before, child.before
    return child.before


def type_at(child, prompt, line):
    child.expect_exact(prompt)
    printed = child.before
    child.sendline(line)
    return printed
