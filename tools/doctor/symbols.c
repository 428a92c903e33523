// SPDX-License-Identifier: MIT
#include "code/symbols/tool.h"
#include "doctor.h"
#include "system.h"

void check_symbols(struct finding *finding)
{
	static const char *const tools[] = { LLVM_SYMBOLIZER, LLVM_PDBUTIL, LLVM_UNDNAME };
	static const char *const commands[FAMILY_OTHER + 1] = {
		[FAMILY_DEBIAN] = "sudo apt install llvm",
		[FAMILY_FEDORA] = "sudo dnf install llvm",
		[FAMILY_ARCH] = "sudo pacman -S llvm",
	};
	const char *command = commands[system_family()];

	for (size_t i = 0; i < ARRAY_SIZE(tools); i++) {
		if (tool_installed(tools[i]))
			continue;
		found(finding, VERDICT_NOTE,
		      "%s is missing, so a Windows game's PDB or DWARF gives no names", tools[i]);
		if (command)
			mend_with(finding, "%s", command);
		return;
	}
	found(finding, VERDICT_OK, "LLVM's tools are there to read PDB files");
}
