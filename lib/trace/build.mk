# SPDX-License-Identifier: MIT

TOOL_SOURCES += $(wildcard lib/trace/*.c)
TOOL_LDLIBS += -lzstd
