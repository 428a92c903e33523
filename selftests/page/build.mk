# SPDX-License-Identifier: MIT

$(B)/selftests/page/hour: \
		$(call objects,native,selftests/page/hour.c selftests/analysis/forge.c) $(TOOL_LIB)
	$(call link,native,$(TOOL_LDLIBS))

SELFTESTS += $(B)/selftests/page/hour
