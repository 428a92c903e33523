# SPDX-License-Identifier: MIT

PERFETTO_CODE := $(B)/gen/perfetto.pb-c

TOOL_SOURCES += $(PERFETTO_CODE).c
TOOL_LDLIBS += -lprotobuf-c -ldeflate

$(PERFETTO_CODE).c $(PERFETTO_CODE).h &: lib/views/export/perfetto.proto
	$(call say,PROTO)
	$(Q)protoc-c --proto_path=$(<D) --c_out=$(@D) $<

$(call objects,native,$(wildcard lib/views/export/perfetto*.c)): $(PERFETTO_CODE).h
