# SPDX-License-Identifier: MIT
"""Runs files.c and threads.c under katra record."""

import unittest
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import ktest
import spans

PROGRAMS = ktest.BUILD / "selftests/preload"
HAS_I386 = (PROGRAMS / "files-i386").exists()
BUILDS = ["native", "native-variant", *(["i386", "i386-variant"] if HAS_I386 else [])]


class Workload(unittest.TestCase):
    """Each test has a folder with the files that files.c expects."""

    maxDiff = None
    katra = ktest.KATRA

    def setUp(self) -> None:
        self.use_folder(ktest.scratch().resolve())

    def use_folder(self, folder: Path) -> None:
        self.folder = folder
        self.data, self.other = str(folder / "data"), str(folder / "other")
        for path in self.data, self.other:
            Path(path).write_text(("x" * 99 + "\n") * 1000)

    def record(self, *command: ktest.Word, events: str = "+app", flags: Sequence[str] = (),
               **options: Any) -> list[spans.Call]:
        """Keeps what the command printed in self.output, and all events in self.events."""
        trace = ktest.scratch() / "test.ktr"
        kernel = "--require-kernel" if ktest.GUEST else "--source=none"
        done = ktest.run(self.katra, "record", "-q", kernel, "-o", trace, "--events", events,
                         *flags, "--", *command, cwd=self.folder, **options)
        self.assertEqual(done.stderr, "")
        self.assertEqual(ktest.info(trace)["lost"], 0)
        self.output, self.events = done.stdout, ktest.dump(trace)
        return spans.calls([event for event in self.events if event["origin"] == "user"],
                           whole=str(command[0]).startswith(str(PROGRAMS)))

    def reads(self, calls: list[spans.Call], *fields: str) -> list[tuple[Any, ...]]:
        """Of the two files."""
        return spans.table([call for call in calls if call.kind == "file_read" and
                            call["path"] in (self.data, self.other)], *fields)
