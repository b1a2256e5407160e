"""Chromium through Playwright, and Firefox through WebDriver BiDi.

Playwright drives only its own build of Firefox, which no package manager has.
"""

import json
import re
import shutil
import subprocess
from contextlib import contextmanager


def _first_on_path(*names):
    return next(filter(None, map(shutil.which, names)), None)


def chromium():
    return _first_on_path("chromium", "google-chrome", "chrome")


def firefox():
    return _first_on_path("firefox-esr", "firefox")


@contextmanager
def launched_chromium():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        flags = ["--disable-background-networking", "--disable-component-update"]
        with playwright.chromium.launch(executable_path=chromium(), args=flags) as launched:
            yield launched


class FirefoxTab:
    """The few methods of Playwright's page that the test of links needs."""

    def __init__(self, socket):
        self._socket = socket
        self._send("session.new", capabilities={})
        self.new()

    def new(self):
        self._tab = self._send("browsingContext.create", type="tab")["context"]

    def goto(self, url):
        self._send("browsingContext.navigate", context=self._tab, url=url, wait="complete")

    def reload(self):
        self._send("browsingContext.reload", context=self._tab, wait="complete")

    def evaluate(self, script):
        script = f"(async () => JSON.stringify(await ({script}) ?? null))()"
        target = {"context": self._tab}
        ran = self._send("script.evaluate", expression=script, target=target, awaitPromise=True)
        assert ran["type"] == "success", ran
        return json.loads(ran["result"]["value"])

    def _send(self, method, **params):
        self._socket.send(json.dumps({"id": 1, "method": method, "params": params}))
        answer = json.loads(self._socket.recv(timeout=120))
        assert answer["type"] == "success", answer
        return answer["result"]


@contextmanager
def firefox_tab(profile):
    from websockets.sync.client import connect

    command = [firefox(), "--headless", "--profile", profile, "--remote-debugging-port=0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            said = (re.search(r"ws://\S+", line) for line in process.stderr)
            with connect(f"{next(filter(None, said))[0]}/session", proxy=None) as socket:
                yield FirefoxTab(socket)
        finally:
            process.terminate()
