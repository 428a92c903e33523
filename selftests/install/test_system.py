#!/usr/bin/python3
# SPDX-License-Identifier: MIT
"""Installing for real, as root, with Debian's dkms and udev. selftests/install/guest runs this."""

import grp
import json
import os
import platform
import shutil
import subprocess
import sys
import time
import unittest
from pathlib import Path

import ktest
from installed import PACKAGES, VERSION, check_example, findings, make, manual_block

RELEASE = platform.release()
MODULES = Path("/lib/modules") / RELEASE
DEVICE = Path("/dev/katra")
HOME = Path("/home/player")


def run(*argv, **options):
    """A step may take minutes here, so the log says which did."""
    start = time.monotonic()
    done = ktest.run(*argv, **options)
    if (seconds := time.monotonic() - start) > 2:
        print(f"# {seconds:.0f} s: {' '.join(map(str, argv))!r:.120}", flush=True)
    return done


def setting(name):
    return os.environ[f"KATRA_{name}"]


def forget_other_packages_files():
    """Else each run of dpkg reads every package's list of files, and triggers man-db."""
    database = Path("/var/lib/dpkg")
    lean = Path("/run/dpkg")
    for folder in ("info", "triggers", "updates"):
        (lean / folder).mkdir(parents=True)
    for name in ("status", "arch", "info/format", "info/libc-bin.postinst", "triggers/ldconfig"):
        if (database / name).exists():
            shutil.copy(database / name, lean / name)
    (lean / "triggers/Unincorp").touch()
    run("mount", "--bind", lean, database)


def setUpModule():
    if not ktest.GUEST or "KATRA_DEBS" not in os.environ:
        raise unittest.SkipTest("changes the system: run it with selftests/install/guest")
    os.environ["PATH"] = "/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin"
    # A folder that DKMS may write to, and that depmod is soon through with.
    stock = MODULES.resolve()
    MODULES.unlink()
    MODULES.mkdir()
    for name in ("modules.order", "modules.builtin", "modules.builtin.modinfo"):
        shutil.copy(stock / name, MODULES)
    (MODULES / "build").symlink_to(setting("HEADERS"))
    forget_other_packages_files()

    debian = Path(setting("DEBIAN"))
    run("dpkg", "-i", *debian.glob("dkms_*.deb"), *debian.glob("lsb-release_*.deb"))
    if setting("COMPILED"):
        Path("/etc/dkms/katra.conf").write_text(f'MAKE[0]="cp {setting("COMPILED")} ."\n')
    run("useradd", "--create-home", "player")
    run("dpkg-deb", "-x", *debian.glob("udev_*.deb"), "/run/udev-package")


def as_player(*argv, **options):
    return run("setpriv", "--reuid=player", "--regid=player", "--init-groups", *argv, cwd=HOME,
               env={"HOME": str(HOME)} | options.pop("env", {}), **options)


def doctor():
    return findings(as_player("katra", "doctor", "--json", check=False))


def katra_files():
    """Looks where an installation writes, and not through all of a large /usr."""
    places = ["/usr/src", "/usr/local/*", "/usr/{bin,lib,lib32,libexec,include,share}", "/etc",
              "/usr/{,local/}share/{doc,man/man1,man/man3,bash-completion/completions}", "/etc/*.d",
              "/usr/{,local/}lib/{*.d,udev/rules.d,pkgconfig}", "/usr/lib32/pkgconfig", "/opt",
              "/etc/udev/rules.d", "/var/lib/{dkms,dpkg/info}", f"{MODULES}/updates/dkms"]
    script = "shopt -s nullglob; echo " + " ".join(f"{place}/*katra*" for place in places)
    return set(run("bash", "-c", script).stdout.split())


