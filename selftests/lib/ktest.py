# SPDX-License-Identifier: MIT
"""What katra's Python tests share. A test file is plain unittest and ends in ktest.main()."""

import ctypes
import json
import mmap
import os
import platform
import re
import subprocess
import sys
import tempfile
import time
import traceback
import unittest
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, NoReturn

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("KATRA_BUILD") or ROOT / "build")
SHARED = Path(os.environ.get("KATRA_SAMPLES") or ROOT.parent / "shared")
KATRA = BUILD / "bin/katra"
GUEST = os.environ.get("KATRA_GUEST") == "1"

Word = str | int | Path
Process = subprocess.CompletedProcess[Any]

# It still owns root's files.
UNPRIVILEGED = ("setpriv", "--securebits=+noroot", "--bounding-set=-all", "--inh-caps=-all")

needs_guest = unittest.skipUnless(GUEST, "needs the module: run it with selftests/vm/run")
needs_shared = unittest.skipUnless(SHARED.is_dir(), f"{SHARED} is missing")


def run(*argv: Word, check: bool = True, env: dict[str, str] | None = None,
        **options: Any) -> Process:
    """Captures the output as text. env adds to the environment; options go to subprocess.run."""
    words = [str(word) for word in argv]
    defaults: dict[str, Any] = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    if options.get("text", True):
        defaults |= {"text": True, "errors": "backslashreplace"}
    done = subprocess.run(words, env=os.environ | (env or {}), **defaults | options)
    if check and done.returncode:
        raise AssertionError(f"{' '.join(words)}: exit status {done.returncode}\n"
                             f"{(done.stdout or '')[-2000:]}\n{(done.stderr or '')[-4000:]}")
    return done


def katra(*args: Word, **options: Any) -> Process:
    return run(KATRA, *args, **options)


def scratch() -> Path:
    """A new folder that lasts until the tests of this file end."""
    folder = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
    unittest.addModuleCleanup(folder.cleanup)
    return Path(folder.name)


def record(command: Sequence[Word], *flags: Word, output: Path | None = None,
           **options: Any) -> Path:
    """Records command, with flags for katra record, and returns the trace.

    Outside a guest there is no kernel data unless the flags choose a --source: what this machine
    allows, and what else runs on it, are not for a test to say.
    """
    output = output or scratch() / "test.ktr"
    kernel = ["--require-kernel"] if GUEST else ["--source=none"]
    katra("record", "-o", output, *kernel, *flags, "--", *command, **options)
    return output


def recorder(source: str) -> list[Word]:
    """The words that start a recording in a guest, with module, perf, proc or none as its source.

    Without the module it has no capability, and so gets from the kernel what any user gets. It is
    Debian's refusal of perf events that leaves it with /proc.
    """
    assert GUEST, "this changes a sysctl"
    if source == "module":
        return [KATRA, "record", "--require-kernel"]
    Path("/proc/sys/kernel/perf_event_paranoid").write_text("2" if source == "perf" else "3")
    return [*UNPRIVILEGED, KATRA, "record", "--source=none" if source == "none" else "--no-kernel"]


def dump(trace: Word, *flags: Word) -> list[Any]:
    lines = katra("dump", "--json", *flags, trace).stdout.split("\n")
    return [json.loads(line) for line in lines if line]


def events_of(trace: Word, kind: str) -> list[Any]:
    return [event for event in dump(trace) if event["kind"] == kind]


def info(trace: Word) -> Any:
    return json.loads(katra("info", "--json", trace).stdout)


def until(condition: Callable[[], Any], complaint: Callable[[], str],
          patience_s: float = 60, period_s: float = 0.05) -> Any:
    deadline = time.monotonic() + patience_s
    while not (result := condition()):
        assert time.monotonic() < deadline, complaint()
        time.sleep(period_s)
    return result


def await_info(trace: Word, condition: Callable[[Any], Any]) -> None:
    """For a trace that is being recorded. Its game can be running before it has a header."""
    def ask() -> Process:
        return katra("info", "--json", trace, check=False)

    until(lambda: not (done := ask()).returncode and condition(json.loads(done.stdout)),
          lambda: f"the trace got no further: {ask()}")


def fnv(data: bytes) -> int:
    """FNV-1a 64, which makes a text's key and a shader's hash."""
    value = 0xcbf29ce484222325
    for byte in data:
        value = (value ^ byte) * 0x100000001b3 % 2**64
    return value


def needed_libraries(library: Path) -> list[str]:
    """Those that it is linked to, but for ld.so."""
    needed = re.findall(r"NEEDED.*\[(.*)\]", run("readelf", "-d", library).stdout)
    return [name for name in needed if not name.startswith("ld-linux")]


def set_device_mode(case: unittest.TestCase, mode: int) -> None:
    """Changes who may open /dev/katra, until the test ends."""
    case.addCleanup(os.chmod, "/dev/katra", os.stat("/dev/katra").st_mode)
    os.chmod("/dev/katra", mode)


