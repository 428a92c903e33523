# SPDX-License-Identifier: MIT

$(foreach f,$(FLAVOURS),$(eval $(call emitting_program,$(f),steps,selftests/start/steps.c)))
