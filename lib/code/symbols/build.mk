# SPDX-License-Identifier: MIT

TOOL_SOURCES += $(wildcard lib/code/symbols/*.c)
TOOL_LDLIBS += -ldw -lelf -liberty -llzma -lz
