# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2153
# Puts the rig's root in place. Only the system's folders change, so every other path still holds.

# enter ROOT COMMAND...: replaces this shell with COMMAND, which gets an empty home in /run/rig.
enter() {
	local root=$1 path
	local bwrap=(bwrap --die-with-parent --dev-bind / / --tmpfs /run --dir /run/rig
		--perms 0700 --dir "/run/user/$UID")
	shift

	for path in "$ROOT" "$root"; do
		[[ ! $path =~ ^/(usr|etc|run)/ ]] ||
			die "cannot enter the rig: it would hide $path; move that out of ${BASH_REMATCH[0]}"
	done
	for path in /usr /etc; do
		bwrap+=(--ro-bind "$root$path" "$path")
	done
	for path in /etc/passwd /etc/group; do
		bwrap+=(--ro-bind "$path" "$path")
	done
	if [[ ${KATRA_GUEST-} == 1 ]]; then
		# The module shows the whole machine, so a guest keeps the real process ids.
		bwrap+=(--ro-bind /lib/modules /usr/lib/modules --bind /run/vm /run/vm)
	else
		# The end of the namespace kills what is left in it.
		bwrap+=(--unshare-pid --proc /proc)
	fi
	# Left to bwrap, this would be a folder that the machine's own X servers refuse.
	mkdir -m 1777 /tmp/.X11-unix 2>/dev/null || true
	bwrap+=(--perms 1777 --tmpfs /tmp/.X11-unix --chdir "$(pwd -P)")

	unset "${!XDG_@}" "${!LC_@}" DISPLAY WAYLAND_DISPLAY XAUTHORITY
	export HOME=/run/rig XDG_RUNTIME_DIR=/run/user/$UID USER=player LANG=C.UTF-8
	export WINEPREFIX=/run/rig/wine WINEDEBUG=${WINEDEBUG:--all}
	export KATRA_BUILD=$BUILD KATRA_RIG=$root
	exec "${bwrap[@]}" --setenv PATH \
		"$BUILD/bin:$ROOT/selftests/games/bin:/usr/bin:/usr/sbin:/usr/games" -- "$@"
}
