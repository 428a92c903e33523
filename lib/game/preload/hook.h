/* SPDX-License-Identifier: MIT */
/*
 * Standing in for a libc function. A hook may run in a signal handler or before any constructor,
 * so it takes no lock, does not allocate, and leaves errno as the real function left it.
 */
#ifndef KATRA_PRELOAD_HOOK_H
#define KATRA_PRELOAD_HOOK_H

#include <errno.h>
#include <sys/types.h>

#include <katra.h>

#include "util/macros.h"

#define EXPORT __attribute__((visibility("default")))
/* The other TLS models may allocate on first use. */
#define THREAD_LOCAL __thread __attribute__((tls_model("initial-exec")))

#if defined(__x86_64__)
#define FIRST_GLIBC "GLIBC_2.2.5"
#elif defined(__i386__)
#define FIRST_GLIBC "GLIBC_2.0"
#else
#define FIRST_GLIBC "GLIBC_2.17"
#endif

#pragma GCC visibility push(hidden)

/* The definition that comes after ours: libc's, or another preload's. */
struct real {
	void *function;
	const char *name;
	const char *version; /* NULL for the current one */
};

/* Past every hook, ours too. An overlay's dlsym() takes RTLD_NEXT to mean the next after itself. */
void *libc_dlsym(void *handle, const char *name);

/* The program headers of the object that has @address, or NULL. dladdr() reads all its symbols. */
const void *object_holding(const void *address);

void *real_resolve(struct real *real);

static inline void *real_function(struct real *real)
{
	void *function = __atomic_load_n(&real->function, __ATOMIC_RELAXED);

	return likely(function) ? function : real_resolve(real);
}

/* The section is walked as an array, so the compiler must not pad its members. */
#define IN_REALS __attribute__((section("katra_reals"), used, aligned(sizeof(void *))))
#define DEFINE_REAL(name) static struct real real_##name IN_REALS = { NULL, #name }

/* The C name differs from the symbol, so that libc's headers cannot redirect or fortify it. */
#define HOOK_AS(symbol, type, name, ...)                      \
	DEFINE_REAL(name);                                    \
	EXPORT type hook_##name(__VA_ARGS__) __asm__(symbol); \
	type hook_##name(__VA_ARGS__)

#define HOOK(type, name, ...) HOOK_AS(#name, type, name, __VA_ARGS__)

/* For a function whose older versions take another struct: preload.map lists those we serve. */
#define HOOK_VERSIONED(type, name, ...) HOOK_AS("katra_hook_" #name, type, name, __VA_ARGS__)
#define HOOK_VERSION(name, version) __asm__(".symver katra_hook_" #name ", " #name "@" version)

/* For a function that glibc 2.31 lacks: a program that probes with dlsym() must not find ours. */
#define HOOK_SINCE(version, type, name, ...) \
	HOOK_VERSION(name, version);         \
	HOOK_VERSIONED(type, name, __VA_ARGS__)

/* Serves the oldest version of @name apart from the current one. It calls REAL(first_NAME). */
#define HOOK_FIRST_VERSION(type, name, ...)                                            \
	static struct real real_first_##name IN_REALS = { NULL, #name, FIRST_GLIBC };  \
	__asm__(".symver katra_hook_first_" #name ", " #name "@" FIRST_GLIBC);         \
	EXPORT type hook_first_##name(__VA_ARGS__) __asm__("katra_hook_first_" #name); \
	type hook_first_##name(__VA_ARGS__)

/*
 * For a function that can have no C caller in between, and that jumps.S lists. The body gets up to
 * four of the arguments, and returns the function that is then entered in place of the hook.
 */
#define JUMP_HOOK(name, ...)               \
	DEFINE_REAL(name);                 \
	void *prepare_##name(__VA_ARGS__); \
	void *prepare_##name(__VA_ARGS__)

/* A last argument that may be a number, a pointer or absent, taken as libc takes it. */
#define NEXT_WORD(last)                      \
	({                                   \
		va_list rest;                \
		void *word;                  \
                                             \
		va_start(rest, last);        \
		word = va_arg(rest, void *); \
		va_end(rest);                \
		word;                        \
	})

#define REAL(name) ((__typeof__(&hook_##name))real_function(&real_##name))

/*
 * For the few hooks so frequent that REAL()'s test matters. DIRECT() is one jump: at first to a
 * function that looks the real one up, and puts it in its own place.
 */
#define DIRECT_HOOK(name, type, argument)                     \
	static int first_##name(type argument);               \
	static int (*direct_##name)(type) = first_##name;     \
	DEFINE_REAL(name);                                    \
	EXPORT int hook_##name(type argument) __asm__(#name); \
	static int first_##name(type argument)                \
	{                                                     \
		store_release(&direct_##name, REAL(name));    \
		return REAL(name)(argument);                  \
	}                                                     \
	int hook_##name(type argument)

#define DIRECT(name) __atomic_load_n(&direct_##name, __ATOMIC_RELAXED)

/* Why the calling thread may have to stay silent. */
struct silence {
	bool any;
	bool own_work; /* the calls are katra's */
	bool resolving; /* inside dlsym(), which may allocate */
	bool shared_for_good; /* a clone() child that runs alongside has this TLS too */
	pid_t owner; /* of this TLS, while a child may be using it */
};

extern THREAD_LOCAL struct silence silence;

bool silence_holds(void);
void silence_set_own_work(bool own_work);

static inline bool recording(uint32_t groups)
{
	return katra_group_enabled(groups) && !(unlikely(silence.any) && silence_holds());
}

/* These tell a pointer for which the real call would fail with EFAULT. */
bool readable(const void *address, size_t size);
/* The length of @text, up to PATH_MAX; -1 if it is not readable. */
ssize_t readable_length(const char *text);

/* Writes @prefix, @number and a NUL to the end of @buffer, and returns where they start. */
const char *numbered(char *buffer, size_t size, const char *prefix, uint32_t number);

/* libc's syscall(), past our own hook. It sets errno. */
long plain_syscall(long number, long a, long b, long c, long d);
/* Fresh private memory, likewise. NULL on failure. */
void *plain_map(size_t size);

#pragma GCC visibility pop

#endif
