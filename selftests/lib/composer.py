# SPDX-License-Identifier: MIT
"""Composes a trace event by event, so that a test knows every time in it."""

from pathlib import Path

import ktest

USER, KERNEL, RECORDER = range(3)
START = 1_000_000_000


class Composer:
    """Times count from START, in ns. Events may be added in any order.

    A begin before START is that of a span already open when the trace starts, as in a snapshot.
    """

    def __init__(self) -> None:
        self._preamble: list[str] = []
        self._events: list[tuple[int, str]] = []
        self._keys: dict[str, int] = {}

    def thread(self, tid: int, pid: int, name: str, target: bool = True) -> None:
        self._preamble.append(f"thread {tid} {pid} {int(target)} {name}")

    def _key(self, text: str) -> int:
        if text not in self._keys:
            self._keys[text] = ktest.fnv(text.encode(errors="surrogateescape"))
            self._preamble.append(f"text {text}")
        return self._keys[text]

    def add(self, time: int, tid: int, kind: str, payload: str = "none",
            fields: dict[str, int | str] | None = None, *, phase: str = "instant", span: int = 0,
            cause: int = 0, resource: tuple[str, int] = ("none", 0), cpu: int = 0,
            origin: int = USER) -> None:
        """A field that is given a text gets that text's key."""
        words = [f"open {kind}" if time < 0 else kind, payload, START + time, tid, cpu, origin,
                 phase, span, cause, *resource]
        for name, value in (fields or {}).items():
            words += [name, self._key(value) if isinstance(value, str) else value % 2**64]
        self._events.append((time, " ".join(map(str, words))))

    def zone(self, start: int, end: int | None, tid: int, name: str, span: int = 0, cause: int = 0,
             end_tid: int = 0) -> None:
        span = span or 1_000_000 + len(self._events)
        self.add(start, tid, "katra_zone", "named", {"key": name}, phase="begin", span=span,
                 cause=cause)
        if end is not None:
            self.add(end, end_tid or tid, "katra_zone", phase="end", span=span)

    def present(self, time: int, tid: int, frame: int, swapchain: int = 1) -> None:
        self.add(time, tid, "vk_present", "present", {"frame": frame},
                 resource=("swapchain", swapchain))

    def write(self) -> Path:
        path = ktest.scratch() / "composed.ktr"
        events = [line for _, line in sorted(self._events, key=lambda event: event[0])]
        lines = "\n".join(self._preamble + events) + "\n"
        ktest.run(ktest.BUILD / "selftests/export/compose", path, text=False,
                  input=lines.encode(errors="surrogateescape"))
        return path
