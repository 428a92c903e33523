// SPDX-License-Identifier: MIT
/* Generic netlink by hand: libmnl builds no bad messages, and a foreign guest does not have it. */
#include <linux/genetlink.h>
#include <sys/socket.h>

#include "abi.h"

static int read_answer(struct genl *genl)
{
	genl->replies = 0;
	for (genl->length = 0;;) {
		struct nlmsghdr *message = (void *)(genl->answer + genl->length);
		ssize_t left = recv(genl->fd, message, sizeof(genl->answer) - genl->length, 0);

		if (left <= 0)
			return left ? -errno : -EMSGSIZE;
		genl->length += left;
		for (; NLMSG_OK(message, left); message = NLMSG_NEXT(message, left)) {
			if (message->nlmsg_type == NLMSG_ERROR || message->nlmsg_type == NLMSG_DONE)
				return *(int *)NLMSG_DATA(message);
			genl->replies++;
		}
	}
}

int genl_send(struct genl *genl, uint8_t command, uint16_t flags, const void *attributes,
	      size_t length)
{
	struct {
		struct nlmsghdr header;
		struct genlmsghdr genl;
		char attributes[64];
	} request = {
		{ NLMSG_LENGTH(GENL_HDRLEN + length), genl->family,
		  NLM_F_REQUEST | NLM_F_ACK | flags },
		{ command, KATRA_GENL_VERSION },
	};

	memcpy(request.attributes, attributes, length);
	if (send(genl->fd, &request, request.header.nlmsg_len, 0) < 0)
		return -errno;
	return read_answer(genl);
}

int genl_open(struct genl *genl)
{
	struct {
		struct nlattr header;
		char text[8];
	} name = { { NLA_HDRLEN + sizeof(KATRA_GENL_NAME), CTRL_ATTR_FAMILY_NAME },
		   KATRA_GENL_NAME };
	size_t at = NLMSG_LENGTH(GENL_HDRLEN);
	int error;

	genl->fd = socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, NETLINK_GENERIC);
	genl->family = GENL_ID_CTRL;
	error = genl_send(genl, CTRL_CMD_GETFAMILY, 0, &name, sizeof(name));
	while (!error && at < genl->length) {
		const struct nlattr *attribute = (void *)(genl->answer + at);

		if (attribute->nla_type == CTRL_ATTR_FAMILY_ID) {
			genl->family = *(const uint16_t *)(attribute + 1);
			return 0;
		}
		at += NLA_ALIGN(attribute->nla_len);
	}
	return error ?: -ENOENT;
}

int genl_ask(struct genl *genl, uint8_t command, uint32_t session)
{
	uint32_t attribute[2] = { 8 | KATRA_A_ID << 16, session };

	return genl_send(genl, command, 0, attribute, sizeof(attribute));
}

int genl_count(struct genl *genl)
{
	return genl_send(genl, KATRA_CMD_GET, NLM_F_DUMP, "", 0) ?: genl->replies;
}
