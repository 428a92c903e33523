/* SPDX-License-Identifier: MIT */
/*
 * Writes a self-contained HTML page: the shared look (page.css) and code (page.js, viewport.js),
 * the page's own three assets, and its data as JSON, which its script gets from katra.data().
 */
#ifndef KATRA_WEB_PAGE_H
#define KATRA_WEB_PAGE_H

#include <stdio.h>

/*
 * Defines the string @name as the contents of the file @path, which is relative to the top of the
 * tree. The folder's build.mk must make the object depend on that file.
 */
#define WEB_ASSET(name, path)                                                      \
	__asm__(".pushsection .rodata\n" #name ": .incbin \"" path "\"\n.byte 0\n" \
		".popsection");                                                    \
	extern const char name[] __attribute__((visibility("hidden")))

struct web_page {
	const char *css;
	const char *body;
	const char *script;
};

/* Between these two, write one document with util/json.h. */
void web_page_begin(FILE *out, const struct web_page *page, const char *title);
void web_page_end(FILE *out, const struct web_page *page);

#endif
