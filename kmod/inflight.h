/* SPDX-License-Identifier: GPL-2.0 */
/* Requests between their submission and their completion, keyed by address. */
#ifndef _KATRA_INFLIGHT_H
#define _KATRA_INFLIGHT_H

#include <linux/types.h>

struct katra_request {
	u64 time;		/* of its submission, on the session's clock */
	u64 detail;		/* a sector, or io_uring's user_data */
	struct katra_disk *disk;
	u32 bytes;
	u32 tid;
	u16 depth;
	u8 op;
	u8 flags;
	bool of_target;
};

enum katra_inflight_result {
	KATRA_INFLIGHT_ADDED,
	KATRA_INFLIGHT_REPLACED,	/* the key was there: that completion was never traced */
	KATRA_INFLIGHT_EVICTED,		/* there was no room, for the new request or an old one */
};

struct katra_inflight;

/* Free it with kvfree(). */
struct katra_inflight *katra_inflight_new(void);

/* Both need interrupts off. Unless it was simply added, *@request becomes the one pushed out. */
enum katra_inflight_result katra_inflight_add(struct katra_inflight *table, const void *key,
					      struct katra_request *request);
bool katra_inflight_take(struct katra_inflight *table, const void *key,
			 struct katra_request *request);

#endif /* _KATRA_INFLIGHT_H */
