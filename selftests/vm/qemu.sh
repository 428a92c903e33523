# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2154
# Puts together QEMU's command line in the array qemu, and the kernel's in cmdline.

VIRTIOFSD=/usr/lib/qemu/virtiofsd

# /dev/kvm can exist and still hang or crawl, as it does inside some virtual machines.
# KVM that works takes a kernel as far as its missing root in well under the limit.
probe_kvm() {
	local result=tcg

	if (
		ulimit -t 3
		timeout -s KILL 10 "${qemu[@]}" -accel kvm -cpu host -m 512 -serial "file:$1/console" \
			-append "$cmdline" || exit
	) >/dev/null 2>&1 && grep -q 'Unable to mount root' "$1/console"; then
		result=kvm
	fi
	echo $result >"$1/result"
}

accelerator() {
	if [[ $icount || $foreign || ! -w /dev/kvm ]]; then
		echo tcg
	elif [[ ${KATRA_ACCEL-} ]]; then
		echo "$KATRA_ACCEL"
	else
		cached "$CACHE/kvm" "$(</proc/sys/kernel/random/boot_id)" probe_kvm "$CACHE/kvm"
		cat "$CACHE/kvm/result"
	fi
}

add_machine() {
	local cpu

	qemu=("qemu-system-$(gnu_arch "$arch")" -nodefaults -no-user-config -display none -nic none
		-no-reboot -kernel "$kernel_dir/image")
	need "${qemu[0]}"
	cmdline='panic=-1 oops=panic loglevel=5 mitigations=off nokaslr cryptomgr.notests audit=0'
	cmdline+=' softlockup_panic=1'
	if [[ $arch == x86_64 ]]; then
		qemu+=(-machine "q35,sata=off,smbus=off")
		cpu=Nehalem,+rdtscp
		cmdline+=' console=ttyS0 no_timer_check reboot=triple'
		# QEMU may mistranslate kernel code that another CPU is patching, and a boot patches a lot.
		# So supervise starts the other CPUs, once it has loaded the cure in kmod/tests/qemu.c.
		cmdline+=' maxcpus=1'
	else
		qemu+=(-machine "virt,gic-version=max")
		cpu=cortex-a72
		cmdline+=' console=ttyAMA0'
	fi

	if [[ $(accelerator) == kvm ]]; then
		qemu+=(-accel kvm -cpu host)
	elif [[ $icount ]]; then
		qemu+=(-accel tcg -cpu "$cpu" -icount "shift=0,sleep=off")
	else
		qemu+=(-accel "tcg,thread=multi" -cpu "$cpu")
	fi
	# Slab debugging turns off the per-CPU sheaves, whose stale pointers hide leaks from kmemleak.
	[[ $kernel != debug ]] || cmdline+=' kunit.enable=1 kunit.autorun=1 slab_debug=F'
	if [[ $clock ]]; then
		cmdline+=" clocksource=$clock tsc=unstable"
	elif [[ $arch == x86_64 ]]; then
		cmdline+=' tsc=reliable'
	fi
	qemu+=(-smp "$cpus" -m "$memory" -numa "node,memdev=ram"
		-object "memory-backend-memfd,id=ram,size=${memory}M,share=on")
}

# add_share TAG DIR VIRTIOFS-CACHE 9P-OPTIONS
add_share() {
	local tag=$1 dir=$2 daemon flags=()

	if [[ $transport == 9p ]]; then
		qemu+=(-fsdev "local,id=$tag,path=${dir//,/,,},security_model=none,multidevs=remap$4"
			-device "virtio-9p-pci,fsdev=$tag,mount_tag=$tag")
		return
	fi
	# The daemon's option parser splits at commas, so it gets the folder by another name.
	ln -s "$dir" "$tmp/$tag"
	# Debian 13's daemon would make mounts of the host's mounts, which an overlay cannot cross.
	[[ $("$VIRTIOFSD" --help 2>&1) != *--no-announce-submounts* ]] || flags=(--no-announce-submounts)
	"$VIRTIOFSD" --socket-path="$tmp/$tag.sock" --thread-pool-size=0 "${flags[@]}" \
		-o "source=$tmp/$tag/.,sandbox=chroot,cache=$3" >"$tmp/$tag.log" 2>&1 &
	daemon=$!
	until [[ -S $tmp/$tag.sock ]]; do
		kill -0 $daemon 2>/dev/null ||
			die "cannot share $dir: $(<"$tmp/$tag.log"); try KATRA_TRANSPORT=9p"
		sleep 0.01
	done
	qemu+=(-chardev "socket,id=$tag,path=$tmp/$tag.sock"
		-device "vhost-user-fs-pci,chardev=$tag,tag=$tag")
}

add_devices() {
	local port

	truncate -s 4G "$tmp/disk"
	qemu+=(-serial "file:$tmp/console" -device "virtio-serial-pci,max_ports=4"
		-drive "if=none,id=disk,file=$tmp/disk,format=raw,cache=unsafe"
		-device "virtio-blk-pci,drive=disk")
	for port in stdout stderr status; do
		: >"$tmp/$port"
		qemu+=(-chardev "file,id=$port,path=$tmp/$port,append=on"
			-device "virtserialport,chardev=$port,name=$port")
	done
	add_share root / always ,readonly=on
	[[ -z $share ]] || add_share share "$share" auto ''
}

# virtiofs is faster, but its daemon needs root, and a thread that -icount does not count.
pick_transport() {
	if [[ ${KATRA_TRANSPORT-} ]]; then
		echo "$KATRA_TRANSPORT"
	elif ((EUID == 0)) && [[ -x $VIRTIOFSD && -z $icount ]]; then
		echo virtiofs
	else
		echo 9p
	fi
}
