# SPDX-License-Identifier: MIT

ANALYSIS_TESTS := $(addprefix $(B)/selftests/analysis/,schedules script crowd)

$(ANALYSIS_TESTS): $(B)/%: $(call objects,native,%.c selftests/analysis/forge.c) $(TOOL_LIB)
	$(call link,native,$(TOOL_LDLIBS))

STUTTER_LDFLAGS := -pthread -Wl,-rpath,'$$ORIGIN/../../lib'

$(B)/selftests/analysis/stutter: $(call objects,native,selftests/analysis/stutter.c) $(B)/lib/libkatra.so
	$(call link,native,$(STUTTER_LDFLAGS))

SELFTESTS += $(ANALYSIS_TESTS) $(B)/selftests/analysis/stutter
