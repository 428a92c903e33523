# SPDX-License-Identifier: MIT

include selftests/vulkan/gfx.mk

CFLAGS_selftests/memory := $(GFX_CFLAGS)

$(B)/selftests/memory/level: $(call objects,native,selftests/memory/level.c) $(GFX_OBJECTS)
	$(call link,native,$(GFX_LDLIBS))

SELFTESTS += $(B)/selftests/memory/level
