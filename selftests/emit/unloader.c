// SPDX-License-Identifier: MIT
/* usage: unloader LIBRARY. Writes through libkatra and unloads it, as Vulkan does to a layer. */
#include <dlfcn.h>
#include <unistd.h>

#include <katra.h>

int main(int argc, char **argv)
{
	for (int i = 0; argc == 2 && i < 20; i++) {
		void *library = dlopen(argv[1], RTLD_NOW);
		void (*write_frame)(void) = library ? dlsym(library, "katra_write_frame") : NULL;

		if (!write_frame)
			return 1;
		write_frame();
		dlclose(library);
		/* The kernel looks at the thread's last critical section when it comes back. */
		usleep(1000);
	}
	return 0;
}
