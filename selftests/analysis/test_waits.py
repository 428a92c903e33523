#!/usr/bin/python3
# SPDX-License-Identifier: MIT
"""Waits that do not look like one: loops, the kernel's own, slow calls, children and signals."""

import ktest
from late import (CLOSE, COMMAND, CONDVAR, FORK, FSYNC, GETRANDOM, MMAP, MUTEX, PEER, POLL, RESOLVE,
                  SEARCH, SEMAPHORE, SIGNAL, WAIT4, WRITE, YIELDS, Late)
from story import (HOG, IOCTL, KERNEL, KWORKER, LOADER, MS, NANOSLEEP, READ, RECORDER, RENDER,
                   SLEEPING, WORKER, YIELD)

CHILD = 40


class Loops(Late):
    def job(self, turn, finishes=True, kernel=True):
        """The worker works for 40 ms, while the render thread takes 40 turns of 1 ms."""
        with self.late(kernel) as s:
            with s.span("sync_wait", WORKER, "sync", kind=SEMAPHORE), s.blocked(WORKER, RENDER):
                s.wait(0.1)
            for _ in range(40):
                turn()
                if kernel:
                    s.sample(WORKER, 1, "skin@game")
            if finishes:
                s.event("sync_wait", WORKER, "sync", phase="begin", span=5, kind=SEMAPHORE)
                s.switch(WORKER, WORKER, 0, SLEEPING)

    def yields(self):
        with self.slow_call("sched_yield", YIELDS, count=900):
            self.story.wait(1)

    def sampled(self, **how):
        def turn():
            self.story.wait(1)
            self.story.sample(RENDER, 1, "join@game", **how)
        return turn

    def test_each_kind_of_loop_leads_to_the_worker(self):
        for loop, turn in (("a loop of yields", self.yields),
                           ("a loop of yields in join", self.sampled(syscall=YIELD)),
                           ("a spin loop in join", self.sampled(spins=True)),
                           ("a loop of short sleeps", lambda: self.story.sleep(1))):
            self.job(turn)
            hitch = self.expect("cpu_work", "probable", "worker (11) ran skin",
                                doubts=["busy_wait"], function="skin")
            self.assertEqual(hitch["chain"][0]["text"], f"waited in {loop}")

    def test_also_without_the_module(self):
        self.job(self.yields, kernel=False)
        self.expect("unknown", "uncertain", "worker (11) ran or waited")

    def test_a_loop_that_leads_to_nobody_is_not_called_work(self):
        self.job(self.yields, finishes=False)
        self.expect("cpu_work", "uncertain", "render (10) waited in a loop of yields",
                    doubts=["spinning"])

    def test_a_bare_loop_is_doubted(self):
        self.job(self.sampled())
        self.expect("cpu_work", "probable", "render (10) ran join", "worker (11) finished",
                    doubts=["spinning"])

    def test_also_if_the_worker_goes_on(self):
        self.job(self.sampled(), finishes=False)
        self.expect("cpu_work", "probable", "worker (11) was busier", doubts=["spinning"])

    def test_but_not_beside_one_that_is_always_busy(self):
        def work(ms=10):
            for _ in range(ms):
                self.sampled()()
                self.story.sample(WORKER, 1, "mix@game")
        with self.story.one_frame(work):
            work(50)
        self.expect("cpu_work", "certain", "render (10) ran join")

    def test_a_thread_that_works_in_turns_has_no_job(self):
        with self.late() as s:
            for _ in range(4):
                with s.span("sleep", RENDER, "named", key="usleep"), s.blocked(syscall=NANOSLEEP):
                    with s.blocked(WORKER):
                        s.wait(3)
                    s.wait(7)
        self.expect("sleep", "certain", "render (10) slept 4 times")

    def test_an_event_loop_waits_for_the_one_that_was_busy(self):
        with self.late() as s:
            for waker in (LOADER, LOADER, LOADER, WORKER):
                with s.span("sync_wait", RENDER, "sync", kind=CONDVAR, value=8):
                    with s.blocked(by=waker):
                        s.sleep(10, LOADER)
        self.expect("cpu_work", "certain", "worker (11)", "(40.0 ms)")

    def test_a_signal_does_not_end_a_wait_on_a_mutex(self):
        with self.late() as s, s.span("sync_wait", RENDER, "sync", kind=MUTEX, value=8):
            with s.blocked(by=LOADER):
                s.sleep(35, LOADER)
                s.event("signal_send", LOADER, "raw", a=10, b=RENDER)
            with s.blocked(by=WORKER):
                s.wait(5)
        self.expect("cpu_work", "certain", "worker (11)", "(40.0 ms)")

    def test_a_thread_that_only_woke_by_chance_is_not_followed(self):
        with self.late() as s:
            with s.blocked(LOADER):
                for _ in range(40):
                    self.yields()
            s.wait(0.1)
            s.switch(LOADER, LOADER, 0, SLEEPING)
        self.expect("cpu_work", "uncertain", "render (10)")

    def test_a_rival_that_was_just_woken_may_have_been_awaited(self):
        self.story.switch(RENDER, WORKER, 0, SLEEPING)
        with self.story.one_frame():
            s = self.story
            s.wait(10)
            s.event("scheduler_wakeup", RENDER, "wakeup", origin=KERNEL, woken_tid=WORKER,
                    last_cpu=RENDER)
            s.switch(RENDER, RENDER, WORKER)
            s.wait(40)
            s.switch(RENDER, WORKER, RENDER, SLEEPING)
        self.expect("preempted", "probable", "worker (11)", doubts=["just_woken"])


