// SPDX-License-Identifier: MIT
/*
 * usage: starve STEP
 *
 * Takes one step of a recorder's life again and again, with the first allocation in it failing,
 * then the second, and so on. Prints how many failed, and how often the step was refused for it.
 */
#include <linux/genetlink.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

#include <katra/netlink.h>

#include "collect.h"
#include "failnth.h"

static struct session session;
static struct error error;
static int device = -1, family, netlink;

static int open_device(void)
{
	struct katra_hello hello;

	device = device_open(&hello, &error);
	return device < 0;
}

static int create(void)
{
	struct session_options options = { KATRA_GROUPS_ALL, best_clock(), KATRA_LANE_MIN };
	int fd = device;

	device = -1;
	return session_open_device(&session, fd, &options, &error);
}

static int start(void)
{
	if (session.ops->start(&session, &error))
		return -1;
	/* A lack of memory must not pass for a lack in the kernel. */
	if (strstr(session.missing_sources, "page_faults"))
		errx(1, "started without %s", session.missing_sources);
	return 0;
}

static int join(void)
{
	int cause = session.ops->join(&session);

	return cause ? fail(&error, "cannot join: %s", strerror(cause)) : 0;
}

struct message {
	struct nlmsghdr header;
	struct genlmsghdr generic;
	struct nlattr attribute;
	char value[8192];
};

static int ask(struct message *message, int type, int command, int attribute, const void *value,
	       size_t size)
{
	size_t length = offsetof(struct message, value) + NLA_ALIGN(size);

	*message = (struct message){ { length, type, NLM_F_REQUEST },
				     { command, 1 },
				     { NLA_HDRLEN + size, attribute } };
	memcpy(message->value, value, size);
	if (send(netlink, message, length, 0) < 0 ||
	    recv(netlink, message, sizeof(*message), MSG_DONTWAIT) < 0)
		return fail(&error, "netlink: %s", strerror(errno));
	if (message->header.nlmsg_type == NLMSG_ERROR)
		return fail(&error, "netlink: %s", strerror(-*(int *)&message->generic));
	return 0;
}

static int find_family(void)
{
	struct message message;
	const struct nlattr *at = &message.attribute;

	netlink = socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, NETLINK_GENERIC);
	if (ask(&message, GENL_ID_CTRL, CTRL_CMD_GETFAMILY, CTRL_ATTR_FAMILY_NAME, KATRA_GENL_NAME,
		sizeof(KATRA_GENL_NAME)))
		return -1;
	while (at->nla_type != CTRL_ATTR_FAMILY_ID)
		at += NLA_ALIGN(at->nla_len) / sizeof(*at);
	family = *(const uint16_t *)(at + 1);
	return 0;
}

static int get(void)
{
	struct message message;

	return ask(&message, family, KATRA_CMD_GET, KATRA_A_ID, &session.id, sizeof(session.id));
}

static int release(void)
{
	session_close(&session);
	if (device >= 0)
		close(device);
	if (netlink > 0)
		close(netlink);
	device = netlink = -1;
	return 0;
}

static int end(void)
{
	session_close(&session);
	return 0;
}

static const struct {
	const char *name;
	int (*take)(void);
} steps[] = {
	{ "open", open_device }, { "create", create }, { "start", start }, { "join", join },
	{ "", find_family },	 { "get", get },       { "end", end },
};

/* Returns whether the failure struck. */
static bool starve(size_t step, long nth, long *refusals)
{
	bool failed, struck;

	for (size_t i = 0; i < step; i++)
		if (steps[i].take())
			errx(1, "before failure %ld: %s", nth, error.text);
	fail_nth(nth);
	failed = steps[step].take();
	struck = fail_nth_struck();
	if (failed && !strstr(error.text, "memory") && !strstr(error.text, strerror(EFAULT)) &&
	    !strstr(error.text, strerror(ENOBUFS)))
		errx(1, "failure %ld gave the wrong reason: %s", nth, error.text);
	if (failed && !struck)
		errx(1, "with nothing failing: %s", error.text);
	*refusals += failed;
	release();
	return struck;
}

int main(int argc, char **argv)
{
	long failures = 0, refusals = 0;

	for (size_t step = 0; argc == 2 && step < ARRAY_SIZE(steps); step++) {
		if (strcmp(argv[1], steps[step].name) != 0)
			continue;
		while (starve(step, failures + 1, &refusals))
			failures++;
		printf("%ld %ld\n", failures, refusals);
		return 0;
	}
	errx(2, "usage: starve STEP");
}
