#!/usr/bin/python3
# SPDX-License-Identifier: MIT
"""The packages for each distribution, as far as Debian's copies of their tools can check them."""

import os
import platform
import re
import shutil
import unittest

import ktest
from installed import PLAIN, VERSION, copy_sources, findings, make
from ktest import run

NOBODY = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"] * (os.geteuid() == 0)
MODULE_FILES = {f"usr/src/katra-{VERSION}/dkms.conf", "usr/lib/udev/rules.d/70-katra.rules",
                "usr/lib/modules-load.d/katra.conf", "usr/lib/sysusers.d/katra.conf"}


def listed(manager):
    lines = (ktest.ROOT / "tools/packaging/dependencies").read_text().splitlines()
    return {name for line in lines if re.match(rf"{manager}(-{platform.machine()})?\t", line)
            for name in line.split()[1:]}


def files(folder):
    return {str(path.relative_to(folder)) for path in folder.rglob("*")}


class Case(unittest.TestCase):
    def check_tools(self, katra):
        checks = findings(run(katra, "doctor", "--json", check=False))
        for name in {"preload", "vulkan layer", "32-bit shims"} & set(checks):
            self.assertEqual(checks[name]["status"], "ok", checks[name])
        trace = ktest.scratch() / "t.ktr"
        run(katra, "record", "-o", trace, "--", "cat", __file__)
        self.assertIn("file_open", ktest.info(trace)["kinds"])


class BuildDeps(unittest.TestCase):
    """The managers are stand-ins that print their arguments."""

    def build_deps(self, release, status=0):
        folder = ktest.scratch()
        (folder / "os-release").write_text(release)
        for name in "pacman", "dnf", "zypper", "sudo":
            body = 'exec "$@"' if name == "sudo" else f'echo {name} "$@"; exit {status}'
            (folder / name).write_text(f"#!/bin/sh\n{body}\n")
            (folder / name).chmod(0o755)
        return run("bwrap", "--dev-bind", "/", "/", "--ro-bind", folder / "os-release",
                   os.path.realpath("/etc/os-release"), "make", "-s", "-C", ktest.ROOT,
                   "build-deps", check=False,
                   env=PLAIN | {"PATH": f"{folder}:{os.environ['PATH']}", "KATRA_NO_DEPS": ""})

    def test_each_family_gets_its_manager_and_its_names(self):
        for release, manager, package in (
                ("ID=cachyos\nID_LIKE=arch\n", "pacman", "yajl"),
                ("ID=fedora\n", "dnf", "yajl-devel"),
                ('ID=nobara\nID_LIKE="rhel centos fedora"\n', "dnf", "yajl-devel"),
                ('ID="opensuse-tumbleweed"\nID_LIKE="opensuse suse"\n', "zypper", "libyajl-devel")):
            words = self.build_deps(release).stdout.split()
            self.assertEqual(words[0], manager)
            self.assertLessEqual(listed(manager) | {package}, set(words))

    def test_refusals(self):
        for release, status, cause in (("ID=steamos\nID_LIKE=arch\n", 0, "read-only"),
                                       ("ID=gentoo\n", 0, "equivalents of Arch's gcc"),
                                       ("ID=arch\n", 1, "see pacman's message")):
            done = self.build_deps(release, status)
            self.assertNotEqual(done.returncode, 0)
            self.assertIn(cause, done.stderr)


class Debian(unittest.TestCase):
    def build(self, **identity):
        out = ktest.scratch()
        nobody = {"DEBEMAIL": "", "DEBFULLNAME": "", "EMAIL": ""}
        run("make", "-s", "-C", ktest.ROOT, "deb", f"DEB_OUT={out}", env=PLAIN | nobody | identity)
        return out

    def test_lintian_finds_no_error(self):
        out = self.build(DEBEMAIL="Test Builder <builder@example.org>")
        self.assertEqual(len(list(out.glob("debug/*-dbgsym_*.deb"))), 2)
        self.assertNotIn("E: ", run("lintian", *out.rglob("*.deb")).stdout)

    def test_the_debug_symbols_fit_the_programs(self):
        out, tree = self.build(), ktest.scratch()
        for deb in out.rglob("*.deb"):
            run("dpkg-deb", "-x", deb, tree)
        for name in "bin/katra", "lib/libkatra.so.1", "lib/katra/libkatra-preload.so":
            text = run("readelf", "-nS", tree / "usr" / name).stdout
            self.assertNotIn(".debug_info", text)
            first, rest = re.search(r"Build ID: (..)(\w+)", text).groups()
            debug = tree / f"usr/lib/debug/.build-id/{first}/{rest}.debug"
            self.assertIn(".debug_info", run("readelf", "-S", debug).stdout)

    def test_the_maintainer_is_the_builder(self):
        git = {"GIT_CONFIG_COUNT": "2", "GIT_CONFIG_KEY_0": "user.name",
               "GIT_CONFIG_VALUE_0": "A & B/C", "GIT_CONFIG_KEY_1": "user.email",
               "GIT_CONFIG_VALUE_1": "git@example.org"}
        for identity, expected in (
                ({}, "A & B/C <git@example.org>"),
                ({"DEBEMAIL": "deb@example.org", "DEBFULLNAME": "D"}, "D <deb@example.org>")):
            debs = self.build(**git | identity).rglob("*.deb")
            self.assertEqual({run("dpkg-deb", "-f", deb, "Maintainer").stdout.strip()
                              for deb in debs}, {expected})


