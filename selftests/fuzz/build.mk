# SPDX-License-Identifier: MIT
#
# The fuzzers need clang and a second build of the tools, so only their test asks for them.

CC_fuzz := clang -fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-recover=all
CFLAGS_selftests/fuzz := -Itools
$(eval $(call flavour_rules,fuzz))
$(B)/obj/fuzz/%: CFLAGS := -O1 -gline-tables-only -w

FUZZERS := $(addprefix $(B)/selftests/fuzz/,lane trace dump names code)
FUZZED_SOURCES := selftests/fuzz/fuzz.c \
	$(filter-out lib/record/%,$(TOOL_SOURCES)) \
	$(patsubst %,lib/record/%.c,output/destination output/latest drain/drain drain/lane drain/timebase) \
	$(wildcard lib/record/stacks/*.c) \
	$(filter-out %/steam.c,$(wildcard tools/common/*.c)) \
	$(patsubst %,tools/%.c,cli report export mem info dump cut diff)

$(call objects,fuzz,$(FUZZED_SOURCES)): | $(filter $(B)/gen/%,$(TOOL_SOURCES))

$(B)/obj/fuzz/libfuzzed.a: $(call objects,fuzz,$(FUZZED_SOURCES))
	$(call say,AR)
	$(Q)rm -f $@ && $(AR) rcs $@ $^

$(FUZZERS): $(B)/%: $(call objects,fuzz,%.c) $(B)/obj/fuzz/libfuzzed.a
	$(call link,fuzz,-fsanitize=fuzzer $(TOOL_LDLIBS))

fuzzers: $(FUZZERS)

$(B)/selftests/fuzz/unpack: $(call objects,native,selftests/fuzz/unpack.c) $(TOOL_LIB)
	$(call link,native,$(TOOL_LDLIBS))

SELFTESTS += $(B)/selftests/fuzz/unpack

FUZZ_SECONDS ?= 600

fuzz: selftests
	@KATRA_FUZZ_SECONDS=$(FUZZ_SECONDS) PYTHONPATH=selftests/lib KATRA_BUILD=$(abspath $(B)) \
		python3 -B selftests/fuzz/test_fuzz.py Long

.PHONY: fuzz fuzzers
