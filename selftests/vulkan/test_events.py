#!/usr/bin/python3
# SPDX-License-Identifier: MIT
"""The layer's events against what the scene program did, on lavapipe and on the mock."""

import itertools
import json
import os
import platform
import shutil
import tempfile
import unittest

import ktest
from ktest import fnv
from recording import (BUFFER, COMMAND_BUFFER, DEVICE, FENCE, FOLDER, FOREVER, IMAGE, MEMORY, MOCK,
                       PIPELINE, QUEUE, SEMAPHORE, SWAPCHAIN, Recording, Thing, hash_of, pair,
                       replay)

BGRA, RGBA, TIMEOUT, COMPILE_REQUIRED, DEFERRED = 44, 37, 2, 1000297000, 1000268002
# The calibration reads two clocks one after the other, and is refused past this gap.
CALIBRATION_NS = 1_000_000
DISPLAY = {}


def setUpModule():
    DISPLAY.update(unittest.enterModuleContext(ktest.xvfb()))


class Scenes(unittest.TestCase):
    flavour = "native"
    env = {}

    def scene(self, name, events="", **env):
        return Recording([FOLDER / f"scene-{self.flavour}", name], DISPLAY | self.env | env, events)

    def assertWorkWithin(self, run):
        """Each submit's work holds the program's own timestamps, and lies in its wait."""
        works = run.of("vk_gpu_work")
        self.assertEqual([work.cause for work in works],
                         [submit.span for submit in run.of("vk_queue_submit")])
        self.assertEqual(len(works), 8)
        facts = (run.facts[name] for name in ("submitted", "first", "last", "done"))
        for work, submitted, first, last, done in zip(works, *facts):
            start, duration, submit, flags = work.values
            self.assertEqual((work.domain, flags), (QUEUE, 0))
            order = [submitted, submit, start, first + CALIBRATION_NS]
            self.assertEqual(order, sorted(order))
            order = [last - CALIBRATION_NS, start + duration, done]
            self.assertEqual(order, sorted(order))


