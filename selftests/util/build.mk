# SPDX-License-Identifier: MIT

CFLAGS_selftests/util := $(HARNESS_CFLAGS)

$(eval $(call test_program,native,util-json,selftests/util/json.c,$(TOOL_LIB),$(TOOL_LDLIBS)))
