# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2154
# Packs a guest's initramfs: a cached part with BusyBox and drivers, and a part for this run.

BOOT_MODULES=(virtio_pci virtio_blk virtio_console overlay)

pack() {
	(cd "$1" && find . | cpio --quiet -o -H newc -R 0:0)
}

fetch_busybox() {
	apt_use "$STABLE" "$arch"
	unpack "$1" busybox-static
}

pack_drivers() {
	local out=$1 tree=$1/tree busybox=$CACHE/busybox/$arch module copy n=10
	local wanted=("${BOOT_MODULES[@]}" virtiofs)

	[[ $transport == virtiofs ]] || wanted=("${BOOT_MODULES[@]}" 9pnet_virtio 9p)
	cached "$busybox" 1 fetch_busybox "$busybox"
	empty_dir "$tree"
	mkdir "$tree"/{bin,dev,modules}
	cp "$busybox/bin/busybox" "$tree/bin"
	# BusyBox starts its applets through /proc/self/exe, before /proc is there.
	mkdir -p "$tree/proc/self"
	ln -s /bin/busybox "$tree/proc/self/exe"
	for module in $(modprobe -C /dev/null -d "$kernel_dir" -S "$release" -a --show-depends \
		"${wanted[@]}" | awk '$1 == "insmod" && !seen[$2]++ { print $2 }'); do
		copy=$tree/modules/$((n++)).ko
		xz -dcf "$module" >"$copy"
		# Checking BTF and a signature takes an emulated kernel a second.
		"$(gnu_arch "$arch")-linux-gnu-objcopy" -R .BTF "$copy"
	done
	pack "$tree" >"$out/cpio"
	rm -r "$tree"
}

quote() {
	printf "'%s'" "${1//\'/\'\\\'\'}"
}

write_settings() {
	# shellcheck disable=SC2034
	local name word workdir=${share:-$(pwd -P)} modules=$kernel_dir/lib/modules/$release

	for name in ROOT CACHE workdir share transport foreign release modules qemu_module; do
		echo "$name=$(quote "${!name}")"
	done
	for name in HOME XDG_CACHE_HOME "${!KATRA_@}"; do
		echo "export $name=$(quote "${!name}")"
	done
	echo "export LANG=C.UTF-8 USER=root PATH=$(quote "$BUILD/bin"):/usr/sbin:/usr/bin:/sbin:/bin"
	echo "export PYTHONPATH=$(quote "$ROOT/selftests/lib") PYTHONDONTWRITEBYTECODE=1"
	printf 'set --'
	for word; do
		printf ' %s' "$(quote "$word")"
	done
	echo
}

# make_initramfs COMMAND...
make_initramfs() {
	local drivers=$kernel_dir/initramfs-$transport

	cached "$drivers" "$(cksum <"$kernel_dir/.done") 1" pack_drivers "$drivers"
	mkdir -p "$tmp/tree/vm"
	chmod 755 "$tmp/tree" "$tmp/tree/vm"
	install -m 755 "$VM/init" "$tmp/tree"
	cp "$VM/supervise" "$tmp/tree/vm"
	write_settings "$@" >"$tmp/tree/vm/settings"
	pack "$tmp/tree" | cat "$drivers/cpio" - >"$tmp/initramfs"
}
