#!/usr/bin/python3
# SPDX-License-Identifier: MIT
"""The rules that give a hitch its cause and its certainty, on traces with exact times."""

import unittest
from contextlib import contextmanager

import ktest
from story import (COMPAT, EPOLL_WAIT, HOG, IOCTL, KERNEL, KWORKER, LOADER, MS, NANOSLEEP, READ,
                   RECVMSG, RENDER, SERVER, SLEEPING, STOPPED, WORKER, Story)

USER_LANE, KERNEL_LANE = 0, 1


class Case(unittest.TestCase):
    def setUp(self):
        self.story = Story()

    def expect(self, cause, certainty, *words, doubts=None):
        (hitch,) = self.story.report()["hitches"]
        self.assertEqual((hitch["cause"], hitch["certainty"]), (cause, certainty), hitch)
        for word in words:
            self.assertIn(word, hitch["detail"])
        if doubts is not None:
            self.assertEqual(hitch["doubts"], doubts)
        self.assertEqual(sum(s["duration_ns"] for s in hitch["segments"]), hitch["duration_ns"])
        return hitch

    def compile(self, ms, tid=RENDER, flags=0):
        with self.story.span("vk_pipeline_create", tid, "vulkan", c=flags, d=0xabc):
            self.story.wait(ms)


