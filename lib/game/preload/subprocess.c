// SPDX-License-Identifier: MIT
/* Starting another process, and waiting for it. */
#include <stdio.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/wait.h>

#include "commands.h"
#include "descriptors.h"
#include "sandbox.h"
#include "sums.h"
#include "wait.h"

struct subprocess {
	uint64_t span;
	struct katra_calls_payload calls;
};

static void begin(struct subprocess *call, const char *name, enum katra_calls_purpose purpose,
		  uint64_t object)
{
	sums_before_wait();
	*call = (struct subprocess){ katra_span_id(),
				     { .call = katra_write_string(name, strlen(name)),
				       .object = object,
				       .count = 1,
				       .purpose = purpose } };
	katra_write_calls(KATRA_KIND_SUBPROCESS, KATRA_PHASE_BEGIN, call->span, &call->calls);
}

static void end(const struct subprocess *call)
{
	if (call->span)
		katra_write_calls(KATRA_KIND_SUBPROCESS, KATRA_PHASE_END, call->span, &call->calls);
}

/* The time of a fork() goes with the pages that are present: the second number of statm. */
static NOINLINE uint64_t size_key(void)
{
	struct phrase *statm = PHRASE(48), *size = PHRASE(24);
	const uint64_t mib = 1 << 20;
	uint64_t pages = 0;
	int saved = errno;
	const char *at;

	if (!sandboxed())
		phrase_add_file(statm, "/proc/self/statm");
	errno = saved;
	at = statm->length ? memchr(statm->text, ' ', statm->length) : NULL;
	if (!at)
		return 0;
	while (++at < statm->text + statm->length && *at != ' ')
		pages = pages * 10 + (*at - '0');
	phrase_add_number(size, MAX((pages * getauxval(AT_PAGESZ) + mib / 2) / mib, 1), 10);
	phrase_add(size, " MiB");
	return phrase_key(size);
}

HOOK(pid_t, fork, void)
{
	struct subprocess call;
	pid_t child;

	if (!recording_sync())
		return REAL(fork)();
	children_expect();
	begin(&call, "fork", KATRA_CALLS_FORK, size_key());
	child = REAL(fork)();
	if (child)
		end(&call);
	return child;
}

static void begin_command(struct subprocess *call, const char *name, struct phrase *command,
			  const char *path, const char *const *arguments)
{
	call->span = 0;
	if (!recording_sync())
		return;
	phrase_add_command(command, path, arguments);
	begin(call, name, KATRA_CALLS_COMMAND, phrase_key(command));
}

HOOK(int, system, const char *line)
{
	struct subprocess call;
	int status;

	begin_command(&call, "system", PHRASE(COMMAND_MAX), line, NULL);
	status = REAL(system)(line);
	end(&call);
	return status;
}

HOOK(FILE *, popen, const char *line, const char *mode)
{
	struct phrase *command = PHRASE(COMMAND_MAX);
	struct subprocess call;
	FILE *stream;

	begin_command(&call, "popen", command, line, NULL);
	stream = REAL(popen)(line, mode);
	if (stream)
		pipe_runs(fileno_unlocked(stream), command);
	end(&call);
	return stream;
}

HOOK(int, pclose, FILE *stream)
{
	struct subprocess call = { 0 };
	int fd = stream_fd(stream), status;

	if (recording_sync())
		begin(&call, "pclose", KATRA_CALLS_COMMAND, command_of_pipe(fd));
	pipe_forget(fd);
	fd_forget(fd);
	status = REAL(pclose)(stream);
	end(&call);
	return status;
}

/* x86's first versions hand a file that is no program to the shell, so their users go to libc. */
#if defined(__x86_64__) || defined(__i386__)
#define SPAWN_HOOK_HEAD(name, ...)        \
	HOOK_VERSION(name, "GLIBC_2.15"); \
	HOOK_VERSIONED(int, name, __VA_ARGS__)
#else
#define SPAWN_HOOK_HEAD(name, ...) HOOK(int, name, __VA_ARGS__)
#endif

#define SPAWN_HOOK(name)                                                                       \
	SPAWN_HOOK_HEAD(name, pid_t *child, const char *path, const void *actions,             \
			const void *attributes, const char *const *arguments, void *variables) \
	{                                                                                      \
		struct phrase *command = PHRASE(COMMAND_MAX);                                  \
		struct subprocess call;                                                        \
		int error;                                                                     \
                                                                                               \
		begin_command(&call, "posix_spawn", command, path, arguments);                 \
		error = REAL(name)(child, path, actions, attributes, arguments, variables);    \
		if (call.span && !error && child) {                                            \
			children_expect();                                                     \
			child_runs(*child, command);                                           \
		}                                                                              \
		end(&call);                                                                    \
		return error;                                                                  \
	}

SPAWN_HOOK(posix_spawn)
SPAWN_HOOK(posix_spawnp)

static void begin_wait(struct subprocess *call, const char *name, pid_t wanted, int options)
{
	call->span = 0;
	if (recording_sync() && !(options & WNOHANG))
		begin(call, name, KATRA_CALLS_COMMAND, command_of_child(wanted));
}

/* Only now may it be known which child it was, and what that went on to execute. */
static void end_wait(struct subprocess *call, pid_t child, bool gone)
{
	if (call->span)
		call->calls.object = command_of_child(child) ?: call->calls.object;
	if (gone)
		child_forget(child);
	end(call);
}

#define WAIT(name, wanted, options, real_call)                                   \
	do {                                                                     \
		struct subprocess call;                                          \
		pid_t child;                                                     \
                                                                                 \
		begin_wait(&call, name, wanted, options);                        \
		child = real_call;                                               \
		end_wait(&call, child, !((options) & (WUNTRACED | WCONTINUED))); \
		return child;                                                    \
	} while (0)

HOOK(pid_t, wait, int *status)
{
	WAIT("wait", -1, 0, REAL(wait)(status));
}

HOOK(pid_t, waitpid, pid_t wanted, int *status, int options)
{
	WAIT("waitpid", wanted, options, REAL(waitpid)(wanted, status, options));
}

#define USAGE_HOOKS(wait3, wait4)                                                            \
	HOOK(pid_t, wait3, int *status, int options, void *usage)                            \
	{                                                                                    \
		WAIT("wait3", -1, options, REAL(wait3)(status, options, usage));             \
	}                                                                                    \
	HOOK(pid_t, wait4, pid_t wanted, int *status, int options, void *usage)              \
	{                                                                                    \
		WAIT("wait4", wanted, options, REAL(wait4)(wanted, status, options, usage)); \
	}

USAGE_HOOKS(wait3, wait4)
#ifdef __i386__
USAGE_HOOKS(__wait3_time64, __wait4_time64)
#endif

HOOK(int, waitid, idtype_t type, id_t id, siginfo_t *info, int options)
{
	struct subprocess call;
	int result;

	begin_wait(&call, "waitid", type == P_PID ? (pid_t)id : -1, options);
	result = REAL(waitid)(type, id, info, options);
	end_wait(&call, !result && info ? info->si_pid : -1, (options & ~WNOHANG) == WEXITED);
	return result;
}
