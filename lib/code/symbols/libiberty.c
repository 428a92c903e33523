// SPDX-License-Identifier: MIT
/* It has a file of its own because libiberty's header clashes with util/alloc.h. */
#include <string.h>

#define HAVE_DECL_BASENAME 1
#if __has_include(<libiberty/demangle.h>)
#include <libiberty/demangle.h>
#else
#include <demangle.h>
#endif

#include "code/symbols/demangle.h"

char *demangle(const char *symbol)
{
	/* Rust's older names are valid C++ names too. */
	char *name = rust_demangle(symbol, 0) ?: cplus_demangle_v3(symbol, 0), *tag, *end;

	while (name && (tag = strstr(name, "[abi:")) && (end = strchr(tag, ']')))
		memmove(tag, end + 1, strlen(end + 1) + 1);
	return name;
}
