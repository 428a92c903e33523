#!/usr/bin/python3
# SPDX-License-Identifier: MIT
"""Files beyond the stated limits are dealt with in little memory and little CPU time."""

import json
import resource
import struct
import unittest

import ktest

MIB = 1 << 20
CHUNK_MAX, CHUNKS_MAX, SHAPES_MAX, SPANS_MAX = 16 * MIB, 1 << 22, 16384, 1024
PROPERTIES, EVENTS = 1, 2
THREADS, OPEN_SPANS, SHAPES, CONTROL, TIMES = range(1, 6)
HEADER = b"\x89KTR\r\n\x1a\n" + struct.pack("<II", 1, 16)
BLOCK = 128 << 10
BARE_RECORD = 16 // 8 << 21
SHAPE = struct.pack("<III", BARE_RECORD, 1, 0)


def frame(data, zeros=0, stated=None):
    """A zstd frame of data, stored as it is, and then of zeros, which take next to no room."""
    blocks = [(0, len(data[at:at + BLOCK]), data[at:at + BLOCK])
              for at in range(0, len(data), BLOCK)]
    blocks += [(1, min(BLOCK, zeros - at), b"\0") for at in range(0, zeros, BLOCK)]
    start = struct.pack("<IBBQ", 0xfd2fb528, 0xc0, 7 << 3, stated or len(data) + zeros)
    return start + b"".join(
        ((number == len(blocks)) | kind << 1 | size << 3).to_bytes(3, "little") + body
        for number, (kind, size, body) in enumerate(blocks, 1))


def chunk(body, kind=EVENTS, events=1, size=None):
    header = b"chnk" + struct.pack("<3I4Q", kind, size or len(body), events, 0, 5, 5, 0)
    return header + struct.pack("<Q", ktest.fnv(header)) + body


def contents(changes=()):
    """Of one event, unless some sections are changed."""
    sections = {SHAPES: SHAPE, CONTROL: b"\0", TIMES: b"\0"} | dict(changes)
    parts = [sections.get(index, b"") for index in range(7)]
    return struct.pack("<7I", *map(len, parts)) + b"".join(parts)


SOUND = chunk(frame(contents()))


class Case(unittest.TestCase):
    def setUp(self):
        self.path = ktest.scratch() / "file"
        self.addCleanup(self.path.unlink, missing_ok=True)

    def capped(self, *args, mib=64, seconds=2, **options):
        def cap():
            resource.setrlimit(resource.RLIMIT_AS, (mib * MIB, mib * MIB))
            resource.setrlimit(resource.RLIMIT_CPU, (seconds, seconds))

        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        done = ktest.katra(*args, preexec_fn=cap, check=False, **options)
        used = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
        print(f"# {args[0]}: {used:.2f} s of CPU")
        return done

    def assert_refused(self, done, complaint):
        self.assertIn(complaint, done.stderr)
        self.assertEqual((done.returncode, done.stdout), (1, ""))


class Traces(Case):
    def info(self, *chunks, **caps):
        self.path.write_bytes(HEADER + b"".join(chunks))
        for command in ("report", "info"):
            done = self.capped(command, "--json", self.path, **caps)
            self.assertEqual(done.returncode, 0, done.stderr)
        return json.loads(done.stdout)

    def assert_limit(self, within, beyond):
        """A chunk at the limit is read. One past it is lost, and its neighbours are not."""
        for middle, damaged in ((within, 0), (beyond, 1)):
            info = self.info(SOUND, middle, SOUND)
            self.assertEqual((info["events"], info["lost"], info["damaged_chunks"]),
                             (3, damaged, damaged))

    def test_the_size_of_a_chunks_contents(self):
        room = CHUNK_MAX - len(contents())
        for beyond in (frame(contents(), room + 1), frame(contents(), 4 << 30),
                       frame(contents(), 4 << 30, stated=100), frame(contents(), stated=1 << 60)):
            self.assert_limit(chunk(frame(contents(), room)), chunk(beyond))

    def test_the_size_of_a_chunk(self):
        self.assert_limit(SOUND, chunk(frame(contents()), size=2**32 - 1))

    def test_shapes(self):
        self.assert_limit(*(chunk(frame(contents({SHAPES: SHAPE * count})))
                            for count in (SHAPES_MAX, SHAPES_MAX + 1)))

    def test_open_spans(self):
        span = struct.pack("<QIIQ", 0, BARE_RECORD, 1, 0)
        self.assert_limit(*(chunk(frame(contents({OPEN_SPANS: span * count})))
                            for count in (SPANS_MAX, SPANS_MAX + 1)))

    def test_a_count_of_events_that_the_chunk_does_not_hold(self):
        self.assertEqual(self.info(chunk(frame(contents()), events=2**32 - 1))["lost"], 2**32 - 2)

    def test_properties(self):
        text = b"long\0" + b"x" * MIB + b"\0" + b"".join(b"%d\0v\0" % n for n in range(100_000))
        properties = self.info(*[chunk(frame(text), PROPERTIES, 0)] * 3, SOUND)["properties"]
        self.assertEqual((len(properties), len(properties["long"])), (256, 4096))

    def test_threads(self):
        def threads(first):
            return b"".join(struct.pack("<III16x", first + n, 1, 1) for n in range(500_000))

        chunks = [chunk(frame(contents({THREADS: threads(n * 500_000)}))) for n in range(5)]
        self.assertEqual(self.info(*chunks, mib=192, seconds=10)["lost"], 0)

    def test_chunks(self):
        with open(self.path, "wb") as file:
            file.write(HEADER)
            for _ in range(CHUNKS_MAX // 4096 + 1):
                file.write(chunk(b"") * 4096)
        self.assert_refused(self.capped("report", self.path, seconds=10),
                            f"the limit of {CHUNKS_MAX} chunks")


class Dumps(Case):
    def test_size(self):
        with open(self.path, "wb") as file:
            file.write(b"{")
            file.truncate(1 << 40)
        self.assert_refused(self.capped("mem", self.path), "larger than 256 MiB")

    def test_size_of_an_endless_stream(self):
        with open("/dev/zero", "rb") as zeros:
            self.assert_refused(self.capped("mem", "-", stdin=zeros, mib=320, seconds=10),
                                "larger than 256 MiB")

    def test_nesting(self):
        self.path.write_text('{"a":' * 1_000_000)
        self.assert_refused(self.capped("mem", self.path), "nested more than 32")

    def test_values(self):
        self.path.write_text('{"a":[' + "0," * 16_000_000 + "0]}")
        self.assert_refused(self.capped("mem", self.path, mib=640, seconds=10),
                            "more than 16,000,000 values")


ktest.main()
