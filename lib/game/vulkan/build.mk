# SPDX-License-Identifier: MIT

VULKAN_SOURCES := $(wildcard lib/game/vulkan/*.c lib/game/display/*.c)
VULKAN_MANIFESTS := $(B)/share/katra/vulkan/implicit_layer.d

# A cross compiler does not search the host's folders, where Vulkan's portable headers are.
CFLAGS_lib/game/vulkan := -DVK_NO_PROTOTYPES -idirafter /usr/include
VULKAN_LDFLAGS := -Wl,--version-script,lib/game/vulkan/layer.map

define vulkan_rules
$(LIBDIR_$(1))/katra/libkatra-vulkan.so: $(call objects,$(1),$(VULKAN_SOURCES)) \
		$(call spare_libkatra,$(1)) lib/game/vulkan/layer.map
	$$(call link,$(1),$$(SHIM_LDFLAGS) $$(VULKAN_LDFLAGS))

$(VULKAN_MANIFESTS)/katra.$(2).json: lib/game/vulkan/manifest.json.in
	$$(call say,GEN)
	$(Q)sed 's|@ARCH@|$(2)|; s|@BITS@|$(if $(filter i386,$(2)),32,64)|; \
		s|@LIBDIR@|$(notdir $(LIBDIR_$(1)))|' $$< >$$@

ALL += $(LIBDIR_$(1))/katra/libkatra-vulkan.so $(VULKAN_MANIFESTS)/katra.$(2).json
endef
$(foreach f,$(FLAVOURS),$(eval $(call vulkan_rules,$(f),$(patsubst native,$(ARCH_NATIVE),$(f)))))