class Installation(unittest.TestCase):
    def setUp(self):
        self.before = katra_files()

    def steps(self, *steps):
        for step in steps:
            with self.subTest(step.__name__):
                step()
                print(f"# {step.__name__}: done", flush=True)

    def assert_module_installed(self):
        self.assertRegex(run("dkms", "status").stdout, f"katra/{VERSION}, {RELEASE}, .*: installed")
        self.assertEqual(Path("/sys/module/katra/version").read_text().strip(), VERSION)
        self.assertEqual(DEVICE.group(), "katra")

    def join_the_group(self):
        self.assertIn("usermod -aG katra", doctor()["permissions"]["fix"])
        run("usermod", "-aG", "katra", "player")
        self.assertEqual([c for c in doctor().values() if c["status"] == "problem"], [])

    def boot(self):
        """Debian's own udevd and boot script read the installed files."""
        run("rmmod", "katra")
        udevadm = "/run/udev-package/bin/udevadm"
        with subprocess.Popen(["systemd-udevd"], executable=udevadm, stderr=sys.stderr) as udevd:
            try:
                while run(udevadm, "control", "--ping", check=False).returncode:
                    self.assertIsNone(udevd.poll())
                run("/etc/init.d/kmod", "start")
                run(udevadm, "wait", "--timeout=120", DEVICE)
                self.assertIn(":uaccess:", run(udevadm, "info", DEVICE).stdout)
            finally:
                udevd.terminate()
        self.assertEqual((DEVICE.group(), DEVICE.stat().st_mode & 0o777), ("katra", 0o660))

    def record_vkcube(self):
        trace = HOME / "cube.ktr"
        with ktest.xvfb() as env:
            as_player("katra-record", "--require-kernel", "-fo", trace, "--", "vkcube", "--c", 20,
                      "--width", 64, "--height", 64, env=env | {"XDG_RUNTIME_DIR": str(HOME)})
        info = json.loads(as_player("katra", "info", "--json", trace).stdout)
        self.assertEqual(trace.owner(), "player")
        self.assertEqual(info["kinds"]["vk_present"], 20, "the layer is loaded once")
        self.assertTrue(info["kernel"] and info["complete"])
        self.assertIn("file_open", info["kinds"])
        self.assertIn("frames", as_player("katra", "report", trace).stdout)

    def assert_nothing_left(self):
        self.assertEqual(katra_files(), self.before)
        self.assertEqual(run("dkms", "status").stdout, "")
        self.assertFalse(DEVICE.exists())
        self.assertRaises(KeyError, grp.getgrnam, "katra")
        self.assertNotIn("katra", run("ldconfig", "-p").stdout)
        self.assertNotEqual(run("modprobe", "katra", check=False).returncode, 0)

    def assert_ld_so_finds_the_library(self):
        cache = run("ldconfig", "-p").stdout
        for folder in ["lib"] + ["lib32"] * (ktest.BUILD / "lib32/libkatra.so").exists():
            self.assertRegex(cache, rf"libkatra\.so\.1 .*=> (/usr|/usr/local)?/{folder}/libkatra")


class Packages(Installation):
    def test_install_record_purge(self):
        run("dpkg", "-i", *Path(setting("DEBS")).glob("*.deb"))
        self.steps(self.assert_module_installed, self.assert_ld_so_finds_the_library, self.boot,
                   self.join_the_group, self.record_vkcube, self.follow_the_manual)
        run("dpkg", "--purge", *PACKAGES)
        self.assert_nothing_left()

    def follow_the_manual(self):
        (HOME / "game.c").write_text(manual_block("c"))
        as_player("sh", "-ec", manual_block("sh"))
        check_example("katra", HOME / "game.ktr")


class FromSource(Installation):
    def install(self):
        return make("install", folder=Path(setting("SOURCES"))).stderr

    def test_install_and_uninstall_without_the_sources(self):
        (MODULES / "build").rename(MODULES / "later")
        self.assertIn(f"the headers of Linux {RELEASE} are missing", self.install())
        as_player("katra", "record", "-fo", "plain.ktr", "--", "true")
        checks = doctor()
        self.assertEqual(checks["headers"]["status"], "problem")

        (MODULES / "later").rename(MODULES / "build")
        run("sh", "-c", checks["module"]["fix"].removeprefix("sudo "))
        self.steps(self.assert_module_installed, self.join_the_group)

        # An upgrade keeps the group's members.
        self.assertIn("the module is loaded", self.install())
        if Path(setting("SOURCES")) != ktest.ROOT:
            shutil.rmtree(setting("SOURCES"))
        self.assertEqual(Path(f"/var/lib/dkms/katra/{VERSION}/source").resolve(),
                         Path(f"/usr/src/katra-{VERSION}"))
        self.steps(self.assert_ld_so_finds_the_library, self.boot, self.record_vkcube)

        run("/usr/local/libexec/katra/uninstall")
        self.assert_nothing_left()


class FromArchive(Installation):
    def test_one_command_installs_the_module(self):
        folder = HOME / "my games"
        as_player("mkdir", folder)
        as_player("tar", "-xf", *Path(setting("ARCHIVE")).iterdir(), "-C", folder)
        tree = folder / f"katra-{VERSION}"
        os.environ["PATH"] = f"{tree}/bin:{os.environ['PATH']}"
        command = doctor()["module"]["fix"].removeprefix("sudo ")

        (MODULES / "build").rename(MODULES / "later")
        self.assertIn("needs DKMS and the headers", run("sh", "-c", command, check=False).stderr)
        self.assertEqual(katra_files(), self.before)
        (MODULES / "later").rename(MODULES / "build")

        # The second time is an upgrade.
        for _ in range(2):
            self.assertIn("the module is loaded", run("sh", "-c", command).stderr)
        sources = Path(f"/usr/src/katra-{VERSION}")
        self.assertEqual({path.owner() for path in sources.rglob("*")}, {"root"})
        self.steps(self.assert_module_installed, self.boot, self.join_the_group, self.record_vkcube)

        run("sh", "-c", f"{command} --remove")
        self.assert_nothing_left()


if __name__ == "__main__":
    ktest.main()
