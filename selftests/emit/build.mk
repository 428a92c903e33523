# SPDX-License-Identifier: MIT

CFLAGS_selftests/emit := $(HARNESS_CFLAGS)

$(foreach f,$(TEST_FLAVOURS),$(eval \
	$(call test_program,$(f),torture,selftests/emit/torture.c $(COLLECT_SOURCES))))
$(foreach f,$(sort $(FLAVOURS) $(TEST_FLAVOURS)),$(eval \
	$(call emitting_program,$(f),torture-writer,selftests/emit/torture-writer.c)))
$(foreach f,$(FLAVOURS),$(eval $(call emitting_program,$(f),emitter,selftests/emit/emitter.c)))
$(eval $(call test_program,native,unloader,selftests/emit/unloader.c,,-ldl))

# The same writer, less the one store that tells the kernel of the critical section.
$(B)/gen/unprotected.S: $(wildcard lib/game/libkatra/commit-*.S)
	$(call say,SED)
	$(Q)sed '/RSEQ_CS/d' $^ >$@

$(eval $(call test_program,native,torture-writer-unprotected, \
	selftests/emit/torture-writer.c $(filter %.c,$(EMIT_SOURCES)) $(B)/gen/unprotected.S))
