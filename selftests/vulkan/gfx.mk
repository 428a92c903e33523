# SPDX-License-Identifier: MIT
#
# What a program on gfx.h needs. Any build.mk may include this file.

ifndef GFX_SOURCES
GFX_SOURCES := $(wildcard selftests/vulkan/gfx*.c)
GFX_OBJECTS := $(call objects,native,$(GFX_SOURCES))
GFX_CFLAGS := -Iselftests/vulkan
GFX_LDLIBS := -lvulkan -lxcb
GFX_SHADERS := $(patsubst selftests/vulkan/%,$(B)/gen/%.h,$(wildcard selftests/vulkan/shaders/*))

$(B)/gen/shaders/%.h: selftests/vulkan/shaders/%
	$(call say,GLSL)
	$(Q)glslangValidator --quiet -V --vn $(subst .,_,$*) -o $@ $<

$(foreach f,$(FLAVOURS),$(call objects,$(f),selftests/vulkan/gfx_compute.c)): $(GFX_SHADERS)
compile-commands: $(GFX_SHADERS)
endif
