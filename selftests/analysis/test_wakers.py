#!/usr/bin/python3
# SPDX-License-Identifier: MIT
"""Without the module, the path follows the wakers that the shims name, whatever the source."""

from contextlib import contextmanager

import ktest
from late import CONDVAR, EVENT, MUTEX, PEER, SEMAPHORE, Late
from story import KERNEL, LOADER, MS, READ, RENDER, SLEEPING, SYSCALL_UNKNOWN, WORKER, Story

DIRECT, RELAYED, GUESSED, CREATOR = range(4)
JOIN, TIMED_OUT, STATUS_TIMEOUT = 7, 1, 0x102
NEW = 13


class Cases:
    """The same stories with exact switches, with estimated ones, and with none."""

    @contextmanager
    def frame(self):
        self.story = s = Story(bool(self.source), source=self.source)
        for tid in RENDER, WORKER, LOADER:
            s.switch(tid, 0, tid)
        with s.one_frame():
            yield s
            s.wait(10)

    def asleep(self, tid=RENDER):
        return self.story.blocked(tid, syscall=SYSCALL_UNKNOWN)

    @contextmanager
    def wait(self, kind, value=0, by=0, timed_out=False):
        s = self.story
        s.event("sync_wait", RENDER, "sync", phase="begin", span=5, kind=kind, value=value)
        yield
        if by:
            s.event("thread_wakeup", RENDER, "thread", span=5, action=1, extra=by)
        s.event(f"sync_wait:{TIMED_OUT * timed_out}", RENDER, "sync", phase="end", span=5,
                kind=kind, value=STATUS_TIMEOUT if timed_out and kind == EVENT else value)

    def signal(self, tid, kind, value):
        self.story.event("sync_signal", tid, "sync", kind=kind, value=value)

    def waker(self, by, signal_ms, wait_ms, way=DIRECT, tid=RENDER):
        self.story.event("waker", tid, "raw", a=by, b=round(signal_ms * MS), c=round(wait_ms * MS),
                         d=way)

    def check(self, cause, *chain, **ms):
        (hitch,) = self.story.report()["hitches"]
        self.assertEqual((hitch["cause"], [link["tid"] for link in hitch["chain"]]),
                         (cause, list(chain)), hitch["detail"])
        for name, expected in ms.items():
            self.assertEqual(hitch["cause_ns"].get(name, 0), expected * MS, name)
        return hitch

    def test_a_wait_in_several_pieces(self):
        with self.frame() as s, self.wait(MUTEX, 8, by=WORKER):
            with self.asleep():
                s.sleep(30, WORKER)
            with self.asleep():
                s.sleep(30, WORKER)
                self.signal(WORKER, MUTEX, 8)
        self.check("sleep", RENDER, WORKER, sleep=60)

    def test_the_signal_is_the_one_for_this_object(self):
        with self.frame() as s, self.wait(MUTEX, 8, by=WORKER), self.asleep():
            s.sleep(60, WORKER)
            self.signal(WORKER, MUTEX, 8)
            s.sleep(20, WORKER)
            self.signal(WORKER, MUTEX, 16)
        self.check("sleep", RENDER, WORKER, sleep=60, preempted=20 * bool(self.source))

    def test_a_pipe(self):
        with self.frame() as s:
            with self.slow_call("read", PEER, "pipe"), self.asleep():
                s.sleep(60, WORKER)
                s.sleep(20, WORKER)
            self.waker(WORKER, 20, 80)
        self.check("sleep", RENDER, WORKER, sleep=60, preempted=20 * bool(self.source))

    def test_an_eventfd_is_no_timer(self):
        with self.frame() as s:
            with self.slow_call("read", PEER, "eventfd"), s.blocked(syscall=READ):
                s.event("wait_site", RENDER, "named", origin=KERNEL, key="do_wait_intr_irq")
                with s.span("file_read", WORKER, "file", file="/level.pak"):
                    s.wait(60)
            self.waker(WORKER, 0, 60)
        self.check("file_io", RENDER, WORKER)

    def test_a_timer_is_a_sleep(self):
        with self.frame() as s, self.slow_call("read", PEER, "timerfd"), self.asleep():
            s.wait(60)
        self.assertIn("slept in read, waiting for a timer", self.check("sleep", RENDER)["detail"])

    def test_a_timeout_is_a_sleep(self):
        for kind in SEMAPHORE, EVENT:
            for timed_out, cause in (True, "sleep"), (False, "blocked"):
                with self.frame() as s, self.wait(kind, timed_out=timed_out), self.asleep():
                    s.wait(60)
                self.check(cause, RENDER)

    def test_a_timeout_that_is_tried_again_was_for_the_waker(self):
        with self.frame() as s, s.span("file_read", WORKER, "file", file="/level.pak"):
            with self.wait(CONDVAR, 8, timed_out=True), self.asleep():
                s.wait(50)
            with self.wait(CONDVAR, 8, by=WORKER), self.asleep():
                s.wait(10)
                self.signal(WORKER, CONDVAR, 8)
        self.check("file_io", RENDER, WORKER, file_io=60)

    def test_a_new_thread_leads_back_to_its_creator(self):
        with self.frame() as s, self.wait(JOIN, 8, by=NEW), self.asleep():
            s.thread(NEW, "new")
            s.sleep(60, WORKER)
            self.waker(WORKER, 0, 0, CREATOR, NEW)
            s.switch(NEW, 0, NEW)
            s.wait(1)
            self.signal(NEW, JOIN, 8)
        self.check("sleep", RENDER, NEW, WORKER, sleep=60)

    def test_wineserver_is_blamed_until_it_has_passed_a_signal_on(self):
        with self.frame() as s, self.wait(EVENT):
            with self.asleep():
                s.sleep(5, WORKER)
                with s.span("server_call", WORKER, "named", key="event_op"), self.asleep(WORKER):
                    s.wait(60)
                s.sleep(20, WORKER)
            self.waker(WORKER, 79.999, 85, RELAYED)
        self.check("wineserver", RENDER, WORKER, wineserver=60, sleep=5)

    def test_a_guess_is_a_doubt(self):
        for way in DIRECT, GUESSED:
            with self.frame() as s, self.wait(EVENT):
                with self.asleep():
                    s.sleep(60, WORKER)
                self.waker(WORKER, 0, 60, way)
            self.assertEqual("relayed" in self.check("sleep", RENDER, WORKER)["doubts"],
                             way == GUESSED)

    def signalled_twice(self):
        with self.frame() as s, self.wait(CONDVAR, 8, by=WORKER), self.asleep():
            s.sleep(5, WORKER)
            self.signal(WORKER, CONDVAR, 8)
            s.sleep(60, WORKER)
            self.signal(WORKER, CONDVAR, 8)


class Exact(Cases, Late):
    source = "perf"

    def test_a_thread_that_got_no_cpu_was_woken_by_the_first_signal(self):
        self.signalled_twice()
        self.check("preempted", RENDER, preempted=60, sleep=5)


class Estimated(Cases, Late):
    source = "proc"

    def test_a_condition_variable_may_have_waited_for_its_mutex(self):
        self.signalled_twice()
        self.check("sleep", RENDER, WORKER, preempted=0)

    def test_a_wait_that_is_seen_late(self):
        with self.frame() as s, self.wait(MUTEX, 8, by=WORKER):
            with s.span("sleep", WORKER, "named", key="usleep"), self.asleep(WORKER):
                s.wait(3)
                s.switch(RENDER, RENDER, 0, SLEEPING)
                s.wait(57)
            self.signal(WORKER, MUTEX, 8)
            s.wake(RENDER)
        self.check("sleep", RENDER, WORKER, sleep=60)


class Unseen(Cases, Late):
    source = ""


ktest.main()
