# SPDX-License-Identifier: MIT

TOOL_SOURCES += $(wildcard lib/web/*.c)

# The compiler's lists of dependencies leave out what WEB_ASSET() embeds.
$(call objects,native,lib/web/page.c): lib/web/page.css lib/web/page.js lib/web/viewport.js
