// SPDX-License-Identifier: MIT
/* Locks on files. */
#include <fcntl.h>
#include <stdarg.h>
#include <sys/file.h>
#include <unistd.h>

#include "descriptors.h"
#include "sandbox.h"
#include "slow.h"
#include "wait.h"

static void locked(const struct slow_call *call, int fd)
{
	struct phrase *phrase = PHRASE(FD_PATH_MAX);

	phrase_add(phrase, "lock:");
	if (!sandboxed())
		fd_add_path(fd, phrase);
	slow_write(call, KATRA_CALLS_PEER, phrase_key(phrase), false);
}

HOOK(int, flock, int fd, int operation)
{
	TIMED("flock", recording_sync() && !(operation & (LOCK_NB | LOCK_UN)),
	      REAL(flock)(fd, operation), locked(&slow, fd));
}

#define LOCKF_HOOK(name, offset_t)                                           \
	HOOK(int, name, int fd, int operation, offset_t length)              \
	{                                                                    \
		TIMED("lockf", recording_sync() && operation == F_LOCK,      \
		      REAL(name)(fd, operation, length), locked(&slow, fd)); \
	}

LOCKF_HOOK(lockf, long)
LOCKF_HOOK(lockf64, int64_t)

static bool waits_for_lock(int command)
{
	/* On i386 the headers give only the command for 64-bit offsets. */
	const int with_long_offsets = 7;

	return command == F_SETLKW || command == with_long_offsets || command == F_OFD_SETLKW;
}

#define FCNTL_HOOK(name)                                                     \
	HOOK(int, name, int fd, int command, ...)                            \
	{                                                                    \
		void *argument = NEXT_WORD(command);                         \
                                                                             \
		TIMED("fcntl", waits_for_lock(command) && recording_sync(),  \
		      REAL(name)(fd, command, argument), locked(&slow, fd)); \
	}

FCNTL_HOOK(fcntl64)
/* i386 has two versions of plain fcntl(), which take different structs. */
#ifdef __i386__
FCNTL_HOOK(__fcntl_time64)
#else
FCNTL_HOOK(fcntl)
#endif
