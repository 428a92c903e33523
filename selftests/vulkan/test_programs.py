#!/usr/bin/python3
# SPDX-License-Identifier: MIT
"""The layer under programs that are not ours, and beside other layers."""

import re
import shutil
import signal
import unittest

import ktest
from recording import FOLDER, MOCK, Recording

VKCUBE = ["vkcube", "--c", "30", "--width", "128", "--height", "128"]
VALIDATION = {
    "VK_INSTANCE_LAYERS": "VK_LAYER_KHRONOS_validation",
    "VK_LAYER_ENABLES": "VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT:"
                        "VALIDATION_CHECK_ENABLE_SYNCHRONIZATION_VALIDATION_QUEUE_SUBMIT",
    "VK_LOADER_DEBUG": "layer"}
DISPLAY = {}


def setUpModule():
    DISPLAY.update(unittest.enterModuleContext(ktest.xvfb()))


def complaints(output):
    return set(re.findall(r"Validation (?:Error|Warning|Performance Warning): \[ (\S+) \]", output))


def layers(output):
    """The layers of the last device, from the program down, as the loader lists them."""
    chain = output.rpartition("vkCreateDevice layer callstack")[2].partition("<Device>")[0]
    return re.findall(r"VK_LAYER_(KATRA(?=_profiler)|KHRONOS|MANGOHUD)_", chain)


class Programs(unittest.TestCase):
    def assertFrames(self, run, count):
        self.assertEqual([e.payload["frame"] for e in run.of("vk_present")], list(range(count)))
        self.assertEqual(len(run.of("vk_acquire", "end")), count)
        self.assertEqual(len(run.of("vk_queue_present", "end")), count)

    def assertNothingNew(self, command, more=None):
        env = DISPLAY | VALIDATION | (more or {})
        alone = ktest.run(*command, env=env, timeout=300)
        run = Recording(command, env, "+commands")
        self.assertEqual(layers(run.output), ["KATRA", "KHRONOS"])
        self.assertTrue(run.of("vk_gpu_work"))
        self.assertEqual(complaints(run.output), complaints(alone.stdout + alone.stderr))
        return run

    def test_vkcube(self):
        run = Recording(VKCUBE, DISPLAY)
        self.assertFrames(run, 30)
        # One more sets up the texture.
        self.assertEqual([work.cause for work in run.of("vk_gpu_work")],
                         [submit.span for submit in run.of("vk_queue_submit")])
        self.assertEqual(len(run.of("vk_gpu_work")), 31)

    def test_validation_of_vkcube(self):
        self.assertFrames(self.assertNothingNew(VKCUBE), 30)

    def test_validation_of_the_scenes(self):
        self.assertNothingNew([FOLDER / "scene-native", "frames", "memory", "sync", "labels", "gpu",
                               "backlog"])

    def test_validation_of_pipelines(self):
        command = [FOLDER / "scene-native", "pipelines", "gpu"]
        if ktest.run(*command, env=DISPLAY | VALIDATION, check=False).returncode == -signal.SIGSEGV:
            self.skipTest("this validation layer crashes on a pipeline library, without katra too")
        self.assertNothingNew(command)

    def test_validation_of_unordered_commands(self):
        """They are hazards on purpose, which shows that synchronization validation is on."""
        run = self.assertNothingNew([FOLDER / "scene-native", "commands", "sync"])
        self.assertIn("SYNC-HAZARD-READ-AFTER-WRITE", complaints(run.output))

    def test_vkd3d_gears(self):
        """It never ends by itself, so the mock, below validation, ends it in its 20th present."""
        run = self.assertNothingNew(["vkd3d-gears"], {
            "VK_LAYER_PATH": f"/usr/share/vulkan/explicit_layer.d:{MOCK['VK_LAYER_PATH']}",
            "VK_INSTANCE_LAYERS": "VK_LAYER_KHRONOS_validation:VK_LAYER_KATRA_mock",
            "MOCK_FRAMES": "20"})
        self.assertEqual([e.payload["frame"] for e in run.of("vk_present")], list(range(20)))
        self.assertTrue(run.of("pipeline_create") and run.of("gpu_draw") and run.of("vk_bind"))

    def test_beside_mangohud(self):
        """The order of implicit layers follows XDG_DATA_DIRS."""
        orders = []
        for folders in ("/usr/share", f"{ktest.BUILD}/share/katra:/usr/share"):
            run = Recording(VKCUBE, DISPLAY | {"MANGOHUD": "1", "VK_LOADER_DEBUG": "layer",
                                               "XDG_DATA_DIRS": folders,
                                               "HOME": str(ktest.scratch())})
            self.assertFrames(run, 30)
            self.assertGreaterEqual(len(run.of("vk_gpu_work")), 31)
            orders.append(layers(run.output))
        self.assertCountEqual(orders, [["KATRA", "MANGOHUD"], ["MANGOHUD", "KATRA"]])

    def test_disabled(self):
        run = Recording(VKCUBE, DISPLAY | {"KATRA_VULKAN_DISABLE": "1"})
        self.assertEqual([event for event in run.events if event.kind.startswith("vk_")], [])

    def test_idle_in_a_moved_tree(self):
        """With no recording the layer loads, from wherever its tree now is, and changes nothing."""
        tree = ktest.scratch()
        for folder in ("lib", "share"):
            shutil.copytree(ktest.BUILD / folder, tree / folder, symlinks=True)
        done = ktest.run(*VKCUBE, env=DISPLAY | VALIDATION | {
            "KATRA_VULKAN": "1", "XDG_DATA_DIRS": f"/usr/share:{tree}/share/katra"})
        self.assertEqual(layers(done.stderr), ["KATRA", "KHRONOS"])
        self.assertIn(f"Library: {tree}/", re.sub(r" +", " ", done.stderr))

    def test_it_needs_only_libc(self):
        libraries = list(ktest.BUILD.glob("lib*/katra/libkatra-vulkan.so"))
        self.assertTrue(libraries)
        for library in libraries:
            self.assertEqual(ktest.needed_libraries(library), ["libc.so.6"])
            exported = ktest.run("nm", "-D", "--defined-only", "-j", library).stdout.split()
            self.assertEqual([name for name in exported if not name.lower().startswith("katra_")],
                             ["vkNegotiateLoaderLayerInterfaceVersion"])


if __name__ == "__main__":
    ktest.main()