class Lavapipe(Scenes):
    def test_frames(self):
        run = self.scene("frames")
        device, other = (event.id for event in run.of("vk_device"))
        left, right, single, again = (event.id for event in run.of("vk_swapchain"))
        self.assertEqual(len({left, right, single, again}), 4)
        self.assertEqual(run.values("vk_swapchain"), [
            (pair(48, 48), pair(0, BGRA), device, 0), (pair(32, 32), pair(2, BGRA), device, 0),
            (pair(16, 16), pair(0, BGRA), other, 0), (pair(96, 96), pair(1, BGRA), device, left)])
        self.assertEqual(run.values("vk_swapchain_create")[3], (pair(96, 96), left, 0, 0))
        self.assertEqual([end[1] for end in run.values("vk_swapchain_create", "end")],
                         [left, right, single, again])

        frames = [(chain, frame, mode) for frame in range(5)
                  for chain, mode in ((left, 1), (right, 0), (single, 1))]
        frames += [(again, frame, 2) for frame in (0, 1, 2, 4)]
        self.assertEqual([(e.id, e.payload["frame"], e.payload["present_mode"])
                          for e in run.of("vk_present") if e.domain == SWAPCHAIN], frames)
        acquires = run.of("vk_acquire")
        self.assertEqual([(e.id, e.values[0]) for e in acquires],
                         [(chain, FOREVER) for chain in [left, right, single] * 5]
                         + [(single, 60 * 10**9)] + [(again, FOREVER)] * 4)
        self.assertEqual([run.end(e).values[:2] for e in acquires],
                         [(0, index) for index in run.facts["index"]])

        queue, _, other_queue = (submit.id for submit in run.of("vk_queue_submit")[:3])
        self.assertNotEqual(queue, other_queue)
        presents = run.of("vk_queue_present")
        self.assertEqual([(e.call, e.id, *e.values[:3], run.end(e).values[0]) for e in presents],
                         [("queue_present", left, 2, 2, queue, 0),
                          ("queue_present", single, 1, 1, other_queue, 0)] * 5
                         + [("queue_present", again, 1, 1, queue, 0)] * 4)
        self.assertEqual([e.id for e in run.of("vk_destroy")],
                         [single, other, left, again, right, device])
        # The work of the paused frame is reported as not timed.
        self.assertEqual([work[3] for work in run.values("vk_gpu_work")], [0] * 18 + [pair(0, 1)])

    def test_memory(self):
        run = self.scene("memory")
        device, = run.of("vk_device")
        self.assertIn("llvmpipe", device.name)
        self.assertEqual([device.payload["value"]], run.facts["gpu"])
        self.assertEqual(run.values("vk_heap"), [(0, *run.facts["heap"], 0)])
        self.assertEqual(run.values("vk_memory_type"), [(0, 0, *run.facts["type"], 0)])

        block, own, imported = (event.id for event in run.of("vk_memory"))
        vertices, alias, linear, target = (event.id for event in run.of("vk_object"))
        linear_size, size = run.facts["image_size"]
        things = replay(run.between(None, "full"))
        self.assertEqual(things.pop(device.id + 1), Thing(QUEUE, name="queue"))
        self.assertEqual(things, {
            block: Thing(MEMORY, (1 << 20, 0, device.id, 0), "block"),
            own: Thing(MEMORY, (size, 0, device.id, 1)),
            vertices: Thing(BUFFER, (4096, 0x80, 0, 0), "vertices", {(block, 256, 4096)}),
            alias: Thing(BUFFER, (1024, 0x40, 0, 0), None, {(block, 2048, 1024)}),
            linear: Thing(IMAGE, (linear_size, 4, pair(1, RGBA), pair(32, 32)), None,
                          {(block, 65536, linear_size)}),
            target: Thing(IMAGE, (size, 3, pair(0, RGBA), pair(64, 64)), '<b>"target"\033[1m',
                          {(own, 0, size)})})
        self.assertEqual(list(replay(run.between(None, "empty"))), [device.id + 1])
        self.assertEqual({event.call for event in run.of("vk_object")}, {"object_create"})

        self.assertEqual([(e.call, e.id, e.values, run.end(e).values[0])
                          for e in run.of("vk_memory_alloc")],
                         [("memory_allocate", block, (1 << 20, 0, 0, 0), 0),
                          ("memory_allocate", own, (size, 0, 0, 1), 0),
                          ("memory_allocate", imported, (65536, 0, 0, 2), 0)])
        self.assertEqual([(run.end(e).id, e.values[0]) for e in run.of("vk_memory_free")],
                         [(imported, 65536), (block, 1 << 20), (own, size)])
        self.assertEqual([(e.call, run.end(e).id, e.values[:2]) for e in run.of("vk_memory_map")],
                         [("memory_map", block, (4096, (1 << 20) - 4096))])
        self.assertEqual([event.id for event in run.of("vk_memory_unmap")], [block])
        both = size + (1 << 20)
        # A newer lavapipe has a budget, and counts the whole machine's memory as its usage.
        usage = [(heap, allocated if budget else used, allocated)
                 for heap, used, budget, allocated in run.values("vk_heap_usage", "counter")]
        self.assertEqual([each for each, _ in itertools.groupby(usage)], [
            (0, used, used) for used in (0, 1 << 20, both, both + 65536, both, size, 0)])

    def test_state_after_a_pause_and_in_a_new_session(self):
        run = self.scene("late")
        resumed = replay(run.between(None, "resumed"))
        block = run.of("vk_memory")[0].id
        self.assertEqual(sorted(t.values[0] for t in resumed.values() if t.domain == MEMORY),
                         [8192, 1 << 20])
        self.assertCountEqual(
            [(t.name, *t.bindings) for t in resumed.values() if t.domain == BUFFER],
            [("0",), ("renamed", (block, 3001 * 256, 256))]
            + [(str(i), (block, i * 256, 256)) for i in range(3000)])
        self.assertEqual(sum(thing.domain == SWAPCHAIN for thing in resumed.values()), 1)

        fresh = run.between("resumed", "new session")
        self.assertEqual(replay(fresh), resumed)
        self.assertEqual([event.kind for event in fresh if event.kind.startswith("vk_")][:4],
                         ["vk_device", "vk_heap", "vk_memory_type", "vk_heap_usage"])
        first_submit = [event.kind for event in fresh].index("vk_queue_submit")
        self.assertLess(len(replay(fresh[:first_submit])), 1100, "it is sent in slices")

    def test_state_under_threads_and_pauses(self):
        run = self.scene("churn")
        block = run.of("vk_memory")[0].id
        things = replay(run.between(None, "settled")).values()
        self.assertCountEqual([(t.name, *t.bindings) for t in things if t.domain == BUFFER],
                              [(str(i), (block, i * 256, 256)) for i in range(200)])

    def test_pipelines(self):
        run = self.scene("pipelines")
        vert, frag, comp = (fnv(b"".join(word.to_bytes(4, "little") for word in run.facts[name]))
                            for name in ("vert", "frag", "comp"))
        self.assertEqual([(e.payload["stage"], e.payload["output_hash"])
                          for e in run.of("shader_create")], [(0, vert), (1, frag), (2, comp)])
        plain, spin, linked = hash_of(vert, frag), hash_of(comp), hash_of(hash_of(vert),
                                                                          hash_of(frag))
        calls = run.of("vk_pipeline_create")
        self.assertEqual([(e.call, e.values) for e in calls], [
            ("pipeline_create", values) for values in (
                (0, 1, 0, plain), (1, 2, 0, spin), (0, 1, 0x800, hash_of(vert)),
                (0, 1, 0x800, hash_of(frag)), (0, 1, 0, linked))])
        self.assertEqual([run.end(e).values for e in calls],
                         [(0, 0, 0, count) for count in (1, 2, 1, 1, 1)])

        made = run.of("pipeline_create")
        self.assertEqual([e.cause for e in made], [calls[i].span for i in (0, 1, 1, 2, 3, 4)])
        self.assertEqual([(e.domain, *e.values[:2], e.values[3]) for e in made[:3]],
                         [(PIPELINE, 0, plain, 0), (PIPELINE, 1, spin, 2), (PIPELINE, 1, spin, 0)])
        self.assertEqual([made[1].values[2]], run.facts["duration"])
        self.assertTrue(0 < made[0].values[2] <= run.end(calls[0]).time - calls[0].time + 1000)
        self.assertEqual(run.facts["untouched"], [1])
        self.assertEqual([(e.id, e.payload["stage"], e.payload["output_hash"])
                          for e in run.of("vk_pipeline_stage")],
                         [(made[i].id, stage, code) for i, stage, code in (
                             (0, 0, vert), (0, 1, frag), (1, 2, comp), (2, 2, comp), (3, 0, vert),
                             (4, 1, frag))])
        self.assertEqual(run.of("cache_miss"), [], "the scene passes no VkPipelineCache")
        self.assertEqual([(e.id, e.name) for e in run.of("vk_name")], [(made[2].id, "second")])
        self.assertCountEqual([e.id for e in run.of("vk_destroy") if e.domain == PIPELINE],
                              [e.id for e in made])

    def test_waits_and_signals(self):
        run = self.scene("sync")
        (fence,), (timeline,) = run.facts["fence"], run.facts["timeline"]
        device, submits = run.of("vk_device")[0].id, run.of("vk_queue_submit")
        queue = submits[0].id
        self.assertEqual([(e.call, e.values, run.end(e).values[0]) for e in submits], [
            ("queue_submit", values, 0) for values in (
                (3, 3, fence, 1), (1, 1, 0, 2), (1, 1, 0, 2), (1, 1, fence, 1))])
        self.assertEqual([e.cause for e in run.of("vk_gpu_work")],
                         [submits[i].span for i in (0, 0, 1, 2, 3)])
        waits = run.of("vk_wait")
        self.assertEqual([(e.domain, e.id, e.values, run.end(e).values[0]) for e in waits], [
            (FENCE, fence, (0, 1, 3_000_000, 0), TIMEOUT), (FENCE, fence, (0, 1, FOREVER, 1), 0),
            (QUEUE, queue, (2, 0, 0, 0), 0), (DEVICE, device, (3, 0, 0, 0), 0),
            (DEVICE, device, (1, 2, 0, 0), 0)])
        self.assertGreater(run.end(waits[0]).time - waits[0].time, 2_900_000)
        self.assertEqual([(e.call, e.domain, e.id, e.values, e.cause)
                          for e in run.of("vk_timeline_sync")], [
            ("timeline_signal", SEMAPHORE, timeline, (2, 0, 0, 0), 0),
            ("timeline_signal", SEMAPHORE, timeline, (5, queue, 0, 0), submits[0].span),
            ("timeline_signal", SEMAPHORE, timeline, (1 << 40, queue, 0, 0), submits[1].span),
            ("timeline_wait", SEMAPHORE, timeline, (1 << 40, 1, FOREVER, 1), 0)])
        self.assertEqual([(e.id, e.call or e.payload, e.cause) for e in run.of("fence_operation")],
                         [(fence, "fence_create", 0),
                          (fence, {"kind": 3, "value": 1}, submits[0].span),
                          (fence, {"kind": 3, "value": 0}, 0),
                          (fence, {"kind": 3, "value": 1}, submits[3].span)])

    def test_labels(self):
        run = self.scene("labels")
        names = {event.span: event.name for event in run.of("vk_label", "begin")}
        labels = [event for event in run.events if event.kind == "vk_label"]
        self.assertEqual([(e.phase, e.name or names[e.span]) for e in labels], [
            ("begin", "frame"), ("begin", "left open"), ("begin", "shadows"), ("instant", "here"),
            ("end", "shadows"), ("end", "left open"), ("instant", "between"),
            *[("begin", "deep")] * 32, *[("instant", "deep")] * 8, *[("end", "deep")] * 32,
            ("end", "frame")])
        self.assertEqual({(run.end(e).domain, e.id) for e in run.of("vk_label", "begin")},
                         {(QUEUE, run.of("vk_queue_submit")[0].id),
                          (COMMAND_BUFFER, *run.facts["commands"])})

    def test_commands(self):
        run = self.scene("commands", "+commands")
        source, to, _, first, second, _ = (event.id for event in run.of("vk_object"))
        copy, upload = "cmd_copy", "cmd_copy_buffer_to_image"
        expected = {
            "vk_command_buffer": [("command_buffer_begin", 1, 0, 0, 0),
                                  ("command_buffer_end", 0, 0, 0, 0)],
            "vk_barrier": [("cmd_pipeline_barrier", *counts, 0)
                           for counts in ((0, 0, 1), (0, 0, 1), (1, 1, 0))],
            "vk_copy": [(copy, source, to, 2, 128), (upload, source, first, 1, 32),
                        (copy, first, second, 1, 6), (copy, second, to, 1, 32),
                        (copy, source, to, 1, 64), (upload, source, first, 1, 25),
                        (copy, first, second, 1, 7), (copy, second, to, 1, 25)],
            "gpu_draw": [("other", *values) for values in (
                (3, 2, 1, 0), (6, 4, 1, 1), (0, 0, 1, 2), (0, 0, 1, 3), (0, 0, 5, 2), (0, 0, 6, 3),
                (0, 7, 2, 0), (0, 8, 2, 1))],
            "gpu_compute_dispatch": [("other", 9, 1, 1, 0), ("other", 2, 3, 4, 0),
                                     ("other", 0, 0, 0, 2)]}
        for kind, events in expected.items():
            self.assertEqual([(e.call, *e.values) for e in run.of(kind)], events)
            self.assertEqual({e.id for e in run.of(kind)}, set(run.facts["commands"]))
        self.assertEqual([(e.id, *e.values[:2]) for e in run.of("resource_upload")], [
            (source, 12, 0), (to, 128, 0), (first, 0, 32), (to, 64, 0), (first, 0, 25)])
        self.assertEqual([(e.id, *e.values) for e in run.of("barrier")], [
            (first, 0x10000, 0x18000, 0, 1), (second, 0x10000, 0x18000, 0, 1),
            (source, 1 << 34, 0x800, 0, 0)])
        self.assertEqual([(e.call, e.domain, *e.values) for e in run.of("descriptor_op")], [
            ("descriptor_update", DEVICE, 1, 0, 1, 0), ("descriptor_update", DEVICE, 0, 0, 0, 1)])

        quiet = self.scene("commands")
        for kind in (*expected, "resource_upload", "barrier", "descriptor_op"):
            self.assertEqual(quiet.of(kind), [], "only on request")

    def test_gpu_time(self):
        run = self.scene("gpu")
        self.assertWorkWithin(run)
        works = [(start, start + duration) for start, duration, *_ in run.values("vk_gpu_work")]
        self.assertEqual([e.payload for e in run.of("gpu_timestamp", "counter")],
                         [{"counter": 0, "value": end} for _, end in works])
        idle = [start - end for (_, end), (start, _) in zip(works, works[1:])]
        self.assertGreaterEqual(min(idle), 30_000_000)
        self.assertEqual([e.payload for e in run.of("gpu_idle_bubble", "counter")],
                         [{"counter": 1, "value": value} for value in idle])

        shares, since, busy = [], works[0][0], 0
        for start, end in works:
            busy += end - start
            if end - since >= 100_000_000:
                shares.append({"counter": 2, "value": round(100 * busy / (end - since))})
                since, busy = end, 0
        self.assertTrue(shares)
        self.assertEqual([e.payload for e in run.of("gpu_utilization", "counter")], shares)

    def test_a_backlog_neither_stalls_nor_goes_uncounted(self):
        run = self.scene("backlog")
        works = run.values("vk_gpu_work")
        self.assertEqual([work[3] for work in works], [0] * 256 + [pair(0, 44)])
        self.assertGreater(works[0][0] + CALIBRATION_NS, run.facts["opened"][0])
        for earlier, later in zip(works, works[1:]):
            self.assertLessEqual(earlier[0] + earlier[1], later[0])

    def test_groups_are_independent(self):
        def kinds(name, events):
            return {event.kind for event in self.scene(name, events).events
                    if event.kind.startswith(("vk_", "gpu_"))}

        self.assertEqual(kinds("gpu", "-vulkan"),
                         {"vk_gpu_work", "gpu_timestamp", "gpu_idle_bubble", "gpu_utilization"})
        self.assertEqual({kind for kind in kinds("sync", "-gpu") if "gpu" in kind or "sub" in kind},
                         {"vk_queue_submit"})
        self.assertEqual(kinds("gpu", "-vulkan,-gpu,+commands"),
                         {"vk_command_buffer", "gpu_compute_dispatch"})


