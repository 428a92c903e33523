// SPDX-License-Identifier: MIT
/* Looking up hosts. libc talks to the name server where no preload can see it. */
#include <netdb.h>

#include "address.h"
#include "slow.h"
#include "wait.h"

static void resolved_name(const struct slow_call *call, const char *host, bool timed_out)
{
	ssize_t length = readable_length(host);

	slow_write(call, KATRA_CALLS_RESOLVE, length > 0 ? katra_write_string(host, length) : 0,
		   timed_out);
}

static void resolved_host(const struct slow_call *call, int family, const void *host, size_t size,
			  bool timed_out)
{
	struct phrase *phrase = PHRASE(INET6_ADDRSTRLEN);

	if (size >= (family == AF_INET ? sizeof(struct in_addr) : sizeof(struct in6_addr)) &&
	    readable(host, size))
		phrase_add_host(phrase, family, host);
	slow_write(call, KATRA_CALLS_RESOLVE, phrase_key(phrase), timed_out);
}

static void resolved_address(const struct slow_call *call, const void *address, size_t size,
			     bool timed_out)
{
	union address copy;

	address_copy(&copy, address, size);
	if (copy.family == AF_INET)
		resolved_host(call, AF_INET, &copy.v4.sin_addr, sizeof(struct in_addr), timed_out);
	else
		resolved_host(call, copy.family, &copy.v6.sin6_addr, sizeof(struct in6_addr),
			      timed_out);
}

HOOK(int, getaddrinfo, const char *host, const char *service, const void *hints, void *found)
{
	TIMED("getaddrinfo", recording_sync(), REAL(getaddrinfo)(host, service, hints, found),
	      resolved_name(&slow, host, result == EAI_AGAIN));
}

HOOK(int, getnameinfo, const void *address, socklen_t size, char *host, socklen_t host_room,
     char *service, socklen_t service_room, int flags)
{
	TIMED("getnameinfo", recording_sync(),
	      REAL(getnameinfo)(address, size, host, host_room, service, service_room, flags),
	      resolved_address(&slow, address, size, result == EAI_AGAIN));
}

HOOK(void *, gethostbyname, const char *host)
{
	TIMED("gethostbyname", recording_sync(), REAL(gethostbyname)(host),
	      resolved_name(&slow, host, !result && h_errno == TRY_AGAIN));
}

HOOK(void *, gethostbyname2, const char *host, int family)
{
	TIMED("gethostbyname", recording_sync(), REAL(gethostbyname2)(host, family),
	      resolved_name(&slow, host, !result && h_errno == TRY_AGAIN));
}

HOOK(void *, gethostbyaddr, const void *host, socklen_t size, int family)
{
	TIMED("gethostbyaddr", recording_sync(), REAL(gethostbyaddr)(host, size, family),
	      resolved_host(&slow, family, host, size, !result && h_errno == TRY_AGAIN));
}

#define ANSWER_PARAMETERS void *entry, char *buffer, size_t room, void *found, int *error
#define ANSWER_ARGUMENTS entry, buffer, room, found, error

HOOK(int, gethostbyname_r, const char *host, ANSWER_PARAMETERS)
{
	TIMED("gethostbyname", recording_sync(), REAL(gethostbyname_r)(host, ANSWER_ARGUMENTS),
	      resolved_name(&slow, host, result == EAGAIN));
}

HOOK(int, gethostbyname2_r, const char *host, int family, ANSWER_PARAMETERS)
{
	TIMED("gethostbyname", recording_sync(),
	      REAL(gethostbyname2_r)(host, family, ANSWER_ARGUMENTS),
	      resolved_name(&slow, host, result == EAGAIN));
}

HOOK(int, gethostbyaddr_r, const void *host, socklen_t size, int family, ANSWER_PARAMETERS)
{
	TIMED("gethostbyaddr", recording_sync(),
	      REAL(gethostbyaddr_r)(host, size, family, ANSWER_ARGUMENTS),
	      resolved_host(&slow, family, host, size, result == EAGAIN));
}
