# SPDX-License-Identifier: MIT
# For Fedora and openSUSE. It packages the checkout in which rpmbuild runs:
#     make build-deps && rpmbuild -bb --build-in-place tools/packaging/rpm/katra.spec

# The preload's hooks are named and versioned in assembly, which link-time optimisation cannot see.
%global _lto_cflags %{nil}
# The 32-bit shims are of use only to a 32-bit game, which brings the need for its own libraries.
%global __requires_exclude_from ^%{_prefix}/lib32/
%global __provides_exclude_from ^%{_prefix}/(lib32|lib/katra)/
# The sources are not under the build folder.
%undefine _debugsource_packages
%global katra_make B=build/rpm WERROR= KDIR=/nonexistent

Name:           katra
Version:        %(sed -n 's/^PACKAGE_VERSION="\(.*\)"/\1/p' dkms.conf)
Release:        1%{?dist}
Summary:        Profiler that tells why a game's frame was late
License:        MIT AND LGPL-2.1-or-later
ExclusiveArch:  x86_64 aarch64
BuildRequires:  gcc make binutils-devel scdoc vulkan-headers /usr/bin/protoc-c
BuildRequires:  pkgconfig(libdebuginfod) pkgconfig(libdw) pkgconfig(libelf) pkgconfig(liblzma)
BuildRequires:  pkgconfig(libmnl) pkgconfig(libprotobuf-c) pkgconfig(libzstd) pkgconfig(yajl)
BuildRequires:  pkgconfig(libdeflate) pkgconfig(zlib)
%ifarch x86_64
%if 0%{?suse_version}
BuildRequires:  gcc-32bit glibc-devel-32bit mingw32-cross-gcc mingw64-cross-gcc
%else
BuildRequires:  glibc-devel(x86-32) libgcc(x86-32) mingw32-gcc mingw64-gcc
%endif
%endif
Recommends:     katra-dkms
Suggests:       llvm

%description
The katra command, the Vulkan layer and the preload that it puts into a game,
and libkatra for instrumenting an engine.

%package dkms
Summary:        Kernel module of the katra frame profiler
License:        GPL-2.0-only
BuildArch:      noarch
Requires:       dkms kmod
Requires(posttrans): dkms kmod /usr/sbin/groupadd

%description dkms
Records scheduling, page faults and disk requests for a profiled game. DKMS
builds it for each kernel, and it is loaded at boot.

# The distribution's own flags name one architecture, and the shims are built for two.
%build
%make_build %{katra_make} CFLAGS="-O2 -g -fstack-protector-strong" LDFLAGS="-Wl,-z,relro,--build-id"

%install
make install %{katra_make} DESTDIR=%{buildroot} PREFIX=%{_prefix}
cd %{buildroot}%{_prefix}
rm libexec/katra/uninstall libexec/katra/install-module share/katra/installed

%post -p /sbin/ldconfig
%postun -p /sbin/ldconfig

# An upgrade runs the old package's preun between the new one's post and its posttrans.
%preun dkms
%{_prefix}/libexec/katra/setup-module remove %{version} || :

%posttrans dkms
%{_prefix}/libexec/katra/setup-module add %{version} || :

# The tools find their libraries in lib and lib32 beside bin, on every distribution.
%files
%{_bindir}/katra*
%{_includedir}/katra*
%{_prefix}/lib/katra
%{_prefix}/lib/libkatra.so*
%{_prefix}/lib/pkgconfig/katra.pc
%ifarch x86_64
%{_prefix}/lib32
%endif
%{_datadir}/katra
%{_datadir}/bash-completion/completions/katra*
%doc %{_datadir}/doc/katra
%{_mandir}/man[13]/*katra*

%files dkms
%{_prefix}/src/katra-%{version}
%{_prefix}/libexec/katra
%{_prefix}/lib/udev/rules.d/70-katra.rules
%{_prefix}/lib/modules-load.d/katra.conf
%{_prefix}/lib/sysusers.d/katra.conf
