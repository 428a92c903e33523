/* SPDX-License-Identifier: MIT */
#include "commit.h"

#ifdef __x86_64__
#include <cet.h>

	.section __rseq_cs, "aw"
	.balign 32
.Ldescriptor:
	.long	0, 0
	.quad	.Lstart, .Lcommitted - .Lstart, .Labort

/* rdi header, rsi first, rdx rest, rcx time, r8 rseq, r9 &ring */
	.text
	.balign	64
	.cfi_startproc

/*
 * The section is one range of addresses that ends with the commit. So that the usual path takes no
 * jump, the range starts here with the rare paths, and has the entry point inside it.
 */
.Lstart:
.Lwrap:
	add	%r8, %rax
	jg	.Lfull
	movl	$PAD_WORD, (%r9,%rdx)
	add	%ecx, %r8d
	jmp	.Lcopy
.Ltight:
	cmp	%rax, %r8
	je	.Lfull
	add	$HEAD_WAKE_ROOM, %r11
	mov	(%r11), %r8d
	neg	%r8d
	mov	$COMMIT_FILLING, %eax
	jmp	.Lcommit
.Lfull:
	add	$HEAD_DROPPED, %r11
	mov	$1, %r8d
	mov	$COMMIT_DROPPED, %eax
	jmp	.Lcommit
.Llong:
	mov	-32(%r10,%rcx), %rax
	mov	%rax, -8(%r9,%rcx)
	sub	$8, %ecx
	cmp	$64, %ecx
	ja	.Llong
	jmp	.Lcopied

	.globl	lane_commit
	.hidden	lane_commit
	.type	lane_commit, @function
lane_commit:
	mov	%rdx, %r10
	mov	%rcx, -8(%rsp)
	lea	.Ldescriptor(%rip), %rax
	mov	%rax, RSEQ_CS(%r8)
	mov	(%r9), %r9
	test	%r9, %r9
	jz	.Lno_lane
	mov	RSEQ_CPU_ID(%r8), %eax
	cmp	RING_NR_CPUS(%r9), %eax
	jae	.Lno_lane
	shl	$LANE_SHIFT, %eax
	lea	RING_LANES(%r9,%rax), %r8
	mov	LANE_HEAD_OFFSET(%r8), %r11d
	add	%r9, %r11			/* r11: the head */
	mov	LANE_DATA_OFFSET(%r8), %eax
	add	%rax, %r9			/* r9: the data */
	mov	%edi, %ecx
	shr	$18, %ecx
	and	$0x1f8, %ecx			/* rcx: the record's size */

	mov	(%r11), %eax
	mov	%eax, %edx
	sub	LANE_TAIL(%r8), %eax
	add	%rcx, %rax
	mov	LANE_SIZE(%r8), %r8d
	sub	%r8, %rax			/* rax: by how much the lane would overflow */
	mov	%r8d, -12(%rsp)
	mov	HEAD_WAKE_ROOM(%r11), %r8d
	add	%rax, %r8
	jg	.Ltight
	mov	-12(%rsp), %r8d
	sub	$8, %r8d
	and	%r8d, %edx			/* rdx: the offset */
	add	$8, %r8d
	sub	%edx, %r8d			/* r8: the bytes before the lane's end */
	cmp	%ecx, %r8d
	jb	.Lwrap
	add	%rdx, %r9
	mov	%ecx, %r8d			/* r8: how far the head moves */

	/* The recorder's CPU read these lines last. */
.Lcopy:
	prefetchw 1024(%r9)
	mov	%rdi, (%r9)
	mov	%rsi, 16(%r9)
	/* A word at a time: a wider load would wait for the caller's stores to drain. */
.irp at, 24, 32, 40, 48, 56
	cmp	$\at, %ecx
	jbe	.Lcopied
	mov	\at - 24(%r10), %rax
	mov	%rax, \at(%r9)
.endr
	cmp	$64, %ecx
	ja	.Llong
.Lcopied:
	mov	-8(%rsp), %rax
	test	%rax, %rax
	jnz	.Ltime
	rdtsc
	shl	$32, %rdx
	or	%rdx, %rax
.Ltime:
	mov	%rax, 8(%r9)
	xor	%eax, %eax
.Lcommit:
	add	(%r11), %r8d
	mov	%r8d, (%r11)
.Lcommitted:
	ret

.Lno_lane:
	mov	$COMMIT_NO_LANE, %eax
	ret
	.byte	0x0f, 0xb9, 0x3d		/* ud1, with glibc's signature as its operand */
	.long	0x53053053
.Labort:
	mov	$COMMIT_RESTART, %eax
	ret
	.cfi_endproc
	.size	lane_commit, . - lane_commit

	.globl	raw_syscall
	.hidden	raw_syscall
	.type	raw_syscall, @function
raw_syscall:
	.cfi_startproc
	mov	%rdi, %rax
	mov	%rsi, %rdi
	mov	%rdx, %rsi
	mov	%rcx, %rdx
	mov	%r8, %r10
	mov	%r9, %r8
	mov	8(%rsp), %r9
	syscall
	ret
	.cfi_endproc
	.size	raw_syscall, . - raw_syscall
#endif

	.section .note.GNU-stack, "", %progbits
