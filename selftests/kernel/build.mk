# SPDX-License-Identifier: MIT

CFLAGS_selftests/kernel := $(HARNESS_CFLAGS)

$(foreach f,$(TEST_FLAVOURS),$(foreach t,sched storage stacks,$(eval \
	$(call test_program,$(f),kernel-$(t),selftests/kernel/$(t).c $(COLLECT_SOURCES)))))
