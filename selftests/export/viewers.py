# SPDX-License-Identifier: MIT
"""Loads an export as each of its readers would, into one shape. Times are whole ns or bytes."""

import csv
import json
import os
import zlib
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import ktest
from browser import Browser

# Debian has Catapult's viewer in Go's sources.
CATAPULT = next((page.parent for folder in ("cmd/trace", "internal/trace/traceviewer")
                 for page in Path("/usr/share").glob(f"go-*/src/{folder}/static/*.html")),
                Path("/usr/share/go/missing"))
TRACE_PROCESSOR = os.environ.get("TRACE_PROCESSOR", "")


@dataclass
class Slice:
    track: str
    name: str
    category: str
    start: int
    duration: int
    args: dict[str, Any]


@dataclass
class View:
    slices: list[Slice] = field(default_factory=list)
    flows: list[Any] = field(default_factory=list)  # (from, to), by name
    counters: list[Any] = field(default_factory=list)  # (name, unit, time, value)
    cpus: list[Any] = field(default_factory=list)  # (cpu, start, duration, name), without idle
    # (tid, start, duration, state, waker's tid); None from a reader that does not derive them
    states: list[Any] | None = None


class Message:
    """The protobuf wire format, knowing nothing of katra's schema."""

    def __init__(self, data: bytes) -> None:
        self.fields: dict[int, list[Any]] = defaultdict(list)
        self._data, self._at = data, 0
        while self._at < len(data):
            number, wire = divmod(self._varint(), 8)
            assert wire in (0, 1, 2)
            self.fields[number].append(self._varint() if wire == 0 else
                                       self._take(8 if wire == 1 else self._varint()))

    def _take(self, length: int) -> bytes:
        self._at += length
        assert self._at <= len(self._data)
        return self._data[self._at - length:self._at]

    def _varint(self) -> int:
        value = shift = 0
        while (byte := self._data[self._at]) > 0x7f:
            value, shift, self._at = value | (byte & 0x7f) << shift, shift + 7, self._at + 1
        self._at += 1
        return value | byte << shift

    def __getitem__(self, number: int) -> Any:
        only, = self.fields[number]
        return only

    def get(self, number: int, default: Any = None) -> Any:
        return self[number] if self.fields[number] else default

    def all(self, number: int) -> list["Message"]:
        return [Message(each) for each in self.fields[number]]


def signed(value: int) -> int:
    return value - 2**64 if value >> 63 else value


def _arguments(event: Message) -> dict[str, Any]:
    return {each[10].decode(): each[6].decode() if each.get(6) else
            each.get(3, each.get(7, signed(each.get(4, 0)))) for each in event.all(4)}


def _decode_tracks(packets: list[Message], view: View) -> None:
    threads = {thread[1]: thread[2] for packet in packets for tree in packet.all(2)
               for thread in tree.all(2)}
    tracks = {track[1]: track for packet in packets for track in packet.all(60)}
    names = {uuid: (threads[Message(track[4])[2]] if track.get(4) else track.get(2, b"")).decode()
             for uuid, track in tracks.items()}
    events = [(packet[8], event) for packet in packets for event in packet.all(11) if packet[10]]
    stacks: dict[int, list[Slice]] = defaultdict(list)
    sources: dict[bytes, str] = {}
    for time, event in sorted(events, key=lambda pair: int(pair[0])):
        kind, uuid = event[9], event[11]
        if kind == 4:
            counter = Message(tracks[uuid][8])
            unit = counter.get(6, b"").decode() or ["", "ns", "count", "bytes"][counter.get(3, 0)]
            view.counters.append((names[uuid], unit, time, signed(event[30])))
        elif kind == 2:
            ended = stacks[uuid].pop()
            ended.duration = time - ended.start
        else:
            name = event[23].decode()
            view.slices.append(Slice(names[uuid], name, event[22].decode(), time, 0,
                                     _arguments(event)))
            stacks[uuid] += view.slices[-1:] if kind == 1 else []
            view.flows += [(sources.pop(flow), name) for flow in event.fields[48]]
            sources |= dict.fromkeys(event.fields[47], name)
    assert not sources and not any(stacks.values())


