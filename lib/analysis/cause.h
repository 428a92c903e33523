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
 * X(identifier, name for scripts, label for developers, title for players, what that means, advice
 * for a player, and for a developer). This advice holds whatever the evidence; blame/advice.c has
 * what depends on that.
 */
/* clang-format off */
#define CAUSES(X) \
	X(PIPELINE_COMPILE, "pipeline_compile", "pipeline compile", \
	  "Compiling shaders", \
	  "The game needed a new visual effect, and waited while the graphics driver built it.", \
	  "Keep the driver's shader cache on, and large enough. Each shader should then stutter only once.", \
	  "Create pipelines while loading, or on a thread that no frame waits for.") \
	X(GPU_ALLOC, "gpu_alloc", "GPU allocation", \
	  "Setting up video memory", \
	  "The game waited for the graphics driver to hand out or take back memory.", \
	  "If video memory is full, lower the texture quality.", \
	  "Allocate large blocks ahead of time and reuse them, and spread uploads over several frames.") \
	X(GPU_WAIT, "gpu_wait", "GPU wait", \
	  "Waiting for the graphics card", \
	  "The graphics card took longer than usual over the game's work.", \
	  "Lower the settings that load the GPU.", \
	  "Spread the GPU's work over several frames, and read results back a frame later.") \
	X(CPU_WORK, "cpu_work", "CPU work", \
	  "The game had extra work", \
	  "The game's own code had more to compute than fits into one frame.", \
	  NOTHING_FOR_PLAYER, \
	  CPU_WORK_ADVICE) \
	X(PREEMPTED, "preempted", "preempted", \
	  "The processor was taken", \
	  "The game was ready to go on, but the system was running something else.", \
	  "Close or renice the competing task, or keep it off the game's CPUs.", \
	  "If the game pins threads to single CPUs, let them move. Otherwise there is nothing to change.") \
	X(PAGE_FAULT, "page_fault", "page fault", \
	  "Data was not in memory yet", \
	  "The game used data that was not in memory, and stood still until the system had fetched it.", \
	  NOTHING_FOR_PLAYER, \
	  "Prefetch the mapping with madvise(MADV_WILLNEED), or touch it from a loader thread.") \
	X(FILE_IO, "file_io", "file I/O", \
	  "Reading or writing a file", \
	  "The game stood still until it was done with a file.", \
	  NOTHING_FOR_PLAYER, \
	  "Read ahead or asynchronously, and hold no lock across I/O.") \
	X(RECLAIM, "reclaim", "memory reclaim", \
	  "Memory ran short", \
	  "The system had to make room in memory before the game could have more.", \
	  "Memory ran short. Close other programs, or lower the texture quality.", \
	  "Use less memory, and allocate it while loading.") \
	X(WINESERVER, "wineserver", "wineserver", \
	  "Waiting for Wine", \
	  "The game waited for wineserver, the part of Wine and Proton that stands in for Windows.", \
	  "Close other Windows programs that run in the same prefix, such as a launcher.", \
	  "Keep file, registry and handle calls off the threads that a frame waits for.") \
	X(SLEEP, "sleep", "sleep", \
	  "The game paused itself", \
	  "The game, or something loaded into it, chose to wait for a while.", \
	  "If a frame limiter or an overlay is on, try without it.", \
	  "Remove the sleep, or wait for the event itself instead of a timer.") \
	X(STOPPED, "stopped", "stopped", \
	  "The game was put on hold", \
	  "Something stopped the game, or a part of it, and later let it go on.", \
	  "Find what stops the game: a debugger, a CPU limiter, job control or a cgroup freezer.", \
	  NOTHING_FOR_DEVELOPER) \
	X(BLOCKED, "blocked", "blocked", \
	  "Waiting for something else", \
	  "The game waited for an answer, as from another program, a device or the network.", \
	  NOTHING_FOR_PLAYER, \
	  "The trace does not follow this wait. Make the call asynchronous, or move it to a thread that no frame waits for.") \
	X(PACING, "pacing", "pacing", \
	  "Waiting for the display", \
	  "The game had to wait for its turn to draw or show a picture.", \
	  "The display side held the frame back. Try the game in full screen, or with vsync changed.", \
	  "Try another present mode, or more swapchain images.") \
	X(FOLDER_SCAN, "folder_scan", "folder scan", \
	  "Searching for files", \
	  "The game went through a folder, or looked for many files that are not there.", \
	  "If that folder holds mods or other files that you added, try with fewer.", \
	  "Remember what the folder holds, or scan it on a thread that no frame waits for.") \
	X(SUBPROCESS, "subprocess", "subprocess", \
	  "Running another program", \
	  "The game started another program, and stood still meanwhile.", \
	  NOTHING_FOR_PLAYER, \
	  "Run the command from a thread that no frame waits for, or use a library in its place.") \
	X(LIBRARY_LOAD, "library_load", "library load", \
	  "Loading more code", \
	  "The game loaded a library, which is a file with more of its code.", \
	  NOTHING_FOR_PLAYER, \
	  "Load the library at start-up, or on a thread that no frame waits for.") \
	X(DIRTY_PAGES, "dirty_pages", "write throttling", \
	  "The disk was behind with writing", \
	  "So much data was waiting to be saved that the system made the game's own writing wait.", \
	  "Pause whatever writes a lot to the disk, such as a download or a backup, or limit its speed.", \
	  "Write from a thread that no frame waits for: the kernel can hold up even a small write.") \
	X(JOURNAL, "journal", "disk journal", \
	  "Waiting for the disk to save", \
	  "The game waited until the disk had safely recorded recent changes to files.", \
	  "Pause other programs that write to the same disk.", \
	  "Create, write, rename and sync files on a thread that no frame waits for.") \
	X(RCU, "rcu", "RCU wait", \
	  "A slow request to the system", \
	  "The game asked for something that Linux finishes only once every processor core has agreed.", \
	  NOTHING_FOR_PLAYER, \
	  "The kernel makes this call wait until every CPU has checked in. Move it to a thread that no frame waits for.") \
	X(MMAP_LOCK, "mmap_lock", "memory map lock", \
	  "The game got in its own way", \
	  "One part of the game was rearranging memory, and the others had to wait for it.", \
	  NOTHING_FOR_PLAYER, \
	  "All threads share one lock on the memory map. Map, unmap and protect large ranges in small pieces, or reuse them.") \
	X(CPU_QUOTA, "cpu_quota", "CPU quota", \
	  "A processor limit was reached", \
	  "The game is allowed only so much processor time, and had used it up.", \
	  "Raise or remove the CPU limit (cpu.max, or CPUQuota in systemd) of the container or service that the game runs in.", \
	  NOTHING_FOR_DEVELOPER) \
	X(SPLIT_LOCK, "split_lock", "split lock", \
	  "Linux slowed the game on purpose", \
	  "The game used memory in a way that holds up the whole computer, which Linux punishes with a pause.", \
	  "Turn the kernel's penalty off: sysctl kernel.split_lock_mitigate=0.", \
	  "Align atomic variables, so that none crosses a cache line.") \
	X(GPU_RIVAL, "gpu_rival", "GPU taken", \
	  "The graphics card was taken", \
	  "The game's drawing had to wait behind another program's.", \
	  "Close the program that took the GPU, or turn off its hardware acceleration or its effects.", \
	  NOTHING_FOR_DEVELOPER) \
	X(GPU_MEMORY, "gpu_memory", "video memory", \
	  "Video memory ran short", \
	  "The graphics driver had to move data in or out of the graphics card's memory.", \
	  "Video memory ran short. Lower the texture quality or the resolution, and close other programs that use the GPU.", \
	  "Stay within the heap's budget (VK_EXT_memory_budget): free or shrink resources when it falls.") \
	X(COMPOSITOR, "compositor", "compositor", \
	  "The desktop showed it late", \
	  "The game had the picture ready in time, but the desktop showed it late or not at all.", \
	  "The game had the frame ready. Try full screen, and turn off desktop effects and screen recording.", \
	  NOTHING_FOR_DEVELOPER) \
	X(UNKNOWN, "unknown", "unknown", \
	  "No cause was found", \
	  "The recording does not show what the game was doing in that time.", \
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

_Static_assert(DOUBT_COUNT <= 32, "a hitch has 32 bits for its doubts");

static inline unsigned int doubt_if(bool condition, enum doubt doubt)
{
	return condition ? 1U << doubt : 0;
}

const char *cause_name(enum cause cause);
const char *cause_label(enum cause cause);
/* In a player's words: a heading, and a sentence that explains it. */
const char *cause_title(enum cause cause);
const char *cause_meaning(enum cause cause);
struct advice cause_advice(enum cause cause);
/* Both parts in one text, which the caller frees. */
char *advice_text(struct advice advice);
const char *doubt_name(enum doubt doubt);
const char *doubt_text(enum doubt doubt);

#endif
