#!/usr/bin/python3
# SPDX-License-Identifier: MIT
"""Recording a running program or the whole system, and recording under sudo."""

import os
import pwd
import signal
import subprocess
from pathlib import Path

import ktest
import live
from live import as_user, katra, until

USER = 1234


def holdings(pid):
    maps = Path(f"/proc/{pid}/maps").read_text()
    return len(os.listdir(f"/proc/{pid}/fd")), maps.count("/dev/katra")


def groups_enabled(pid):
    """The first word of the control page, which is an idle game's only mapping of the device."""
    maps = Path(f"/proc/{pid}/maps").read_text().splitlines()
    line, = (line for line in maps if "/dev/katra" in line)
    with open(f"/proc/{pid}/mem", "rb", buffering=0) as memory:
        return int.from_bytes(os.pread(memory.fileno(), 4, int(line.split("-")[0], 16)), "little")


@ktest.needs_guest
class Attach(live.Case):
    def setUp(self):
        super().setUp()
        ktest.set_device_mode(self, 0o666)

    def idle_game(self, *command):
        game = self.job("run", "--", *(command or [live.puppet()]), **as_user(USER))
        game.order()
        return game

    def attach(self, game, *flags, user=USER):
        job = self.job("record", "-fo", self.output, "--lane-size", "256K", "-p", game.pid, *flags,
                       **as_user(user))
        until(lambda: (job.session() or {}).get("state") == "recording")
        return job

    def test_many_recordings_of_one_game(self):
        game = self.idle_game()
        endings = (lambda job: katra("stop", **as_user(USER)),
                   lambda job: job.process.send_signal(signal.SIGINT),
                   lambda job: job.process.kill())
        held = set()
        for turn in range(21):
            job = self.attach(game)
            game.order()
            during = game.order().frame
            endings[turn % 3](job)
            if job.wait() != -signal.SIGKILL:
                self.assertEqual(job.wait(), 0, job.errors())
                self.assertIn(during, self.assert_whole(self.output))
            self.output.unlink()
            game.order()
            game.order()
            held.add(holdings(game.pid))
        self.assertEqual(len(held), 1, held)
        self.assertEqual(game.end("exit 4"), 4)

    def test_a_game_that_slept_through_a_recording_is_idle_again(self):
        game = self.idle_game()
        os.kill(game.pid, signal.SIGSTOP)
        job = self.attach(game)
        self.assertNotEqual(groups_enabled(game.pid), 0)
        katra("stop", **as_user(USER))
        self.assertEqual(job.wait(), 0, job.errors())
        os.kill(game.pid, signal.SIGCONT)
        game.order()
        game.order()
        self.assertEqual(groups_enabled(game.pid), 0)

    def test_a_wrapped_game_a_second_recorder_and_the_game_s_end(self):
        game = self.idle_game("sh", "-c", '"$0"; :', live.puppet())
        job = self.attach(game)
        second = katra("record", "-o", self.folder / "second.ktr", "-p", game.pid, check=False)
        self.assertIn("already being recorded", second.stderr)
        last = game.order().frame
        game.end()
        self.assertEqual(job.wait(), 0)
        self.assertIn(last, self.assert_whole(self.output))
        self.assertEqual(self.files(), ["fly.ktr"])

    def test_a_flight_recording_sees_a_running_game_crash(self):
        game = self.idle_game()
        job = self.job("record", "-o", self.output, "--flight", 9, "-p", game.pid, **as_user(USER))
        until(lambda: (job.session() or {}).get("frames"))
        game.end(f"raise {signal.SIGSEGV}")
        self.assertEqual(job.wait(), 0)
        self.assertEqual(self.files(), ["fly-001.ktr"])

    def test_who_may_record_what(self):
        plain = self.enterContext(subprocess.Popen(
            [live.puppet()], stdin=subprocess.PIPE, stdout=subprocess.PIPE, **as_user(USER)))
        for flags, user, text in ((["-p", plain.pid], USER, "katra run"),
                                  (["-p", self.idle_game().pid], USER + 1, "another user's"),
                                  (["-p", 1 << 30], USER, "no such process"),
                                  (["-a"], USER, "CAP_PERFMON")):
            refused = katra("record", "-o", self.output, *flags, check=False, **as_user(user))
            self.assertEqual(refused.returncode, 1)
            self.assertIn(text, refused.stderr)
        self.assertEqual(self.files(), [])
        for flags in (["-p", plain.pid], ["-a"]):
            katra("record", "-fo", self.output, "--duration", 1, *flags)
            self.assertIn(plain.pid, {event["pid"] for event in ktest.dump(self.output)
                                      if event["kind"] == "context_switch"})
        self.assertIsNone(plain.poll())


@ktest.needs_guest
class Sudo(live.Case):
    """The device is root's alone here, as it is before udev's rule is installed."""

    @classmethod
    def setUpClass(cls):
        ktest.run("useradd", "--groups", "video", "--no-log-init", "player")
        cls.addClassCleanup(ktest.run, "userdel", "--force", "player")
        cls.player = pwd.getpwnam("player")
        cls.env = os.environ | {"SUDO_UID": str(cls.player.pw_uid), "SUDO_USER": "player",
                                "SUDO_GID": str(cls.player.pw_gid), "HOME": "/root", "USER": "root"}

    def test_the_game_and_the_files_are_the_user_s(self):
        script = 'echo "$(id) $HOME $USER" >&2; exec "$0"'
        expected = f"{ktest.run('id', 'player').stdout.strip()} /home/player player\n"
        device = os.stat("/dev/katra")
        for flags in (["--flight", 9], ["--no-kernel"]):
            job = self.start(*flags, command=["sh", "-c", script, live.puppet()], env=self.env)
            self.assertIn(expected, job.errors())
            self.assertEqual(int(live.proc_status(job.order().pid, "CapPrm"), 16), 0)
            verb = "snapshot" if "--flight" in flags else "stop"
            trace = Path(katra(verb, **as_user(self.player.pw_uid)).stdout.strip())
            self.assert_whole(trace)
            self.assertEqual(ktest.info(trace)["kernel"], "--flight" in flags)
            self.assertEqual((trace.stat().st_uid, trace.stat().st_gid),
                             (self.player.pw_uid, self.player.pw_gid))
            self.assertEqual(job.end(), 0)
        self.assertEqual(os.stat("/dev/katra")[:6], device[:6])

    def test_root_writes_nowhere_that_the_user_could_not(self):
        roots = self.folder / "roots"
        roots.mkdir(0o755)
        (roots / "empty").touch(0o644)
        (self.folder / "link.ktr").symlink_to(roots / "empty")
        for flags in (["-o", roots / "new.ktr"], ["-o", self.folder / "link.ktr", "--no-kernel"],
                      ["-o", roots / "fly.ktr", "--flight", 1]):
            refused = katra("record", *flags, "--", "true", env=self.env, check=False)
            self.assertEqual(refused.returncode, 1)
            self.assertIn("Permission denied", refused.stderr)
        self.assertEqual([(path.name, path.stat().st_size) for path in roots.iterdir()],
                         [("empty", 0)])

    def test_the_whole_system_is_still_seen(self):
        with subprocess.Popen(["sh", "-c", "while sleep .1; do :; done"]) as of_root:
            try:
                katra("record", "-a", "-o", self.output, "--duration", 2, env=self.env)
            finally:
                of_root.kill()
        self.assertEqual(self.output.stat().st_uid, self.player.pw_uid)
        self.assertIn(of_root.pid, {event["pid"] for event in ktest.dump(self.output)})


if __name__ == "__main__":
    ktest.main()
