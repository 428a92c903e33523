# SPDX-License-Identifier: MIT

$(B)/bin/katra: $(call objects,native,$(wildcard tools/*.c tools/*/*.c)) $(TOOL_LIB)
	$(call link,native,$(TOOL_LDLIBS))

$(B)/bin/katra-record: $(B)/bin/katra
	$(Q)ln -sf katra $@

ALL += $(B)/bin/katra $(B)/bin/katra-record
