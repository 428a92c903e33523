# SPDX-License-Identifier: MIT

TOOL_SOURCES += $(wildcard lib/control/*.c)
TOOL_LDLIBS += -lmnl
