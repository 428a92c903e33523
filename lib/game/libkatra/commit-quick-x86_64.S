/* SPDX-License-Identifier: MIT */
/*
 * The usual event in as few instructions as it takes: a known thread, the counter as the clock, a
 * record of up to 64 bytes, and a lane with room before its end. Reading the counter hides only so
 * many other instructions. Anything else goes to write.c, and from there to lane_commit().
 */
#include "commit.h"

#ifdef __x86_64__
#include <cet.h>

/* Takes the first word in edi. Leaves the header in rdi, the rseq area in r8, and rdx in r11. */
	.macro	identify slow
	mov	thread@gottpoff(%rip), %r8
	mov	%rdx, %r11
	mov	%fs:THREAD_QUICK(%r8), %rax
	cmp	process + PROCESS_SESSION(%rip), %rax	/* and the stamp */
	jne	\slow
	mov	katra_control@GOTPCREL(%rip), %rcx
	cmp	CONTROL_SESSION(%rcx), %eax
	jne	\slow
	mov	%edi, %edi
	or	%fs:THREAD_HEADER(%r8), %rdi
	mov	%fs:THREAD_RSEQ(%r8), %r8
	.endm

/* Writes a record and returns rsi, its first word after the time. \fill stores the rest to r9. */
	.macro	commit size, fill, slow, restarted
	.pushsection __rseq_cs, "aw"
	.balign 32
.Lquick_descriptor\@:
	.long	0, 0
	.quad	.Lquick_start\@, .Lquick_committed\@ - .Lquick_start\@, \restarted
	.popsection

	lea	.Lquick_descriptor\@(%rip), %rax
	mov	%rax, RSEQ_CS(%r8)
.Lquick_start\@:
	mov	process + PROCESS_RING(%rip), %r9
	test	%r9, %r9
	jz	\slow
	mov	RSEQ_CPU_ID(%r8), %edx
	cmp	RING_NR_CPUS(%r9), %edx
	jae	\slow
	shl	$LANE_SHIFT, %edx
	lea	RING_LANES(%r9,%rdx), %rdx	/* rdx: the lane */
	mov	LANE_HEAD_OFFSET(%rdx), %r10d
	add	%r9, %r10			/* r10: the head */
	mov	LANE_SIZE(%rdx), %r8d
	sub	$\size, %r8			/* r8: the most that the fill or the offset may be */
	mov	(%r10), %ecx
	mov	HEAD_WAKE_ROOM(%r10), %eax
	add	%ecx, %eax
	sub	LANE_TAIL(%rdx), %eax
	cmp	%r8, %rax
	jg	\slow
	lea	\size - 8(%r8), %eax
	and	%ecx, %eax
	cmp	%r8d, %eax
	ja	\slow
	add	LANE_DATA_OFFSET(%rdx), %eax
	add	%rax, %r9			/* r9: the record */

	/* The recorder's CPU read these lines last. */
	prefetchw 1024(%r9)
	mov	%rdi, (%r9)
	mov	%rsi, 16(%r9)
	\fill	\size
	add	$\size, %ecx
	rdtsc
	mov	%eax, 8(%r9)
	mov	%edx, 12(%r9)
	mov	%rsi, %rax
	mov	%ecx, (%r10)
.Lquick_committed\@:
	ret
	.endm

/* A word at a time: a wider load would wait for the caller's stores to drain. */
	.macro	copy_rest size
	.irp	at, 24, 32, 40, 48, 56
	.if	\at < \size
	mov	\at - 24(%r11), %rax
	mov	%rax, \at(%r9)
	.endif
	.endr
	.endm

	.macro	store_key size
	mov	%r11, 24(%r9)
	movq	$0, 32(%r9)
	.endm

/* Both labels go on to a C function that takes the arguments as they came. */
	.macro	give_up slow, restarted, function
	.byte	0x0f, 0xb9, 0x3d		/* ud1, with glibc's signature as its operand */
	.long	0x53053053
\restarted:
	lock incl process + PROCESS_RESTARTS(%rip)
\slow:
	mov	%r11, %rdx
	jmp	\function
	.endm

#define SIZE_FIELD(size) ((size) / 8 << 21)

	.text
	.balign	64
	.globl	katra_write
	.type	katra_write, @function
katra_write:
	.cfi_startproc
	_CET_ENDBR
	identify .Lwrite_slow
	mov	%edi, %eax
	and	$SIZE_FIELD(504), %eax
	cmp	$SIZE_FIELD(24), %eax
	jne	.Lhas_rest
	commit	24, copy_rest, .Lwrite_slow, .Lwrite_restarted
.Lhas_rest:
	test	%rdx, %rdx
	jz	.Lwrite_slow
	.irp	size, 64, 40, 56, 48, 32
	cmp	$SIZE_FIELD(\size), %eax
	jne	1f
	commit	\size, copy_rest, .Lwrite_slow, .Lwrite_restarted
1:
	.endr
	jmp	.Lwrite_slow
	give_up	.Lwrite_slow, .Lwrite_restarted, write_otherwise
	.cfi_endproc
	.size	katra_write, . - katra_write

	.balign	64
	.globl	write_key
	.hidden	write_key
	.type	write_key, @function
write_key:
	.cfi_startproc
	identify .Lkey_slow
	commit	40, store_key, .Lkey_slow, .Lkey_restarted
	give_up	.Lkey_slow, .Lkey_restarted, write_key_otherwise
	.cfi_endproc
	.size	write_key, . - write_key
#endif

	.section .note.GNU-stack, "", %progbits
