// SPDX-License-Identifier: MIT
/* A library with many relocations. The symbols alternate, as the loader remembers the last one. */
__asm__(".pushsection .data\n"
	".balign 8\n"
	".rept 40000\n"
	".quad getpid, getppid\n"
	".endr\n"
	".popsection");
