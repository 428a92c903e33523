# SPDX-License-Identifier: MIT

$(B)/selftests/install/other_module.so: $(call objects,native,selftests/install/other_module.c)
	$(call link,native,-shared)

SELFTESTS += $(B)/selftests/install/other_module.so

# test_dist.py builds these in Debian 11, so that they start on any later system.
$(B)/selftests/install/probe: $(call objects,native,selftests/install/probe.c)
	$(call link,native)

define dist_game_rules
$(B)/selftests/install/game-$(1): $(call objects,$(1),selftests/install/game.c $(EMIT_SOURCES))
	$$(call link,$(1),-pthread)
endef
$(foreach f,$(FLAVOURS),$(eval $(call dist_game_rules,$(f))))

.PHONY: dist-programs
dist-programs: $(B)/selftests/install/probe \
	$(foreach p,install/game preload/threads preload/allocator,$(FLAVOURS:%=$(B)/selftests/$(p)-%))
