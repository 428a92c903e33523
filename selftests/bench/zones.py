# SPDX-License-Identifier: MIT
"""A zone beside Tracy's, which micromamba installs from conda-forge into katra's cache."""

import os
import shutil
import statistics
from pathlib import Path

import ktest
from figures import PROGRAMS, ratios, row, whole

ROUNDS = 9
ZONES = 1_000_000
PACKAGE = "tracy-profiler-client=0.13.1"
PREFIX = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "katra/tracy-0.13.1"


def build_tracy() -> Path | None:
    if not (PREFIX / "lib/libTracyClient.so").exists():
        if not shutil.which("micromamba"):
            print(f"  Tracy is left out: it needs micromamba, to install {PACKAGE}")
            return None
        ktest.run("micromamba", "create", "-qyp", PREFIX, "--override-channels", "-c",
                  "conda-forge", PACKAGE)
    program = ktest.scratch() / "tracy"
    ktest.run("c++", "-O2", "-pthread", "-DTRACY_ENABLE", "-I", PREFIX / "include/tracy",
              Path(__file__).with_name("tracy.cpp"), "-o", program, "-L", PREFIX / "lib",
              f"-Wl,-rpath,{PREFIX}/lib", "-lTracyClient")
    return program


def median_of(*command: ktest.Word, **env: str) -> float:
    return statistics.median(map(float, ktest.run(*command, env=env).stdout.split()))


def katra_zone(*arguments: str) -> float:
    trace = ktest.scratch() / "zones.ktr"
    ns = median_of(ktest.KATRA, "record", "-q", "--no-kernel", "-o", trace, "--",
                   PROGRAMS / "bench-zones", *arguments)
    if whole(trace)["katra_zone"] != 2 * ZONES:
        raise RuntimeError(f"{trace} lacks zones")
    return ns


def tracy_zone(program: Path) -> float:
    """Left to itself it would announce itself on the network, and as root trace the kernel."""
    return median_of("bwrap", "--dev-bind", "/", "/", "--unshare-net", "--unshare-user", program,
                     TRACY_NO_SYS_TRACE="1", TRACY_ONLY_LOCALHOST="1", TRACY_ONLY_IPV4="1",
                     TRACY_PORT="8086")


def zone() -> None:
    """KATRA_ZONE, with a name of 30 characters"""
    tracy = build_tracy()
    literal, varying, peer = [], [], []
    for _ in range(ROUNDS):
        literal.append(katra_zone())
        peer += [tracy_zone(tracy)] if tracy else []
        varying.append(katra_zone("varying"))
    row("a literal name", literal, "ns")
    row("a name in a buffer", varying, "ns")
    if tracy:
        row("Tracy 0.13's zone", peer, "ns")
        row("a literal name, against that", ratios(literal, peer), "x Tracy", most=1)
