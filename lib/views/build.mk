# SPDX-License-Identifier: MIT

TOOL_SOURCES += $(wildcard lib/views/*/*.c)

# The compiler's lists of dependencies leave out what WEB_ASSET() embeds.
$(call objects,native,lib/views/web/page.c): $(wildcard lib/views/web/*.css lib/views/web/*.js)
$(call objects,native,lib/views/report/html.c): $(wildcard lib/views/report/page/*)
$(call objects,native,lib/views/memory/html.c): $(wildcard lib/views/memory/page/*)
