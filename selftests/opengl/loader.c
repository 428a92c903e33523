// SPDX-License-Identifier: MIT
/*
 * usage: loader SCENARIO..., in the folder of the mock libraries.
 * What it prints must be the same with katra and without. It ends with the swaps that it made.
 */
#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <pthread.h>
#include <setjmp.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../preload/workload.h"
#include "driver.h"
#include "util/macros.h"

#pragma weak glFinish

#define FROM(library, name) ((__typeof__(&name))dlsym(library, #name))

static void *open_library(const char *path, int flags)
{
	void *library = dlopen(path, flags);

	CHECK(library);
	return library;
}

static void print_swaps(void *library)
{
	printf("swaps %d\n", *FROM(library, swaps));
}

static void print_lookup(const char *label, const void *address)
{
	printf("%s: %s, %s\n", label, address ? "found" : "missing", dlerror() ?: "no error");
}

static int print_if_opengl(struct dl_phdr_info *info, size_t size, void *unused)
{
	if (strstr(info->dlpi_name, "GL"))
		printf("loaded: %s\n", info->dlpi_name);
	return 0;
}

static void probes(void)
{
	static const char *const names[] = { "glXSwapBuffers", "eglGetProcAddress", "glFinish",
					     "printf", "nothing" };

	print_lookup("weak", glFinish);
	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		print_lookup(names[i], dlsym(RTLD_DEFAULT, names[i]));
		print_lookup(names[i], dlsym(RTLD_NEXT, names[i]));
		print_lookup(names[i], dlsym(dlopen(NULL, RTLD_LAZY), names[i]));
	}
	dl_iterate_phdr(print_if_opengl, NULL);
}

static void scopes(void)
{
	void *plugin = open_library("./plugin.so", RTLD_LAZY);
	void *(*from_plugin)(void *, const char *) = FROM(plugin, plugin_dlsym);
	__typeof__(&glXSwapBuffers) swap = from_plugin(RTLD_DEFAULT, "glXSwapBuffers");

	print_lookup("the plugin's own scope", swap);
	printf("default: %s\n", ((__typeof__(&whoami))from_plugin(RTLD_DEFAULT, "whoami"))());
	printf("next: %s\n", ((__typeof__(&whoami))from_plugin(RTLD_NEXT, "whoami"))());
	print_lookup("next", from_plugin(RTLD_NEXT, "glXSwapBuffers"));
	print_lookup("absent", from_plugin(RTLD_DEFAULT, "eglSwapBuffers"));
	print_lookup("global", dlsym(RTLD_DEFAULT, "glXSwapBuffers"));
	printf("the same address: %d\n", swap == FROM(plugin, glXSwapBuffers));
	errno = 0;
	swap(NULL, 1);
	printf("errno: %d\n", errno);
	print_swaps(plugin);
}

static void print_protections(const char *library)
{
	FILE *maps = fopen("/proc/self/maps", "r");
	char line[4096];

	while (fgets(line, sizeof(line), maps))
		if (strstr(line, library))
			printf("%.4s\n", strchr(line, ' ') + 1);
	fclose(maps);
}

static void draw_with(const char *path, int flags)
{
	void *plugin = open_library(path, flags);

	for (int i = 0; i < 3; i++)
		FROM(plugin, plugin_draw)();
	printf("the variable is set: %d\n",
	       *FROM(plugin, glLinkProgram) == FROM(plugin, glUseProgram));
	print_protections(path + 1);
	print_swaps(plugin);
	CHECK(!dlclose(plugin));
}

static void plugins(void)
{
	draw_with("./plugin.so", RTLD_LAZY);
	draw_with("./plugin.so", RTLD_NOW);
	draw_with("./plugin.so", RTLD_LAZY | RTLD_DEEPBIND);
	draw_with("./plugin-now.so", RTLD_LAZY);
}

static void *first, *second;

static void swap_second(void)
{
	FROM(second, glXSwapBuffers)(NULL, 2);
}

/* In the last swap the first library is a translator, which swaps through the second. */
static void two_drivers(void)
{
	first = open_library("./driver.so", RTLD_LAZY);
	second = open_library("./other-driver.so", RTLD_LAZY);
	FROM(first, glXSwapBuffers)(NULL, 1);
	swap_second();
	swap_second();
	FROM(first, glXSwapBuffers)(swap_second, 1);
	print_swaps(first);
	print_swaps(second);
}

static jmp_buf escape;

static void on_x_error(void)
{
	longjmp(escape, 1);
}

static void jump_out(void)
{
	first = open_library("./driver.so", RTLD_LAZY);
	if (!setjmp(escape))
		FROM(first, glXSwapBuffers)(on_x_error, 1);
	FROM(first, glXSwapBuffers)(NULL, 1);
	print_swaps(first);
}

