# SPDX-License-Identifier: MIT

CC_selftests/games/d3d11 := x86_64-w64-mingw32-gcc
CFLAGS_selftests/games/d3d11 := -O2 -g -Iselftests/wine -D__USE_MINGW_ANSI_STDIO

$(B)/selftests/games/game.exe: $(call objects,pe-native,$(wildcard selftests/games/d3d11/*.c))
	$(call say,LD)
	$(Q)$(MINGW_native) -o $@ $^ -ld3d11 -ld3dcompiler_47 -ldxguid

GAMES := $(if $(filter native,$(PE_FLAVOURS)),$(B)/selftests/games/game.exe)
SELFTESTS += $(GAMES)

.PHONY: games
games: $(GAMES)
