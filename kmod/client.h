/* SPDX-License-Identifier: GPL-2.0 */
/* An open file of /dev/katra. It can own a session, be attached to one, or both. */
#ifndef _KATRA_CLIENT_H
#define _KATRA_CLIENT_H

#include <linux/miscdevice.h>

#include "session.h"

struct katra_client {
	struct pid *process;		/* that opened it */
	struct page *control;
	bool greeted;
	struct katra_session *owned;	/* set once, with release */

	/* Under katra_lock. */
	struct hlist_node by_process;
	struct list_head in_session;
	bool waiting;			/* it has mapped its control page */

	spinlock_t lock;		/* this or katra_lock to read `attached`; both to write */
	struct katra_session *attached;
};

extern struct miscdevice katra_device;

struct katra_client *katra_client_new(void);
void katra_client_free(struct katra_client *client);
int katra_client_attach(struct katra_client *client, struct katra_attach *args);
int katra_client_append(struct katra_client *client, struct katra_record *record, u32 size);

/* With a reference; NULL for none. */
struct katra_session *katra_client_session(struct katra_client *client);

/* These need katra_lock. */
bool katra_client_waiting(struct pid *process);
void katra_clients_recruit(struct katra_session *session);
void katra_clients_update(struct katra_session *session);

/* mmap.c */
int katra_mmap(struct file *file, struct vm_area_struct *vma);

#endif /* _KATRA_CLIENT_H */
