// SPDX-License-Identifier: MIT
#include "analysis/blame/advice.h"

#include <fnmatch.h>
#include <katra/vulkan.h>
#include <string.h>

#include "analysis/blame/bursts.h"
#include "analysis/blame/kernel.h"
#include "analysis/blame/peers.h"
#include "analysis/blame/storage.h"
#include "analysis/wine/server.h"
#include "analysis/wine/reads.h"
#include "util/files.h"

#define ANY_CAUSE CAUSE_COUNT
#define OFF_THE_PATH "a thread that no frame waits for."
#define SEE_MORE \
	"katra needs more from the kernel to see where the time went. katra doctor says what is missing."

enum fact {
	LOST,
	NO_KERNEL,
	OVERLAY,
	COLLECTOR,
	LINKER,
	SPINS,
	POLLS,
	TIMED_OUT,
	WORKER,
	DEADLOCK,
	OVERRAN,
	SIGNALLED,
	MINOR_FAULTS,
	TOUCHED_READ,
	IN_SYSCALL,
	NO_STACK,
	NO_SYMBOLS,
	KERNEL_FILE,
	LOG_FILE,
	INPUT_DEVICE,
	DEVICE,
	NO_DISK,
	DISK,
	ZRAM,
	SWAP,
	WRITES,
	OWN_WRITES,
	NO_RIVAL,
	UNSEEN_RIVAL,
	OWN_RIVAL,
	KERNEL_RIVAL,
	RECORDER_RIVAL,
	OUTSIDE_WAKER,
	FORKS,
	MISSES,
	CGROUP_LIMIT,
	COMPACTS,
	SYNC_REQUEST,
	REFLEX,
};

/* For each reader the first row counts that fits and has a text. After these comes the cause's own.
 */
