# SPDX-License-Identifier: MIT
"""Records a program, and reads its trace as docs/reference/opengl.md describes it."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import ktest
import spans

FOLDER = ktest.BUILD / "selftests/opengl"
FLAVOURS = [name for name in ("native", "i386") if name == "native" or (FOLDER / name).exists()]
VSYNC, IMMEDIATE = 0, 1


class Swaps:
    def __init__(self, command: Sequence[ktest.Word], *flags: ktest.Word, whole: bool = True,
                 **options: Any) -> None:
        self.trace = ktest.scratch() / "opengl.ktr"
        kernel = "--require-kernel" if ktest.GUEST else "--no-kernel"
        done = ktest.katra("record", "-q", kernel, "-o", self.trace, *flags, "--", *command,
                           timeout=300, **options)
        self.output, self.errors = done.stdout, done.stderr
        self.info = ktest.info(self.trace)
        assert self.info["lost"] == 0
        events = [event for event in ktest.dump(self.trace) if event["kind"].startswith("gl_")]
        self.calls = spans.calls(events, whole)

    def table(self, kind: str, *fields: str) -> list[tuple[Any, ...]]:
        return spans.table([call for call in self.calls if call.kind == kind], *fields)

    def frames(self) -> list[int]:
        """How many each window has, in the order of their first. Each numbers its own from 0."""
        seen: Counter[int] = Counter()
        for resource, frame in self.table("gl_present", "resource", "frame"):
            assert frame == seen[resource["id"]], (resource, frame)
            seen[resource["id"]] += 1
        return list(seen.values())
