// SPDX-License-Identifier: GPL-2.0
/* katra: puts the kernel's view of a game on one timeline with the game's own events. */
#include <linux/module.h>

#include "client.h"
#include "netlink.h"
#include "probes.h"

struct workqueue_struct *katra_workqueue;

static int __init katra_init(void)
{
	int ret;

	/* Unbound, so that a worker need not take the CPU from the thread that wants it. */
	katra_workqueue = alloc_workqueue("katra", WQ_UNBOUND, 0);
	if (!katra_workqueue)
		return -ENOMEM;
	ret = katra_faults_init();
	if (ret)
		goto free_workqueue;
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
free_workqueue:
	destroy_workqueue(katra_workqueue);
	return ret;
}

static void __exit katra_exit(void)
{
	misc_deregister(&katra_device);
	katra_netlink_exit();
	katra_faults_exit();
	destroy_workqueue(katra_workqueue);
}

module_init(katra_init);
module_exit(katra_exit);

MODULE_DESCRIPTION("Frame profiler: scheduler, fault, I/O and GPU events for a recorded program");
MODULE_LICENSE("GPL");
MODULE_VERSION(KATRA_RELEASE);
