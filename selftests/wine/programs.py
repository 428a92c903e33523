# SPDX-License-Identifier: MIT
"""Runs the Windows programs under Wine and katra record."""

import ctypes
import os
import platform
import shutil
import tempfile
import unittest
from pathlib import Path

import ktest
import spans

PROGRAMS = ktest.BUILD / "selftests/wine"
FLAVOURS = [flavour for flavour in ("native", "i386") if (PROGRAMS / flavour).exists()]

# Debian's Wine has no preloader. Now and then Linux puts a process's heap where Windows' shared
# data must go, and that process does not start. Children inherit this, where it is allowed.
ADDR_NO_RANDOMIZE = 0x40000
ctypes.CDLL(None).personality(ADDR_NO_RANDOMIZE)

# Debian 13's wineserver aborts if TMPDIR is set. Python goes on using the folder once it has asked.
if platform.freedesktop_os_release().get("VERSION_ID") != "12":
    tempfile.gettempdir()
    os.environ.pop("TMPDIR", None)

needs_wine = unittest.skipUnless(FLAVOURS and shutil.which("wine"),
                                 "needs Wine and mingw-w64, on x86-64")


def is_wine_8() -> bool:
    return bool(ktest.run("wine", "--version").stdout.startswith("wine-8."))


class Game:
    """A program in a folder of its own, with a prefix of its own."""

    launcher: tuple[ktest.Word, ...] = ("wine",)

    def __init__(self, name: str, flavour: str = "native") -> None:
        self.name, self.folder, self.prefix = name, ktest.scratch().resolve(), ktest.scratch()
        shutil.copy(PROGRAMS / flavour / name, self.folder)
        (self.folder / "assets").mkdir()
        (self.folder / "assets/level.pak").write_bytes(bytes(1000))

        template = Path(ktest.run(ktest.ROOT / "selftests/wine/prefix").stdout.strip())
        for path in [*template.glob("*.reg"), template / ".update-timestamp"]:
            shutil.copy(path, self.prefix)
        shutil.copytree(template / "dosdevices", self.prefix / "dosdevices", symlinks=True)
        (self.prefix / "drive_c").symlink_to(template / "drive_c")
        self.env = {"WINEPREFIX": str(self.prefix), "WINEDEBUG": "-all",
                    "WINEDLLOVERRIDES": "mscoree,mshtml=;winemenubuilder.exe=d"}

    def run(self, *arguments: ktest.Word, under: tuple[ktest.Word, ...] = ()) -> ktest.Process:
        try:
            return ktest.run(*under, *self.launcher, self.name, *arguments,
                             cwd=self.folder, env=self.env)
        finally:
            ktest.run("wineserver", "--wait", env=self.env)

    def record(self, *arguments: ktest.Word, events: str = "+app") -> Path:
        """Keeps the finished process in self.done."""
        trace = ktest.scratch() / "test.ktr"
        kernel = "--require-kernel" if ktest.GUEST else "--no-kernel"
        self.done = self.run(*arguments, under=(ktest.KATRA, "record", "-q", kernel, "-o", trace,
                                                "--events", events, "--"))
        return trace

    def calls(self, *arguments: ktest.Word, events: str = "+app") -> list[spans.Call]:
        """Records the program, and returns what its main thread did."""
        trace = self.record(*arguments, events=events)
        assert ktest.info(trace)["lost"] == 0
        every = ktest.dump(trace)
        pid = next(event["pid"] for event in reversed(every) if event.get("thread") == self.name)
        return spans.calls([event for event in every if event["tid"] == pid], whole=False)

    def files(self) -> set[Path]:
        """Those of its folder and of its prefix, but for Debian's note of the server's socket."""
        roots = self.folder, self.prefix, (self.prefix / "drive_c").resolve()
        return {path for root in roots for path in root.rglob("*")} - {self.prefix / "wineserver"}
