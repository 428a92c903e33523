/* SPDX-License-Identifier: MIT */
/* See entry.h. */
#include "entry.h"

#if defined(__x86_64__)

.macro stub number
	mov $\number, %eax
	pxor %xmm0, %xmm0
	jmp 1f
.endm

.macro stubs_end
1:	cvtsi2sd %eax, %xmm0
	jmp stub_called
.endm

.macro resolve
	cvttsd2si %xmm0, %rax
	cvttsd2si %xmm1, %r11
	push %r11
	.cfi_adjust_cfa_offset 8
	push 8(%rax)
	.cfi_adjust_cfa_offset 8
	jmp *16(%rax)
.endm

.macro choose before_overlay
	mov (%rsp), %rdx
	mov $\before_overlay, %ecx
	sub $24, %rsp
	.cfi_adjust_cfa_offset 24
	mov %rdi, (%rsp)
	mov %rsi, 8(%rsp)
	call dlsym_choose
	mov (%rsp), %rdi
	mov 8(%rsp), %rsi
	add $24, %rsp
	.cfi_adjust_cfa_offset -24
	jmp *%rax
.endm

#elif defined(__i386__)

.macro stub number
	mov $\number, %eax
	jmp stub_called
.endm

.macro stubs_end
.endm

/* Here ld.so takes the relocation's offset, and each has 8 bytes. */
.macro resolve
	shl $3, %edx
	push %edx
	.cfi_adjust_cfa_offset 4
	push 4(%eax)
	.cfi_adjust_cfa_offset 4
	jmp *8(%eax)
.endm

.macro choose before_overlay
	mov %esp, %ecx
	sub $28, %esp
	.cfi_adjust_cfa_offset 28
	mov 4(%ecx), %eax
	mov %eax, (%esp)
	mov 8(%ecx), %eax
	mov %eax, 4(%esp)
	mov (%ecx), %eax
	mov %eax, 8(%esp)
	movl $\before_overlay, 12(%esp)
	call dlsym_choose
	add $28, %esp
	.cfi_adjust_cfa_offset -28
	jmp *%eax
.endm

#else

.macro stub number
	mov w16, \number
	ucvtf d0, w16
	b stub_called
.endm

.macro stubs_end
.endm

/* Here ld.so takes the address of the slot. The slots follow three words of its own. */
.macro resolve
	fcvtzu x16, d0
	fcvtzu x17, d1
	add x17, x16, x17, lsl 3
	add x17, x17, 24
	stp x17, x30, [sp, -16]!
	.cfi_adjust_cfa_offset 16
	ldr x17, [x16, 16]!
	br x17
.endm

.macro choose before_overlay
	stp x29, x30, [sp, -32]!
	.cfi_adjust_cfa_offset 32
	.cfi_rel_offset x29, 0
	.cfi_rel_offset x30, 8
	stp x0, x1, [sp, 16]
	mov x2, x30
	mov w3, \before_overlay
	bl dlsym_choose
	mov x16, x0
	ldp x0, x1, [sp, 16]
	ldp x29, x30, [sp], 32
	.cfi_adjust_cfa_offset -32
	.cfi_restore x29
	.cfi_restore x30
	br x16
.endm

#endif

.macro begin name
	.balign STUB_SIZE
	.globl \name
	.type \name, %function
\name:
	.cfi_startproc
.endm

.macro finish name
	.cfi_endproc
	.size \name, . - \name
.endm

	.text
	.hidden stubs, resolve_and_call, dlsym_before_overlay

begin stubs
	.set .Lnumber, 0
	.rept STUB_COUNT
	stub .Lnumber
	.set .Lnumber, .Lnumber + 1
	.org stubs + .Lnumber * STUB_SIZE
	.endr
	stubs_end
finish stubs

begin resolve_and_call
	resolve
finish resolve_and_call

begin dlsym
	choose 0
finish dlsym

begin dlsym_before_overlay
	choose 1
finish dlsym_before_overlay

	.section .note.GNU-stack, "", %progbits
