# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# Downloads and unpacks Debian packages of any suite and architecture, without root.
# Nothing is installed: a kernel package would rewrite /boot.

# shellcheck disable=SC2034
OLDEST=bullseye
STABLE=bookworm
NEWEST=trixie

# mirror LABEL: where this machine's apt gets that archive from.
mirror() {
	# shellcheck disable=SC2016
	apt-get indextargets --no-release-info --format '$(RELEASE) $(REPO_URI)' |
		awk -v want="^($STABLE|$NEWEST|stable|oldstable)$1\$" '$1 ~ want && !seen++ { print $2 }'
}

apt_sources() {
	local suite=$1 main security
	local key='[signed-by=/usr/share/keyrings/debian-archive-keyring.gpg]'

	main=$(mirror '')
	security=$(mirror -security)
	# Debian moves a release to its archive some time after the last update.
	if [[ $suite == "$OLDEST" && ${KATRA_OLD_MIRROR-} ]]; then
		main=$KATRA_OLD_MIRROR security=
	fi
	[[ $main ]] || die "cannot download packages: apt has no Debian mirror; use Debian 12 or 13"
	echo "deb $key $main $suite main"
	if [[ $suite == "$NEWEST" ]]; then
		echo "deb $key $main $suite-backports main"
	elif [[ $security ]]; then
		echo "deb $key $security $suite-security main"
	fi
}

apt_update() {
	empty_dir "$APT_DIR"
	mkdir -p "$APT_DIR"/{lists/partial,archives/partial,none}
	: >"$APT_DIR/status"
	apt_sources "$1" >"$APT_DIR/sources.list"
	apt_do get update --error-on=any ||
		die "cannot fetch Debian's package lists; check the network"
}

# apt_use SUITE ARCH: selects the lists that apt_do works on. They are good for a day.
apt_use() {
	need apt-get dpkg-deb
	APT_ARCH=$(debian_arch "$2")
	APT_DIR=$CACHE/apt/$1-$APT_ARCH
	cached "$APT_DIR" "$(date +%F)" apt_update "$1"
}

apt_do() {
	local tool=apt-$1
	shift

	"$tool" -qq -o Dir::State::Lists="$APT_DIR/lists" -o Dir::State::Status="$APT_DIR/status" \
		-o Dir::Cache="$APT_DIR" -o Dir::Cache::pkgcache=pkgcache.bin \
		-o Dir::Etc::SourceList="$APT_DIR/sources.list" -o Dir::Etc::SourceParts="$APT_DIR/none" \
		-o Dir::Etc::Preferences="$APT_DIR/status" -o Dir::Etc::PreferencesParts="$APT_DIR/none" \
		-o APT::Architecture="$APT_ARCH" -o APT::Architectures="$APT_ARCH" \
		-o APT::Sandbox::User="$(id -un)" -o Acquire::Languages=none -o Acquire::Retries=3 \
		-o Debug::NoLocking=1 ${APT_TARGET:+-t "$APT_TARGET"} "$@"
}

# The named packages and the linux-* packages that they depend on, first alternatives only.
linux_closure() {
	local found=$* before=

	while [[ $found != "$before" ]]; do
		before=$found
		# shellcheck disable=SC2086
		found=$(apt_do cache show --no-all-versions $found |
			sed -n 's/^\(Package\|Depends\): //p' | tr , '\n' |
			awk '$1 ~ /^linux-/ { sub(/:.*/, "", $1); print $1 }' | sort -u)
	done
	[[ $found ]] || die "cannot find $*: Debian's lists have no such package"
	echo "$found"
}

unpack_debs() {
	find "$2" -name '*.deb' -print0 | xargs -0 -P "$(nproc)" -I{} dpkg-deb -x {} "$1"
	rm -rf "$2"
}

# download DIR PACKAGE...
download() {
	empty_dir "$1"
	(cd "$1" && apt_do get download "${@:2}") || die "cannot download ${*:2}; check the network"
}

# unpack DIR PACKAGE...
unpack() {
	download "$1/.debs" "${@:2}"
	unpack_debs "$1" "$1/.debs"
}

# unpack_with_depends DIR PACKAGE...
unpack_with_depends() {
	local dir=$1
	shift

	empty_dir "$dir/.debs/partial"
	apt_do get -y -o Dir::Cache::Archives="$dir/.debs" install --download-only \
		--no-install-recommends "$@" || die "cannot download $*; check the network"
	unpack_debs "$dir" "$dir/.debs"
}

# Wine's package borrows mingw's zlib, and its script marks the copy as one of Wine's own libraries.
mark_as_builtin() {
	printf 'Wine builtin DLL' | dd of="$1" bs=32 seek=2 conv=notrunc,sync status=none
}

# unpack_source DIR PACKAGE [TAR-PATTERN...]: the kernel tree of a linux-source package.
unpack_source() {
	local dir=$1 package=$2
	shift 2

	unpack "$dir/.package" "$package"
	xz -T0 -dc "$dir"/.package/usr/src/linux-source-*.tar.xz |
		tar -x -C "$dir" --strip-components=1 --wildcards "$@"
	rm -rf "$dir/.package"
}
