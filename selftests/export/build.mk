# SPDX-License-Identifier: MIT

$(B)/selftests/export/compose: $(call objects,native,selftests/export/compose.c) $(TOOL_LIB)
	$(call link,native,$(TOOL_LDLIBS))

SELFTESTS += $(B)/selftests/export/compose
