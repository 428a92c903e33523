/* SPDX-License-Identifier: MIT */
/*
 * What the analysis finds. Times are CLOCK_MONOTONIC ns. Every text comes from the trace, so a view
 * must escape it.
 */
#ifndef KATRA_ANALYSIS_RESULT_H
#define KATRA_ANALYSIS_RESULT_H

#include "analysis/cause.h"
#include "trace/source.h"
#include "analysis/frames/pace.h"
#include "trace/frame.h"
#include "trace/reader.h"
#include "util/alloc.h"

/* The name of a call, a zone or an epoch is cut to this length. */
#define NAME_BYTES_MAX 200

enum certainty {
	CERTAINTY_UNCERTAIN,
	CERTAINTY_PROBABLE,
	CERTAINTY_CERTAIN
};

enum thread_state {
	THREAD_UNKNOWN,
	THREAD_RUNNING,
	THREAD_RUNNABLE,
	THREAD_BLOCKED
};

enum bound {
	BOUND_UNKNOWN,
	BOUND_CPU,
	BOUND_GPU,
	BOUND_PACED,
	BOUND_WAITING
};

/* What the game was doing, as far as the trace tells. */
enum phase {
	PHASE_PLAY,
	PHASE_STARTUP,
	PHASE_LOADING,
	PHASE_COUNT
};

enum freeze_end {
	FREEZE_GOES_ON,
	FREEZE_CLOSED,
	FREEZE_KILLED
};

/* What became of a frame after its present. */
enum frame_fate {
	FRAME_UNSEEN,
	FRAME_SHOWN,
	FRAME_DROPPED
};

const char *freeze_end_name(enum freeze_end end);
const char *freeze_end_text(enum freeze_end end);
const char *phase_name(enum phase phase);
const char *certainty_name(enum certainty certainty);
const char *thread_state_name(enum thread_state state);
const char *bound_name(enum bound bound);
const char *present_mode_name(unsigned int mode);

/* From one present of a swapchain to its next. */
struct frame {
	uint64_t number; /* that of the present which ends it, so a cut keeps it */
	uint64_t start_ns;
	uint64_t duration_ns;
	uint64_t normal_ns; /* the median of the normal frames around it, or around its spell */
	uint32_t swapchain; /* an index into analysis.swapchains */
	uint32_t pid;
	uint32_t tid; /* that presented it */
	uint32_t present_mode;
	bool late; /* it is a hitch */
	bool unfinished; /* a freeze: no present ended it, and it is in no count of frames */
	uint8_t freeze_end;
	uint8_t phase;
	uint64_t cause_ns[CAUSE_COUNT]; /* its critical path; adds up to duration_ns */
	uint64_t cpu_wait_ns; /* of the path: waits for the GPU, the display or a timer */
	uint64_t cpu_busy_ns; /* the rest of the frame */
	uint64_t present_ns; /* of the path: inside the present call that starts the frame */
	uint64_t gpu_busy_ns; /* 0 when the trace has no GPU times */
	uint8_t fate;
	uint64_t shown_ns; /* when it reached the display, or 0 */
	uint64_t shown_after_ns; /* since the picture before it did, or 0 */
	uint64_t begun_after_ns; /* in that case: from that frame's start to this one's */
	uint64_t still_ns; /* if only the display made it late: how long the old picture stayed */
};

/* The length of a frame as a player sees it. */
static inline uint64_t frame_felt_ns(const struct frame *frame)
{
	return frame->still_ns ?: frame->duration_ns;
}

/* A stretch of the critical path. Those of a frame are in order, and tile it exactly. */
struct segment {
	uint64_t start_ns;
	uint64_t duration_ns;
	uint32_t tid;
	uint8_t cause;
	uint8_t state; /* enum thread_state */
	uint8_t depth; /* 0 on the presenting thread, 1 on a thread that it waited for, ... */
};

/* What one thread did for a stretch of a frame, on the critical path or off it. */
struct activity {
	uint64_t start_ns;
	uint64_t duration_ns;
	uint32_t tid;
	uint8_t state;
	char label[43]; /* its innermost span, else the syscall that it blocked in; may be empty */
	char file[63]; /* the end of the path that it used or faulted on; may be empty */
	bool waits; /* it was blocked, or as far as is known in a call whose purpose is to wait */
};

enum gpu_mark_kind {
	MARK_OWN,
	MARK_RIVAL,
	MARK_MOVE,
	MARK_VBLANK,
	MARK_SHOWN
};

/* Something that the GPU or the display did, from a frame's start until it was shown. */
struct gpu_mark {
	uint64_t start_ns;
	uint64_t duration_ns;
	uint8_t kind;
	char lane[23];
	char label[32]; /* may be empty */
};

/* One thread of a wait chain. Each waited for the next; the last one's text is the cause. */
struct link {
	uint32_t tid;
	uint32_t pid;
	char name[KATRA_COMM_SIZE];
	char *text; /* "waited on a mutex", "faulted 3 times on level1.pak" */
};

