# SPDX-License-Identifier: MIT

MECHANISMS := selftests/zoo/mechanisms
CFLAGS_$(MECHANISMS) := -fno-optimize-sibling-calls
MECHANISMS_RPATH := -Wl,-rpath,'$$ORIGIN/../../../lib'

$(B)/$(MECHANISMS)/game: $(call objects,native,$(wildcard $(MECHANISMS)/*.c)) $(B)/lib/libkatra.so
	$(call link,native,-pthread -ldl $(MECHANISMS_RPATH))

$(B)/$(MECHANISMS)/libcodec.so: \
		$(call objects,native,$(MECHANISMS)/plugins/codec.c $(MECHANISMS)/tools.c)
	$(call link,native,-shared)

# It is stripped, as the real one is.
$(B)/$(MECHANISMS)/gameoverlayrenderer.so: \
		$(call objects,native,$(MECHANISMS)/plugins/overlay.c $(MECHANISMS)/tools.c)
	$(call link,native,-shared -s)

# Otherwise the linker would sort the relocations by symbol.
$(B)/$(MECHANISMS)/libbindings.so: $(call objects,native,$(MECHANISMS)/plugins/bindings.c)
	$(call link,native,-shared -z nocombreloc)

MECHANISMS_FILES := $(addprefix $(B)/$(MECHANISMS)/,game libcodec.so libbindings.so \
	gameoverlayrenderer.so)
SELFTESTS += $(MECHANISMS_FILES)

mechanisms: $(ALL) $(MECHANISMS_FILES)

.PHONY: mechanisms
