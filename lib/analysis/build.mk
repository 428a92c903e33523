# SPDX-License-Identifier: MIT

TOOL_SOURCES += $(wildcard lib/analysis/*.c lib/analysis/*/*.c)
