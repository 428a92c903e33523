// SPDX-License-Identifier: MIT
/* usage: unpack contents|records TRACE. Prints a trace in a form that fuzz.h describes. */
#include <err.h>
#include <fcntl.h>
#include <string.h>

#include "fuzz.h"
#include "trace/index.h"
#include "util/map.h"

static void print_contents(const char *path, const struct ktr_summary *summary)
{
	ZSTD_DCtx *zstd = ZSTD_createDCtx();
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	static struct ktr_index index;

	ktr_index_load(&index, zstd, fd, sizeof(struct ktr_header), summary->bytes);
	for (size_t i = 0, size; i < index.entries.count; i++) {
		const struct ktr_chunk *chunk = &index.entries.items[i].chunk;
		uint8_t *contents = ktr_chunk_read(zstd, fd, &index.entries.items[i], &size);

		if (contents && size <= UINT16_MAX) {
			struct chunk_outline outline = { chunk->type, size, chunk->events,
							 chunk->start_ns, chunk->end_ns };

			fwrite(&outline, sizeof(outline), 1, stdout);
			fwrite(contents, size, 1, stdout);
		}
		free(contents);
	}
	ZSTD_freeDCtx(zstd);
}

static void print_event(const struct ktr_event *event, uint64_t advance)
{
	union ktr_record record = { 0 };

	ktr_event_pack(event, &record);
	record.header.time = advance;
	putchar(event->origin);
	putchar(event->cpu);
	fwrite(&record, KATRA_WORD_SIZE(record.header.word), 1, stdout);
}

static bool is_new(struct map *seen, uint64_t key)
{
	if (map_get(seen, key))
		return false;
	map_put(seen, key, seen);
	return true;
}

static void print_thread(const struct ktr_reader *reader, uint32_t tid)
{
	const struct ktr_thread *thread = ktr_thread(reader, tid);
	union ktr_payload payload = { 0 };
	static struct map seen;

	if (!thread || !is_new(&seen, tid))
		return;
	payload.as_task.pid = thread->pid;
	payload.as_task.flags = thread->flags;
	memcpy(payload.as_task.comm, thread->name, sizeof(thread->name));
	print_event(&(struct ktr_event){ .tid = tid,
					 .kind = KATRA_KIND_TASK_NAME,
					 .payload_type = KATRA_PAYLOAD_TASK,
					 .payload = &payload },
		    0);
}

static void print_string(struct ktr_reader *reader, uint64_t key)
{
	const char *text = ktr_string(reader, key);
	struct {
		struct katra_string_payload head;
		char text[256];
	} payload = { { .key = key } };
	static struct map seen;
	size_t length;

	if (!text || !is_new(&seen, key))
		return;
	length = strnlen(text, sizeof(payload.text));
	payload.head.total = payload.head.length = length;
	memcpy(payload.text, text, length);
	print_event(
		&(struct ktr_event){ .kind = KATRA_KIND_STRING,
				     .payload_type = KATRA_PAYLOAD_STRING,
				     .payload_size = sizeof(payload.head) + (length + 7) / 8 * 8,
				     .payload = (const void *)&payload },
		0);
}

static void print_records(struct ktr_reader *reader)
{
	const struct ktr_event *event;

	for (uint64_t time = 0; (event = ktr_next(reader)); time = event->time) {
		const uint64_t *words = (const void *)event->payload;

		print_thread(reader, event->tid);
		for (size_t i = 0; i < event->payload_size / 8; i++) {
			print_thread(reader, words[i]);
			print_string(reader, words[i]);
		}
		print_event(event, event->time - time);
	}
}

int main(int argc, char **argv)
{
	struct ktr_reader *reader;
	struct error error;

	if (argc != 3)
		errx(2, "usage: unpack contents|records TRACE");
	reader = ktr_open(argv[2], &error);
	if (!reader)
		errx(1, "%s", error.text);
	if (!strcmp(argv[1], "contents"))
		print_contents(argv[2], ktr_summary(reader));
	else
		print_records(reader);
	ktr_close(reader);
	return 0;
}
