// SPDX-License-Identifier: GPL-2.0
/*
 * Who has been filling the page cache with data to write. The kernel throttles every writer alike,
 * so a target's own events cannot tell. The answer is written only when a target was throttled.
 */
#include <linux/pagemap.h>
#include <linux/sizes.h>
#include <linux/slab.h>
#include <trace/events/writeback.h>

#include "event.h"
#include "probes.h"

/* On each CPU, whoever dirties the last page of this many gets a vote. */
#define PAGES_PER_VOTE (SZ_256K / PAGE_SIZE)

/* Another writer's vote takes an eighth of the lead away, so the recent past counts most. */
#define VOTES_MAX 256U
#define DECAY 8

/* A folio can be hundreds of megabytes on arm64, and interrupts are off. */
#define VOTES_AT_ONCE 16

/* The kernel has written back what is older than this. */
#define STALE_AFTER (35 * HZ)

struct writer {
	pid_t tgid;
	u32 tid;	/* of its main thread, as the session's owner may see it */
	u32 votes;
	unsigned long voted;
	char comm[TASK_COMM_LEN];
};

struct katra_dirty {
	raw_spinlock_t lock;	/* nests inside the runqueue locks */
	struct writer leader;
};

static void vote(struct katra_session *session, struct writer *leader)
{
	if (time_after(jiffies, leader->voted + STALE_AFTER))
		leader->votes = 0;
	if (leader->votes && leader->tgid != current->tgid) {
		leader->votes -= DIV_ROUND_UP(leader->votes, DECAY);
		if (leader->votes)
			return;
	}
	leader->tgid = current->tgid;
	leader->tid = katra_visible_tid(session, current->group_leader);
	leader->votes = min(leader->votes + 1, VOTES_MAX);
	leader->voted = jiffies;
	memcpy(leader->comm, current->group_leader->comm, sizeof(leader->comm) - 1);
}

static void probe_dirty(void *data, struct folio *folio, struct address_space *mapping)
{
	struct katra_session *session = data;
	struct katra_dirty *dirty = session->dirty;
	unsigned long flags, pages;
	unsigned int votes;

	if (!in_task() || current->flags & PF_KTHREAD)
		return;
	pages = this_cpu_add_return(session->cpus->dirtied, folio_nr_pages(folio));
	if (pages < PAGES_PER_VOTE)
		return;
	this_cpu_write(session->cpus->dirtied, pages % PAGES_PER_VOTE);
	raw_spin_lock_irqsave(&dirty->lock, flags);
	for (votes = min_t(unsigned long, pages / PAGES_PER_VOTE, VOTES_AT_ONCE); votes; votes--)
		vote(session, &dirty->leader);
	raw_spin_unlock_irqrestore(&dirty->lock, flags);
}

void katra_write_dirty_writer(struct katra_session *session, u32 tid)
{
	struct katra_dirty *dirty = session->dirty;
	struct katra_named_payload named = {};
	struct writer leader;

	if (!dirty)
		return;
	raw_spin_lock(&dirty->lock);
	leader = dirty->leader;
	raw_spin_unlock(&dirty->lock);
	if (!leader.votes || time_after(jiffies, leader.voted + STALE_AFTER))
		return;
	named.value = leader.tid;
	if (leader.tid != KATRA_TID_OTHER && leader.comm[0]) {
		named.key = katra_hash(leader.comm, strlen(leader.comm));
		katra_write_string(session, leader.comm, named.key);
	}
	katra_write(session, KATRA_INSTANT_WORD(DIRTY_WRITER, NAMED, 0, sizeof(named)), tid,
		    &named);
}

static int start_dirty(struct katra_session *session)
{
	struct katra_dirty *dirty = kzalloc(sizeof(*dirty), GFP_KERNEL_ACCOUNT);

	if (!dirty)
		return -ENOMEM;
	raw_spin_lock_init(&dirty->lock);
	session->dirty = dirty;
	return 0;
}

static void stop_dirty(struct katra_session *session)
{
	kfree(session->dirty);
	session->dirty = NULL;
}

KATRA_PROBE(on_dirty, writeback_dirty_folio, probe_dirty);

const struct katra_source katra_dirty_source = {
	.name = "dirty_pages",
	.groups = KATRA_GROUP_BLOCK,
	.probes = { &on_dirty },
	.start = start_dirty,
	.stop = stop_dirty,
};
