// SPDX-License-Identifier: MIT
/* The numbers are the Khronos registry's. With them here, katra builds without OpenGL's headers. */
#include "pixels.h"

static unsigned int components(uint32_t format)
{
	switch (format) {
	case 0x1901 ... 0x1906: /* STENCIL_INDEX, DEPTH_COMPONENT, RED, GREEN, BLUE, ALPHA */
	case 0x1909: /* LUMINANCE */
	case 0x8d94: /* RED_INTEGER */
		return 1;
	case 0x190a: /* LUMINANCE_ALPHA */
	case 0x8227 ... 0x8228: /* RG, RG_INTEGER */
		return 2;
	case 0x1907: /* RGB */
	case 0x80e0: /* BGR */
	case 0x8d98: /* RGB_INTEGER */
		return 3;
	case 0x1908: /* RGBA */
	case 0x80e1: /* BGRA */
	case 0x8d99: /* RGBA_INTEGER */
		return 4;
	default:
		return 0;
	}
}

unsigned int pixel_size(uint32_t format, uint32_t type)
{
	switch (type) {
	case 0x1400 ... 0x1401: /* BYTE, UNSIGNED_BYTE */
		return components(format);
	case 0x1402 ... 0x1403: /* SHORT, UNSIGNED_SHORT */
	case 0x140b: /* HALF_FLOAT */
	case 0x8d61: /* HALF_FLOAT_OES */
		return 2 * components(format);
	case 0x1404 ... 0x1406: /* INT, UNSIGNED_INT, FLOAT */
		return 4 * components(format);
	case 0x8033 ... 0x8034: /* UNSIGNED_SHORT_4_4_4_4, _5_5_5_1 */
	case 0x8363 ... 0x8366: /* UNSIGNED_SHORT_5_6_5, and the three reversed */
		return 2;
	case 0x8035 ... 0x8036: /* UNSIGNED_INT_8_8_8_8, _10_10_10_2 */
	case 0x8367 ... 0x8368: /* the two reversed */
	case 0x84fa: /* UNSIGNED_INT_24_8 */
	case 0x8c3b: /* UNSIGNED_INT_10F_11F_11F_REV */
	case 0x8c3e: /* UNSIGNED_INT_5_9_9_9_REV */
		return 4;
	default:
		return 0;
	}
}
