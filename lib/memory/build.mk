# SPDX-License-Identifier: MIT

TOOL_SOURCES += $(wildcard lib/memory/*.c)
TOOL_LDLIBS += -lyajl

$(call objects,native,lib/memory/view_html.c): $(wildcard lib/memory/page/*)
