// SPDX-License-Identifier: MIT
#include "remedies.h"

#include <string.h>

#include "system.h"
#include "util/files.h"
#include "util/text.h"

#define MODULE_SOURCES "/usr/src/katra-" KATRA_VERSION

static const struct manager {
	const char *install;
	const char *packages[PACKAGE_LLVM + 1];
} managers[FAMILY_OTHER + 1] = {
	[FAMILY_DEBIAN] = { "sudo apt install", { "libvulkan1", "llvm" } },
	[FAMILY_FEDORA] = { "sudo dnf install", { "vulkan-loader", "llvm" } },
	[FAMILY_ARCH] = { "sudo pacman -S", { "vulkan-icd-loader", "llvm" } },
	[FAMILY_SUSE] = { "sudo zypper install", { "libvulkan1", "llvm" } },
};

void mend_with_package(struct finding *finding, enum package package)
{
	const struct manager *manager = &managers[system_family()];

	if (manager->install)
		mend_with(finding, "%s %s", manager->install, manager->packages[package]);
}

void mend_with_headers(struct finding *finding)
{
	enum family family = system_family();
	const char *install = managers[family].install, *release = kernel_release();
	const char *tools = kernel_needs_clang() ? "dkms clang lld llvm" : "dkms";
	/* A SUSE release ends in the kernel's flavour, as in 6.12.6-1-default. */
	const char *flavour = strrchr(release, '-') ?: "-default";

	if (family == FAMILY_DEBIAN)
		mend_with(finding, "%s %s linux-headers-%s", install, tools, release);
	else if (family == FAMILY_FEDORA)
		mend_with(finding, "%s %s kernel-devel-%s", install, tools, release);
	else if (family == FAMILY_ARCH)
		mend_with(finding, "%s %s \"$(cat /lib/modules/%s/pkgbase)-headers\"", install,
			  tools, release);
	else if (family == FAMILY_SUSE)
		mend_with(finding, "%s %s kernel%s-devel", install, tools, flavour);
}

/* make install lists its files. */
static bool came_as_package(const char *prefix)
{
	return !strcmp(prefix, "/usr") && !path_exists("/usr/share/katra/installed");
}

void mend_with_module(struct finding *finding)
{
	char *prefix = install_prefix(), *word = shell_word(prefix);
	bool standalone =
		!path_exists(MODULE_SOURCES) || path_exists(MODULE_SOURCES "/.standalone");

	if (getenv("FLATPAK_ID"))
		mend_with(finding,
			  "katra doctor  # outside the Flatpak, which cannot add a module");
	else if (!standalone && path_exists("%s/libexec/katra/setup-module", prefix))
		mend_with(finding, "sudo %s/libexec/katra/setup-module add " KATRA_VERSION, word);
	else if (came_as_package(prefix) && system_family() == FAMILY_DEBIAN)
		mend_with(finding, "sudo apt install ./katra-dkms_" KATRA_VERSION "_all.deb");
	else if (came_as_package(prefix) && managers[system_family()].install)
		mend_with(finding, "%s ./katra-dkms-" KATRA_VERSION "-*",
			  system_family() == FAMILY_ARCH ? "sudo pacman -U" :
							   managers[system_family()].install);
	else if (path_exists("%s/libexec/katra/install-module", prefix))
		mend_with(finding, "sudo %s/libexec/katra/install-module", word);
	else
		mend_with(finding, "sudo make install  # in katra's sources");
	free(word);
	free(prefix);
}

void mend_by_reinstalling(struct finding *finding, const char *first)
{
	if (came_as_archive())
		mend_with(finding, "tar -xf katra-" KATRA_VERSION "-*.tar.gz  "
				   "# again, on a file system that has links and runs programs");
	else
		mend_with(finding, "%s%smake && sudo make install  # in katra's sources",
			  first ?: "", first ? " && " : "");
}
