#!/usr/bin/python3
# SPDX-License-Identifier: MIT
"""What a flight recording needs the module, or a disk of its own, for."""

import os
import signal
import time

import ktest
import live
from live import until
from test_flight import hitches


@ktest.needs_guest
class Guest(live.Case):
    def test_a_hitch_on_the_disk_is_explained_with_names_from_long_before(self):
        with ktest.slow_disk(0) as disk:
            asset = disk / "castle.pak"
            asset.write_bytes(os.urandom(4096))
            ktest.evict(asset)
            table = ktest.run("dmsetup", "table", "slow").stdout.split()
            table[5] = "1500"
            ktest.run("dmsetup", "--noudevsync", "reload", "slow", "--table", " ".join(table))
            ktest.run("dmsetup", "--noudevsync", "resume", "--nolockfs", "slow")

            job = self.start("--flight", 4, "--on-hitch", 1400, command=[live.puppet(), asset])
            started = job.order()
            time.sleep(3)
            job.order("load")
            trace = self.folder / "fly-001.ktr"
            until(trace.exists)
            self.assertEqual(job.end(), 0)
        self.assertEqual(self.files(), [trace.name])
        events = ktest.dump(trace)
        self.assertGreater(events[0]["ts_ns"], started.time_ns)
        self.assertTrue(4e9 <= events[-1]["ts_ns"] - events[0]["ts_ns"] <= 5e9)
        found, = hitches(trace, 1400)
        print("#", found["detail"])
        self.assertEqual(found["cause"], "file_io")
        self.assertIn("castle.pak", found["detail"])
        self.assertIn("asset-loader", found["detail"])

    def test_a_crash_that_the_command_outlives(self):
        job = self.start("--flight", 5, command=["sh", "-c", '"$0"; read line', live.puppet()])
        job.send(f"raise {signal.SIGABRT}")
        until((self.folder / "fly-001.ktr").exists)
        self.assertEqual(job.end(), 0)
        self.assertEqual(self.files(), ["fly-001.ktr"])

    def test_a_snapshot_does_not_wait_for_a_core_dump(self):
        with ktest.slow_disk(0) as disk:
            job = self.start("--flight", 5, "--no-kernel", cwd=disk,
                             command=["sh", "-c", '"$0"; exit $?', live.puppet()])
            last = job.order()
            ktest.run("prlimit", "--pid", last.pid, "--core=65536")
            ktest.run("fsfreeze", "--freeze", disk)
            try:
                job.send(f"raise {signal.SIGSEGV}")
                until((self.folder / "fly-001.ktr").exists)
                self.assertEqual(live.proc_status(last.pid, "CoreDumping"), "1")
            finally:
                ktest.run("fsfreeze", "--unfreeze", disk)
            self.assertEqual(job.wait(), 128 + signal.SIGSEGV)
        self.assertIn(last.frame, self.assert_whole(self.folder / "fly-001.ktr"))

    def test_nothing_is_lost_while_a_snapshot_waits_for_the_disk(self):
        with ktest.slow_disk(0) as disk:
            job = self.start("--flight", 60, "--lane-size", "256K", "-o", disk / "fly.ktr")
            job.order("noise 20")
            ktest.run("fsfreeze", "--freeze", disk)
            try:
                first = self.request("snapshot", job)
                start = until(job.session)["events"]
                # Of 40 bytes each, so more than both lanes hold.
                until(lambda: job.session()["events"] > start + 16000)
                second = self.request("snapshot", job)
                last = job.order().frame
                stop = self.request("stop", job)
                self.assertIsNone(first.process.poll())
            finally:
                ktest.run("fsfreeze", "--unfreeze", disk)
            self.assertEqual([each.wait() for each in (first, second, stop)], [0, 0, 0])
            self.assert_whole(disk / "fly-001.ktr")
            self.assertIn(last, self.assert_whole(disk / "fly-002.ktr"))
            job.end()


if __name__ == "__main__":
    ktest.main()
