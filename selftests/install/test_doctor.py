#!/usr/bin/python3
# SPDX-License-Identifier: MIT
"""katra doctor and mismatched versions, in a guest. Faults are staged in a mount namespace."""

import platform
import re
import shutil
import unittest

import ktest
from installed import VERSION, findings

MODULES = f"/lib/modules/{platform.release()}"
CLOCKS = "/sys/devices/system/clocksource/clocksource0"
NOT_LOADED = "hide /sys/module;"
NOT_INSTALLED = f"{NOT_LOADED} hide /lib/modules;"
SECURE_BOOT = r"""hide /sys/firmware; mkdir -p /sys/firmware/efi/efivars
    printf '\6\0\0\0\%d' >/sys/firmware/efi/efivars/SecureBoot-8be4df61-93ca-11d2-aa0d-00e098032b8c;
"""
TOOLS = """hide() { mount -t tmpfs none "$1"; }
    fake() { t=$(mktemp); chmod 644 $t; printf "$2\\n" >$t; mount --bind $t "$1"; }
"""


def staged(script, *argv, **options):
    return ktest.run("unshare", "-m", "sh", "-ec", f'{TOOLS}\n{script}\nexec "$@"', "sh", *argv,
                     check=False, **options)


def doctor(script="", *wrapper, katra=ktest.KATRA, **options):
    return findings(staged(script, *wrapper, katra, "doctor", "--json", **options))


def other_module(release, oldest=1, newest=1, groups=0xffffffff):
    return {"LD_PRELOAD": str(ktest.BUILD / "selftests/install/other_module.so"),
            "OTHER_MODULE": f"{release} {oldest} {newest} {groups:x}"}


class Case(unittest.TestCase):
    def expect(self, check, status, text="", fix=None):
        self.assertEqual(check["status"], status, check)
        self.assertIn(text, check["text"])
        if fix:
            self.assertIn(fix, check["fix"])


@ktest.needs_guest
class Doctor(Case):
    def test_a_sound_machine(self):
        checks = doctor()
        for name in ("module", "version", "secure boot", "permissions", "rseq", "vulkan layer",
                     "preload"):
            self.expect(checks[name], "ok")
            self.assertIsNone(checks[name]["fix"])

    def test_the_text_has_the_commands(self):
        done = staged(NOT_LOADED, ktest.KATRA, "doctor")
        self.assertEqual(done.returncode, 1)
        self.assertRegex(done.stdout, r"problem +module +installed but.*\n +\$ sudo modprobe katra")

    def test_the_commands_suit_the_distribution(self):
        for ids, fix in (("ID=linuxmint\\nID_LIKE=ubuntu", "apt install dkms linux-headers-"),
                         ("ID=fedora", "dnf install"), ("ID=arch", "pacman -S"),
                         ('ID=opensuse-tumbleweed\\nID_LIKE=opensuse suse', "zypper install")):
            checks = doctor(f"{NOT_INSTALLED} fake /etc/os-release '{ids}'")
            self.expect(checks["module"], "problem", "not installed", "make install")
            self.expect(checks["headers"], "problem", "no headers", fix)
        checks = doctor(f"{NOT_INSTALLED} fake /etc/os-release 'ID=steamos\\nID_LIKE=arch'")
        self.expect(checks["module"], "note", "SteamOS")

    def test_headers(self):
        checks = doctor(f"hide /lib/modules; mkdir -p {MODULES}/build; : >{MODULES}/build/Makefile;"
                        "hide /usr/sbin; : >/usr/sbin/dkms")
        self.expect(checks["headers"], "ok")

    def test_a_kernel_that_was_built_with_clang(self):
        checks = doctor(f"{NOT_INSTALLED} fake /proc/version 'Linux (clang version 19.1.7, LLD)';"
                        "fake /etc/os-release ID=arch")
        self.expect(checks["headers"], "problem", fix="pacman -S dkms clang lld llvm")

    def test_secure_boot(self):
        self.expect(doctor(NOT_LOADED + SECURE_BOOT % 1)["secure boot"], "problem", "on;",
                    "mokutil --import")
        self.expect(doctor(SECURE_BOOT % 1)["secure boot"], "ok", "accepted")
        self.expect(doctor(NOT_LOADED + SECURE_BOOT % 0)["secure boot"], "ok", "off")

    def test_permissions(self):
        nobody = ("setpriv", "--reuid=65534", "--regid=65534", "--clear-groups")
        device = "hide /dev; : >/dev/katra; chmod 660 /dev/katra;"
        for group, owner, fix in (("root:x:0:", 0, "make install"), ("katra:x:777:", 0, "udevadm"),
                                  ("katra:x:777:", 777, "usermod -aG katra"),
                                  ("katra:x:777:nobody", 777, "newgrp katra")):
            checks = doctor(f"{device} chgrp {owner} /dev/katra; fake /etc/group {group}", *nobody)
            self.expect(checks["permissions"], "problem", fix=fix)
        self.expect(doctor("hide /dev", env={"FLATPAK_ID": "a.b.C"})["permissions"], "problem",
                    "sandbox", "--device=all")

    def test_what_makes_events_slow(self):
        checks = doctor(f"fake {CLOCKS}/current_clocksource hpet;"
                        f"fake {CLOCKS}/available_clocksource 'tsc hpet '",
                        env={"GLIBC_TUNABLES": "glibc.pthread.rseq=0"})
        self.expect(checks["clocksource"], "note", "hpet", "echo tsc")
        self.expect(checks["rseq"], "note", fix="unset GLIBC_TUNABLES")

    def test_missing_shims(self):
        tree = ktest.scratch()
        for folder in ("bin", "lib"):
            shutil.copytree(ktest.BUILD / folder, tree / folder, symlinks=True)
        (tree / "lib/katra/libkatra-preload.so").unlink()
        checks = doctor(katra=tree / "bin/katra")
        self.expect(checks["vulkan layer"], "problem", "no manifest", "make install")
        self.expect(checks["preload"], "problem", "missing", "make install")
        if platform.machine() == "x86_64":
            self.expect(checks["32-bit shims"], "note", "not built", "make build-deps")
        self.expect(doctor(env={"KATRA_VULKAN_DISABLE": "1"})["vulkan layer"], "problem",
                    fix="unset")


