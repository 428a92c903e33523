/* SPDX-License-Identifier: MIT */
#ifndef KATRA_PRELOAD_SIGNALS_H
#define KATRA_PRELOAD_SIGNALS_H

#include <sys/types.h>

/* Comes before the real call. @pid is as for kill(), and @tid is 0 for a whole process. */
void signal_sending(pid_t pid, pid_t tid, int number);

#endif
