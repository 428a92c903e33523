# SPDX-License-Identifier: MIT

PERFETTO_CODE := $(B)/gen/perfetto.pb-c

TOOL_SOURCES += $(wildcard lib/export/*.c) $(PERFETTO_CODE).c
TOOL_LDLIBS += -lprotobuf-c

$(PERFETTO_CODE).c $(PERFETTO_CODE).h &: lib/export/perfetto.proto
	$(call say,PROTO)
	$(Q)protoc-c --proto_path=$(<D) --c_out=$(@D) $<

$(call objects,native,lib/export/perfetto.c): $(PERFETTO_CODE).h
