# SPDX-License-Identifier: MIT

CFLAGS_selftests/abi := $(HARNESS_CFLAGS)

abi_program = $(eval $(call test_program,$(1),abi-$(2), \
	$(addprefix selftests/abi/,$(2).c abi.c genl.c) $(3)))

$(foreach f,$(sort $(FLAVOURS) $(TEST_FLAVOURS)),$(foreach t,ioctls chaos, \
	$(call abi_program,$(f),$(t))))
$(foreach f,$(TEST_FLAVOURS),$(call abi_program,$(f),permissions))
$(foreach f,$(TEST_FLAVOURS),$(foreach t,privacy sources misbehave, \
	$(call abi_program,$(f),$(t),$(COLLECT_SOURCES))))
$(foreach f,$(TEST_FLAVOURS),$(eval $(call emitting_program,$(f),abi-game,selftests/abi/game.c)))
