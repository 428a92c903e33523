// SPDX-License-Identifier: MIT
#include "waiter.h"

#include <semaphore.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "game/display/shown.h"

#define AWAITED_MAX 64

/*
 * The wait is made in slices, so that the thread can be stopped, and so that it knows when it was
 * late itself. A slice is too short for the module to take a stack of it.
 */
#define SLICE_NS (3 * NS_PER_MS)
#define ERROR_MAX_NS (SLICE_NS + NS_PER_MS)

/* No display shows two frames this close together. */
#define TOGETHER_NS (500 * NS_PER_US)

#define EXIT_PATIENCE_NS (100 * NS_PER_MS)

struct waiter {
	struct device *device;
	VkSwapchainKHR swapchain;
	uint64_t id;
	bool second_version;
	pthread_t thread;
	sem_t work; /* counts the presents, and the request to stop */
	bool stopping; /* atomic */
	uint32_t added, taken; /* atomic; each has one writer */
	struct awaited presents[AWAITED_MAX];
	uint64_t pending_ns; /* the last moment at which a present was seen to be waiting still */
};

/* Atomic. A game may exit with its swapchain alive, and its driver then takes itself apart. */
static bool exiting;
static uint32_t in_driver;
static pid_t owner;

static void leave_driver(void)
{
	uint64_t deadline = monotonic_ns() + EXIT_PATIENCE_NS;

	__atomic_store_n(&exiting, true, __ATOMIC_SEQ_CST);
	while (owner == getpid() && __atomic_load_n(&in_driver, __ATOMIC_SEQ_CST) &&
	       monotonic_ns() < deadline)
		usleep(200);
}

/* The driver has its own handlers by now, so this one runs before them. */
static void prepare_for_exit(void)
{
	owner = getpid();
	atexit(leave_driver);
}

static VkResult wait_once(struct waiter *waiter, uint64_t present_id, uint64_t timeout)
{
	const struct device *device = waiter->device;
	const VkPresentWait2InfoKHR info = { VK_STRUCTURE_TYPE_PRESENT_WAIT_2_INFO_KHR, NULL,
					     present_id, timeout };
	uint64_t start = monotonic_ns();
	VkResult result;

	__atomic_add_fetch(&in_driver, 1, __ATOMIC_SEQ_CST);
	if (__atomic_load_n(&exiting, __ATOMIC_SEQ_CST) || load_acquire(&waiter->stopping))
		result = VK_ERROR_OUT_OF_DATE_KHR;
	else if (waiter->second_version)
		result = device->next.WaitForPresent2KHR(device->handle, waiter->swapchain, &info);
	else
		result = device->next.WaitForPresentKHR(device->handle, waiter->swapchain,
							present_id, timeout);
	__atomic_sub_fetch(&in_driver, 1, __ATOMIC_SEQ_CST);
	if (result == VK_TIMEOUT)
		waiter->pending_ns = MIN(start + timeout, monotonic_ns());
	return result;
}

static bool is_done(VkResult result)
{
	return result == VK_SUCCESS || result == VK_SUBOPTIMAL_KHR;
}

/* A wait also ends when a later present is shown. */
static bool next_is_done_too(struct waiter *waiter)
{
	uint32_t next = waiter->taken + 1;

	return next != load_acquire(&waiter->added) &&
	       is_done(wait_once(waiter, waiter->presents[next % AWAITED_MAX].present_id,
				 TOGETHER_NS));
}

static struct katra_shown_payload await(struct waiter *waiter, const struct awaited *present)
{
	struct katra_shown_payload shown = { present->frame, .outcome = KATRA_SHOWN_UNKNOWN };
	VkResult result = wait_once(waiter, present->present_id, 0);
	uint64_t now, earliest;

	while (result == VK_TIMEOUT && timing_display())
		result = wait_once(waiter, present->present_id, SLICE_NS);
	now = monotonic_ns();
	earliest = MAX(waiter->pending_ns, present->presented_ns);
	if (!is_done(result) || now - earliest > ERROR_MAX_NS)
		return shown;
	if (!next_is_done_too(waiter)) {
		shown.outcome = KATRA_SHOWN_DISPLAYED;
		shown.shown_ns = now;
	} else if (present->replaceable && monotonic_ns() - now <= 2 * TOGETHER_NS) {
		shown.outcome = KATRA_SHOWN_DROPPED;
	}
	return shown;
}

static void *run(void *context)
{
	struct waiter *waiter = context;

	pthread_setname_np(pthread_self(), "katra-display");
	for (;;) {
		struct katra_shown_payload shown;

		if (sem_wait(&waiter->work))
			continue;
		if (load_acquire(&waiter->stopping))
			return NULL;
		shown = await(waiter, &waiter->presents[waiter->taken % AWAITED_MAX]);
		write_shown(waiter->id, &shown);
		store_release(&waiter->taken, waiter->taken + 1);
	}
}

/* The game's signals are not for this thread. */
static bool start(struct waiter *waiter)
{
	sigset_t all, before;
	int error;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	error = pthread_create(&waiter->thread, NULL, run, waiter);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	return !error;
}

struct waiter *waiter_new(struct device *device, VkSwapchainKHR swapchain, uint64_t id,
			  bool second_version)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	struct waiter *waiter = calloc(1, sizeof(*waiter));

	if (!waiter)
		return NULL;
	*waiter = (struct waiter){ device, swapchain, id, second_version };
	sem_init(&waiter->work, 0, 0);
	pthread_once(&once, prepare_for_exit);
	if (start(waiter))
		return waiter;
	free(waiter);
	return NULL;
}

void waiter_add(struct waiter *waiter, struct awaited present)
{
	if (waiter->added - load_acquire(&waiter->taken) == AWAITED_MAX)
		return;
	waiter->presents[waiter->added % AWAITED_MAX] = present;
	store_release(&waiter->added, waiter->added + 1);
	sem_post(&waiter->work);
}

void waiter_free(struct waiter *waiter)
{
	if (!waiter)
		return;
	store_release(&waiter->stopping, true);
	sem_post(&waiter->work);
	pthread_join(waiter->thread, NULL);
	sem_destroy(&waiter->work);
	free(waiter);
}
