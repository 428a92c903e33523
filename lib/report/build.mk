# SPDX-License-Identifier: MIT

TOOL_SOURCES += $(wildcard lib/report/*.c)

$(call objects,native,lib/report/html.c): $(wildcard lib/report/page/*)
