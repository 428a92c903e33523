/* SPDX-License-Identifier: (GPL-2.0 WITH Linux-syscall-note) OR MIT */
#ifndef _UAPI_KATRA_TYPES_H
#define _UAPI_KATRA_TYPES_H

#ifdef _WIN32
/* Windows programs under Wine write the same records. */
typedef unsigned char __u8;
typedef unsigned short __u16;
typedef short __s16;
typedef unsigned int __u32;
typedef int __s32;
typedef unsigned long long __u64;
typedef long long __s64;
#define __aligned_u64 __u64 __attribute__((aligned(8)))
#else
#include <linux/types.h>
#endif

/* i386 aligns 64-bit fields to 4 bytes unless told otherwise. */
#define __katra_s64 __s64 __attribute__((aligned(8)))

#ifdef __cplusplus
#define KATRA_ASSERT(condition) static_assert(condition, #condition)
#else
#define KATRA_ASSERT(condition) _Static_assert(condition, #condition)
#endif

#define KATRA_ASSERT_SIZE(name, size) KATRA_ASSERT(sizeof(struct name) == (size))
#define KATRA_ASSERT_OFFSET(name, field, offset) \
	KATRA_ASSERT(__builtin_offsetof(struct name, field) == (offset))

#endif /* _UAPI_KATRA_TYPES_H */
