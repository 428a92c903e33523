/* SPDX-License-Identifier: MIT */
/* Sockets' addresses as text. */
#ifndef KATRA_PRELOAD_ADDRESS_H
#define KATRA_PRELOAD_ADDRESS_H

#include <netinet/in.h>
#include <sys/un.h>

#include "phrase.h"

/* Zero where the address is shorter, so that a path always ends. */
union address {
	sa_family_t family;
	struct sockaddr_in v4;
	struct sockaddr_in6 v6;
	struct sockaddr_un local;
	char bytes[sizeof(struct sockaddr_un) + 1];
};

/* From a pointer of the program's. The family is AF_UNSPEC if that is bad. */
void address_copy(union address *address, const void *from, size_t size);

/* @host is a struct in_addr or a struct in6_addr. */
void phrase_add_host(struct phrase *phrase, int family, const void *host);
/* HOST:PORT or a path; nothing for another family. */
void phrase_add_address(struct phrase *phrase, const union address *address);

#endif
