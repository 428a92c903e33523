#!/usr/bin/python3 -B
# SPDX-License-Identifier: MIT
"""usage: stage.py FOLDER STALLS SCENE...

Runs in a guest. Sets up what each scene needs, and records it as FOLDER/SCENE.ktr and .truth.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

import ktest
from answers import Case, choose

BUILT = ktest.BUILD / "selftests/zoo/mechanisms"
DISK = "/dev/vda"
SECTORS = 1 << 19
STALL_MS = 150
PATIENCE_S = 120

# A prop is set up in the scene's folder, which is the working directory. It says how to undo that.
Prop = Callable[[ExitStack], None]
PROPS: dict[str, Prop] = {}


def prop(function: Prop) -> Prop:
    PROPS[function.__name__] = function
    return function


def set_for_now(undo: ExitStack, path: str, value: str) -> None:
    undo.callback(Path(path).write_text, Path(path).read_text())
    Path(path).write_text(value)


def dmsetup(*words: ktest.Word) -> None:
    ktest.run("dmsetup", "--noudevsync", *words)


def add_device(undo: ExitStack, name: str, target: str) -> str:
    dmsetup("create", name, "--table", f"0 {SECTORS} {target}")
    undo.callback(dmsetup, "remove", "--retry", name)
    names = Path("/sys/block").glob("dm-*/dm/name")
    return next(f"/dev/{path.parts[3]}" for path in names if path.read_text().strip() == name)


def mount(undo: ExitStack, device: str, kind: str, options: str = "") -> None:
    os.mkdir("disk")
    ktest.run("mount", "-t", kind, "-o", f"noatime,{options}", device, "disk")
    undo.callback(ktest.run, "umount", "disk")


def mount_ext4(undo: ExitStack, device: str, options: str = "") -> None:
    ktest.run("mkfs.ext4", "-qF", "-b", 4096, "-N", 256, "-J", "size=4", "-E",
              "nodiscard,lazy_itable_init=0", device, SECTORS // 8)
    mount(undo, device, "ext4", f"nobarrier,{options}")


def add_slow_device(undo: ExitStack) -> str:
    """It is fast until slow_down(), so that making a file system on it takes no time."""
    ktest.run("modprobe", "dm-delay")
    return add_device(undo, "slow", f"linear {DISK} 0")


def slow_down(undo: ExitStack, read_ms: int, write_ms: int) -> None:
    def become(target: str) -> None:
        dmsetup("reload", "slow", "--table", f"0 {SECTORS} {target}")
        dmsetup("resume", "--nolockfs", "slow")

    become(f"delay {DISK} 0 {read_ms} {DISK} 0 {write_ms}")
    undo.callback(become, f"linear {DISK} 0")


def add_cold_pack(undo: ExitStack) -> None:
    pack = Path("disk/terrain.pak")
    pack.write_bytes(os.urandom(1 << 16) * 128)
    ktest.evict(pack)
    slow_down(undo, STALL_MS, 0)


@prop
def ext4(undo: ExitStack) -> None:
    mount_ext4(undo, DISK)


@prop
def slow_ext4(undo: ExitStack) -> None:
    mount_ext4(undo, add_slow_device(undo))
    add_cold_pack(undo)


@prop
def slow_btrfs(undo: ExitStack) -> None:
    device = add_slow_device(undo)
    ktest.run("modprobe", "btrfs")
    ktest.run("mkfs.btrfs", "-qfK", device)
    mount(undo, device, "btrfs")
    add_cold_pack(undo)


@prop
def slow_encrypted(undo: ExitStack) -> None:
    ktest.run("modprobe", "dm-crypt")
    below = add_slow_device(undo)
    key = os.urandom(32).hex()
    mount_ext4(undo, add_device(undo, "secret", f"crypt aes-xts-plain64 {key} 0 {below} 0"))
    add_cold_pack(undo)


@prop
def slow_writes(undo: ExitStack) -> None:
    mount_ext4(undo, add_slow_device(undo))
    slow_down(undo, 0, STALL_MS)


@prop
def slow_journal(undo: ExitStack) -> None:
    """Without delayed allocation, a commit waits for all the data that was written before it."""
    mount_ext4(undo, add_slow_device(undo), "nodelalloc")
    slow_down(undo, 0, STALL_MS // 2)


@prop
def few_dirty_pages(undo: ExitStack) -> None:
    ratio = Path("/proc/sys/vm/dirty_ratio")
    undo.callback(ratio.write_text, ratio.read_text())
    Path("/proc/sys/vm/dirty_bytes").write_text(str(2 << 20))


@prop
def zram(undo: ExitStack) -> None:
    ktest.run("modprobe", "zram")
    Path("/sys/block/zram0/disksize").write_text("512M")
    undo.callback(Path("/sys/block/zram0/reset").write_text, "1")
    ktest.run("mkswap", "/dev/zram0")
    ktest.run("swapon", "/dev/zram0")
    undo.callback(ktest.run, "swapoff", "/dev/zram0")


@prop
def cpu_cgroup(undo: ExitStack) -> None:
    cgroup = Path("/sys/fs/cgroup/game")
    (cgroup.parent / "cgroup.subtree_control").write_text("+cpu")
    cgroup.mkdir()
    undo.callback(cgroup.rmdir)
    os.symlink(cgroup, "cgroup")


@prop
def sockets(undo: ExitStack) -> None:
    for folder in ("/tmp/.X11-unix", "/run/user/0"):
        os.makedirs(folder, exist_ok=True)
        ktest.run("mount", "-t", "tmpfs", "sockets", folder)
        undo.callback(ktest.run, "umount", folder)
    os.mkdir("/run/user/0/pulse")


@prop
def local_resolver(undo: ExitStack) -> None:
    for name, text in (("resolv.conf", "nameserver 127.0.0.1\n"),
                       ("nsswitch.conf", "hosts: dns\n")):
        Path("/etc", name).unlink(missing_ok=True)
        Path("/etc", name).write_text(text)


@prop
def fuse_drive(undo: ExitStack) -> None:
    """The outsider mounts it."""
    ktest.run("modprobe", "fuse")
    os.mkdir("drive")
    undo.callback(ktest.run, "umount", "drive")


@prop
def plugins(undo: ExitStack) -> None:
    for library in BUILT.glob("*.so"):
        shutil.copy(library, ".")


def record(case: Case, stalls: str, folder: Path) -> None:
    scene = case.scene or case.name
    with tempfile.TemporaryDirectory(dir="/run") as place, ExitStack() as undo:
        os.chdir(place)
        undo.callback(os.chdir, "/")
        for name in case.props:
            PROPS[name](undo)
        outsider = undo.enter_context(subprocess.Popen(
            [BUILT / "game", "outsider", scene], stdin=subprocess.PIPE, stdout=subprocess.PIPE))
        undo.callback(outsider.kill)
        assert outsider.stdout
        outsider.stdout.read()
        ktest.run(*ktest.recorder(case.source), "-q", "-o", "trace", "--", BUILT / "game", "play",
                  scene, stalls, "truth", stdout=outsider.stdin, timeout=PATIENCE_S)
        shutil.copyfile("trace", folder / f"{case.name}.ktr")
        shutil.copyfile("truth", folder / f"{case.name}.truth")


def main(folder: str, stalls: str, *names: str) -> int:
    if not ktest.GUEST:
        sys.exit("katra: the scenes play only in a guest; use selftests/zoo/mechanisms/run")
    # What the scenes run must not come from the host in the middle of a stall.
    (BUILT / "game").read_bytes()
    ktest.run("sh", "-c", "sleep 0; /bin/true")
    failures = 0
    for case in choose(names):
        start = time.monotonic()
        try:
            record(case, stalls, Path(folder))
            print(f"recorded {case.name} in {time.monotonic() - start:.1f} s", file=sys.stderr)
        except (AssertionError, OSError, subprocess.TimeoutExpired) as error:
            print(f"katra: cannot record {case.name}: {error}", file=sys.stderr)
            failures += 1
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
