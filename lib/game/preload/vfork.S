/* SPDX-License-Identifier: MIT */
/* See vfork_prepare(). */
	.text
	.globl vfork
	.type vfork, %function
vfork:
#if defined(__x86_64__)
	sub $8, %rsp
	call vfork_prepare
	add $8, %rsp
	jmp *%rax
#elif defined(__i386__)
	sub $12, %esp
	call vfork_prepare
	add $12, %esp
	jmp *%eax
#else
	stp x29, x30, [sp, -16]!
	bl vfork_prepare
	ldp x29, x30, [sp], 16
	mov x16, x0
	br x16
#endif
	.size vfork, . - vfork

	.section .note.GNU-stack, "", %progbits
