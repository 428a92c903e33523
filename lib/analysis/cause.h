/* SPDX-License-Identifier: MIT */
/*
 * What can make a frame late, and why an answer may be less than certain. A new cause is one row
 * here. It can then be given to a kind of wait (timeline/waits.c), and gets a general sentence
 * unless blame/causes.c has a better one.
 */
#ifndef KATRA_ANALYSIS_CAUSE_H
#define KATRA_ANALYSIS_CAUSE_H

#include <stdbool.h>

#define CPU_WORK_ADVICE \
	"Spread this work over several frames, or move it to a thread that no frame waits for."

/* X(identifier, name for scripts, label for people, advice) */
/* clang-format off */
#define CAUSES(X) \
	X(PIPELINE_COMPILE, "pipeline_compile", "pipeline compile", \
	  "Create pipelines while loading, or on a thread that no frame waits for. Keep the driver's shader cache on, and large enough.") \
	X(GPU_ALLOC, "gpu_alloc", "GPU allocation", \
	  "Allocate large blocks ahead of time and reuse them. If video memory is full, lower the texture quality.") \
	X(GPU_WAIT, "gpu_wait", "GPU wait", \
	  "Spread the GPU's work over several frames, and read results back a frame later. Lower the settings that load the GPU.") \
	X(CPU_WORK, "cpu_work", "CPU work", \
	  CPU_WORK_ADVICE) \
	X(PREEMPTED, "preempted", "preempted", \
	  "Close or renice the competing task, or keep it off the game's CPUs. Check the game's affinity and its number of busy threads.") \
	X(PAGE_FAULT, "page_fault", "page fault", \
	  "Prefetch the mapping with madvise(MADV_WILLNEED) or touch it from a loader thread. Use a faster disk; if it was swap, free some memory.") \
	X(FILE_IO, "file_io", "file I/O", \
	  "Read ahead or asynchronously, and hold no lock across I/O. Use a faster disk, and pause downloads and backups.") \
	X(RECLAIM, "reclaim", "memory reclaim", \
	  "Memory ran short. Close other programs, raise the cgroup's limit, or allocate less during play.") \
	X(WINESERVER, "wineserver", "wineserver", \
	  "Use a Wine with ntsync or fsync, and keep file, registry and handle calls off the threads that a frame waits for.") \
	X(SLEEP, "sleep", "sleep", \
	  "Remove the sleep, or wait for the event itself instead of a timer. Check frame limiters and overlays.") \
	X(STOPPED, "stopped", "stopped", \
	  "Find what stops the process: a debugger, a CPU limiter, job control or a cgroup freezer.") \
	X(BLOCKED, "blocked", "blocked", \
	  "The trace does not follow this wait. If it was for a thread, record with the kernel module. If it was for another program, make the call asynchronous, or start that program under katra record too.") \
	X(PACING, "pacing", "pacing", \
	  "The display side held the frame back. Try another present mode or more swapchain images, and look at the compositor.") \
	X(UNKNOWN, "unknown", "unknown", \
	  "The trace does not show why. Keep the default --events, and start every process of the game under katra record.")

/* X(identifier, name for scripts, text for people) */
#define DOUBTS(X) \
	X(NO_KERNEL, "no_kernel", "without scheduler events, running and waiting look alike") \
	X(LOST, "lost_events", "events were lost during this frame") \
	X(GAP, "gap", "part of the critical path is unknown") \
	X(OUTSIDE, "outside", "the chain has a task that was not recorded") \
	X(NO_WAKER, "no_waker", "the trace does not show what the wait was for") \
	X(NO_COMPLETION, "no_completion", "no disk request's completion made the wakeup") \
	X(TIMEOUT, "timeout", "an interrupt ended the wait, most likely its timeout") \
	X(POLLING, "polling", "it slept more than once: it may have polled for another thread") \
	X(SPINNING, "spinning", "it may have spun while it waited for another thread") \
	X(NO_COMPETITOR, "no_rival", "no other task was seen on the CPU") \
	X(UNSEEN_COMPETITORS, "unseen_rivals", "other tasks may have had the CPU in between") \
	X(MIXED, "mixed", "other causes grew too") \
	X(QUEUED, "queued", "inferred from work that was still queued") \
	X(NO_SOURCE, "no_source", "page faults or reclaim were not recorded") \
	X(MINOR_FAULTS, "minor_faults", \
	  "the time may have gone into touching new memory; reuse it, or touch it while loading") \
	X(SIGNALLER, "relayed", "wineserver may have ended the wait for another reason") \
	X(UNFINISHED, "unfinished", \
	  "the frame never ended, so the chain goes to whoever held a mutex when the wait for it began")

#define CAUSE_ENUMERATOR(id, ...) CAUSE_##id,
#define DOUBT_ENUMERATOR(id, ...) DOUBT_##id,

/* The end of a wait chain. */
enum cause { CAUSES(CAUSE_ENUMERATOR) CAUSE_COUNT };

/* Each is the number of a bit in hitch.doubts. */
enum doubt { DOUBTS(DOUBT_ENUMERATOR) DOUBT_COUNT };
/* clang-format on */

static inline unsigned int doubt_if(bool condition, enum doubt doubt)
{
	return condition ? 1U << doubt : 0;
}

const char *cause_name(enum cause cause);
const char *cause_label(enum cause cause);
const char *cause_advice(enum cause cause);
/* The same, unless the doubts show that something else would help. */
const char *advice_for(enum cause cause, unsigned int doubts_had);
const char *doubt_name(enum doubt doubt);
const char *doubt_text(enum doubt doubt);

#endif
