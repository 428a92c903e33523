# SPDX-License-Identifier: GPL-2.0

obj-m += katra.o

katra-y := $(addprefix kmod/, main.o device.o mmap.o client.o session.o members.o owner.o \
	quota.o targets.o ring.o bell.o event.o probes.o inflight.o netlink.o paths.o late.o)
katra-y += $(addprefix kmod/sources/, task.o sched.o fault.o block.o waits.o syscall.o io_uring.o \
	dirty.o)
katra-y += $(addprefix kmod/gpu/, source.o jobs.o amdgpu.o xe.o vblank.o)
katra-y += $(addprefix kmod/stacks/, source.o sampler.o copy.o mappings.o $(if $(CONFIG_X86_64),wine.o))

# Only selftests/vm/module asks for these: some distributions' kernels have KUnit too.
ifdef KATRA_TESTS
obj-m += katra_mock.o $(if $(CONFIG_KUNIT),katra_kunit.o) $(if $(CONFIG_X86_64),katra_qemu.o)
katra_mock-y := kmod/tests/mock.o
obj-m += katra_gpu.o
katra_gpu-y := kmod/tests/gpu.o
katra_qemu-y := kmod/tests/qemu.o
katra_kunit-y := $(addprefix kmod/tests/, lanes.o table.o rules.o schedule.o)
endif

katra-release := $(shell sed -n 's/^PACKAGE_VERSION="\(.*\)"/\1/p' $(src)/dkms.conf)
ccflags-y += -I$(src)/kmod -I$(obj)/kmod -I$(src)/include/uapi -DKATRA_RELEASE=\"$(katra-release)\"

# Stable kernels carry backports, so a version number says little. Each block of kmod/features.c
# is compiled by itself, and features.h defines KATRA_HAVE_<name> for those that compile.
features := $(shell sed -n 's/^.ifdef TEST_//p' $(src)/kmod/features.c)
feature-files := $(addprefix $(obj)/kmod/.have-,$(features))

# Likewise KATRA_HAVE_EXPORT_<name>, for what a kernel may declare without exporting it.
exports := stack_trace_save_tsk unwind_next_frame

# A mere warning from the kernel's headers must not pass for a missing feature.
try-feature = $(CC) $(NOSTDINC_FLAGS) $(LINUXINCLUDE) $(KBUILD_CPPFLAGS) $(KBUILD_CFLAGS) \
	-include $(srctree)/include/linux/compiler_types.h -DMODULE -DKBUILD_MODNAME='"katra"' \
	-DKBUILD_BASENAME='"features"' -Wno-error -Werror=incompatible-pointer-types \
	-Werror=implicit-function-declaration -DTEST_$* -fsyntax-only $<

$(feature-files): $(obj)/kmod/.have-%: $(src)/kmod/features.c $(src)/Kbuild \
		$(objtree)/include/generated/utsrelease.h
	$(Q)mkdir -p $(@D)
	$(Q)if $(try-feature) 2>$@.log; then echo '#define KATRA_HAVE_$*'; fi >$@

$(obj)/kmod/features.h: $(feature-files) $(src)/Kbuild
	$(Q){ cat $(feature-files); cut -f2 $(objtree)/Module.symvers | grep -Fx $(addprefix -e ,$(exports)) | \
		tr a-z A-Z | sed 's/^/#define KATRA_HAVE_EXPORT_/'; } >$@

$(addprefix $(obj)/,$(katra-y) $(katra_kunit-y) $(katra_gpu-y)): $(obj)/kmod/features.h

clean-files += kmod/features.h kmod/.have-*
