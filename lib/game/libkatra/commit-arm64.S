/* SPDX-License-Identifier: MIT */
#include "commit.h"

#ifdef __aarch64__
	.section __rseq_cs, "aw"
	.balign 32
.Ldescriptor:
	.long	0, 0
	.quad	.Lstart, .Lcommitted - .Lstart, .Labort

/* x0 header, x1 first, x2 rest, x3 time, x4 rseq, x5 &ring */
	.text
	.balign	64
	.globl	lane_commit
	.hidden	lane_commit
	.type	lane_commit, %function
lane_commit:
	.cfi_startproc
	adrp	x6, .Ldescriptor
	add	x6, x6, :lo12:.Ldescriptor
	str	x6, [x4, #RSEQ_CS]
.Lstart:
	ldr	x5, [x5]
	cbz	x5, .Lno_lane
	ldr	w6, [x4, #RSEQ_CPU_ID]
	ldr	w7, [x5, #RING_NR_CPUS]
	cmp	w6, w7
	b.hs	.Lno_lane
	add	x6, x5, x6, lsl #LANE_SHIFT
	ldp	w7, w8, [x6, #RING_LANES + LANE_TAIL]		/* and x8: the lane's size */
	ldp	w9, w10, [x6, #RING_LANES + LANE_HEAD_OFFSET]
	add	x9, x5, x9					/* x9: the head */
	add	x10, x5, x10					/* x10: the data */
	lsr	w11, w0, #18
	and	w11, w11, #0x1f8				/* x11: the record's size */

	/* The branch on the tail orders its load before every store below. */
	ldr	w12, [x9]
	sub	w7, w12, w7
	add	x7, x7, x11
	sub	x7, x8, x7					/* x7: the room that would be left */
	ldr	w14, [x9, #HEAD_WAKE_ROOM]
	cmp	x7, x14
	b.lt	.Ltight
	sub	w13, w8, #8
	and	w13, w12, w13					/* x13: the offset */
	sub	w8, w8, w13					/* x8: the bytes before the end */
	cmp	w8, w11
	b.lo	.Lwrap
	add	x10, x10, x13
	b	.Lcopy

.Lwrap:
	cmp	x7, x8
	b.lo	.Lfull
	mov	w7, #PAD_WORD
	str	w7, [x10, x13]
	add	w12, w12, w8
	b	.Lcopy
.Ltight:
	cbz	w14, .Lfull
	add	x9, x9, #HEAD_WAKE_ROOM
	mov	w12, #0
	mov	w0, #COMMIT_FILLING
	b	.Lcommit
.Lfull:
	add	x9, x9, #HEAD_DROPPED
	ldr	w12, [x9]
	add	w12, w12, #1
	mov	w0, #COMMIT_DROPPED
	b	.Lcommit

.Lcopy:
	add	w12, w12, w11					/* w12: the new head */
	cbnz	x3, .Ltime
	isb
	mrs	x3, cntvct_el0
.Ltime:
	stp	x0, x3, [x10], #16
	str	x1, [x10], #8
	subs	w11, w11, #24
	b.ls	.Lwritten
.Lword:
	ldr	x7, [x2], #8
	str	x7, [x10], #8
	subs	w11, w11, #8
	b.hi	.Lword
.Lwritten:
	mov	w0, #COMMIT_WRITTEN
.Lcommit:
	stlr	w12, [x9]
.Lcommitted:
	ret

.Lno_lane:
	mov	w0, #COMMIT_NO_LANE
	ret
	.inst	0xd428bc00					/* glibc's signature */
.Labort:
	mov	w0, #COMMIT_RESTART
	ret
	.cfi_endproc
	.size	lane_commit, . - lane_commit

	.globl	raw_syscall
	.hidden	raw_syscall
	.type	raw_syscall, %function
raw_syscall:
	.cfi_startproc
	mov	x8, x0
	mov	x0, x1
	mov	x1, x2
	mov	x2, x3
	mov	x3, x4
	mov	x4, x5
	mov	x5, x6
	svc	#0
	ret
	.cfi_endproc
	.size	raw_syscall, . - raw_syscall
#endif

	.section .note.GNU-stack, "", %progbits
