# SPDX-License-Identifier: MIT

TOOL_SOURCES += $(wildcard lib/doctor/*.c)
