# SPDX-License-Identifier: MIT

TOOL_SOURCES += $(wildcard lib/trace/*.c)
TOOL_LDLIBS += -lzstd

SYSCALL_LISTS := $(patsubst %,$(B)/gen/syscalls/%.h,x86_64 i386 arm64)

$(SYSCALL_LISTS): $(B)/gen/syscalls/%.h: lib/trace/syscall-names
	$(call say,GEN)
	$(Q)$< $* $(CC) >$@

$(call objects,native,lib/trace/syscalls.c) compile-commands: $(SYSCALL_LISTS)
