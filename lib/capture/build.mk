# SPDX-License-Identifier: MIT

TOOL_SOURCES += $(wildcard lib/capture/*.c)
TOOL_LDLIBS += -pthread
