// SPDX-License-Identifier: MIT
/* usage: player PLUGIN COMMAND... It lets the plugin work, and then becomes the command. */
#include <dlfcn.h>
#include <err.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	void *plugin = argc > 2 ? dlopen(argv[1], RTLD_NOW) : NULL;

	if (!plugin)
		errx(2, "usage: player PLUGIN COMMAND...");
	((void (*)(void))dlsym(plugin, "plugin_work"))();
	execvp(argv[2], argv + 2);
	err(1, "%s", argv[2]);
}
