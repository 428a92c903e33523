// SPDX-License-Identifier: MIT
#include "record/observe/wine.h"

#include <string.h>

#include "record/observe/memory.h"
#include "util/macros.h"

/* Of struct syscall_frame in dlls/ntdll/unix/signal_x86_64.c. */
#define FRAME_ALIGNMENT 64
#define FRAME_CS 0x78
#define FRAME_SP 0x88
#define FRAME_SS 0x90
#define USER_CS 0x33
#define USER_SS 0x2b

static bool is_frame(const char *bytes)
{
	uint16_t cs, ss;

	memcpy(&cs, bytes + FRAME_CS, sizeof(cs));
	memcpy(&ss, bytes + FRAME_SS, sizeof(ss));
	return cs == USER_CS && ss == USER_SS;
}

/*
 * A sample is read some milliseconds after it was taken. If the frame is still the same by then, so
 * is the call, and the Windows side's stack has not changed.
 */
void wine_add_windows_side(struct katra_stack_record *record)
{
	uint64_t start = record->parts[KATRA_PART_STACK].address, sp;
	size_t size = record->parts[KATRA_PART_STACK].size, outer;
	size_t at = ALIGN_UP(start, FRAME_ALIGNMENT) - start;
	char *bytes = (char *)(record + 1), *rest = bytes + size, live[WINE_FRAME_SIZE];

	if (record->abi != KATRA_STACK_X86_64)
		return;
	while (at + WINE_FRAME_SIZE <= size && !is_frame(bytes + at))
		at += FRAME_ALIGNMENT;
	if (at + WINE_FRAME_SIZE > size)
		return;
	memcpy(&sp, bytes + at + FRAME_SP, sizeof(sp));
	outer = copy_from_process(record->pid, rest, sp, WINE_OUTER_SIZE);
	if (!outer ||
	    copy_from_process(record->pid, live, start + at, sizeof(live)) != sizeof(live) ||
	    memcmp(live, bytes + at, sizeof(live)) != 0)
		return;

	/* The Unix side's stack ends at the frame. */
	at &= ~(size_t)7;
	memmove(bytes + at, live, sizeof(live));
	memmove(bytes + at + sizeof(live), rest, outer);
	record->link = KATRA_LINK_WINE64;
	record->parts[KATRA_PART_STACK].size = at;
	record->parts[KATRA_PART_LINK].address = ALIGN_UP(start + at, FRAME_ALIGNMENT);
	record->parts[KATRA_PART_LINK].size = sizeof(live);
	record->parts[KATRA_PART_OUTER].address = sp;
	record->parts[KATRA_PART_OUTER].size = outer;
}
