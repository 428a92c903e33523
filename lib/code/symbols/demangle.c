// SPDX-License-Identifier: MIT
#include "code/symbols/demangle.h"

#include <string.h>

#include "code/symbols/tool.h"

char *plain_name(const char *symbol)
{
	static const char *const copies[] = { ".cold",	    ".constprop.", ".isra.",  ".llvm.",
					      ".lto_priv.", ".part.",	   ".__uniq." };
	char *name = xstrdup(symbol), *demangled;

	if (*name == '?' || !*name)
		return name;
	name[1 + strcspn(name + 1, "@")] = 0;
	for (size_t i = 0; i < ARRAY_SIZE(copies); i++) {
		char *at = strstr(name + 1, copies[i]);
		const char *after = at ? at + strlen(copies[i]) : NULL;

		/* Go has names such as main.coldStart. */
		if (at && (!*after || strchr(".0123456789", *after)))
			*at = 0;
	}
	demangled = demangle(name);
	if (!demangled)
		return name;
	free(name);
	return demangled;
}

static char *without_parameters(const char *declaration)
{
	const char *at = strrchr(declaration, ')');
	int depth = 0;

	for (; at && at > declaration; at--) {
		depth += (*at == ')') - (*at == '(');
		if (!depth)
			return xstrndup(declaration, at - declaration);
	}
	return xstrdup(declaration);
}

static bool is_microsoft(const char *name)
{
	return name && *name == '?' && !name[strcspn(name, " \t\r\n#;")];
}

/* For each name the tool prints it again, then its meaning if it has one, then an empty line. */
static bool take_meaning(struct tool *tool, char **name)
{
	const char *line = tool_line(tool);

	if (!line || strcmp(line, *name) != 0 || !(line = tool_line(tool)))
		return false;
	if (!*line)
		return true;
	free(*name);
	*name = without_parameters(line);
	return tool_line(tool);
}

void demangle_microsoft(char **names, size_t count)
{
	static const char *const argv[] = {
		LLVM_UNDNAME,	    "--no-access-specifier", "--no-calling-convention",
		"--no-member-type", "--no-return-type",	     NULL
	};
	struct tool tool = { 0 };

	for (size_t i = 0; i < count; i++) {
		if (is_microsoft(names[i])) {
			bytes_append(&tool.input, names[i], strlen(names[i]));
			*vector_add(&tool.input) = '\n';
		}
	}
	if (tool.input.count && tool_start(&tool, argv)) {
		for (size_t i = 0; i < count; i++)
			if (is_microsoft(names[i]) && !take_meaning(&tool, &names[i]))
				break;
		tool_end(&tool);
	}
}
