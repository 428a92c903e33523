# SPDX-License-Identifier: MIT

ANALYSIS_TESTS := $(addprefix $(B)/selftests/analysis/,schedules script crowd)

$(ANALYSIS_TESTS): $(B)/%: $(call objects,native,%.c selftests/analysis/forge.c) $(TOOL_LIB)
	$(call link,native,$(TOOL_LDLIBS))

SELFTESTS += $(ANALYSIS_TESTS)
