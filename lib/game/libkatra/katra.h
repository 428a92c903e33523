/* SPDX-License-Identifier: MIT */
/*
 * libkatra: put your program's own events on katra's timeline. Link with -lkatra.
 *
 *	void load_level(void)
 *	{
 *		KATRA_ZONE("load level");
 *		katra_counter("entities", count);
 *	}
 *
 * There is nothing to set up: under `katra record` the library attaches by itself, and otherwise
 * each call is one load and a branch. Every function may be called from any thread and from a
 * signal handler, keeps errno, and never waits for the recorder. A child of vfork() must call none.
 */
#ifndef KATRA_H
#define KATRA_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <katra/payloads.h>
#include <katra/record.h>
#include <katra/vocabulary.h>

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

/* The groups being recorded, in the first word. Read it through katra_group_enabled(). */
extern const volatile uint32_t katra_control[];

static inline bool katra_group_enabled(uint32_t groups)
{
	return __builtin_expect((katra_control[0] & groups) != 0, 0);
}

/* Whether the program's own events are being recorded: a guard for work done only for them. */
static inline bool katra_enabled(void)
{
	return katra_group_enabled(KATRA_GROUP_APP);
}

/* A kind with its call, for wherever a kind is asked for. */
#define KATRA_CALL(kind, call) ((unsigned int)(kind) | (unsigned int)(call) << 8)
#define KATRA_D3D12(call) KATRA_CALL(KATRA_KIND_D3D12, call)

/* An event with optional fields. One that is zero is left out of the record. */
struct katra_event {
	unsigned int kind;
	enum katra_phase phase;
	uint64_t span;
	uint64_t request;
	uint64_t causes[2];
	struct katra_resource resource;
	struct katra_estimate estimate;
	enum katra_payload_type payload_type;
	const void *payload; /* the struct of that type */
};

/*
 * The out-of-line halves of the calls below, which do not ask whether a group is on. @word is a
 * KATRA_WORD() of at least 24 bytes, @first the 8 bytes after the record's header, and @rest what
 * follows them.
 */
void katra_write(uint32_t word, uint64_t first, const void *rest);
void katra_write_event(const struct katra_event *event);
uint64_t katra_write_string(const char *text, size_t length);
/* Writes a named payload. A begin gets a new span id, which is returned. */
uint64_t katra_write_text(unsigned int kind, enum katra_phase phase, const char *name,
			  int64_t value);
void katra_write_frame(void);
#ifdef __ELF__
/* Begins a zone whose name has the katra_hash() @key. Weak, since the first release lacks it. */
__attribute__((weak)) uint64_t katra_write_zone(uint64_t key, const char *name);
#endif

/* The first word of a record that has a span id and a payload of @size bytes. */
#define KATRA_SPAN_WORD(kind, phase, type, size) \
	KATRA_WORD(0x3fff & (kind), 0, 3 & (phase), type, 24 + (size), KATRA_HAS_SPAN)

/*
 * One call per payload type, such as
 *
 *	void katra_emit_file(unsigned int kind, enum katra_phase phase, uint64_t span,
 *			     const struct katra_file_payload *payload);
 *
 * and likewise _mem, _sync, _thread, _d3d12, _vulkan, _gpu, _io, _katra, _shader, _cache,
 * _present, _decompress, _raw and _named. A begin and its end have the same @span; an event that
 * nothing refers to may give 0. The katra_write_*() forms skip the katra_enabled() test.
 */
#define KATRA_DEFINE_EMIT(index, id, name, size)                                            \
	static inline void katra_write_##name(unsigned int kind, enum katra_phase phase,    \
					      uint64_t span,                                \
					      const struct katra_##name##_payload *payload) \
	{                                                                                   \
		katra_write(KATRA_SPAN_WORD(kind, phase, index, size), span, payload);      \
	}                                                                                   \
	static inline void katra_emit_##name(unsigned int kind, enum katra_phase phase,     \
					     uint64_t span,                                 \
					     const struct katra_##name##_payload *payload)  \
	{                                                                                   \
		if (katra_enabled())                                                        \
			katra_write_##name(kind, phase, span, payload);                     \
	}
KATRA_PROGRAM_PAYLOADS(KATRA_DEFINE_EMIT)
#undef KATRA_DEFINE_EMIT

static inline void katra_write_none(unsigned int kind, enum katra_phase phase, uint64_t span)
{
	katra_write(KATRA_SPAN_WORD(kind, phase, KATRA_PAYLOAD_NONE, 0), span, NULL);
}

