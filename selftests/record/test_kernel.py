#!/usr/bin/python3
# SPDX-License-Identifier: MIT
"""Whole recordings with the module, against what the recorded programs are known to do."""

import fcntl
import os
import struct
import sys
import threading
import time
import unittest

import ktest

NOBODY = ["setpriv", "--reuid", 65534, "--regid", 65534, "--clear-groups"]


def of_kind(events, kind, phase=None):
    return [e for e in events if e["kind"] == kind and phase in (None, e["phase"])]


def wait_for_a_fence():
    """The workload of a test below: vgem makes real fences without a GPU."""
    card = next(os.open(f"/dev/dri/{name}", os.O_RDWR) for name in os.listdir("/dev/dri")
                if name.startswith("card"))

    def call(fd, request, layout, *values):
        return struct.unpack(layout, fcntl.ioctl(fd, request, struct.pack(layout, *values)))

    handle = call(card, 0xc02064b2, "6IQ", 16, 16, 32, 0, 0, 0, 0)[4]  # create a dumb buffer
    buffer = call(card, 0xc00c642d, "2Ii", handle, os.O_RDWR, 0)[2]  # export it
    fence = call(card, 0xc0106441, "4I", handle, 1, 0, 0)[2]  # attach a write fence
    threading.Timer(0.3, call, (card, 0x40086442, "2I", fence, 0)).start()  # signal it
    start = time.monotonic_ns()
    call(buffer, 0x40086200, "Q", 1)  # begin to read the buffer
    print(start, time.monotonic_ns())


