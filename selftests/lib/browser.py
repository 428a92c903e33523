# SPDX-License-Identifier: MIT
"""Drives headless Chromium through the DevTools protocol, over a pair of pipes."""

import json
import os
import select
import shutil
import signal
import subprocess
import tempfile
import time
import unittest
from pathlib import Path
from typing import Any

FLAGS = ["--headless", "--no-sandbox", "--disable-gpu", "--disable-dev-shm-usage", "--no-first-run",
         "--disable-background-networking", "--disable-component-update", "--disable-extensions",
         "--host-resolver-rules=MAP * ~NOTFOUND", "--no-proxy-server", "--remote-debugging-pipe"]
PATIENCE_S = 180
OVERFLOW = """[...document.querySelectorAll("body *")].filter(node => node.checkVisibility() &&
    node.getBoundingClientRect().right > document.documentElement.clientWidth + 0.5)
    .map(node => node.id || node.outerHTML.slice(0, 60))"""


class Browser:
    """One tab. Use it in a with statement, or close() it.

    errors holds the page's uncaught exceptions, logged errors and dialogs, and requests every URL
    that it asked for, both since open().
    """

    def __init__(self, width: int = 1280, height: int = 900) -> None:
        if not shutil.which("chromium"):
            raise unittest.SkipTest("chromium is not installed; run make deps")
        self.errors: list[str] = []
        self.requests: list[str] = []
        self._loaded = False
        self._serial = 0
        self._unread = b""
        self._session: dict[str, str] = {}
        self._home = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        # Chromium wants its pipes as descriptors 3 and 4, and a short path for its socket.
        self._process = subprocess.Popen(
            ["sh", "-c", 'exec chromium "$@" 3<&0 4>&1 </dev/null >"$HOME/log" 2>&1', "sh", *FLAGS,
             f"--user-data-dir={self._home.name}/profile"],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE,
            env={"PATH": os.environ["PATH"], "HOME": self._home.name})
        target = self.call("Target.createTarget", url="about:blank")["targetId"]
        self._session = self.call("Target.attachToTarget", targetId=target, flatten=True)
        for domain in ("Page", "Runtime", "Log", "Network"):
            self.call(f"{domain}.enable")
        self.resize(width, height)

    def __enter__(self) -> "Browser":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._process.send_signal(signal.SIGTERM)
        try:
            self._process.communicate(timeout=20)
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.wait()
        self._home.cleanup()

    def _send(self, method: str, params: dict[str, Any]) -> int:
        assert self._process.stdin
        self._serial += 1
        message = {"id": self._serial, "method": method, "params": params, **self._session}
        self._process.stdin.write(json.dumps(message).encode() + b"\0")
        self._process.stdin.flush()
        return self._serial

    def _receive(self) -> Any:
        assert self._process.stdout
        while b"\0" not in self._unread:
            ready = select.select([self._process.stdout], [], [], PATIENCE_S)[0]
            more = os.read(self._process.stdout.fileno(), 1 << 20) if ready else b""
            if not more:
                log = Path(self._home.name, "log").read_text(errors="replace")
                raise AssertionError(f"Chromium does not answer:\n{log[-2000:]}")
            self._unread += more
        text, self._unread = self._unread.split(b"\0", 1)
        message = json.loads(text)
        self._note(message.get("method"), message.get("params"))
        return message

    def _note(self, event: str | None, params: Any) -> None:
        if event == "Page.loadEventFired":
            self._loaded = True
        elif event == "Network.requestWillBeSent":
            self.requests.append(params["request"]["url"])
        elif event == "Runtime.exceptionThrown":
            self.errors.append(_describe(params["exceptionDetails"]))
        elif event == "Runtime.consoleAPICalled" and params["type"] == "error":
            self.errors.append(str(params["args"]))
        elif event == "Log.entryAdded" and params["entry"]["level"] == "error":
            self.errors.append(params["entry"]["text"])
        elif event == "Page.javascriptDialogOpening":
            self.errors.append(f"dialog: {params['message']}")
            self._send("Page.handleJavaScriptDialog", {"accept": False})

    def call(self, method: str, **params: Any) -> Any:
        """Any command of the protocol."""
        serial = self._send(method, params)
        while (message := self._receive()).get("id") != serial:
            pass
        assert "error" not in message, f"{method}: {message['error']}"
        return message["result"]

    def _load(self, method: str, **params: Any) -> None:
        self.errors, self.requests, self._loaded = [], [], False
        self.call(method, **params)
        while not self._loaded:
            self._receive()
        self.settle()

    def open(self, page: Path, fragment: str = "") -> None:
        """A fragment starts with #. The page is loaded anew, even if it is open."""
        if fragment:
            self._load("Page.navigate", url="about:blank")
        self._load("Page.navigate", url=page.resolve().as_uri() + fragment)

    def reload(self) -> None:
        self._load("Page.reload")

    def until(self, expression: str) -> None:
        """Waits until an expression is true, as after a scroll, which the browser animates."""
        deadline = time.monotonic() + PATIENCE_S / 6
        while not self.eval(f"Boolean({expression})"):
            assert time.monotonic() < deadline, f"never true: {expression}"
            self.settle()

    def eval(self, expression: str) -> Any:
        """The value of a JavaScript expression, or of the promise that it gives."""
        reply = self.call("Runtime.evaluate", expression=expression, returnByValue=True,
                          awaitPromise=True)
        assert "exceptionDetails" not in reply, _describe(reply["exceptionDetails"])
        return reply["result"].get("value")

    def settle(self) -> None:
        """Waits until what the page has asked to draw is drawn."""
        self.eval("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")

    def text(self, selector: str = "body") -> str:
        """What is visible of an element."""
        return str(self.eval(f"(node => node?.checkVisibility() ? node.innerText : '')"
                             f"(document.querySelector({json.dumps(selector)}))"))

    def box(self, selector: str) -> Any:
        """Scrolls an element into view, and gives its x, y, width and height in the window."""
        return self.eval(f"(node => (node.scrollIntoView({{block: 'nearest'}}), "
                         f"node.getBoundingClientRect().toJSON()))"
                         f"(document.querySelector({json.dumps(selector)}))")

    def _mouse(self, kind: str, x: float, y: float, **more: Any) -> None:
        self.call("Input.dispatchMouseEvent", type=kind, x=x, y=y, **more)
        self.settle()

    def hover(self, x: float, y: float) -> None:
        self._mouse("mouseMoved", x, y)

    def wheel(self, x: float, y: float, delta: float) -> None:
        self._mouse("mouseWheel", x, y, deltaX=0, deltaY=delta)

    def drag(self, x: float, y: float, to_x: float, to_y: float) -> None:
        self._mouse("mousePressed", x, y, button="left", clickCount=1)
        self._mouse("mouseMoved", to_x, to_y, button="left", buttons=1)
        self._mouse("mouseReleased", to_x, to_y, button="left", clickCount=1)

    def click(self, x: float, y: float) -> None:
        self.drag(x, y, x, y)

    def click_on(self, selector: str) -> None:
        box = self.box(selector)
        self.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)

    def _touch(self, kind: str, *points: tuple[float, float]) -> None:
        self.call("Input.dispatchTouchEvent", type=kind, touchPoints=[
            {"x": x, "y": y, "id": index} for index, (x, y) in enumerate(points)])
        self.settle()

    def tap(self, x: float, y: float) -> None:
        self._touch("touchStart", (x, y))
        self._touch("touchEnd")

    def pinch(self, x: float, y: float, apart: float, to_apart: float) -> None:
        """Two fingers, side by side around a point."""
        self._touch("touchStart", (x - apart / 2, y), (x + apart / 2, y))
        self._touch("touchMove", (x - to_apart / 2, y), (x + to_apart / 2, y))
        self._touch("touchEnd")

    def type(self, selector: str, text: str) -> None:
        """Replaces what an input holds."""
        self.eval(f"(node => (node.focus(), node.select()))"
                  f"(document.querySelector({json.dumps(selector)}))")
        self.call("Input.insertText", text=text)
        self.settle()

    def press(self, key: str) -> None:
        text = "\r" if key == "Enter" else key if len(key) == 1 else ""
        self.call("Input.dispatchKeyEvent", type="keyDown", key=key, text=text)
        self.call("Input.dispatchKeyEvent", type="keyUp", key=key)
        self.settle()

    def resize(self, width: int, height: int, touch: bool = False) -> None:
        self.call("Emulation.setTouchEmulationEnabled", enabled=touch, maxTouchPoints=2)
        self.call("Emulation.setDeviceMetricsOverride", width=width, height=height,
                  deviceScaleFactor=1, mobile=False)

    def drawn_texts(self, viewport: str) -> Any:
        """What one of the pages' viewports writes on its canvas."""
        return self.eval(f"""(() => {{
            const context = {viewport}.canvas.getContext("2d"), texts = [];
            context.fillText = text => texts.push(text);
            {viewport}.paint();
            delete context.fillText;
            return texts;
        }})()""")

    def overflow(self) -> Any:
        """The visible elements that reach past the window's right edge."""
        return self.eval(OVERFLOW)

    def set_dark(self, dark: bool) -> None:
        self.call("Emulation.setEmulatedMedia", features=[
            {"name": "prefers-color-scheme", "value": "dark" if dark else "light"}])
        self.settle()


def _describe(details: Any) -> str:
    return str(details.get("exception", {}).get("description") or details["text"])
