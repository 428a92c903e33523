#!/usr/bin/python3
# SPDX-License-Identifier: MIT
"""How Wine, DXVK, Mesa and file systems wait, on traces with exact times."""

import ktest
from late import ALERT, CONDVAR, EVENT, MUTEX, Late
from story import (IOCTL, IOWAIT, KERNEL, KWORKER, LOADER, READ, RENDER, UNINTERRUPTIBLE, WORKER,
                   Story)

GAME, COMMANDS, DRIVER = 13, 14, 15
LATENCY, TIMEOUT, TOUCHED = 5, 0x102, 4


class Waits(Late):
    def test_wines_futex_for_a_thread_is_no_lock(self):
        for kind, cause in ((MUTEX, "cpu_work"), (ALERT, "sleep")):
            with self.late() as s:
                with s.span("sync_wait", RENDER, "sync", kind=kind, value=8), s.blocked():
                    s.wait(40)
                with s.span("sync_wait", RENDER, "sync", kind=kind, value=8), s.blocked(by=WORKER):
                    s.wait(1)
            self.assertEqual(s.report()["hitches"][0]["cause"], cause)

    def test_the_time_before_a_large_read_may_be_wines(self):
        for flags, between, said in (TOUCHED, 0, True), (0, 0, False), (TOUCHED, 1, False):
            with self.late(kernel=False) as s:
                s.wait(80)
                for _ in range(between):
                    s.sleep(1)
                with s.span("file_read", RENDER, "file", file="/big.pak", length=192 << 20,
                            flags=flags):
                    s.wait(20)
            hitch = self.expect("unknown", "uncertain")
            self.assertEqual(("just before it read 192.0 MiB of /big.pak" in hitch["detail"],
                              "+d3d12" in hitch["advice"]), (said, said), hitch["detail"])

    def test_only_faults_tie_work_to_a_large_read(self):
        for faults in 49000, 0:
            with self.late() as s:
                s.switch(RENDER, RENDER, RENDER)
                s.wait(80)
                with s.span("file_read", RENDER, "file", file="/big.pak", length=192 << 20,
                            flags=TOUCHED):
                    s.wait(1)
                    s.switch(RENDER, RENDER, RENDER, minor_faults=faults)
            (hitch,) = s.report()["hitches"]
            self.assertEqual((hitch["cause"], hitch["culprit"] == "/big.pak"),
                             ("cpu_work", bool(faults)), hitch["detail"])

    def test_a_timeout_under_ntsync(self):
        with self.late() as s:
            s.event("sync_wait", RENDER, "sync", phase="begin", span=5, kind=EVENT)
            with s.blocked(syscall=IOCTL):
                s.wait(40)
            s.event("sync_wait", RENDER, "sync", phase="end", span=5, kind=EVENT, value=TIMEOUT)
        self.expect("sleep", "certain", "timed out on an event")

    def test_a_syncobj_is_the_displays_only_under_an_acquire_or_reflex(self):
        for cause, kind, what in (("pacing", "vk_acquire", 0), ("pacing", "vk_wait", LATENCY),
                                  ("gpu_wait", "vk_wait", 0)):
            with self.late() as s, s.span(kind, RENDER, "vulkan", a=what):
                self.wait_at("drm_syncobj_array_wait_timeout", IOCTL, hard=False)
            self.assertEqual(s.report()["hitches"][0]["cause"], cause)

    def test_mesas_swapchain_threads_are_no_gpu(self):
        with self.late(kernel=False) as s, s.span("vk_acquire"):
            s.thread(DRIVER, "WSI swapchain e")
            with s.span("sync_wait", RENDER, "sync", kind=CONDVAR):
                s.wait(40)
                s.event("sync_signal", DRIVER, "sync", kind=CONDVAR)
                s.event("thread_wakeup", RENDER, "thread", extra=DRIVER)
        self.expect("pacing", "probable", "served by WSI swapchain e")

    def test_a_drivers_mmap_is_its_allocation(self):
        with self.late() as s, s.span("vk_memory_map"):
            with s.span("memory_map", RENDER, "file", file="/dev/dri/renderD128"):
                s.wait(40)
        self.expect("gpu_alloc", "certain", "vkMapMemory")

    def test_a_worker_of_the_kernel_may_end_the_threads_own_read(self):
        for submitter, certainty in ((RENDER, "certain"), (LOADER, "probable")):
            with self.late() as s, s.blocked(RENDER, KWORKER, READ, UNINTERRUPTIBLE, IOWAIT):
                s.wait(40)
                s.event("block_io", submitter, "block", origin=KERNEL, span=77, disk="dm-0")
            self.expect("file_io", certainty)

    def test_windows_read_is_of_the_same_file(self):
        with self.late() as s, s.span("read_file", RENDER, "file"):
            s.wait(15)
            with s.span("file_read", RENDER, "file", file="a.pak"):
                s.wait(10)
            s.wait(15)
        self.assertTrue(self.expect("file_io", "certain", "a.pak")["detail"].endswith("(40.0 ms)"))


class Threads(Late):
    def under_dxvk(self, game_ms, commands_ms):
        s = self.story = Story()
        for tid, name in ((RENDER, "dxvk-submit"), (COMMANDS, "dxvk-cs"), (GAME, "GameMain"),
                          (DRIVER, "llvmpipe-0")):
            s.thread(tid, name)

        def frame(game_ms=8, commands_ms=2):
            with s.span("sync_wait", COMMANDS, "sync", kind=MUTEX), s.blocked(COMMANDS, DRIVER):
                pass
            with s.blocked(DRIVER, RENDER), s.blocked(RENDER, COMMANDS):
                with s.span("sync_wait", COMMANDS, "sync", kind=ALERT), s.blocked(COMMANDS, GAME):
                    s.wait(game_ms)
                with s.blocked(GAME, COMMANDS):
                    s.wait(commands_ms)
        with s.one_frame(frame):
            frame(game_ms, commands_ms)
        return [link["name"] for link in self.expect("cpu_work", "certain")["chain"]]

    def test_the_story_starts_at_the_games_thread(self):
        self.assertEqual(self.under_dxvk(48, 2), ["GameMain"])
        self.assertEqual(self.under_dxvk(8, 42), ["GameMain", "dxvk-cs"])

    def test_a_drivers_thread_does_not_pass_for_the_games(self):
        for root, name in (("@libvulkan_radeon.so+0x10", "driver thread"), ("job@game", "render")):
            with self.late() as s, s.blocked(by=DRIVER):
                s.thread(DRIVER, "render")
                for _ in range(40):
                    s.wait(1)
                    s.sample(DRIVER, 1, root, "start_thread@libc.so.6")
            self.expect("cpu_work", "certain", f"{name} (15) ran")


if __name__ == "__main__":
    ktest.main()
