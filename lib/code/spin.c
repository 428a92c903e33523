// SPDX-License-Identifier: MIT
/* The module looks at the running code for this. Without it, the file must do. */
#include <string.h>

#include "code/module.h"

#define X86_PAUSE "\xf3\x90"
#define ARM64_YIELD "\x3f\x20\x03\xd5"

bool is_at_spin_hint(const struct unwind_frame *frame)
{
	struct module *module = (struct module *)frame->module;
	const char *hint;
	char code[8];
	size_t size;

	if (!module || module->public.type == CODE_JIT || module->public.unread ||
	    module->encrypted)
		return false;
	hint = module->abi == UNWIND_ARM64 ? ARM64_YIELD : X86_PAUSE;
	size = strlen(hint);
	return module_read(module, frame->offset - size, code, 2 * size) &&
	       (!memcmp(code, hint, size) || !memcmp(code + size, hint, size));
}
