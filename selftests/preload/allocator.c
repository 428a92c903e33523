// SPDX-License-Identifier: MIT
/* Has an allocator of its own, which maps its heap before any constructor and cannot be re-entered.
 */
#include <stdbool.h>
#include <stddef.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define EXPORT __attribute__((visibility("default")))
#define HEAP_SIZE (16 << 20)

EXPORT void *own_malloc(size_t size) __asm__("malloc");
EXPORT void *own_realloc(void *block, size_t size) __asm__("realloc");
EXPORT void own_free(void *block) __asm__("free");

void *own_malloc(size_t size)
{
	static volatile bool busy;
	static char *next;

	if (busy)
		_exit(1);
	busy = true;
	next = next ?: mmap(NULL, HEAP_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANON, -1, 0);
	busy = false;
	size = (size + 15) / 16 * 16;
	next += size;
	return next - size;
}

void *own_realloc(void *block, size_t size)
{
	return block ? memmove(own_malloc(size), block, size) : own_malloc(size);
}

void own_free(void *block)
{
}

static void start_early(void)
{
	own_malloc(1);
}

__attribute__((section(".preinit_array"), used)) static void (*const early)(void) = start_early;

int main(void)
{
	return 0;
}