class Chains(Case):
    def test_fault_behind_a_mutex(self):
        s = self.story
        with s.one_frame():
            s.wait(10)
            with s.span("sync_wait", RENDER, "sync", kind=1, value=8), s.blocked(by=LOADER):
                for _ in range(3):
                    s.fault(25, LOADER, "textures/level1.pak")
        self.expect("page_fault", "certain")
        self.assertIn("""
  frame 20   85.0 ms (normal 10.0)   page fault   +75.0 ms   at 0.19 s
    render (10) waited on a mutex for loader (12),
    which faulted 3 times on textures/level1.pak, read from dm-0 (75.0 ms)
""", s.text())

    def test_a_waker_counts_only_while_it_was_waited_for(self):
        s = self.story
        with s.one_frame():
            self.compile(60, WORKER)
            with s.blocked(by=WORKER):
                s.wait(5)
            s.wait(30)
        hitch = self.expect("cpu_work", "certain", "render (10)")
        self.assertEqual([(part["tid"], part["duration_ns"] / MS) for part in hitch["segments"]],
                         [(RENDER, 60), (WORKER, 5), (RENDER, 30)])

    def test_the_cause_is_what_grew_and_not_what_is_largest(self):
        s = self.story

        def normal():
            s.wait(30)
            self.compile(0.1)
        with s.one_frame(normal):
            s.wait(35)
            self.compile(28)
        self.expect("pipeline_compile", "certain", "0000000000000abc")

    def test_the_culprit_is_the_zone_that_grew(self):
        s = self.story

        def frame(physics=1):
            for name, ms in (("draw", 30), ("physics", physics)):
                with s.span("katra_zone", RENDER, "named", key=name):
                    s.wait(ms)
        with s.one_frame(frame):
            frame(29)
            s.wait(4)
        self.assertEqual(self.expect("cpu_work", "certain")["culprit"], "physics")

    def test_cpu_work_is_not_certain_where_faults_were_not_recorded(self):
        s = self.story
        s.missing = "page_faults"
        with s.one_frame():
            s.wait(60)
        self.expect("cpu_work", "probable", doubts=["no_source"])

    def test_pipelines_that_share_a_hash_keep_their_names(self):
        s = self.story

        def make(ms, pipeline, name):
            with s.span("vk_pipeline_create", RENDER, "vulkan", d=5):
                s.wait(ms)
                s.event("pipeline_create", RENDER, "vulkan", resource=(3, pipeline), b=5)
            s.event("vk_name", RENDER, "named", resource=(3, pipeline), key=name)
        with s.one_frame():
            make(1, 1, "sky")
            make(60, 2, "water")
            make(1, 3, "fog")
        self.expect("pipeline_compile", "certain", '"water"')

    def test_a_wait_that_times_out_and_is_made_again(self):
        s = self.story
        with s.one_frame(), s.span("file_read", LOADER, "file", file="map.pak"):
            for waker in (0, 0, 0, LOADER):
                with s.span("sync_wait", RENDER, "sync", kind=4, value=8), s.blocked(by=waker):
                    s.wait(20)
        self.expect("file_io", "certain", "loader (12)", "map.pak", "80.0 ms")

    def test_a_long_sleep_is_not_added_to_the_limiters(self):
        s = self.story
        with s.one_frame(lambda: s.sleep(10)):
            s.sleep(10)
            s.wait(0.1)
            s.sleep(70)
        self.expect("sleep", "certain", "slept in usleep (70.0 ms)")

    def test_a_sleep_that_is_made_of_a_timed_wait_is_no_timeout(self):
        s = self.story
        with s.one_frame(), s.span("sleep", RENDER, "named", key="Sleep"):
            with s.blocked(syscall=EPOLL_WAIT):
                s.wait(70)
        self.expect("sleep", "certain", "slept in Sleep")

    def test_sleeps_that_each_matter_are_added(self):
        s = self.story
        with s.one_frame(lambda: s.sleep(10)):
            for ms in (10, 25, 70):
                s.sleep(ms)
                s.wait(0.1)
        self.expect("sleep", "certain", "slept 3 times in usleep (105.0 ms)")

    def test_a_file_is_not_given_the_time_of_others(self):
        s = self.story
        with s.one_frame():
            for file, ms in (("map.pak", 60), ("music.ogg", 20)):
                with s.span("file_read", RENDER, "file", file=file):
                    s.disk_wait(ms, RENDER, READ)
        self.expect("file_io", "certain",
                    "map.pak in read, on dm-0 (60.0 ms), and spent 20.0 ms on 1 other file")

    def test_a_cache_probe_is_no_compile(self):
        with self.story.one_frame():
            self.compile(50, flags=0x100)
        self.expect("cpu_work", "certain", "pipeline cache probe")

    def test_a_fault_that_never_sleeps(self):
        s = self.story
        with s.one_frame():
            s.wait(50)
            s.event("page_fault", RENDER, "fault", origin=KERNEL, flags=3, duration_ns=40 * MS)
        self.assertEqual(self.expect("page_fault", "certain", "swapped-out")["growth_ns"], 40 * MS)

    def test_a_kernel_thread_does_not_hide_the_hog(self):
        s = self.story
        with s.one_frame():
            s.switch(RENDER, RENDER, HOG)
            s.wait(80)
            s.switch(RENDER, KWORKER, RENDER)
        self.assertEqual(self.expect("preempted", "certain")["culprit"], "hog (30)")

    def test_preemption_that_grows_with_the_work(self):
        def share(work, rest=0):
            s.wait(work)
            s.switch(RENDER, RENDER, HOG)
            s.wait(2 * work)
            s.switch(RENDER, HOG, RENDER)
            s.sleep(rest)
        for normal, cause in (((4, 0), "cpu_work"), ((0.1, 12), "preempted")):
            s = self.story = Story()
            with s.one_frame(lambda: share(*normal)):
                share(40)
            self.assertEqual([hitch["cause"] for hitch in s.report()["hitches"]], [cause])

    def test_a_gpu_wait_stays_one_when_threads_do_the_work(self):
        s = self.story
        with s.one_frame(), s.span("vk_wait", RENDER, "vulkan"), s.blocked(by=WORKER):
            s.wait(70)
        self.expect("gpu_wait", "certain", "render (10)", "vkWaitForFences")

    def test_a_semaphore_that_the_program_signals_is_no_gpu_wait(self):
        s = self.story
        with s.one_frame(), s.span("vk_timeline_sync"), s.blocked(by=WORKER):
            with s.span("katra_zone", WORKER, "named", key="culling"):
                s.wait(70)
        self.expect("cpu_work", "certain", "worker (11)", "culling")

    def test_syscall_numbers_follow_the_architecture(self):
        for arch, number, flags in (("aarch64", 101, 0), ("x86_64", 162, COMPAT)):
            s = self.story = Story(arch=arch)
            with s.one_frame(), s.blocked(syscall=number, flags=flags):
                s.wait(70)
            self.expect("sleep", "certain", "nanosleep")

    def test_what_the_kernel_function_of_a_wait_says(self):
        for site, cause in (("do_wait_intr_irq", "sleep"), ("do_freezer_trap", "stopped"),
                            ("mem_cgroup_handle_over_high", "reclaim"),
                            ("dma_fence_default_wait", "gpu_wait")):
            s = self.story = Story()
            with s.one_frame():
                with s.blocked(syscall=READ):
                    s.wait(70)
                s.event("wait_site", RENDER, "named", origin=KERNEL, key=site)
            self.expect(cause, "certain")

    def test_a_program_cannot_forge_kernel_events(self):
        s = self.story
        with s.one_frame(), s.span("reclaim"):
            s.wait(70)
            s.event("page_fault", RENDER, "fault", file="x", flags=1, duration_ns=70 * MS)
        self.expect("cpu_work", "certain")


