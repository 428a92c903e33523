# SPDX-License-Identifier: MIT

PRELOAD_SOURCES := $(wildcard lib/game/preload/*.[cS] lib/game/wine/unix/*.c lib/game/opengl/*.[cS] \
	lib/game/display/*.c)
PRELOAD := libkatra-preload.so
# ld.so puts an auxiliary library ahead of the preload's spare copy, and goes on if there is none.
PRELOAD_LDFLAGS = $(SHIM_LDFLAGS) -Wl,--version-script,lib/game/preload/preload.map \
	-Wl,-soname,$(PRELOAD),--auxiliary,$(SONAME),-rpath,'$$ORIGIN/..'

# A cancelled thread unwinds through the hooks.
CFLAGS_lib/game/preload := -fasynchronous-unwind-tables -fno-plt -fdata-sections
CFLAGS_lib/game/wine/unix := $(CFLAGS_lib/game/preload)
CFLAGS_lib/game/opengl := $(CFLAGS_lib/game/preload)

define preload_rules
$(LIBDIR_$(1))/katra/$(PRELOAD): $(call objects,$(1),$(PRELOAD_SOURCES)) \
		$(call spare_libkatra,$(1)) lib/game/preload/preload.map
	$$(call link,$(1),$$(PRELOAD_LDFLAGS))

ALL += $(LIBDIR_$(1))/katra/$(PRELOAD)
endef
$(foreach f,$(FLAVOURS),$(eval $(call preload_rules,$(f))))

# LD_PRELOAD names lib/katra/$PLATFORM/, which ld.so expands for each program, so that it never
# complains of a library of the wrong class. These links are the names that it may expand to.
PLATFORMS_native := $(if $(filter x86_64,$(ARCH_NATIVE)),x86_64 haswell xeon_phi,$(ARCH_NATIVE))
PLATFORMS_i386 := $(if $(filter x86_64,$(ARCH_NATIVE)),i686)

$(addprefix $(LIBDIR_native)/katra/,$(PLATFORMS_native)): | $(LIBDIR_native)/katra/$(PRELOAD)
	$(Q)ln -sfn . $@

$(addprefix $(LIBDIR_native)/katra/,$(PLATFORMS_i386)): | $(LIBDIR_native)/katra/$(PRELOAD) \
		$(LIBDIR_i386)/katra/$(PRELOAD)
	$(Q)ln -sfn ../../$(notdir $(LIBDIR_i386))/katra $@

ALL += $(addprefix $(LIBDIR_native)/katra/,$(PLATFORMS_native) $(PLATFORMS_i386))

# Without a 32-bit compiler, 32-bit programs get an empty library and no complaint. It is dated
# before any source, so that the real one replaces it once there is a compiler.
ifeq ($(filter i386,$(FLAVOURS)),)
$(LIBDIR_i386)/katra/$(PRELOAD):
	$(call say,LD)
	$(Q)$(CC) -m32 -shared -nostdlib -Wl,-z,noexecstack -x assembler -o $@ /dev/null
	$(Q)touch -d @1 $@
endif
