#!/usr/bin/python3
# SPDX-License-Identifier: MIT
"""What katra makes of the events of perf and of /proc, and how sure it may be of each."""

from contextlib import contextmanager, nullcontext

import ktest
from late import SIGNAL, Late
from story import (HOG, IOWAIT, KERNEL, MS, NANOSLEEP, RECORDER, RENDER, RUNNABLE,
                   SLEEPING, STOPPED, SYSCALL_UNKNOWN, UNINTERRUPTIBLE, UNSEEN, WORKER, Story)

INNOCENT, NO_CPU = 32, 0xffff
NORMAL = "main@/game"


class Perf(Late):
    def run_for(self, ms, *frames):
        for _ in range(ms // 2):
            self.story.wait(2)
            self.story.sample(RENDER, 2, *frames, NORMAL)

    @contextmanager
    def late(self):
        self.story = Story(source="perf")
        self.story.thread(INNOCENT, "innocent", INNOCENT, target=False)
        with self.story.one_frame(lambda: self.run_for(10)):
            yield self.story
            self.run_for(10)

    @contextmanager
    def off_cpu(self, state=SLEEPING):
        self.story.switch(0, RENDER, 0, state, SYSCALL_UNKNOWN)
        yield
        self.story.switch(0, 0, RENDER)

    def look(self, state, syscall, flags=0):
        self.story.event("wait_state", RENDER, "switch", origin=KERNEL, state=state,
                         syscall=syscall, flags=flags)

    def note(self, kind, tid, name, value, cpu=NO_CPU):
        self.story.event(kind, tid, "named", origin=KERNEL, cpu=cpu, key=name, value=value)

    def test_sampled_work_is_certain(self):
        with self.late():
            self.run_for(40, "plan@/game")
        self.expect("cpu_work", "certain", "plan")
        self.assertEqual(self.story.report()["source"], "perf")

    def test_work_without_samples_was_the_kernels(self):
        with self.late() as s:
            s.wait(40)
        self.expect("cpu_work", "probable", "mostly in the kernel", doubts=["no_source"])

    def test_lost_samples_are_not_the_kernels_work(self):
        with self.late() as s:
            s.event("stacks_lost", 0, "loss", origin=RECORDER, count=20, duration_ns=40 * MS,
                    lane=3)
            s.wait(40)
        self.assertNotIn("kernel", self.expect("cpu_work", "probable")["detail"])

    def test_pressure_makes_reclaim_only_of_the_kernels_work(self):
        for work, cause in ((Story.wait, "reclaim"),
                            (lambda _, ms: self.run_for(ms, "plan@/game"), "cpu_work")):
            with self.late() as s:
                work(s, 40)
                self.note("pressure", 0, "memory", 35 * MS)
            self.expect(cause, "probable" if cause == "reclaim" else "certain")

    def test_a_look_says_how_a_thread_waits_and_where(self):
        with self.late() as s, self.off_cpu():
            s.wait(15)
            self.look(UNINTERRUPTIBLE, -1, IOWAIT)
            s.wait_stack(RENDER, 15, "stream@/game", NORMAL)
            self.note("disk_user", HOG, "hog", 20 << 20)
            s.wait(25)
        self.expect("page_fault", "probable", "called from stream",
                    "meanwhile, hog (30) read or wrote at least 20.0 MiB")

    def test_a_wait_that_was_not_looked_at_is_not_certain(self):
        for looked, certainty in (True, "certain"), (False, "probable"):
            with self.late() as s, s.span("sleep", RENDER, "named", key="usleep"), self.off_cpu():
                s.wait(20)
                if looked:
                    self.look(SLEEPING, NANOSLEEP)
                s.wait(20)
            self.expect("sleep", certainty, doubts=[] if looked else ["unseen_wait"])

    def test_the_limiters_stack_is_not_blamed_for_another_sleep(self):
        def sleep(ms, *frames):
            with s.span("sleep", RENDER, "named", key="usleep"), self.off_cpu():
                s.wait(ms / 2)
                if frames:
                    s.wait_stack(RENDER, ms / 2, *frames)
                s.wait(ms / 2)

        for normal, stall_ms in (lambda: sleep(10), 30), (lambda: s.wait(10), 100):
            s = self.story = Story(source="perf")
            with s.one_frame(normal):
                sleep(stall_ms)
                sleep(10, "limit_frames@/game", NORMAL)
            self.expect("sleep", "probable", function=None)

    def test_a_missed_refresh_is_not_the_limiters_fault(self):
        """Only the late frame's sleep is looked at, whether or not a shim sees the limiter."""
        def frame(work_ms, sleep_ms, looked=False):
            self.run_for(work_ms)
            with call(), self.off_cpu():
                s.wait(1)
                if looked:
                    self.look(SLEEPING, NANOSLEEP)
                s.wait(sleep_ms - 1)

        for call in lambda: s.span("sleep", RENDER, "named", key="usleep"), nullcontext:
            s = self.story = Story(source="perf")
            with s.one_frame(lambda: frame(14, 6)):
                frame(22, 18, looked=True)
            self.expect("cpu_work", "certain")

    def test_a_limiter_that_no_shim_sees_is_not_blamed_for_a_stray_sleep(self):
        def sleep(ms, looked):
            with self.off_cpu():
                s.wait(1)
                if looked:
                    self.look(SLEEPING, NANOSLEEP)
                    s.wait_stack(RENDER, 1, f"{looked}@/game", NORMAL)
                s.wait(ms - 1)

        for stray_ms, call in ((11, "usleep"), (20, "usleep"), (20, None), (90, None)):
            s = self.story = Story(source="perf")
            with s.one_frame(lambda: (self.run_for(2), sleep(14, None))):
                with s.span("sleep", RENDER, "named", key=call) if call else nullcontext():
                    sleep(stray_ms, "dawdle")
                self.run_for(2)
                sleep(14, "limit_frames")
            self.expect("sleep", "certain", f"({stray_ms}.0 ms", function="dawdle")

    def test_a_wait_for_a_signal_leads_to_its_sender(self):
        with self.late() as s, s.span("sync_wait", RENDER, "sync", kind=SIGNAL), self.off_cpu():
            s.switch(1, 0, WORKER)
            for _ in range(20):
                s.wait(2)
                s.sample(WORKER, 2, "bake@/game")
            s.event("signal_send", WORKER, "raw", a=10, b=RENDER)
        self.expect("cpu_work", "certain", "worker (11)", function="bake")

    def test_the_library_code_that_cpp_inlines_is_not_named(self):
        with self.late() as s, self.off_cpu():
            s.wait(15)
            self.look(SLEEPING, NANOSLEEP)
            s.wait_stack(RENDER, 15, "__gthread_yield@/game",
                         "sleep_for<long>@/game:/usr/include/c++/12/thread:82", "dawdle@/game",
                         NORMAL)
            s.wait(25)
        self.expect("sleep", "certain", function="dawdle")

    def test_a_workers_sleep_is_no_limiters(self):
        with self.late() as s, s.span("sync_wait", RENDER, "sync", kind=SIGNAL), self.off_cpu():
            s.switch(1, 0, WORKER)
            with s.span("sleep", WORKER, "named", key="usleep"):
                s.switch(1, WORKER, 0, SLEEPING, NANOSLEEP)
                s.wait(40)
                s.switch(1, 0, WORKER)
            s.event("signal_send", WORKER, "raw", a=10, b=RENDER)
        self.assertNotIn("limiter", self.expect("sleep", "certain", "worker (11)")["advice"])

    def test_opening_a_fifo_is_no_file_io(self):
        with self.late() as s, s.span("file_open", RENDER, "file", file="/tmp/orders"), \
                self.off_cpu():
            s.wait(15)
            self.note("wait_site", RENDER, "wait_for_partner", 15 * MS)
            s.wait(25)
        self.expect("blocked", "probable")

    def test_a_stop_during_a_sleep_is_no_sleep(self):
        with self.late() as s, s.span("sleep", RENDER, "named", key="usleep"), self.off_cpu():
            s.wait(10)
            self.look(STOPPED, NANOSLEEP)
            s.wait(30)
        self.expect("stopped", "certain")

    def test_the_rival_is_the_busiest_on_that_cpu(self):
        with self.late() as s, self.off_cpu(RUNNABLE):
            s.wait(40)
            self.note("cpu_user", INNOCENT, "innocent", 40 * MS, cpu=1)
            self.note("cpu_user", HOG, "hog", 30 * MS, cpu=0)
        self.expect("preempted", "probable", "probably by hog (30)", doubts=["guessed_rival"])

    def test_a_task_that_hardly_ran_is_no_rival(self):
        with self.late() as s, self.off_cpu(RUNNABLE):
            s.wait(40)
            self.note("cpu_user", HOG, "hog", 3 * MS)
        hitch = self.expect("preempted", "probable", "got no CPU", doubts=["no_rival"])
        self.assertNotIn("No other task", hitch["advice"])

    def test_the_games_own_rival_is_exact(self):
        with self.late() as s, self.off_cpu(RUNNABLE):
            s.switch(0, 0, WORKER)
            s.wait(40)
            s.switch(0, WORKER, 0, SLEEPING)
        self.expect("preempted", "certain", "by worker (11)")

    def test_a_faults_guessed_length_stops_at_the_sleep_before_it(self):
        with self.late() as s:
            with s.span("sleep", RENDER, "named", key="usleep"), self.off_cpu():
                s.wait(40)
            s.wait(0.2)
            s.event("page_fault", RENDER, "fault", origin=KERNEL, flags=3,
                    duration_ns=round(40.2 * MS))
        self.expect("sleep", "probable")


class Proc(Late):
    @contextmanager
    def polled(self):
        """The first look comes when the frame is overdue."""
        with self.story.one_frame():
            self.story.wait(12.5)
            yield self.story
            self.story.switch(0, RENDER, 0, UNSEEN)

    def setUp(self):
        self.story = Story(source="proc")

    def test_the_first_look_speaks_for_the_time_before_it(self):
        with self.polled() as s:
            s.switch(0, 0, RENDER)
            s.wait(30)
        hitch = self.expect("cpu_work", "probable")
        self.assertIn("polled", hitch["doubts"])
        self.assertEqual(hitch["cause_ns"]["cpu_work"], hitch["duration_ns"])
        self.assertIn("kernel data from /proc", self.story.text())

    def test_a_short_hitch_is_uncertain(self):
        with self.polled() as s:
            s.switch(0, 0, RENDER)
            s.wait(6)
        self.expect("cpu_work", "uncertain")

    def test_a_call_does_not_end_an_estimated_wait_for_a_cpu(self):
        with self.polled() as s:
            s.switch(0, 0, RENDER)
            s.switch(0, RENDER, 0, RUNNABLE)
            with s.span("file_read", RENDER, "file", file="/dev/shm/pack"):
                s.wait(40)
            s.switch(0, 0, RENDER)
        self.expect("preempted", "probable")

    def test_a_wait_that_seems_to_outlast_its_frame_keeps_its_stack(self):
        s = self.story
        s.frames(20)
        with s.span("sleep", RENDER, "named", key="usleep"):
            s.wait(12.5)
            s.switch(0, RENDER, 0, SLEEPING, NANOSLEEP)
            s.wait_stack(RENDER, 1, "nap@/game", NORMAL)
            s.wait(40)
        s.present()
        s.wait(1)
        s.switch(0, RENDER, 0, UNSEEN)
        s.wait(9)
        s.present()
        s.frames(20)
        self.expect("sleep", "probable", function="nap")

    def test_a_sleep_that_outlasts_the_polling_is_one_sleep(self):
        s = self.story
        with s.one_frame(), s.span("sleep", RENDER, "named", key="usleep"):
            s.wait(12.5)
            s.switch(0, RENDER, 0, SLEEPING, NANOSLEEP)
            s.wait(30)
            s.switch(0, RENDER, 0, UNSEEN)
            s.wait(30)
        self.assertNotIn("times", self.expect("sleep", "probable")["detail"])

    def test_a_sleep_before_the_first_look_does_not_get_the_limiters_stack(self):
        s = self.story
        with s.one_frame():
            with s.span("sleep", RENDER, "named", key="usleep"):
                s.wait(12)
            s.wait(0.5)
            s.switch(0, RENDER, 0, SLEEPING, NANOSLEEP)
            s.wait_stack(RENDER, 1, "limit_frames@/game", NORMAL)
            s.wait(9)
            s.switch(0, RENDER, 0, UNSEEN)
        self.expect("sleep", "probable", "in usleep", function=None)

    def test_a_frame_that_nobody_looked_at_is_unknown(self):
        with self.story.one_frame():
            self.story.wait(50)
        self.expect("unknown", "uncertain", doubts=["no_kernel"])


ktest.main()
