# SPDX-License-Identifier: MIT

$(foreach f,$(FLAVOURS),$(eval $(call emitting_program,$(f),steps,selftests/start/steps.c)))

define inspect_rules
$(B)/selftests/start/inspect-$(1): $(call objects,$(1),selftests/start/inspect.c)
	$$(call link,$(1))

SELFTESTS += $(B)/selftests/start/inspect-$(1)
endef
$(foreach f,$(FLAVOURS),$(eval $(call inspect_rules,$(f))))