static const struct rule {
	enum cause cause;
	enum fact fact;
	struct advice advice;
} rules[] = {
	{ CAUSE_UNKNOWN,
	  LOST,
	  { "Events were lost. Record again with a larger --lane-size.",
	    "Ask for a trace without lost events." } },
	{ CAUSE_UNKNOWN,
	  OVERRAN,
	  { "The system woke the game late. Try a power profile that saves less energy.",
	    "The sleep itself is short enough. Only a deadline with some margin would hide this." } },
	{ CAUSE_UNKNOWN,
	  TOUCHED_READ,
	  { "The time may belong to that read. Record with --events +d3d12 to time all of it.",
	    "If the read's buffer is new memory, Wine takes long to check it. Reuse the buffer, or read on " OFF_THE_PATH } },
	{ CAUSE_UNKNOWN,
	  NO_KERNEL,
	  { SEE_MORE,
	    "The time went outside the calls that katra records. KATRA_ZONE can mark the suspects." } },

	{ ANY_CAUSE,
	  OVERLAY,
	  { "Turn the overlay off, and see whether the hitch goes away.", NOTHING_FOR_DEVELOPER } },
	{ ANY_CAUSE,
	  COLLECTOR,
	  { NOTHING_FOR_PLAYER,
	    "Allocate less in each frame, or let the collector work in small steps. Run full collections while loading." } },
	{ ANY_CAUSE,
	  LINKER,
	  { "Start the game with LD_BIND_NOW=1.",
	    "Link with -z now, so that functions are bound at start-up." } },

	{ CAUSE_CPU_WORK,
	  SPINS,
	  { NULL,
	    "Find what this loop waits for. If it blocked on a lock or a semaphore instead, katra could follow it." } },
	{ CAUSE_CPU_WORK,
	  MINOR_FAULTS,
	  { NULL, "Reuse memory instead of allocating it anew, or touch it while loading." } },
	{ CAUSE_CPU_WORK,
	  IN_SYSCALL,
	  { NULL,
	    "The kernel worked on this call's behalf. Ask it for less at a time, or call from " OFF_THE_PATH } },
	{ CAUSE_CPU_WORK,
	  NO_STACK,
	  { NULL,
	    CPU_WORK_ADVICE " The trace has no stack for it; KATRA_ZONE can mark the suspects." } },
	{ CAUSE_CPU_WORK,
	  NO_SYMBOLS,
	  { NULL, CPU_WORK_ADVICE
	    " With the game's debug files, katra report --symbols DIR names the function." } },

	{ CAUSE_PREEMPTED,
	  NO_RIVAL,
	  { "No other task had the CPU. Look for a CPU limit on the game, or on the virtual machine that it runs in.",
	    NOTHING_FOR_DEVELOPER } },
	{ CAUSE_PREEMPTED,
	  UNSEEN_RIVAL,
	  { "Look for other busy programs, as with top, and for a CPU limit on the game." } },
	{ CAUSE_PREEMPTED,
	  OWN_RIVAL,
	  { "If a launch option such as taskset limits the game to a few processor cores, give it more.",
	    "The game's own threads or programs compete. Run no more busy threads than there are CPUs, or lower the priority of background work." } },
	{ CAUSE_PREEMPTED,
	  RECORDER_RIVAL,
	  { "katra's own recorder had the CPU, as can happen when none is free. Record fewer --events.",
	    NOTHING_FOR_DEVELOPER } },
	{ CAUSE_PREEMPTED,
	  KERNEL_RIVAL,
	  { "A thread of the kernel had the CPU. Its name tells for which driver or disk it works; pause what keeps that busy." } },

	{ CAUSE_PAGE_FAULT,
	  SWAP,
	  { "The game's memory had been swapped out. Close other programs, or lower the texture quality.",
	    "Use less memory, or touch rarely used data from a loader thread before a frame needs it." } },
	{ CAUSE_PAGE_FAULT,
	  ZRAM,
	  { "The data was in compressed memory (zram), so no disk was involved. Free some memory." } },
	{ CAUSE_PAGE_FAULT,
	  DISK,
	  { "Put the game on a faster disk, and pause downloads and backups." } },

	{ ANY_CAUSE,
	  INPUT_DEVICE,
	  { "Unplug input devices that you do not use.",
	    "Look for controllers only when udev reports a change, and open and close them on " OFF_THE_PATH } },
	{ CAUSE_FILE_IO,
	  KERNEL_FILE,
	  { NOTHING_FOR_PLAYER,
	    "This file is on no disk: the kernel computes it for each call. Use it less often, or from " OFF_THE_PATH } },
	{ CAUSE_FILE_IO, DEVICE, { NULL, "Use this device from " OFF_THE_PATH } },
	{ CAUSE_FILE_IO,
	  ZRAM,
	  { "The file is in compressed memory (zram), so no disk was involved. Keep it on an ordinary file system." } },
	{ CAUSE_FILE_IO,
	  LOG_FILE,
	  { "Turn logging off, if you or a launcher turned it on.",
	    "Log less during play, or write the log on " OFF_THE_PATH } },
	{ CAUSE_FILE_IO,
	  OUTSIDE_WAKER,
	  { "If the program that ended the wait serves this drive (FUSE, as for NTFS), move the game to a Linux file system." } },
	{ CAUSE_FILE_IO,
	  NO_DISK,
	  { NULL,
	    "No disk was involved: the time went into the calls themselves. Move less data in one frame, or do it on " OFF_THE_PATH } },
	{ CAUSE_FILE_IO, WRITES, { NULL, "Write and sync files on " OFF_THE_PATH } },
	{ CAUSE_FILE_IO,
	  DISK,
	  { "Put the game on a faster disk, and pause downloads and backups." } },
	{ CAUSE_FILE_IO,
	  NO_KERNEL,
	  { "katra needs more from the kernel to see whether a disk was involved. katra doctor says what is missing." } },
	{ CAUSE_DIRTY_PAGES,
	  OWN_WRITES,
	  { "If the game records replays or long logs, turn that off.",
	    "Write less at a time, and from " OFF_THE_PATH } },

	{ CAUSE_RECLAIM,
	  CGROUP_LIMIT,
	  { "The game reached its cgroup's memory limit. Raise or remove that limit." } },
	{ CAUSE_RECLAIM,
	  COMPACTS,
	  { "The kernel was making room for huge pages. Set transparent_hugepage/defrag to defer.",
	    "Allocate large blocks while loading." } },
	{ CAUSE_WINESERVER,
	  SYNC_REQUEST,
	  { "Use a Wine or Proton with ntsync or fsync.",
	    "Use fewer events, mutexes and semaphores in a frame; critical sections and SRW locks need no server." } },
	{ CAUSE_FOLDER_SCAN,
	  MISSES,
	  { NULL,
	    "Spell file names in the case that they have on disk, and remember which files are missing instead of looking again." } },
	{ CAUSE_SUBPROCESS,
	  FORKS,
	  { NULL,
	    "fork() copies the page tables of the whole game. Use posix_spawn(), and wait for the command on " OFF_THE_PATH } },
	{ CAUSE_STOPPED,
	  SIGNALLED,
	  { NOTHING_FOR_PLAYER,
	    "A garbage collector or a profiler stops threads in this way. Shorten the handler, or the work for which it waits." } },
	{ CAUSE_PACING,
	  REFLEX,
	  { "Try with Reflex, the low-latency mode, turned off.", NOTHING_FOR_DEVELOPER } },

	{ CAUSE_SLEEP,
	  POLLS,
	  { NOTHING_FOR_PLAYER,
	    "This looks like a polling loop. Find what it waits for, and keep that off the frame's path." } },
	{ CAUSE_SLEEP,
	  TIMED_OUT,
	  { NOTHING_FOR_PLAYER,
	    "What this call waits for did not come. Check for it without waiting, or shorten the timeout." } },
	{ CAUSE_SLEEP, WORKER, { NOTHING_FOR_PLAYER } },
	{ CAUSE_BLOCKED,
	  DEADLOCK,
	  { NULL,
	    "Each of these threads waits for a lock that another holds. Take the locks in the same order everywhere." } },
	{ CAUSE_BLOCKED,
	  OUTSIDE_WAKER,
	  { "See whether the program that ended the wait is busy, or can be closed.",
	    "Do not wait for another program in a frame. To see what that did, start it under katra record too." } },
	{ CAUSE_BLOCKED, NO_KERNEL, { SEE_MORE } },
};

