/* SPDX-License-Identifier: MIT */
/* The state that libkatra's files share. Everything here may run in a signal handler. */
#ifndef KATRA_LIBKATRA_PROCESS_H
#define KATRA_LIBKATRA_PROCESS_H

#include <stdbool.h>
#include <sys/syscall.h>

#include <katra.h>
#include <katra/ioctl.h>
#include <katra/shared.h>

#include "commit.h"
#include "util/macros.h"

/* The largest page of the architecture. */
#ifdef __aarch64__
#define PAGE_MAX 65536
#else
#define PAGE_MAX 4096
#endif

#define SENT_STRINGS 4096

/* All zero in the child of a fork (MADV_WIPEONFORK), which so starts afresh. */
struct process {
	/*
	 * Atomic: the ring once all its pages are mapped, and NULL before. Only then may a critical
	 * section use it without ring_get(). A restart does not end a page fault that has begun,
	 * which would find the ring unmapped and kill the process.
	 */
	struct katra_ring *warm_ring;

	/* Written under `attaching`; stamp last, with release. */
	uint32_t session;
	uint32_t stamp; /* differs for each attachment, also from a parent's; 0 for none */
	struct katra_ring *ring;
	bool counter; /* the session's clock */
	bool barred; /* for good: a sandbox that came in a session may forbid the module's ioctls */
	bool foreign; /* if barred or without the module: not in the recorder's pid namespace */
	bool has_control; /* katra_control is this process's own page, and not its parent's */
	int64_t time_offset_ns;
	struct katra_ring_size ring_size; /* also while it is not mapped */
	struct katra_shared *shared; /* without the module */
	long pid;

	/* Atomic. */
	_Alignas(128) bool attaching;
	int fd_plus_one;
	uint32_t ring_users; /* those between ring_get() and ring_put() */
	uint32_t missed;
	uint32_t statistics[2];
	uint32_t frames;
	bool has_swapchain;
	uint32_t cold_events; /* written before the ring's pages were all mapped */
	__aligned_u64 presented; /* these two on the session's clock */
	__aligned_u64 usual_frame;
	_Alignas(128) uint64_t sent[SENT_STRINGS];
} __attribute__((aligned(PAGE_MAX)));

#define NO_STAMP UINT32_MAX

struct thread {
	/* The process's own two, once events need nothing but rseq and the counter. */
	uint32_t quick_session;
	uint32_t quick_stamp; /* or NO_STAMP */
	__aligned_u64 header; /* a record's, without its first word: the tid */
	void *rseq;
	uint32_t stamp; /* the attachment for which the last two hold */
	uint64_t span;
};

/* From the environment at the time of loading, which a program may clear later. */
struct settings {
	bool use_device;
	bool mute; /* atomic; see mute.h. It is kept here since a filter outlasts a fork. */
	uint8_t token[KATRA_TOKEN_SIZE];
	char shared_path[256];
};

#pragma GCC visibility push(hidden)

extern struct process process;
extern struct settings settings;

/* The other TLS models may allocate on first use. */
extern __thread struct thread thread __attribute__((tls_model("initial-exec")));

#define SYS6(name, a, b, c, d, e, f, ...) \
	raw_syscall(SYS_##name, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f))
#define sys(...) SYS6(__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)

/* Such a child has its parent's memory, with all that is kept here. */
static inline bool in_vfork_child(void)
{
	return process.pid && process.pid != sys(getpid);
}

static inline uint32_t wanted_session(void)
{
	return katra_control[offsetof(struct katra_control, session) / sizeof(uint32_t)];
}

/* attach.c */
void read_settings(void);
bool process_attached(void);
bool process_lock(uint64_t *mask);
void process_unlock(const uint64_t *mask);

/* mapping.c. The map functions return NULL or false on failure. */
void *map_pages(void *at, size_t size, int protection, int fd, uint32_t offset);
bool control_map(int fd);
void control_clear(void);
bool ring_map_parts(int fd, uint32_t table_at, uint32_t body_at);
bool ring_map_whole(int fd, uint32_t offset);
bool ring_warm_up(bool now);
bool ring_prepare_unmap(void);
void ring_unmap(void);
struct katra_ring *ring_get(void);
void ring_put(void);
void count_missed(uint32_t count);

static inline size_t ring_bytes(void)
{
	return (size_t)process.ring_size.table + process.ring_size.body;
}

static inline struct katra_lane *ring_lane(struct katra_ring *ring, uint32_t index)
{
	return (struct katra_lane *)(ring + 1) + index;
}

static inline struct katra_lane_head *ring_head(struct katra_ring *ring, uint32_t index)
{
	return (struct katra_lane_head *)((char *)ring + ring_lane(ring, index)->head_offset);
}

/* device.c and shared.c: the two kinds of session. Each attach returns its id, or 0. */
uint32_t device_attach(void);
long device_call(unsigned int request, void *argument);
void device_map_ring(void);
uint32_t shared_attach(void);
void shared_map_ring(void);
void shared_announce_mute(void);
void shared_ring_bell(void);
bool shared_append(struct katra_record *record);

/* write.c */
bool thread_ready(void);
bool write_record(uint32_t word, uint64_t first, const void *rest);
uint64_t session_monotonic_ns(void);

/* Writes a named payload without a value, and returns @span. */
uint64_t write_key(uint32_t word, uint64_t span, uint64_t key);

/* write_key() and katra_write() in C. On x86-64 the assembly comes first. */
uint64_t write_key_otherwise(uint32_t word, uint64_t span, uint64_t key);
void write_otherwise(uint32_t word, uint64_t first, const void *rest);

/* deadline.c: call at each present. */
void frame_begins(bool by_mark);

/* string.c: whether the recording has the text, which it then knows by *@key. */
bool send_string(const char *text, size_t length, uint64_t *key);

/* With the stamp mixed in, what an earlier attachment sent does not count. */
static inline uint64_t sent_mark(uint64_t key)
{
	return key + process.stamp;
}

static inline uint64_t *sent_pair(uint64_t key)
{
	return &process.sent[(key >> 24) % SENT_STRINGS & ~1U];
}

static inline bool is_sent(uint64_t key)
{
	return likely(__atomic_load_n(&sent_pair(key)[0], __ATOMIC_RELAXED) == sent_mark(key)) ||
	       __atomic_load_n(&sent_pair(key)[1], __ATOMIC_RELAXED) == sent_mark(key);
}

#pragma GCC visibility pop

#endif
