// SPDX-License-Identifier: MIT
/*
 * Requests are numbered anew in each release of Wine. wineserver has a table of their names for
 * its own tracing, which even a stripped binary keeps: it is found by its first two entries.
 */
#include <elf.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "wine.h"

#define MAX_REQUESTS 512
#define NAME_SIZE 48

struct segment {
	uint64_t address, offset, size;
};

struct image {
	const char *bytes;
	size_t size, word_size, segment_count;
	struct segment segments[16];
};

static char names[MAX_REQUESTS][NAME_SIZE];
static uint32_t name_count; /* released once the names are there */

#define READ_SEGMENTS(image, Header, Program)                                                    \
	do {                                                                                     \
		const Header *header = (const void *)image->bytes;                               \
		Program program;                                                                 \
                                                                                                 \
		for (uint64_t i = 0, at = header->e_phoff;                                       \
		     i < header->e_phnum && at <= image->size - sizeof(program);                 \
		     i++, at += sizeof(program)) {                                               \
			memcpy(&program, image->bytes + at, sizeof(program));                    \
			if (program.p_type == PT_LOAD)                                           \
				add_segment(image,                                               \
					    (struct segment){ program.p_vaddr, program.p_offset, \
							      program.p_filesz });               \
		}                                                                                \
	} while (0)

static void add_segment(struct image *image, struct segment segment)
{
	if (image->segment_count < ARRAY_SIZE(image->segments) && segment.offset <= image->size &&
	    segment.size <= image->size - segment.offset)
		image->segments[image->segment_count++] = segment;
}

/* The identifier that the word at @offset of the file points to, or NULL. */
static const char *name_at(const struct image *image, uint64_t offset)
{
	uint64_t address = 0;

	if (offset > image->size - image->word_size)
		return NULL;
	memcpy(&address, image->bytes + offset, image->word_size);
	for (size_t i = 0; i < image->segment_count; i++) {
		const struct segment *segment = &image->segments[i];
		uint64_t at = address - segment->address;
		const char *text = image->bytes + segment->offset + at;

		if (at >= segment->size || !memchr(text, 0, MIN(segment->size - at, NAME_SIZE)))
			continue;
		if (*text && !text[strspn(text, "abcdefghijklmnopqrstuvwxyz0123456789_")])
			return text;
	}
	return NULL;
}

static bool names_at(const struct image *image, uint64_t offset, const char *expected)
{
	const char *name = name_at(image, offset);

	return name && !strcmp(name, expected);
}

static bool copy_table(const struct image *image, uint64_t offset)
{
	uint32_t count = 0;
	const char *name;

	if (!names_at(image, offset, "new_process") ||
	    !names_at(image, offset + image->word_size, "get_new_process_info"))
		return false;
	while (count < MAX_REQUESTS && (name = name_at(image, offset + count * image->word_size)))
		strcpy(names[count++], name);
	store_release(&name_count, count);
	return true;
}

static bool search_image(const char *bytes, size_t size)
{
	struct image whole = { bytes, size, bytes[EI_CLASS] == ELFCLASS64 ? 8 : 4 },
		     *image = &whole;

	if (memcmp(bytes, ELFMAG, SELFMAG) != 0)
		return false;
	if (image->word_size == 8)
		READ_SEGMENTS(image, Elf64_Ehdr, Elf64_Phdr);
	else
		READ_SEGMENTS(image, Elf32_Ehdr, Elf32_Phdr);

	/* The table is with the data that is relocated, or else with the constants. */
	for (size_t i = image->segment_count; i--;) {
		const struct segment *segment = &image->segments[i];

		for (uint64_t at = ALIGN_UP(segment->offset, image->word_size);
		     at < segment->offset + segment->size; at += image->word_size)
			if (copy_table(image, at))
				return true;
	}
	return false;
}

static bool search_file(const char *path)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	void *bytes = MAP_FAILED;
	struct stat status;
	bool found;

	if (fd < 0)
		return false;
	if (!fstat(fd, &status) && status.st_size >= (off_t)sizeof(Elf64_Ehdr))
		bytes = mmap(NULL, status.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
	close(fd);
	if (bytes == MAP_FAILED)
		return false;
	found = search_image(bytes, status.st_size);
	munmap(bytes, status.st_size);
	return found;
}

static void find_names(void)
{
	/* From the loader's folder. Debian's wineserver is a script beside the real ones. */
	static const char places[][32] = { "wineserver", "wineserver64", "wineserver32",
					   "../../../bin/wineserver",
					   "../../../../bin/wineserver" };
	static char path[PATH_MAX];
	const char *chosen = getenv("WINESERVER");
	char *name;

	if (chosen && search_file(chosen))
		return;
	if (readlink("/proc/self/exe", path, sizeof(path) - sizeof(places[0])) < 0)
		return;
	name = strrchr(path, '/');
	for (size_t i = 0; name && i < ARRAY_SIZE(places); i++) {
		strcpy(name + 1, places[i]);
		if (search_file(path))
			return;
	}
}

const char *request_name(uint32_t number)
{
	static bool searched;

	if (!load_acquire(&searched) && !__atomic_exchange_n(&searched, true, __ATOMIC_ACQ_REL)) {
		int saved = errno;

		silence_set_own_work(true);
		find_names();
		silence_set_own_work(false);
		errno = saved;
	}
	return number < load_acquire(&name_count) ? names[number] : NULL;
}
