// SPDX-License-Identifier: MIT
/* Times Tracy's zone. Without a viewer its queue would only grow, so a thread here plays one. */
#include <arpa/inet.h>

#include <thread>

#include <common/TracyProtocol.hpp>
#include <tracy/Tracy.hpp>

#include "zones.h"

#define TRACY_PORT 8086

static void discard_stream()
{
	const sockaddr_in address = { AF_INET, htons(TRACY_PORT), { htonl(INADDR_LOOPBACK) } };
	const uint32_t version = tracy::ProtocolVersion;
	int fd = socket(AF_INET, SOCK_STREAM, 0);
	static char buffer[1 << 16];

	while (connect(fd, reinterpret_cast<const sockaddr *>(&address), sizeof(address)))
		usleep(10000);
	send(fd, tracy::HandshakeShibboleth, tracy::HandshakeShibbolethSize, 0);
	send(fd, &version, sizeof(version), 0);
	while (recv(fd, buffer, sizeof(buffer), 0) > 0)
		;
	_exit(1);
}

static void literal_zone()
{
	ZoneScopedN(ZONE_NAME);
}

int main()
{
	void (*volatile zone)() = literal_zone;

	std::thread(discard_stream).detach();
	while (!TracyIsConnected)
		usleep(10000);
	time_zones(zone);
	_exit(0);
}