static uint64_t fact_if(bool condition, enum fact fact)
{
	return condition ? 1ULL << fact : 0;
}

static bool begins(const char *text, const char *start)
{
	return text && !strncmp(text, start, strlen(start));
}

/* Of stdio, the preload times only the calls that write. */
static bool writes(const struct interval *interval)
{
	return interval->owner.kind == KATRA_KIND_FILE_WRITE ||
	       interval->owner.kind == KATRA_KIND_FILE_SYNC ||
	       (interval->owner.kind == KATRA_KIND_SLOW_CALL && interval->owner.role == ROLE_FILE);
}

static uint64_t facts_of_code(const struct finding *finding, const struct hitch *hitch)
{
	const struct code *code = &hitch->code;

	return fact_if(finding->kind == CODE_OVERLAY, OVERLAY) |
	       fact_if(finding->kind == CODE_COLLECTOR, COLLECTOR) |
	       fact_if(finding->kind == CODE_LINKER, LINKER) |
	       fact_if(finding->syscall, IN_SYSCALL) | fact_if(!code->function, NO_STACK) |
	       fact_if(code->function && !code->stack.items[code->lead].function, NO_SYMBOLS);
}

static uint64_t facts_of_storage(const struct timeline *timeline, const struct evidence *evidence)
{
	const struct interval *blamed = evidence_blamed(evidence);
	const struct share *share = &evidence->shares[0];
	const struct note *note = find_dirty_writer(timeline, evidence);
	const struct ktr_thread *writer =
		note ? dictionary_thread(timeline->dictionary, note->value) : NULL;
	const char *file = file_of(timeline, blamed), *disk = text_in(timeline, share->disk);
	bool waited = mostly(share->idle_ns, share->ns);

	return fact_if(file && is_kernels_file(file), KERNEL_FILE) |
	       fact_if(file && !fnmatch("*.log", file, FNM_CASEFOLD) && writes(blamed), LOG_FILE) |
	       fact_if(begins(file, "/dev/input/") || begins(file, "/dev/hidraw"), INPUT_DEVICE) |
	       fact_if(file && is_device_path(file) && !disk, DEVICE) |
	       fact_if(blamed->thread.watched && !waited, NO_DISK) |
	       fact_if(waited && (disk || blamed->wait.io), DISK) |
	       fact_if(begins(disk, "zram"), ZRAM) | fact_if(blamed->fault_on_swap, SWAP) |
	       fact_if(writes(blamed), WRITES) |
	       fact_if(writer && writer->pid == blamed->pid, OWN_WRITES);
}

