// SPDX-License-Identifier: MIT
/* Children, libraries and signals. */
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "workload.h"

#if defined(__x86_64__)
#define FIRST_GLIBC "GLIBC_2.2.5"
#elif defined(__i386__)
#define FIRST_GLIBC "GLIBC_2.0"
#else
#define FIRST_GLIBC "GLIBC_2.17"
#endif

int first_pthread_kill(pthread_t thread, int number);
__asm__(".symver first_pthread_kill, pthread_kill@" FIRST_GLIBC);

static _Atomic int waiter;

static void forks(void)
{
	char *const arguments[] = { "true", "by", "vector", NULL };
	int status;
	pid_t child;

	CHECK(mmap(NULL, 64 << 20, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANON | MAP_POPULATE,
		   -1, 0) != MAP_FAILED);
	if (!fork())
		_exit(execl("/bin/sh", "sh", "-c", "exit $#", "0", "1", "2", "3", "4", "5", NULL));
	CHECK(wait(&status) > 0 && WEXITSTATUS(status) == 5);
	child = vfork(); /* NOLINT(clang-analyzer-security.insecureAPI.vfork) */
	if (!child) {
		execvp("true", arguments);
		_exit(1);
	}
	CHECK(waitpid(child, &status, 0) == child && !status);
	CHECK(waitpid(-1, NULL, WNOHANG) < 0 && errno == ECHILD);
}

static void commands(void)
{
	char *const arguments[] = { "sleep", "0.01", NULL };
	siginfo_t info;
	char line[8];
	FILE *stream;
	pid_t child;

	CHECK(WEXITSTATUS(system("exit 3")) == 3);
	stream = popen("sleep 0.1; echo a", "r");
	CHECK(stream && fgets(line, sizeof(line), stream) && !pclose(stream));
	CHECK(!posix_spawnp(&child, "sleep", NULL, NULL, arguments, environ));
	CHECK(!waitid(P_PID, child, &info, WEXITED) && info.si_pid == child);
}

/* $ORIGIN is the folder of whoever calls dlopen(). */
static void libraries(void)
{
	const char *path =
		sizeof(long) == 8 ? "$ORIGIN/mock_libc-native.so" : "$ORIGIN/mock_libc-i386.so";

	CHECK(!dlopen(path, RTLD_NOW | RTLD_NOLOAD));
	CHECK(dlopen(path, RTLD_NOW) && dlopen(NULL, RTLD_NOW) && !dlerror());
	CHECK(!dlopen("libnone.so", RTLD_LAZY) && strstr(dlerror(), "libnone.so"));
}

static void on_signal(int number)
{
	sigset_t none;

	sigemptyset(&none);
	if (number == SIGUSR1)
		CHECK(sigsuspend(&none) && errno == EINTR);
}

static void *be_stopped(void *argument)
{
	waiter = gettid();
	usleep(10000000);
	return argument;
}

static void signals(void)
{
	struct sigaction action = { .sa_handler = on_signal };
	pthread_t thread;

	sigaddset(&action.sa_mask, SIGUSR2);
	CHECK(!sigaction(SIGUSR1, &action, NULL) && !sigaction(SIGUSR2, &action, NULL));
	CHECK(!pthread_create(&thread, NULL, be_stopped, NULL));
	usleep(100000);
	CHECK(!first_pthread_kill(thread, SIGUSR1) && !pthread_kill(thread, 0));
	usleep(100000);
	CHECK(!pthread_kill(thread, SIGUSR2));
	usleep(100000);
	/* The two versions differ on a thread that has ended. */
	CHECK(first_pthread_kill(thread, 0) == ESRCH && !pthread_kill(thread, 0));
	CHECK(!kill(getpid(), SIGUSR2) && !tgkill(getpid(), gettid(), SIGUSR2));
	CHECK(!sigqueue(getpid(), SIGUSR2, (union sigval){ 0 }));
	printf("main %d\nwaiter %d\n", getpid(), waiter);
}

int main(int argc, char **argv)
{
	static const struct scenario scenarios[] = { { "forks", forks },
						     { "commands", commands },
						     { "libraries", libraries },
						     { "signals", signals },
						     { NULL } };

	return run_scenarios(scenarios, argv);
}