static inline void katra_emit_none(unsigned int kind, enum katra_phase phase, uint64_t span)
{
	if (katra_enabled())
		katra_write_none(kind, phase, span);
}

static inline void katra_emit(const struct katra_event *event)
{
	if (katra_enabled())
		katra_write_event(event);
}

/* An id that no other span of the process has. Its top bit is set, so yours can be small. */
uint64_t katra_span_id(void);

/*
 * Returns the key of @text, such as the `file` of a file payload, and sees to it that the trace
 * has the text. Call it for each event: a later recording does not know an earlier one's texts.
 */
static inline uint64_t katra_string(const char *text)
{
	return katra_enabled() && text ? katra_write_string(text, __builtin_strlen(text)) : 0;
}

/*
 * An optimising compiler works out the key of a literal name, if it unrolls a loop when told to.
 * Only position-independent code can tell that its libkatra lacks a weak function.
 */
#if defined(__ELF__) && defined(__PIC__) && defined(__OPTIMIZE__) && \
	(defined(__clang__) || __GNUC__ >= 8)
#define KATRA_LITERAL_MAX 128

static inline uint64_t katra_literal_key(const char *name, size_t length)
{
	uint64_t key = katra_hash(name, 0);
	size_t i;

#ifdef __clang__
#pragma unroll 128
#else
#pragma GCC unroll 128
#endif
	for (i = 0; i < length; i++)
		key = (key ^ (unsigned char)name[i]) * KATRA_HASH_PRIME;
	return key;
}
#endif

/* A named span. Give what katra_zone_begin() returned to katra_zone_end(). */
static inline uint64_t katra_zone_begin(const char *name)
{
#ifdef KATRA_LITERAL_MAX
	const size_t length = name ? __builtin_strlen(name) : KATRA_LITERAL_MAX + 1;

	if (__builtin_constant_p(length) && length <= KATRA_LITERAL_MAX && katra_enabled() &&
	    katra_write_zone)
		return katra_write_zone(katra_literal_key(name, length), name);
#endif
	return katra_enabled() ? katra_write_text(KATRA_KIND_ZONE, KATRA_PHASE_BEGIN, name, 0) : 0;
}

static inline void katra_zone_end(uint64_t zone)
{
	if (zone)
		katra_emit_none(KATRA_KIND_ZONE, KATRA_PHASE_END, zone);
}

static inline void katra_zone_cleanup(const uint64_t *zone)
{
	katra_zone_end(*zone);
}

#define KATRA_PASTE_(a, b) a##b
#define KATRA_PASTE(a, b) KATRA_PASTE_(a, b)

/* A zone from here to the end of the enclosing block. */
#define KATRA_ZONE(name)                                  \
	const uint64_t KATRA_PASTE(katra_zone_, __LINE__) \
		__attribute__((cleanup(katra_zone_cleanup), unused)) = katra_zone_begin(name)

/* The present level of a named quantity. */
static inline void katra_counter(const char *name, int64_t value)
{
	if (katra_enabled())
		katra_write_text(KATRA_KIND_KATRA_COUNTER, KATRA_PHASE_COUNTER, name, value);
}

/* A named moment. */
static inline void katra_mark(const char *name)
{
	if (katra_enabled())
		katra_write_text(KATRA_KIND_MARK, KATRA_PHASE_INSTANT, name, 0);
}

/* Ends one frame and starts the next, in a program that uses neither Vulkan nor OpenGL. */
static inline void katra_frame_mark(void)
{
	if (katra_enabled())
		katra_write_frame();
}

/*
 * Pause and resume the whole recording, kernel events too, or ask a flight recorder for a
 * snapshot. Each returns 0, or -ENOTCONN when nothing is recording the process.
 */
int katra_pause(void);
int katra_resume(void);
int katra_snapshot(void);

/*
 * Let go of the recording, and take it up again. Loading the library attaches, so only code that
 * runs before its constructor, or after katra_detach(), needs katra_attach(). That returns 0, or
 * -ENOTCONN when nothing is recording the process.
 */
void katra_detach(void);
int katra_attach(void);

/* The recording's id, or 0. It changes when state that was sent once must be sent again. */
uint32_t katra_session(void);

/* The calling thread's id as the trace has it, or 0 when nothing is recording. */
uint32_t katra_thread_id(void);

/* How often this process has left the fast path. */
enum katra_statistic {
	KATRA_STAT_RESTARTS, /* a commit was interrupted and made again */
	KATRA_STAT_FALLBACKS, /* an event was written without rseq */
};

uint32_t katra_statistic(enum katra_statistic which);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif /* KATRA_H */
