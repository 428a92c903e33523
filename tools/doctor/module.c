// SPDX-License-Identifier: MIT
/* Whether the module can be built, loaded and used. */
#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <pwd.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "record/session/session.h"
#include "doctor.h"
#include "remedies.h"
#include "system.h"
#include "util/files.h"

#define SECURE_BOOT "/sys/firmware/efi/efivars/SecureBoot-8be4df61-93ca-11d2-aa0d-00e098032b8c"
#define LOCKDOWN "/sys/kernel/security/lockdown"
#define TELLS_LESS "recordings tell less without it"
#define RELOAD "sudo rmmod katra && sudo modprobe katra"

static bool is_loaded(void)
{
	return path_exists("/sys/module/katra");
}

static bool is_installed(void)
{
	char *index = xasprintf("/lib/modules/%s/modules.dep", kernel_release());
	bool installed = has_line(index, "", "/katra.ko");

	free(index);
	return installed;
}

static bool has_dkms(void)
{
	return path_exists("/usr/sbin/dkms") || path_exists("/usr/bin/dkms");
}

/* Whoever took the archive may have no root, and has lost nothing that was promised. */
static enum verdict verdict_on_absence(void)
{
	return came_as_archive() || system_family() == FAMILY_READ_ONLY ? VERDICT_NOTE :
									  VERDICT_PROBLEM;
}

void check_module(struct finding *finding)
{
	if (is_loaded()) {
		found(finding, VERDICT_OK, "loaded");
	} else if (strverscmp(kernel_release(), "6.1") < 0) {
		found(finding, verdict_on_absence(),
		      "needs Linux 6.1 or later, not %s; " TELLS_LESS, kernel_release());
	} else if (is_installed()) {
		found(finding, VERDICT_PROBLEM, "installed but not loaded; " TELLS_LESS);
		mend_with(finding, "sudo modprobe katra");
	} else if (system_family() == FAMILY_READ_ONLY) {
		found(finding, VERDICT_NOTE,
		      "not installed, as this system is read-only, like SteamOS; " TELLS_LESS);
	} else {
		found(finding, verdict_on_absence(), "not installed for Linux %s; " TELLS_LESS,
		      kernel_release());
		mend_with_module(finding);
	}
}

static void mend_module_version(struct finding *finding)
{
	if (path_exists("/var/lib/dkms/katra/" KATRA_VERSION) && is_installed())
		mend_with(finding, RELOAD);
	else
		mend_with_module(finding);
}

static void compare_releases(struct finding *finding, const char *release, enum verdict verdict)
{
	int order = strverscmp(release, KATRA_VERSION);

	if (!order && verdict != VERDICT_PROBLEM) {
		found(finding, VERDICT_OK, "the module and the tools are both " KATRA_VERSION);
		return;
	}
	found(finding, verdict,
	      "the module is %s and the tools are " KATRA_VERSION "; they %s; upgrade the %s",
	      release, verdict == VERDICT_PROBLEM ? "do not work together" : "work together",
	      order > 0 ? "tools" : "module");
	if (order > 0)
		mend_with(finding, "sudo make install  # in the sources of katra %s", release);
	else
		mend_module_version(finding);
}

void check_version(struct finding *finding)
{
	struct katra_hello hello;
	struct error error;
	char release[64];
	int fd;

	if (!read_line("/sys/module/katra/version", release, sizeof(release)))
		return;
	if (access(KATRA_DEVICE, R_OK | W_OK)) {
		found(finding, strcmp(release, KATRA_VERSION) ? VERDICT_NOTE : VERDICT_OK,
		      "the module is %s and the tools are " KATRA_VERSION, release);
		return;
	}
	fd = device_open(&hello, &error);
	if (fd >= 0)
		close(fd);
	if (fd < 0 && !strcmp(release, KATRA_VERSION))
		found(finding, VERDICT_PROBLEM, "%s", error.text);
	else
		compare_releases(finding, release, fd < 0 ? VERDICT_PROBLEM : VERDICT_NOTE);
}

