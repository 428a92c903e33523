// SPDX-License-Identifier: MIT
#include "game/wine/unix/wine.h"
#include "mute.h"
#include "sandbox.h"

static bool confined;

/* Proton's filter only catches the syscalls that Windows code makes. */
void sandbox_expect(void)
{
	if (in_wine())
		return;
	store_release(&confined, true);
	katra_go_mute();
}

bool sandboxed(void)
{
	return load_acquire(&confined);
}
