# SPDX-License-Identifier: MIT

COMMAND_SOURCES := $(filter-out tools/bench/writer.c,$(wildcard tools/*.c tools/*/*.c))

$(B)/bin/katra: $(call objects,native,$(COMMAND_SOURCES)) $(TOOL_LIB)
	$(call link,native,$(TOOL_LDLIBS) $(TOOL_STATIC_LDLIBS))

$(B)/bin/katra-record: $(B)/bin/katra
	$(Q)ln -sf katra $@

ALL += $(B)/bin/katra $(B)/bin/katra-record
