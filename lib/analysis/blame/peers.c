// SPDX-License-Identifier: MIT
#include "analysis/blame/peers.h"

#include <fnmatch.h>
#include <string.h>

#define ANY_OF(...) ((const char *const[]){ __VA_ARGS__, NULL })

#define OFF_THE_PATH "on a thread that no frame waits for."

static const struct peer name_server = {
	ANY_OF("udp:*:53", "tcp:*:53", "unix:*/nscd/*", "unix:*/systemd/resolve/*"),
	"a name server",
	{ "Check the network's name server (DNS), or turn the game's online features off.",
	  "Look names up " OFF_THE_PATH },
};

/* The first that fits counts, and the last fits all. */
static const struct peer peers[] = {
	{ ANY_OF("unix:*/.X11-unix/*"),
	  "the X server",
	  { "Something keeps the X server busy. Close screen recorders and tools that poll the monitors.",
	    "Avoid calls that wait for the X server's answer in each frame, such as queries of the monitors or the clipboard." } },
	{ ANY_OF("unix:*/wayland-*", "unix:*/gamescope-*"),
	  "the compositor",
	  { "Something keeps the compositor busy. Try without desktop extensions and screen recorders.",
	    "Avoid round trips to the compositor in the frame loop." } },
	{ ANY_OF("unix:*pulse/native*", "unix:*/pipewire-*"),
	  "the sound server",
	  { "Restart the sound server, or try another sound device.",
	    "Talk to the sound server " OFF_THE_PATH } },
	{ ANY_OF("unix:*/bus", "unix:*/bus *", "unix:*dbus*"),
	  "the desktop's message bus",
	  { "A desktop service is slow to answer, such as an input method. Try without it.",
	    "Make D-Bus calls asynchronous." } },
	{ ANY_OF("stdout", "stderr", "unix:*/journal/*", "unix:/dev/log*"),
	  "the game's log",
	  { "Turn logging off, or send the game's output to a file instead of a terminal or a launcher.",
	    "Log less during play, or write the log " OFF_THE_PATH } },
	{ ANY_OF("udp:*"),
	  "a UDP socket",
	  { "Check the network, or turn the game's online features off.",
	    "Use the network without blocking, or " OFF_THE_PATH } },
	{ ANY_OF("tcp:*"),
	  "a TCP connection",
	  { "Check the network, or turn the game's online features off.",
	    "Use the network without blocking, or " OFF_THE_PATH } },
	{ ANY_OF("unix:", "unix:?*"),
	  "a local socket",
	  { NULL, "Talk to that program without blocking, or " OFF_THE_PATH },
	  .vague = true },
	{ ANY_OF("lock:*"),
	  "a file lock",
	  { "Close any other program that uses this file, such as a second copy of the game.",
	    "Take the lock without blocking, or " OFF_THE_PATH } },
	{ ANY_OF("/dev/input/*", "/dev/hidraw*"),
	  NULL,
	  { "Unplug input devices that you do not use, or try this one on another port.",
	    "Talk to input devices " OFF_THE_PATH } },
	{ ANY_OF("netlink:*"), "a netlink socket" },
	{ ANY_OF("pipe"), "a pipe", .vague = true },
	{ ANY_OF("eventfd"), "an eventfd", .vague = true },
	{ ANY_OF("timerfd"), "a timer", .vague = true },
	{ ANY_OF("inotify"), "a change of files", .vague = true },
	{ ANY_OF("epoll"), "one of several descriptors", .vague = true },
	{ ANY_OF("*"), NULL, .vague = true },
};

static bool fits(const struct peer *peer, const char *name)
{
	for (const char *const *pattern = peer->patterns; *pattern; pattern++)
		if (!fnmatch(*pattern, name, 0))
			return true;
	return false;
}

const struct peer *peer_of(const struct timeline *timeline, const struct interval *interval)
{
	const char *name = text_in(timeline, interval->peer);
	size_t i = 0;

	if (!name)
		return NULL;
	if (interval->purpose == KATRA_CALLS_RESOLVE || fits(&name_server, name))
		return &name_server;
	while (i + 1 < ARRAY_SIZE(peers) && !fits(&peers[i], name))
		i++;
	return &peers[i];
}

bool say_peer(struct sentence *sentence, const struct interval *interval, const char *lead)
{
	const struct peer *peer = peer_of(sentence->timeline, interval);
	const char *name = text_of(sentence, interval->peer), *address;

	if (!peer)
		return false;
	say(sentence, "%s %s", lead, peer->words ?: name);
	blame(sentence, peer->words ?: name);
	address = strchr(name, ':');
	if (interval->purpose == KATRA_CALLS_RESOLVE)
		say(sentence, " to look up %s", name);
	else if (peer->words && address && address[1])
		say(sentence, " at %s", address + 1 + (address[1] == ' '));
	return true;
}
