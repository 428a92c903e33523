# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2034
# Paths and small functions that the scripts in this folder share.

set -euo pipefail
shopt -s inherit_errexit

VM=$(dirname "$(realpath "${BASH_SOURCE[0]}")")
ROOT=$(realpath "$VM/../..")
BUILD=$ROOT/build
CACHE=$(realpath -m "${XDG_CACHE_HOME:-$HOME/.cache}/katra")
PATH=$PATH:/usr/sbin:/sbin
DEFAULT_KERNEL=6.12

say() {
	echo "katra: $*" >&2
}

die() {
	say "$@"
	exit 1
}

# Prints the comment that follows the script's licence line.
usage() {
	sed -n '3,/^$/s/^# \?//p' "$0"
}

bad_usage() {
	say "$@"
	usage >&2
	exit 2
}

need() {
	local tool

	for tool; do
		command -v "$tool" >/dev/null || die "cannot find $tool: it is not installed; run make deps"
	done
}

as_root() {
	if ((EUID == 0)); then
		"$@"
	elif command -v sudo >/dev/null; then
		sudo "$@"
	else
		die "cannot install packages: not root, and no sudo; run $0 as root"
	fi
}

# The name that the kernel's Makefile uses, from any common spelling.
arch_name() {
	case $1 in
	x86_64 | amd64) echo x86_64 ;;
	arm64 | aarch64) echo arm64 ;;
	*) bad_usage "unknown architecture '$1': use x86_64 or arm64" ;;
	esac
}

debian_arch() {
	echo "${1/x86_64/amd64}"
}

gnu_arch() {
	echo "${1/arm64/aarch64}"
}

check_kernel_name() {
	case $1 in
	6.1 | 6.12 | latest | debug) ;;
	*) bad_usage "unknown kernel '$1': use 6.1, 6.12, latest or debug" ;;
	esac
}

# cached DIR VERSION COMMAND...: runs COMMAND unless DIR was completed at VERSION.
# The mark is written last and under the lock, so an interrupted fill is done again.
cached() {
	local entry=$1 version=$2
	shift 2

	[[ -f $entry/.done && $(<"$entry/.done") == "$version" ]] && return
	mkdir -p "$entry"
	(
		flock -n 9 || { say "waiting for another run to fill $entry" && flock 9; }
		[[ -f $entry/.done && $(<"$entry/.done") == "$version" ]] && exit
		rm -f "$entry/.done"
		"$@" >&2
		echo "$version" >"$entry/.done"
	) 9>"$entry.lock"
}

empty_dir() {
	rm -rf "$1"
	mkdir -p "$1"
}

HOST_ARCH=$(arch_name "$(uname -m)")
