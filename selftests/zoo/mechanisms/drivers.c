// SPDX-License-Identifier: MIT
/* Other programs that stand in for a file system, a device or the kernel. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/fuse.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mount.h>
#include <sys/ptrace.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <termios.h>
#include <unistd.h>

#include "scene.h"

#define BLOCK (4 * KIB)
#define FILE_NODE 2
#define FOREVER_S 3600
#define READS 10
#define STOPS 10

static pthread_mutex_t joysticks = PTHREAD_MUTEX_INITIALIZER;
static atomic_bool rumbling;
static int fd;

static void mount_drive(void)
{
	char options[80];

	fd = must_open("/dev/fuse", O_RDWR);
	snprintf(options, sizeof(options), "fd=%d,rootmode=40000,user_id=0,group_id=0", fd);
	MUST(!mount("games", "drive", "fuse", 0, options));
}

static void reply(const struct fuse_in_header *request, int error, void *body, size_t size)
{
	struct fuse_out_header header = { sizeof(header) + size, -error, request->unique };

	MUST(writev(fd, (struct iovec[]){ { &header, sizeof(header) }, { body, size } }, 2) > 0);
}

#define REPLY(request, type, ...) reply(request, 0, &(type){ __VA_ARGS__ }, sizeof(type))

static struct fuse_attr attributes(uint64_t node)
{
	mode_t kind = node == FUSE_ROOT_ID ? S_IFDIR : S_IFREG;

	return (struct fuse_attr){ .ino = node, .size = MIB, .mode = kind | 0500, .nlink = 1 };
}

/* Every name is the same file of zeros, and no disk is behind it. */
static void serve_drive(void)
{
	static struct fuse_in_header request[MIB / sizeof(struct fuse_in_header)];
	static char block[BLOCK];

	MUST(read(fd, request, sizeof(request)) > 0);
	switch (request->opcode) {
	case FUSE_INIT:
		REPLY(request, struct fuse_init_out, .major = FUSE_KERNEL_VERSION,
		      .minor = FUSE_KERNEL_MINOR_VERSION, .max_write = BLOCK);
		break;
	case FUSE_LOOKUP:
		REPLY(request, struct fuse_entry_out, .nodeid = FILE_NODE, .entry_valid = FOREVER_S,
		      .attr_valid = FOREVER_S, .attr = attributes(FILE_NODE));
		break;
	case FUSE_GETATTR:
		REPLY(request, struct fuse_attr_out, .attr_valid = FOREVER_S,
		      .attr = attributes(request->nodeid));
		break;
	case FUSE_OPEN:
		REPLY(request, struct fuse_open_out, .open_flags = FOPEN_DIRECT_IO);
		break;
	case FUSE_READ:
		compute(STALL_NS / READS);
		reply(request, 0, block, sizeof(block));
		break;
	case FUSE_FORGET:
	case FUSE_BATCH_FORGET:
	case FUSE_INTERRUPT:
		break;
	default:
		reply(request, ENOSYS, NULL, 0);
	}
}

static void open_scenery(void)
{
	fd = must_open("drive/scenery.bgl", O_RDONLY);
}

/* https://github.com/ValveSoftware/Proton/issues/354 */
static void read_scenery(void)
{
	char block[BLOCK];

	for (size_t i = 0; i < READS; i++)
		MUST(pread(fd, block, BLOCK, i * BLOCK) == BLOCK);
}

SCENE(fuse, WAITS, open_scenery, .stall = read_scenery, .outsider = "mount.ntfs-3g",
      .open = mount_drive, .serve = serve_drive);

/* A terminal whose output is suspended holds a writer up as a slow HID device does. */
static void plug_in_gamepad(void)
{
	int master = posix_openpt(O_RDWR | O_NOCTTY);

	MUST(master >= 0 && !unlockpt(master) && !symlink(ptsname(master), "gamepad"));
	fd = must_open("gamepad", O_RDWR | O_NOCTTY);
}

static void take_report_late(void)
{
	await_cue();
	nap(STALL_NS);
	MUST(!tcflow(fd, TCOON));
}

static void open_gamepad(void)
{
	char path[PATH_MAX];

	MUST(realpath("gamepad", path));
	fd = must_open(path, O_RDWR | O_NOCTTY);
}

static void make_gamepad_busy(void)
{
	MUST(!tcflow(fd, TCOOFF));
}

static void send_rumble(void)
{
	pthread_mutex_lock(&joysticks);
	rumbling = true;
	cue_outsider();
	MUST(write(fd, "rumble", 6) == 6);
	pthread_mutex_unlock(&joysticks);
}

/* https://github.com/libsdl-org/SDL/issues/9441, https://github.com/libsdl-org/SDL/issues/3499 */
static void read_gamepad(void)
{
	rumbling = false;
	start_job();
	do
		compute(2 * MS);
	while (!rumbling);
	pthread_mutex_lock(&joysticks);
	pthread_mutex_unlock(&joysticks);
}

SCENE(rumble, WAITS, open_gamepad, make_gamepad_busy, read_gamepad, .worker = "rumble",
      .job = send_rumble, .outsider = "mock", .open = plug_in_gamepad, .serve = take_report_late);

/* On a busy host, a wakeup across the guest's CPUs would pass for the game's own work. */
static void share_cpu(void)
{
	pin_to(0);
}

static void leave_thread_id(void)
{
	char text[16];

	snprintf(text, sizeof(text), "%d", gettid());
	write_text("thread", text);
}

/* As Wine must, for debug registers: https://github.com/ValveSoftware/Proton/issues/175 */
static void reach_registers(void)
{
	char text[16] = "";
	pid_t game;

	await_cue();
	fd = must_open("thread", O_RDONLY);
	MUST(read(fd, text, sizeof(text) - 1) > 0 && !close(fd));
	game = atoi(text);
	for (uint64_t end = stall_end(); now_ns() < end;) {
		MUST(!ptrace(PTRACE_SEIZE, game, 0, 0) && !ptrace(PTRACE_INTERRUPT, game, 0, 0));
		MUST(waitpid(game, NULL, __WALL) == game);
		nap(STALL_NS / STOPS);
		MUST(!ptrace(PTRACE_DETACH, game, 0, 0));
		nap(MS / 2);
	}
}

static void check_integrity(void)
{
	cue_outsider();
	compute(STALL_NS);
}

SCENE(ptrace, WAITS, leave_thread_id, .stall = check_integrity, .outsider = "context-server",
      .open = share_cpu, .serve = reach_registers);
