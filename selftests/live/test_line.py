#!/usr/bin/python3
# SPDX-License-Identifier: MIT
"""katra record --live: its line, the files that it leaves alone, and MangoHud showing it."""

import os
import re
import shlex
import struct
import subprocess

import ktest
import live
from live import katra, until
from watching import STALL_MS, report, stall

CALM = "no hitch in the last minute\n"
READING = "Reading or writing a file"
LINE = r"(\d+) ms: ([\w ]+) \((\d+) in the last minute\)\n"


class Line(live.Case):
    def test_it_tells_of_the_latest_hitch_in_katras_own_words(self):
        line, hostile = self.folder / "line", self.folder / "$(id)`id`;"
        line.write_text("7 ms: sleep (9999 in the last minute)\n")
        hostile.symlink_to(live.puppet())
        game = self.start("--live", line, command=[hostile])
        until(lambda: "9999" not in line.read_text())
        seen = set()

        def shows_a_stall():
            """On a busy machine, a later hitch may soon take its place."""
            stall(game)
            return any(seen.add(text := line.read_text()) or READING in text
                       for _ in range(100) if game.order())

        until(shows_a_stall)
        self.assertEqual(game.end(), 0)
        for text in seen:
            self.assertRegex(text, rf"\A({CALM}|{LINE})\Z")
        ms, _, count = re.match(LINE, next(text for text in seen if READING in text)).groups()
        stalls = [round(hitch["duration_ns"] / 1e6) for hitch in report(self.output)["hitches"]
                  if hitch["cause"] == "file_io"]
        self.assertGreaterEqual(int(ms), STALL_MS)
        self.assertIn(int(ms), stalls)
        self.assertIn(int(count), range(1, len(stalls) + 1))
        self.assertEqual(self.files(), sorted([hostile.name, "fly.ktr", "line"]))

    def test_no_other_file_is_replaced_and_the_game_does_not_start(self):
        notes, link = self.folder / "notes", self.folder / "link"
        notes.write_text("my notes\n")
        link.symlink_to(notes)
        for path, complaint in ((notes, "not a file with katra's line"), (link, "will not replace"),
                                (self.output, "it is the trace"), (notes / "x", "Not a directory")):
            done = katra("record", "-o", self.output, "--live", path, "--", "echo", "ran",
                         check=False)
            self.assertEqual((done.returncode, done.stdout), (1, ""))
            self.assertIn(complaint, done.stderr)
        self.assertEqual((self.files(), notes.read_text()), (["link", "notes"], "my notes\n"))


class Minute(live.Case):
    def test_a_hitch_is_forgotten_after_a_minute(self):
        line = self.folder / "line"
        game = self.start("--flight", 2, "--live", line)
        stall(game)
        until(lambda: line.exists() and line.read_text() != CALM)
        game.order("pause")
        ktest.until(lambda: line.read_text() == CALM, line.read_text, patience_s=120)


class MangoHud(live.Case):
    """Runs the launch option of the manual. It shows no other figures here."""

    def white_pixels(self, screen):
        """vkcube's own are not quite white, so these are the overlay's letters."""
        image = screen.read_bytes()
        header = struct.unpack(">25I", image[:100])
        start, height, stride = header[0] + 12 * header[19], header[5], header[12]
        return image[start:start + stride * (height // 3)].count(b"\xff\xff\xff")

    def test_the_overlay_shows_the_line(self):
        manual = (ktest.ROOT / "docs/reference/live.md").read_text()
        option = re.search(r"(?m)^ +(MANGOHUD_CONFIG=.*%command%)$", manual)[1]
        line, screen = self.folder / "line", self.folder / "Xvfb_screen0"
        option = option.replace("/dev/shm/katra.txt", str(line)).replace("fps,frame_timing,", "")
        option = option.replace("%command%", "vkcube --width 640 --height 480")
        option = option.replace("katra-record", shlex.quote(f"{ktest.KATRA}-record"))
        env = self.enterContext(ktest.xvfb(size="800x600", more=["-fbdir", str(self.folder)]))
        game = subprocess.Popen(["sh", "-c", f"exec env {option}"], start_new_session=True,
                                stderr=subprocess.DEVNULL, stdout=subprocess.DEVNULL,
                                env=os.environ | env | {"HOME": str(self.folder)})
        self.addCleanup(game.wait)
        self.addCleanup(game.terminate)
        pid = until(lambda: next((each["program"]["pid"] for each in live.sessions()
                                  if each["recorder_pid"] == game.pid and each["frames"] > 60), 0))

        def stop_a_while():
            ktest.run("sh", "-c", f"kill -STOP {pid}; sleep 0.4; kill -CONT {pid}; sleep 2")
            return re.match(LINE, line.read_text())

        until(stop_a_while)
        with_line = until(lambda: self.white_pixels(screen))
        katra("stop", next(s["id"] for s in live.sessions() if s["recorder_pid"] == game.pid))
        line.write_text("\n")
        until(lambda: 0 < self.white_pixels(screen) < with_line / 2)


ktest.main()