@ktest.needs_guest
class Versions(Case):
    def record(self, env):
        """Returns what the recorder said, and what it recorded."""
        trace = ktest.scratch() / "t.ktr"
        said = ktest.katra("record", "-o", trace, "--", "cat", __file__, env=env).stderr
        return said, ktest.info(trace)

    def doctor(self, env):
        release = env["OTHER_MODULE"].split()[0]
        return doctor(f"fake /sys/module/katra/version {release}", env=env)["version"]

    def test_a_newer_module_that_keeps_the_abi(self):
        env = other_module("10.0.0", newest=3)
        said, info = self.record(env)
        self.assertNotIn("upgrade", said)
        self.assertTrue(info["kernel"])
        self.expect(self.doctor(env), "note", "they work together; upgrade the tools")

    def test_a_newer_module_that_dropped_it(self):
        env = other_module("10.0.0", oldest=2, newest=3)
        said, info = self.record(env)
        self.assertIn(f"no longer supports katra {VERSION}; upgrade the tools", said)
        self.assertFalse(info["kernel"])
        self.assertIn("file_open", info["kinds"])
        self.expect(self.doctor(env), "problem", "upgrade the tools")

    def test_an_older_module_without_a_group(self):
        header = (ktest.ROOT / "include/uapi/katra/vocabulary.h").read_text()
        bit = int(re.findall(r"X\((\d+), FILE,", header)[0])
        env = other_module("0.0.9", groups=0xffffffff ^ 1 << bit)
        said, info = self.record(env)
        self.assertRegex(said, r"report .*file \(its module, 0.0.9, is too old: upgrade the module")
        self.assertTrue(info["kernel"])
        self.assertNotIn("file_open", info["kinds"])
        self.expect(self.doctor(env), "note", "they work together; upgrade the module")

    def test_an_older_module_with_an_older_abi(self):
        env = other_module("0.0.1", oldest=0, newest=0)
        said, info = self.record(env)
        self.assertRegex(said, "0.0.1, is too old .*; upgrade the module")
        self.assertFalse(info["kernel"])
        self.expect(self.doctor(env), "problem", "upgrade the module")


if __name__ == "__main__":
    ktest.main()
