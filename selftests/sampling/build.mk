# SPDX-License-Identifier: MIT

CFLAGS_selftests/sampling := -fomit-frame-pointer -fno-optimize-sibling-calls

$(foreach f,$(FLAVOURS),$(eval $(call emitting_program,$(f),sampling-game,selftests/sampling/game.c)))

# Two libraries that differ in nothing but their ids.
$(TESTDIR_native)/sampling-%.so: $(call objects,native,selftests/sampling/plugin.c)
	$(call link,native,-shared -Wl$(comma)--build-id=0x$*)

SELFTESTS += $(TESTDIR_native)/sampling-aaaaaaaa.so $(TESTDIR_native)/sampling-bbbbbbbb.so
