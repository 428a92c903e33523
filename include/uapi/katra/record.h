/* SPDX-License-Identifier: (GPL-2.0 WITH Linux-syscall-note) OR MIT */
/*
 * A record is struct katra_record, the optional fields that its flags select, in flag order,
 * and its payload. It is 8-byte aligned and a multiple of 8 bytes long. Readers skip what they
 * do not know by its size.
 */
#ifndef _UAPI_KATRA_RECORD_H
#define _UAPI_KATRA_RECORD_H

#include <katra/types.h>

struct katra_record {
	__u32 word;		/* see KATRA_WORD() */
	__u32 tid;		/* in the recorder's pid namespace */
	__aligned_u64 time;	/* on the session's clock */
};

/* From the lowest bit: kind 8, call 6, phase 2, payload type 5, size / 8 6, flags 5. */
#define KATRA_WORD(kind, call, phase, payload, size, flags) \
	((__u32)(kind) | (__u32)(call) << 8 | (__u32)(phase) << 14 | (__u32)(payload) << 16 | \
	 (__u32)(size) / 8 << 21 | (__u32)(flags) << 27)

#define KATRA_WORD_KIND(word)		((word) & 0xff)
#define KATRA_WORD_CALL(word)		((word) >> 8 & 0x3f)
#define KATRA_WORD_PHASE(word)		((word) >> 14 & 0x3)
#define KATRA_WORD_PAYLOAD(word)	((word) >> 16 & 0x1f)
#define KATRA_WORD_SIZE(word)		((word) >> 18 & 0x1f8)
#define KATRA_WORD_FLAGS(word)		((word) >> 27)

#define KATRA_RECORD_MAX 504

#define KATRA_HAS_SPAN		0x01	/* __u64: pairs a begin with its end, within a process */
#define KATRA_HAS_REQUEST	0x02	/* __u64: one asset load, frame or scene change */
#define KATRA_HAS_CAUSES	0x04	/* __u64[2]: span ids, 0 for none */
#define KATRA_HAS_RESOURCE	0x08	/* struct katra_resource */
#define KATRA_HAS_ESTIMATE	0x10	/* struct katra_estimate */

/* The bytes of the optional fields: 8 for each of the first two, 16 for each of the others. */
#define KATRA_OPTIONAL_SIZE(flags) \
	(8 * (((flags) & 1) + ((flags) >> 1 & 1)) + \
	 16 * (((flags) >> 2 & 1) + ((flags) >> 3 & 1) + ((flags) >> 4 & 1)))

struct katra_resource {
	__aligned_u64 id;
	__u32 domain;		/* enum katra_domain */
	__u32 pad;
};

struct katra_estimate {
	__aligned_u64 cost_ns;
	__u32 confidence;	/* in percent */
	__u32 pad;
};

#define KATRA_HASH_PRIME 0x100000001b3ULL

/* The key of a text: FNV-1a 64. */
static inline __u64 katra_hash(const void *text, __u32 length)
{
	__u64 hash = 0xcbf29ce484222325ULL;
	__u32 i;

	for (i = 0; i < length; i++)
		hash = (hash ^ ((const __u8 *)text)[i]) * KATRA_HASH_PRIME;
	return hash;
}

KATRA_ASSERT_SIZE(katra_record, 16);
KATRA_ASSERT_OFFSET(katra_record, tid, 4);
KATRA_ASSERT_OFFSET(katra_record, time, 8);
KATRA_ASSERT_SIZE(katra_resource, 16);
KATRA_ASSERT_OFFSET(katra_resource, domain, 8);
KATRA_ASSERT_SIZE(katra_estimate, 16);
KATRA_ASSERT_OFFSET(katra_estimate, confidence, 8);

#endif /* _UAPI_KATRA_RECORD_H */
