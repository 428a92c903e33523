# SPDX-License-Identifier: MIT

# As Arch, Fedora and Ubuntu build: /proc does not show the register that such frames go by.
CFLAGS_selftests/observe := -fno-omit-frame-pointer -fno-optimize-sibling-calls
CFLAGS_selftests/observe += $(HARNESS_CFLAGS)

$(eval $(call emitting_program,native,observe-game,selftests/observe/game.c))

$(eval $(call test_program,native,observe-schedule,selftests/observe/schedule.c,$(TOOL_LIB),$(TOOL_LDLIBS)))
