# SPDX-License-Identifier: MIT
#
# What the kselftest programs share. They need no library but libc, and so are also built, static,
# for the other architecture's guest. Each lands in $(B)/selftests/<architecture>/.

HARNESS := $(B)/gen/kselftest/kselftest_harness.h
HARNESS_CFLAGS := -isystem $(dir $(HARNESS)) -Iselftests/lib -Wno-sign-compare -Wno-shadow \
	-Wno-missing-prototypes

$(HARNESS):
	$(call say,COPY)
	$(Q)folder=$$(selftests/vm/kernel 6.12 harness) && cp "$$folder"/kselftest*.h $(@D)

compile-commands: $(HARNESS)

TEST_FLAVOURS := native $(if $(shell command -v $(CC_$(CROSS))),$(CROSS))
TESTDIR_native := $(B)/selftests/$(subst aarch64,arm64,$(ARCH_NATIVE))
TESTDIR_i386 := $(B)/selftests/i386
TESTDIR_$(CROSS) := $(B)/selftests/$(CROSS)
TEST_LDFLAGS_$(CROSS) := -static

# The recorder's own session and drain code, with selftests/lib/collect.c in the file's place.
COLLECT_SOURCES := selftests/lib/collect.c $(wildcard lib/record/session/*.c) \
	$(addprefix lib/, record/drain/drain.c record/drain/lane.c record/drain/timebase.c \
	trace/event.c trace/names.c util/alloc.c util/error.c util/files.c)

# $(call test_program,FLAVOUR,NAME,SOURCES,MORE PREREQUISITES,LINKER FLAGS)
define test_program
$(call objects,$(1),$(filter selftests/%,$(3))): | $(HARNESS)

$(TESTDIR_$(1))/$(2): $(call objects,$(1),$(3)) $(4)
	$$(call link,$(1),-pthread $(TEST_LDFLAGS_$(1)) $(5))

SELFTESTS += $(TESTDIR_$(1))/$(2)
endef

# $(call emitting_program,FLAVOUR,NAME,SOURCES): one that uses libkatra as a game would.
RPATH_TO = -Wl$$(comma)-rpath$$(comma)'$$$$ORIGIN/../../$(notdir $(LIBDIR_$(1)))'
emitting_program = $(if $(LIBDIR_$(1)), \
	$(call test_program,$(1),$(2),$(3),$(LIBDIR_$(1))/libkatra.so,$(call RPATH_TO,$(1))), \
	$(call test_program,$(1),$(2),$(3) $(EMIT_SOURCES)))
