# SPDX-License-Identifier: MIT
# Puts katra into every Flatpak of one runtime branch, as /usr/lib/extensions/vulkan/katra.
# The SDK lacks libraries that katra needs, so this installs what make dist has compiled.

id: org.freedesktop.Platform.VulkanLayer.katra
branch: '25.08'
runtime: org.freedesktop.Platform
runtime-version: '25.08'
sdk: org.freedesktop.Sdk
build-extension: true
appstream-compose: false
separate-locales: false
build-options:
  prefix: /usr/lib/extensions/vulkan/katra
  no-debuginfo: true
# A Flatpak cannot install a module, nor the system's files that go with one.
cleanup: [/src, /libexec, /lib/udev, /lib/modules-load.d, /lib/sysusers.d, /share/katra/installed]
modules:
  - name: katra
    buildsystem: simple
    build-commands:
      - make install PREBUILT=portable DESTDIR="$FLATPAK_DEST" PREFIX=/
    sources:
      - type: dir
        path: ../../..
        skip: [.git, .flatpak-builder, build]
      - type: dir
        path: ../../../build/portable
        dest: portable