class MinorFaults(Case):
    def run_for(self, ms, faults, tid=RENDER):
        self.story.wait(ms)
        self.story.switch(tid, tid, 0, minor_faults=faults)
        self.story.switch(tid, 0, tid)

    def expect_none(self):
        self.assertNotIn("fault", self.expect("cpu_work", "certain")["detail"])

    def test_many_are_told(self):
        with self.story.one_frame(lambda: self.run_for(10, 5)):
            with self.story.span("katra_zone", RENDER, "named", key="grow"):
                self.run_for(30, 20000)
                self.story.wait(30)
            self.run_for(0, 10000)
        self.expect("cpu_work", "probable", "about 30,000 minor page faults", '"grow"',
                    doubts=["minor_faults"])

    def test_the_count_may_come_after_the_present(self):
        s = self.story
        s.frames(20, lambda: self.run_for(10, 0))
        s.frames(1, lambda: s.wait(90))
        s.frames(20, lambda: self.run_for(10, 10000 * (s.frame == 21)))
        self.expect("cpu_work", "probable", "about 9,000 minor page faults")

    def test_too_few_to_matter(self):
        with self.story.one_frame(lambda: self.run_for(10, 0)):
            self.run_for(500, 2000)
        self.expect_none()

    def test_as_many_in_normal_frames(self):
        with self.story.one_frame(lambda: self.run_for(10, 5000)):
            self.run_for(60, 5000)
        self.expect_none()

    def test_those_of_a_thread_that_nothing_waited_for(self):
        with self.story.one_frame(lambda: self.run_for(10, 0)):
            self.run_for(0, 0, WORKER)
            self.run_for(60, 30000, WORKER)
            self.run_for(0, 0)
        self.expect_none()

    def test_a_count_that_covers_many_frames(self):
        s = self.story
        s.frames(20, lambda: self.run_for(10, 0))
        s.frames(1, lambda: s.wait(60))
        s.frames(5)
        s.frames(20, lambda: self.run_for(10, 30000 * (s.frame == 26)))
        self.expect_none()


class Wine(Case):
    def test_a_stopped_wineserver(self):
        for recorded in (True, False):
            s = self.story = Story()
            s.thread(SERVER, "wineserver", SERVER, recorded)
            with s.one_frame(), s.span("server_call", RENDER, "named", key="create_file"):
                with s.blocked(by=SERVER, syscall=READ), s.blocked(SERVER, WORKER, -1, STOPPED):
                    s.wait(90)
            self.expect("wineserver", "certain", "wineserver (20)", "create_file")

    def test_without_requests_the_last_waker_is_a_guess(self):
        for recorded in (True, False):
            s = self.story = Story()
            s.thread(SERVER, "wineserver", SERVER, recorded)
            with s.one_frame(), s.span("sync_wait", RENDER, "sync"):
                with s.blocked(by=SERVER, syscall=READ):
                    with s.span("vk_pipeline_create", WORKER):
                        for waker in (0, LOADER, 0, 0, WORKER):
                            with s.blocked(SERVER, waker, EPOLL_WAIT):
                                s.wait(16)
                    s.wait(0.1)
            self.expect("pipeline_compile", "probable", "worker (11)")

    def test_a_windows_wait_that_times_out(self):
        s = self.story
        s.thread(SERVER, "wineserver", SERVER)
        with s.one_frame(), s.span("sync_wait", RENDER, "sync"), s.blocked(by=SERVER, syscall=READ):
            for waker in (LOADER, LOADER, 0):
                with s.blocked(SERVER, waker, EPOLL_WAIT):
                    s.wait(30)
        self.expect("sleep", "probable", "render (10) timed out on an event (90.0 ms)")


