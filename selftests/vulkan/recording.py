# SPDX-License-Identifier: MIT
"""Records the scene program, and reads its trace as docs/reference/vulkan.md describes it."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import ktest

FOLDER = ktest.BUILD / "selftests/vulkan"
SWAPCHAIN, QUEUE, PIPELINE, MEMORY, BUFFER, IMAGE, FENCE, SEMAPHORE = range(1, 9)
DEVICE, COMMAND_BUFFER = 10, 11
FOREVER = 2**64 - 1
MOCK = {"VK_LAYER_PATH": str(FOLDER / "mock"), "VK_INSTANCE_LAYERS": "VK_LAYER_KATRA_mock"}


def pair(low: int, high: int) -> int:
    return low | high << 32


def hash_of(*hashes: int) -> int:
    return ktest.fnv(b"".join(value.to_bytes(8, "little") for value in hashes))


class Event:
    def __init__(self, raw: Any) -> None:
        self.kind: str = raw["kind"]
        self.phase: str = raw["phase"]
        self.time: int = raw["ts_ns"]
        self.call: str | None = raw.get("call")
        self.span: int = raw.get("span", 0)
        self.cause: int = raw.get("causes", [0])[0]
        self.domain: int = raw.get("resource", {}).get("domain", 0)
        self.id: int = raw.get("resource", {}).get("id", 0)
        self.payload: dict[str, Any] = raw["payload"]
        self.name: str | None = self.payload.get("name")
        self.values = tuple(self.payload.get(key, 0) for key in "abcd")


@dataclass
class Thing:
    domain: int
    values: tuple[int, ...] = ()
    name: str | None = None
    bindings: set[tuple[int, ...]] = field(default_factory=set)


class Recording:
    def __init__(self, command: Sequence[ktest.Word], env: dict[str, str],
                 events: str = "") -> None:
        trace = ktest.scratch() / "vulkan.ktr"
        flags = ["--events", events] if events else []
        flags += ["--require-kernel"] if ktest.GUEST else []
        done = ktest.katra("record", "-o", trace, *flags, "--", *command, env=env, timeout=300)
        assert ktest.info(trace)["lost"] == 0
        self.output: str = done.stdout + done.stderr
        self.events = [Event(raw) for raw in ktest.dump(trace) if raw["origin"] == "user"]
        self.facts: dict[str, list[int]] = defaultdict(list)
        for words in map(str.split, done.stdout.splitlines()):
            if words[:1] == ["fact"]:
                self.facts[words[1]].append(int(words[2]))

    def of(self, kind: str, phase: str = "") -> list[Event]:
        """The events of a kind; by default, all but the ends of spans."""
        return [event for event in self.events if event.kind == kind
                and (event.phase == phase if phase else event.phase != "end")]

    def values(self, kind: str, phase: str = "") -> list[tuple[int, ...]]:
        return [event.values for event in self.of(kind, phase)]

    def end(self, begin: Event) -> Event:
        """The one end of a span, which must agree with its begin."""
        end, = (event for event in self.of(begin.kind, "end") if event.span == begin.span)
        assert (end.call, end.domain, end.id) == (begin.call, begin.domain, begin.id)
        assert end.time >= begin.time
        return end

    def between(self, first: str | None, last: str) -> list[Event]:
        """The events from one of the program's marks, or the start, to another."""
        marks = {event.name: at for at, event in enumerate(self.events)
                 if event.kind == "katra_mark"}
        return self.events[marks[first] if first else 0:marks[last]]


def replay(events: Iterable[Event]) -> dict[int, Thing]:
    """What is alive after these events. A binding must follow its object and its memory."""
    things: dict[int, Thing] = {}
    for event in events:
        if event.kind in ("vk_swapchain", "vk_memory", "vk_object"):
            things[event.id] = Thing(event.domain, event.values)
        elif event.kind == "vk_bind":
            assert things[event.values[0]].domain == MEMORY
            things[event.id].bindings.add(event.values[:3])
        elif event.kind == "vk_name":
            things.setdefault(event.id, Thing(event.domain)).name = event.name
        elif event.kind == "vk_destroy":
            things.pop(event.id, None)
            for thing in things.values() if event.domain == MEMORY else ():
                thing.bindings = {bound for bound in thing.bindings if bound[0] != event.id}
    return things
