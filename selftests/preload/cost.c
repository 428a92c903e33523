// SPDX-License-Identifier: MIT
/* Prints the ns that some calls take: run it plainly, and then under katra record. */
#include <dirent.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <sys/ioctl.h>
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
	int fd = open(path, O_RDONLY), ends[2];
	FILE *null = fopen("/dev/null", "w");
	DIR *folder = opendir("/usr/bin");
	void *volatile block;
	pthread_t thread;
	char byte;

	CHECK(null && folder && !pipe(ends));
	/* glibc takes short cuts in a process that has never had a second thread. */
	CHECK(!pthread_create(&thread, NULL, nothing, NULL) && !pthread_join(thread, NULL));
	MEASURE("malloc and free", free(block = malloc(32)));
	MEASURE("lock and unlock", (pthread_mutex_lock(&mutex), pthread_mutex_unlock(&mutex)));
	MEASURE("pread", CHECK(pread(fd, &byte, 1, 0) == 1));
	MEASURE("open and close", CHECK(!close(open(path, O_RDONLY))));
	MEASURE("poll", CHECK(poll(&(struct pollfd){ ends[1], POLLOUT }, 1, 1) == 1));
	MEASURE("write and read a pipe", CHECK(write(ends[1], "", 1) == read(ends[0], &byte, 1)));
	MEASURE("ioctl", CHECK(!ioctl(ends[0], FIONREAD, &(int){ 0 })));
	MEASURE("failed access", CHECK(access("/etc/no such file", R_OK)));
	MEASURE("readdir", readdir(folder) ? (void)0 : rewinddir(folder));
	MEASURE("sched_yield", sched_yield());
	MEASURE("fwrite", fwrite(path, 1, 8, null));
	MEASURE("fprintf", fprintf(null, "%d %s\n", fd, path));
	return 0;
}
