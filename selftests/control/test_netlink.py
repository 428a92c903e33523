#!/usr/bin/python3
# SPDX-License-Identifier: MIT
"""The netlink family, through the commands and through a client that shares no code with them."""

import errno
import fcntl
import glob
import os
import socket
import struct
from contextlib import contextmanager

import ktest
import live
from live import as_user, katra, until

GET, SNAPSHOT, STOP = 1, 2, 3
ID, UID, RECORDER, TARGET = 2, 3, 4, 13
IOC_HELLO, IOC_CREATE = 0xb9c0, 0xb9c1
ACK, DUMP = 0x4, 0x300
OWNER, STRANGER = 1234, 1235


def attributes(data):
    found = {}
    while data:
        length, kind = struct.unpack_from("HH", data)
        found[kind & 0x3fff] = data[4:length]
        data = data[(length + 3) & ~3:]
    return found


def u32(data):
    return struct.unpack("I", data)[0]


@contextmanager
def acting_as(uid):
    os.seteuid(uid)
    try:
        yield
    finally:
        os.seteuid(0)


class Client:
    def __init__(self, case, uid=0):
        with acting_as(uid):
            self.socket = case.enterContext(socket.socket(socket.AF_NETLINK, socket.SOCK_RAW, 16))
        self.family = 16
        reply, = self.call(3, struct.pack("HH8s", 10, 2, b"katra"))
        self.family = struct.unpack("H", reply[1])[0]

    def call(self, command, body=b"", flags=ACK):
        """Returns the replies, or the errno."""
        self.socket.send(struct.pack("IHHIIBBH", 20 + len(body), self.family, 1 | flags, 1, 0,
                                     command, 1, 0) + body)
        replies = []
        while True:
            data = self.socket.recv(4096)
            while data:
                length, kind = struct.unpack_from("IH", data)
                if kind in (2, 3):
                    return -struct.unpack_from("i", data, 16)[0] or replies
                replies.append(attributes(data[20:length]))
                data = data[length:]

    def on(self, command, session):
        return self.call(command, struct.pack("HHI", 8, ID, session))


@ktest.needs_guest
class Netlink(live.Case):
    def setUp(self):
        super().setUp()
        ktest.set_device_mode(self, 0o666)

    def bare_session(self):
        """One without a recorder."""
        device = self.enterContext(open("/dev/katra", "r+b", buffering=0))
        fcntl.ioctl(device, IOC_HELLO, struct.pack("II40x", 48, 1))
        made = fcntl.ioctl(device, IOC_CREATE, struct.pack("I12xII40x", 64, 4096, 4096))
        return u32(made[24:28])

    def test_another_user_can_neither_see_nor_stop_a_session(self):
        for flags in ([], ["--no-kernel"]):
            job = self.start("--flight", 5, *flags, **as_user(OWNER))
            self.assertEqual([each["id"] for each in live.sessions(**as_user(OWNER))], [job.id])
            self.assertEqual(live.sessions(**as_user(STRANGER)), [])
            for args in (["stop"], ["stop", job.id], ["snapshot", job.id], ["stop", "puppet"]):
                refused = katra(*args, check=False, **as_user(STRANGER))
                self.assertEqual(refused.returncode, 1)
                self.assertIn("you have no session", refused.stderr)
            # The socket's opener counts, though root does the sending.
            stranger = Client(self, STRANGER)
            self.assertEqual(stranger.call(GET, flags=DUMP), [])
            self.assertEqual([stranger.on(command, job.id) for command in (GET, SNAPSHOT, STOP)],
                             [errno.ESRCH] * 3)
            self.assertIn("of your own", katra("stop", check=False).stderr)
            self.assertEqual(self.files(), [])
            os.unlink(katra("snapshot", **as_user(OWNER)).stdout.strip())
            katra("stop", **as_user(OWNER))
            self.assertEqual(job.end(), 0)

    def test_the_family_alone_is_enough(self):
        job = self.start("--flight", 5, **as_user(OWNER))
        for board in glob.glob("/dev/shm/katra-board-*"):
            os.unlink(board)
        pid = job.order().pid
        reply, = Client(self, OWNER).on(GET, job.id)
        self.assertEqual((u32(reply[UID]), u32(reply[RECORDER])), (OWNER, job.pid))
        self.assertEqual(attributes(reply[TARGET]), {1: struct.pack("I", pid), 2: b"puppet\0"})
        session = until(lambda: (each := job.session())["bytes_per_s"] and each)
        self.assertEqual((session["program"]["pid"], session["output"]), (pid, None))
        with job.suspended():
            until(lambda: job.session()["lane_fill"] > 0)
        katra("snapshot", job.id)
        until((self.folder / "fly-001.ktr").exists)
        katra("stop", "puppet")
        self.assertEqual(live.sessions(), [])

    def test_a_dump_of_more_than_one_message(self):
        ids = [self.bare_session() for _ in range(32)]
        self.assertEqual([u32(reply[ID]) for reply in Client(self).call(GET, flags=DUMP)], ids)
        self.assertEqual(sorted(each["id"] for each in live.sessions()), ids)
        self.assertIn("in use", ktest.run("rmmod", "katra", check=False).stderr)

    def test_bad_requests(self):
        client = Client(self)
        self.assertEqual(client.call(STOP), errno.EINVAL)
        self.assertEqual(client.call(STOP, struct.pack("HHI", 8, UID, 1)), errno.EINVAL)
        self.assertIn(client.call(STOP, struct.pack("HH", 4, ID)), (errno.EINVAL, errno.ERANGE))
        self.assertEqual(client.call(STOP, flags=DUMP), errno.EOPNOTSUPP)
        self.assertEqual(client.on(9, 1), errno.EOPNOTSUPP)
        self.assertEqual(client.on(STOP, 0), errno.ESRCH)


if __name__ == "__main__":
    ktest.main()
