// SPDX-License-Identifier: MIT
/* The handles in the requests that wait for an object, or signal one. */
#include <string.h>

#include "objects.h"
#include "wine.h"

/* What follows a request's header has long been the same in each of these. */
struct request {
	uint32_t header[3];
	uint32_t handle;
	uint32_t operation; /* of event_op */
};

#define RESET_EVENT 2
#define CURRENT_THREAD ((uint32_t)-2)

/* A `select` has an APC's result for its second part, and then one of these with its handles. */
#define SELECT_PART 2

enum select_operation {
	SELECT_ANY = 1,
	SELECT_ALL,
	SELECT_SIGNAL_AND_WAIT,
};

/* The reply to new_thread. */
struct new_thread {
	uint32_t status, size, id, handle;
};

/* The Windows id of the thread that a handle stands for, until the handle is closed. */
static uint32_t thread_handles[1024];
static THREAD_LOCAL uint64_t own_thread, next_thread;

static uint32_t *thread_of(uint32_t handle)
{
	return &thread_handles[handle / 4 % ARRAY_SIZE(thread_handles)];
}

void handles_reply(const char *name, const void *message)
{
	const struct new_thread *reply = message;

	if (!name || strcmp(name, "new_thread") != 0 || reply->status)
		return;
	store_release(thread_of(reply->handle), reply->id);
	next_thread = (uint64_t)reply->id << 32 | reply->handle;
}

uint64_t wine_thread_expected(void)
{
	uint64_t thread = next_thread;

	next_thread = 0;
	return thread;
}

void wine_thread_begins(uint64_t thread)
{
	own_thread = thread;
}

static void thread_ends(void)
{
	uint32_t id = own_thread >> 32, handle = own_thread;

	if (id && load_acquire(thread_of(handle)) == id)
		object_signalled(object_of_handle(handle), true);
	object_thread_ends();
}

static void read_select(const struct iovec *part, struct objects *objects)
{
	const uint32_t *words = part->iov_base, *handles = words + 1;
	size_t count = part->iov_len / sizeof(*words);

	if (count-- < 2 || words[0] < SELECT_ANY || words[0] > SELECT_SIGNAL_AND_WAIT)
		return;
	if (words[0] == SELECT_SIGNAL_AND_WAIT && count > 1) {
		object_signalled(object_of_handle(handles[1]), false);
		count = 1;
	}
	objects->relayed = true;
	objects->count = MIN(count, OBJECTS_MAX);
	objects->all = words[0] == SELECT_ALL && count > 1;
	for (uint32_t i = 0; i < objects->count; i++)
		objects->list[i] = object_of_handle(handles[i]);
}

void handles_request(const char *name, const struct iovec *parts, int count,
		     struct objects *objects)
{
	const struct request *request = parts->iov_base;

	objects->count = 0;
	if (!name)
		return;
	if (!strcmp(name, "select") && count > SELECT_PART)
		read_select(&parts[SELECT_PART], objects);
	else if ((!strcmp(name, "event_op") && request->operation != RESET_EVENT) ||
		 !strcmp(name, "release_semaphore"))
		object_signalled(object_of_handle(request->handle), true);
	else if (!strcmp(name, "release_mutex"))
		object_signalled(object_of_handle(request->handle), false);
	else if (!strcmp(name, "terminate_thread") && request->handle == CURRENT_THREAD)
		thread_ends();
	else if (!strcmp(name, "close_handle"))
		store_release(thread_of(request->handle), 0);
}
