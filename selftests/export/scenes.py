# SPDX-License-Identifier: MIT
"""Traces with a case of everything that an export draws."""

import random

from composer import KERNEL, RECORDER, Composer

US, MS = 1000, 1000000
RENDER, WORKER, OTHER, STRANGER = 100, 101, 300, 301
RUNNABLE, SLEEPING, UNINTERRUPTIBLE = range(3)
HOSTILE = '</script><b>"\\\x1b[2J=1+1'
SLOW_FRAME = 20


class Game(Composer):
    def __init__(self, name: str = "game") -> None:
        super().__init__()
        self.thread(RENDER, RENDER, name)
        self.thread(WORKER, RENDER, "Job Worker 1")
        self.thread(OTHER, OTHER, "other", target=False)
        self.thread(STRANGER, STRANGER, "stranger", target=False)

    def switch(self, us: int, cpu: int, prev: int, then: int, state: int = SLEEPING) -> None:
        flags = 4 * (prev in (RENDER, WORKER)) | 8 * (then in (RENDER, WORKER))
        self.add(us * US, prev, "context_switch", "switch",
                 {"next_tid": then, "state": state, "flags": flags, "prev_prio": 120,
                  "next_prio": 120}, cpu=cpu, origin=KERNEL)

    def wake(self, us: int, cpu: int, waker: int, woken: int) -> None:
        self.add(us * US, waker, "scheduler_wakeup", "wakeup", {"woken_tid": woken}, cpu=cpu,
                 origin=KERNEL)

    def frames(self, file: str) -> None:
        """From 10 ms on, 40 frames of 10 ms, of which one also reads a file for 50 ms."""
        self.switch(9000, 2, 0, RENDER)
        for frame in range(41):
            self.present((10 + 10 * frame + 50 * (frame >= SLOW_FRAME)) * MS, RENDER, frame)
        start = 10 * SLOW_FRAME * MS + MS
        self.add(start, RENDER, "file_read", "file", {"file": file, "length": 4096},
                 phase="begin", span=50)
        self.switch(start // US + 1, 2, RENDER, 0, UNINTERRUPTIBLE)
        self.wake(start // US + 49998, 2, 0, RENDER)
        self.switch(start // US + 49999, 2, 0, RENDER)
        self.add(start + 50 * MS, RENDER, "file_read", "file",
                 {"file": file, "length": 4096, "result": -5}, phase="end", span=50)


def _scheduling(game: Game) -> None:
    game.switch(0, 0, 0, RENDER)
    game.switch(0, 1, 0, WORKER)
    game.switch(100, 0, RENDER, OTHER, RUNNABLE)
    game.switch(150, 0, OTHER, RENDER)
    game.switch(200, 0, RENDER, OTHER)
    game.wake(300, 1, WORKER, RENDER)
    game.switch(320, 0, STRANGER, RENDER)
    # This wakeup comes before the switch that it undoes; the next finds its thread still running.
    game.wake(399, 1, WORKER, RENDER)
    game.switch(400, 0, RENDER, 0)
    game.switch(450, 0, 0, RENDER)
    game.wake(460, 0, RENDER, WORKER)
    game.switch(500, 1, WORKER, 0, UNINTERRUPTIBLE)
    game.wake(590, 0, RENDER, WORKER)
    game.switch(600, 1, 0, WORKER)
    game.switch(700, 0, RENDER, 0)
    game.add(800 * US, 0, "lost", "loss", {"count": 1234, "duration_ns": 50 * US, "lane": 1}, cpu=1,
             origin=RECORDER)
    game.switch(900, 1, WORKER, 0)
    game.add(950 * US, WORKER, "context_switch", "switch", {"next_tid": RENDER})


def _spans(game: Game) -> None:
    game.zone(-MS, 10 * US, RENDER, "already open")
    game.zone(1 * MS, 2 * MS, RENDER, "outer", span=1)
    game.zone(1 * MS, 1100 * US + 1, RENDER, "inner")
    game.zone(1200 * US, 1300 * US, RENDER, "request", span=2)
    game.zone(1500 * US, 2500 * US, RENDER, "crossing")
    game.zone(2 * MS, 3 * MS, RENDER, "next")
    game.zone(1250 * US, 1400 * US, WORKER, "job a", cause=2)
    game.zone(1400 * US, 1600 * US, WORKER, "job b", cause=2)
    game.zone(3 * MS, 4 * MS, RENDER, "handed over", end_tid=WORKER)
    game.zone(4 * MS, 5 * MS, WORKER, HOSTILE + "\udcff")
    game.add(5 * MS, WORKER, "katra_mark", "named", {"key": "loaded"})
    game.add(5 * MS + 1, WORKER, "sync_wait", phase="end", span=77)
    game.zone(450 * MS, None, WORKER, "unfinished")


def _devices(game: Game) -> None:
    for phase, time in (("begin", 6000), ("end", 6010)):
        game.add(time * US, RENDER, "vk_queue_submit", "vulkan", phase=phase, span=3)
    game.add(8 * MS, RENDER, "vk_gpu_work", "vulkan", {"a": 10**9 + 6100 * US, "b": 700 * US},
             cause=3, resource=("queue", 5))
    for end, latency in ((7000, 400), (7100, 300)):
        game.add(end * US, WORKER, "block_io", "block",
                 {"disk": "vda", "latency_ns": latency * US, "bytes": 8192, "queue_depth": 2},
                 origin=KERNEL)
    game.add(7200 * US, WORKER, "page_fault", "fault",
             {"file": "/data/level.pak", "duration_ns": 650 * US, "flags": 1}, origin=KERNEL)
    for time, value in ((1, 7), (2, -3)):
        game.add(time * MS, RENDER, "katra_counter", "named", {"key": "entities", "value": value},
                 phase="counter")
    game.add(3 * MS, RENDER, "vk_heap_usage", "vulkan", {"b": 5000, "c": 9000, "d": 4096},
             phase="counter", resource=("device", 1))
    game.add(4 * MS, RENDER, "gpu_utilization", "gpu", {"counter": 2, "value": 85},
             phase="counter", resource=("queue", 5))
    game.add(5 * MS, 0, "cpu_frequency", "raw", {"a": 3200000, "b": 1}, phase="counter",
             origin=KERNEL)


def everything() -> Game:
    game = Game()
    _scheduling(game)
    _spans(game)
    _devices(game)
    game.frames("/data/level.pak")
    return game


def tangle() -> tuple[Game, dict[str, tuple[int, int]]]:
    """Zones that overlap at random and share their ends, some longer than the exporter's window."""
    game, dice, zones = Game(), random.Random(5), {}
    for index in range(400):
        start = dice.randrange(200) * 1000
        end = start + dice.randrange(150 if index % 10 == 0 else 6) * 1000
        zones[f"zone {index}"] = (start, end - start)
        game.zone(start, end, dice.choice((RENDER, WORKER)), f"zone {index}")
    for name, start, end in [("long outer", 0, 399000), ("long inner", 10, 398000),
                             ("ends first", 30, 200000), ("ends last", 40, 300000),
                             ("tied", 10, 20)]:
        zones[name] = (start, end - start)
        game.zone(start, end, OTHER, name)
    for time in range(70000):
        game.add(100000 + time // 3, STRANGER, "katra_mark")
    return game, zones


GARBAGE = [
    ("context_switch", "switch", "next_tid state flags"), ("katra_zone", "named", "value"),
    ("scheduler_wakeup", "wakeup", "woken_tid last_cpu"), ("vk_present", "present", "frame"),
    ("block_io", "block", "latency_ns bytes op"), ("page_fault", "fault", "duration_ns flags"),
    ("vk_gpu_work", "vulkan", "a b"), ("lost", "loss", "count duration_ns lane"),
    ("gpu_utilization", "gpu", "counter value"), ("task_fork", "task", "pid comm"),
    ("pause", "none", ""), ("vk_destroy", "none", ""), ("vk_name", "named", "key"),
    *((f"vk_{kind}", "vulkan", "a b c d")
      for kind in ("heap", "memory_type", "heap_usage", "memory", "object", "bind"))]


def garbage(seed: int) -> Game:
    """Events that no honest program or kernel would write."""
    game, dice = Game(), random.Random(seed)
    tids = [0, RENDER, WORKER, OTHER, STRANGER, 2**32 - 1]
    numbers = [0, 1, 2, 3, 4, *tids, 2**40, 10**9 + 5000] * 4 + [2**63, 2**64 - 1]
    for _ in range(3000):
        kind, payload, fields = dice.choice(GARBAGE)
        if dice.random() < 0.1:
            kind = dice.choice(GARBAGE)[0]
        game.add(dice.randrange(2000) * 10, dice.choice(tids), kind, payload,
                 {name: dice.choice(numbers) for name in fields.split()},
                 phase=dice.choice(["instant", "begin", "end", "counter"]), span=dice.randrange(4),
                 cause=dice.randrange(4), cpu=dice.choice([0, 1, 2, 0xffff]),
                 origin=dice.randrange(3),
                 resource=(dice.choice(["device", "memory", "buffer", "image"]), dice.randrange(5)))
    return game