@ktest.needs_guest
class Kernel(unittest.TestCase):
    def test_vkcube_gives_one_timeline_with_a_present_a_frame(self):
        with ktest.xvfb() as env:
            trace = ktest.record(["vkcube", "--c", 25, "--width", 64, "--height", 64], env=env)
        info, events = ktest.info(trace), ktest.dump(trace)
        self.assertEqual((info["kernel"], info["complete"], info["lost"]), (True, True, 0),
                         of_kind(events, "lost"))
        presents = of_kind(events, "vk_present")
        self.assertEqual([event["payload"]["frame"] for event in presents], list(range(25)))
        self.assertEqual(len(of_kind(events, "vk_acquire", "begin")), 25)

        # Whenever the thread writes an event, the kernel has it running on that very CPU.
        tid, running, checked = presents[0]["tid"], None, 0
        for event in events:
            if event["kind"] == "context_switch" and event["tid"] == tid:
                running = -1
            elif event["kind"] == "context_switch" and event["payload"]["next_tid"] == tid:
                running = event["cpu"]
            elif event["origin"] == "user" and event["tid"] == tid and running is not None:
                self.assertEqual(event["cpu"], running, event)
                checked += 1
        self.assertGreater(checked, 100)

    def test_device_mapper_is_timed_whole_and_a_fault_names_its_file(self):
        with ktest.slow_disk(40) as folder:
            data = folder / "level.pak"
            data.write_bytes(bytes(1 << 20))
            ktest.evict(data)
            touch = ("import mmap, sys; f = open(sys.argv[1]);"
                     "m = mmap.mmap(f.fileno(), 0, prot=1);"
                     "m.madvise(mmap.MADV_RANDOM); [m[i << 17] for i in range(3)]")
            events = ktest.dump(ktest.record(
                ["sh", "-c", f"dd if={data} of=/dev/null iflag=direct bs=8k count=5 &&"
                 f"exec {sys.executable} -c '{touch}' {data}"]))
        requests = of_kind(events, "block_io")
        self.assertEqual([(e["thread"], e["payload"]["bytes"], e["payload"]["disk_name"])
                          for e in requests], [("dd", 8192, "dm-0")] * 5 +
                         [("python3", 4096, "dm-0")] * 3)
        first = requests[0]["payload"]["sector"]
        self.assertEqual([e["payload"]["sector"] - first for e in requests],
                         [0, 16, 32, 48, 64, 0, 256, 512])
        faults = [e["payload"] for e in of_kind(events, "page_fault")
                  if e["payload"].get("path") == str(data)]
        self.assertEqual([fault["offset"] for fault in faults], [0, 1 << 17, 2 << 17])
        for request in requests:
            self.assertGreater(request["payload"]["latency_ns"], 30_000_000)
        for fault, request in zip(faults, requests[5:]):
            self.assertGreater(fault["duration_ns"], request["payload"]["latency_ns"])

    def assert_spans(self, events, kind):
        phases = [event["phase"] for event in of_kind(events, kind)]
        self.assertTrue(phases)
        self.assertEqual(phases, ["begin", "end"] * (len(phases) // 2))

    def test_reclaim_and_compaction(self):
        group = "/sys/fs/cgroup/tight"
        ktest.run("sh", "-c", "echo +memory >/sys/fs/cgroup/cgroup.subtree_control;"
                  f"mkdir {group}; echo 8M >{group}/memory.max")
        self.addCleanup(os.rmdir, group)
        events = ktest.dump(ktest.record(
            ["sh", "-c", "echo 1 >/proc/sys/vm/compact_memory;"
             f"echo $$ >{group}/cgroup.procs; exec dd if=/dev/vda of=/dev/null bs=64k count=512"],
            "--events", "reclaim"))
        self.assert_spans(events, "compaction")
        self.assert_spans(events, "reclaim")
        with open(f"{group}/memory.stat") as file:
            stolen = int(dict(line.split() for line in file)["pgsteal"])
        self.assertEqual(sum(e["payload"]["a"] for e in of_kind(events, "reclaim", "end")), stolen)

    def test_a_dma_fence_wait(self):
        ktest.run("modprobe", "vgem")
        with open(ktest.scratch() / "out", "w+") as out:
            events = ktest.dump(ktest.record([sys.executable, __file__, "fence"], "--events", "gpu",
                                             stdout=out))
            out.seek(0)
            start, end = map(int, out.read().split())
        begun, ended = of_kind(events, "dma_fence_wait")
        self.assertLess(start - 10**6, begun["ts_ns"])
        self.assertLess(ended["ts_ns"], end + 10**6)
        self.assertGreater(ended["ts_ns"] - begun["ts_ns"], (end - start) / 2)
        self.assertEqual(begun["payload"], ended["payload"])

    def folder_for_anyone(self, device_mode):
        folder = ktest.scratch()
        folder.chmod(0o777)
        folder.parent.chmod(0o755)
        ktest.set_device_mode(self, device_mode)
        return folder

    def test_an_ordinary_user_gets_every_source(self):
        trace = self.folder_for_anyone(0o666) / "t.ktr"
        ktest.run(*NOBODY, ktest.KATRA, "record", "--require-kernel", "--events", "all",
                  "-o", trace, "true")
        info = ktest.info(trace)
        self.assertEqual(info["properties"]["missing_sources"], "")
        self.assertLessEqual({"page_fault", "context_switch", "syscall"}, set(info["kinds"]))

    def test_a_refused_permission_names_the_remedy(self):
        folder = self.folder_for_anyone(0o600)
        done = ktest.run(*NOBODY, ktest.KATRA, "record", "--require-kernel", "-o", folder / "t.ktr",
                         "true", check=False)
        self.assertEqual(done.returncode, 1)
        self.assertIn("usermod -aG katra", done.stderr)

    def test_a_recorder_in_a_pid_namespace_gives_its_own_ids(self):
        trace = ktest.scratch() / "t.ktr"
        pid = ktest.run("unshare", "--pid", "--fork", "--mount-proc", ktest.KATRA, "record",
                        "--require-kernel", "-o", trace, "sh", "-c", "echo $$; sleep .1").stdout
        events = ktest.dump(trace)
        self.assertEqual(of_kind(events, "task_exec")[0]["tid"], int(pid))
        self.assertLessEqual({event["tid"] for event in events}, {*range(10), 2**32 - 1})


if sys.argv[1:] == ["fence"]:
    wait_for_a_fence()
else:
    ktest.main()
