# SPDX-License-Identifier: MIT

TOOL_SOURCES += $(wildcard lib/util/*.c)
TOOL_LDLIBS += -lm -lyajl
