// SPDX-License-Identifier: MIT
#include "analysis/blame/causes.h"

#include <inttypes.h>
#include <string.h>

#include "analysis/blame/bursts.h"
#include "analysis/blame/kernel.h"
#include "analysis/blame/peers.h"
#include "analysis/blame/storage.h"
#include "analysis/code/finding.h"
#include "analysis/wine/blame.h"
#include "analysis/wine/reads.h"

/* Further competitors are named, up to this many in all, if they took this much of the first's. */
#define COMPETITORS_NAMED 3
#define WORTH_NAMING(first_ns) ((first_ns) / 3)

static uint64_t by_place(const struct interval *interval)
{
	return interval->zone ^ interval->call.kind ^ (uint64_t)interval->call.variant << 8;
}

static uint64_t by_wait(const struct interval *interval)
{
	/* Without the module, a wait's syscall is known only if its frame was overdue. */
	uint64_t syscall = interval->call.role ? 0 : interval->wait.syscall;

	return by_place(interval) ^ interval->call.key ^ interval->peer ^ syscall << 16 ^
	       (uint64_t)interval->waker.tid << 32;
}

static uint64_t by_call(const struct interval *interval)
{
	return interval->owner.kind ^ (is_opengl(&interval->owner) ? interval->owner.key : 0);
}

static uint64_t by_argument(const struct interval *interval)
{
	return interval->owner.key ^ interval->owner.value;
}

static uint64_t by_file(const struct interval *interval)
{
	return by_argument(interval) ^ interval->peer;
}

static uint64_t by_command(const struct interval *interval)
{
	return interval->owner.key ^ interval->owner.variant;
}

static uint64_t by_mapping(const struct interval *interval)
{
	return interval->fault_file;
}

/* OpenGL numbers its shaders and programs alike, so the call tells which this is. */
static const char *gl_object_of(const char *call)
{
	static const char *const marks[] = { "Program", "Draw", "Dispatch", "Uniform", "Attrib" };

	for (size_t i = 0; i < ARRAY_SIZE(marks); i++)
		if (strstr(call, marks[i]))
			return "shader program";
	return "shader";
}

static void say_gl_compile(struct sentence *sentence, const struct evidence *evidence)
{
	const struct interval *interval = evidence_blamed(evidence);
	const char *call = scope_name(sentence->timeline->dictionary, &interval->owner);

	say(sentence, "%s", strstr(call, "Program") ? "linked" : "compiled");
	if (interval->owner.value)
		say(sentence, " %s %" PRIu64, gl_object_of(call), (uint64_t)interval->owner.value);
	else
		say(sentence, " a %s", gl_object_of(call));
	say_owner(sentence, interval);
}

static void say_pipeline(struct sentence *sentence, const struct evidence *evidence)
{
	const struct timeline *timeline = sentence->timeline;
	const struct interval *interval = evidence_blamed(evidence);
	uint64_t key = pipelines_name(&timeline->pipelines, interval);
	const char *name = key ? dictionary_text(timeline->dictionary, key) : NULL;
	char *pipeline = name ? xasprintf("pipeline \"%.*s\"", TEXT_MAX / 2, name) :
				xasprintf("pipeline %016" PRIx64, interval->owner.key);
	bool known = name || interval->owner.key;

	say(sentence, "compiled %s", known ? pipeline : "a pipeline");
	say_owner(sentence, interval);
	if (known)
		blame(sentence, pipeline);
	free(pipeline);
}

static void say_compile(struct sentence *sentence, const struct evidence *evidence)
{
	if (is_opengl(&evidence_blamed(evidence)->owner))
		say_gl_compile(sentence, evidence);
	else
		say_pipeline(sentence, evidence);
}

