// SPDX-License-Identifier: MIT
/* A game that uses the module at random, and mostly wrongly, until it is killed. */
#include "chaos.h"

#include <linux/netlink.h>
#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include <katra/stacks.h>

#define THREADS 4

/* The threads share these descriptors, and replace them under each other. */
#define FIRST_FD 100
#define NR_FDS 4

struct player {
	struct chaos *chaos;
	unsigned int seed;
	char *mapping;
	size_t size;
	uint32_t record[KATRA_RECORD_MAX / 4];
	struct genl genl;
};

union argument {
	uint32_t words[128];
	struct katra_hello hello;
	struct katra_create create;
	struct katra_target target;
	struct katra_attach attach;
	struct katra_append append;
	struct katra_stack_ring stack_ring;
	struct katra_mappings mappings;
};

static const uint32_t sizes[NR_IOCTLS] = {
	sizeof(struct katra_hello),	  sizeof(struct katra_create),
	sizeof(struct katra_target),	  sizeof(struct katra_start),
	[5] = sizeof(struct katra_stats), sizeof(struct katra_clock_pair),
	sizeof(struct katra_attach),	  sizeof(struct katra_thread_id),
	sizeof(struct katra_append),	  [13] = sizeof(struct katra_stack_ring),
	sizeof(struct katra_mappings),	  sizeof(struct katra_open_mapping),
};

static const char read_only[64] = { sizeof(read_only) };
static struct katra_ring_size ring_size;
static pid_t last_thread;

#define BELOW(limit) ((unsigned int)rand_r(&player->seed) % (limit))
#define ONE_OF(...)                                          \
	({                                                   \
		const uint32_t choices_[] = { __VA_ARGS__ }; \
		choices_[BELOW(ARRAY_SIZE(choices_))];       \
	})

static int any_fd(struct player *player)
{
	return FIRST_FD + (int)BELOW(NR_FDS);
}

static void judge(struct player *player, unsigned int what, int result)
{
	static const int documented[] = { EBADF,  EFAULT,     EINVAL,	 E2BIG,	   EPROTO,
					  EPERM,  EACCES,     EBUSY,	 EDQUOT,   EALREADY,
					  ESRCH,  ENOSPC,     ESHUTDOWN, ENOTCONN, EPROTONOSUPPORT,
					  ERANGE, EOPNOTSUPP, ENODATA,	 EAGAIN,   ENOENT };

	if (!result) {
		__atomic_add_fetch(&player->chaos->successes[what], 1, __ATOMIC_RELAXED);
		return;
	}
	for (size_t i = 0; i < ARRAY_SIZE(documented); i++)
		if (result == -documented[i])
			return;
	dprintf(STDOUT_FILENO, "# call %u gave %d\n", what, result);
	__atomic_add_fetch(&player->chaos->undocumented, 1, __ATOMIC_RELAXED);
}

/* Arguments that would do, so that one wrong word among them gets far. */
static void fill(struct player *player, unsigned int number, union argument *argument)
{
	switch (KATRA_IOC(number)) {
	case KATRA_IOC_HELLO:
		argument->hello.version = 1;
		break;
	case KATRA_IOC_CREATE:
		argument->create = small_session();
		argument->create.groups = rand_r(&player->seed) & KATRA_GROUPS_ALL;
		argument->create.clock = BELOW(2);
		break;
	case KATRA_IOC_TARGET:
		argument->target.pid = BELOW(2) ? getpid() : load_acquire(&last_thread);
		break;
	case KATRA_IOC_ATTACH:
		memcpy(argument->attach.token, player->chaos->token, KATRA_TOKEN_SIZE);
		break;
	case KATRA_IOC_STACK_RING:
		argument->stack_ring.lane_size = KATRA_STACK_LANE_MIN;
		break;
	case KATRA_IOC_MAPPINGS:
		argument->mappings.count = 1;
		argument->mappings.mappings = (uintptr_t)player->record;
		break;
	case KATRA_IOC_APPEND:
		argument->append.length = 16 + 8 * BELOW(62);
		argument->append.record = (uintptr_t)player->record;
		player->record[0] = (odd_number(&player->seed) & ~(0x3fU << 21)) |
				    argument->append.length / 8 << 21;
		break;
	}
	argument->words[0] = sizes[number];
}

static void make_ioctl(struct player *player)
{
	unsigned int number = BELOW(NR_IOCTLS);
	union argument argument = { 0 };
	void *address = sizes[number] ? &argument : NULL;
	int result;

	/* Or no session would get far. */
	if (KATRA_IOC(number) == KATRA_IOC_STOP && BELOW(8))
		return;
	fill(player, number, &argument);
	if (!BELOW(3))
		argument.words[BELOW(MIN(sizes[number] / 4, 16) + 1)] = odd_number(&player->seed);
	if (!BELOW(8)) {
		void *const wrong[] = { NULL, (void *)8, (void *)-8L, (void *)read_only,
					(char *)&argument + 1 };

		address = wrong[BELOW(ARRAY_SIZE(wrong))];
	}

	result = call(any_fd(player), KATRA_IOC(number), address);
	judge(player, number, result);
	if (result || KATRA_IOC(number) != KATRA_IOC_CREATE)
		return;
	memcpy(player->chaos->token, argument.create.token, KATRA_TOKEN_SIZE);
	player->chaos->session = argument.create.session;
	ring_size = argument.create.user;
}

