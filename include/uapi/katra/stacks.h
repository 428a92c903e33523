/* SPDX-License-Identifier: (GPL-2.0 WITH Linux-syscall-note) OR MIT */
/*
 * What the module gives a recorder to unwind: copies of threads' stacks, and lists of where code is
 * mapped. A copy holds the program's secrets, so it travels in a third ring that only the recorder
 * can map. That ring follows <katra/ring.h>, but has records of its own.
 */
#ifndef _UAPI_KATRA_STACKS_H
#define _UAPI_KATRA_STACKS_H

#include <katra/payloads.h>

enum katra_stack_abi {
	KATRA_STACK_X86_64,
	KATRA_STACK_I386,
	KATRA_STACK_ARM64,
};

/* Under Wine, the Windows side of a thread has registers and a stack of its own. */
enum katra_stack_link {
	KATRA_LINK_NONE,
	KATRA_LINK_WINE64,	/* the start of Wine's syscall frame */
	KATRA_LINK_WINE32,
	KATRA_LINK_WOW64,	/* an i386 CONTEXT, from Edi to SegSs */
};

enum katra_stack_part {
	KATRA_PART_STACK,	/* the one that the thread is on */
	KATRA_PART_LINK,
	KATRA_PART_OUTER,	/* the stack that the link leads to */
	KATRA_PARTS,
};

#define KATRA_STACK_REGISTERS	33
#define KATRA_PART_MAX		(64U << 10)
#define KATRA_STACK_LANE_MIN	(256U << 10)

/* The parts' bytes follow it, in order. A page that was not in memory reads as zeros. */
struct katra_stack_record {
	__u32 kind;		/* KATRA_KIND_STACK_SAMPLE, _WAIT_STACK or _PAD */
	__u32 size;		/* with the parts */
	__aligned_u64 time;	/* on the session's clock */
	__aligned_u64 value_ns;	/* the CPU time that it stands for, or the length of the wait */
	__u32 tid;
	__u32 pid;
	__u32 mappings;		/* the serial number of the process's newest list */
	__u16 abi;		/* enum katra_stack_abi */
	__u16 link;		/* enum katra_stack_link */
	__u32 activity;		/* of a sample: enum katra_activity */
	__u32 syscall;		/* its number, if that is the activity */
	/* In DWARF's order, up to the program counter: 16, 8 or 32. The rest is undefined. */
	__aligned_u64 registers[KATRA_STACK_REGISTERS];
	struct {
		__aligned_u64 address;
		__u32 size;	/* a multiple of 8 */
		__u32 pad;
	} parts[KATRA_PARTS];
};

#define KATRA_MAPPING_EXECUTABLE	0x1
#define KATRA_MAPPING_FILE		0x2
#define KATRA_MAPPING_VDSO		0x4

#define KATRA_MAPPINGS_MAX		8192

/* One that is executable, or a private one of a file's start: that may be a PE image's header. */
struct katra_mapping {
	__aligned_u64 start;
	__aligned_u64 size;
	__aligned_u64 offset;
	__aligned_u64 inode;
	__aligned_u64 version;	/* changes when the file is rewritten */
	__u32 device;
	__u32 flags;
};

KATRA_ASSERT_SIZE(katra_stack_record, 360);
KATRA_ASSERT_OFFSET(katra_stack_record, registers, 48);
KATRA_ASSERT_SIZE(katra_mapping, 48);

#endif /* _UAPI_KATRA_STACKS_H */
