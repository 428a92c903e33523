// SPDX-License-Identifier: MIT
/* Writes events, good and bad, and exits if its memory or its descriptors change for it. */
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include <katra.h>

#define SIZE 4096

/* Takes any hole that the library leaves in the address space, and faults if it is taken back. */
static void *use_memory(void *unused)
{
	for (;;) {
		volatile char *page =
			mmap(NULL, SIZE, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

		usleep(200);
		*page = 1;
		munmap((void *)page, SIZE);
		katra_mark("other thread");
	}
	return NULL;
}

static int open_descriptors(void)
{
	int count = 0;

	for (int fd = 900; fd < 910; fd++)
		count += fcntl(fd, F_GETFD) >= 0;
	return count;
}

int main(void)
{
	pthread_t thread;

	if (pthread_create(&thread, NULL, use_memory, NULL))
		return 1;
	while (open_descriptors() <= 1) {
		bool recorded = katra_enabled();

		katra_emit_none(KATRA_KIND_PAD, KATRA_PHASE_INSTANT, 0);
		katra_frame_mark();
		if (recorded && open_descriptors() <= 1)
			katra_snapshot();
		usleep(1000);
	}
	puts("# the library has leaked a descriptor");
	return 1;
}
