#!/usr/bin/python3
# SPDX-License-Identifier: MIT
"""katra mem on traces: of a real Vulkan program, and composed ones for what is hard to cause."""

import json
import unittest

import ktest
from composer import RECORDER, Composer
from dumps import KIB, allocations, read

TERRAIN = ("terrain", "BUFFER", 0, 64 * KIB, False)
NAMELESS = (None, "BUFFER", 64 * KIB, 4 * KIB, False)
BLOOM = ("bloom", "BUFFER", 256 * KIB, 128 * KIB)


def listed(result):
    return [(each["name"], each["type"], each["offset"], each["size"], each["aliased"])
            for each in allocations(result)]


class Program(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.trace = ktest.scratch() / "level.ktr"
        with ktest.xvfb() as env:
            done = ktest.katra("record", "-o", cls.trace, "--",
                               ktest.BUILD / "selftests/memory/level", env=env)
        cls.image = int(done.stdout)

    def test_peak(self):
        result = read(self.trace)
        self.assertEqual(listed(result), [
            TERRAIN, NAMELESS, (*BLOOM, True),
            ("<b>blur</b>\x1b[1m", "BUFFER", 320 * KIB, 128 * KIB, True),
            ("shadow map", "IMAGE_OPTIMAL", None, self.image, False)])
        self.assertEqual(result["totals"], {
            "heaps": 1, "blocks": 1, "dedicated": 1, "allocations": 5, "free_ranges": 2,
            "used_bytes": 260 * KIB + self.image, "unused_bytes": 764 * KIB,
            "largest_free_bytes": 576 * KIB, "named": 4, "aliased": 2})
        self.assertEqual([each["usage"] for each in allocations(result)], [0x80] * 4 + [0x4])
        self.assertIn("the peak, in frame 2", result["moment"])
        self.assertIn("llvmpipe", result["gpu"])

    def test_frames(self):
        self.assertEqual(listed(read("--frame", 0, self.trace)), [TERRAIN])
        for frame in (1, 3, "last"):
            self.assertEqual(listed(read("--frame", frame, self.trace)),
                             [TERRAIN, NAMELESS, (*BLOOM, False)])
        self.assertIn("its frames are 0 to 3",
                      ktest.katra("mem", "--frame", 4, self.trace, check=False).stderr)

    def test_growth(self):
        self.assertEqual(read("--frame", "0,1", self.trace)["growth"]["by_name"],
                         [{"name": "bloom", "allocations": 1, "bytes": 128 * KIB},
                          {"name": None, "allocations": 1, "bytes": 4 * KIB}])


class Layer(Composer):
    def __init__(self):
        super().__init__()
        self.time, self.pid = 0, 10
        self.thread(10, 10, "game")
        self.thread(20, 20, "launcher")

    def state(self, kind, domain, number, *values, name=None):
        self.time += 1
        payload = ("named", {"key": name}) if name else ("vulkan", dict(zip("abcd", values)))
        self.add(self.time, self.pid, kind, *payload, resource=(domain, number))

    def device(self):
        self.state("vk_device", "device", 1, name="GPU")
        self.state("vk_heap", "device", 1, 0, 1 << 30, 1)
        self.state("vk_memory_type", "device", 1, 0, 0, 7)

    def memory(self, number, size):
        self.state("vk_memory", "memory", number, size, 0, 1)

    def buffer(self, number, memory, offset, size):
        self.state("vk_object", "buffer", number, size)
        self.state("vk_bind", "buffer", number, memory, offset, size)

    def result(self, *args):
        self.present(self.time + 1, self.pid, 0)
        return json.loads(ktest.katra("mem", "--json", *args, self.write()).stdout)


class Composed(unittest.TestCase):
    def test_state_that_comes_twice(self):
        layer = Layer()
        layer.device()
        layer.memory(2, 4096)
        layer.memory(9, 64)
        layer.buffer(3, 2, 0, 100)
        layer.buffer(4, 2, 0, 200)
        layer.device()
        for _ in range(2):
            layer.memory(2, 4096)
            layer.buffer(3, 2, 0, 100)
        result = layer.result("--frame", 0)
        self.assertEqual(listed(result), [(None, "BUFFER", 0, 100, False)])
        self.assertEqual(result["totals"]["blocks"], 1)

    def test_freeing_memory_ends_its_bindings(self):
        layer = Layer()
        layer.device()
        for memory in (2, 3):
            layer.memory(memory, 4096)
            layer.buffer(memory + 10, memory, 0, memory)
        layer.state("vk_destroy", "memory", 2)
        layer.state("vk_heap_usage", "device", 1, 0, 5000, 9000)
        result = layer.result("--frame", 0)
        self.assertEqual(listed(result), [(None, "BUFFER", 0, 3, False)])
        heap, = result["heaps"]
        self.assertEqual((heap["usage_bytes"], heap["budget_bytes"], heap["pools"][0]["flags"]),
                         (5000, 9000, "DEVICE_LOCAL HOST_VISIBLE HOST_COHERENT"))

    def test_processes_use_the_same_ids(self):
        layer = Layer()
        for layer.pid, size in ((10, 8192), (20, 4096)):
            layer.device()
            layer.memory(2, size)
        result = layer.result()
        self.assertEqual((result["source"], result["totals"]["unused_bytes"]), ("game (10)", 8192))
        self.assertIn("--pid", result["warnings"][0])
        self.assertEqual(layer.result("--pid", 20)["totals"]["unused_bytes"], 4096)

    def test_what_is_missing_is_said(self):
        layer = Layer()
        layer.add(0, 0, "lost", "loss", {"count": 7}, origin=RECORDER)
        layer.memory(2, 4096)
        layer.buffer(3, 99, 0, 100)
        layer.buffer(4, 2, 4000, 100)
        self.assertRegex("\n".join(layer.result()["warnings"]),
                         "lost 7 events.*\n.*2 bindings are left out")

    def test_trace_without_memory(self):
        layer = Layer()
        layer.present(0, 10, 0)
        done = ktest.katra("mem", layer.write(), check=False)
        self.assertEqual(done.returncode, 1)
        self.assertIn("no Vulkan memory allocations", done.stderr)


ktest.main()
