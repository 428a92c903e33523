/* SPDX-License-Identifier: MIT */
#ifndef KATRA_OPENGL_PIXELS_H
#define KATRA_OPENGL_PIXELS_H

#include <stdint.h>

/* The bytes of one pixel in the program's memory, or 0 for a format or type that is not known. */
unsigned int pixel_size(uint32_t format, uint32_t type);

#endif
