#!/usr/bin/python3
# SPDX-License-Identifier: MIT
"""A stored trace of each format version opens whole, and other files are named as such."""

import hashlib
import json
import struct
import unittest
from pathlib import Path

import ktest

HERE = Path(__file__).parent
STORED = HERE / "version-1.ktr"


def digest(events):
    """Of what version 1 printed for each event: later releases may print more."""
    stable = [[event[name] for name in ("ts_ns", "cpu", "pid", "tid", "kind", "phase")] +
              [event.get("span"), event["payload"]] for event in events]
    return hashlib.sha256(json.dumps(stable, sort_keys=True).encode()).hexdigest()


class Formats(unittest.TestCase):
    def test_version_1_opens_whole(self):
        expected = json.loads((HERE / "version-1.json").read_text())
        info = ktest.info(STORED)
        self.assertEqual({name: info[name] for name in expected["info"]}, expected["info"])
        self.assertEqual(digest(ktest.dump(STORED)), expected["digest"])

    def test_what_is_not_readable_is_named(self):
        trace = STORED.read_bytes()
        for contents, complaint in [
            (b"", "it is empty"),
            (b"some notes\n" * 9, "not a katra trace"),
            (trace[:11], "cut short"),
            (b"KATRATRC" + bytes(100), "Katra3D's own"),
            (trace[:8] + struct.pack("<I", 2) + trace[12:], "format version 2"),
        ]:
            path = ktest.scratch() / "file.ktr"
            path.write_bytes(contents)
            for command in ("info", "dump"):
                done = ktest.katra(command, path, check=False)
                self.assertEqual((done.returncode, done.stdout), (1, ""))
                self.assertIn(complaint, done.stderr)
        self.assertIn("a directory", ktest.katra("info", HERE, check=False).stderr)

    def test_a_cut_file_is_no_failure(self):
        path = ktest.scratch() / "cut.ktr"
        path.write_bytes(STORED.read_bytes()[:-1])
        self.assertEqual(ktest.info(path) | {"complete": True, "bytes": 0},
                         ktest.info(STORED) | {"bytes": 0})
        self.assertFalse(ktest.info(path)["complete"])
        self.assertIn("incomplete", ktest.katra("dump", path).stderr)


if __name__ == "__main__":
    ktest.main()
