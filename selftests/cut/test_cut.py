#!/usr/bin/python3
# SPDX-License-Identifier: MIT
"""A cut must give the report that the whole trace gives, and an anonymous one no secret."""

import json
import random
import resource
import struct
import unittest

import ktest
from keeper import Game, Scene, open_zoo
from story import (HOG, KERNEL, LOADER, MS, READ, RECORDER, RECVMSG, RENDER, SERVER, SLEEPING,
                   WORKER, Story)

DEVICE, MEMORY, BUFFER = 10, 4, 5


def report(trace, *flags):
    return json.loads(ktest.katra("report", "--json", *flags, trace).stdout)


def memory(trace, frame):
    return json.loads(ktest.katra("mem", "--json", "--frame", frame, trace).stdout)["totals"]


def contents(trace):
    """Every chunk, decompressed by zstd itself."""
    data, at, frames = trace.read_bytes(), 16, b""
    while data[at:at + 4] == b"chnk":
        end = at + 56 + struct.unpack_from("<I", data, at + 8)[0]
        frames += data[at + 56:end]
        at = end
    assert at == len(data) - 16
    return ktest.run("zstd", "-dc", input=frames, text=False).stdout


def key_of(text):
    return ktest.fnv(text.encode())


class Case(unittest.TestCase):
    # A real recording may need a wider cut now and then. A generated one must not.
    real = False

    def cut(self, trace, *flags, narrow=True):
        out = ktest.scratch() / "cut.ktr"
        done = ktest.katra("cut", *flags, "-o", out, trace)
        self.assertNotIn("differs", done.stderr)
        self.widened = "wider than usual" in done.stderr
        if not self.real:
            self.assertEqual(self.widened, not narrow)
        return out

    def check_every_hitch(self, trace):
        hitches, widened = report(trace)["hitches"], 0
        for hitch in hitches:
            small = report(self.cut(trace, "--frame", hitch["frame"]))
            self.assertIn(hitch, small["hitches"])
            self.assertTrue(self.widened or small["frames"] <= 41)
            widened += self.widened and hitch["phase"] == "play"
        self.assertLessEqual(widened, 1 + len(hitches) // 4)
        return hitches

    def check_exports(self, trace):
        for name in ("perfetto", "json", "csv"):
            ktest.katra("export", "-f", name, "-o", trace.with_suffix(f".{name}"), trace)
        self.assertTrue(json.loads(trace.with_suffix(".json").read_text())["traceEvents"])
        self.assertEqual(trace.with_suffix(".csv").read_text().count("\n"),
                         1 + report(trace)["frames"])

    def check_hidden(self, trace, *secrets):
        """Returns the anonymous copy."""
        masked = self.cut(trace, "--anonymise")
        before, after = contents(trace), contents(masked)
        events = ktest.katra("dump", "--json", masked).stdout
        keys = {str(value) for event in ktest.dump(masked) for value in event["payload"].values()}
        for secret in secrets:
            self.assertIn(secret.encode(), before)
            self.assertNotIn(secret.encode(), after)
            self.assertNotIn(struct.pack("<Q", key_of(secret)), after)
            self.assertNotIn(secret, events)
            self.assertFalse({str(key_of(secret)), f"{key_of(secret):#x}"} & keys)
        self.assertEqual(*([(h["frame"], h["cause"], h["certainty"], h["segments"])
                            for h in report(each)["hitches"]] for each in (trace, masked)))
        return masked


def random_game(seed):
    """Its threads block, and open their zones, long before the frames that wait for them."""
    dice = random.Random(seed)
    s = Story(kernel=seed % 4 != 3)
    for _ in range(8):
        ms, helper = dice.uniform(30, 90), dice.choice((WORKER, LOADER))
        with s.span("katra_zone", helper, "named", key=f"job {dice.random():.3f}"):
            s.switch(helper, helper, 0, SLEEPING, dice.choice((RECVMSG, READ)))
            s.frames(dice.randrange(3, 60), lambda: s.wait(dice.uniform(9, 11)))
            if dice.random() < 0.3:
                s.lose(dice.choice((1, 150)), dice.randrange(3))
            s.frames(dice.randrange(1, 30), lambda: s.wait(dice.uniform(9, 11)))
            with s.span("sync_wait", RENDER, "sync", kind=1, value=8), s.blocked(by=helper):
                s.wait(dice.choice((1, 100)))
                s.wake(helper, HOG)
                dice.choice((s.wait, lambda ms: s.sleep(ms, helper),
                             lambda ms: s.fault(ms, helper, f"{ms}.pak")))(ms)
        s.present()
        if dice.random() < 0.2:
            s.event("pause", origin=KERNEL)
            s.wait(100)
            s.event("resume", origin=KERNEL)
    return s


class Generated(Case):
    def test_every_hitch_of_random_games(self):
        hitches = [hitch for seed in range(12)
                   for hitch in self.check_every_hitch(random_game(seed).save())]
        self.assertGreater(len(hitches), 80)
        self.assertLessEqual({"blocked", "cpu_work", "page_fault", "sleep"},
                             {hitch["cause"] for hitch in hitches})

    def test_every_hitch_of_a_trace_with_many_chunks(self):
        trace = ktest.scratch() / "crowd.ktr"
        ktest.run(ktest.BUILD / "selftests/analysis/crowd", "game", 500_000, trace)
        self.assertEqual(len(self.check_every_hitch(trace)), 4)

    def test_presents_that_do_not_count_themselves(self):
        for payload in ("none", "present"):
            s = Story()
            for frame in range(100):
                s.wait(50 if frame == 70 else 10)
                s.event("present", RENDER, payload)
            self.assertEqual([hitch["frame"] for hitch in self.check_every_hitch(s.save())], [70])

    def test_a_thread_stays_the_program_s_own(self):
        s = Story()
        with s.span("katra_zone", WORKER, "named", key="start"):
            s.frames(50)
        s.frames(50)
        with s.one_frame(), s.span("vk_wait", RENDER, "vulkan"), s.blocked(by=WORKER):
            s.wait(50)
        (hitch,) = self.check_every_hitch(s.save())
        self.assertEqual(hitch["cause"], "cpu_work")

    def test_it_widens_when_the_report_would_change(self):
        s = Story()
        s.frames(60)
        s.wait(50)
        s.frames(2)
        s.wait(50)
        s.event("task_name", RENDER, "task", origin=KERNEL, pid=RENDER, flags=1, comm="renamed")
        trace = s.save()
        self.assertEqual(report(self.cut(trace, "--frame", 60, narrow=False))["hitches"],
                         report(trace)["hitches"])

    def test_a_time_range_and_a_frame_that_is_not_late(self):
        trace = random_game(1).save()
        whole, small = report(trace), report(self.cut(trace, "--from", 1.5, "--to", "3s"))
        start, end = whole["start_ns"] + 1500 * MS, whole["start_ns"] + 3000 * MS
        inside = [[h for h in each["hitches"] if start - h["duration_ns"] < h["start_ns"] < end]
                  for each in (whole, small)]
        self.assertTrue(inside[0])
        self.assertEqual(*inside)
        self.assertTrue(start - 500 * MS < small["start_ns"] < start < end < small["end_ns"]
                        < end + 500 * MS)
        self.assertEqual(*(report(each, "--frame", 100)["explained"]
                           for each in (trace, self.cut(trace, "--frame", 100))))

    def test_gpu_memory_that_was_allocated_before(self):
        s = Story()
        s.event("vk_device", RENDER, "named", resource=(DEVICE, 1), key="gpu")
        s.event("vk_heap", RENDER, "vulkan", resource=(DEVICE, 1), b=1 << 30)
        s.event("vk_memory_type", RENDER, "vulkan", resource=(DEVICE, 1))
        for n in range(100, 200):
            s.event("vk_memory", RENDER, "vulkan", resource=(MEMORY, n), a=4096, c=1)
            s.event("vk_object", RENDER, "vulkan", resource=(BUFFER, 100 + n), a=n)
            s.event("vk_bind", RENDER, "vulkan", resource=(BUFFER, 100 + n), a=n, c=n)
            s.event("vk_name", RENDER, "named", resource=(BUFFER, 100 + n), key=f"mesh {n}")
            if n % 3:
                s.event("vk_destroy", resource=(MEMORY, n) if n % 3 == 1 else (BUFFER, 100 + n))
            s.frames(1)
        trace = s.save()
        small = self.cut(trace, "--frame", 75)
        self.assertEqual(memory(small, 75), memory(trace, 75))
        self.assertEqual(memory(small, 75)["named"], 25)
        self.assertNotIn(b"mesh 101", contents(small))
        self.check_exports(small)

    def test_a_loss_that_reaches_into_the_cut(self):
        s = Story()
        s.frames(10)
        s.event("lost", 0, "loss", origin=RECORDER, count=5, duration_ns=2000 * MS, lane=1)
        s.frames(50)
        with s.one_frame():
            s.sleep(50)
        (hitch,) = self.check_every_hitch(s.save())
        self.assertIn("lost_events", hitch["doubts"])


class Anonymous(Case):
    def test_paths_and_names_go_and_the_verdicts_stay(self):
        s = Story()
        s.thread(HOG, "torrent-client", HOG, target=False)
        s.event("task_name", SERVER, "task", origin=KERNEL, pid=SERVER, comm="mail-reader")
        s.event("task_exit", 40, "task", origin=KERNEL, pid=40, flags=9, comm="set-uid-tool")
        s.event("vk_name", RENDER, "named", resource=(BUFFER, 2), key="C:\\users\\name\\a.dds")
        with s.span("file_read", WORKER, "file", file="relative.sav"), \
                s.span("katra_zone", LOADER, "named", key="load /srv/map"):
            with s.one_frame(), s.span("katra_zone", RENDER, "named", key="streaming"):
                s.fault(50, RENDER, "/home/name/level.pak")
            with s.one_frame():
                s.switch(RENDER, RENDER, HOG)
                s.wait(50)
                s.switch(RENDER, HOG, RENDER)
            with s.one_frame(), s.blocked(by=SERVER, syscall=RECVMSG):
                s.wait(50)
        secrets = ("torrent-client", "mail-reader", "set-uid-tool", "C:\\users\\name\\a.dds",
                   "relative.sav", "load /srv/map", "/home/name/level.pak")
        trace = s.save()
        fault, preempted, blocked = report(self.check_hidden(trace, *secrets))["hitches"]
        self.assertRegex(fault["detail"], r'render \(10\) faulted on file-\d.* zone "streaming"')
        self.assertRegex(preempted["detail"], r"by program-\d \(30\)")
        self.assertRegex(blocked["detail"], r"until program-\d \(20\)")
        carried = contents(self.cut(trace, "--anonymise", "--frame", 102))
        self.assertEqual([secret for secret in secrets if secret.encode() in carried], [])

    def test_the_objects_of_calls_go_and_their_kinds_stay(self):
        peer, resolve, search, _, device, fork, command = range(7)
        objects = [
            (peer, "unix:/run/user/1234/pulse/native (my-mixer)",
             "unix:/run/user/pulse/native (program-1)"),
            (peer, "unix:@chat-of-name", "unix:file-1"),
            (peer, "udp:192.0.2.9:53", "udp:host-1:53"),
            (peer, "tcp:[2001:db8::9]:443", "tcp:host-2:443"),
            (peer, "lock:/home/name/save", "lock:file-2"),
            (peer, "/home/name/log", "/file-3"),
            (device, "/dev/input/event3", "/dev/input/event3"),
            (resolve, "office.example", "host-3"),
            (search, "/home/name/mods", "file-4"),
            (device, "/dev/input/by-id/serial", "file-5"),
            (command, "upload --token abc", "command-1"),
            (99, "of-a-later-katra", "file-6"),
            (peer, "stdout", "stdout"),
            (fork, "768 MiB", "768 MiB")]
        s = Story()
        s.frames(5)
        for purpose, text, _ in objects:
            s.event("slow_call", LOADER, "calls", call="poll", purpose=purpose, object=text)
        s.event("slow_call", LOADER, "calls", call="stat", purpose=search, sample="Diary.txt")
        s.event("library_load", LOADER, "named", key="libcheat.so")
        s.event("dirty_writer", LOADER, "named", origin=KERNEL, key="torrent-client")
        s.event("cpu_throttled", LOADER, "named", origin=RECORDER, key="user-name.slice")
        s.frames(5)
        masked = self.check_hidden(
            s.save(), *(text for _, text, shown in objects if text != shown),
            "my-mixer", "192.0.2.9", "Diary.txt", "libcheat.so", "torrent-client",
            "user-name.slice")
        self.assertEqual([(event["payload"]["name"], event["payload"]["object_name"])
                          for event in ktest.dump(masked) if "object_name" in event["payload"]],
                         [("poll", shown) for _, _, shown in objects])

    def test_a_cut_has_every_text_of_a_call(self):
        texts = {"call": "system", "object": "make backup", "sample": "a sample"}
        s = Story()
        with s.span("subprocess", WORKER, "calls", purpose=6, **texts):
            s.frames(100)
            s.event("slow_call", LOADER, "calls", call="stat", object="/assets", sample="gone")
            s.frames(100)
        trace = s.save()
        small = contents(self.cut(trace, "--frame", 100))
        for text in *texts.values(), "stat", "/assets", "gone":
            self.assertIn(text.encode(), small)
        self.assertNotIn(b"backup", contents(self.cut(trace, "--anonymise", "--frame", 100)))

    def test_the_command_line_and_a_real_program_s_files(self):
        file = ktest.scratch() / "diary.txt"
        file.write_text("text")
        self.check_hidden(ktest.record(["env", "WORD=hunter2", "cat", file]), str(file), "hunter2")


class Files(unittest.TestCase):
    def setUp(self):
        self.trace = random_game(0).save()
        self.out = self.trace.with_name("out.ktr")

    def refused(self, status, words, *flags, **options):
        folder = {path: path.read_bytes() for path in self.trace.parent.iterdir()}
        done = ktest.katra("cut", *flags, self.trace, check=False, **options)
        self.assertEqual(done.returncode, status, done.stderr)
        self.assertIn(words, done.stderr)
        self.assertEqual({path: path.read_bytes() for path in self.trace.parent.iterdir()}, folder)

    def test_the_input_and_other_files_are_not_replaced(self):
        self.out.symlink_to(self.trace)
        for name in (self.trace, self.out):
            self.refused(1, "it is the input", "--frame", 5, "-o", name)
        notes = self.trace.with_name("notes")
        notes.write_text("notes")
        self.refused(1, "not a trace", "--frame", 5, "-o", notes)

    def test_an_earlier_trace_is_kept(self):
        ktest.katra("cut", "--frame", 5, "-o", self.out, self.trace)
        first = self.out.read_bytes()
        self.refused(1, "File too large", "--frame", 50, "-o", self.out,
                     preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)))
        self.assertIn("out.1.ktr",
                      ktest.katra("cut", "--frame", 50, "-o", self.out, self.trace).stderr)
        self.assertEqual(self.out.with_suffix(".1.ktr").read_bytes(), first)

    def test_wrong_requests(self):
        for status, words, *flags in (
                (1, "no such frame", "--frame", 9999), (1, "is only", "--from", 99),
                (2, "nothing was chosen"), (2, "exclude", "--frame", 1, "--to", 1),
                (2, "later than", "--from", 2, "--to", 1), (2, "takes seconds", "--to", "nan"),
                (2, "whole number", "--frame", "x")):
            self.refused(status, words, *flags, "-o", self.out)
        self.refused(2, "with -o", "--frame", 5)


class Vulkan(Case):
    real = True

    def test_vkcube(self):
        with ktest.xvfb() as env:
            trace = ktest.record(["vkcube", "--c", 120, "--width", 64, "--height", 64], env=env)
        self.check_every_hitch(trace)
        small = self.cut(trace, "--frame", 80)
        self.assertEqual(*(report(each, "--frame", 80)["explained"] for each in (trace, small)))
        self.assertEqual(memory(small, 80), memory(trace, 80))
        self.check_exports(small)


@ktest.needs_guest
class Guest(Case):
    real = True

    def test_provoked_hitches(self):
        trace = ktest.scratch() / "zoo.ktr"
        scenes = [Scene("mmap", ["mutex"]), Scene("hog"), Scene("read", ["pipe"])]
        with open_zoo(1) as keeper:
            keeper.record(Game(), scenes, trace)
        hitches = self.check_every_hitch(trace)
        self.assertLessEqual({"page_fault", "preempted", "file_io"}, {h["cause"] for h in hitches})
        self.check_exports(self.check_hidden(trace, *(scene.culprit for scene in scenes)))


ktest.main()
