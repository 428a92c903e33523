// SPDX-License-Identifier: MIT
/*
 * Starts sessions with each allocation failing in turn, while a second thread waits to start the
 * same session. Prints how often the first was refused for a lack of memory.
 */
#include <pthread.h>
#include <sched.h>

#include "../abi/abi.h"
#include "failnth.h"

static int session, rival_result;

/* It takes the only CPU whenever it can run, and so the session's lock as soon as that is free. */
static void *rival(void *unused)
{
	if (sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ 1 }))
		err(1, "cannot become a real-time thread");
	usleep(2000);
	rival_result = start(session);
	return NULL;
}

/* Returns whether the failure struck, or could not because the rival was first. */
static bool race(long nth, long *refusals)
{
	struct katra_create create = small_session();
	pthread_t thread;
	bool struck;
	int result;

	create.groups = KATRA_GROUPS_ALL;
	session = recorder(&create);
	if (session < 0 || pthread_create(&thread, NULL, rival, NULL))
		errx(1, "cannot prepare failure %ld", nth);
	sched_yield();
	fail_nth(nth);
	result = start(session);
	struck = fail_nth_struck();
	pthread_join(thread, NULL);
	close(session);
	if (result == -ENOMEM && rival_result != -EALREADY)
		errx(1, "after failure %ld, a second start gave %d", nth, rival_result);
	*refusals += result == -ENOMEM;
	return struck || result == -EALREADY;
}

int main(void)
{
	cpu_set_t first = { 0 };
	long refusals = 0;

	CPU_SET(0, &first);
	if (sched_setaffinity(0, sizeof(first), &first))
		err(1, "cannot keep to one CPU");
	for (long nth = 1; nth < 1000 && race(nth, &refusals); nth++)
		;
	printf("%ld\n", refusals);
	return 0;
}
