// SPDX-License-Identifier: MIT
/*
 * usage: game glx|egl WAY SCENE...
 * WAY is linked, dlsym, default, next, or the name of a GetProcAddress function.
 */
#include <dlfcn.h>
#include <string.h>

#include "game.h"

bool use_egl;
static const char *way;
static void *window_library, *library;

void *find_extension(const char *name)
{
	const char *usual = use_egl ? "eglGetProcAddress" : "glXGetProcAddressARB";
	void *(*get)(const char *name) = dlsym(window_library, strstr(way, "Proc") ? way : usual);

#ifdef LINKED
	get = use_egl ? (void *)eglGetProcAddress : (void *)glXGetProcAddress;
#endif
	return get(name);
}

void *find_function(const char *name)
{
	if (strstr(way, "Proc"))
		return find_extension(name);
	if (!strcmp(way, "default"))
		return dlsym(RTLD_DEFAULT, name);
	if (!strcmp(way, "next"))
		return dlsym(RTLD_NEXT, name);
	return dlsym(name[0] == 'e' ? window_library : library, name);
}

int main(int argc, char **argv)
{
	int scope;

	CHECK(argc > 3);
	use_egl = !strcmp(argv[1], "egl");
	way = argv[2];
	scope = !strcmp(way, "default") || !strcmp(way, "next") ? RTLD_GLOBAL : RTLD_LOCAL;
	if (strcmp(way, "linked") != 0) {
		window_library = dlopen(use_egl ? "libEGL.so.1" : "libGL.so.1", RTLD_LAZY | scope);
		library = dlopen(use_egl ? "libGLESv2.so.2" : "libGL.so.1", RTLD_LAZY | scope);
		CHECK(window_library && library);
	}
	return play(argv + 2);
}
