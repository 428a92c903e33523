# SPDX-License-Identifier: MIT

include selftests/vulkan/gfx.mk

CFLAGS_selftests/vulkan := -idirafter /usr/include
