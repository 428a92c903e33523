// SPDX-License-Identifier: GPL-2.0
/* For the selftests: fires the tracepoints of hardware that a guest does not have. */
#include <linux/module.h>
#include <trace/events/power.h>

static int set_frequency(const char *text, const struct kernel_param *param)
{
	unsigned int cpu, khz;

	if (sscanf(text, "%u %u", &cpu, &khz) != 2)
		return -EINVAL;
	trace_cpu_frequency(khz, cpu);
	return 0;
}

static const struct kernel_param_ops frequency_ops = { .set = set_frequency };
module_param_cb(frequency, &frequency_ops, NULL, 0200);
MODULE_PARM_DESC(frequency, "Write a CPU and its kHz");

MODULE_DESCRIPTION("Mock event sources for katra's selftests");
MODULE_LICENSE("GPL");