def inflated_blocks(data: bytes) -> list[bytes]:
    """What the packets of a compressed export hold. Each must be one zlib stream, and no more."""
    blocks = []
    for packet in Message(data).all(1):
        stream = zlib.decompressobj()
        blocks.append(stream.decompress(packet[50]))
        assert stream.eof and not stream.unused_data and len(packet.fields) == 1
    return blocks


def decode(path: Path) -> View:
    packets, view = Message(path.read_bytes()).all(1), View()
    _decode_tracks(packets, view)
    switches = [(bundle[1], event[1], switch) for packet in packets for bundle in packet.all(1)
                for event in bundle.all(2) for switch in event.all(4) if event[2] == switch[2]]
    switches.sort(key=lambda each: each[:2])
    for (cpu, start, first), (next_cpu, end, second) in zip(switches, switches[1:]):
        assert cpu != next_cpu or first[6] == second[2], "a CPU's chain of switches is broken"
        if cpu == next_cpu and first[6]:
            view.cpus.append((cpu, start, end - start, first[5].decode()))
    return view


def open_catapult(browser: Browser) -> None:
    page = ktest.scratch() / "catapult.html"
    script = Path(__file__).with_name("catapult.js")
    page.write_text(f'<meta charset="utf-8"><script src="{CATAPULT}/webcomponents.min.js"></script>'
                    f'{(CATAPULT / "trace_viewer_full.html").read_text()}'
                    f'<script src="{script}"></script>')
    browser.open(page)


def catapult(browser: Browser, path: Path, per_ms: int) -> View:
    found = browser.eval(f"load({json.dumps(path.read_text())}, {per_ms})")
    # Perfetto needs this event, and Catapult only ignores it.
    warnings = [text for text in found.pop("warnings") if "Unknown event sched_waking" not in text]
    assert not warnings, warnings
    slices = [Slice(*each) for each in found.pop("slices")]
    return View(slices, **{key: [tuple(row) for row in rows] for key, rows in found.items()})


QUERIES = {
    "complaints": "select name, value from stats where value > 0 and severity != 'info' union all "
                  "select 'nameless ftrace event', id from ftrace_event where name is null",
    "slices": "select coalesce(thread.name, track.name), s.name, category, ts, dur, "
              "(select json_group_object(substr(key, instr(key, '.') + 1), "
              "coalesce(int_value, string_value)) from args where args.arg_set_id = s.arg_set_id) "
              "from slice s join track on track.id = s.track_id left join thread_track on "
              "thread_track.id = s.track_id left join thread using (utid)",
    "flows": "select a.name x, b.name y from flow join slice a on a.id = slice_out "
             "join slice b on b.id = slice_in",
    "counters": "select name, coalesce(unit, ''), ts, cast(value as int) from counter "
                "join counter_track t on t.id = track_id",
    "cpus": "select cpu, ts, dur, name from sched join thread using (utid) where tid != 0",
    "states": "select a.tid x, ts, dur, state, b.tid y from thread_state s join thread a using "
              "(utid) left join thread b on b.utid = waker_utid",
}


def trace_processor(path: Path, ns_per_unit: int = 1) -> View:
    """Each row comes as JSON in hex, as the shell does not escape its CSV."""
    widths = {"complaints": 2, "slices": 6, "flows": 2, "counters": 4, "cpus": 4, "states": 5}
    columns = {key: ", ".join("abcdef"[:width]) for key, width in widths.items()}
    sql = ktest.scratch() / "query.sql"
    sql.write_text("with " + ", ".join(f"my_{key}({columns[key]}) as ({query})"
                                       for key, query in QUERIES.items()) + " union all ".join(
        f" select '{key}', hex(json_array({columns[key]})) from my_{key}" for key in QUERIES))
    found = defaultdict(list)
    output = ktest.run(TRACE_PROCESSOR, "-q", sql, path).stdout.strip().splitlines()
    for key, row in csv.reader(output[1:]):
        found[key].append(tuple(json.loads(bytes.fromhex(row))))
    assert not found["complaints"], found["complaints"]
    slices = [Slice(track, name, category, start // ns_per_unit, duration // ns_per_unit,
                    json.loads(args) if isinstance(args, str) else args)
              for track, name, category, start, duration, args in found["slices"]]
    return View(slices, found["flows"], found["counters"], found["cpus"], found["states"])
