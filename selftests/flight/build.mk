# SPDX-License-Identifier: MIT

PUPPET_LDFLAGS := -pthread -Wl,-rpath,'$$ORIGIN/../../lib'

$(B)/selftests/flight/puppet: $(call objects,native,selftests/flight/puppet.c) $(B)/lib/libkatra.so
	$(call link,native,$(PUPPET_LDFLAGS))

SELFTESTS += $(B)/selftests/flight/puppet
$(eval $(call emitting_program,native,flight-busy,selftests/flight/busy.c))