class ThroughWineserver(Case):
    """wineserver ends the render thread's wait, after a compile on the worker."""

    def start(self, recorded=True):
        s = self.story = Story()
        s.thread(SERVER, "wineserver", SERVER, recorded)
        return s

    def request(self, tid, name):
        return self.story.span("server_call", tid, "named", key=name)

    def awaits_answer(self, tid):
        return self.story.blocked(tid, SERVER, READ)

    @contextmanager
    def windows_wait(self, status=0):
        s = self.story
        s.event("sync_wait", RENDER, "sync", phase="begin", span=7)
        s.switch(RENDER, RENDER, 0, SLEEPING, READ)
        s.switch(SERVER, SERVER, 0, SLEEPING, EPOLL_WAIT)
        yield
        s.event("sync_wait", RENDER, "sync", phase="end", span=7, value=status)

    def end_wait(self):
        self.story.wait(0.1)
        self.story.wake(RENDER, SERVER)

    def serve_loader(self):
        with self.request(LOADER, "event_op"):
            self.story.wake(SERVER, LOADER)
            with self.awaits_answer(LOADER):
                self.story.wait(0.1)

    def time_out(self, ms, late_ms=0):
        s = self.story
        with self.windows_wait(status=0x102):
            s.wait(ms)
            s.wake(SERVER)
            if late_ms:
                s.switch(SERVER, SERVER, HOG)
                s.wait(late_ms)
                s.switch(SERVER, HOG, SERVER)
            self.end_wait()

    def test_a_signal_that_finds_wineserver_awake(self):
        for recorded in (True, False):
            with self.start(recorded).one_frame(), self.windows_wait():
                self.compile(80, WORKER)
                self.serve_loader()
                with self.request(WORKER, "event_op"), self.awaits_answer(WORKER):
                    self.end_wait()
            self.expect("pipeline_compile", "certain" if recorded else "probable", "worker (11)")

    def test_a_signaller_that_runs_all_through_its_request(self):
        s = self.start()
        with s.one_frame(), self.windows_wait():
            self.compile(80, WORKER)
            with self.request(WORKER, "event_op"):
                s.wait(0.01)
                self.serve_loader()
                self.end_wait()
        self.expect("pipeline_compile", "certain", "worker (11)")

    def test_the_request_that_woke_it_is_served_first(self):
        s = self.start()
        with s.one_frame(), self.windows_wait():
            self.compile(80, WORKER)
            with self.request(WORKER, "terminate_thread"):
                s.wake(SERVER, WORKER)
                with self.awaits_answer(WORKER), self.request(LOADER, "event_op"):
                    with self.awaits_answer(LOADER):
                        self.end_wait()
        self.expect("pipeline_compile", "certain", "worker (11)")

    def test_two_open_requests_leave_a_doubt(self):
        with self.start().one_frame(), self.windows_wait():
            self.compile(80, WORKER)
            self.serve_loader()
            with self.request(LOADER, "write"), self.awaits_answer(LOADER):
                with self.request(WORKER, "event_op"), self.awaits_answer(WORKER):
                    self.end_wait()
        self.expect("pipeline_compile", "probable", "worker (11)")

    def test_a_timer_or_an_apc_leaves_a_doubt(self):
        for timer in (True, False):
            s = self.start()
            with s.one_frame(), self.windows_wait(status=0 if timer else 0x100):
                self.compile(80, WORKER)
                with self.request(WORKER, "event_op"):
                    s.wake(SERVER, 0 if timer else WORKER)
                    with self.awaits_answer(WORKER):
                        self.end_wait()
            self.expect("pipeline_compile", "probable", doubts=["relayed"])

    def test_a_client_that_has_not_noticed_its_answer(self):
        s = self.start()
        with s.one_frame(), self.request(LOADER, "event_op"):
            s.switch(LOADER, LOADER, HOG)
            with self.windows_wait():
                self.compile(80, WORKER)
                s.wake(SERVER, WORKER)
                self.end_wait()
            s.switch(LOADER, HOG, LOADER)
        self.expect("pipeline_compile", "probable", "worker (11)")

    def test_a_timeout_beside_another_threads_signal(self):
        for recorded in (True, False):
            s = self.start(recorded)
            with s.one_frame(), self.windows_wait(status=0x102):
                self.compile(80, WORKER)
                with self.request(WORKER, "event_op"):
                    s.wake(SERVER, WORKER)
                    with self.awaits_answer(WORKER):
                        self.end_wait()
            self.expect("sleep", "certain" if recorded else "probable",
                        "render (10) timed out on an event")

    def test_wineserver_is_late_with_a_timeout(self):
        with self.start().one_frame(lambda: self.time_out(16)):
            self.time_out(16, late_ms=15)
            self.time_out(16, late_ms=15)
        self.expect("wineserver", "probable", "(20) was kept off the CPU", doubts=["mixed"])

    def test_a_wait_made_again_may_be_polling(self):
        with self.start().one_frame():
            self.time_out(80)
            with self.windows_wait():
                self.story.wake(SERVER, WORKER)
                self.end_wait()
        self.expect("sleep", "probable", "timed out", doubts=["polling"])


