// SPDX-License-Identifier: MIT
#include "code/symbols/pdb.h"

#include <ctype.h>
#include <string.h>
#include <unistd.h>

#include "code/pe.h"
#include "code/symbols/symbolizer.h"
#include "code/symbols/tool.h"

#define MAGIC "Microsoft C/C++ MSF 7.00\r\n"
#define GUID_DIGITS 32
#define ID_SECONDS 10

bool is_pdb(int fd)
{
	char start[sizeof(MAGIC) - 1];

	return pread(fd, start, sizeof(start), 0) == sizeof(start) &&
	       !memcmp(start, MAGIC, sizeof(start));
}

static const char *value_of(const char *line, const char *key)
{
	line += strspn(line, " ");
	return strncmp(line, key, strlen(key)) ? NULL : line + strlen(key);
}

/* A PDB has two ages. Tools that add to it raise the first; the second stays the program's. */
bool pdb_id(int fd, char id[PDB_ID_SIZE])
{
	const char *const argv[] = {
		LLVM_PDBUTIL, "pdb2yaml", "--no-file-headers", "--pdb-stream", "--dbi-stream",
		TOOL_FILE_0,  NULL
	};
	bool in_dbi = false, has_age = false;
	unsigned int age = 0;
	size_t digits = 0;
	struct tool tool = { .files = { fd }, .seconds = ID_SECONDS };

	if (!tool_start(&tool, argv))
		return false;
	for (const char *line, *value; (line = tool_line(&tool));) {
		in_dbi |= value_of(line, "DbiStream:") != NULL;
		for (value = value_of(line, "Guid:"); value && *value && digits < GUID_DIGITS;
		     value++)
			if (isxdigit((unsigned char)*value))
				id[digits++] = (char)tolower(*value);
		value = in_dbi ? value_of(line, "Age:") : NULL;
		if (value)
			age = strtoul(value, NULL, 10);
		has_age |= value != NULL;
	}
	tool_end(&tool);
	snprintf(id + digits, PDB_ID_SIZE - digits, "%x", age);
	return digits == GUID_DIGITS && has_age;
}

#define STUB_ADDRESS 0x1000
#define DIRECTORIES_ALL 16

struct stub {
	char magic[PE_HEADER_POINTER];
	uint32_t header_at;
	struct pe_header header;
	uint8_t unused[DIRECTORIES_AT_PE32_PLUS - sizeof(struct pe_header) +
		       offsetof(struct pe_header, magic)];
	uint32_t directory_count;
	uint32_t directories[DIRECTORIES_ALL][2];
	struct pe_section section;
	struct pe_debug_entry entry;
	struct codeview record;
	char path[sizeof(TOOL_FILE_1)];
} __attribute__((packed));

/*
 * llvm-symbolizer reads a PDB only by way of a program that names it, and checks no id. So it gets
 * an empty program that names the one which was checked. The real one need not be at hand.
 */
static int make_stub(void)
{
	const uint32_t data = offsetof(struct stub, entry), size = sizeof(struct stub) - data;
	const struct stub stub = {
		.magic = "MZ",
		.header_at = offsetof(struct stub, header),
		.header = { .signature = "PE",
			    .machine = MACHINE_AMD64,
			    .sections = 1,
			    .optional_size = offsetof(struct stub, section) -
					     offsetof(struct stub, header.magic),
			    .magic = MAGIC_PE32_PLUS },
		.directory_count = DIRECTORIES_ALL,
		.directories[DIRECTORY_DEBUG] = { STUB_ADDRESS, sizeof(stub.entry) },
		.section = { ".rdata", size, STUB_ADDRESS, size, data },
		.entry = { .type = DEBUG_CODEVIEW,
			   .size = size - sizeof(stub.entry),
			   .address = STUB_ADDRESS + sizeof(stub.entry),
			   .offset = data + sizeof(stub.entry) },
		.record.signature = { 'R', 'S', 'D', 'S' },
		.path = TOOL_FILE_1,
	};

	return file_in_memory(&stub, sizeof(stub));
}

void pdb_read_names(struct job *job, int fd)
{
	int stub = make_stub();

	if (stub < 0)
		return;
	symbolize(job, stub, fd, NAMES_FROM_PDB);
	close(stub);
}
