// SPDX-License-Identifier: MIT
/* Finding the session that wants this process, and letting go of it. */
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "process.h"
#include "util/clock.h"

/* How long an event waits for another thread to map the ring, before it counts as lost. */
#define ATTACH_WAIT_NS (50 * NS_PER_MS)

struct process process;
struct settings settings;

/* Inherited across fork, unlike `process`. */
static uint32_t last_stamp;
static bool settings_read;
static bool detached;

static bool parse_token(const char *text)
{
	static const char digits[] = "0123456789abcdef";
	const size_t length = 2 * sizeof(settings.token);

	if (strspn(text, digits) != length)
		return false;
	for (size_t i = 0; i < length; i++)
		settings.token[i / 2] |= (strchr(digits, text[i]) - digits) << (i % 2 ? 0 : 4);
	return true;
}

void read_settings(void)
{
	const char *token = secure_getenv(KATRA_ENV_TOKEN);
	const char *idle = secure_getenv(KATRA_ENV_IDLE);
	const char *path = secure_getenv(KATRA_ENV_SHARED);

	if (settings_read)
		return;
	if (path && path[0] && strlen(path) < sizeof(settings.shared_path))
		memcpy(settings.shared_path, path, strlen(path));
	else
		settings.use_device = (token && parse_token(token)) || (idle && !strcmp(idle, "1"));
	settings_read = true;
}

/* Other signals than SIGSYS stay blocked, so a handler does not find its own thread holding it. */
bool process_lock(uint64_t *mask)
{
	uint64_t all = ~0ULL, deadline = 0;

	/* A seccomp filter that traps a syscall kills a thread that blocks SIGSYS. */
	all &= ~(1ULL << (SIGSYS - 1));
	sys(rt_sigprocmask, SIG_BLOCK, &all, mask, sizeof(all));
	while (__atomic_exchange_n(&process.attaching, true, __ATOMIC_ACQUIRE)) {
		deadline = deadline ?: monotonic_ns() + ATTACH_WAIT_NS;
		if (monotonic_ns() > deadline) {
			sys(rt_sigprocmask, SIG_SETMASK, mask, NULL, sizeof(*mask));
			return false;
		}
		sys(sched_yield);
	}
	return true;
}

void process_unlock(const uint64_t *mask)
{
	store_release(&process.attaching, false);
	sys(rt_sigprocmask, SIG_SETMASK, mask, NULL, sizeof(*mask));
}

static void let_go(void)
{
	store_release(&process.stamp, 0);
	store_release(&process.session, 0);
	ring_unmap();
	process.counter = false;
	__atomic_store_n(&process.presented, 0, __ATOMIC_RELAXED);
	__atomic_store_n(&process.usual_frame, 0, __ATOMIC_RELAXED);
}

/* Groups without a session are left by one that came and went between two events. */
static bool up_to_date(void)
{
	return load_acquire(&process.stamp) && process.session == wanted_session() &&
	       (process.session || !katra_control[0]);
}

/* Letting go of the ring and asking for a session would both take calls that may be forbidden. */
static void retire(void)
{
	store_release(&process.session, 0);
	control_clear();
	store_release(&process.stamp, ++last_stamp);
}

static void attach(void)
{
	if (load_acquire(&process.barred)) {
		retire();
		return;
	}
	let_go();
	if (sys(madvise, &process, sizeof(process), MADV_WIPEONFORK))
		return;
	process.pid = sys(getpid);
	process.session = settings.use_device ? device_attach() : shared_attach();
	store_release(&process.stamp, ++last_stamp);
}

static bool may_attach(void)
{
	/* The child of vfork() would attach its parent's memory to its own ids. */
	return !detached && (settings.use_device || settings.shared_path[0]) && !in_vfork_child();
}

/* Brings the process up to date with its control page, and says whether it is in a session. */
bool process_attached(void)
{
	uint64_t mask;

	if (up_to_date())
		return process.session;
	if (!may_attach())
		return false;
	if (!process_lock(&mask)) {
		count_missed(1);
		return false;
	}
	if (!detached && !up_to_date())
		attach();
	process_unlock(&mask);
	count_missed(0);
	return process.session;
}

int katra_attach(void)
{
	uint64_t mask;

	if (!settings_read || detached) {
		while (!process_lock(&mask))
			;
		read_settings();
		detached = false;
		/* Before another thread's event can: this call might give up waiting for that. */
		if (may_attach() && !up_to_date())
			attach();
		process_unlock(&mask);
	}
	return process_attached() ? 0 : -ENOTCONN;
}

void katra_detach(void)
{
	uint64_t mask;

	while (!process_lock(&mask))
		;
	detached = true;
	control_clear();
	let_go();
	process_unlock(&mask);
}

uint32_t katra_session(void)
{
	return process_attached() ? process.session : 0;
}
