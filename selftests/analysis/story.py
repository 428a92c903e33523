# SPDX-License-Identifier: MIT
"""Writes a trace by hand, event by event, for tests that need exact times."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import ktest

MS = 1_000_000
USER, KERNEL, RECORDER = range(3)
RUNNABLE, SLEEPING, UNINTERRUPTIBLE, STOPPED = range(4)
IOWAIT, PREV_TARGET, NEXT_TARGET, COMPAT, POLLED = 2, 4, 8, 16, 64
UNSEEN, SYSCALL_UNKNOWN, TASK_PERF = 9, 0x7fff, 64
READ, IOCTL, YIELD, NANOSLEEP, RECVMSG, FUTEX, EPOLL_WAIT = 0, 16, 24, 35, 47, 202, 232
RENDER, WORKER, LOADER, SERVER, HOG, KWORKER = 10, 11, 12, 20, 30, 31
ELF, PE, JIT = range(3)
FRAME = re.compile(r"(?P<inlined>inlined )?(?P<function>.*)@(?P<path>[^@]*?)"
                   r"(\+(?P<offset>0x[0-9a-f]+))?(:(?P<file>[^@]*):(?P<line>\d+))?", re.DOTALL)


class Story:
    """Each thread has a CPU of its own. Time passes only in wait()."""

    def __init__(self, kernel: bool = True, arch: str = "x86_64", source: str = "") -> None:
        """A source is perf or proc. It has switches, but no wakeups."""
        self.kernel, self.arch, self.missing, self.source = kernel, arch, "", source
        self.now, self.frame, self.spans = 1000 * MS, 0, 1000
        self.lines: list[str] = []
        self.targets: set[int] = set()
        self.ids: dict[str, str] = {}  # of modules, by path
        self.offsets: dict[tuple[str, ...], int] = {}
        for tid, name in ((RENDER, "render"), (WORKER, "worker"), (LOADER, "loader")):
            self.thread(tid, name)
        self.thread(HOG, "hog", HOG, target=False)
        self.thread(KWORKER, "kworker/0:1", KWORKER, target=False)

    def thread(self, tid: int, name: str, pid: int = RENDER, target: bool = True) -> None:
        flags = int(target) | 2 * name.startswith("kworker")
        flags |= TASK_PERF * (target and self.source == "perf")
        self.lines.append(f"thread\t{tid}\t{pid}\t{flags}\t{name}")
        self.targets |= {tid} if target else set()

    def event(self, what: str, tid: int = RENDER, payload: str = "none", *, phase: str = "instant",
              origin: int = USER, cpu: int = 0, span: int = 0, request: int = 0,
              causes: tuple[int, int] = (0, 0), resource: tuple[int, int] = (0, 0),
              **fields: Any) -> None:
        if self.kernel or origin != KERNEL:
            self.lines.append("\t".join(map(str, (
                what, phase, self.now, tid, cpu, origin, span, request, *causes, *resource, payload,
                *(f"{name}={value}" for name, value in fields.items())))))

    def wait(self, ms: float) -> None:
        self.now += round(ms * MS)

    @contextmanager
    def span(self, what: str, tid: int = RENDER, payload: str = "none",
             **fields: Any) -> Iterator[int]:
        self.spans += 1
        span = self.spans
        self.event(what, tid, payload, phase="begin", span=span, **fields)
        yield span
        self.event(what, tid, payload, phase="end", span=span, **fields)

    def switch(self, cpu: int, prev: int, following: int, state: int = RUNNABLE, syscall: int = -1,
               flags: int = 0, minor_faults: int = 0) -> None:
        flags |= POLLED * (self.source == "proc")
        flags |= PREV_TARGET * (prev in self.targets) | NEXT_TARGET * (following in self.targets)
        self.event("context_switch", prev, "switch", origin=KERNEL, cpu=cpu, next_tid=following,
                   state=state, syscall=syscall, flags=flags, minor_faults=minor_faults)

    def wake(self, tid: int, by: int = 0, cause: int = 0) -> None:
        if not self.source:
            self.event("scheduler_wakeup", by, "wakeup", origin=KERNEL, causes=(cause, 0),
                       woken_tid=tid, last_cpu=tid, context=0 if by else 2)
        if tid in self.targets:
            self.switch(tid, 0, tid)

    @contextmanager
    def blocked(self, tid: int = RENDER, by: int = 0, syscall: int = FUTEX, state: int = SLEEPING,
                flags: int = 0) -> Iterator[None]:
        self.switch(tid, tid, 0, state, syscall, flags)
        yield
        self.wake(tid, by)

    def sleep(self, ms: float, tid: int = RENDER) -> None:
        with self.span("sleep", tid, "named", key="usleep"), self.blocked(tid, 0, NANOSLEEP):
            self.wait(ms)

    def disk_wait(self, ms: float, tid: int, syscall: int, completes: bool = True) -> None:
        self.switch(tid, tid, 0, UNINTERRUPTIBLE, syscall, IOWAIT)
        self.wait(ms)
        self.event("block_io", tid, "block", origin=KERNEL, span=77, disk="dm-0")
        self.wake(tid, *((0, 77) if completes else (0,)))

    def fault(self, ms: float, tid: int, file: str, completes: bool = True) -> None:
        self.disk_wait(ms, tid, -1, completes)
        self.event("page_fault", tid, "fault", origin=KERNEL, file=file, flags=1,
                   duration_ns=round(ms * MS))

    def lose(self, ms: float, lane: int) -> None:
        self.event("lost", 0, "loss", origin=RECORDER, count=9, duration_ns=round(ms * MS),
                   lane=lane)

    def module(self, path: str) -> str:
        windows = path.lower().endswith((".exe", ".dll"))
        kind = JIT if path.endswith(".map") else PE if windows else ELF
        return f"{path}\t{self.ids.get(path, '')}\t{kind}"

    def stack(self, frames: Iterable[str], whole: bool) -> None:
        """Each frame is `[inlined ]FUNCTION@PATH[+0xOFFSET][:FILE:LINE]`, the innermost first.

        FUNCTION and PATH may be empty. An inlined one shares the address of the next frame.
        """
        addresses: list[str] = []
        names: list[str] = []
        for frame in frames:
            match = FRAME.fullmatch(frame)
            assert match, frame
            names += [match["function"], match["file"] or "", match["line"] or "0"]
            if match["inlined"]:
                continue
            offset = match["offset"] or self.offsets.setdefault((match["path"], *names),
                                                                0x100000 + 16 * len(self.offsets))
            addresses.append(f"{self.module(match['path'])}\t{offset}")
            if any(names[::3]):
                self.lines.append("\t".join(("name", addresses[-1], *names)))
            names = []
        self.lines.append("\t".join(("stack", str(int(whole)), *addresses)))

    def sample(self, tid: int, ms: float, *frames: str, whole: bool = True, spins: bool = False,
               syscall: int | None = None) -> None:
        """A sample, taken now, that stands for the last `ms` of the thread's CPU time."""
        self.stack(frames, whole)
        self.event(f"stack_sample:{int(spins) if syscall is None else 3}", tid, "named",
                   origin=RECORDER, cpu=tid, value=round(ms * MS),
                   resource=(0, 0) if syscall is None else (13, syscall))

    def wait_stack(self, tid: int, ms: float, *frames: str, whole: bool = True) -> None:
        """Where the thread was during a wait or fault of `ms` that has just ended."""
        self.stack(frames, whole)
        self.event("wait_stack", tid, "named", origin=RECORDER, cpu=tid, value=round(ms * MS))

    def present(self, what: str = "vk_present", swapchain: int = 1) -> None:
        self.event(what, RENDER, "present", resource=(1, swapchain), frame=self.frame)
        self.frame += 1

    def frames(self, count: int, body: Callable[[], Any] | None = None) -> None:
        for _ in range(count):
            (body or (lambda: self.wait(10)))()
            self.present()

    @contextmanager
    def one_frame(self, normal: Callable[[], Any] | None = None) -> Iterator[None]:
        """Makes frame 20, among normal ones."""
        self.frames(20, normal)
        yield
        self.present()
        self.frames(20, normal)

    def save(self) -> Path:
        trace = ktest.scratch() / "story.ktr"
        ktest.run(ktest.BUILD / "selftests/analysis/script", trace,
                  self.source or ("yes" if self.kernel else "no"), self.arch, self.missing,
                  input="\n".join(self.lines) + "\n")
        return trace

    def text(self, *flags: ktest.Word) -> str:
        return str(ktest.katra("report", *flags, self.save()).stdout)

    def report(self, *flags: ktest.Word) -> Any:
        return json.loads(self.text("--json", *flags))


def story_of(times: Iterable[float], kernel: bool = True) -> Story:
    """Frames 1, 2 and so on take these many ms."""
    story = Story(kernel)
    story.present()
    for ms in times:
        story.wait(ms)
        story.present()
    return story
