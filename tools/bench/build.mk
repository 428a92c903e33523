# SPDX-License-Identifier: MIT

# A program of its own, so that it reaches libkatra exactly as a game does.
$(B)/lib/katra/bench-writer: $(call objects,native,tools/bench/writer.c) $(B)/lib/libkatra.so
	$(call link,native,-pthread -Wl$(comma)-rpath$(comma)'$$ORIGIN/..')

ALL += $(B)/lib/katra/bench-writer
