# SPDX-License-Identifier: MIT

COMPOSE_SOURCES := selftests/export/compose.c selftests/analysis/forge.c
CFLAGS_selftests/export := -Iselftests/analysis

$(B)/selftests/export/compose: $(call objects,native,$(COMPOSE_SOURCES)) $(TOOL_LIB)
	$(call link,native,$(TOOL_LDLIBS))

SELFTESTS += $(B)/selftests/export/compose
