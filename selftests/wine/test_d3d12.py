#!/usr/bin/python3
# SPDX-License-Identifier: MIT
"""katra.dll's events on Wine's own Direct3D 12, against what game.c does."""

import re
import unittest
from collections import defaultdict

import ktest
from programs import FLAVOURS, Game, is_wine_8, needs_wine
from spans import numbers, table

FRAMES = 6
SAMPLERS, FENCE = 1, 3
FREQUENT = {f"d3d12_{name}" for name in (
    "resource_upload", "resource_barrier", "descriptor_copy", "descriptor_write", "cmdlist_reset",
    "cmdlist_close", "cmdlist_execute", "copyable_footprints", "map", "unmap")}


def expected_calls(said):
    """a, b, c and d of each."""
    frames = range(1, FRAMES + 1)
    queue, fence, commands = said["queue"], said["fence"], said["list"]
    return {
        "command_list_create": [(commands, 0, 0, 0)],
        "d3d12_queue_submit": [(queue, 1, 0, 0)] * FRAMES,
        "d3d12_signal": [(queue, fence, frame, 0) for frame in frames],
        "d3d12_wait": [(queue, fence, frame - 1, 0) for frame in frames],
        "d3d12_resource_create": [(said["upload"], 4096, 1, 0), (said["placed"], 4096, 1, 0)],
        "d3d12_resource_upload": [(said["placed"], said["upload"], 256, 0)] * FRAMES,
        "d3d12_resource_barrier": [(commands, 1, 0, 0)] * 2 * FRAMES,
        "d3d12_descriptor_copy": [(1, 2, SAMPLERS, 0)],
        "d3d12_descriptor_write": [(3, 0, SAMPLERS, 0)],
        "d3d12_cmdlist_reset": [(commands, 0, 0, 0)] * FRAMES,
        "d3d12_cmdlist_close": [(commands, 0, 0, 0)] * (FRAMES + 1),
        "d3d12_cmdlist_execute": [(commands, 1, 0, 0)] * FRAMES,
        "d3d12_pso_create": [(said["pipeline"], 0, 0, 0), (0, 1, 0, said["refusal"])],
        "d3d12_root_signature_create": [(said["signature"], said["signature_bytes"], 0, 0)],
        "d3d12_make_resident": [(1, 0, 0, 0)],
        "d3d12_evict": [(1, 0, 0, 0)],
        "d3d12_present": [(said["swapchain"], 1, 0, 0)] * FRAMES,
        "d3d12_copyable_footprints": [(0, 1, 4096, 0)],
        "d3d12_map": [(said["upload"], 0, 0, 0)],
        "d3d12_unmap": [(said["upload"], 0, 0, 0)],
    }


def the_games(calls):
    """Wine 10 signals a fence of its own in each Present."""
    presents = [call for call in calls if call.kind == "d3d12_present"]
    return [call for call in calls if not (call.kind.endswith("_signal") and
                                           any(present.holds(call) for present in presents))]


def d3d12_calls(calls):
    found = defaultdict(list)
    for call in the_games(calls):
        if call["payload_type"] == "d3d12":
            found[call.kind] += table([call], "a", "b", "c", "d")
    return found


