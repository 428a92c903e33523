/* SPDX-License-Identifier: MIT */
/* The structures of a Windows program or DLL. */
#ifndef KATRA_CODE_PE_H
#define KATRA_CODE_PE_H

#include "code/module.h"

#define PE_HEADER_POINTER 0x3c
#define MACHINE_I386 0x14c
#define MACHINE_AMD64 0x8664
#define MAGIC_PE32 0x10b
#define MAGIC_PE32_PLUS 0x20b
#define SECTION_EXECUTABLE 0x20000000
#define SYMBOL_SIZE 18
#define DEBUG_CODEVIEW 2
#define MAX_DEBUG_ENTRIES 32

enum {
	DIRECTORY_EXPORTS = 0,
	DIRECTORY_EXCEPTIONS = 3,
	DIRECTORY_DEBUG = 6,
	DIRECTORIES
};

struct pe_header {
	char signature[4];
	uint16_t machine;
	uint16_t sections;
	uint32_t timestamp;
	uint32_t symbols_at;
	uint32_t symbols;
	uint16_t optional_size;
	uint16_t flags;
	/* The optional header, as far as both word sizes share its layout. */
	uint16_t magic;
	uint8_t unused[22];
	union {
		uint64_t base64;
		struct {
			uint32_t data_base;
			uint32_t base32;
		};
	};
	uint8_t unused2[24];
	uint32_t image_size;
};

/* Where the count of directories lies in the optional header. They follow it. */
#define DIRECTORIES_AT_PE32 92
#define DIRECTORIES_AT_PE32_PLUS 108

struct pe_directories {
	uint32_t count;
	struct {
		uint32_t address;
		uint32_t size;
	} entries[DIRECTORIES];
};

struct pe_section {
	char name[8];
	uint32_t memory_size;
	uint32_t address;
	uint32_t file_size;
	uint32_t offset;
	uint32_t unused[3];
	uint32_t flags;
};

struct pe_debug_entry {
	uint32_t unused[3];
	uint32_t type;
	uint32_t size;
	uint32_t address;
	uint32_t offset;
};

struct codeview {
	char signature[4];
	uint32_t guid_long;
	uint16_t guid_shorts[2];
	unsigned char guid_bytes[8];
	uint32_t age;
};

struct pe_exports {
	uint32_t unused[6];
	uint32_t name_count;
	uint32_t addresses;
	uint32_t names;
	uint32_t ordinals;
};

/* Where the function that has @address starts, by .pdata; 0 if that does not list it. */
uint32_t pdata_function_start(struct module *module, uint64_t address);

#endif
