/* SPDX-License-Identifier: MIT */
/* For the shims alone: waking the recorder takes a system call, which a sandbox may forbid. */
#ifndef KATRA_LIBKATRA_MUTE_H
#define KATRA_LIBKATRA_MUTE_H

/* From now on the process never wakes the recorder, which learns that it must not sleep long. */
__attribute__((visibility("default"))) void katra_go_mute(void);

#endif
