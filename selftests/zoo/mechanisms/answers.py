# SPDX-License-Identifier: MIT
"""The scenes, and the right answer for each."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

MAIN = "game-main"


@dataclass(frozen=True)
class Case:
    """The words are regular expressions, in any letter case.

    The summary is the hitch's detail, culprit and chain. The advice is all of its advice.
    """

    name: str
    # Any one of these, with | between them.
    cause: str
    # At the end of the chain. None where more than one thread is a fair place to end.
    thread: str | None = MAIN
    culprit: str = ""
    says: Sequence[str] = ()
    never_says: Sequence[str] = ()
    advises: Sequence[str] = ()
    never_advises: Sequence[str] = ()
    # The trace has all the evidence, so an answer that is less than certain falls short.
    certain: bool = False
    # The trace cannot settle it, so any answer that is less than certain is right too.
    may_doubt: bool = False
    # The answer is among the report's steps, and not its hitches.
    step: bool = False
    # Why katra cannot give this answer. The test then fails only if it is certain and wrong.
    limit: str = ""

    # The game's scene, if it has another name, and the functions of stage.py that it needs.
    scene: str = ""
    props: Sequence[str] = ()
    source: str = "module"
    # ci, more, or a name for scenes that are scored apart.
    group: str = "ci"


FASTER_DISK = r"faster (disk|drive|ssd)"
CLOSE_RIVAL = r"close[^.]*(competing|other) (task|program)"
REMOVE_SLEEP = r"remove the sleep"
COUNT = r"\d[\d,]* (times|scans|failed|look|miss|opens|names|files)"

# Nonsense in any answer, and in any that was recorded with the module.
NEVER_SAID = (r"syscall: syscall", r"ran on the CPU on a", r"an unnamed file and", r"\(null\)")
NEVER_ADVISED_WITH_MODULE = (r"(load|with) the (kernel )?module", r"more from the kernel")

SLOW = ("slow_ext4",)

CASES = [
    # threads.c
    Case("yield", "cpu_work", "animator"),
    Case("spin_pause", "cpu_work", "animator"),
    Case("spin_bare", "cpu_work", "animator", may_doubt=True),
    Case("short_sleeps", "cpu_work", "animator", never_advises=[REMOVE_SLEEP]),
    # The other thread may be named as a doubt: this cannot be told from a bare spin.
    Case("parallel", "cpu_work", never_says=["waited"]),
    Case("zone", "cpu_work", culprit="pathfinding"),
    Case("step", "cpu_work", "uploader", says=["uploader"], step=True, group="more"),
    # With the module, the chain may go on to the collector's work.
    Case("signal_asleep", "stopped|cpu_work", None, says=["collector"],
         never_advises=[REMOVE_SLEEP]),

    # files.c
    Case("cached_read", "file_io", culprit=r"world\.pak", says=["cache"],
         never_advises=[FASTER_DISK], props=["ext4"]),
    Case("case_scan", "folder_scan", culprit="sounds", says=[COUNT, r"Footstep\.OGG"],
         never_advises=[FASTER_DISK]),
    Case("failed_opens", "folder_scan", culprit="overrides", says=[COUNT, r"mesh\d+\.bin"],
         never_advises=[FASTER_DISK]),
    Case("proc_read", "file_io|cpu_work", says=[r"/proc/\w+/smaps"], never_advises=[FASTER_DISK]),
    Case("input_close", "rcu", says=["/dev/input/mice"], never_advises=[FASTER_DISK]),

    # disks.c
    Case("btrfs", "file_io", culprit=r"terrain\.pak", certain=True, scene="cold_read",
         props=["slow_btrfs"], group="more"),
    Case("dm_crypt", "file_io", culprit=r"terrain\.pak", certain=True, scene="cold_read",
         props=["slow_encrypted"], group="more"),
    Case("two_readers", "file_io", None, culprit=r"terrain\.pak",
         never_says=["other file", "unnamed"], props=SLOW, group="more"),
    Case("readahead", "page_fault", culprit=r"terrain\.pak", never_says=["unknown mapping"],
         props=SLOW),
    Case("dirty_pages", "dirty_pages", says=["downloader"],
         props=["slow_writes", "few_dirty_pages"], group="more"),
    Case("journal", "journal", None, props=["slow_journal"]),

    # kernel.c
    Case("mmap_lock", "mmap_lock", None, says=["level-loader"]),
    Case("long_syscall", "cpu_work", says=["getrandom"]),
    Case("zram", "page_fault", says=["swap|zram"], never_advises=[FASTER_DISK], props=["zram"],
         group="more"),
    Case("cpu_quota", "cpu_quota", never_advises=[CLOSE_RIVAL], advises=["quota|limit"],
         props=["cpu_cgroup"]),

    # peers.c
    Case("x_server", "blocked", culprit="the X server", says=["the X server"], props=["sockets"]),
    Case("wayland", "blocked", culprit="the compositor", says=["the compositor"],
         props=["sockets"], group="more"),
    Case("pulse", "blocked", culprit="the sound server", says=["the sound server"],
         never_advises=[FASTER_DISK], props=["sockets"], group="more"),
    Case("udp", "blocked", culprit="a UDP socket", says=["a UDP socket"], group="more"),
    Case("name_server", "blocked", culprit="a name server", says=["a name server"],
         props=["local_resolver"]),
    Case("full_log", "blocked", culprit="the game's log", says=["the game's log"],
         never_advises=[FASTER_DISK]),

    # programs.c
    Case("fork", "subprocess", None, says=["fork", r"6\d\d(\.\d)? MiB"], group="more"),
    Case("system", "subprocess", None, culprit="show-toast", never_advises=[REMOVE_SLEEP]),
    Case("popen", "subprocess", None, culprit="battery-level", never_advises=[REMOVE_SLEEP],
         group="more"),
    Case("constructor", "library_load", culprit=r"libcodec\.so", props=["plugins"]),
    Case("relocations", "library_load", culprit=r"libbindings\.so", props=["plugins"],
         group="more"),
]

# The shims see enough of these by themselves.
CASES += [replace(case, name=f"{case.name}+none", scene=case.name, source="none", group="more")
          for case in CASES if case.name in ("signal_asleep", "case_scan", "x_server", "udp",
                                             "fork", "system")]
CASES += [Case("constructor+none", "library_load", culprit=r"libcodec\.so", props=["plugins"],
               scene="constructor", source="none", group="more",
               limit="only a stack shows when dlopen returns")]


# These answers were written down before katra was first tried on their scenes.
CASES += [replace(case, group="unseen") for case in (
    # drivers.c
    Case("fuse", "file_io|blocked", says=[r"scenery\.bgl", r"ntfs-3g|\bFUSE\b"],
         never_advises=[FASTER_DISK], props=["fuse_drive"]),
    Case("rumble", "blocked|file_io", "rumble", says=["rumble", r"/dev/pts/\d"],
         never_says=["the game's log"], never_advises=[FASTER_DISK]),
    Case("ptrace", "stopped", says=["context-server"]),

    # chatter.c
    Case("dbus", "blocked", says=[r"d-?bus|/bus\b"], props=["sockets"]),
    Case("nagle", "blocked", says=[r"\bTCP\b"]),
    Case("self_paste", "sleep|blocked", says=["pipe", "timed? ?out"],
         never_says=["the game's log"], never_advises=[REMOVE_SLEEP]),
    Case("log_flood", "file_io", says=[r"trucks_d3d11\.log"], never_advises=[FASTER_DISK],
         props=["ext4"]),
    Case("many_syncs", "cpu_work", "dxvk-cs"),
    Case("spin_lock", "cpu_work", "loader", may_doubt=True),
    Case("overlay", "cpu_work", says=["gameoverlayrenderer"], advises=["overlay"],
         props=["plugins"]),
)]

# Every scene again, as an ordinary user without the module. Each source is a group.
UNPRIVILEGED = ("perf", "proc")
CASES += [replace(case, name=f"{case.name}+{source}", scene=case.scene or case.name, source=source,
                  certain=False, group=source)
          for source in UNPRIVILEGED for case in CASES if case.source == "module"]


def choose(names: Sequence[str]) -> list[Case]:
    """Each name is a scene's or a group's. None at all gives every scene."""
    for name in names:
        if not any(name in (case.name, case.group) for case in CASES):
            raise ValueError(f"there is no scene or group '{name}'")
    return [case for case in CASES if not names or case.name in names or case.group in names]
