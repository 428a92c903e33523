# SPDX-License-Identifier: MIT

include selftests/vulkan/gfx.mk

# A tail call would take a stall's function off the stack.
CFLAGS_selftests/zoo := $(GFX_CFLAGS) -fno-optimize-sibling-calls -fomit-frame-pointer
ZOO_RPATH := -Wl,-rpath,'$$ORIGIN/../../lib'
ZOO_SOURCES := $(addprefix selftests/zoo/,zoo.c script.c stalls.c graphics.c hops.c outsider.c)

$(B)/selftests/zoo/zoo: $(call objects,native,$(ZOO_SOURCES)) $(GFX_OBJECTS) $(B)/lib/libkatra.so
	$(call link,native,$(GFX_LDLIBS) -pthread $(ZOO_RPATH))

SELFTESTS += $(B)/selftests/zoo/zoo

$(B)/selftests/zoo/trouble.so: $(call objects,native,selftests/zoo/trouble.c) $(B)/lib/libkatra.so
	$(call link,native,-shared -pthread $(ZOO_RPATH))

SELFTESTS += $(B)/selftests/zoo/trouble.so

CC_selftests/zoo/windows := $(CC_lib/game/wine/dll)
CFLAGS_selftests/zoo/windows := $(PE_CFLAGS)

$(B)/selftests/zoo/game.exe: $(call objects,pe-native,selftests/zoo/windows/game.c)
	$(call say,LD)
	$(Q)$(MINGW_native) -o $@ $^

SELFTESTS += $(if $(filter native,$(PE_FLAVOURS)),$(B)/selftests/zoo/game.exe)

include selftests/zoo/mechanisms/build.mk
