// SPDX-License-Identifier: MIT
/* The objects of slow calls. What kind of thing each is stays, since the report's words rest on it.
 */
#include <ctype.h>
#include <fnmatch.h>
#include <string.h>

#include "views/cut/mask.h"
#include "util/alloc.h"
#include "util/files.h"

/* A desktop's servers, each under a path that is the same for every user. */
static const struct {
	const char *pattern, *path;
} servers[] = {
	{ "*/.X11-unix/X*", "/tmp/.X11-unix/X0" },
	{ "*/wayland-*", "/run/user/wayland-0" },
	{ "*/gamescope-*", "/run/user/gamescope-0" },
	{ "*/pulse/native", "/run/user/pulse/native" },
	{ "*/pipewire-*", "/run/user/pipewire-0" },
	{ "*/bus", "/run/user/bus" },
	{ "*/system_bus_socket", "/run/dbus/system_bus_socket" },
	{ "*/systemd/journal/*", "/run/systemd/journal/socket" },
	{ "*/systemd/resolve/*", "/run/systemd/resolve/io.systemd.Resolve" },
	{ "*/nscd/socket", "/run/nscd/socket" },
};

static const char *after(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) ? NULL : text + strlen(prefix);
}

static const char *past_digits(const char *text)
{
	while (isdigit((unsigned char)*text))
		text++;
	return text;
}

static const char *path_for(struct mask *mask, const char *path)
{
	return *path ? stand_in_for(&mask->files, path, "file") : "";
}

static const char *socket_for(struct mask *mask, const char *path)
{
	for (size_t i = 0; i < ARRAY_SIZE(servers); i++)
		if (!fnmatch(servers[i].pattern, path, 0))
			return servers[i].path;
	return path_for(mask, path);
}

/* PATH, or PATH (PROGRAM) */
static char *unix_peer(struct mask *mask, const char *peer)
{
	char *path = xstrdup(peer), *program = strstr(path, " ("), *masked;
	size_t length = strlen(path);

	if (program && path[length - 1] == ')') {
		*program = path[length - 1] = '\0';
		masked = xasprintf("unix:%s (%s)", socket_for(mask, path),
				   mask_program(mask, program + 2));
	} else {
		masked = xasprintf("unix:%s", socket_for(mask, path));
	}
	free(path);
	return masked;
}

/* The port stays: it tells a name server from a game's. */
static char *network_peer(struct mask *mask, const char *protocol, const char *peer)
{
	char *host = xstrdup(peer), *port = strrchr(host, ':'), *masked;
	bool has_port = port && !*past_digits(port + 1);

	if (has_port)
		*port = '\0';
	masked = xasprintf("%s:%s%s%s", protocol, stand_in_for(&mask->hosts, host, "host"),
			   has_port ? ":" : "", has_port ? port + 1 : "");
	free(host);
	return masked;
}

static bool is_input_device(const char *path)
{
	const char *number = after(path, "/dev/input/event")	  ?:
				     after(path, "/dev/input/js") ?:
								    after(path, "/dev/hidraw");

	return number && !*past_digits(number);
}

static char *masked_peer(struct mask *mask, const char *text)
{
	static const char *const plain[] = { "udp:", "tcp:",	"netlink:", "stdout",  "stderr",
					     "pipe", "eventfd", "timerfd",  "inotify", "epoll" };
	const char *rest;

	for (size_t i = 0; i < ARRAY_SIZE(plain); i++)
		if (!strcmp(text, plain[i]))
			return xstrdup(text);
	if ((rest = after(text, "unix:")))
		return unix_peer(mask, rest);
	if ((rest = after(text, "udp:")))
		return network_peer(mask, "udp", rest);
	if ((rest = after(text, "tcp:")))
		return network_peer(mask, "tcp", rest);
	if ((rest = after(text, "lock:")))
		return xasprintf("lock:%s", path_for(mask, rest));
	if (is_input_device(text))
		return xstrdup(text);
	/* The slash tells a file from a terminal. */
	return xasprintf("%s%s", text[0] == '/' && !is_device_path(text) ? "/" : "",
			 path_for(mask, text));
}

const char *mask_object(struct mask *mask, unsigned int purpose, uint64_t key, const char *text)
{
	if (purpose == KATRA_CALLS_PEER && text) {
		if (!map_get(&mask->peers, key))
			map_put(&mask->peers, key, masked_peer(mask, text));
		return map_get(&mask->peers, key);
	}
	if (purpose == KATRA_CALLS_FORK && text && !strcmp(past_digits(text), " MiB"))
		return text;
	if (purpose == KATRA_CALLS_DEVICE && text && is_input_device(text))
		return text;
	if (purpose == KATRA_CALLS_RESOLVE)
		return stand_in(&mask->hosts, key, "host");
	if (purpose == KATRA_CALLS_COMMAND)
		return stand_in(&mask->commands, key, "command");
	return stand_in(&mask->files, key, "file");
}
