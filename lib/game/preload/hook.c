// SPDX-License-Identifier: MIT
#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <string.h>
#include <sys/syscall.h>

#include "hook.h"
#include "sums.h"

/* The smallest page of any architecture. */
#define PAGE 4096

extern struct real __start_katra_reals[] __attribute__((visibility("hidden")));
extern struct real __stop_katra_reals[] __attribute__((visibility("hidden")));

THREAD_LOCAL struct silence silence;

/* A program that probes with dlsym() finds our hook even where libc lacks the function. */
static long missing(void)
{
	errno = ENOSYS;
	return -1;
}

/* The hooked functions whose first version behaves differently from today's. */
static const struct revision {
	const char *name, *first, *current;
} revisions[] = {
#if defined(__x86_64__) || defined(__i386__)
#define CONDVAR_REVISION(name)                                                         \
	{                                                                              \
		"pthread_cond_" name, sizeof(long) == 8 ? "GLIBC_2.2.5" : "GLIBC_2.0", \
			"GLIBC_2.3.2"                                                  \
	}
	CONDVAR_REVISION("wait"),
	CONDVAR_REVISION("timedwait"),
	CONDVAR_REVISION("signal"),
	CONDVAR_REVISION("broadcast"),
	{ "posix_spawn", sizeof(long) == 8 ? FIRST_GLIBC : "GLIBC_2.2", "GLIBC_2.15" },
	{ "posix_spawnp", sizeof(long) == 8 ? FIRST_GLIBC : "GLIBC_2.2", "GLIBC_2.15" },
#endif
	{ "pthread_kill", FIRST_GLIBC, "GLIBC_2.34" },
#ifdef __i386__
	{ "sem_wait", "GLIBC_2.0", "GLIBC_2.1" },
	{ "sem_post", "GLIBC_2.0", "GLIBC_2.1" },
	{ "pthread_create", "GLIBC_2.0", "GLIBC_2.1" },
	{ "fopen", "GLIBC_2.0", "GLIBC_2.1" },
	{ "fclose", "GLIBC_2.0", "GLIBC_2.1" },
	{ "popen", "GLIBC_2.0", "GLIBC_2.1" },
	{ "pclose", "GLIBC_2.0", "GLIBC_2.1" },
	{ "readdir64", "GLIBC_2.1", "GLIBC_2.2" },
	{ "scandir64", "GLIBC_2.1", "GLIBC_2.2" },
	{ "dlopen", "GLIBC_2.0", "GLIBC_2.1" },
	{ "gethostbyname_r", "GLIBC_2.0", "GLIBC_2.1.2" },
	{ "gethostbyname2_r", "GLIBC_2.0", "GLIBC_2.1.2" },
	{ "gethostbyaddr_r", "GLIBC_2.0", "GLIBC_2.1.2" },
#endif
	{ NULL }
};

void *libc_dlsym(void *handle, const char *name)
{
	static void *(*function)(void *handle, const char *name);

	if (!load_acquire(&function))
		store_release(&function, dlvsym(RTLD_NEXT, "dlsym", FIRST_GLIBC));
	return function(handle, name);
}

static int find_holder(struct dl_phdr_info *info, size_t size, void *argument)
{
	const void **address = argument;

	for (int i = 0; i < info->dlpi_phnum; i++) {
		const ElfW(Phdr) *segment = &info->dlpi_phdr[i];

		if (segment->p_type == PT_LOAD &&
		    (uintptr_t)*address - info->dlpi_addr - segment->p_vaddr < segment->p_memsz) {
			*address = info->dlpi_phdr;
			return 1;
		}
	}
	return 0;
}

const void *object_holding(const void *address)
{
	return dl_iterate_phdr(find_holder, &address) ? address : NULL;
}

/* Before glibc 2.36, RTLD_NEXT finds the first version. dlvsym() alone skips other preloads. */
static void *find_next(const char *name)
{
	void *function = libc_dlsym(RTLD_NEXT, name);

	for (const struct revision *revision = revisions; revision->name; revision++)
		if (name[0] == revision->name[0] && !strcmp(name, revision->name) &&
		    function == dlvsym(RTLD_NEXT, name, revision->first))
			return dlvsym(RTLD_NEXT, name, revision->current);
	return function;
}

