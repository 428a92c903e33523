// SPDX-License-Identifier: MIT
/* Prints the ns that some calls take: run it plainly, and then under katra record. */
#include <fcntl.h>
#include <pthread.h>
#include <unistd.h>

#include "measure.h"

static void *nothing(void *argument)
{
	return argument;
}

int main(int argc, char **argv)
{
	pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
	const char *path = "/etc/passwd";
	int fd = open(path, O_RDONLY);
	void *volatile block;
	pthread_t thread;
	char byte;

	/* glibc takes short cuts in a process that has never had a second thread. */
	CHECK(!pthread_create(&thread, NULL, nothing, NULL) && !pthread_join(thread, NULL));
	MEASURE("malloc and free", free(block = malloc(32)));
	MEASURE("lock and unlock", (pthread_mutex_lock(&mutex), pthread_mutex_unlock(&mutex)));
	MEASURE("pread", CHECK(pread(fd, &byte, 1, 0) == 1));
	MEASURE("open and close", CHECK(!close(open(path, O_RDONLY))));
	return 0;
}
