# SPDX-License-Identifier: MIT

PRELOAD_TESTS := $(B)/selftests/preload

# Each program also in a build that calls libc's other variants.
VARIANT_native := -U_FILE_OFFSET_BITS -D_FORTIFY_SOURCE=2
VARIANT_i386 := $(VARIANT_native)
VARIANT_i386_threads := -D_TIME_BITS=64 -D_FILE_OFFSET_BITS=64
$(foreach p,peers bursts processes wakers,$(eval VARIANT_i386_$(p) := $(VARIANT_i386_threads)))

define preload_test_rules
$(PRELOAD_TESTS)/$(2)-$(1): $(call objects,$(1),selftests/preload/$(2).c)
	$$(call link,$(1),-pthread)

$(PRELOAD_TESTS)/$(2)-$(1)-variant: selftests/preload/$(2).c selftests/preload/workload.h
	$$(call say,CC)
	$(Q)$(CC_$(1)) -O2 -D_GNU_SOURCE $(or $(VARIANT_$(1)_$(2)),$(VARIANT_$(1))) -pthread -o $$@ $$<

SELFTESTS += $(PRELOAD_TESTS)/$(2)-$(1) $(PRELOAD_TESTS)/$(2)-$(1)-variant
endef
$(foreach f,$(FLAVOURS),$(foreach p,files threads peers bursts processes wakers allocator floods,\
	$(eval $(call preload_test_rules,$(f),$(p)))))

$(PRELOAD_TESTS)/mock_libc-%.so: $(B)/obj/%/selftests/preload/mock_libc.c.o
	$(call link,$*,-shared)

SELFTESTS += $(FLAVOURS:%=$(PRELOAD_TESTS)/mock_libc-%.so)

$(PRELOAD_TESTS)/own_preload.so: $(call objects,native,selftests/preload/own_preload.c)
	$(call link,native,-shared)

$(PRELOAD_TESTS)/slow_pread.so: $(call objects,native,selftests/preload/slow_pread.c)
	$(call link,native,-shared)

$(eval $(call emitting_program,native,tiny-reads,selftests/preload/tiny_reads.c))

$(PRELOAD_TESTS)/cost: $(call objects,native,selftests/preload/cost.c)
	$(call link,native)

SELFTESTS += $(PRELOAD_TESTS)/own_preload.so $(PRELOAD_TESTS)/slow_pread.so $(PRELOAD_TESTS)/cost