static void resolve(struct real *real)
{
	void *function = real->version ? dlvsym(RTLD_NEXT, real->name, real->version) :
					 find_next(real->name);

	if (!function) {
		dlerror();
		function = missing;
	}
	__atomic_store_n(&real->function, function, __ATOMIC_RELAXED);
}

/* True at least of the hooked functions that came after glibc 2.31, the oldest that we run on. */
static bool may_be_missing(const struct real *real)
{
	static const char *const parts[] = { "epoll_pwait2", "close_range", "closefrom", "stat",
					     "pthread_kill" };

	for (size_t i = 0; i < ARRAY_SIZE(parts); i++)
		if (strstr(real->name, parts[i]))
			return true;
	/* The names for a 64-bit time_t in a 32-bit program. */
	return real->name[0] == '_' && strstr(real->name, "64");
}

/*
 * A dlsym() that fails calls the program's allocator, which may be the caller of @wanted. So such a
 * function waits for its own first call, or for the constructor, which gives NULL.
 */
static void resolve_all(const struct real *wanted)
{
	int saved = errno;

	silence.resolving = true;
	for (struct real *real = __start_katra_reals; real < __stop_katra_reals; real++)
		if (!__atomic_load_n(&real->function, __ATOMIC_RELAXED) &&
		    (!wanted || real == wanted || !may_be_missing(real)))
			resolve(real);
	silence.resolving = false;
	errno = saved;
}

/*
 * All at once, and at the latest here: dlsym() is not safe in a signal handler, and would discard
 * an error that the program has yet to fetch with dlerror().
 */
__attribute__((constructor(101))) static void resolve_on_load(void)
{
	resolve_all(NULL);
}

void *real_resolve(struct real *real)
{
	if (silence.resolving)
		resolve(real);
	else
		resolve_all(real);
	return __atomic_load_n(&real->function, __ATOMIC_RELAXED);
}

bool silence_holds(void)
{
	if (silence.own_work)
		return true;
	if (silence.owner && silence.owner != plain_syscall(SYS_gettid, 0, 0, 0, 0))
		return true;
	/* The parent of vfork() runs again only when the child has let go of its memory. */
	if (!silence.shared_for_good) {
		silence.owner = 0;
		silence.any = false;
	}
	return false;
}

void silence_set_own_work(bool own_work)
{
	silence.own_work = own_work;
	silence.any = true;
	sums_forget_latest();
}

/* The kernel copies the mask in before it rejects the operation, and so changes nothing. */
static bool page_readable(uintptr_t address)
{
	uintptr_t page = address & -PAGE;
	int saved = errno;
	bool faulted;

	if (page == ((uintptr_t)&saved & -PAGE))
		return true;
	faulted = !page || (plain_syscall(SYS_rt_sigprocmask, -1, page, 0, 8) && errno == EFAULT);
	errno = saved;
	return !faulted;
}

bool readable(const void *address, size_t size)
{
	uintptr_t at = (uintptr_t)address;

	if (size > UINTPTR_MAX - at)
		return false;
	for (uintptr_t end = at + size; at < end; at = (at | (PAGE - 1)) + 1)
		if (!page_readable(at))
			return false;
	return true;
}

ssize_t readable_length(const char *text)
{
	size_t length = 0;

	while (length < PATH_MAX) {
		size_t room = PAGE - ((uintptr_t)text + length) % PAGE, found;

		if (!page_readable((uintptr_t)text + length))
			return -1;
		found = strnlen(text + length, room);
		length += found;
		if (found < room)
			break;
	}
	return MIN(length, PATH_MAX);
}

/* snprintf() is not safe in a signal handler. */
const char *numbered(char *buffer, size_t size, const char *prefix, uint32_t number)
{
	size_t length = strlen(prefix);
	char *at = buffer + size;

	*--at = '\0';
	do
		*--at = '0' + number % 10;
	while (number /= 10);
	return memcpy(at - length, prefix, length);
}

/* AddressSanitizer refuses to start behind a preload unless told that it may. */
EXPORT const char *__asan_default_options(void);

const char *__asan_default_options(void)
{
	return "verify_asan_link_order=0";
}
