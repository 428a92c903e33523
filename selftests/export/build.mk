# SPDX-License-Identifier: MIT

EXPORT_TESTS := $(addprefix $(B)/selftests/export/,compose flood)
CFLAGS_selftests/export := -Iselftests/analysis

$(EXPORT_TESTS): $(B)/%: $(call objects,native,%.c selftests/analysis/forge.c) $(TOOL_LIB)
	$(call link,native,$(TOOL_LDLIBS))

SELFTESTS += $(EXPORT_TESTS)
