// SPDX-License-Identifier: MIT
#include "trace/name_chunks.h"

#include "trace/chunk.h"

#define CHUNK_BYTES (1U << 20)
#define LEVEL 3

/* A text is one of these, or TEXT_FIRST plus its place among the chunk's new texts. */
enum {
	TEXT_NONE,
	TEXT_NEW,
	TEXT_FIRST,
};

/* More than a chunk of CHUNK_BYTES can hold. */
#define TEXTS_MAX CHUNK_BYTES

struct packer {
	byte_vector out;
	struct map texts; /* each one's number, by its address */
	uint64_t offset;
	ZSTD_CCtx *zstd;
	ktr_sink *sink;
	void *context;
};

static void put_text(struct packer *packer, const char *text)
{
	uint64_t *number;

	if (!text) {
		bytes_add_varint(&packer->out, TEXT_NONE);
		return;
	}
	number = map_get_or_add(&packer->texts, (uintptr_t)text, sizeof(*number));
	bytes_add_varint(&packer->out, *number ?: TEXT_NEW);
	if (!*number) {
		*number = TEXT_FIRST + packer->texts.count - 1;
		bytes_add_text(&packer->out, text);
	}
}

static void seal(struct packer *packer)
{
	struct iovec contents = { packer->out.items, packer->out.count };
	struct ktr_chunk header = { .type = KTR_CHUNK_NAMES };

	if (contents.iov_len)
		packer->sink(packer->context,
			     ktr_chunk_new(packer->zstd, LEVEL, &header, &contents, 1));
	map_clear(&packer->texts, free);
	packer->out.count = 0;
	packer->offset = 0;
}

static void put_module(struct packer *packer, const struct symbol_module *module)
{
	uint64_t *offsets = map_sorted_keys(&module->symbols);

	for (size_t i = 0; i < module->symbols.count; i++) {
		const struct ktr_symbol *symbol = symbols_find(module, offsets[i]);

		if (!symbol)
			continue;
		if (!packer->out.count)
			bytes_add_module(&packer->out, &module->module);
		bytes_add_varint(&packer->out, offsets[i] - packer->offset);
		bytes_add_varint(&packer->out, symbol->count);
		packer->offset = offsets[i];
		for (size_t j = 0; j < symbol->count; j++) {
			put_text(packer, symbol->locations[j].function);
			put_text(packer, symbol->locations[j].file);
			bytes_add_varint(&packer->out, symbol->locations[j].line);
		}
		if (packer->out.count >= CHUNK_BYTES)
			seal(packer);
	}
	seal(packer);
	free(offsets);
}

void name_chunks_write(const struct ktr_symbols *symbols, ktr_sink *sink, void *context)
{
	struct packer packer = { .zstd = ZSTD_createCCtx(), .sink = sink, .context = context };

	if (!packer.zstd)
		out_of_memory();
	for (size_t i = 0; i < symbols->modules.count; i++)
		put_module(&packer, symbols->modules.items[i]);
	ZSTD_freeCCtx(packer.zstd);
	free(packer.out.items);
}

struct unpacker {
	struct byte_range in;
	VECTOR(const char *) texts;
};

static bool get_text(struct unpacker *unpacker, const char **text)
{
	uint64_t number;

	*text = NULL;
	if (!range_varint(&unpacker->in, &number))
		return false;
	if (number == TEXT_NEW && unpacker->texts.count < TEXTS_MAX) {
		*text = range_text(&unpacker->in);
		*vector_add(&unpacker->texts) = *text;
	} else if (number >= TEXT_FIRST && number - TEXT_FIRST < unpacker->texts.count) {
		*text = unpacker->texts.items[number - TEXT_FIRST];
	}
	return *text || number == TEXT_NONE;
}

static bool get_symbol(struct unpacker *unpacker, struct ktr_symbols *symbols,
		       struct symbol_module *module, uint64_t *offset)
{
	struct ktr_location locations[KTR_INLINED_MAX];
	uint64_t step, count, line;

	if (!range_varint(&unpacker->in, &step) || !range_varint(&unpacker->in, &count) ||
	    count > KTR_INLINED_MAX)
		return false;
	for (size_t i = 0; i < count; i++) {
		if (!get_text(unpacker, &locations[i].function) ||
		    !get_text(unpacker, &locations[i].file) || !range_varint(&unpacker->in, &line))
			return false;
		locations[i].line = line;
	}
	*offset += step;
	/* The first name stays, so that the table's limits also bound the work. */
	if (!symbols_find(module, *offset))
		symbols_name(symbols, module, *offset, locations, count);
	return true;
}

bool name_chunk_read(struct ktr_symbols *symbols, struct byte_range contents)
{
	struct unpacker unpacker = { contents };
	struct symbol_module *module;
	bool sound = symbols_read_module(symbols, &unpacker.in, &module);
	uint64_t offset = 0;

	while (sound && module && unpacker.in.at < unpacker.in.end)
		sound = get_symbol(&unpacker, symbols, module, &offset);
	free(unpacker.texts.items);
	return sound;
}
