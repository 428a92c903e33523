// SPDX-License-Identifier: MIT
/*
 * Waits in the three ways of Proton's ntdll.so, none of which Debian's Wine has. Each scenario
 * polls an object, times out on it, is woken through it, and then through a second one.
 */
#include <fcntl.h>
#include <linux/futex.h>
#include <poll.h>
#include <pthread.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "../../preload/workload.h"
#include "util/clock.h"

#define EXPORT __attribute__((visibility("default")))
#define FOREVER (-1)
#define TIMED_OUT (-1)

struct method {
	int (*wait)(int ms);
	void (*signal)(int index);
};

static int device, objects[2], turn;

EXPORT void NtQueueApcThread(void);

void NtQueueApcThread(void)
{
}

static void *signal_later(void *method)
{
	printf("signaller%d %d\n", turn, gettid());
	usleep(100000);
	((const struct method *)method)->signal(turn);
	return NULL;
}

static void play(struct method method)
{
	pthread_t thread;

	CHECK(method.wait(0) == TIMED_OUT && method.wait(20) == TIMED_OUT);
	for (turn = 0; turn < 2; turn++) {
		CHECK(!pthread_create(&thread, NULL, signal_later, &method));
		CHECK(method.wait(FOREVER) == turn && !pthread_join(thread, NULL));
	}
}

static int ntsync_wait(int ms)
{
	struct {
		uint64_t deadline, objects;
		uint32_t count, index, flags, owner, alert, pad;
	} wait = { ms < 0 ? UINT64_MAX : monotonic_ns() + ms * NS_PER_MS, (uintptr_t)objects, 2,
		   .owner = 1 };

	if (!ioctl(device, _IOWR('N', 0x82, wait), &wait))
		return wait.index;
	CHECK(errno == ETIMEDOUT);
	return TIMED_OUT;
}

static void ntsync_signal(int index)
{
	CHECK(!ioctl(objects[index], _IOR('N', 0x88, uint32_t), &(uint32_t){ 0 }));
}

static void ntsync(void)
{
	uint32_t automatic[2] = { 0 };

	device = open("/dev/ntsync", O_RDONLY);
	for (int i = 0; i < 2; i++)
		CHECK((objects[i] = ioctl(device, _IOW('N', 0x87, automatic), automatic)) >= 0);
	play((struct method){ ntsync_wait, ntsync_signal });
}

static int esync_wait(int ms)
{
	struct pollfd fds[] = { { objects[0], POLLIN }, { objects[1], POLLIN } };
	eventfd_t value;

	if (!(ms < 0 ? poll(fds, 2, -1) :
		       ppoll(fds, 2, &(struct timespec){ 0, ms * 1000000L }, NULL)))
		return TIMED_OUT;
	CHECK(!eventfd_read(objects[!fds[0].revents], &value));
	return !fds[0].revents;
}

static void esync_signal(int index)
{
	CHECK(write(objects[index], &(uint64_t){ 1 }, 8) == 8);
}

static void esync(void)
{
	int ends[2];

	for (int i = 0; i < 2; i++)
		objects[i] = eventfd(0, EFD_NONBLOCK);
	play((struct method){ esync_wait, esync_signal });
	CHECK(!pipe(ends) && !poll(&(struct pollfd){ ends[0], POLLIN }, 1, 5));
}

/* An object that is signalled already, or a timeout of 0, takes no syscall. */
static int fsync_wait(int ms)
{
	uint64_t deadline = monotonic_ns() + ms * NS_PER_MS;
	int64_t time[] = { deadline / NS_PER_S, deadline % NS_PER_S };
	struct futex_waitv list[] = { { 0, (uintptr_t)&objects[0], FUTEX_32 },
				      { 0, (uintptr_t)&objects[1], FUTEX_32 } };

	do {
		for (int i = 0; i < 2; i++)
			if (__atomic_exchange_n(&objects[i], 0, __ATOMIC_SEQ_CST))
				return i;
	} while (ms &&
		 syscall(SYS_futex_waitv, list, 2, 0, ms < 0 ? NULL : time, CLOCK_MONOTONIC) >= 0);
	return TIMED_OUT;
}

static void fsync_signal(int index)
{
	store_release(&objects[index], 1);
	CHECK(syscall(SYS_futex, &objects[index], FUTEX_WAKE, 1, NULL, 0, 0) >= 0);
}

static void with_fsync(void)
{
	CHECK(syscall(SYS_futex_waitv, NULL, 0, 0, NULL, 0) && errno == EINVAL);
	play((struct method){ fsync_wait, fsync_signal });
}

EXPORT const struct scenario ntdll_scenarios[] = {
	{ "ntsync", ntsync }, { "esync", esync }, { "fsync", with_fsync }, { NULL }
};
