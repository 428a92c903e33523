// SPDX-License-Identifier: MIT
/* What decides the cost of an event. */
#include <stddef.h>
#include <string.h>

#include "record/session/session.h"
#include "doctor.h"
#include "system.h"
#include "util/files.h"

#define CLOCKSOURCES "/sys/devices/system/clocksource/clocksource0/"

extern const unsigned int __rseq_size __attribute__((weak));

void check_clock(struct finding *finding)
{
	char name[64];

	if (!read_line(CLOCKSOURCES "current_clocksource", name, sizeof(name))) {
		found(finding, VERDICT_NOTE,
		      "unknown, as /sys does not say; events use clock_gettime()");
		return;
	}
	if (best_clock() == KATRA_CLOCK_COUNTER) {
		found(finding, VERDICT_OK, "%s: events read the CPU's counter", name);
		return;
	}
	found(finding, VERDICT_NOTE, "%s: events use clock_gettime(), which costs %s", name,
	      strcmp(name, "hpet") != 0 && strcmp(name, "acpi_pm") != 0 ?
		      "more than the CPU's counter" :
		      "a syscall and a slow read, for the game's own timing too");
	if (has_line(CLOCKSOURCES "available_clocksource", "", "tsc "))
		mend_with(finding, "echo tsc | sudo tee " CLOCKSOURCES "current_clocksource");
	else
		mend_with(finding, "sudo dmesg | grep -i -e tsc -e clocksource  # says why");
}

void check_rseq(struct finding *finding)
{
	const char *tunables = getenv("GLIBC_TUNABLES");

	if (&__rseq_size && __rseq_size) {
		found(finding, VERDICT_OK, "on: an event takes no lock and no syscall");
	} else if (tunables && strstr(tunables, "glibc.pthread.rseq=0")) {
		found(finding, VERDICT_NOTE,
		      "turned off in GLIBC_TUNABLES, so events take a slow path");
		mend_with(finding, "unset GLIBC_TUNABLES");
	} else {
		found(finding, VERDICT_NOTE,
		      "off, so events take a slow path; it needs glibc 2.35 and CONFIG_RSEQ, and a "
		      "sandbox that allows the syscall");
	}
}
