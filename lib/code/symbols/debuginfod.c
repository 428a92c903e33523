// SPDX-License-Identifier: MIT
#include "code/symbols/debuginfod.h"

#include <dlfcn.h>
#include <elfutils/debuginfod.h>
#include <errno.h>
#include <string.h>

/* It brings curl and some thirty more libraries, so it is loaded only when it is asked for. */
#define LIBRARY "libdebuginfod.so.1"
#define FUNCTION(library, name) ((__typeof__(name) *)dlsym(library, #name))

int debuginfod_check(struct error *error)
{
	const char *servers = getenv(DEBUGINFOD_URLS_ENV_VAR) ?: "";

	if (!servers[strspn(servers, " ")])
		return fail(error, "cannot use debuginfod: no server is named; set %s",
			    DEBUGINFOD_URLS_ENV_VAR);
	if (!dlopen(LIBRARY, RTLD_LAZY))
		return fail(error, "cannot use debuginfod: %s is missing; install libdebuginfod1",
			    LIBRARY);
	return 0;
}

int debuginfod_fetch(struct job *job, const char *id)
{
	void *library = job->settings.debuginfod ? dlopen(LIBRARY, RTLD_LAZY) : NULL;
	debuginfod_client *client;
	int fd;

	/* The id becomes a part of a URL and of a path in the cache. */
	if (!library || id[strspn(id, "0123456789abcdef")])
		return -1;
	client = FUNCTION(library, debuginfod_begin)();
	if (!client)
		return -1;
	fd = FUNCTION(library, debuginfod_find_debuginfo)(client, (const unsigned char *)id, 0,
							  NULL);
	FUNCTION(library, debuginfod_end)(client);
	if (fd < 0 && fd != -ENOENT)
		reply_note(job, "cannot ask debuginfod about %s: %s", job->module.name,
			   strerror(-fd));
	return MAX(fd, -1);
}
