# SPDX-License-Identifier: MIT
# unix/ is linked into the preload. dll/ needs mingw-w64, and is left out where that is missing.

MINGW_native := $(if $(filter x86_64,$(ARCH_NATIVE)),x86_64-w64-mingw32-gcc)
MINGW_i386 := i686-w64-mingw32-gcc
PE_FLAVOURS := $(foreach f,$(FLAVOURS),$(if $(MINGW_$(f)),$(if $(shell command -v $(MINGW_$(f))),$(f))))
PE_CFLAGS := -O2 -Ilib/game/wine/include

DLL_SOURCES := $(wildcard lib/game/wine/dll/*.c)
CC_lib/game/wine/dll := x86_64-w64-mingw32-gcc
# GCC 12 takes NtCurrentTeb() for a null pointer.
CFLAGS_lib/game/wine/dll := $(PE_CFLAGS) -Wno-array-bounds

# The user's CFLAGS are for the Linux compiler.
define pe_rules
$(B)/obj/pe-$(1)/%.o: %
	$$(call say,CC)
	$(Q)$(MINGW_$(1)) $$(filter-out -fPIC -fvisibility=%,$$(call flags_for,$$<)) -MMD -MP -c -o $$@ $$<

# Without a C runtime, so that it loads nothing into the game but itself.
$(LIBDIR_$(1))/katra/katra.dll: $(call objects,pe-$(1),$(DLL_SOURCES))
	$$(call say,LD)
	$(Q)$(MINGW_$(1)) -shared -nostdlib -Wl,--exclude-all-symbols,--no-insert-timestamp -o $$@ $$^ \
		-lkernel32 -lntdll -lgcc

ALL += $(LIBDIR_$(1))/katra/katra.dll
endef
$(foreach f,$(PE_FLAVOURS),$(eval $(call pe_rules,$(f))))

WINDOWS_HEADERS := $(B)/include/katra_windows.h $(B)/include/katra/bridge.h

$(WINDOWS_HEADERS): $(B)/include/%: lib/game/wine/include/%
	$(Q)install -D -m 644 $< $@

ALL += $(WINDOWS_HEADERS)
