// SPDX-License-Identifier: GPL-2.0
/* katra: puts the kernel's view of a game on one timeline with the game's own events. */
#include <linux/module.h>

#include "client.h"
#include "probes.h"

static int __init katra_init(void)
{
	int ret;

	ret = katra_faults_init();
	if (ret)
		return ret;
	ret = misc_register(&katra_device);
	if (ret)
		goto exit_faults;
	return 0;

exit_faults:
	katra_faults_exit();
	return ret;
}

static void __exit katra_exit(void)
{
	misc_deregister(&katra_device);
	katra_faults_exit();
}

module_init(katra_init);
module_exit(katra_exit);

MODULE_DESCRIPTION("Frame profiler: scheduler, fault and I/O events for a recorded program");
MODULE_LICENSE("GPL");
MODULE_VERSION(KATRA_RELEASE);