class Mock(Scenes):
    """lavapipe lacks all of this, so these show the layer's side alone."""

    env = MOCK

    def test_budget_and_a_failed_allocation(self):
        run = self.scene("mock_budget", MOCK_BUDGET="500000")
        self.assertEqual(run.values("vk_heap_usage"),
                         [(0, 1000, 500000, 0), (0, 5096, 500000, 4096), (0, 5096, 3000, 4096)])
        self.assertEqual([(e.values[0], run.end(e).values[0]) for e in run.of("vk_memory_alloc")],
                         [(4096, 0), (77777, 2**32 - 2)])
        memory, = run.of("vk_memory")
        self.assertEqual([(e.id, *e.values[:2]) for e in run.of("vk_memory_map")],
                         [(memory.id, 64, 128)])
        self.assertEqual([e.id for e in run.of("vk_memory_unmap")], [memory.id])

    def test_planes_and_wide_usage(self):
        run = self.scene("mock_planes")
        memory = run.of("vk_memory")[0].id
        self.assertEqual(run.values("vk_bind"),
                         [(memory, 0, 512 * 16, 0), (memory, 65536, 512 * 32, 0)] * 2)
        self.assertEqual(run.values("vk_object")[-1], (64, 1 << 33, 0, 0))

    def test_ray_tracing_cache_hits_and_probes(self):
        run = self.scene("mock_rays")
        rays = fnv(b"rays")
        one, two = hash_of(rays), hash_of(rays, rays)
        self.assertEqual([(e.values, run.end(e).values) for e in run.of("vk_pipeline_create")], [
            ((2, 2, 0, one), (0, 1, 1, 2)), ((2, 1, 0, one), (DEFERRED, 0, 0, 0)),
            ((2, 1, 0, one), (0, 0, 0, 0)), ((2, 2, 0x100, one), (COMPILE_REQUIRED, 1, 1, 1))])
        made = run.of("pipeline_create")
        self.assertEqual([e.values for e in made],
                         [(2, one, 12345, 0), (2, two, 12345, 0), (2, two, 12345, 0x100)])
        self.assertEqual([(e.id, e.payload["hit"], e.payload["key"]) for e in run.of("cache_hit")],
                         [(made[1].id, 1, two), (made[2].id, 1, two)])
        self.assertEqual([(e.id, e.payload["key"]) for e in run.of("cache_miss")],
                         [(made[0].id, one), (0, one)])
        self.assertEqual([e.payload["stage"] for e in run.of("vk_pipeline_stage")],
                         [8, 8, 11, 8, 11])

    def test_markers_meshes_and_rays(self):
        run = self.scene("mock_commands", "+commands")
        self.assertEqual([(e.domain, e.name) for e in run.of("vk_name")], [(BUFFER, "marked")])
        self.assertEqual([(e.phase, e.name) for e in run.events if e.kind == "vk_label"],
                         [("begin", "old style"), ("instant", "point"), ("end", None)])
        self.assertEqual([(e.domain, e.values) for e in run.of("descriptor_op")],
                         [(COMMAND_BUFFER, (1, 0, 3, 0))])
        self.assertEqual(run.values("gpu_draw"), [(0, 0, 1, 4), (0, 0, 2, 6), (0, 0, 3, 6)])
        self.assertEqual(run.values("gpu_compute_dispatch"), [(640, 480, 1, 8), (0, 0, 0, 10)])

    def test_present_wait_and_a_change_of_mode(self):
        run = self.scene("mock_present")
        chain = run.of("vk_swapchain")[0].id
        self.assertEqual([(e.id, e.values, run.end(e).values[0])
                          for e in run.of("vk_wait") if e.domain == SWAPCHAIN],
                         [(chain, (4, 42, 2_000_000, 0), TIMEOUT), (chain, (4, 43, 5, 0), 0)])
        self.assertEqual([e.payload["present_mode"] for e in run.of("vk_present")], [1, 2, 2])

    def test_reflexs_sleep_is_a_wait_of_its_own(self):
        run = self.scene("mock_reflex")
        self.assertEqual([(e.domain, e.values) for e in run.of("vk_wait") if e.values[0] == 5],
                         [(SEMAPHORE, (5, 1, 7, 0))])
        self.assertEqual([e.values[0] for e in run.of("vk_timeline_sync", "begin")], [102])

    def test_failed_and_untimed_submits(self):
        run = self.scene("mock_refusal")
        self.assertEqual([end[0] for end in run.values("vk_queue_submit", "end")],
                         [2**32 - 1] * 50 + [0])
        self.assertEqual([(e.cause, e.values[3]) for e in run.of("vk_gpu_work")],
                         [(run.of("vk_queue_submit")[-1].span, pair(0, 1))])

    def test_a_counter_that_wraps(self):
        self.assertWorkWithin(self.scene("gpu", MOCK_GPU="narrow"))

    def test_without_calibration(self):
        run = self.scene("gpu", MOCK_GPU="uncalibrated")
        works = run.values("vk_gpu_work")
        self.assertEqual([work[3] for work in works], [1] * 8)
        facts = (run.facts[name] for name in ("submitted", "first", "last", "done"))
        for (start, duration, *_), submitted, first, last, done in zip(works, *facts):
            self.assertTrue(submitted <= start and start + duration <= done)
            self.assertTrue(last - first <= 2 * duration + 1 <= done - submitted, "a tick is 0.5")

    def test_a_transfer_queue_is_not_timed(self):
        run = self.scene("sync", MOCK_GPU="transfer")
        self.assertEqual((len(run.of("vk_queue_submit")), run.of("vk_gpu_work")), (4, []))