/* One frame of a stack. Each text is NULL where it is unknown. */
struct code_frame {
	char *function;
	char *module; /* the file's name */
	char *file;
	uint64_t offset;
	uint32_t line;
	bool inlined;
};

/* A box of a flame graph. They come in the order of a walk: each one before those that it calls. */
struct flame {
	char *name;
	uint64_t ns;
	uint64_t normal_ns;
	uint32_t depth;
};

/* Fewer samples than this can fall into an innocent function by chance. */
#define SAMPLES_ENOUGH 3

/* The code behind a hitch: the stack that grew most. It is all zero if there is none. */
struct code {
	VECTOR(struct code_frame) stack; /* innermost first */
	size_t lead; /* the frame that the report names */
	char *function; /* that frame's name, or else its file's */
	uint64_t samples; /* that fell into it */
	bool few_samples;
	VECTOR(struct flame) flames; /* like the activities */
};

/* An explained frame. */
struct hitch {
	struct frame frame;
	uint64_t lost_ns; /* over the normal frame */
	uint64_t growth_ns; /* of the cause, over its normal time */
	uint64_t normal_cause_ns[CAUSE_COUNT];
	enum cause cause;
	enum certainty certainty;
	uint32_t doubts;
	char *detail; /* the last link, as a sentence */
	char *culprit; /* the file, pipeline, call or competing task; else the thread's name */
	struct advice advice;
	struct code code;
	bool in_spell;
	uint64_t spell; /* the number of that spell's first frame */
	VECTOR(struct link) chain;
	VECTOR(struct segment) segments;
	bool summed; /* too many segments: they are sums by cause, laid end to end */
	VECTOR(struct activity) activities; /* by thread, then time; see analysis_options */
	VECTOR(struct gpu_mark) gpu_marks; /* like the activities */
	uint64_t video_usage, video_budget; /* in bytes; the budget is 0 if unknown */
};

/* A cause's share of the time lost. */
struct rank {
	enum cause cause;
	uint64_t hitches;
	uint64_t unsure; /* those of them that are less than certain */
	uint64_t lost_ns;
	uint64_t worst_ns; /* the longest frame */
	char *culprit; /* of that frame */
	char *function; /* likewise; NULL if it has none */
	struct advice advice; /* likewise */
};

/* The hitches of one phase, or of all. */
struct tally {
	uint64_t hitch_count;
	uint64_t lost_ns;
	VECTOR(struct rank) ranking; /* most time lost first */
};

/* Percentiles are by nearest rank, and like the lows exact to 0.1%. */
struct frame_stats {
	uint64_t frames;
	uint64_t total_ns;
	uint64_t average_ns;
	uint64_t median_ns;
	uint64_t spread_ns; /* from the first quartile to the third */
	uint64_t p99_ns;
	uint64_t p999_ns;
	uint64_t max_ns;
	uint64_t low1_ns; /* the mean of the slowest 1% of the frames, rounded up to whole frames */
	uint64_t low01_ns; /* likewise, 0.1% */
};

#define PARTS_MAX 6
#define PLACE_BYTES 160

/* Time that normal frames spend with one cause, on threads of one name, in one call or zone. */
struct part {
	enum cause cause;
	uint32_t tid; /* the first of those threads */
	uint64_t ns; /* in the average frame */
	double share;
	char thread[KATRA_COMM_SIZE];
	char place[PLACE_BYTES]; /* may be empty */
};

struct swapchain {
	uint64_t id;
	uint32_t pid;
	char process[KATRA_COMM_SIZE];
	enum frame_source source;
	uint32_t present_mode;
	struct frame_stats stats; /* its `frames` and `total_ns` are always those of the presents */
	bool by_display; /* the rest of them are then of the times between pictures */
	struct frame_stats presented;
	uint64_t shown, dropped;
	uint64_t hitches;
	enum bound bound;
	const char *limit; /* static: what limits the frame rate, in a sentence */
	struct part parts[PARTS_MAX]; /* the largest first */
	size_t part_count;
	uint64_t cause_ns[CAUSE_COUNT]; /* over the frames that were not late */
	uint64_t gpu_busy_ns; /* likewise */
};

/* Hitches of one cause that recur at a fixed period. */
struct rhythm {
	uint32_t swapchain;
	enum cause cause;
	uint64_t period_ns;
	uint64_t hitches;
};

/* Several late frames in a row. Each of them is a hitch too. */
struct spell {
	uint64_t frame; /* the first */
	uint64_t start_ns;
	uint64_t duration_ns;
	uint64_t hitches;
	uint64_t lost_ns;
	uint64_t cause_lost_ns; /* by the hitches that have the example's cause */
	struct hitch example; /* the worst hitch of the cause that lost most; no segments */
};

/* A lasting change in frame time. */
struct step {
	uint64_t frame;
	uint64_t start_ns;
	uint64_t before_ns;
	uint64_t after_ns;
	/*
	 * If it made the game slower: its frames and what they lost, until the game recovered if it
	 * soon did, and else until the change counted as lasting.
	 */
	uint64_t frames;
	uint64_t lost_ns;
	struct hitch
		example; /* a typical frame of the slower side, against the faster; no segments */
};

