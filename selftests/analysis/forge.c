// SPDX-License-Identifier: MIT
#include "forge.h"

#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "trace/file.h"
#include "trace/name_chunks.h"

struct ktr_writer *forge;
uint64_t forge_time, forge_events, dice_state;
struct ktr_symbols forge_symbols;
static struct ktr_file *file;
static int fd;

const char *forge_missing = "";

void forge_open(const char *path, const char *kernel, const char *arch)
{
	fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0644);
	if (fd < 0)
		err(1, "%s", path);
	file = ktr_file_start(fd, path,
			      (const char *[]){ "kernel", kernel, "source", kernel, "arch", arch,
						"missing_sources", forge_missing, NULL });
	forge = ktr_writer_new(ktr_file_sink, file);
	ktr_writer_hurry(forge, true);
	forge_time = NS_PER_S;
	forge_events = 0;
}

void forge_close(void)
{
	struct error error;

	ktr_writer_free(forge);
	name_chunks_write(&forge_symbols, ktr_file_sink, file);
	symbols_free(&forge_symbols);
	if (ktr_file_finish(file, NULL, &error))
		errx(1, "%s", error.text);
	close(fd);
}

void forge_thread(uint32_t tid, uint32_t pid, uint32_t flags, const char *name)
{
	struct ktr_thread thread = { tid, pid, flags };

	snprintf(thread.name, sizeof(thread.name), "%s", name);
	ktr_write_thread(forge, &thread);
}

uint64_t forge_text(const char *text)
{
	uint64_t key = katra_hash(text, strlen(text));

	ktr_write_string(forge, key, text);
	return key;
}

void forge_event(struct ktr_event event, union ktr_payload payload)
{
	event.time = forge_time;
	event.payload = &payload;
	ktr_write_event(forge, &event);
	forge_events++;
}

void forge_switch(uint16_t cpu, uint32_t prev, uint32_t next, uint8_t state, int16_t syscall)
{
	uint8_t flags =
		(prev ? KATRA_SWITCH_PREV_TARGET : 0) | (next ? KATRA_SWITCH_NEXT_TARGET : 0);

	forge_event((struct ktr_event){ .tid = prev,
					.cpu = cpu,
					.origin = KTR_FROM_KERNEL,
					.kind = KATRA_KIND_CONTEXT_SWITCH,
					.payload_type = KATRA_PAYLOAD_SWITCH },
		    (union ktr_payload){ .as_switch = { next, syscall, state, flags } });
}

void forge_wakeup(uint32_t waker, uint32_t woken)
{
	uint8_t context = waker ? KATRA_CONTEXT_TASK : KATRA_CONTEXT_HARDIRQ;

	forge_event((struct ktr_event){ .tid = waker,
					.origin = KTR_FROM_KERNEL,
					.kind = KATRA_KIND_SCHEDULER_WAKEUP,
					.payload_type = KATRA_PAYLOAD_WAKEUP },
		    (union ktr_payload){ .as_wakeup = { woken, 0, context } });
}

void forge_present(uint32_t tid, uint64_t swapchain, uint64_t frame)
{
	forge_event((struct ktr_event){ .tid = tid,
					.kind = KATRA_KIND_VK_PRESENT,
					.resource = { swapchain, KATRA_DOMAIN_SWAPCHAIN },
					.payload_type = KATRA_PAYLOAD_PRESENT },
		    (union ktr_payload){ .as_present = { frame } });
}

uint64_t dice(uint64_t limit)
{
	uint64_t mixed = dice_state += 0x9e3779b97f4a7c15ULL;

	mixed = (mixed ^ mixed >> 31) * 0xd6e8feb86659fd93ULL;
	return (mixed ^ mixed >> 32) % limit;
}
