/* SPDX-License-Identifier: MIT */
#include "commit.h"

#ifdef __i386__
	.macro	save register
	push	\register
	.cfi_adjust_cfa_offset 4
	.cfi_rel_offset \register, 0
	.endm

	.macro	enter_function
	.cfi_startproc
	save	%ebp
	save	%edi
	save	%esi
	save	%ebx
	.endm

	.macro	leave_function
	.cfi_remember_state
	.irp	register, %ebx, %esi, %edi, %ebp
	pop	\register
	.cfi_adjust_cfa_offset -4
	.cfi_restore \register
	.endr
	ret
	.cfi_restore_state
	.endm

/* The arguments, above the four saved registers and the return address. */
#define ARG(offset) (20 + offset)(%esp)
#define HEADER 0
#define FIRST 8
#define REST 16
#define TIME 20
#define RSEQ 28
#define RING 32

	.section __rseq_cs, "aw"
	.balign 32
.Ldescriptor:
	.long	0, 0
	.long	.Lstart, 0, .Lcommitted - .Lstart, 0, .Labort, 0

	.text
.Lget_pc:
	mov	(%esp), %eax
	ret

	.balign	64
	.globl	lane_commit
	.hidden	lane_commit
	.type	lane_commit, @function
lane_commit:
	enter_function
	call	.Lget_pc
	add	$.Ldescriptor - ., %eax
	mov	ARG(RSEQ), %ebx
	mov	ARG(RING), %edi
	mov	%eax, RSEQ_CS(%ebx)
.Lstart:
	mov	(%edi), %edi
	test	%edi, %edi
	jz	.Lno_lane
	mov	RSEQ_CPU_ID(%ebx), %eax
	cmp	RING_NR_CPUS(%edi), %eax
	jae	.Lno_lane
	shl	$LANE_SHIFT, %eax
	lea	RING_LANES(%edi,%eax), %ebx
	mov	LANE_HEAD_OFFSET(%ebx), %ebp
	add	%edi, %ebp			/* ebp: the head */
	add	LANE_DATA_OFFSET(%ebx), %edi	/* edi: the data */
	mov	ARG(HEADER), %ecx
	shr	$18, %ecx
	and	$0x1f8, %ecx			/* ecx: the record's size */

	mov	(%ebp), %edx
	mov	%edx, %esi
	sub	LANE_TAIL(%ebx), %esi
	mov	LANE_SIZE(%ebx), %ebx
	mov	%ebx, %eax
	sub	%esi, %eax
	jb	.Lfull
	sub	%ecx, %eax			/* eax: the room that would be left */
	jb	.Lfull
	cmp	HEAD_WAKE_ROOM(%ebp), %eax
	jb	.Lfilling
	lea	-8(%ebx), %esi
	and	%esi, %edx			/* edx: the offset */
	sub	%edx, %ebx			/* ebx: the bytes before the lane's end */
	cmp	%ecx, %ebx
	jb	.Lwrap
	add	%edx, %edi
	xor	%ebx, %ebx
	jmp	.Lcopy

.Lwrap:
	cmp	%ebx, %eax
	jb	.Lfull
	movl	$PAD_WORD, (%edi,%edx)
	jmp	.Lcopy
.Lfilling:
	add	$HEAD_WAKE_ROOM, %ebp
	mov	(%ebp), %ebx
	neg	%ebx
	mov	$COMMIT_FILLING, %eax
	jmp	.Lcommit
.Lfull:
	cmpl	$0, HEAD_WAKE_ROOM(%ebp)
	jne	.Lfilling
	add	$HEAD_DROPPED, %ebp
	mov	$1, %ebx
	mov	$COMMIT_DROPPED, %eax
	jmp	.Lcommit

.Lcopy:
	add	%ecx, %ebx			/* ebx: how far the head moves */
	mov	ARG(REST), %esi
	jmp	.Lnext
.Lword:
	mov	-32(%esi,%ecx), %eax
	mov	-28(%esi,%ecx), %edx
	mov	%eax, -8(%edi,%ecx)
	mov	%edx, -4(%edi,%ecx)
	sub	$8, %ecx
.Lnext:
	cmp	$24, %ecx
	ja	.Lword
	.irp	half, 0, 4
	mov	ARG(HEADER + \half), %eax
	mov	ARG(FIRST + \half), %edx
	mov	%eax, \half(%edi)
	mov	%edx, 16 + \half(%edi)
	.endr
	mov	ARG(TIME), %eax
	mov	ARG(TIME + 4), %edx
	mov	%eax, %ecx
	or	%edx, %ecx
	jnz	.Ltime
	rdtsc
.Ltime:
	mov	%eax, 8(%edi)
	mov	%edx, 12(%edi)
	xor	%eax, %eax
.Lcommit:
	add	(%ebp), %ebx
	mov	%ebx, (%ebp)
.Lcommitted:
	leave_function

.Lno_lane:
	mov	$COMMIT_NO_LANE, %eax
	jmp	.Lcommitted
	.byte	0x0f, 0xb9, 0x3d		/* ud1, with glibc's signature as its operand */
	.long	0x53053053
.Labort:
	mov	$COMMIT_RESTART, %eax
	jmp	.Lcommitted
	.cfi_endproc
	.size	lane_commit, . - lane_commit

	.globl	raw_syscall
	.hidden	raw_syscall
	.type	raw_syscall, @function
raw_syscall:
	enter_function
	mov	ARG(0), %eax
	mov	ARG(4), %ebx
	mov	ARG(8), %ecx
	mov	ARG(12), %edx
	mov	ARG(16), %esi
	mov	ARG(20), %edi
	mov	ARG(24), %ebp
	int	$0x80
	leave_function
	.cfi_endproc
	.size	raw_syscall, . - raw_syscall
#endif

	.section .note.GNU-stack, "", %progbits