class Slack(Case):
    def vsync(self, work):
        """Works, and waits for the next of 50 refreshes a second."""
        s = self.story
        s.wait(work)
        with s.span("vk_acquire"), s.blocked(syscall=IOCTL):
            s.wait(20 - work % 20)

    def test_a_missed_vsync_blames_the_work(self):
        with self.story.one_frame(lambda: self.vsync(18)):
            self.vsync(21)
        self.assertEqual(self.expect("cpu_work", "certain")["growth_ns"], 3 * MS)

    def test_pacing_when_nothing_else_grew(self):
        s = self.story
        with s.one_frame(lambda: self.vsync(5)):
            self.vsync(5)
            with s.span("vk_acquire"), s.blocked(by=HOG, syscall=RECVMSG):
                s.wait(40)
        self.expect("pacing", "probable", "hog (30)", doubts=["outside"])

    def test_a_stray_sleep_is_not_offset_by_the_limiters(self):
        s = self.story
        with s.one_frame(lambda: (s.wait(17), s.sleep(16))):
            s.wait(23)
            with s.blocked(by=WORKER):
                s.sleep(22, WORKER)
        self.assertEqual(self.expect("sleep", "certain", "worker (11) slept")["growth_ns"], 22 * MS)

    def test_nor_is_it_hidden_by_the_wait_for_the_next_refresh(self):
        s = self.story
        with s.one_frame(lambda: (s.wait(19), s.sleep(14))):
            s.wait(19)
            with s.blocked(by=WORKER):
                s.sleep(15, WORKER)
            s.sleep(32)
        self.expect("sleep", "certain", "worker (11) slept")

    def test_a_slow_frame_in_the_queue(self):
        s = self.story
        s.frames(20, lambda: self.vsync(5))
        s.frames(1, lambda: (self.compile(18), self.vsync(5)))
        with s.span("vk_acquire"), s.blocked(syscall=IOCTL):
            s.wait(20)
        s.frames(20, lambda: self.vsync(5))
        self.assertEqual([(each["cause"], each["doubts"]) for each in s.report()["hitches"]],
                         [("pipeline_compile", []), ("pipeline_compile", ["queued"])])

    def test_gpu_work_behind_a_wait_for_an_image(self):
        s = self.story
        with s.one_frame(lambda: self.vsync(5)):
            start = s.now
            with s.span("vk_acquire"), s.blocked(syscall=IOCTL):
                s.wait(80)
            s.event("vk_gpu_work", RENDER, "vulkan", a=start, b=75 * MS, c=start - MS)
        self.expect("gpu_wait", "probable", "75.0 ms")

    def test_a_long_sleep_beside_a_limiter(self):
        s = self.story
        with s.one_frame(lambda: (s.wait(2), s.sleep(14))):
            s.wait(4)
            s.sleep(60)
        self.expect("sleep", "certain", "usleep")


