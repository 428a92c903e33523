// SPDX-License-Identifier: MIT
#include "views/web/page.h"

#include <string.h>

#include "util/text.h"

WEB_ASSET(shared_css, "lib/views/web/page.css");
WEB_ASSET(shared_script, "lib/views/web/page.js");
WEB_ASSET(viewport_script, "lib/views/web/viewport.js");

static void print_html_text(FILE *out, const char *text)
{
	while (*text) {
		uint32_t code;
		int length = utf8_decode(text, &code);

		if (!length || code < ' ')
			fputs("&#xfffd;", out);
		else if (strchr("<>&\"'", *text))
			fprintf(out, "&#%u;", code);
		else
			fwrite(text, 1, length, out);
		text += length ?: 1;
	}
}

void web_page_begin(FILE *out, const struct web_page *page, const char *title)
{
	fputs("<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
	      "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
	      "style-src 'unsafe-inline'; script-src 'unsafe-inline'; img-src data:\">\n"
	      "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n<title>",
	      out);
	print_html_text(out, title);
	fprintf(out, "</title>\n<style>\n%s%s</style>\n</head>\n<body>\n%s", shared_css, page->css,
		page->body);
	fputs("<noscript>This page needs JavaScript.</noscript>\n"
	      "<script type=\"application/json\" id=\"katra-data\">",
	      out);
}

void web_page_end(FILE *out, const struct web_page *page)
{
	fprintf(out,
		"</script>\n<script>\n%s%s</script>\n<script>\n%s</script>\n</body>\n</html>\n",
		shared_script, viewport_script, page->script);
}
