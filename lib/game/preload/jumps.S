/* SPDX-License-Identifier: MIT */
/* See JUMP_HOOK(). Every register that may hold an argument is kept for the real function. */

.macro grow bytes
	.cfi_adjust_cfa_offset \bytes
.endm

#if defined(__x86_64__)

.macro prepare_and_jump prepare
	.irp register, rdi, rsi, rdx, rcx, r8, r9, rax
	push %\register
	grow 8
	.endr
	call \prepare
	mov %rax, %r11
	.irp register, rax, r9, r8, rcx, rdx, rsi, rdi
	pop %\register
	grow -8
	.endr
	jmp *%r11
.endm

#elif defined(__i386__)

.macro prepare_and_jump prepare
	sub $12, %esp
	grow 12
	.rept 4
	push 28(%esp)
	grow 4
	.endr
	call \prepare
	add $28, %esp
	grow -28
	jmp *%eax
.endm

#else

.macro prepare_and_jump prepare
	stp x29, x30, [sp, -80]!
	grow 80
	.cfi_rel_offset x29, 0
	.cfi_rel_offset x30, 8
	stp x0, x1, [sp, 16]
	stp x2, x3, [sp, 32]
	stp x4, x5, [sp, 48]
	stp x6, x7, [sp, 64]
	bl \prepare
	mov x16, x0
	ldp x0, x1, [sp, 16]
	ldp x2, x3, [sp, 32]
	ldp x4, x5, [sp, 48]
	ldp x6, x7, [sp, 64]
	ldp x29, x30, [sp], 80
	grow -80
	.cfi_restore x29
	.cfi_restore x30
	br x16
.endm

#endif

	.text
	.irp name, vfork, dlopen, dlmopen, execl, execlp, execle, execv, execvp, execve, execvpe, fexecve
	.globl \name
	.type \name, %function
	.balign 16
\name:
	.cfi_startproc
	prepare_and_jump prepare_\name
	.cfi_endproc
	.size \name, . - \name
	.endr

	.section .note.GNU-stack, "", %progbits
