/* SPDX-License-Identifier: MIT */
/* For the shims alone: a sandbox may forbid the system calls that libkatra makes now and then. */
#ifndef KATRA_LIBKATRA_MUTE_H
#define KATRA_LIBKATRA_MUTE_H

/*
 * From now on the process never wakes the recorder, which learns that it must not sleep long. An
 * event that would need an ioctl is counted as lost.
 */
__attribute__((visibility("default"))) void katra_go_mute(void);

#endif
