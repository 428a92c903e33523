// SPDX-License-Identifier: MIT
/* Works on `data`, 1,000 lines of 100 bytes, and on `other`, in the current folder. */
#include <dirent.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "workload.h"

static char buffer[65536];
/* The compiler cannot check these, so a fortified build calls the _chk and _2 variants. */
static volatile size_t hundred = 100;
static volatile int read_only = O_RDONLY;

static void plain(void)
{
	struct iovec vector[] = { { buffer, 10 }, { buffer, 20 } };
	int fd = open("data", read_only);
	void *map;

	CHECK(read(fd, buffer, hundred) == 100);
	CHECK(pread(fd, buffer, hundred, 99950) == 50);
	CHECK(readv(fd, vector, 2) == 30);
	CHECK(preadv(fd, vector, 2, 7) == 30);
	CHECK(preadv2(fd, vector, 1, -1, 0) == 10);
	map = mmap(NULL, 20000, PROT_READ, MAP_PRIVATE, fd, 65536);
	CHECK(map != MAP_FAILED && !close(fd) && !munmap(map, 20000));
	printf("%zu\n", (size_t)map);

	fd = openat(AT_FDCWD, "new", O_WRONLY | O_CREAT, 0640);
	CHECK(write(fd, buffer, 11) == 11 && pwrite(fd, buffer, 5, 40) == 5);
	CHECK(writev(fd, vector, 2) == 30 && !fsync(fd) && !close(fd));
}

static void failures(void)
{
	char *volatile unmapped = (char *)16;
	char *edge = mmap(NULL, 1 << 17, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	int fd;

	CHECK(open("missing", O_RDONLY) == -1 && errno == ENOENT);
	CHECK(!fopen("missing", "r") && errno == ENOENT);
	CHECK(open(unmapped, O_RDONLY) == -1 && errno == EFAULT);
	CHECK(!mprotect(edge + 65536, 65536, PROT_NONE));
	CHECK(open(memset(edge + 65530, 'x', 6), O_RDONLY) == -1 && errno == EFAULT);
	CHECK(read(999, buffer, 1) == -1 && errno == EBADF);

	errno = EDOM;
	fd = open("data", O_WRONLY);
	CHECK(errno == EDOM);
	CHECK(read(fd, buffer, 3) == -1 && errno == EBADF);
	CHECK(writev(fd, (struct iovec *)unmapped, 1) == -1 && errno == EFAULT);
	CHECK(mmap(NULL, 1, PROT_READ, MAP_SHARED, fd, 0) == MAP_FAILED && errno == EACCES);
	CHECK(!close(fd) && errno == EACCES);
}

static void streams(void)
{
	static char stream_buffer[4096];
	FILE *stream = fopen("data", "r");
	char *line = NULL;
	size_t room = 0;

	CHECK(stream && !setvbuf(stream, stream_buffer, _IOFBF, sizeof(stream_buffer)));
	for (int i = 0; i < 41; i++)
		CHECK(fread(buffer, hundred, 1, stream) == 1);
	for (int i = 41; i < 82; i++)
		CHECK(fgets(buffer, hundred * 2, stream));
	for (int i = 82; i < 123; i++)
		CHECK(getline(&line, &room, stream) == 100);
	for (int i = 0; i < 4100; i++)
		CHECK(getc(stream) != EOF);
	CHECK(!fclose(stream));
	free(line);
}

static void nameless(void)
{
	int ends[2], zero = open("/dev/zero", O_RDONLY);

	CHECK(!pipe(ends) && write(ends[1], "x", 1) == 1 && read(ends[0], buffer, 1) == 1);
	CHECK(!close(ends[0]) && !close(ends[1]));
	CHECK(read(zero, buffer, 24) == 24);
}

/* By a way that the preload does not watch, so that it has only the old name for the number. */
static void reopen_unseen(int expected, const char *path, size_t size)
{
	CHECK(syscall(SYS_openat, AT_FDCWD, path, O_RDONLY) == expected);
	CHECK(read(expected, buffer, size) == (ssize_t)size);
}

static void reuse(void)
{
	int fd = open("data", O_RDONLY), other = open("other", O_RDONLY);

	CHECK(read(fd, buffer, 1) == 1 && dup2(other, fd) == fd && read(fd, buffer, 2) == 2);
	CHECK(!syscall(SYS_close, fd));
	reopen_unseen(fd, "data", 3);
	CHECK(!fclose(fdopen(fd, "r")));
	reopen_unseen(fd, "other", 4);
	closefrom(fd);
	reopen_unseen(fd, "data", 5);
	CHECK(!close(fd) && open(".", O_RDONLY) == fd && !closedir(fdopendir(fd)));
	reopen_unseen(fd, "other", 6);
}

static void read_data(size_t size)
{
	int fd = open("data", O_RDONLY);

	CHECK(read(fd, buffer, size) == (ssize_t)size && !close(fd));
}

static void close_all(void)
{
	read_data(1);
	for (int fd = 0; fd < 1100; fd++)
		close(fd);
	for (int i = 0; i < 8; i++)
		CHECK(open("other", O_RDWR) == i);
	read_data(2);
	if (!fork()) {
		read_data(3);
		_exit(0);
	}
	CHECK(wait(NULL) > 0);
	for (int i = 0; i < 8; i++)
		CHECK(lseek(i, 0, SEEK_CUR) == 0);
}

static void children(void)
{
	int fd = open("data", O_RDONLY), other = open("other", O_RDONLY);

	/* NOLINTBEGIN(clang-analyzer-*fork) */
	if (!vfork()) {
		dup2(other, fd);
		_exit(pread(fd, buffer, 1, 0) != 1);
	}
	/* NOLINTEND(clang-analyzer-*fork) */
	CHECK(wait(NULL) > 0 && pread(fd, buffer, 2, 0) == 2);
	if (!fork())
		_exit(pread(fd, buffer, 3, 0) != 3);
	CHECK(wait(NULL) > 0);
}

static volatile sig_atomic_t handled;

static void read_in_handler(int signal)
{
	int saved = errno;

	read_data(7);
	handled++;
	errno = saved;
}

/* The timer is set again only from the loop, which so advances however slow the machine is. */
static void signals(void)
{
	int reads = 0;

	signal(SIGALRM, read_in_handler);
	for (int alarms = 0; alarms < 300; alarms++) {
		ualarm(20 + alarms % 17, 0);
		for (; handled == alarms; reads++)
			read_data(8);
	}
	printf("%d\n", reads);
}

/* Earlier than any library's constructor. */
static void before_constructors(int argc, char **argv, char **environment)
{
	if (argc > 1 && !strcmp(argv[1], "early"))
		read_data(1);
}

__attribute__((section(".preinit_array"),
	       used)) static void (*preinit)(int, char **, char **) = before_constructors;

__attribute__((constructor)) static void before_main(int argc, char **argv)
{
	if (argc > 1 && !strcmp(argv[1], "early"))
		read_data(2);
}

static void once(void)
{
	read_data(3);
}

int main(int argc, char **argv)
{
	static const struct scenario scenarios[] = { { "plain", plain },
						     { "failures", failures },
						     { "streams", streams },
						     { "nameless", nameless },
						     { "reuse", reuse },
						     { "close_all", close_all },
						     { "children", children },
						     { "signals", signals },
						     { "early", once },
						     { "once", once },
						     { NULL } };

	return run_scenarios(scenarios, argv);
}
