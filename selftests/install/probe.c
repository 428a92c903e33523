// SPDX-License-Identifier: MIT
/* Prints which of the named functions exist, as a program that runs on any glibc finds out. */
#include <dlfcn.h>
#include <stdio.h>

int main(int argc, char **argv)
{
	for (int i = 1; i < argc; i++)
		printf("%s %s\n", argv[i], dlsym(RTLD_DEFAULT, argv[i]) ? "found" : "missing");
	return 0;
}