@needs_wine
class Direct3D(unittest.TestCase):
    maxDiff = None

    @classmethod
    def setUpClass(cls):
        cls.display = cls.enterClassContext(ktest.xvfb(glx=True))
        cls.game = cls.new_game()
        cls.files_before = cls.game.files()
        cls.calls = cls.game.calls(FRAMES, events="+d3d12,+commands")
        cls.files_after = cls.game.files()
        cls.said = numbers(cls.game.done.stdout)

    @classmethod
    def new_game(cls):
        game = Game("game.exe")
        game.env |= cls.display
        return game

    def of_kind(self, kind):
        return [call for call in the_games(self.calls) if call.kind == kind]

    def test_all_19_calls(self):
        expected = expected_calls(self.said)
        self.assertEqual(dict(d3d12_calls(self.calls)), expected)
        self.assertEqual(set(re.findall(r"(?m)^\s*13\.\d+\s+(\w+)", ktest.katra("kinds").stdout)),
                         set(expected) - {"command_list_create"})

    def test_pipelines(self):
        self.assertEqual(table(self.of_kind("pso_create"), "stage", "input_hash"), [
            (0, self.said["checksum"]), (2, int.from_bytes(b"a shader", "little"))])

    def test_fences(self):
        values = list(range(1, FRAMES + 1))
        # Later releases also wait for the swapchain's own fence.
        only_ours = is_wine_8()
        for kind, expected in ("fence_wait", values), ("fence_signal", [*values, 1000000]):
            self.assertEqual([(call.end["payload"]["kind"], call["value"], call["resource"]["id"])
                              for call in self.of_kind(kind)
                              if only_ours or call["resource"]["id"] == self.said["fence"]],
                             [(FENCE, value, self.said["fence"]) for value in expected])

    def test_each_present_holds_one_of_vulkans(self):
        self.assertEqual(table(self.of_kind("present"), "frame", "present_mode"),
                         [(frame, 0) for frame in range(FRAMES)])
        inner = self.of_kind("vk_queue_present")
        # Later releases present from a thread of their own.
        self.assertEqual([sum(map(call.holds, inner)) for call in self.of_kind("d3d12_present")],
                         [1 if is_wine_8() else 0] * FRAMES)

    def test_the_folder_and_the_prefix_are_unchanged(self):
        self.assertEqual(self.files_after, self.files_before)
        for registry in self.game.prefix.glob("*.reg"):
            self.assertNotIn("katra.dll", registry.read_text())

    def test_frequent_calls_need_commands(self):
        game = self.new_game()
        found = d3d12_calls(game.calls(FRAMES, events="+d3d12"))
        self.assertEqual(set(found), set(expected_calls(self.said)) - FREQUENT)

    def test_validation_finds_nothing_new(self):
        game = self.new_game()
        log = ktest.scratch() / "validation.log"
        settings = log.with_name("vk_layer_settings.txt")
        settings.write_text(f"khronos_validation.log_filename = {log}\n"
                            "khronos_validation.report_flags = error,warn,info\n"
                            "khronos_validation.debug_action = VK_DBG_LAYER_ACTION_LOG_MSG\n")
        game.env |= {"VK_INSTANCE_LAYERS": "VK_LAYER_KHRONOS_validation",
                     "VK_LAYER_SETTINGS_PATH": str(settings)}

        def findings():
            found = set(re.findall(r"Validation \w+: \[ (\S+) \]", log.read_text()))
            log.unlink()
            return found

        game.run(FRAMES)
        plain = findings()
        self.assertTrue(plain, "the layer reports at least that it is active")
        self.assertEqual(ktest.info(game.record(FRAMES, events="+d3d12,+commands"))["kinds"]
                         ["vk_present"], FRAMES)
        self.assertEqual(findings() - plain, set())


@needs_wine
@unittest.skipUnless("i386" in FLAVOURS, "needs the 32-bit compilers")
class Direct3D32(unittest.TestCase):
    """selftests/wine/wow64 runs these in the new WoW64 mode too."""

    def record(self, events):
        game = Game("game.exe", "i386")
        game.env |= self.enterContext(ktest.xvfb(glx=True))
        found = d3d12_calls(game.calls(FRAMES, events=events))
        return dict(found), expected_calls(numbers(game.done.stdout))

    def test_all_19_calls(self):
        self.assertEqual(*self.record("+d3d12,+commands"))

    def test_frequent_calls_need_commands(self):
        found, expected = self.record("+d3d12")
        self.assertEqual(set(found), set(expected) - FREQUENT)


if __name__ == "__main__":
    ktest.main()