static void say_allocation(struct sentence *sentence, const struct evidence *evidence)
{
	const struct interval *interval = evidence_blamed(evidence);
	uint64_t bytes = is_opengl(&interval->owner) ? interval->owner.value : interval->owner.key;

	say(sentence, "was held up");
	say_owner(sentence, interval);
	if (bytes && interval->owner.kind != KATRA_KIND_D3D12)
		say(sentence, " of %s", format_bytes(bytes).text);
}

static void say_waker(struct sentence *sentence, const struct interval *interval, const char *verb)
{
	if (interval->waker.kind != WAKER_TASK)
		return;
	blame(sentence, task_name(sentence, interval->waker.tid).text);
	say(sentence, " until %s %s it", sentence->culprit, verb);
}

static void say_gpu_or_display(struct sentence *sentence, const struct evidence *evidence)
{
	const struct interval *interval = evidence_blamed(evidence);
	const struct interval *end = step_end(&evidence->shares[0].longest);

	say(sentence, "waited for the %s", evidence->cause == CAUSE_PACING ? "display" : "GPU");
	say_owner(sentence, interval);
	if (end != interval)
		say(sentence, ", served by %s", helper_name(sentence, end->tid).text);
	else if (evidence->cause == CAUSE_PACING && !say_peer(sentence, interval, ", held up by"))
		say_waker(sentence, interval, "woke");
}

static void say_kernel_time(struct sentence *sentence, const struct finding *finding)
{
	if (sentence->timeline->source != SOURCE_MODULE) {
		say(sentence, ", probably mostly in the kernel, where perf events take no samples");
		return;
	}
	if (!finding->syscall) {
		say(sentence, ", mostly in the kernel's handling of page faults or interrupts");
		return;
	}
	say(sentence, ", mostly in the kernel's %s", finding->syscall);
	if (!sentence->culprit[0])
		blame(sentence, finding->syscall);
}

static void say_work(struct sentence *sentence, const struct evidence *evidence)
{
	const struct interval *interval = evidence_blamed(evidence);

	if (evidence->spin) {
		say(sentence, "waited");
		say_call(sentence, evidence->spin);
		say_wait_place(sentence, evidence->spin);
		say(sentence, ", for something that the trace does not show");
		return;
	}
	/* Long work inside a call that waits is a signal handler's. */
	if (interval->call.role && interval->call.kind != KATRA_KIND_SYNC_WAIT &&
	    interval->call.kind != KATRA_KIND_SLEEP &&
	    (!interval->peer || interval->purpose == KATRA_CALLS_DEVICE))
		blame(sentence, scope_name(sentence->timeline->dictionary, &interval->call));
	else if (text_of(sentence, interval->zone))
		blame(sentence, text_of(sentence, interval->zone));
	if (!say_running(sentence, evidence)) {
		say(sentence, "%s",
		    evidence->cause == CAUSE_CPU_WORK ? "ran on the CPU" : "ran or waited");
		say_call(sentence, interval);
	}
	if (sentence->finding->in_kernel)
		say_kernel_time(sentence, sentence->finding);
	if (interval->purpose == KATRA_CALLS_DEVICE)
		say_peer(sentence, interval, " on");
	say_touched_read(sentence, evidence);
	if (evidence->finisher)
		say(sentence, ", until just after %s finished",
		    task_name(sentence, evidence->finisher).text);
	else if (evidence->busier)
		say(sentence, ", while %s was busier than usual too",
		    task_name(sentence, evidence->busier).text);
}

static uint32_t doubt_work(const struct evidence *evidence)
{
	return doubt_if(evidence->spin || evidence->finisher || evidence->busier, DOUBT_SPINNING);
}

static void say_unknown(struct sentence *sentence, const struct evidence *evidence)
{
	const struct interval *interval = evidence_blamed(evidence);
	const char *library = find_library(sentence->timeline, evidence);

	if (interval->wait.overran) {
		say(sentence, "slept for longer than it had asked");
		say_call(sentence, interval);
		return;
	}
	say_work(sentence, evidence);
	if (library)
		say(sentence, ", after it began to load %s", library);
}

