// SPDX-License-Identifier: GPL-2.0
/* katra: puts the kernel's view of a game on one timeline with the game's own events. */
#include <linux/module.h>

#include "client.h"
#include "netlink.h"
#include "probes.h"
#include "stacks/stacks.h"

static int __init katra_init(void)
{
	int ret;

	ret = katra_mappers_init();
	if (ret)
		return ret;
	ret = katra_faults_init();
	if (ret)
		goto exit_mappers;
	ret = katra_netlink_init();
	if (ret)
		goto exit_faults;
	ret = misc_register(&katra_device);
	if (ret)
		goto exit_netlink;
	return 0;

exit_netlink:
	katra_netlink_exit();
exit_faults:
	katra_faults_exit();
exit_mappers:
	katra_mappers_exit();
	return ret;
}

static void __exit katra_exit(void)
{
	misc_deregister(&katra_device);
	katra_netlink_exit();
	katra_faults_exit();
	katra_mappers_exit();
}

module_init(katra_init);
module_exit(katra_exit);

MODULE_DESCRIPTION("Frame profiler: scheduler, fault and I/O events for a recorded program");
MODULE_LICENSE("GPL");
MODULE_VERSION(KATRA_RELEASE);