@contextmanager
def xvfb(glx: bool = False, size: str = "640x480",
         more: Sequence[str] = ()) -> Iterator[dict[str, str]]:
    """Starts an X server and yields the environment in which Vulkan draws on it with lavapipe.

    GLX takes ten seconds to start in an emulated guest, and only Wine needs it.
    """
    icds = Path("/usr/share/vulkan/icd.d")
    icd = icds / f"lvp_icd.{platform.machine()}.json"
    lavapipe = ":".join(map(str, sorted(icds.glob("lvp_icd*.json"), key=lambda path: path != icd)))
    argv = ["Xvfb", "-displayfd", "1", "-screen", "0", f"{size}x24", "-nolisten", "tcp",
            "-noreset", *([] if glx else ["-extension", "GLX"]), *more]
    with tempfile.TemporaryDirectory() as runtime, tempfile.TemporaryFile("w+") as log, \
            subprocess.Popen(argv, stdout=subprocess.PIPE, stderr=log, text=True) as server:
        try:
            assert server.stdout
            display = server.stdout.readline().strip()
            log.seek(0)
            assert display, f"Xvfb did not start: {log.read()}"
            yield {"DISPLAY": f":{display}", "VK_ICD_FILENAMES": lavapipe,
                   "XDG_RUNTIME_DIR": runtime}
        finally:
            server.terminate()


@contextmanager
def slow_disk(delay_ms: int = 50, write_delay_ms: int = 0,
              in_memory: bool = False) -> Iterator[Path]:
    """Yields an empty ext4 on the guest's /dev/vda, whose every read takes delay_ms longer.

    With in_memory it is on a RAM disk, so that the host's load adds nothing to that.
    """
    if not GUEST:
        raise unittest.SkipTest("needs a guest's blank disk")
    sectors = 1 << 21
    dmsetup = ("dmsetup", "--noudevsync")
    run("modprobe", "-a", "dm-delay", "ext4")
    device = "/dev/ram0" if in_memory else "/dev/vda"
    if in_memory:
        run("modprobe", "brd", "rd_nr=1", f"rd_size={sectors // 2}")
    run("mkfs.ext4", "-qF", "-b", 4096, "-O", "^has_journal", "-E", "lazy_itable_init=0",
        "-N", 4096, device, sectors // 8)
    with ExitStack() as stack:
        run(*dmsetup, "create", "slow", "--table",
            f"0 {sectors} delay {device} 0 {delay_ms} {device} 0 {write_delay_ms}")
        stack.callback(run, *dmsetup, "remove", "--retry", "slow")
        minor = run(*dmsetup, "info", "-c", "--noheadings", "-o", "minor", "slow").stdout.strip()
        folder = tempfile.mkdtemp()
        stack.callback(os.rmdir, folder)
        run("mount", "-t", "ext4", "-o", "noatime", f"/dev/dm-{minor}", folder)
        stack.callback(run, "umount", folder)
        yield Path(folder)


def is_cached(fd: int) -> bool:
    """Whether any page of a file that is not empty is in the page cache."""
    with mmap.mmap(fd, 0, access=mmap.ACCESS_COPY) as view:
        pages = ctypes.create_string_buffer(-(-len(view) // mmap.PAGESIZE))
        start = ctypes.c_void_p(ctypes.addressof(ctypes.c_char.from_buffer(view)))
        assert not ctypes.CDLL(None).mincore(start, ctypes.c_size_t(len(view)), pages)
        return any(pages.raw)


def evict(path: Path, patience_s: float = 60) -> None:
    """Drops a file from the page cache, so that the next read goes to the disk."""
    with open(path, "rb") as file:
        os.fsync(file)

        def dropped() -> bool:
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
            return not path.stat().st_size or not is_cached(file.fileno())

        # The end of writeback may hold on to a page for a moment after fsync has returned.
        until(dropped, lambda: f"{path} stays in the page cache: is it mapped, or on tmpfs?",
              patience_s)


class TapResult(unittest.TestResult):
    """Prints a line per test. A fixture that fails or skips outside a test gets its own."""

    def __init__(self) -> None:
        super().__init__()
        self.count = 0

    def emit(self, verdict: str, test: unittest.TestCase, directive: str = "") -> None:
        self.count += 1
        name = " ".join(test.id().replace("__main__.", "").replace("#", "").split())
        print(f"{verdict} {self.count} {name}{directive}", flush=True)

    def fail(self, test: unittest.TestCase, err: Any) -> None:
        for line in "".join(traceback.format_exception(*err)).splitlines():
            print("#", line)
        self.emit("not ok", test)

    def addSuccess(self, test: unittest.TestCase) -> None:
        self.emit("ok", test)

    def addSkip(self, test: unittest.TestCase, reason: str) -> None:
        self.emit("ok", test, " # SKIP " + " ".join(reason.split()))

    def addError(self, test: unittest.TestCase, err: Any) -> None:
        super().addError(test, err)
        self.fail(test, err)

    def addFailure(self, test: unittest.TestCase, err: Any) -> None:
        super().addFailure(test, err)
        self.fail(test, err)

    def addSubTest(self, test: unittest.TestCase, subtest: unittest.TestCase, err: Any) -> None:
        super().addSubTest(test, subtest, err)
        if err:
            self.fail(subtest, err)

    def addExpectedFailure(self, test: unittest.TestCase, err: Any) -> None:
        self.addSkip(test, "expected to fail")

    def addUnexpectedSuccess(self, test: unittest.TestCase) -> None:
        super().addUnexpectedSuccess(test)
        self.emit("not ok", test)


class TapRunner:
    def run(self, suite: unittest.TestSuite | unittest.TestCase) -> unittest.TestResult:
        result = TapResult()
        print("TAP version 13", flush=True)
        suite(result)
        print(f"1..{result.count}", flush=True)
        return result


def main() -> NoReturn:
    """Runs the calling file's tests, or those that the command line names, and prints TAP."""
    program = unittest.main(testRunner=TapRunner(), exit=False)
    sys.exit(not program.result.wasSuccessful())