static void say_competitors(struct sentence *sentence, const struct evidence *evidence)
{
	const struct share *shares = evidence->shares;

	if (!shares[0].key) {
		say(sentence, "was ready to run but got no CPU%s",
		    sentence->timeline->source == SOURCE_MODULE ? ", as under a CPU quota" : "");
		return;
	}
	blame(sentence, task_name(sentence, shares[0].key).text);
	say(sentence, "was kept off the CPU%s by %s", evidence->rival_guessed ? ", probably" : "",
	    sentence->culprit);
	for (size_t i = 1; i < MIN(evidence->count, COMPETITORS_NAMED); i++)
		if (shares[i].key && shares[i].ns >= WORTH_NAMING(shares[0].ns))
			say(sentence, " and %s", task_name(sentence, shares[i].key).text);
}

static uint32_t doubt_competitors(const struct evidence *evidence)
{
	const struct share *share = &evidence->shares[0];

	if (evidence->throttled)
		return doubt_if(share->key, DOUBT_RIVAL_TOO);
	return doubt_if(!share->key, DOUBT_NO_COMPETITOR) |
	       doubt_if(evidence->rival_guessed, DOUBT_GUESSED_RIVAL) |
	       doubt_if(evidence_blamed(evidence)->competitors.just_woken, DOUBT_JUST_WOKEN) |
	       doubt_if(evidence->spin, DOUBT_SPINNING) |
	       doubt_if(mostly(share->unsure_ns, share->ns), DOUBT_UNSEEN_COMPETITORS);
}

static void say_reclaim(struct sentence *sentence, const struct evidence *evidence)
{
	if (evidence->pressed) {
		say(sentence, "was held up");
		say_call(sentence, evidence_blamed(evidence));
		say(sentence, " while the kernel was short of memory");
		return;
	}
	say(sentence, "had to %s memory before it could allocate",
	    evidence_blamed(evidence)->owner.kind == KATRA_KIND_COMPACTION ? "compact" : "reclaim");
}

/* The frame limiter's sleep is in the same call as a stray one, but did not make the frame late. */
static void say_sleep(struct sentence *sentence, const struct evidence *evidence)
{
	const struct interval *interval = evidence_blamed(evidence);
	const struct share *share = &evidence->shares[0];
	uint64_t longest = share->longest.end - share->longest.start;
	bool waited = interval->call.kind != KATRA_KIND_SLEEP &&
		      !waits_for_signal(&interval->call) &&
		      (timed_out(step_end(&share->longest)) || timed_out(interval));

	say(sentence, "%s", waited ? "timed out" : "slept");
	if (share->count > 1 && mostly(longest, share->ns) &&
	    share->ns - longest <= LIMITER_MAX(evidence->frame->frame.normal_ns))
		sentence->ns = longest;
	else if (share->count > 1)
		say(sentence, " %" PRIu64 " times", share->count);
	say_call(sentence, interval);
	/* An event loop that idles on a socket has asked its other end for nothing. */
	if (say_peer(sentence, interval, waited ? ", with nothing from" : ", waiting for"))
		blame(sentence, "");
}

static uint32_t doubt_sleep(const struct evidence *evidence)
{
	const struct interval *wait = evidence_blamed(evidence);
	const struct share *share = &evidence->shares[0];

	if (wait->call.kind == KATRA_KIND_SLEEP)
		return 0;
	if (!wait->wait.timed_out)
		return doubt_if(timed_out(step_end(&share->longest)), DOUBT_TIMEOUT);
	return doubt_if(wait->wait.retried || share->count > 1, DOUBT_POLLING) |
	       doubt_if(!wait->waker.interval && wait->waker.traits.server, DOUBT_OUTSIDE);
}

static void say_stop(struct sentence *sentence, const struct evidence *evidence)
{
	const struct interval *interval = evidence_blamed(evidence);

	if (interval->wait.signalled) {
		blame(sentence, task_name(sentence, interval->waker.tid).text);
		say(sentence, "was held by a signal from %s", sentence->culprit);
		return;
	}
	say(sentence, "was %s", interval->wait.stopped ? "stopped" : "frozen");
	say_waker(sentence, interval, "resumed");
}