static void reopen(struct player *player)
{
	int fd = BELOW(8) ? device() : open(KATRA_DEVICE, O_RDWR);

	if (fd < 0 || !BELOW(8))
		close(any_fd(player));
	else
		dup2(fd, any_fd(player));
	close(fd);
}

static void make_mapping(struct player *player)
{
	uint32_t offset =
		ONE_OF(KATRA_MAP_CONTROL, KATRA_MAP_USER_TABLE, KATRA_MAP_USER_BODY,
		       KATRA_MAP_KERNEL_TABLE, KATRA_MAP_KERNEL_BODY, KATRA_MAP_STACK_TABLE,
		       KATRA_MAP_STACK_BODY, KATRA_MAP_WAKING_BODY, PAGE);
	size_t size = ONE_OF(PAGE, ring_size.body ?: PAGE, PAGE * (1 + BELOW(8)));
	int protection = BELOW(2) ? PROT_READ : READ_WRITE;
	char *memory = map(any_fd(player), offset, size, protection);

	judge(player, DID_MAP, memory ? 0 : -errno);
	if (!memory)
		return;
	if (protection == READ_WRITE)
		scribble(memory, size, &player->seed);
	if (player->mapping)
		munmap(player->mapping, player->size);
	player->mapping = memory;
	player->size = size;
}

/* Splits, empties, moves and shortens a mapping whose session may have ended. */
static void alter_mapping(struct player *player)
{
	size_t size = PAGE * (1 + BELOW(4));
	char *moved;

	if (!player->mapping)
		return;
	mprotect(player->mapping, PAGE, (int)BELOW(4));
	madvise(player->mapping, player->size,
		(int)ONE_OF(MADV_DONTNEED, MADV_DOFORK, MADV_REMOVE));
	moved = mremap(player->mapping, player->size, size, MREMAP_MAYMOVE);
	if (moved != MAP_FAILED) {
		player->mapping = moved;
		player->size = size;
	}
}

static void use_netlink(struct player *player)
{
	uint32_t attributes[4] = { 8 | KATRA_A_ID << 16, player->chaos->session };
	size_t length = BELOW(2) ? 8 : BELOW(sizeof(attributes) + 1);

	if (!BELOW(3))
		attributes[BELOW(4)] = odd_number(&player->seed);
	judge(player, DID_NETLINK,
	      genl_send(&player->genl, BELOW(5), BELOW(4) ? 0 : NLM_F_DUMP, attributes, length));
}

static void *live_briefly(void *unused)
{
	store_release(&last_thread, gettid());
	append_mark(FIRST_FD, 0);
	return NULL;
}

/* A thread is renamed as it exits, and a child takes every descriptor with it. */
static void come_and_go(struct player *player)
{
	pthread_t thread;
	char path[64];
	pid_t child;

	if (!pthread_create(&thread, NULL, live_briefly, NULL)) {
		sched_yield();
		snprintf(path, sizeof(path), "/proc/self/task/%d/comm", load_acquire(&last_thread));
		write_text(path, "renamed");
		pthread_join(thread, NULL);
	}
	if (BELOW(4))
		return;
	child = fork();
	if (!child) {
		make_ioctl(player);
		_exit(0);
	}
	status_of(child);
}

static void step(struct player *player)
{
	unsigned int choice = BELOW(200);

	if (choice < 2)
		reopen(player);
	else if (choice < 4)
		come_and_go(player);
	else if (choice < 8)
		poll(&(struct pollfd){ any_fd(player), POLLIN }, 1, 0);
	else if (choice < 12)
		alter_mapping(player);
	else if (choice < 32)
		use_netlink(player);
	else if (choice < 64)
		make_mapping(player);
	else
		make_ioctl(player);
}

static void *play(void *argument)
{
	struct player *player = argument;

	if (genl_open(&player->genl))
		abort();
	do
		step(player);
	while (__atomic_add_fetch(&player->chaos->steps, 1, __ATOMIC_RELAXED));
	return NULL;
}

int main(void)
{
	static struct player players[THREADS];
	struct chaos *chaos = map(STDIN_FILENO, 0, sizeof(*chaos), READ_WRITE);
	pthread_t thread;

	for (int i = 0; i < NR_FDS; i++) {
		int fd = device();

		dup2(fd, FIRST_FD + i);
		close(fd);
	}
	for (int i = 0; i < THREADS; i++) {
		players[i] = (struct player){ chaos, chaos->seed * THREADS + i };
		if (pthread_create(&thread, NULL, play, &players[i]))
			return 1;
	}
	return pause();
}
