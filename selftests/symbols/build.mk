# SPDX-License-Identifier: MIT

$(B)/selftests/symbols/keeper: $(call objects,native,selftests/symbols/keeper.c) $(TOOL_LIB)
	$(call link,native,$(TOOL_LDLIBS))

$(B)/selftests/symbols/player: $(call objects,native,selftests/symbols/player.c)
	$(call link,native,)

$(B)/selftests/symbols/plugin.so: $(call objects,native,selftests/symbols/plugin.c)
	$(call link,native,-shared)

SELFTESTS += $(addprefix $(B)/selftests/symbols/,keeper player plugin.so)