void check_headers(struct finding *finding)
{
	const char *release = kernel_release();
	bool headers = path_exists("/lib/modules/%s/build/Makefile", release);
	enum verdict verdict = is_loaded() || is_installed() ? VERDICT_NOTE : verdict_on_absence();

	/* A Flatpak sees neither. */
	if (getenv("FLATPAK_ID"))
		return;
	if (headers && has_dkms() && kernel_needs_clang() && !path_exists("/usr/bin/clang")) {
		found(finding, verdict,
		      "this kernel's modules are built with clang, which is missing");
		mend_with_headers(finding);
		return;
	}
	if (headers && has_dkms()) {
		found(finding, VERDICT_OK, "DKMS and the headers of Linux %s are there", release);
		return;
	}
	found(finding, verdict, "%s%s%s, so the module cannot be %s", has_dkms() ? "" : "no DKMS",
	      has_dkms() || headers ? "" : " and ",
	      headers ? "" : "no headers for the running kernel",
	      is_loaded() || is_installed() ? "rebuilt" : "built");
	mend_with_headers(finding);
}

/* An EFI variable starts with four bytes of attributes. */
static bool secure_boot_is_on(void)
{
	int fd = open(SECURE_BOOT, O_RDONLY | O_CLOEXEC);
	unsigned char bytes[5];
	bool on;

	if (fd < 0)
		return false;
	on = read(fd, bytes, sizeof(bytes)) == sizeof(bytes) && bytes[4];
	close(fd);
	return on;
}

void check_secure_boot(struct finding *finding)
{
	bool on = secure_boot_is_on();
	bool enforced = has_line("/sys/module/module/parameters/sig_enforce", "Y", "") ||
			has_line(LOCKDOWN, "", "[integrity]") ||
			has_line(LOCKDOWN, "", "[confidentiality]");
	const char *state = on ? "on" : "off, but the kernel takes only signed modules";
	const char *key = "/var/lib/shim-signed/mok/MOK.der";

	if (!on && !enforced) {
		found(finding, VERDICT_OK, "off");
	} else if (is_loaded()) {
		found(finding, VERDICT_OK, "%s; the module was accepted", state);
	} else if (system_family() == FAMILY_READ_ONLY) {
		found(finding, VERDICT_OK, "%s; only the module would mind", state);
	} else {
		found(finding, is_installed() ? VERDICT_PROBLEM : verdict_on_absence(),
		      "%s; unless DKMS's key is enrolled, the module will be refused", state);
		mend_with(finding, "sudo mokutil --import %s  # then reboot, and choose Enroll MOK",
			  path_exists("%s", key) ? key : "/var/lib/dkms/mok.pub");
	}
}

static bool is_listed(const struct group *group)
{
	const struct passwd *user = getpwuid(getuid());

	for (char **member = group->gr_mem; user && *member; member++)
		if (!strcmp(*member, user->pw_name))
			return true;
	return false;
}

static void explain_refusal(struct finding *finding)
{
	const struct group *group = getgrnam("katra");
	struct stat device;

	if (!group) {
		found(finding, VERDICT_PROBLEM,
		      KATRA_DEVICE " is closed to you: no group katra exists");
		mend_with_module(finding);
	} else if (stat(KATRA_DEVICE, &device) || device.st_gid != group->gr_gid ||
		   (device.st_mode & 060) != 060) {
		found(finding, VERDICT_PROBLEM,
		      KATRA_DEVICE " is closed to the group katra: udev has not applied its rule");
		mend_with(finding,
			  "sudo udevadm control --reload && sudo udevadm trigger " KATRA_DEVICE);
	} else if (group_member(group->gr_gid) || getegid() == group->gr_gid) {
		found(finding, VERDICT_PROBLEM,
		      KATRA_DEVICE " is closed to you by a sandbox or a security policy");
	} else if (is_listed(group)) {
		found(finding, VERDICT_PROBLEM, "you joined the group katra after you logged in");
		mend_with(finding, "newgrp katra  # or log in again");
	} else {
		found(finding, VERDICT_PROBLEM,
		      KATRA_DEVICE " is for the group katra, and you are not in it");
		mend_with(finding, "sudo usermod -aG katra \"$USER\"  # then log in again");
	}
}

void check_permissions(struct finding *finding)
{
	int fd;

	if (!is_loaded())
		return;
	fd = open(KATRA_DEVICE, O_RDWR | O_CLOEXEC);
	if (fd >= 0) {
		found(finding, VERDICT_OK, "you may open " KATRA_DEVICE);
		close(fd);
	} else if (errno == EACCES || errno == EPERM) {
		explain_refusal(finding);
	} else {
		found(finding, VERDICT_PROBLEM,
		      "cannot open " KATRA_DEVICE ": %s; a sandbox must pass the device in",
		      strerror(errno));
		if (getenv("FLATPAK_ID"))
			mend_with(finding, "flatpak override --user --device=all \"$FLATPAK_ID\"");
	}
}
