# SPDX-License-Identifier: MIT

include selftests/vulkan/gfx.mk

GPU_TESTS := $(B)/selftests/gpu
GPU_RPATH = -Wl,-rpath,'$$ORIGIN/../../lib'
CFLAGS_selftests/gpu := $(GFX_CFLAGS)

$(GPU_TESTS)/player: $(call objects,native,selftests/gpu/player.c) $(B)/lib/libkatra.so
	$(call link,native,$(GPU_RPATH))

$(GPU_TESTS)/game: $(call objects,native,selftests/gpu/game.c) $(GFX_OBJECTS) $(B)/lib/libkatra.so
	$(call link,native,$(GPU_RPATH) $(GFX_LDLIBS))

$(GPU_TESTS)/usage: $(call objects,native,selftests/gpu/usage.c) $(TOOL_LIB)
	$(call link,native,$(TOOL_LDLIBS))

$(GPU_TESTS)/layer/libcard.so: $(call objects,native,$(addprefix selftests/gpu/,card.c screen.c))
	$(call link,native,-shared)

$(GPU_TESTS)/layer/card.json: selftests/gpu/card.json
	$(Q)install -D -m 644 $< $@

$(GPU_TESTS)/glx/libGL.so.1: $(call objects,native,selftests/gpu/glx_driver.c)
	$(call link,native,-shared -Xlinker -soname=$(@F))

$(GPU_TESTS)/glx/game: $(call objects,native,selftests/gpu/glx_game.c) $(GPU_TESTS)/glx/libGL.so.1
	$(call link,native,$(GPU_TESTS)/glx/libGL.so.1 -Wl$(comma)-rpath$(comma)'$$ORIGIN')

SELFTESTS += $(addprefix $(GPU_TESTS)/,player game usage layer/libcard.so layer/card.json glx/game)
