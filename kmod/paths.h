/* SPDX-License-Identifier: GPL-2.0 */
/* Sends the paths of files that probes come across. */
#ifndef _KATRA_PATHS_H
#define _KATRA_PATHS_H

#include <linux/path.h>

struct katra_session;

struct katra_paths *katra_paths_new(struct katra_session *session);

/* Once no probe uses it any more. Sends what is still due. */
void katra_paths_free(struct katra_paths *paths);

/*
 * In a task, with interrupts off, and not under PREEMPT_RT. Returns a key for the file, whose text
 * follows shortly: its path as the task sees it.
 */
u64 katra_path_key(struct katra_paths *paths, const struct path *file);

#endif /* _KATRA_PATHS_H */
