"""Imports point one way, and some jobs have exactly one home."""

import ast
import os
import re
import subprocess
import sys
from functools import cache
from graphlib import CycleError, TopologicalSorter

import pytest

from corr.system import is_windows
from tests.helpers import ROOT, start

# A module may import only from its own part and those before it.
LAYERS = [
    "corr_pgx",
    "corr.errors corr.system corr.programs",
    "corr.rules",
    "corr.model",
    "corr.verify",
    "corr.edit",
    "corr.storage",
    "corr.settings",
    "corr.computer corr.notebook",
    "corr.render",
    "corr.mail",
    "corr.exchange",
    "corr.git",
    "corr.stats",
    "corr.tournament",
    "corr.player",
    "corr.referee",
    "corr.sync",
    "corr.cli",
    "corr.api",
    "corr.__main__ corr.__init__",
]
SOURCES = {
    ".".join(path.relative_to(package.parent).with_suffix("").parts): path.read_text("utf-8")
    for package in (ROOT / "corr", ROOT / "notation" / "corr_pgx")
    for path in package.rglob("*.py")
}


def within(module, packages):
    return any(f"{module}.".startswith(f"{package}.") for package in packages.split())


def layer(module):
    return next(number for number, packages in enumerate(LAYERS) if within(module, packages))


@cache
def imports(source):
    """Every imported name, those inside functions too."""
    names = []
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            names.extend(alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, "a relative import would hide from these tests"
            names.extend(f"{node.module}.{alias.name}" for alias in node.names)
    return tuple(names)


def arrows(sources):
    """For each module, the modules of ours that it imports."""
    return {
        module: {
            name if name in sources else name.rpartition(".")[0]
            for name in imports(source)
            if within(name, "corr corr_pgx")
        }
        for module, source in sources.items()
    }


def wrong_way(sources):
    pairs = ((module, used) for module, targets in arrows(sources).items() for used in targets)
    return [(module, used) for module, used in pairs if layer(used) > layer(module)]


def circle(sources):
    try:
        TopologicalSorter(arrows(sources)).prepare()
    except CycleError as error:
        return set(error.args[1])
    return set()


def with_import(module, line):
    return SOURCES | {module: f"{SOURCES[module]}\ndef lazily():\n    {line}\n"}


def importers(packages):
    return {
        module
        for module, source in SOURCES.items()
        if any(within(name, packages) for name in imports(source))
    }


def test_imports_point_one_way():
    assert sum(map(len, arrows(SOURCES).values())) > 100
    assert wrong_way(SOURCES) == []


def test_an_import_the_wrong_way_is_found():
    sources = with_import("corr.model.game", "from corr.storage import write")
    assert wrong_way(sources) == [("corr.model.game", "corr.storage.write")]


def test_no_modules_import_each_other_in_a_circle():
    assert circle(SOURCES) == set()


def test_a_circle_inside_a_folder_is_found():
    sources = with_import("corr.edit.actor", "from corr.edit.turns import play_turn")
    assert wrong_way(sources) == []
    assert circle(sources) == {"corr.edit.actor", "corr.edit.turns"}


def test_no_test_module_is_imported():
    """Shared code belongs in a helper module, and shared fixtures in a conftest.py."""
    paths = list((ROOT / "tests").rglob("*.py"))
    assert len(paths) > 50
    found = [
        f"{path.relative_to(ROOT)} imports {name}"
        for path in paths
        for name in imports(path.read_text("utf-8"))
        if any(part.startswith("test_") for part in name.split("."))
    ]
    assert found == []


def test_a_folders_init_is_only_its_docstring():
    inits = [name for name in SOURCES if name.endswith(".__init__") and name != "corr.__init__"]
    assert len(inits) > 10
    assert [name for name in inits if len(ast.parse(SOURCES[name]).body) != 1] == []


@pytest.mark.parametrize(
    ("packages", "homes"),
    [
        ("click", "corr.cli"),
        ("filelock", "corr.storage.write"),
        ("tabulate wcwidth", "corr.render.terminal"),
        ("pyparsing", "corr_pgx.grammar"),
        ("imapclient imaplib", "corr.mail.imap_session"),
        ("sqlite3", "corr.exchange.journal"),
        ("tomlkit tomllib platformdirs", "corr.settings corr.notebook"),
        ("corr.referee", "corr.referee corr.sync corr.cli"),
        ("jinja2", "corr.render.web corr.mail.layout"),
        ("email smtplib", "corr.mail"),
        ("webencodings", "corr.mail corr_pgx.decoding"),
        (
            "subprocess",
            "corr.verify.signatures corr.git.repo corr.programs",
        ),
        (
            "corr.rules.phalanx corr.rules.phalanx_board corr.rules.egalicon",
            "corr.rules corr.render corr.computer",
        ),
    ],
)
def test_a_dependency_stays_where_it_belongs(packages, homes):
    assert importers(packages)
    assert [module for module in importers(packages) if not within(module, homes)] == []


def test_the_rules_use_only_the_notations_plain_data():
    used = {
        name
        for module, targets in arrows(SOURCES).items()
        if within(module, "corr.rules")
        for name in targets
        if within(name, "corr_pgx")
    }
    assert used == {"corr_pgx.model", "corr_pgx.diagram"}


def test_what_the_library_can_raise_names_no_option():
    library = "corr_pgx corr.rules corr.model corr.verify corr.edit corr.storage corr.api"
    texts = [
        node.value
        for module, source in SOURCES.items()
        if within(module, f"{library} corr.exchange.reconcile")
        for node in ast.walk(ast.parse(source))
        if isinstance(node, ast.Constant) and isinstance(node.value, str)
    ]
    assert len(texts) > 500
    assert [text for text in texts if re.search(r"--[a-z]{2}", text)] == []


def test_a_plain_move_loads_nothing_that_it_does_not_use(monkeypatch):
    monkeypatch.delenv("CORR_HOME")
    for name in ("HOME", "XDG_CONFIG_HOME"):
        monkeypatch.setenv(name, os.getcwd())
    script = "import sys\nfrom corr.cli.main import corr\n"
    script += "corr(sys.argv[1:], standalone_mode=False)\nprint(*sys.modules)"
    loaded = subprocess.check_output(
        [sys.executable, "-c", script, "move", start("game.pgx", "R c4"), "R g6"], text=True
    ).split()
    assert "corr.edit.turns" in loaded
    heavy = "pyparsing jinja2 email subprocess multiprocessing sqlite3 tomllib tomlkit "
    heavy += "tabulate wcwidth "
    heavy += "" if is_windows() else "tempfile "  # Windows locks a temporary file.
    heavy += "platformdirs " if sys.platform == "linux" else ""
    heavy += "corr.verify.signatures corr.exchange corr.mail corr.git corr.computer corr.api"
    assert [module for module in loaded if within(module, heavy)] == []


def test_only_the_exchange_knows_the_journals_tables():
    statement = re.compile(r"\"(SELECT|INSERT|REPLACE|UPDATE|DELETE) ")
    modules = [module for module, source in SOURCES.items() if statement.search(source)]
    assert "corr.exchange.journal" in modules
    assert [module for module in modules if not within(module, "corr.exchange")] == []