static void say_blocked(struct sentence *sentence, const struct evidence *evidence)
{
	const struct interval *interval = evidence_blamed(evidence);
	const struct peer *peer = peer_of(sentence->timeline, interval);

	if (peer) {
		say(sentence, "waited");
		say_call(sentence, interval);
		say_peer(sentence, interval, " for");
		if (peer->vague)
			say_waker(sentence, interval, "woke");
		if (!peer->words)
			blame(sentence, text_of(sentence, interval->peer));
		return;
	}
	say(sentence, "was blocked");
	say_call(sentence, interval);
	say_waker(sentence, interval, "woke");
	if (interval->waker.deadlock)
		say(sentence, " that %s holds, in a deadlock",
		    task_name(sentence, interval->waker.tid).text);
	if (text_of(sentence, interval->wait.site))
		say(sentence, ", at the kernel's %s", text_of(sentence, interval->wait.site));
}

static uint32_t doubt_waker(const struct evidence *evidence)
{
	const struct waker *waker = &step_end(&evidence->shares[0].longest)->waker;

	if (waker->deadlock || evidence->known_peer)
		return 0;
	return 1U << (waker->kind == WAKER_TASK ? DOUBT_OUTSIDE : DOUBT_NO_WAKER);
}

const struct cause_rule *cause_rule(enum cause cause)
{
	static const struct cause_rule general = { by_wait, false, say_blocked };
	static const struct cause_rule rules[CAUSE_COUNT] = {
		[CAUSE_PIPELINE_COMPILE] = { by_argument, true, say_compile, .noun = "compile" },
		[CAUSE_GPU_ALLOC] = { by_call, false, say_allocation },
		[CAUSE_GPU_WAIT] = { by_call, false, say_gpu_or_display },
		[CAUSE_CPU_WORK] = { by_place, false, say_work, doubt_work, .names_code = true },
		[CAUSE_PREEMPTED] = { NULL, true, say_competitors, doubt_competitors,
				      .from_outside = true },
		[CAUSE_PAGE_FAULT] = { by_mapping, true, say_fault, doubt_disk, "file" },
		[CAUSE_FILE_IO] = { by_file, true, say_file, doubt_disk, "file" },
		[CAUSE_RECLAIM] = { NULL, false, say_reclaim },
		[CAUSE_WINESERVER] = { NULL, false, say_wineserver },
		[CAUSE_SLEEP] = { by_wait, false, say_sleep, doubt_sleep },
		[CAUSE_STOPPED] = { NULL, false, say_stop, .from_outside = true },
		[CAUSE_BLOCKED] = { by_wait, false, say_blocked, doubt_waker },
		[CAUSE_PACING] = { by_call, false, say_gpu_or_display, doubt_waker },
		[CAUSE_FOLDER_SCAN] = { NULL, false, say_search },
		[CAUSE_SUBPROCESS] = { by_command, true, say_subprocess },
		[CAUSE_LIBRARY_LOAD] = { NULL, true, say_library_load, .names_code = true },
		[CAUSE_DIRTY_PAGES] = { NULL, false, say_dirty_pages, .says_origin = true },
		[CAUSE_JOURNAL] = { NULL, false, say_journal },
		[CAUSE_RCU] = { NULL, false, say_rcu },
		[CAUSE_MMAP_LOCK] = { NULL, false, say_mmap_lock, .says_origin = true },
		[CAUSE_CPU_QUOTA] = { NULL, true, say_quota, .from_outside = true },
		[CAUSE_SPLIT_LOCK] = { NULL, false, say_split_lock },
		[CAUSE_UNKNOWN] = { by_place, false, say_unknown, .names_code = true },
	};

	return rules[cause].say ? &rules[cause] : &general;
}
