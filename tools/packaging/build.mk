# SPDX-License-Identifier: MIT

PREFIX ?= /usr/local
PACKAGING := tools/packaging
MANUAL := $(B)/share/man/man1/katra.1

$(MANUAL): $(B)/bin/katra $(wildcard $(PACKAGING)/man/*)
	$(call say,MAN)
	$(Q)$(PACKAGING)/man/generate $< $(B)/share/man

ALL += $(MANUAL)

# Through the environment, a path may hold any character.
install uninstall: export KATRA_PREFIX = $(PREFIX)
install uninstall: export KATRA_DESTDIR = $(DESTDIR)

# PREBUILT names a finished build folder, for a place that has no compiler.
install: $(if $(PREBUILT),,$(ALL))
	$(Q)$(PACKAGING)/install $(or $(PREBUILT),$(B)) $(VERSION)

uninstall:
	$(Q)$(PACKAGING)/uninstall

DEB_OUT ?= $(B)/deb

deb: $(ALL)
	$(Q)$(PACKAGING)/debian/build $(B) $(VERSION) $(DEB_OUT)

DIST_OUT ?= $(B)/dist

# A second make sees the compilers that the first has installed.
dist:
	@selftests/deps dist
	$(Q)$(MAKE) -s dlls
	$(Q)$(PACKAGING)/dist/build $(B) $(VERSION) $(DIST_OUT)

dlls: $(filter %.dll,$(ALL))

build-deps:
	@$(PACKAGING)/build-deps

.PHONY: install uninstall deb dist dlls build-deps
