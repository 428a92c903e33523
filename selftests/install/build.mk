# SPDX-License-Identifier: MIT

$(B)/selftests/install/other_module.so: $(call objects,native,selftests/install/other_module.c)
	$(call link,native,-shared)

SELFTESTS += $(B)/selftests/install/other_module.so
