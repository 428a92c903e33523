// SPDX-License-Identifier: MIT
#include "record/launch/sudo.h"

#include <errno.h>
#include <grp.h>
#include <pwd.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <unistd.h>

#include <katra/ioctl.h>

#include "util/text.h"

#define SCRATCH "/dev/shm"
#define SCRATCH_NODE SCRATCH "/katra"

static bool id_from(const char *variable, uint32_t *id)
{
	const char *text = getenv(variable);
	uint64_t value;

	if (!text || !parse_u64(text, &value) || value >= UINT32_MAX)
		return false;
	*id = value;
	return true;
}

bool sudo_user(uid_t *uid)
{
	return !getuid() && !geteuid() && id_from("SUDO_UID", uid) && *uid;
}

/*
 * The game's shims open the device themselves. Where no udev rule lets the user do so, a node of
 * the user's own covers it, in a mount namespace that only this process's descendants share.
 */
static int lend_device(uid_t uid, gid_t gid)
{
	struct stat device;

	if (!access(KATRA_DEVICE, R_OK | W_OK) || stat(KATRA_DEVICE, &device))
		return 0;
	if (unshare(CLONE_NEWNS) || mount(NULL, "/", NULL, MS_REC | MS_SLAVE, NULL) ||
	    mount("katra", SCRATCH, "tmpfs", MS_NOSUID | MS_NOEXEC, "mode=0700"))
		return -1;
	return mknod(SCRATCH_NODE, S_IFCHR | 0600, device.st_rdev) ||
	       chown(SCRATCH_NODE, uid, gid) ||
	       mount(SCRATCH_NODE, KATRA_DEVICE, NULL, MS_BIND, NULL) || umount(SCRATCH);
}

static void restore_environment(uid_t uid, const struct passwd *account)
{
	const char *name = account ? account->pw_name : getenv("SUDO_USER");
	char runtime[32];

	if (name) {
		setenv("USER", name, 1);
		setenv("LOGNAME", name, 1);
	}
	if (account)
		setenv("HOME", account->pw_dir, 1);
	/* sudo removes it, and with it the way to Wayland and to sound. */
	snprintf(runtime, sizeof(runtime), "/run/user/%u", uid);
	if (!access(runtime, W_OK))
		setenv("XDG_RUNTIME_DIR", runtime, 0);
}

int sudo_leave(bool with_device, struct error *error)
{
	const struct passwd *account;
	uid_t uid;
	gid_t gid;

	if (!sudo_user(&uid))
		return 0;
	account = getpwuid(uid);
	if (!id_from("SUDO_GID", &gid)) {
		if (!account)
			return fail(error, "cannot become user %u again: SUDO_GID is not set", uid);
		gid = account->pw_gid;
	}
	/* The real id goes first, since that is the one which access() tests. */
	if ((account ? initgroups(account->pw_name, gid) : setgroups(1, &gid)) ||
	    setresgid(gid, gid, gid) || setresuid(uid, 0, 0))
		return fail(error, "cannot become user %u again: %s", uid, strerror(errno));
	if (with_device && lend_device(uid, gid))
		return fail(error,
			    "cannot let user %u open " KATRA_DEVICE
			    ": %s; add the user to its group with `sudo usermod -aG katra $USER`",
			    uid, strerror(errno));
	if (setresuid(uid, uid, uid))
		return fail(error, "cannot become user %u again: %s", uid, strerror(errno));
	restore_environment(uid, account);
	return 0;
}
