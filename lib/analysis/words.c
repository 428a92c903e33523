// SPDX-License-Identifier: MIT
/* What the analysis calls things, for scripts and for people. */
#include "analysis/analysis.h"

static const struct {
	const char *name, *label, *advice;
} causes[CAUSE_COUNT] = {
	[CAUSE_PIPELINE_COMPILE] = { "pipeline_compile", "pipeline compile",
				     "Create pipelines while loading, or on a thread that no frame waits for. Keep the driver's shader cache on, and large enough." },
	[CAUSE_GPU_ALLOC] = { "gpu_alloc", "GPU allocation",
			      "Allocate large blocks ahead of time and reuse them. If video memory is full, lower the texture quality." },
	[CAUSE_GPU_WAIT] = { "gpu_wait", "GPU wait",
			     "Spread the GPU's work over several frames, and read results back a frame later. Lower the settings that load the GPU." },
	[CAUSE_CPU_WORK] = { "cpu_work", "CPU work",
			     "Spread this work over several frames, or move it to a thread that no frame waits for. Zones or a sampling profiler show which code it is." },
	[CAUSE_PREEMPTED] = { "preempted", "preempted",
			      "Close or renice the competing task, or keep it off the game's CPUs. Check the game's affinity and its number of busy threads." },
	[CAUSE_PAGE_FAULT] = { "page_fault", "page fault",
			       "Prefetch the mapping with madvise(MADV_WILLNEED) or touch it from a loader thread. Use a faster disk; if it was swap, free some memory." },
	[CAUSE_FILE_IO] = { "file_io", "file I/O",
			    "Read ahead or asynchronously, and hold no lock across I/O. Use a faster disk, and pause downloads and backups." },
	[CAUSE_RECLAIM] = { "reclaim", "memory reclaim",
			    "Memory ran short. Close other programs, raise the cgroup's limit, or allocate less during play." },
	[CAUSE_WINESERVER] = { "wineserver", "wineserver",
			       "Use a Wine with ntsync or fsync, and keep file, registry and handle calls off the threads that a frame waits for." },
	[CAUSE_SLEEP] = { "sleep", "sleep",
			  "Remove the sleep, or wait for the event itself instead of a timer. Check frame limiters and overlays." },
	[CAUSE_STOPPED] = { "stopped", "stopped",
			    "Find what stops the process: a debugger, a CPU limiter, job control or a cgroup freezer." },
	[CAUSE_BLOCKED] = { "blocked", "blocked",
			    "The trace does not follow this wait. If it was for a thread, record with the kernel module. If it was for another program, make the call asynchronous, or start that program under katra record too." },
	[CAUSE_PACING] = { "pacing", "pacing",
			   "The display side held the frame back. Try another present mode or more swapchain images, and look at the compositor." },
	[CAUSE_UNKNOWN] = { "unknown", "unknown",
			    "The trace does not show why. Record with the kernel module loaded, and with a larger --lane-size if events were lost." },
};

static const struct {
	const char *name, *text;
} doubts[DOUBT_COUNT] = {
	[DOUBT_NO_KERNEL] = { "no_kernel",
			      "without scheduler events, running and waiting look alike" },
	[DOUBT_LOST] = { "lost_events", "events were lost during this frame" },
	[DOUBT_GAP] = { "gap", "part of the critical path is unknown" },
	[DOUBT_OUTSIDE] = { "outside", "the chain has a task that was not recorded" },
	[DOUBT_NO_WAKER] = { "no_waker", "the trace does not show what the wait was for" },
	[DOUBT_NO_COMPLETION] = { "no_completion", "no disk request's completion made the wakeup" },
	[DOUBT_TIMEOUT] = { "timeout", "an interrupt ended the wait, most likely its timeout" },
	[DOUBT_POLLING] = { "polling",
			    "it slept more than once: it may have polled for another thread" },
	[DOUBT_SPINNING] = { "spinning", "it may have spun while it waited for another thread" },
	[DOUBT_NO_RIVAL] = { "no_rival", "no other task was seen on the CPU" },
	[DOUBT_UNSEEN_RIVALS] = { "unseen_rivals", "other tasks may have had the CPU in between" },
	[DOUBT_MIXED] = { "mixed", "other causes grew too" },
	[DOUBT_QUEUED] = { "queued", "inferred from work that was still queued" },
	[DOUBT_NO_SOURCE] = { "no_source", "page faults or reclaim were not recorded" },
	[DOUBT_MINOR_FAULTS] = { "minor_faults",
				 "the time may have gone into touching new memory; reuse it, or touch it while loading" },
	[DOUBT_RELAYED] = { "relayed", "wineserver may have ended the wait for another reason" },
};

const char *cause_name(enum cause cause)
{
	return causes[cause].name;
}

const char *cause_label(enum cause cause)
{
	return causes[cause].label;
}

const char *cause_advice(enum cause cause)
{
	return causes[cause].advice;
}

const char *doubt_name(enum doubt doubt)
{
	return doubts[doubt].name;
}

const char *doubt_text(enum doubt doubt)
{
	return doubts[doubt].text;
}

#define DEFINE_WORDS(function, type, ...)                           \
	const char *function(type index)                            \
	{                                                           \
		static const char *const words[] = { __VA_ARGS__ }; \
                                                                    \
		return words[MIN(index, ARRAY_SIZE(words) - 1)];    \
	}

DEFINE_WORDS(certainty_name, enum certainty, "uncertain", "probable", "certain")
DEFINE_WORDS(thread_state_name, enum thread_state, "unknown", "running", "runnable", "blocked")
DEFINE_WORDS(bound_name, enum bound, "unknown", "cpu", "gpu", "paced", "waiting")
DEFINE_WORDS(cache_layer_name, unsigned int, "unnamed", "DXIL", "IR", "SPIR-V", "pipeline", "other")
DEFINE_WORDS(decompress_format_name, unsigned int, "gdeflate", "gzip", "zlib", "deflate", "other")
DEFINE_WORDS(present_mode_name, unsigned int, "vsync", "immediate", "mailbox", "other")