static void intervals(void)
{
	void *driver = open_library("./driver.so", RTLD_LAZY);

	FROM(driver, glXMakeCurrent)(NULL, 1, NULL);
	FROM(driver, glXSwapIntervalSGI)(2);
	FROM(driver, glXSwapIntervalSGI)(0);
	FROM(driver, glXSwapIntervalEXT)(NULL, 2, 0);
	FROM(driver, glXSwapIntervalEXT)(NULL, 3, -1);
	for (int window = 1; window <= 3; window++)
		FROM(driver, glXSwapBuffers)(NULL, window);
	print_swaps(driver);
}

static void default_interval(void)
{
	void *driver = open_library("./driver.so", RTLD_LAZY);

	FROM(driver, glXSwapIntervalEXT)(NULL, 2, 0);
	FROM(driver, glXSwapIntervalEXT)(NULL, 3, 2);
	for (int window = 1; window <= 3; window++)
		FROM(driver, glXSwapBuffers)(NULL, window);
}

static void many_windows(void)
{
	void *driver = open_library("./driver.so", RTLD_LAZY);

	for (int i = 0; i < 200; i++) {
		FROM(driver, glXSwapBuffers)(NULL, 1);
		FROM(driver, glXSwapBuffers)(NULL, 2 + i);
	}
	print_swaps(driver);
}

static void *reload(void *path)
{
	for (int i = 0; i < 200; i++) {
		void *plugin = open_library(path, RTLD_LAZY);

		FROM(plugin, plugin_draw)();
		CHECK(!dlclose(plugin));
	}
	return NULL;
}

static void *look_up(void *done)
{
	while (!load_acquire((int *)done))
		CHECK(dlsym(RTLD_DEFAULT, "printf"));
	return NULL;
}

/* One thread's lookups meet libraries that another is in the middle of loading or unloading. */
static void races(void)
{
	void *driver = open_library("./driver.so", RTLD_LAZY);
	pthread_t thread;
	int done = 0;

	CHECK(!pthread_create(&thread, NULL, look_up, &done));
	reload("./plugin-now.so");
	reload("./plugin.so");
	store_release(&done, 1);
	CHECK(!pthread_join(thread, NULL));
	print_swaps(driver);
}

/* The alarm ends a child that waits for a lock whose holder did not survive the fork. */
static void in_child(void (*work)(void))
{
	pid_t child;
	int status;

	fflush(stdout);
	child = fork();
	if (!child) {
		alarm(20);
		work();
		exit(0);
	}
	CHECK(waitpid(child, &status, 0) == child && !status);
}

static void open_driver(void)
{
	CHECK(FROM(open_library("./driver.so", RTLD_LAZY), glFinish));
}

static void fork_beside_lookups(void)
{
	pthread_t thread;
	int done = 0;

	CHECK(!pthread_create(&thread, NULL, look_up, &done));
	for (int i = 0; i < 200; i++)
		in_child(open_driver);
	store_release(&done, 1);
	CHECK(!pthread_join(thread, NULL));
}

static pthread_barrier_t barrier;

/* As an unwinder does, but for as long as the other thread likes. */
static int hold_list(struct dl_phdr_info *info, size_t size, void *unused)
{
	pthread_barrier_wait(&barrier);
	pthread_barrier_wait(&barrier);
	return 1;
}

static void *walk_list(void *unused)
{
	dl_iterate_phdr(hold_list, NULL);
	return NULL;
}

static void look_up_once(void)
{
	CHECK(dlsym(RTLD_DEFAULT, "printf"));
}

static void fork_beside_a_walk(void)
{
	pthread_t thread;

	pthread_barrier_init(&barrier, NULL, 2);
	CHECK(!pthread_create(&thread, NULL, walk_list, NULL));
	pthread_barrier_wait(&barrier);
	in_child(look_up_once);
	pthread_barrier_wait(&barrier);
	CHECK(!pthread_join(thread, NULL));
}

static void fork_and_draw(void)
{
	in_child(plugins);
}

/* Three swaps, and three more once stdin has ended. */
static void wait_for_input(void)
{
	void *driver = open_library("./driver.so", RTLD_LAZY);
	__typeof__(&glXSwapBuffers) swap = FROM(driver, glXSwapBuffers);

	for (int i = 0; i < 6; i++) {
		if (i == 3) {
			print_swaps(driver);
			fflush(stdout);
			getchar();
		}
		swap(NULL, 1);
	}
}

int main(int argc, char **argv)
{
	static const struct scenario scenarios[] = {
		{ "probes", probes },
		{ "scopes", scopes },
		{ "plugins", plugins },
		{ "two_drivers", two_drivers },
		{ "jump_out", jump_out },
		{ "intervals", intervals },
		{ "default_interval", default_interval },
		{ "many_windows", many_windows },
		{ "races", races },
		{ "fork_beside_lookups", fork_beside_lookups },
		{ "fork_beside_a_walk", fork_beside_a_walk },
		{ "fork_and_draw", fork_and_draw },
		{ "wait", wait_for_input },
		{},
	};

	return run_scenarios(scenarios, argv);
}