class Honesty(Case):
    def test_a_disk_is_only_probable_without_its_completion(self):
        with self.story.one_frame():
            self.story.fault(60, RENDER, "a.pak", completes=False)
        self.expect("page_fault", "probable", "probably read from dm-0", doubts=["no_completion"])

    def test_a_chain_that_leaves_the_recording(self):
        s = self.story
        with s.one_frame(), s.blocked(by=HOG, syscall=RECVMSG):
            s.wait(60)
        self.expect("blocked", "probable", "recvmsg", "hog (30)", doubts=["outside"])

    def test_a_loss_is_not_taken_for_work(self):
        for lane in (USER_LANE, KERNEL_LANE):
            s = self.story = Story()
            with s.one_frame():
                s.lose(60, lane)
                s.wait(70)
            self.assertIn("lost_events", self.expect("unknown", "uncertain")["doubts"])

    def test_a_short_loss_lowers_the_certainty(self):
        s = self.story
        with s.one_frame():
            s.lose(1, KERNEL_LANE)
            s.wait(10)
            s.sleep(60)
        self.expect("sleep", "probable", doubts=["lost_events"])

    def test_a_span_whose_end_was_lost_does_not_live_on(self):
        s = self.story
        s.event("vk_pipeline_create", WORKER, "vulkan", phase="begin", span=1)
        s.lose(5, USER_LANE)
        with s.one_frame(), s.blocked(by=WORKER):
            s.wait(60)
        self.expect("cpu_work", "certain", "worker (11)")

    def test_a_compile_whose_begin_was_lost(self):
        s = self.story
        s.lose(5, USER_LANE)
        with s.one_frame(), s.blocked(by=WORKER):
            s.wait(60)
            s.event("vk_pipeline_create", WORKER, "vulkan", phase="end", span=1)
        self.expect("pipeline_compile", "certain", "worker (11)")

    def test_lost_presents_and_pauses_make_no_hitch(self):
        s = self.story
        with s.one_frame():
            s.lose(50, USER_LANE)
            s.wait(60)
            s.frame += 5
        s.event("pause", origin=KERNEL)
        s.wait(500)
        s.event("resume", origin=KERNEL)
        s.frames(10)
        report = s.report()
        self.assertEqual((report["hitches"], report["skipped_frames"]), ([], 2))

    def test_a_missing_switch(self):
        s = self.story
        with s.one_frame():
            s.switch(RENDER, RENDER, 0, SLEEPING, NANOSLEEP)
            s.wait(60)
            s.sleep(0.1)
        self.expect("unknown", "uncertain")

    def test_competitors_that_changed_places_unseen(self):
        s = self.story
        s.thread(40, "backup", 40, target=False)
        with s.one_frame():
            s.switch(RENDER, RENDER, HOG)
            s.wait(80)
            s.switch(RENDER, 40, RENDER)
        self.expect("preempted", "probable", "hog (30)", "backup (40)", doubts=["unseen_rivals"])

    def test_spinning_beside_a_compile(self):
        with self.story.one_frame():
            self.compile(60, WORKER)
            self.story.wait(1)
        self.expect("cpu_work", "probable", "render (10)", doubts=["spinning"])

    def test_two_causes_of_one_size(self):
        with self.story.one_frame():
            self.story.wait(60)
            self.story.sleep(55)
        self.expect("sleep", "uncertain", doubts=["mixed"])

    def test_without_the_kernel(self):
        s = self.story = Story(kernel=False)
        with s.one_frame(), s.span("katra_zone", RENDER, "named", key="ai"):
            s.wait(60)
        self.expect("unknown", "uncertain", '"ai"', doubts=["no_kernel"])
        self.assertIn("no kernel data", s.text())


