/* SPDX-License-Identifier: MIT */
/* How a place in the code is written, for people and for the result. */
#ifndef KATRA_ANALYSIS_CODE_NAMES_H
#define KATRA_ANALYSIS_CODE_NAMES_H

#include "analysis/blame/sentence.h"
#include "analysis/code/growth.h"

/*
 * The function, or else "game.exe+0x1a2b". With @anywhere, a function without a name is just its
 * file. The caller frees it.
 */
char *name_of_code(const struct ktr_stack *stack, size_t index, bool anywhere);

/* "decompress (chunk.c:88)", or "code in UnityPlayer.so (+0x1a2b)". */
void say_code(struct sentence *sentence, const struct ktr_stack *stack, size_t index);

/* ", called from Pak::Load", if the stack has such a caller of the frame at @index. */
void say_caller(struct sentence *sentence, const struct ktr_stack *stack, size_t index);

/* Copies the suspect's stack into the result. */
void keep_stack(const struct suspect *suspect, struct code *code);

#endif
