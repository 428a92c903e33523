// SPDX-License-Identifier: MIT
#include <string.h>
#include <sys/mman.h>

#include "commands.h"

#define SLOTS 16

/* Direct-mapped: a newer command may take an older one's place. */
struct slot {
	uint32_t id_plus_one;
	uint32_t length;
	char text[COMMAND_MAX];
};

/* Shared with the children of fork(), since only they know what they are about to execute. */
static struct slot *children;
static struct slot pipes[SLOTS];

static bool add_word(struct phrase *phrase, const char *word)
{
	ssize_t length = readable_length(word);

	if (length < 0)
		return false;
	phrase_add(phrase, phrase->length ? " " : "");
	phrase_add_bytes(phrase, word, length);
	return phrase->length < phrase->room;
}

void phrase_add_command(struct phrase *phrase, const char *path, const char *const *arguments)
{
	if (!add_word(phrase, path))
		return;
	for (int i = 0; arguments && readable(&arguments[i], sizeof(*arguments)); i++)
		if (!arguments[i] || (i && !add_word(phrase, arguments[i])))
			break;
}

static void put(struct slot *table, uint32_t id, const struct phrase *command)
{
	struct slot *slot;

	if (!table)
		return;
	slot = &table[id % SLOTS];
	store_release(&slot->id_plus_one, 0);
	slot->length = MIN(command->length, COMMAND_MAX);
	memcpy(slot->text, command->text, MIN(command->length, COMMAND_MAX));
	store_release(&slot->id_plus_one, id + 1);
}

static struct slot *find(struct slot *table, int id)
{
	if (!table || id < 0 || load_acquire(&table[id % SLOTS].id_plus_one) != id + 1U)
		return NULL;
	return &table[id % SLOTS];
}

static void forget(struct slot *slot)
{
	if (slot)
		store_release(&slot->id_plus_one, 0);
}

/* From a copy, so that the key is that of the text even if the slot is being taken. */
static uint64_t key_of(const struct slot *slot)
{
	struct phrase *command = PHRASE(COMMAND_MAX);

	if (slot)
		phrase_add_bytes(command, slot->text, slot->length);
	return phrase_key(command);
}

void children_expect(void)
{
	const size_t size = SLOTS * sizeof(struct slot);
	struct slot *none = NULL, *table;
	int saved = errno;

	if (load_acquire(&children))
		return;
	silence_set_own_work(true);
	table = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	if (table != MAP_FAILED && !__atomic_compare_exchange_n(&children, &none, table, false,
								__ATOMIC_RELEASE, __ATOMIC_RELAXED))
		munmap(table, size);
	silence_set_own_work(false);
	errno = saved;
}

bool children_expected(void)
{
	return load_acquire(&children);
}

void child_runs(pid_t pid, const struct phrase *command)
{
	put(load_acquire(&children), pid, command);
}

void child_forget(pid_t pid)
{
	forget(find(load_acquire(&children), pid));
}

uint64_t command_of_child(pid_t pid)
{
	return key_of(find(load_acquire(&children), pid));
}

void pipe_runs(int fd, const struct phrase *command)
{
	put(pipes, fd, command);
}

void pipe_forget(int fd)
{
	forget(find(pipes, fd));
}

uint64_t command_of_pipe(int fd)
{
	return key_of(find(pipes, fd));
}
