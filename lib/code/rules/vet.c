// SPDX-License-Identifier: MIT
/*
 * libdw makes room for every register up to the highest that an FDE names, and copies them all for
 * each state that it remembers. One damaged byte could so cost gigabytes, so we look first.
 */
#include <dwarf.h>
#include <string.h>

#include "code/rules/fde.h"

#define MAX_REGISTER 127 /* arm64's last vector register */
#define MAX_REMEMBERED 16
#define MAX_EXPRESSION 64 /* bytes; that of a PLT has 11 */

/* r: a register; n: another LEB128; b: a block; a: an address; 1, 2, 4: so many bytes. */
static const char *const operands[DW_CFA_advance_loc] = {
	[DW_CFA_nop] = "",
	[DW_CFA_set_loc] = "a",
	[DW_CFA_advance_loc1] = "1",
	[DW_CFA_advance_loc2] = "2",
	[DW_CFA_advance_loc4] = "4",
	[DW_CFA_offset_extended] = "rn",
	[DW_CFA_restore_extended] = "r",
	[DW_CFA_undefined] = "r",
	[DW_CFA_same_value] = "r",
	[DW_CFA_register] = "rr",
	[DW_CFA_remember_state] = "",
	[DW_CFA_restore_state] = "",
	[DW_CFA_def_cfa] = "rn",
	[DW_CFA_def_cfa_register] = "r",
	[DW_CFA_def_cfa_offset] = "n",
	[DW_CFA_def_cfa_expression] = "b",
	[DW_CFA_expression] = "rb",
	[DW_CFA_offset_extended_sf] = "rn",
	[DW_CFA_def_cfa_sf] = "rn",
	[DW_CFA_def_cfa_offset_sf] = "n",
	[DW_CFA_val_offset] = "rn",
	[DW_CFA_val_offset_sf] = "rn",
	[DW_CFA_val_expression] = "rb",
	[DW_CFA_AARCH64_negate_ra_state] = "",
	[DW_CFA_GNU_args_size] = "n",
	[DW_CFA_GNU_negative_offset_extended] = "rn",
};

struct reader {
	const unsigned char *at;
	const unsigned char *end;
	bool bad;
	size_t word;
	size_t address_size;
	bool augmented;
	unsigned int remembered;
};

static void skip(struct reader *reader, uint64_t size)
{
	if (size > (size_t)(reader->end - reader->at))
		reader->bad = true;
	else
		reader->at += size;
}

static unsigned int take_byte(struct reader *reader)
{
	skip(reader, 1);
	return reader->bad ? 0 : reader->at[-1];
}

/* libdw stops after ten bytes too, but would take the rest for instructions. */
static uint64_t take_leb128(struct reader *reader, uint64_t most)
{
	uint64_t value = 0;

	for (int shift = 0; shift < 64; shift += 7) {
		uint64_t byte = take_byte(reader);

		value |= (byte & 0x7f) << shift;
		if (byte < 0x80) {
			reader->bad |= value > most;
			return value;
		}
	}
	reader->bad = true;
	return 0;
}

static size_t take_encoding(struct reader *reader)
{
	unsigned int encoding = take_byte(reader);

	reader->bad |= (encoding & 0x70) > DW_EH_PE_pcrel;
	switch (encoding & 0x07) {
	case DW_EH_PE_absptr:
		return reader->word;
	case DW_EH_PE_udata4:
		return 4;
	case DW_EH_PE_udata8:
		return 8;
	default:
		reader->bad = true;
		return 0;
	}
}

static void take_augmentation(struct reader *reader, const char *letters)
{
	uint64_t size = take_leb128(reader, UINT8_MAX);
	const unsigned char *start = reader->at;

	for (; *letters && !reader->bad; letters++) {
		if (*letters == 'R')
			reader->address_size = take_encoding(reader);
		else if (*letters == 'P')
			skip(reader, take_encoding(reader));
		else if (*letters == 'L')
			skip(reader, 1);
		/* These have no data. libdw stops at one that it does not know, so 'R' comes first.
		 */
		else if (!strchr("SBG", *letters) || strchr(letters, 'R'))
			reader->bad = true;
	}
	reader->bad |= (size_t)(reader->at - start) != size;
}

static void take_cie_header(struct reader *reader)
{
	unsigned int version;
	const char *letters;

	skip(reader, 8);
	version = take_byte(reader);
	letters = (const char *)reader->at;
	while (take_byte(reader))
		;
	if (version == 4)
		reader->bad |= take_byte(reader) != reader->word || take_byte(reader);
	take_leb128(reader, UINT8_MAX);
	take_leb128(reader, UINT8_MAX);
	take_leb128(reader, MAX_REGISTER);
	if (reader->bad || !letters[0])
		return;
	reader->augmented = letters[0] == 'z';
	reader->bad = !reader->augmented;
	take_augmentation(reader, letters + 1);
}

static void take_operand(struct reader *reader, char operand)
{
	if (operand == 'r')
		take_leb128(reader, MAX_REGISTER);
	else if (operand == 'n')
		take_leb128(reader, UINT64_MAX);
	else if (operand == 'b')
		skip(reader, take_leb128(reader, MAX_EXPRESSION));
	else if (operand == 'a')
		skip(reader, reader->address_size);
	else
		skip(reader, operand - '0');
}

static void take_instructions(struct reader *reader)
{
	while (reader->at < reader->end && !reader->bad) {
		unsigned int code = take_byte(reader);
		const char *rest = (code & 0xc0) == DW_CFA_offset ? "n" : "";

		if (code < ARRAY_SIZE(operands))
			rest = operands[code];
		reader->remembered += code == DW_CFA_remember_state;
		reader->remembered -= code == DW_CFA_restore_state;
		if (!rest || reader->remembered > MAX_REMEMBERED) {
			reader->bad = true;
			return;
		}
		for (; *rest; rest++)
			take_operand(reader, *rest);
	}
}

bool fde_is_modest(const struct fde *fde, size_t word)
{
	const unsigned char *bytes = fde->bytes.items;
	struct reader reader = { bytes, bytes + fde->cie_size, .word = word, .address_size = word };

	take_cie_header(&reader);
	take_instructions(&reader);
	/* libdw would leak a state that the CIE leaves remembered. */
	if (reader.bad || reader.remembered)
		return false;
	reader.end = bytes + fde->bytes.count;
	skip(&reader, 8 + 2 * reader.address_size);
	if (reader.augmented)
		skip(&reader, take_leb128(&reader, UINT8_MAX));
	take_instructions(&reader);
	return !reader.bad;
}
