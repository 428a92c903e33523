# SPDX-License-Identifier: MIT

CC_selftests/wine := $(CC_lib/game/wine/dll)
CFLAGS_selftests/wine := $(PE_CFLAGS) -D__USE_MINGW_ANSI_STDIO
LDLIBS_game := -ld3d12 -ldxgi -ld3dcompiler_47

define wine_test_rules
$(B)/selftests/wine/$(1)/%.exe: $(B)/obj/pe-$(1)/selftests/wine/%.c.o
	$$(call say,LD)
	$(Q)$(MINGW_$(1)) -o $$@ $$^ $$(LDLIBS_$$*)

$(B)/selftests/wine/$(1)/mock_d3d12.dll: $(B)/obj/pe-$(1)/selftests/wine/mock_d3d12.c.o
	$$(call say,LD)
	$(Q)$(MINGW_$(1)) -shared -Wl,--kill-at -o $$@ $$^

SELFTESTS += $(addprefix $(B)/selftests/wine/$(1)/,game.exe console.exe waits.exe loader.exe mock_d3d12.dll)
endef
$(foreach f,$(PE_FLAVOURS),$(eval $(call wine_test_rules,$(f))))

define proton_test_rules
$(B)/selftests/wine/proton/$(1)/ntdll.so: $(call objects,$(1),selftests/wine/proton/ntdll.c)
	$$(call link,$(1),-shared -Xlinker -soname=ntdll.so)

$(B)/selftests/wine/proton/$(1)/wine: $(call objects,$(1),selftests/wine/proton/loader.c) \
		$(B)/selftests/wine/proton/$(1)/ntdll.so
	$$(call link,$(1),-rdynamic -Xlinker -rpath='$$$$ORIGIN')

SELFTESTS += $(B)/selftests/wine/proton/$(1)/wine
endef
$(foreach f,$(FLAVOURS),$(eval $(call proton_test_rules,$(f))))

.PHONY: wine-prefix
wine-prefix:
	$(Q)selftests/wine/prefix >/dev/null

SELFTESTS += $(if $(PE_FLAVOURS),$(if $(shell command -v wine),wine-prefix))
