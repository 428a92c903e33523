# SPDX-License-Identifier: MIT
"""Drives headless Firefox through its Marionette protocol, on a port of the loopback device."""

import json
import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
import unittest
from pathlib import Path
from typing import Any

from browser import PATIENCE_S

# With no name service it reaches nothing. Its own choice of port lets several run at once.
PREFERENCES = {"marionette.port": 0, "network.dns.disabled": True, "network.proxy.type": 0,
               "network.trr.mode": 5, "network.captive-portal-service.enabled": False,
               "network.connectivity-service.enabled": False, "browser.startup.page": 0,
               "dom.ipc.processPrelaunch.enabled": False, "fission.autostart": False}


class Firefox:
    """One tab, for a with statement."""

    def __init__(self) -> None:
        program = shutil.which("firefox-esr") or shutil.which("firefox")
        if not program:
            raise unittest.SkipTest("firefox-esr is not installed; run make deps")
        self._folder = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        self._home = Path(self._folder.name)
        self._serial = 0
        (self._home / "user.js").write_text("".join(
            f'user_pref("{name}", {json.dumps(value)});\n' for name, value in PREFERENCES.items()))
        with (self._home / "log").open("w") as log:
            self._process = subprocess.Popen(
                [program, "--headless", "--marionette", "--no-remote", "--profile", self._home],
                stdin=subprocess.DEVNULL, stdout=log, stderr=log,
                env={"PATH": os.environ["PATH"], "HOME": str(self._home)})

    def __enter__(self) -> "Firefox":
        try:
            with socket.create_connection(("127.0.0.1", self._port()), PATIENCE_S) as connection:
                self._stream = connection.makefile("rwb")
            self._receive()
            self.call("NewSession")
            self.call("SetTimeouts", script=1000 * PATIENCE_S)
            self.call("SetWindowRect", width=1400, height=1100)
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *exception: object) -> None:
        self._process.send_signal(signal.SIGKILL)
        self._process.wait()
        if hasattr(self, "_stream"):
            self._stream.close()
        self._folder.cleanup()

    def _port(self) -> int:
        path, deadline = self._home / "MarionetteActivePort", time.monotonic() + PATIENCE_S
        while not (path.exists() and path.read_text().strip()):
            assert self._process.poll() is None and time.monotonic() < deadline, \
                f"Firefox did not start:\n{(self._home / 'log').read_text()[-2000:]}"
            time.sleep(0.05)
        return int(path.read_text())

    def _receive(self) -> Any:
        length = b""
        while (byte := self._stream.read(1)) != b":":
            assert byte, "Firefox closed the connection"
            length += byte
        return json.loads(self._stream.read(int(length)))

    def call(self, command: str, **params: Any) -> Any:
        """Any of WebDriver's commands."""
        self._serial += 1
        message = json.dumps([0, self._serial, f"WebDriver:{command}", params]).encode()
        self._stream.write(b"%d:%s" % (len(message), message))
        self._stream.flush()
        _, _, error, result = self._receive()
        assert not error, f"{command}: {error}"
        return result

    def open(self, page: Path, width: int, fragment: str = "") -> None:
        """Shows the page in a frame, since no window of Firefox is as narrow as a phone."""
        outer = page.with_name("outer.html")
        outer.write_text(f'<iframe src="{page.name}{fragment}" width={width} height=844></iframe>')
        self.call("Navigate", url="about:blank")
        self.call("Navigate", url=outer.resolve().as_uri())
        self.call("SwitchToFrame", id=0)

    def eval(self, expression: str) -> Any:
        """The value of an expression, once what the page has asked to draw is drawn."""
        script = ("return new Promise(done => requestAnimationFrame(() => "
                  f"requestAnimationFrame(done))).then(() => {expression})")
        return self.call("ExecuteScript", script=script, args=[])["value"]

    def text(self, selector: str) -> str:
        return str(self.eval(f"document.querySelector({json.dumps(selector)}).innerText"))

    def _find(self, selector: str) -> Any:
        found = self.call("FindElement", using="css selector", value=selector)["value"]
        return next(iter(found.values()))

    def click_on(self, selector: str) -> None:
        self.call("ElementClick", id=self._find(selector))

    def type(self, selector: str, text: str) -> None:
        self.call("ElementSendKeys", id=self._find(selector), text=text)
