# SPDX-License-Identifier: MIT

include selftests/vulkan/gfx.mk

VULKAN_TESTS := $(B)/selftests/vulkan
SCENE_SOURCES := $(wildcard selftests/vulkan/scenes/*.c) $(GFX_SOURCES)
CFLAGS_selftests/vulkan := -idirafter /usr/include
CFLAGS_selftests/vulkan/scenes := $(CFLAGS_selftests/vulkan) $(GFX_CFLAGS)
SCENE_LDFLAGS := -Wl,--export-dynamic-symbol=katra_session -l:libvulkan.so.1 -l:libxcb.so.1
SCENE_RPATH = -Wl,-rpath,'$$ORIGIN/../../$(notdir $(LIBDIR_$(1)))'
I386_LIBS := /usr/lib/i386-linux-gnu
SCENE_LDFLAGS_i386 := -L$(I386_LIBS) -Wl,-rpath-link,$(I386_LIBS)

define scene_rules
$(VULKAN_TESTS)/scene-$(1): $(call objects,$(1),$(SCENE_SOURCES)) $(LIBDIR_$(1))/libkatra.so
	$$(call link,$(1),$$(SCENE_LDFLAGS) $$(SCENE_LDFLAGS_$(1)) $$(call SCENE_RPATH,$(1)))

SELFTESTS += $(VULKAN_TESTS)/scene-$(1)
endef
$(foreach f,native $(if $(wildcard $(I386_LIBS)/libvulkan.so.1),$(filter i386,$(FLAVOURS))),\
	$(eval $(call scene_rules,$(f))))

$(VULKAN_TESTS)/mock/libmock.so: $(call objects,native,selftests/vulkan/mock.c)
	$(call link,native,-shared)

$(VULKAN_TESTS)/mock/mock.json: selftests/vulkan/mock.json
	$(Q)install -D -m 644 $< $@

SELFTESTS += $(VULKAN_TESTS)/mock/libmock.so $(VULKAN_TESTS)/mock/mock.json
