# SPDX-License-Identifier: MIT

CODE_SOURCES := $(wildcard lib/code/*.c lib/code/rules/*.c)
TOOL_SOURCES += $(CODE_SOURCES)
TOOL_LDLIBS += -ldw -lelf
