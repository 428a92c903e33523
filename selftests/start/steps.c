// SPDX-License-Identifier: MIT
/*
 * usage: steps STEP... A game that does as it is told:
 *
 *	frames N	presents so many, 5 ms apart
 *	nap MS
 *	raise SIGNAL
 *	load LIBRARY
 *	say TEXT	on its standard output, which it then closes
 *	outlive PID	presents nothing until that process has been reaped
 */
#include <dlfcn.h>
#include <err.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <katra.h>

static void take_step(const char *step, const char *argument)
{
	int number = (int)strtol(argument, NULL, 10);

	if (!strcmp(step, "frames")) {
		for (int i = 0; i < number; i++, usleep(5000))
			katra_frame_mark();
	} else if (!strcmp(step, "nap")) {
		usleep(number * 1000);
	} else if (!strcmp(step, "raise")) {
		raise(number);
	} else if (!strcmp(step, "load")) {
		if (!dlopen(argument, RTLD_NOW))
			errx(1, "%s", dlerror());
	} else if (!strcmp(step, "say")) {
		puts(argument);
		fclose(stdout);
	} else if (!strcmp(step, "outlive")) {
		while (!kill(number, 0))
			usleep(5000);
	} else {
		errx(2, "no step is called %s", step);
	}
}

int main(int argc, char **argv)
{
	for (int i = 1; i + 1 < argc; i += 2)
		take_step(argv[i], argv[i + 1]);
	return 0;
}
