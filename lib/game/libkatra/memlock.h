/* SPDX-License-Identifier: MIT */
/* For the shims alone: keeps the ring from counting against a program's RLIMIT_MEMLOCK. */
#ifndef KATRA_LIBKATRA_MEMLOCK_H
#define KATRA_LIBKATRA_MEMLOCK_H

/* Does what @real, which is mlockall(), would do in a process without a ring. */
__attribute__((visibility("default"))) int katra_mlockall(int (*real)(int flags), int flags);

#endif
