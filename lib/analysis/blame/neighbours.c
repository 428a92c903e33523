// SPDX-License-Identifier: MIT
#include "analysis/blame/neighbours.h"

/* The last survey of a frame comes with the first look after its end. */
#define SURVEYED_BY(route) \
	add_capped((route)->end, ((route)->end - (route)->start) / 8 + 5 * NS_PER_MS)

/* A task that ran for less than this cannot have been what the wait was for. */
#define RIVAL_MIN(wait_ns) ((wait_ns) / 8)

struct user {
	uint32_t tid;
	uint64_t sum;
};

#define ANY_CPU UINT32_MAX

/* Of those on @cpu, other than @except. */
static struct user busiest(const struct timeline *timeline, const struct route *route,
			   enum note_kind kind, uint32_t except, uint32_t cpu)
{
	struct user most = { 0 };
	struct map sums = { 0 };

	for_each_note(&timeline->notes, note, kind, route->start, SURVEYED_BY(route)) {
		uint64_t *sum;

		if (note->tid == except || (cpu != ANY_CPU && note->cpu != cpu))
			continue;
		sum = map_get_or_add(&sums, note->tid, sizeof(*sum));
		*sum = add_capped(*sum, note->value);
		if (*sum > most.sum)
			most = (struct user){ note->tid, *sum };
	}
	map_clear(&sums, free);
	return most;
}

void guess_rival(const struct timeline *timeline, struct evidence *evidence)
{
	const struct interval *wait = evidence_blamed(evidence);
	const struct route *route = &evidence->frame->route;
	struct share *share = &evidence->shares[0];
	const uint32_t cpus[] = { wait->competitors.cpu, KTR_NO_CPU, ANY_CPU };
	struct user rival = { 0 };

	if (share->key)
		return;
	for (size_t i = 0; i < ARRAY_SIZE(cpus) && rival.sum <= RIVAL_MIN(share->ns); i++)
		rival = busiest(timeline, route, NOTE_CPU_USER, wait->tid, cpus[i]);
	if (rival.sum <= RIVAL_MIN(share->ns))
		return;
	share->key = rival.tid;
	evidence->rival_guessed = true;
}

bool under_memory_pressure(const struct timeline *timeline, const struct route *route,
			   uint64_t growth_ns)
{
	uint64_t ns = 0;

	for_each_note(&timeline->notes, note, NOTE_MEMORY_PRESSURE, route->start,
		      SURVEYED_BY(route))
		ns = add_capped(ns, note->value);
	return mostly(ns, growth_ns);
}

void say_disk_user(struct sentence *sentence, const struct evidence *evidence)
{
	const struct interval *wait = evidence_blamed(evidence);
	struct user user;

	if (!wait->wait.uninterruptible)
		return;
	user = busiest(sentence->timeline, &evidence->frame->route, NOTE_DISK_USER, wait->pid,
		       ANY_CPU);
	if (user.sum)
		say(sentence, "; meanwhile, %s read or wrote at least %s",
		    task_name(sentence, user.tid).text, format_bytes(user.sum).text);
}