class Arch(Case):
    def test_makepkg(self):
        top = ktest.scratch()
        folder = copy_sources(top / "katra") / "tools/packaging/arch"
        if NOBODY:
            run("chown", "-R", "65534:65534", top)
        env = PLAIN | {"HOME": str(top), "TMPDIR": str(top), "PKGEXT": ".pkg.tar",
                       "MAKEFLAGS": f"-j{len(os.sched_getaffinity(0))}"}
        makepkg = ("env", "-C", folder, *NOBODY, "makepkg")
        needs = re.findall(rf"makedepends(?:_{platform.machine()})? = (.*)",
                           run(*makepkg, "--printsrcinfo", env=env).stdout)
        # The rest of the list is in Arch's base-devel.
        self.assertEqual(listed("pacman") ^ set(needs), {"gcc", "make", "binutils", "pkgconf"})
        run(*makepkg, "--nodeps", env=env)
        trees = {}
        for name in "katra", "katra-dkms":
            trees[name] = ktest.scratch()
            run("tar", "-xf", *folder.glob(f"{name}-{VERSION}-1-*.pkg.tar"), "-C", trees[name])
        self.assertLessEqual(MODULE_FILES, files(trees["katra-dkms"]) - files(trees["katra"]))
        self.check_tools(trees["katra"] / "usr/bin/katra")


class Rpm(Case):
    def test_rpmbuild(self):
        top = ktest.scratch()
        sources = copy_sources(top / "katra")
        run("rpmbuild", "-bb", "--build-in-place", "--nodeps", "--define", f"_topdir {top}/rpm",
            "tools/packaging/rpm/katra.spec", cwd=sources, env=PLAIN | {"HOME": str(top)})
        trees = {}
        for name in "katra", "katra-dkms":
            trees[name] = ktest.scratch()
            (package,) = top.rglob(f"{name}-{VERSION}-1.*.rpm")
            run("sh", "-c", 'rpm2cpio "$0" | cpio -id', package, cwd=trees[name])
        self.assertLessEqual(MODULE_FILES, files(trees["katra-dkms"]) - files(trees["katra"]))
        self.assertIn(f"setup-module add {VERSION}", run("rpm", "-qp", "--scripts", package).stdout)
        self.check_tools(trees["katra"] / "usr/bin/katra")


class Flatpak(unittest.TestCase):
    """A bare Debian plays the runtime and the SDK, with their place for Vulkan layers."""

    LAYER = "org.freedesktop.Platform.VulkanLayer.katra"
    MANIFEST = f"tools/packaging/flatpak/{LAYER}.yml"

    def flatpak(self, *words, program="flatpak", **options):
        return run(program, *words, cwd=self.top, **options, env=PLAIN | {
            "HOME": str(self.top), "XDG_RUNTIME_DIR": str(self.top), "TMPDIR": "/tmp",
            "FLATPAK_SYSTEM_DIR": f"{self.top}/system", "DBUS_SYSTEM_BUS_ADDRESS": "disabled:"})

    def install_runtimes(self, branch):
        root = run(ktest.ROOT / "selftests/install/root", 13, "make").stdout.strip()
        runtime, arch = self.top / "runtime", platform.machine()
        shutil.copytree(f"{root}/usr", runtime / "usr", symlinks=True)
        for folder in "files", "usr/lib/extensions/vulkan", "usr/etc":
            (runtime / folder).mkdir(parents=True)
        for name in "org.freedesktop.Platform", "org.freedesktop.Sdk":
            (runtime / "metadata").write_text(
                f"[Runtime]\nname={name}\nruntime=org.freedesktop.Platform/{arch}/{branch}\n"
                f"sdk=org.freedesktop.Sdk/{arch}/{branch}\n"
                "[Extension org.freedesktop.Platform.VulkanLayer]\n"
                f"directory=lib/extensions/vulkan\nsubdirectories=true\nversion={branch}\n")
            self.flatpak("build-export", "--runtime", "repo", runtime, branch)
            self.flatpak("install", "--user", "--noninteractive", self.top / "repo", name)

    def test_flatpak_builder(self):
        self.top = ktest.scratch()
        make("dist", f"DIST_OUT={self.top}")
        manifest = ktest.ROOT / self.MANIFEST
        branch = re.search(r"branch: '(.*)'", manifest.read_text())[1]
        self.install_runtimes(branch)
        # make dist holds that lock while it rewrites what the manifest takes.
        self.flatpak(ktest.BUILD / "obj-dist", "flatpak-builder", "--user", "--install",
                     "--disable-rofiles-fuse", "out", manifest, program="flock")
        script = """PATH=/usr/lib/extensions/vulkan/katra/bin:$PATH
            katra-record -qo /tmp/t.ktr -- cat /.flatpak-info >/dev/null && katra info /tmp/t.ktr"""
        done = self.flatpak("run", "--no-session-bus", "--no-a11y-bus", "--no-documents-portal",
                            "--command=bash", f"org.freedesktop.Platform//{branch}", "-c", script)
        self.assertIn("file_open", done.stdout)


if __name__ == "__main__":
    ktest.main()
