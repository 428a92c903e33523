# SPDX-License-Identifier: MIT

CFLAGS_selftests/emit := $(HARNESS_CFLAGS)

$(foreach f,$(TEST_FLAVOURS),$(eval \
	$(call test_program,$(f),torture,selftests/emit/torture.c $(COLLECT_SOURCES))))
$(foreach f,$(sort $(FLAVOURS) $(TEST_FLAVOURS)),$(eval \
	$(call emitting_program,$(f),torture-writer,selftests/emit/torture-writer.c)))
$(foreach f,$(FLAVOURS),$(eval $(call emitting_program,$(f),emitter,selftests/emit/emitter.c)))
$(foreach f,$(FLAVOURS),$(eval $(call emitting_program,$(f),burster,selftests/emit/burster.c)))
$(eval $(call test_program,native,unloader,selftests/emit/unloader.c,,-ldl))

# The same writer, less the one store that tells the kernel of the critical section.
$(B)/gen/unprotected.S: $(wildcard lib/game/libkatra/commit-*.S)
	$(call say,SED)
	$(Q)sed '/RSEQ_CS/d' $^ >$@

$(eval $(call test_program,native,torture-writer-unprotected, \
	selftests/emit/torture-writer.c $(filter %.c,$(EMIT_SOURCES)) $(B)/gen/unprotected.S))

# A writer that never wakes the recorder: it looks for wake_room in a reserved word.
$(B)/gen/mute.S: $(wildcard lib/game/libkatra/commit-*.S)
	$(call say,SED)
	$(Q)sed 's/HEAD_WAKE_ROOM/64/' $^ >$@

$(eval $(call test_program,native,burster-mute, \
	selftests/emit/burster.c $(filter %.c,$(EMIT_SOURCES)) $(B)/gen/mute.S))
