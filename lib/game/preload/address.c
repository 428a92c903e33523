// SPDX-License-Identifier: MIT
#include <string.h>

#include "address.h"

#define V6_GROUPS 8

void address_copy(union address *address, const void *from, size_t size)
{
	size = MIN(size, sizeof(address->local));
	memset(address, 0, sizeof(*address));
	if (from && readable(from, size))
		memcpy(address, from, size);
}

static void add_v4(struct phrase *phrase, const uint8_t *bytes)
{
	for (int i = 0; i < 4; i++) {
		phrase_add(phrase, i ? "." : "");
		phrase_add_number(phrase, bytes[i], 10);
	}
}

/* The longest run of two or more zero groups is left out. */
static void add_v6(struct phrase *phrase, const struct in6_addr *host)
{
	int gap = V6_GROUPS, gap_length = 1;

	for (int i = 0, run = 0; i < V6_GROUPS; i++) {
		run = host->s6_addr16[i] ? 0 : run + 1;
		if (run > gap_length) {
			gap = i + 1 - run;
			gap_length = run;
		}
	}
	for (int i = 0; i < V6_GROUPS; i++) {
		if (i == gap) {
			phrase_add(phrase, "::");
			i += gap_length - 1;
			continue;
		}
		phrase_add(phrase, i && i != gap + gap_length ? ":" : "");
		phrase_add_number(phrase, ntohs(host->s6_addr16[i]), 16);
	}
}

void phrase_add_host(struct phrase *phrase, int family, const void *host)
{
	struct in6_addr v6;

	if (family == AF_INET) {
		add_v4(phrase, host);
	} else if (family == AF_INET6) {
		memcpy(&v6, host, sizeof(v6));
		if (IN6_IS_ADDR_V4MAPPED(&v6))
			add_v4(phrase, v6.s6_addr + 12);
		else
			add_v6(phrase, &v6);
	}
}

static void add_path(struct phrase *phrase, const union address *address)
{
	const char *path = address->bytes + offsetof(struct sockaddr_un, sun_path);

	if (!path[0] && path[1]) {
		phrase_add(phrase, "@");
		path++;
	}
	phrase_add(phrase, path);
}

void phrase_add_address(struct phrase *phrase, const union address *address)
{
	if (address->family == AF_UNIX) {
		add_path(phrase, address);
	} else if (address->family == AF_INET) {
		phrase_add_host(phrase, AF_INET, &address->v4.sin_addr);
		phrase_add(phrase, ":");
		phrase_add_number(phrase, ntohs(address->v4.sin_port), 10);
	} else if (address->family == AF_INET6) {
		bool mapped = IN6_IS_ADDR_V4MAPPED(&address->v6.sin6_addr);

		phrase_add(phrase, mapped ? "" : "[");
		phrase_add_host(phrase, AF_INET6, &address->v6.sin6_addr);
		phrase_add(phrase, mapped ? ":" : "]:");
		phrase_add_number(phrase, ntohs(address->v6.sin6_port), 10);
	}
}
