/* SPDX-License-Identifier: MIT */
/*
 * Allocation for the tools, never for code inside a game. Every size that comes from input is
 * bounded before it gets here, so failure means that the machine is out of memory: these print
 * that and exit with status 1.
 */
#ifndef KATRA_UTIL_ALLOC_H
#define KATRA_UTIL_ALLOC_H

#include <stdarg.h>
#include <stdlib.h>

#include "util/macros.h"

_Noreturn void out_of_memory(void);

void *xcalloc(size_t count, size_t size) __attribute__((returns_nonnull, malloc));
void *xreallocarray(void *old, size_t count, size_t size) __attribute__((returns_nonnull));
char *xstrndup(const char *text, size_t length) __attribute__((returns_nonnull));
char *xstrdup(const char *text) __attribute__((returns_nonnull));
char *xasprintf(const char *format, ...) PRINTF_LIKE(1, 2) __attribute__((returns_nonnull));
char *xvasprintf(const char *format, va_list args) PRINTF_LIKE(1, 0)
	__attribute__((returns_nonnull));

/* A growing array, empty when zeroed. Free its `items`. */
#define VECTOR(type)          \
	struct {              \
		type *items;  \
		size_t count; \
		size_t room;  \
	}

void *vector_grow(void *items, size_t *room, size_t need, size_t size)
	__attribute__((returns_nonnull));

#define vector_reserve(vector, need)                                                     \
	((void)((need) > (vector)->room &&                                               \
		((vector)->items = vector_grow((vector)->items, &(vector)->room, (need), \
					       sizeof(__typeof__(*(vector)->items))))))

/* Adds an uninitialised item, and gives its address. */
#define vector_add(vector) \
	(vector_reserve(vector, (vector)->count + 1), &(vector)->items[(vector)->count++])

void *xmemdup(const void *items, size_t count, size_t size) __attribute__((returns_nonnull));

/* @to gets memory of its own. What it had is not freed. */
#define vector_copy(to, from)                                                                      \
	((void)((to)->items =                                                                      \
			xmemdup((from)->items, (from)->count, sizeof(__typeof__(*(from)->items))), \
		(to)->count = (to)->room = (from)->count))

typedef VECTOR(unsigned char) byte_vector;

void bytes_append(byte_vector *bytes, const void *data, size_t size);

#define vector_sort(vector, compare)                                                          \
	((void)((vector)->count > 1 && (qsort((vector)->items, (vector)->count,               \
					      sizeof(__typeof__(*(vector)->items)), compare), \
					0)))

#endif
