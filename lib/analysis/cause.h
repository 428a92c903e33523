/* SPDX-License-Identifier: MIT */
/*
 * What can make a frame late, and why an answer may be less than certain. A new cause is one row
 * here. It can then be given to a kind of wait (timeline/waits.c), and gets a general sentence
 * unless blame/causes.c has a better one.
 */
#ifndef KATRA_ANALYSIS_CAUSE_H
#define KATRA_ANALYSIS_CAUSE_H

#include <stdbool.h>

/* What to do about a hitch. Both texts are static. */
struct advice {
	const char *player;
	const char *developer;
};

#define NOTHING_FOR_PLAYER \
	"There is nothing to try on your side. Send this report to the developer."
#define NOTHING_FOR_DEVELOPER "There is nothing to change in the game."
#define CPU_WORK_ADVICE \
	"Spread this work over several frames, or move it to a thread that no frame waits for."

/*
 * X(identifier, name for scripts, label for people, advice for a player, and for a developer). This
 * advice holds whatever the evidence; blame/advice.c has what depends on that.
 */
/* clang-format off */
#define CAUSES(X) \
	X(PIPELINE_COMPILE, "pipeline_compile", "pipeline compile", \
	  "Keep the driver's shader cache on, and large enough. Each shader should then stutter only once.", \
	  "Create pipelines while loading, or on a thread that no frame waits for.") \
	X(GPU_ALLOC, "gpu_alloc", "GPU allocation", \
	  "If video memory is full, lower the texture quality.", \
	  "Allocate large blocks ahead of time and reuse them, and spread uploads over several frames.") \
	X(GPU_WAIT, "gpu_wait", "GPU wait", \
	  "Lower the settings that load the GPU.", \
	  "Spread the GPU's work over several frames, and read results back a frame later.") \
	X(CPU_WORK, "cpu_work", "CPU work", \
	  NOTHING_FOR_PLAYER, \
	  CPU_WORK_ADVICE) \
	X(PREEMPTED, "preempted", "preempted", \
	  "Close or renice the competing task, or keep it off the game's CPUs.", \
	  "If the game pins threads to single CPUs, let them move. Otherwise there is nothing to change.") \
	X(PAGE_FAULT, "page_fault", "page fault", \
	  NOTHING_FOR_PLAYER, \
	  "Prefetch the mapping with madvise(MADV_WILLNEED), or touch it from a loader thread.") \
	X(FILE_IO, "file_io", "file I/O", \
	  NOTHING_FOR_PLAYER, \
	  "Read ahead or asynchronously, and hold no lock across I/O.") \
	X(RECLAIM, "reclaim", "memory reclaim", \
	  "Memory ran short. Close other programs, or lower the texture quality.", \
	  "Use less memory, and allocate it while loading.") \
	X(WINESERVER, "wineserver", "wineserver", \
	  "Close other Windows programs that run in the same prefix, such as a launcher.", \
	  "Keep file, registry and handle calls off the threads that a frame waits for.") \
	X(SLEEP, "sleep", "sleep", \
	  "If a frame limiter or an overlay is on, try without it.", \
	  "Remove the sleep, or wait for the event itself instead of a timer.") \
	X(STOPPED, "stopped", "stopped", \
	  "Find what stops the game: a debugger, a CPU limiter, job control or a cgroup freezer.", \
	  NOTHING_FOR_DEVELOPER) \
	X(BLOCKED, "blocked", "blocked", \
	  NOTHING_FOR_PLAYER, \
	  "The trace does not follow this wait. Make the call asynchronous, or move it to a thread that no frame waits for.") \
	X(PACING, "pacing", "pacing", \
	  "The display side held the frame back. Try the game in full screen, or with vsync changed.", \
	  "Try another present mode, or more swapchain images.") \
	X(FOLDER_SCAN, "folder_scan", "folder scan", \
	  "If that folder holds mods or other files that you added, try with fewer.", \
	  "Remember what the folder holds, or scan it on a thread that no frame waits for.") \
	X(SUBPROCESS, "subprocess", "subprocess", \
	  NOTHING_FOR_PLAYER, \
	  "Run the command from a thread that no frame waits for, or use a library in its place.") \
	X(LIBRARY_LOAD, "library_load", "library load", \
	  NOTHING_FOR_PLAYER, \
	  "Load the library at start-up, or on a thread that no frame waits for.") \
	X(DIRTY_PAGES, "dirty_pages", "write throttling", \
	  "Pause whatever writes a lot to the disk, such as a download or a backup, or limit its speed.", \
	  "Write from a thread that no frame waits for: the kernel can hold up even a small write.") \
	X(JOURNAL, "journal", "disk journal", \
	  "Pause other programs that write to the same disk.", \
	  "Create, write, rename and sync files on a thread that no frame waits for.") \
	X(RCU, "rcu", "RCU wait", \
	  NOTHING_FOR_PLAYER, \
	  "The kernel makes this call wait until every CPU has checked in. Move it to a thread that no frame waits for.") \
	X(MMAP_LOCK, "mmap_lock", "memory map lock", \
	  NOTHING_FOR_PLAYER, \
	  "All threads share one lock on the memory map. Map, unmap and protect large ranges in small pieces, or reuse them.") \
	X(CPU_QUOTA, "cpu_quota", "CPU quota", \
	  "Raise or remove the CPU limit (cpu.max, or CPUQuota in systemd) of the container or service that the game runs in.", \
	  NOTHING_FOR_DEVELOPER) \
	X(SPLIT_LOCK, "split_lock", "split lock", \
	  "Turn the kernel's penalty off: sysctl kernel.split_lock_mitigate=0.", \
	  "Align atomic variables, so that none crosses a cache line.") \
	X(GPU_RIVAL, "gpu_rival", "GPU taken", \
	  "Close the program that took the GPU, or turn off its hardware acceleration or its effects.", \
	  NOTHING_FOR_DEVELOPER) \
	X(GPU_MEMORY, "gpu_memory", "video memory", \
	  "Video memory ran short. Lower the texture quality or the resolution, and close other programs that use the GPU.", \
	  "Stay within the heap's budget (VK_EXT_memory_budget): free or shrink resources when it falls.") \
	X(COMPOSITOR, "compositor", "compositor", \
	  "The game had the frame ready. Try full screen, and turn off desktop effects and screen recording.", \
	  NOTHING_FOR_DEVELOPER) \
	X(UNKNOWN, "unknown", "unknown", \
	  "The trace does not show why, so there is nothing to try yet.", \
	  "Keep the default --events, and start every process of the game under katra record.")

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
	X(BUSY_WAIT, "busy_wait", "the thread that it waited for is inferred from who finished just then") \
	X(JUST_WOKEN, "just_woken", "it had set that thread going, and may have been about to wait for it") \
	X(RIVAL_TOO, "rival_too", "another task had the CPU meanwhile") \
	X(NO_COMPETITOR, "no_rival", "no other task was seen on the CPU") \
	X(UNSEEN_COMPETITORS, "unseen_rivals", "other tasks may have had the CPU in between") \
	X(MIXED, "mixed", "other causes grew too") \
	X(QUEUED, "queued", "inferred from work that was still queued") \
	X(NO_SOURCE, "no_source", "page faults or reclaim were not recorded") \
	X(MINOR_FAULTS, "minor_faults", \
	  "the time may have gone into touching new memory; reuse it, or touch it while loading") \
	X(POLLED, "polled", "the threads' states come from looks at /proc, and are estimates") \
	X(UNSEEN_WAIT, "unseen_wait", "the recorder did not get to look at this wait") \
	X(GUESSED_RIVAL, "guessed_rival", "that task is only the one that was busiest meanwhile") \
	X(PRESSURE, "pressure", "inferred from the pressure on memory") \
	X(SIGNALLER, "relayed", "wineserver may have ended the wait for another reason") \
	X(GPU_SHARED, "gpu_shared", "both programs had work on the GPU, and the trace does not show how it was divided") \
	X(GPU_SAMPLED, "gpu_sampled", "inferred from totals that the driver gives now and then") \
	X(SHOWN_ROUGHLY, "shown_roughly", "the display's time is the end of a wait, which can come late") \
	X(NOT_READY, "not_ready", "the frame may have missed the compositor's deadline, or its window been hidden") \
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
struct advice cause_advice(enum cause cause);
/* Both parts in one text, which the caller frees. */
char *advice_text(struct advice advice);
const char *doubt_name(enum doubt doubt);
const char *doubt_text(enum doubt doubt);

#endif
