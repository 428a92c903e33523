/* SPDX-License-Identifier: MIT */
/* 64-bit Windows frames that Microsoft's compiler makes and GCC does not. */

	.text
	.globl	handwritten
	.seh_proc handwritten
handwritten:
	push	%r13
	.seh_pushreg %r13
	sub	$0x40, %rsp
	.seh_stackalloc 0x40
	lea	0x20(%rsp), %r13
	.seh_setframe %r13, 0x20
	.seh_endprologue
	/* From here only r13 leads to the caller, so every callee must give it back. */
	sub	$0x60, %rsp
	call	saves_by_move
	call	chained
	call	far_offsets
	call	leaves_by_pointer
	lea	0x20(%r13), %rsp
	pop	%r13
	rep ret
	.seh_endproc

unlisted:
	xor	%eax, %eax
	ret

	.seh_proc saves_by_move
saves_by_move:
	mov	%r13, 8(%rsp)
	push	%rdi
	.seh_pushreg %rdi
	sub	$0x130, %rsp
	.seh_stackalloc 0x130
	.seh_savereg %r13, 0x140
	movaps	%xmm6, 0x20(%rsp)
	.seh_savexmm %xmm6, 0x20
	.seh_endprologue
	xor	%r13d, %r13d
	call	unlisted
	mov	0x140(%rsp), %r13
	add	$0x130, %rsp
	pop	%rdi
	jmp	unlisted
	.seh_endproc

	.seh_proc leaves_by_pointer
leaves_by_pointer:
	sub	$0x28, %rsp
	.seh_stackalloc 0x28
	.seh_endprologue
	lea	1f(%rip), %rax
	jmp	*%rax
1:	lea	unlisted(%rip), %rax
	add	$0x28, %rsp
	rex.W jmp *%rax
	.seh_endproc

far_offsets:
	sub	$0x48, %rsp
1:	mov	%r13, 0x30(%rsp)
2:	xor	%r13d, %r13d
	call	unlisted
	mov	0x30(%rsp), %r13
	add	$0x48, %rsp
	ret
far_end:
	.set	far_allocated, 1b - far_offsets
	.set	far_saved, 2b - far_offsets

/* In three parts: the start, one that saves a register more, and one that shares the start's codes. */
chained:
	push	%rbx
	sub	$0x30, %rsp
	jmp	second_part
back:	add	$0x30, %rsp
	pop	%rbx
	ret
second_part:
	mov	%r13, 0x28(%rsp)
	xor	%r13d, %r13d
	call	unlisted
	mov	0x28(%rsp), %r13
	jmp	third_part
third_part:
	call	unlisted
	jmp	back
chained_end:

	.section .xdata
	.balign	4
far_info:
	/* Version 2, whose first two codes list the epilogues. */
	.byte	2, far_saved, 8, 0
	.byte	1, 0x16, 0, 0x06
	.byte	far_saved, 0xd5
	.long	0x30
	.byte	far_allocated, 0x11
	.long	0x48
first_info:
	.byte	1, 5, 2, 0
	.byte	5, 0x52, 1, 0x30
second_info:
	.byte	0x21, 5, 2, 0
	.byte	5, 0xd4
	.short	0x28 / 8
first_entry:
	.rva	chained, second_part, first_info

	.section .pdata
	.rva	far_offsets, far_end, far_info
	.rva	chained, second_part, first_info
	.rva	second_part, third_part, second_info
	.rva	third_part, chained_end, first_entry + 1
