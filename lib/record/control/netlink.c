// SPDX-License-Identifier: MIT
#include "record/control/netlink.h"

#include <errno.h>
#include <libmnl/libmnl.h>
#include <linux/genetlink.h>
#include <stdalign.h>
#include <string.h>
#include <unistd.h>

#include <katra/ioctl.h>

#define BUFFER_SIZE 32768

struct link {
	struct mnl_socket *socket;
	uint16_t family;
	uint32_t sequence;
	alignas(struct nlmsghdr) char buffer[BUFFER_SIZE];
};

static struct nlmsghdr *compose(struct link *link, uint16_t family, uint8_t command, uint16_t flags)
{
	struct nlmsghdr *message = mnl_nlmsg_put_header(link->buffer);
	struct genlmsghdr *header = mnl_nlmsg_put_extra_header(message, sizeof(*header));

	message->nlmsg_type = family;
	message->nlmsg_flags = NLM_F_REQUEST | flags;
	message->nlmsg_seq = ++link->sequence;
	header->cmd = command;
	header->version = KATRA_GENL_VERSION;
	return message;
}

/* Hands each reply to @take, up to the acknowledgement or the end of the dump. */
static int converse(struct link *link, const struct nlmsghdr *message, mnl_cb_t take, void *context)
{
	ssize_t result = mnl_socket_sendto(link->socket, message, message->nlmsg_len);

	while (result > 0) {
		result = mnl_socket_recvfrom(link->socket, link->buffer, sizeof(link->buffer));
		if (result > 0)
			result = mnl_cb_run(link->buffer, result, link->sequence,
					    mnl_socket_get_portid(link->socket), take, context);
	}
	return result ? errno : 0;
}

static int take_family_attribute(const struct nlattr *attribute, void *link)
{
	if (mnl_attr_get_type(attribute) == CTRL_ATTR_FAMILY_ID)
		((struct link *)link)->family = mnl_attr_get_u16(attribute);
	return MNL_CB_OK;
}

static int take_family(const struct nlmsghdr *message, void *link)
{
	return mnl_attr_parse(message, GENL_HDRLEN, take_family_attribute, link);
}

/* ENOENT means that the module is not loaded. After a failure, too, call link_close(). */
static int link_open(struct link *link)
{
	struct nlmsghdr *message;

	link->socket = NULL;
	link->family = 0;
	link->sequence = 0;
	/* To ask for a family that is not there makes the kernel run modprobe. */
	if (access(KATRA_DEVICE, F_OK) && access("/sys/module/katra", F_OK))
		return ENOENT;
	link->socket = mnl_socket_open2(NETLINK_GENERIC, SOCK_CLOEXEC);
	if (!link->socket || mnl_socket_bind(link->socket, 0, MNL_SOCKET_AUTOPID))
		return errno;
	message = compose(link, GENL_ID_CTRL, CTRL_CMD_GETFAMILY, NLM_F_ACK);
	mnl_attr_put_strz(message, CTRL_ATTR_FAMILY_NAME, KATRA_GENL_NAME);
	return converse(link, message, take_family, link);
}

static void link_close(struct link *link)
{
	if (link->socket)
		mnl_socket_close(link->socket);
}

static uint64_t number_in(const struct nlattr *attribute)
{
	switch (mnl_attr_get_payload_len(attribute)) {
	case sizeof(uint32_t):
		return mnl_attr_get_u32(attribute);
	case sizeof(uint64_t):
		return mnl_attr_get_u64(attribute);
	default:
		return 0;
	}
}

static int take_ring_attribute(const struct nlattr *attribute, void *values)
{
	if (mnl_attr_get_type(attribute) <= KATRA_A_RING_DROPPED)
		((uint64_t *)values)[mnl_attr_get_type(attribute)] = number_in(attribute);
	return MNL_CB_OK;
}

static void take_ring(const struct nlattr *ring, struct live_session *session)
{
	uint64_t values[KATRA_A_RING_DROPPED + 1] = { 0 };
	struct vitals *vitals = &session->vitals;

	mnl_attr_parse_nested(ring, take_ring_attribute, values);
	if (values[KATRA_A_RING_LANE_SIZE])
		vitals->fill = MAX(vitals->fill, 1024 * values[KATRA_A_RING_FULLEST] /
							 values[KATRA_A_RING_LANE_SIZE]);
	vitals->lost += values[KATRA_A_RING_DROPPED];
	session->written += values[KATRA_A_RING_WRITTEN];
}

static int take_target_attribute(const struct nlattr *attribute, void *context)
{
	struct program *target = context;

	if (mnl_attr_get_type(attribute) == KATRA_A_TARGET_PID)
		target->pid = number_in(attribute);
	else if (mnl_attr_get_type(attribute) == KATRA_A_TARGET_NAME)
		memcpy(target->name, mnl_attr_get_payload(attribute),
		       MIN(mnl_attr_get_payload_len(attribute), sizeof(target->name) - 1));
	return MNL_CB_OK;
}

static int take_session_attribute(const struct nlattr *attribute, void *context)
{
	struct live_session *session = context;
	uint64_t number = number_in(attribute);

	switch (mnl_attr_get_type(attribute)) {
	case KATRA_A_ID:
		session->vitals.id = number;
		break;
	case KATRA_A_UID:
		session->uid = number;
		break;
	case KATRA_A_RECORDER:
		session->recorder = number;
		break;
	case KATRA_A_STATE:
		session->vitals.state = number;
		break;
	case KATRA_A_FLAGS:
		session->vitals.system_wide = number & KATRA_CREATE_SYSTEM_WIDE;
		break;
	case KATRA_A_AGE_NS:
		session->vitals.age_ns = number;
		break;
	case KATRA_A_UNTRACKED:
		session->vitals.lost += number;
		break;
	case KATRA_A_USER_RING:
	case KATRA_A_KERNEL_RING:
		take_ring(attribute, session);
		break;
	case KATRA_A_TARGET:
		if (session->nr_targets < ARRAY_SIZE(session->targets))
			mnl_attr_parse_nested(attribute, take_target_attribute,
					      &session->targets[session->nr_targets++]);
		break;
	}
	return MNL_CB_OK;
}

static int take_session(const struct nlmsghdr *message, void *list)
{
	struct live_session *session = vector_add((session_list *)list);

	*session = (struct live_session){ .vitals.kernel = true, .on_netlink = true, .board = -1 };
	return mnl_attr_parse(message, GENL_HDRLEN, take_session_attribute, session);
}

int netlink_list(session_list *list)
{
	struct link link;
	int cause = link_open(&link);

	if (!cause)
		cause = converse(&link, compose(&link, link.family, KATRA_CMD_GET, NLM_F_DUMP),
				 take_session, list);
	link_close(&link);
	return cause == ENOENT ? 0 : cause;
}

int netlink_command(enum katra_command command, uint32_t id)
{
	struct link link;
	int cause = link_open(&link);

	if (!cause) {
		struct nlmsghdr *message = compose(&link, link.family, command, NLM_F_ACK);

		mnl_attr_put_u32(message, KATRA_A_ID, id);
		cause = converse(&link, message, NULL, NULL);
	}
	link_close(&link);
	return cause;
}
