# SPDX-License-Identifier: MIT

CFLAGS_selftests/faults := $(HARNESS_CFLAGS)

$(eval $(call emitting_program,native,faults-game,selftests/faults/game.c))
$(eval $(call test_program,native,faults-cycles,selftests/faults/cycles.c $(COLLECT_SOURCES)))
$(eval $(call test_program,native,faults-rival,selftests/faults/rival.c selftests/abi/abi.c))
$(eval $(call test_program,native,faults-starve,selftests/faults/starve.c $(COLLECT_SOURCES)))