/* The spans of one call or zone, on any thread. */
struct call {
	char *name;
	bool waits; /* its purpose is to wait */
	uint64_t count;
	uint64_t summed; /* of those, the calls in floods, which have no events of their own */
	uint64_t total_ns;
	uint64_t max_ns;
};

struct request_step {
	char *name;
	uint32_t tid;
	uint64_t start_ns;
	uint64_t duration_ns;
};

struct request {
	uint64_t id;
	uint32_t pid;
	uint64_t start_ns;
	uint64_t duration_ns;
	VECTOR(struct request_step) path; /* in time order; each is the next one's latest cause */
};

struct epoch {
	char *name;
	uint64_t start_ns;
	uint64_t duration_ns;
	uint64_t frames;
	uint64_t frame_total_ns;
	uint64_t hitches;
};

/* Tables by cache layer and by compression format. Their last row takes every other value. */
#define CACHE_LAYERS 6
#define DECOMPRESS_FORMATS 5
#define SUBSYSTEMS 16

const char *cache_layer_name(unsigned int layer);
const char *decompress_format_name(unsigned int format);

/* What an engine says about itself. */
struct engine {
	VECTOR(struct request) requests; /* the longest few, longest first */
	uint64_t request_count;
	VECTOR(struct epoch) epochs;
	struct cache_use {
		uint64_t hits, misses;
	} caches[CACHE_LAYERS];
	struct decompress_use {
		uint64_t count, input_bytes, output_bytes;
		uint64_t timed_bytes, timed_ns; /* output and time of those with a known latency */
	} decompress[DECOMPRESS_FORMATS];
	struct subsystem_use {
		uint64_t changes;
		unsigned int state; /* the last; enum katra_promotion_state */
	} subsystems[SUBSYSTEMS];
};

#define GPU_PROGRAMS_MAX 16

/* One process's use of one GPU, by DRM fdinfo. */
struct gpu_program {
	uint32_t pid, device;
	char name[KATRA_COMM_SIZE];
	uint64_t busy_ns;
	uint64_t video_bytes; /* at most */
};

struct gpu_use {
	uint64_t usage_bytes, budget_bytes; /* of video memory, when it was fullest; 0 if unknown */
	uint64_t failed_allocations, fallback_allocations;
	uint64_t moves, evictions;
	struct gpu_program programs[GPU_PROGRAMS_MAX]; /* the busiest, busiest first */
	size_t program_count;
};

struct analysis {
	struct ktr_summary summary;
	enum source source; /* of what is known about the threads that present */
	bool scheduler; /* the trace has the kernel's switches */
	bool crashed; /* it is a snapshot that was taken for a crash */
	uint64_t frames;
	uint64_t skipped_frames; /* across a pause or lost presents, or of surplus swapchains */
	uint64_t from_ns, to_ns; /* the part of the trace that is reported on */
	struct tally all;
	struct tally phases[PHASE_COUNT];
	VECTOR(struct swapchain) swapchains;
	VECTOR(struct hitch) hitches; /* by start; only the worst, if fewer than hitch_count */
	VECTOR(struct hitch) chosen; /* the frames that analysis_options.frame names */
	VECTOR(struct rhythm) rhythms;
	VECTOR(struct hitch) triggers; /* the frame that a snapshot was taken for, if any */
	uint64_t spell_count;
	VECTOR(struct spell) spells; /* by start; only the worst, if fewer than spell_count */
	VECTOR(struct step) steps; /* by start */
	VECTOR(struct call) calls; /* most time first */
	struct engine engine;
	struct gpu_use gpu;
};

/* All zero is the default. */
struct analysis_options {
	struct fixed_rule rule;
	bool explain_frame; /* explain each swapchain's frame of this number, late or not */
	uint64_t frame;
	size_t max_activities; /* for on_frame and chosen frames; the longest are kept */
	/*
	 * Gets every frame, in order within its swapchain, once it is judged: see pace_next().
	 * @hitch is NULL unless the frame is late. Both last only for the call.
	 */
	void (*on_frame)(void *context, const struct frame *frame, const struct hitch *hitch);
	void *context;
	/* Only what touches this range is reported; the rest still shows what is normal. */
	uint64_t from_ns;
	uint64_t to_ns; /* 0 for no end */
};

static inline bool analysis_covers(const struct analysis_options *options, uint64_t start_ns,
				   uint64_t duration_ns)
{
	return (!options->to_ns || start_ns < options->to_ns) &&
	       (!options->from_ns || add_capped(start_ns, duration_ns) > options->from_ns);
}

/* Each is a copy with memory of its own. A summary has no segments, activities or flames. */
struct hitch hitch_copy(const struct hitch *hitch);
struct hitch hitch_summary(const struct hitch *hitch);

void hitch_drop_drawings(struct hitch *hitch); /* its activities and flames */
void hitch_free(struct hitch *hitch);
void request_free(struct request *request);
void tally_free(struct tally *tally);
void analysis_free(struct analysis *analysis);

#endif
