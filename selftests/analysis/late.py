# SPDX-License-Identifier: MIT
"""A story with one late frame, and the events of slow calls."""

import unittest
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from story import KERNEL, MS, RENDER, SLEEPING, UNINTERRUPTIBLE, Story

PEER, RESOLVE, SEARCH, YIELDS, DEVICE, FORK, COMMAND = range(7)
EVENT, MUTEX, SEMAPHORE, CONDVAR, SIGNAL, ALERT = 0, 1, 2, 4, 9, 10
WRITE, CLOSE, POLL, MMAP, MADVISE, WAIT4, FSYNC, GETRANDOM = 1, 3, 7, 9, 28, 61, 74, 318


class Late(unittest.TestCase):
    def setUp(self) -> None:
        self.story = Story()

    @contextmanager
    def late(self, kernel: bool = True) -> Iterator[Story]:
        """Starts a new story, whose frame 20 has what the caller adds and its usual work."""
        self.story = Story(kernel)
        with self.story.one_frame():
            yield self.story
            self.story.wait(10)

    def expect(self, cause: str, certainty: str, *words: str, **fields: Any) -> Any:
        (hitch,) = self.story.report()["hitches"]
        self.assertEqual((hitch["cause"], hitch["certainty"]), (cause, certainty), hitch["detail"])
        for word in words:
            self.assertIn(word, hitch["detail"])
        for name, value in fields.items():
            self.assertEqual(hitch[name], value)
        self.assertEqual(sum(s["duration_ns"] for s in hitch["segments"]), hitch["duration_ns"])
        return hitch

    @contextmanager
    def slow_call(self, call: str, purpose: int, peer: str = "", tid: int = RENDER,
                  **fields: Any) -> Iterator[None]:
        start = self.story.now
        yield
        self.story.event("slow_call", tid, "calls", call=call, purpose=purpose, object=peer,
                         duration_ns=self.story.now - start, **fields)

    def wait_at(self, site: str, syscall: int, ms: float = 40, by: int = 0,
                hard: bool = True) -> None:
        with self.story.blocked(RENDER, by, syscall, UNINTERRUPTIBLE if hard else SLEEPING):
            self.story.wait(ms)
        self.story.event("wait_site", RENDER, "named", origin=KERNEL, key=site,
                         value=round(ms * MS))
