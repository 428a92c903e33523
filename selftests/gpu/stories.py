# SPDX-License-Identifier: MIT
"""Traces with exact times for the GPU and the display, on top of selftests/analysis/story.py."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from story import IOCTL, KERNEL, MS, RECORDER, RENDER, Story

MIB = 2**20
RINGS = {"gfx_0.0.0": 1, "comp_1.0.0": 2, "sdma0": 3, "rcs4": 4, "rcs9": 5, "vcn_enc_0.0": 6}
DISPLAYED, DROPPED, UNKNOWN = range(3)
BY_WAIT, BY_WAYLAND = range(2)


class GpuStory(Story):
    def job(self, tid: int, queued_ms: float, on_ring_ms: float | None = None,
            ring: str = "gfx_0.0.0", device: int = 1) -> None:
        """One that is done now."""
        on_ring_ms = queued_ms if on_ring_ms is None else on_ring_ms
        self.event("gpu_job", tid, "job", origin=KERNEL, ring=ring, device_id=device,
                   ring_id=RINGS[ring] + 9 * device, latency_ns=round(queued_ms * MS),
                   on_ring_ns=round(on_ring_ms * MS))

    def move(self, tid: int = RENDER, evicts: bool = True) -> None:
        self.event("gpu_move", tid, "raw", origin=KERNEL, a=int(evicts), b=int(not evicts))

    def submit(self, *labels: str) -> int:
        with self.span("vk_queue_submit", RENDER, "vulkan") as span:
            for label in labels:
                self.event("vk_submit_label", RENDER, "named", causes=(span, 0), key=label)
        return int(span)

    @contextmanager
    def gpu_wait(self, call: str = "vk_wait") -> Iterator[None]:
        with self.span(call, RENDER, "vulkan"), self.blocked(RENDER, 0, IOCTL):
            yield

    def draw(self, ms: float = 4, ring: str = "gfx_0.0.0") -> None:
        """A frame with 6 ms on the CPU, which then waits for its work."""
        self.wait(6)
        span, start = self.submit("scene"), self.now
        with self.gpu_wait():
            self.wait(ms)
            self.job(RENDER, ms, ring=ring)
        self.event("vk_gpu_work", RENDER, "vulkan", causes=(span, 0), a=start, b=self.now - start,
                   c=start)

    def heaps(self) -> None:
        """Video memory, the system's, and the small part of the first that the CPU can map."""
        for index, (size, local) in enumerate(((4096, 1), (8192, 0), (256, 1))):
            self.event("vk_heap", RENDER, "vulkan", resource=(10, 1), a=index, b=size * MIB,
                       c=local)

    def usage(self, mib: int, budget_mib: int, heap: int = 0) -> None:
        self.event("vk_heap_usage", RENDER, "vulkan", phase="counter", resource=(10, 1), a=heap,
                   b=mib * MIB, c=budget_mib * MIB, d=mib * MIB)

    def allocate(self, heap: int, result: int = 0) -> None:
        self.spans += 1
        self.event("vk_memory_alloc", RENDER, "vulkan", phase="begin", span=self.spans, a=64 * MIB,
                   c=heap)
        self.event("vk_memory_alloc", RENDER, "vulkan", phase="end", span=self.spans,
                   a=result % 2**32)

    def client(self, pid: int, name: str, busy_ms: float, period_ms: float,
               device: int = 1) -> None:
        self.event("gpu_client", 0, "client", origin=RECORDER, program=name, pid=pid,
                   busy_ns=round(busy_ms * MS), period_ns=round(period_ms * MS), device_id=device)

    def news(self, frame: int, shown_ns: int, outcome: int = DISPLAYED,
             source: int = BY_WAYLAND) -> None:
        self.event("frame_shown", RENDER, "shown", resource=(1, 1), frame=frame, shown_ns=shown_ns,
                   compositor="kwin_wayland", refresh_ns=10 * MS, outcome=outcome, source=source)


def displayed(presents: Sequence[float], shown: Sequence[float | None], news_lag_ms: float = 0,
              ready: dict[int, float] | None = None) -> GpuStory:
    """Each frame's present, and its time on the display or None, in ms. Its job takes 1 ms."""
    story = GpuStory()
    start = story.now
    agenda: list[tuple[float, int, int]] = []
    for frame, (present, time) in enumerate(zip(presents, shown)):
        news = time or presents[min(frame + 1, len(presents) - 1)]
        agenda += [(present, 0, frame), ((ready or {}).get(frame, present + 1), 1, frame),
                   (news + news_lag_ms, 2, frame)]
    for at, what, frame in sorted(agenda):
        story.now, time = start + round(at * MS), shown[frame]
        if what == 0:
            story.present()
        elif what == 1:
            story.job(RENDER, at - presents[frame] + 0.1)
        else:
            story.news(frame, start + round(time * MS) if time else 0, DROPPED * (time is None))
    return story
