# SPDX-License-Identifier: MIT

EMIT_SOURCES := $(wildcard lib/game/libkatra/*.c lib/game/libkatra/*.S)
SONAME := libkatra.so.1
PUBLIC_HEADERS := $(B)/include/katra.h \
	$(patsubst include/uapi/%,$(B)/include/%,$(wildcard include/uapi/katra/*.h))

# For every library that is loaded into a game. Threads keep pointers into it (rseq_cs, return
# addresses), so it must outlast dlclose(); lazy binding is not safe in a signal handler.
SHIM_LDFLAGS := -shared -Wl,-z,nodelete,-z,now,-z,defs,--as-needed

# Every child process pays for each mapping and each page that loading touches. So there are two
# segments, and the small variables lie together, away from the tables.
SHIM_LDFLAGS += -Wl,-z,noseparate-code,--sort-section=alignment
CFLAGS_lib/game/libkatra := -fdata-sections

# $(call spare_libkatra,FLAVOUR): a shim links these objects, and not libkatra.so.1. A container may
# show it to the game without the rest of katra, and ld.so would then refuse to start the game.
# The shim exports their symbols, so that a process still uses one copy (see load.c).
spare_libkatra = $(call objects,$(1),$(EMIT_SOURCES))

define emit_rules
$(LIBDIR_$(1))/$(SONAME): $(call objects,$(1),$(EMIT_SOURCES)) lib/game/libkatra/libkatra.map
	$$(call link,$(1),$$(SHIM_LDFLAGS) $$(EMIT_LDFLAGS))

$(LIBDIR_$(1))/libkatra.so: $(LIBDIR_$(1))/$(SONAME)
	$(Q)ln -sf $(SONAME) $$@

ALL += $(LIBDIR_$(1))/libkatra.so
endef
# The library's own calls are direct. These two must reach the copy that the process uses.
EMIT_LDFLAGS := -Wl,-soname,$(SONAME),--version-script,lib/game/libkatra/libkatra.map \
	-Wl,-Bsymbolic,--export-dynamic-symbol=katra_control,--export-dynamic-symbol=katra_session
$(foreach f,$(FLAVOURS),$(eval $(call emit_rules,$(f))))

$(B)/include/%.h: lib/game/libkatra/%.h
	$(Q)install -D -m 644 $< $@

$(B)/include/katra/%.h: include/uapi/katra/%.h
	$(Q)install -D -m 644 $< $@

ALL += $(PUBLIC_HEADERS)