static uint64_t facts_of_rival(const struct timeline *timeline, const struct evidence *evidence)
{
	uint32_t tid = evidence->shares[0].key;
	const struct ktr_thread *rival = dictionary_thread(timeline->dictionary, tid);

	return fact_if(!tid, timeline->source == SOURCE_MODULE ? NO_RIVAL : UNSEEN_RIVAL) |
	       fact_if(rival && begins(rival->name, "katra") && !(rival->flags & KATRA_TASK_TARGET),
		       RECORDER_RIVAL) |
	       fact_if(rival && rival->flags & KATRA_TASK_KERNEL, KERNEL_RIVAL) |
	       fact_if(rival && rival->flags & KATRA_TASK_TARGET, OWN_RIVAL);
}

static bool in_sync_request(const struct timeline *timeline, const struct path_step *step)
{
	const struct interval *client = step_blamed(step);

	if (client->thread.server && step->blamed)
		client = step->chain[step->blamed - 1];
	return client->call.kind == KATRA_KIND_SYNC_WAIT ||
	       wineserver_synchronises(text_in(timeline, client->owner.key));
}

static uint64_t facts_of_wait(const struct timeline *timeline, const struct evidence *evidence)
{
	const struct interval *blamed = evidence_blamed(evidence);
	const char *site = text_in(timeline, blamed->wait.site);

	return fact_if(evidence->spin, SPINS) | fact_if(evidence->minor_faults, MINOR_FAULTS) |
	       fact_if(timed_out(blamed) && blamed->call.kind != KATRA_KIND_SLEEP &&
			       !waits_for_signal(&blamed->call),
		       TIMED_OUT) |
	       fact_if(evidence->shares[0].longest.blamed && !blamed->thread.runtime &&
			       !blamed->thread.feeds_runtime,
		       WORKER) |
	       fact_if(blamed->waker.deadlock, DEADLOCK) | fact_if(blamed->wait.overran, OVERRAN) |
	       fact_if(blamed->wait.signalled, SIGNALLED) | fact_if(find_fork(evidence), FORKS) |
	       fact_if(find_touched_read(timeline, evidence), TOUCHED_READ) |
	       fact_if(blamed->owner.role == ROLE_SEARCH &&
			       (blamed->owner.kind == KATRA_KIND_PATH_TRANSLATION ||
				find_search(timeline, evidence).misses),
		       MISSES) |
	       fact_if(woken_by_program(timeline, blamed), OUTSIDE_WAKER) |
	       fact_if(site && strstr(site, "over_high"), CGROUP_LIMIT) |
	       fact_if(blamed->owner.kind == KATRA_KIND_COMPACTION, COMPACTS) |
	       fact_if(in_sync_request(timeline, &evidence->shares[0].longest), SYNC_REQUEST) |
	       fact_if(blamed->owner.kind == KATRA_KIND_VK_WAIT &&
			       blamed->owner.variant == KATRA_VK_WAIT_LATENCY,
		       REFLEX);
}

static void fill_in(struct advice *advice, struct advice more)
{
	advice->player = advice->player ?: more.player;
	advice->developer = advice->developer ?: more.developer;
}

struct advice advise(const struct timeline *timeline, const struct evidence *evidence,
		     const struct finding *finding, const struct hitch *hitch)
{
	uint64_t facts = facts_of_code(finding, hitch) |
			 fact_if(hitch->doubts & 1U << DOUBT_NO_KERNEL, NO_KERNEL) |
			 fact_if(hitch->doubts & 1U << DOUBT_LOST, LOST) |
			 fact_if(hitch->doubts & 1U << DOUBT_POLLING, POLLS);
	struct advice advice = { 0 };

	if (evidence && evidence_blamed(evidence)) {
		const struct peer *peer = peer_of(timeline, evidence_blamed(evidence));

		facts |= facts_of_storage(timeline, evidence) | facts_of_rival(timeline, evidence) |
			 facts_of_wait(timeline, evidence);
		if (peer && finding->kind != CODE_OVERLAY && hitch->cause == CAUSE_BLOCKED)
			advice = peer->advice;
	}
	for (const struct rule *rule = rules; rule < rules + ARRAY_SIZE(rules); rule++)
		if ((rule->cause == ANY_CAUSE || rule->cause == hitch->cause) &&
		    facts & fact_if(true, rule->fact))
			fill_in(&advice, rule->advice);
	fill_in(&advice, cause_advice(hitch->cause));
	return advice;
}