class Kernel(Late):
    def test_known_sites(self):
        for cause, site, syscall in (("journal", "jbd2_log_wait_commit", FSYNC),
                                     ("journal", "wait_current_trans", WRITE),
                                     ("rcu", "__wait_rcu_gp", CLOSE),
                                     ("dirty_pages", "balance_dirty_pages", WRITE)):
            with self.late() as s, s.span("file_write", RENDER, "file", file="a.sav"):
                self.wait_at(site, syscall, by=KWORKER)
            self.expect(cause, "certain", culprit="a.sav")

    def test_a_sleep_in_a_trap_is_the_split_lock_penalty(self):
        with self.late():
            self.wait_at("msleep_interruptible", -1, hard=False)
        self.expect("split_lock", "certain", "split lock")
        with self.late():
            self.wait_at("msleep_interruptible", IOCTL, hard=False)
        self.expect("blocked", "probable")

    def test_who_wrote_the_dirty_pages(self):
        for writer, words, culprit in ((HOG, "steam had written", "steam"),
                                       (RENDER, "most of them itself", "render")):
            with self.late() as s:
                self.wait_at("balance_dirty_pages", WRITE)
                s.event("dirty_writer", RENDER, "named", origin=KERNEL, key="steam", value=writer)
            self.expect("dirty_pages", "certain", words, culprit=culprit)

    def test_who_held_the_memory_map(self):
        with self.late() as s, s.span("memory_unmap", LOADER, "file"):
            self.wait_at("vm_mmap_pgoff", MMAP, by=LOADER)
        self.expect("mmap_lock", "certain", "loader (12) held in munmap", culprit="loader (12)")

    def throttle(self, rival, noted_ms):
        with self.late() as s:
            s.switch(RENDER, RENDER, rival)
            s.wait(40)
            s.switch(RENDER, rival, RENDER)
            s.event("cpu_throttled", RENDER, "named", origin=RECORDER, key="/game",
                    value=noted_ms * MS)

    def test_a_quota(self):
        self.throttle(0, 40)
        self.expect("cpu_quota", "certain", culprit="/game")
        self.throttle(HOG, 40)
        self.expect("cpu_quota", "probable", doubts=["rival_too"])
        self.throttle(HOG, 5)
        self.expect("preempted", "certain", "hog")

    def test_a_moment_on_an_idle_cpu_makes_no_rival(self):
        with self.late() as s:
            s.switch(RENDER, RENDER, WORKER)
            s.wait(0.1)
            s.switch(RENDER, WORKER, 0, SLEEPING)
            s.wait(40)
            s.switch(RENDER, 0, RENDER)
        self.expect("preempted", "probable", doubts=["no_rival"])

    def test_time_in_the_kernel_names_its_syscall(self):
        with self.late() as s:
            for _ in range(20):
                s.wait(2)
                s.sample(RENDER, 2, "@libc.so.6+0x10", "seed@game", syscall=GETRANDOM)
        self.expect("cpu_work", "certain", "seed", "the kernel's getrandom", culprit="getrandom")

    def test_every_syscall_has_its_name_among_the_calls(self):
        with self.late() as s:
            for number in (GETRANDOM, 39, 999):
                with s.span("syscall", RENDER, "raw", origin=KERNEL, a=number):
                    s.wait(10)
        self.assertEqual(sorted(call["name"] for call in s.report()["calls"]),
                         ["syscall: getpid", "syscall: getrandom", "syscall: unknown"])


