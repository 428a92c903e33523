// SPDX-License-Identifier: MIT
/* The vDSO has no file, but is the same in every process of one word size. */
#include <elf.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <unistd.h>

#include "code/module.h"

static bool write_theirs(int fd, uint32_t pid, const struct code_mapping *mapping)
{
	struct iovec local = { xcalloc(1, mapping->size + EI_NIDENT), mapping->size };
	struct iovec remote = { (void *)(uintptr_t)mapping->start, mapping->size };
	ssize_t size = process_vm_readv(pid, &local, 1, &remote, 1, 0);
	bool written = size > 0 && !memcmp(local.iov_base, ELFMAG, SELFMAG) &&
		       write(fd, local.iov_base, size) == size;

	free(local.iov_base);
	return written;
}

/* Ours needs no permission, and is still there when the process has gone. */
static bool write_ours(int fd, size_t size)
{
	const Elf64_Ehdr *header = (const void *)getauxval(AT_SYSINFO_EHDR);

	if (!header)
		return false;
	size = MIN(size, header->e_shoff + (size_t)header->e_shnum * header->e_shentsize);
	return write(fd, header, size) > 0;
}

int vdso_copy(uint32_t pid, const struct code_mapping *mapping)
{
	int fd = mapping->size <= MAX_VDSO_SIZE ? memfd_create("vdso", MFD_CLOEXEC) : -1;

	if (fd < 0)
		return -1;
	if (vdso_is_32_bit(mapping) ? write_theirs(fd, pid, mapping) :
				      write_ours(fd, mapping->size))
		return fd;
	close(fd);
	return -1;
}
