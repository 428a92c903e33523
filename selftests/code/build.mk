# SPDX-License-Identifier: MIT

CFLAGS_selftests/code := $(HARNESS_CFLAGS)
CODE_TESTED := $(CODE_SOURCES) lib/util/alloc.c lib/util/map.c

$(foreach f,$(TEST_FLAVOURS),$(eval $(call test_program,$(f),code-stepper,selftests/code/stepper.c)))
$(foreach p,judge sampler space,$(eval \
	$(call test_program,native,code-$(p),selftests/code/$(p).c $(CODE_TESTED),,-ldw -lelf)))

SUBJECTS := $(addprefix $(B)/selftests/code/subject,64.exe 32.exe 32-bare.exe)

$(B)/selftests/code/subject64.exe: selftests/code/subject.c selftests/code/handwritten.S
	$(call say,CC)
	$(Q)$(MINGW_native) -O2 -Wl,--build-id=0x0123456789abcdef02468ace13579bdf -o $@ $^

$(B)/selftests/code/subject32.exe: selftests/code/subject.c
	$(call say,CC)
	$(Q)$(MINGW_i386) -O2 -o $@ $^

# As Microsoft's compiler leaves it: with frame pointers, and no tables.
$(B)/selftests/code/subject32-bare.exe: selftests/code/subject.c
	$(call say,CC)
	$(Q)$(MINGW_i386) -O2 -s -fno-omit-frame-pointer -o $@ $^
	$(Q)i686-w64-mingw32-objcopy --rename-section .eh_fram=.other $@

SELFTESTS += $(if $(word 2,$(PE_FLAVOURS)),$(SUBJECTS))
