// SPDX-License-Identifier: MIT
#include "code/symbols/tool.h"
#include "doctor.h"
#include "remedies.h"

void check_symbols(struct finding *finding)
{
	static const char *const tools[] = { LLVM_SYMBOLIZER, LLVM_PDBUTIL, LLVM_UNDNAME };

	for (size_t i = 0; i < ARRAY_SIZE(tools); i++) {
		if (tool_installed(tools[i]))
			continue;
		found(finding, VERDICT_NOTE,
		      "%s is missing, so a Windows game's PDB or DWARF gives no names", tools[i]);
		mend_with_package(finding, PACKAGE_LLVM);
		return;
	}
	found(finding, VERDICT_OK, "LLVM's tools are there to read PDB files");
}