class WithoutTheKernel(Case):
    def setUp(self):
        self.story = Story(kernel=False)

    def barrier(self, phase, *tids, address=8):
        for tid in tids:
            self.story.event("sync_wait", tid, "sync", phase=phase, span=tid, kind=6, value=address)
            self.story.wait(0.01)

    def test_a_barrier_waits_for_the_last_to_come(self):
        with self.story.one_frame():
            self.barrier("begin", RENDER)
            self.compile(20, LOADER)
            self.barrier("begin", LOADER)
            self.story.sleep(60, WORKER)
            self.barrier("begin", WORKER)
            self.barrier("end", WORKER, LOADER, RENDER)
        hitch = self.expect("sleep", "probable", "worker (11)")
        self.assertEqual(hitch["chain"][0]["text"], "waited on a barrier")

    def test_a_barrier_keeps_its_rounds_apart(self):
        with self.story.one_frame():
            self.barrier("begin", RENDER, LOADER)
            self.compile(60, WORKER)
            self.barrier("begin", WORKER)
            self.barrier("end", LOADER)
            self.barrier("begin", LOADER)
            self.barrier("end", WORKER, RENDER)
        self.expect("pipeline_compile", "probable", "worker (11)")

    def test_barriers_and_processes_are_apart(self):
        self.story.thread(SERVER, "other", SERVER)
        with self.story.one_frame():
            self.barrier("begin", RENDER)
            self.compile(60, WORKER)
            self.barrier("begin", WORKER, SERVER)
            self.barrier("begin", LOADER, address=16)
            self.barrier("end", RENDER, WORKER)
        self.expect("pipeline_compile", "probable", "worker (11)")

    def test_nobody_is_blamed_for_a_slow_start_after_a_barrier(self):
        with self.story.one_frame():
            self.barrier("begin", RENDER, WORKER)
            self.barrier("end", WORKER)
            self.compile(60, WORKER)
            self.barrier("end", RENDER)
            self.barrier("begin", RENDER, WORKER)
            self.barrier("end", RENDER, WORKER)
        self.expect("unknown", "uncertain", "render (10)")

    def test_a_barrier_whose_last_arrival_may_be_lost(self):
        with self.story.one_frame():
            self.barrier("begin", RENDER)
            self.compile(60, LOADER)
            self.barrier("begin", LOADER)
            self.story.lose(1, USER_LANE)
            self.story.wait(1)
            self.barrier("end", RENDER, LOADER)
        self.expect("unknown", "uncertain", "render (10)")

    def test_a_wait_that_is_not_followed_asks_for_kernel_data(self):
        with self.story.one_frame(), self.story.span("sync_wait", RENDER, "sync", kind=7, value=8):
            self.story.wait(60)
        self.expect("blocked", "uncertain", "thread join")
        self.assertIn("katra doctor", self.story.report()["ranking"][0]["advice"])

    def test_polling(self):
        with self.story.one_frame():
            for _ in range(60):
                self.story.sleep(1)
        self.expect("sleep", "probable", doubts=["no_kernel", "polling"])

    def test_a_chain(self):
        s = self.story
        with s.one_frame(), s.span("sync_wait", RENDER, "sync", kind=4, value=8):
            self.compile(60, WORKER)
            s.event("sync_signal", WORKER, "sync", kind=4, value=8)
            s.wait(0.1)
            s.event("thread_wakeup", RENDER, "thread", action=1, extra=WORKER)
        self.expect("pipeline_compile", "probable", "worker (11)", doubts=["no_kernel"])


ktest.main()
