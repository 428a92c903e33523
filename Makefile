# SPDX-License-Identifier: MIT
#
# Each folder describes what it builds in its own build.mk, with the variables and rules here.

VERSION := $(shell sed -n 's/^PACKAGE_VERSION="\(.*\)"/\1/p' dkms.conf)
B ?= build
ARCH_NATIVE := $(shell { $(CC) -dumpmachine || uname -m; } 2>/dev/null | cut -d- -f1)

CFLAGS ?= -O2 -g
WERROR ?= -Werror
KATRA_CFLAGS := -std=gnu11 -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes \
	-Wformat=2 -Wno-unused-parameter -Wno-missing-field-initializers $(WERROR) -fPIC \
	-fvisibility=hidden -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -DKATRA_VERSION=\"$(VERSION)\" \
	-Iinclude/uapi -Ilib -Ilib/game/libkatra -I$(B)/gen

# Code that runs inside a game is built for each of FLAVOURS, into $(LIBDIR_<flavour>).
CC_native := $(CC)
# Only Debian has a cross compiler for i386. Elsewhere it is the native one, with a 32-bit libc.
CC_i386 := $(if $(shell command -v i686-linux-gnu-gcc),i686-linux-gnu-gcc,$(CC) -m32)
CC_arm64 := aarch64-linux-gnu-gcc
CC_x86_64 := x86_64-linux-gnu-gcc
LIBDIR_native := $(B)/lib
LIBDIR_i386 := $(B)/lib32
FLAVOURS := native
ifeq ($(ARCH_NATIVE),x86_64)
FLAVOURS += $(shell $(CC_i386) -include errno.h -shared -o /dev/null -xc /dev/null 2>/dev/null && \
	echo i386)
CROSS := arm64
else
CROSS := x86_64
endif

comma := ,
Q := $(if $(V),,@)
say = @mkdir -p $(@D); $(if $(V)$(findstring s,$(firstword -$(MAKEFLAGS))),,printf '  %-6s%s\n' $(1) $@)

# $(call objects,FLAVOUR,SOURCES)
objects = $(patsubst %,$(B)/obj/$(1)/%.o,$(2))

# A folder gives its sources more flags in CFLAGS_<folder>, and a file in CFLAGS_<file>.
flags_for = $(KATRA_CFLAGS) $(CFLAGS_$(patsubst %/,%,$(dir $(1)))) $(CFLAGS_$(1))

define flavour_rules
$(B)/obj/$(1)/%.o: %
	$$(call say,CC)
	$(Q)$$(CC_$(1)) $$(call flags_for,$$<) $$(CPPFLAGS) $$(CFLAGS) -MMD -MP -c -o $$@ $$<
endef
$(foreach f,native i386 $(CROSS),$(eval $(call flavour_rules,$(f))))

# $(call link,FLAVOUR,FLAGS): a recipe that links the target from its prerequisites.
define link
$(call say,LD)
$(Q)$(CC_$(1)) $(CFLAGS) $(LDFLAGS) -o $@ $(filter %.o %.a %.so,$^) $(2) $(LDLIBS)
endef

# A build.mk adds to these.
ALL :=			# files that `make` builds
SELFTESTS :=		# files that `make selftests` builds
TOOL_SOURCES :=		# library code for the katra command and the tests: $(TOOL_LIB)
TOOL_LDLIBS :=		# the system libraries which that code needs
TOOL_LIB := $(B)/obj/native/libtools.a

.DEFAULT_GOAL := all
.DELETE_ON_ERROR:
.SECONDARY:
MAKEFLAGS += --no-builtin-rules --no-print-directory

include lib/game/libkatra/build.mk
include $(filter-out lib/game/libkatra/%,$(sort $(wildcard lib/*/build.mk lib/*/*/build.mk)))
include $(sort $(wildcard tools/build.mk tools/*/build.mk))
include $(wildcard selftests/build.mk) $(sort $(wildcard selftests/*/build.mk))
-include $(shell find $(B)/obj -name '*.d' 2>/dev/null)

$(TOOL_LIB): $(call objects,native,$(TOOL_SOURCES))
	$(call say,AR)
	$(Q)rm -f $@ && $(AR) rcs $@ $^

# Kbuild writes beside its sources, so it gets a tree of links to them.
KDIR ?= /lib/modules/$(shell uname -r)/build
MODULE_OUT ?= $(B)/kmod/$(shell uname -r)

# A module must be built with the compiler and the linker that built its kernel.
kernel_has = $(shell grep -qsx CONFIG_$(1)=y $(KDIR)/.config && echo $(1))
KERNEL_TOOLS = $(if $(filter command line,$(origin CC) $(origin LLVM)),,$(if \
	$(call kernel_has,CC_IS_CLANG),$(if $(call kernel_has,LD_IS_LLD),LLVM=1,CC=clang),$(if \
	$(call kernel_has,LD_IS_LLD),LD=ld.lld)))

module:
	$(Q)mkdir -p $(MODULE_OUT) && find $(MODULE_OUT) -xtype l -delete
	$(Q)cp -rsf $(abspath Kbuild dkms.conf kmod include) $(MODULE_OUT)
	$(Q)$(MAKE) -C $(KDIR) M=$(abspath $(MODULE_OUT)) $(KERNEL_TOOLS) modules

all: $(ALL) $(if $(wildcard $(KDIR)/Makefile),module)

selftests: $(ALL) $(SELFTESTS)

deps:
	@selftests/deps

JOBS := -j$(shell nproc)

demo:
	@selftests/deps demo
	@selftests/demo

test test-quick test-all: deps
	@$(MAKE) -s $(JOBS) selftests
	@selftests/run $(patsubst test-%,--%,$(filter-out test,$@))

lint: deps
	@selftests/lint

# The flags of every C file, for clang-tidy and editors.
C_FILES = $(shell find lib tools selftests -name '*.c' | sort)
compile_command = {"directory": "$(CURDIR)", "file": "$(1)", \
	"command": "$(or $(CC_$(patsubst %/,%,$(dir $(1)))),cc) \
	$(subst \",\\\",$(call flags_for,$(1))) -c $(1)"}

compile-commands: | $(B)/gen
	$(file >$(B)/compile_commands.json,[$(subst } {,}$(comma){,$(foreach \
		f,$(C_FILES),$(call compile_command,$(f))))])

$(B)/gen:
	@mkdir -p $@

clean:
	rm -rf $(B)

.PHONY: all module selftests deps demo test test-quick test-all lint compile-commands clean
