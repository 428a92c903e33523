# SPDX-License-Identifier: MIT
"""Recordings that go on while a test acts on them. The game is selftests/flight/puppet.c."""

import contextlib
import functools
import json
import os
import shutil
import signal
import subprocess
import tempfile
import unittest
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import ktest
from ktest import Word

PATIENCE = 60
T = TypeVar("T")


@functools.cache
def tree() -> Path:
    """The build. In a guest it is a copy, which any user can reach and which is quick to read."""
    if not ktest.GUEST:
        return ktest.BUILD
    copy = ktest.scratch()
    copy.chmod(0o755)
    for part in ("bin", "lib", "selftests/flight"):
        shutil.copytree(ktest.BUILD / part, copy / part, symlinks=True)
    return copy


def puppet() -> Path:
    return tree() / "selftests/flight/puppet"


def as_user(uid: int) -> dict[str, Any]:
    return {"user": uid, "group": uid, "extra_groups": [], "cwd": "/"}


def katra(*args: Word, **options: Any) -> ktest.Process:
    return ktest.run(tree() / "bin/katra", *args, timeout=PATIENCE, **options)


def sessions(**options: Any) -> list[Any]:
    return list(json.loads(katra("status", "--json", **options).stdout)["sessions"])


def until(condition: Callable[[], T | None]) -> T:
    result: T = ktest.until(condition, lambda: "it never happened", PATIENCE, 0.02)
    return result


def proc_status(pid: int, field: str) -> str:
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return next(line.split()[1] for line in lines if line.startswith(field + ":"))


def frames_in(trace: Path) -> list[int]:
    return [event["payload"]["value"] for event in ktest.dump(trace)
            if event["kind"] == "katra_counter" and event["payload"]["name"] == "frame"]


class Answer(NamedTuple):
    pid: int
    frame: int
    time_ns: int


class Job:
    """A katra command in the background. If it runs the puppet, that can be given orders."""

    def __init__(self, *args: Word, under: Sequence[Word] = (), **options: Any) -> None:
        self.log = tempfile.TemporaryFile("a+")
        self.process = subprocess.Popen(
            [str(word) for word in (*under, tree() / "bin/katra", *args)], stdin=subprocess.PIPE,
            stdout=subprocess.PIPE, stderr=self.log, text=True, start_new_session=True, **options)
        self.pid = self.process.pid

    def send(self, order: str) -> None:
        print(order, file=self.process.stdin, flush=True)

    def line(self) -> str:
        assert self.process.stdout
        return str(self.process.stdout.readline())

    def order(self, order: str = "nothing") -> Answer:
        self.send(order)
        words = self.line().split()
        assert words, f"the puppet has gone: {self.errors()}"
        return Answer(*map(int, words))

    def errors(self) -> str:
        self.log.seek(0)
        return self.log.read()

    def session(self) -> Any:
        return next((each for each in sessions() if each["recorder_pid"] == self.pid), None)

    @functools.cached_property
    def id(self) -> int:
        session: Any = until(self.session)
        return int(session["id"])

    def wait(self) -> int:
        return self.process.wait(PATIENCE)

    def end(self, order: str = "exit 0") -> int:
        self.send(order)
        return self.wait()

    def await_polling(self) -> None:
        """Returns when a `katra snapshot` or `katra stop` has made its request and is waiting."""
        until(lambda: "nanosleep" in Path(f"/proc/{self.pid}/wchan").read_text()
              or int(proc_status(self.pid, "voluntary_ctxt_switches")) > 200)

    @contextlib.contextmanager
    def suspended(self) -> Iterator[None]:
        """All that happens meanwhile reaches the recorder at once."""
        self.process.send_signal(signal.SIGSTOP)
        until(lambda: proc_status(self.pid, "State") == "T")
        try:
            yield
        finally:
            self.process.send_signal(signal.SIGCONT)

    def close(self) -> None:
        for number in (signal.SIGCONT, signal.SIGTERM):
            with contextlib.suppress(ProcessLookupError):
                os.killpg(self.pid, number)
        with self.log, contextlib.suppress(BrokenPipeError), self.process:
            pass


class Case(unittest.TestCase):
    """Uses the module in a guest, and does without it elsewhere."""

    kernel = ktest.GUEST

    def setUp(self) -> None:
        self.folder = ktest.scratch().resolve()
        self.folder.chmod(0o777)
        self.output = self.folder / "fly.ktr"

    def job(self, *args: Word, **options: Any) -> Job:
        job = Job(*args, **options)
        self.addCleanup(job.close)
        return job

    def start(self, *flags: Word, command: list[Word] | None = None, **options: Any) -> Job:
        """Records the puppet. Later flags win over the first."""
        mode = [] if "--no-kernel" in flags else \
            ["--require-kernel" if self.kernel else "--no-kernel"]
        job = self.job("record", "-o", self.output, *mode, *flags, "--",
                       *(command or [puppet()]), **options)
        job.order()
        return job

    def request(self, verb: str, recording: Job) -> Job:
        job = self.job(verb, recording.id)
        job.await_polling()
        return job

    def snapshot(self, recording: Job) -> Path:
        return Path(katra("snapshot", recording.id).stdout.strip())

    def files(self) -> list[str]:
        """All but the pages of sessions."""
        return sorted(path.name for path in self.folder.iterdir() if path.suffix != ".html")

    def assert_whole(self, trace: Path) -> list[int]:
        """Checks that a trace is complete and misses no frame, and returns their numbers."""
        info = ktest.info(trace)
        self.assertEqual((info["complete"], info["lost"]), (True, 0))
        frames = frames_in(trace)
        self.assertTrue(frames)
        self.assertEqual(frames, list(range(frames[0], frames[-1] + 1)))
        return frames
