# SPDX-License-Identifier: MIT

CFLAGS_selftests/trace := $(HARNESS_CFLAGS)

$(eval $(call test_program,native,trace-file,selftests/trace/file.c,$(TOOL_LIB),$(TOOL_LDLIBS)))
$(eval $(call test_program,native,trace-parts,selftests/trace/parts.c,$(TOOL_LIB),$(TOOL_LDLIBS)))