class Gamescope(unittest.TestCase):
    """The mock takes the place of gamescope's layer."""

    def modes(self, **variables):
        data = ktest.scratch()
        library = shutil.copy(FOLDER / "mock/libmock.so", data / "libVkLayer_FROG_gamescope_wsi.so")
        manifest = json.loads((FOLDER / "mock/mock.json").read_text())
        manifest["layer"] |= {"library_path": str(library), "disable_environment": {"NEVER": "1"}}
        (data / "vulkan/implicit_layer.d").mkdir(parents=True)
        (data / "vulkan/implicit_layer.d/wsi.json").write_text(json.dumps(manifest))
        env = {"XDG_DATA_DIRS": f"{data}:/usr/share", "MOCK_MAILBOX": "1",
               "GAMESCOPE_WAYLAND_DISPLAY": "none"} | variables
        run = Recording(["vkcube", "--c", 3, "--width", 64, "--height", 64], DISPLAY | env)
        return {event.payload["present_mode"] for event in run.of("vk_present")}

    def test_the_recorder_puts_the_layer_above_it(self):
        self.assertEqual(self.modes(ENABLE_GAMESCOPE_WSI="1"), {0})

    def test_below_it_the_mode_is_not_called_mailbox(self):
        self.assertEqual(self.modes(), {3})


@unittest.skipUnless(platform.machine() == "x86_64", "only x86-64 runs 32-bit programs")
class Lavapipe32(Lavapipe):
    flavour = "i386"

    @classmethod
    def setUpClass(cls):
        """Debian's 32-bit loader cannot list a folder that a guest shares with the host."""
        if ktest.GUEST:
            tree = cls.enterClassContext(tempfile.TemporaryDirectory(dir="/dev/shm"))
            shutil.copytree(ktest.BUILD / "share/katra", f"{tree}/share/katra")
            os.symlink(ktest.BUILD / "lib32", f"{tree}/lib32")
            cls.env = {"XDG_DATA_DIRS": f"{tree}/share/katra"}


if __name__ == "__main__":
    ktest.main()
