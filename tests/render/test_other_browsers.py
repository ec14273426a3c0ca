"""The page's main jobs in Firefox and in WebKit, the engine of every browser on an iPhone."""

import os
import shutil
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.helpers import SAMPLES, run
from tests.render.helpers import mailed, receive
from tests.servers import free_port

# Marionette uses deprecated calls, and leaks a socket each time it asks if Firefox has started.
pytestmark = [
    pytest.mark.slow,
    pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::ResourceWarning"),
]

RECORD_ERRORS = "window.errors = []; addEventListener('error', (e) => errors.push(e.message));"


def require(program):
    path = shutil.which(program)
    if not (path or os.environ.get("CI")):
        pytest.skip(f"{program} is not installed")
    return path


class Browser:
    """What the tests need of either driver."""

    def __init__(self, driver, navigate, **script_options):
        self._driver = driver
        self._navigate = navigate
        self._script_options = script_options

    def open(self, fragment=""):
        self._navigate("about:blank")
        self._navigate(Path("out.html").resolve().as_uri() + fragment)
        self.evaluate(RECORD_ERRORS)

    def reload(self):
        self._driver.refresh()
        self.evaluate(RECORD_ERRORS)

    def evaluate(self, script):
        return self._driver.execute_script(script, **self._script_options)

    def find(self, selector):
        return self._driver.find_element("css selector", selector)

    def point(self, *points):
        for point in points:
            self.find(f'[data-point="{point}"]').click()

    def press(self, label):
        time.sleep(0.55)  # Any sooner could be the second half of a double tap.
        self._driver.find_element(
            "xpath", f'//*[contains(text(), "{label}")][not(self::script)][not(self::p)]'
        ).click()

    def wait_for(self, condition):
        for _ in range(100):
            if self.evaluate(f"return {condition}"):
                return
            time.sleep(0.1)
        raise AssertionError(condition)


@contextmanager
def firefox(folder):
    from marionette_driver.marionette import Marionette

    driver = Marionette(
        bin=require("firefox-esr"),
        port=free_port(),
        headless=True,
        workspace=str(folder),
        gecko_log=str(folder / "firefox.log"),
        prefs={"network.dns.disabled": True},
    )
    try:
        driver.start_session()
        yield Browser(driver, driver.navigate, sandbox=None)
    finally:
        driver.quit(in_app=False)
        driver.cleanup()


@contextmanager
def webkit(folder):
    from selenium.webdriver import WebKitGTK, WebKitGTKOptions, WebKitGTKService

    program = require("WebKitWebDriver")
    command = [
        require("Xvfb"),
        "-displayfd",
        "1",
        "-nolisten",
        "tcp",
        "-screen",
        "0",
        "1280x1024x24",
    ]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as screen:
        try:
            environment = {**os.environ, "DISPLAY": f":{screen.stdout.readline().strip()}"}
            driver = WebKitGTK(WebKitGTKOptions(), WebKitGTKService(program, env=environment))
            try:
                yield Browser(driver, driver.get)
            finally:
                driver.quit()
        finally:
            screen.terminate()


@pytest.fixture(scope="module", params=[firefox, webkit])
def running_browser(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("browser")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HOME", str(folder))
        for name in [name for name in os.environ if name.startswith(("XDG_", "DBUS_"))]:
            patch.delenv(name)
        with request.param(folder) as started:
            yield started


@pytest.fixture
def other(running_browser):
    yield running_browser
    assert running_browser.evaluate("return window.errors") == []


def test_a_turn_survives_a_reload_and_is_sent_with_an_offer(other):
    other.open(mailed("R c4", options=["--time-control", "3d"]))
    assert "due by" in other.find("#facts").text
    other.point("g6", "h8", "g5")
    other.reload()
    other.press("End turn")
    other.press("Reply")
    time.sleep(0.55)
    other.find("#offer").click()
    game = receive(other.find("#outputs a").get_attribute("href"))
    assert game["moves"][-1]["actions"] == ["R g6", "h8-g5"]
    assert game["draw_offered"]


def test_a_stack_is_confirmed_and_sent(other):
    other.open(mailed("a2-a3", game="egalicon"))
    other.point("a5", "b5")
    other.press("Stack")
    other.press("Reply")
    game = receive(other.find("#outputs a").get_attribute("href"))
    assert game["moves"][-1]["actions"] == ["a5-b5"]


def test_a_table_opens_a_game_and_leads_back(other):
    run("standings", SAMPLES / "phalanx.pgx", "-o", "out.html")
    other.open()
    other.find("#crosstable td a").click()
    other.wait_for("!document.getElementById('viewer').hidden")
    other.find("#last").click()
    assert "wins" in other.find("#state").text
    other.find("#back").click()
    other.wait_for("!document.getElementById('front').hidden")


def test_an_arrow_key_can_be_held_down(other):
    run("export", SAMPLES / "phalanx.pgx", "-o", "out.html")
    other.open("#g1-t1")
    left, right = "\ue012", "\ue014"
    other.find("#flip").send_keys((right + left) * 125 + right * 300)
    assert "wins" in other.find("#state").text
    other.wait_for("history.state.frame === document.querySelector('[aria-current]').dataset.frame")
