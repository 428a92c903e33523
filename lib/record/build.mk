# SPDX-License-Identifier: MIT

TOOL_SOURCES += $(wildcard lib/record/*/*.c)
TOOL_LDLIBS += -pthread -lmnl
