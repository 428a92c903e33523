// SPDX-License-Identifier: MIT
#include "trace/dictionary.h"

#include <string.h>

#define THREADS_MAX (1U << 20)
#define PROPERTIES_MAX 256
#define PROPERTY_MAX 4096

void dictionary_set_thread(struct dictionary *dictionary, const struct ktr_thread *known)
{
	struct ktr_thread *thread = map_get(&dictionary->threads, known->tid);

	if (!thread) {
		if (dictionary->threads.count == THREADS_MAX)
			return;
		thread = xcalloc(1, sizeof(*thread));
		map_put(&dictionary->threads, known->tid, thread);
	}
	*thread = *known;
	thread->name[sizeof(thread->name) - 1] = 0;
}

void dictionary_add_property(struct dictionary *dictionary, const char *name, const char *value)
{
	if (dictionary->properties.count / 2 == PROPERTIES_MAX)
		return;
	*vector_add(&dictionary->properties) = xstrndup(name, PROPERTY_MAX);
	*vector_add(&dictionary->properties) = xstrndup(value, PROPERTY_MAX);
	*vector_add(&dictionary->properties) = NULL;
	dictionary->properties.count--;
}

void dictionary_free(struct dictionary *dictionary)
{
	for (size_t i = 0; i < dictionary->properties.count; i++)
		free(dictionary->properties.items[i]);
	free(dictionary->properties.items);
	string_table_clear(&dictionary->strings);
	string_table_clear(&dictionary->stacks);
	symbols_free(&dictionary->symbols);
	map_clear(&dictionary->named_stacks, free);
	map_clear(&dictionary->threads, free);
}

/* Of several with one name, the last counts. */
const char *dictionary_property(const struct dictionary *dictionary, const char *name)
{
	for (size_t i = dictionary->properties.count; i; i -= 2)
		if (!strcmp(dictionary->properties.items[i - 2], name))
			return dictionary->properties.items[i - 1];
	return NULL;
}

/* The property `kernel` is the older one, and speaks of the module alone. */
enum source dictionary_source(const struct dictionary *dictionary)
{
	const char *kernel = dictionary_property(dictionary, "kernel");
	enum source source = SOURCE_NONE;

	if (kernel && !strcmp(kernel, "yes"))
		return SOURCE_MODULE;
	source_parse(dictionary_property(dictionary, "source") ?: "", &source);
	return source;
}
