// SPDX-License-Identifier: MIT
/* Texts go into the trace once, and events refer to them by key. */
#include <string.h>

#include "process.h"

#define PIECE_MAX 256

static bool send_piece(uint64_t key, const char *text, size_t total, size_t offset)
{
	size_t length = MIN(total - offset, PIECE_MAX);
	struct {
		struct katra_string_payload string;
		char text[PIECE_MAX];
	} piece = { .string = { key, total, offset, length } };
	size_t size = sizeof(struct katra_record) + sizeof(piece.string) + ALIGN_UP(length, 8);

	memcpy(piece.text, text + offset, length);
	return write_record(KATRA_WORD(KATRA_KIND_STRING, 0, KATRA_PHASE_INSTANT,
				       KATRA_PAYLOAD_STRING, size, 0),
			    key, (const char *)&piece + sizeof(key));
}

static bool send_pieces(uint64_t key, const char *text, size_t length)
{
	size_t offset = 0;

	do {
		if (!send_piece(key, text, length, offset))
			return false;
		offset += PIECE_MAX;
	} while (offset < length);
	return true;
}

bool send_string(const char *text, size_t length, uint64_t *key)
{
	uint64_t *pair, mark;

	length = MIN(length, KATRA_STRING_MAX);
	*key = katra_hash(text, length);
	if (unlikely(!process.stamp || process.session != wanted_session()) && !process_attached())
		return false;

	if (is_sent(*key))
		return true;
	mark = sent_mark(*key);
	pair = sent_pair(*key);
	if (!send_pieces(*key, text, length))
		return false;
	__atomic_store_n(&pair[1], __atomic_load_n(&pair[0], __ATOMIC_RELAXED), __ATOMIC_RELAXED);
	__atomic_store_n(&pair[0], mark, __ATOMIC_RELAXED);
	return true;
}

uint64_t katra_write_string(const char *text, size_t length)
{
	uint64_t key;

	send_string(text, length, &key);
	return key;
}