class SlowCalls(Late):
    def poll(self, peer, kernel=True, purpose=PEER, **fields):
        with self.late(kernel) as s:
            s.wait(3)
            with self.slow_call("poll", purpose, peer, **fields), s.blocked(syscall=POLL):
                s.wait(40)

    def test_peers(self):
        for peer, words in (("unix:@/tmp/.X11-unix/X0 (Xwayland)", "the X server"),
                            ("unix:/run/user/1000/wayland-0 (kwin)", "the compositor"),
                            ("unix:/run/user/1000/pipewire-0", "the sound server"),
                            ("udp:192.0.2.1:53", "a name server"),
                            ("udp:", "a UDP socket"),
                            ("stderr", "the game's log")):
            self.poll(peer)
            self.expect("blocked", "certain", f"in poll for {words}", culprit=words)
            self.poll(peer, kernel=False)
            self.expect("blocked", "probable", "(40.0 ms)", culprit=words)

    def test_a_name_look_up(self):
        self.poll("lobby.test", purpose=RESOLVE)
        self.expect("blocked", "certain", "a name server to look up lobby.test")

    def test_a_pipe_could_lead_anywhere(self):
        self.poll("pipe")
        self.expect("blocked", "probable", "a pipe")

    def test_a_timeout(self):
        self.poll("udp:", timed_out=1)
        self.expect("sleep", "certain", "timed out in poll, with nothing from a UDP socket",
                    culprit="render")

    def test_a_search(self):
        for kernel, certainty in ((True, "certain"), (False, "probable")):
            with self.late(kernel) as s:
                for _ in range(40):
                    with self.slow_call("opendir", SEARCH, "/art", count=3, scans=2,
                                        sample="A.DDS"):
                        s.wait(1)
            self.expect("folder_scan", certainty, "(40.0 ms)", culprit="/art", detail=(
                "render (10) scanned the folder /art 80 times, after 120 failed look-ups such as "
                "A.DDS (40.0 ms)"))

    def test_a_walk_through_a_tree_names_its_root(self):
        with self.late() as s:
            for number in range(40):
                with self.slow_call("readdir", SEARCH, f"/mods/m{number}", scans=1):
                    s.wait(1)
        hitch = self.expect("folder_scan", "certain", "folders below /mods 40", culprit="/mods")
        self.assertNotIn("case", hitch["advice"])


class Children(Late):
    def run_child(self, syscall):
        s = self.story
        s.thread(CHILD, "true", CHILD)
        s.event("task_fork", CHILD, "task", origin=KERNEL, pid=CHILD, parent_tid=RENDER, flags=1,
                comm="true")
        s.switch(CHILD, 0, CHILD)
        with s.blocked(by=CHILD, syscall=syscall):
            s.wait(20)

    def test_the_fork_is_blamed_and_not_the_command(self):
        with self.late() as s:
            with s.span("subprocess", RENDER, "calls", purpose=FORK, object="768 MiB"):
                s.wait(15)
            with s.span("subprocess", RENDER, "calls", purpose=COMMAND, object="true"):
                self.run_child(WAIT4)
        self.expect("subprocess", "certain", '"true" (35.0 ms)', culprit="fork of 768 MiB")

    def test_without_the_preload(self):
        for syscall in (WAIT4, READ):
            with self.late():
                self.run_child(syscall)
            self.expect("subprocess", "certain", 'render (10) waited for the command "true"')

    def test_a_library(self):
        with self.late() as s:
            for name, ms in (("liba.so", 1), ("libslow.so", 30), ("libb.so", 1)):
                s.event("library_load", RENDER, "named", key=name)
                for _ in range(ms):
                    s.wait(1)
                    s.sample(RENDER, 1, "tables@libslow.so", "dlopen@libc.so.6", "plug@game")
        self.expect("library_load", "certain", "start-up ran tables", "came from plug",
                    culprit="libslow.so")

    def test_the_zone_is_the_culprit_where_nothing_else_is(self):
        with self.late() as s, s.span("katra_zone", RENDER, "named", key="physics"):
            with s.blocked(by=WORKER):
                s.wait(40)
        self.expect("cpu_work", "certain", "worker (11)", culprit="physics")


class Sleeps(Late):
    def test_a_signal_holds_a_thread_in_its_sleep(self):
        with self.late(kernel=False) as s, s.span("sleep", RENDER, "named", key="usleep",
                                                  value=3 * MS):
            s.wait(1)
            s.event("signal_send", WORKER, "raw", a=30, b=RENDER)
            with s.span("sync_wait", RENDER, "sync", kind=SIGNAL):
                s.wait(42)
        self.expect("stopped", "probable", "a signal from worker (11)")

    def test_a_signal_that_a_thread_waits_for_does_not_hold_it(self):
        with self.late(kernel=False) as s, s.span("sync_wait", RENDER, "sync", kind=SIGNAL):
            with s.span("file_read", WORKER, "file", file="/data/level.pak"):
                s.wait(42)
            s.event("signal_send", WORKER, "raw", a=10, b=RENDER)
        self.expect("file_io", "probable", "worker (11)", "level.pak")

    def test_the_overrun_of_a_sleep_is_not_its_fault(self):
        for kernel in (True, False):
            with self.late(kernel) as s, s.span("sleep", RENDER, "named", key="usleep",
                                                value=3 * MS), s.blocked(syscall=NANOSLEEP):
                s.wait(43)
            self.expect("unknown", "uncertain", "longer than it had asked", "(40.0 ms)")

    def test_running_is_not_on_a_semaphore(self):
        with self.late() as s, s.span("sync_wait", RENDER, "sync", kind=SEMAPHORE):
            s.wait(40)
        self.expect("cpu_work", "certain", "ran on the CPU while it began or ended a wait")


if __name__ == "__main__":
    ktest.main()
