#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Install the Debian packages that a make target needs. This is shell because
# Python may be one of them.
set -eu

goal=$1
missing=

# need PACKAGE PROOF: PROOF is a command or a file that the package provides.
need() {
	case "$missing " in
	*" $1 "*) return ;;
	esac
	case $2 in
	/*) [ -e "$2" ] ;;
	*) command -v "$2" >/dev/null ;;
	esac || missing="$missing $1"
}

need_source() {
	need xz-utils xz
	[ -n "${LINUX:-}" ] || need linux-source-6.12 /usr/src/linux-source-6.12.tar.xz
}

# need_cross TRIPLET DEBIAN_ARCH
need_cross() {
	need "gcc-$1" "$1-gcc"
	need "libc6-dev-$2-cross" "/usr/$1/lib/libc.a"
}

need_target() {
	case $1 in
	x86_64) need qemu-system-x86 qemu-system-x86_64 ;;
	arm64) need qemu-system-arm qemu-system-aarch64 ;;
	mips*) need qemu-system-mips qemu-system-mips ;;
	esac
	need_toolchain "$1"
}

need_toolchain() {
	case $1 in
	arm64) need_cross aarch64-linux-gnu arm64 ;;
	mips | mipsel) need_cross "$1-linux-gnu" "$1" ;;
	mips64 | mips64el) need_cross "$1-linux-gnuabi64" "$1" ;;
	mips64r6el) need_cross mipsisa64r6el-linux-gnuabi64 mips64r6el ;;
	esac
}

need_compiler() {
	need make make
	need gcc gcc
	need libc6-dev /usr/include/stdio.h
}

need_build() {
	need_compiler
	for tool in bc bison flex perl ccache; do
		need $tool $tool
	done
	need dwarves pahole
	need libelf-dev /usr/include/libelf.h
	need libssl-dev /usr/include/openssl/ssl.h
}

need python3 python3
need git git
case $goal in
apply | dist) ;;
tools)
	need_compiler
	;;
series | tree | save)
	need_source
	;;
run | shell | bench | bench-scale | bench-build | profile)
	need_source
	need_build
	[ "$goal" != bench ] || need valgrind valgrind
	need_target "${TARGET:-x86_64}"
	;;
prove)
	need_source
	need_build
	for target in ${TARGET:-arm64 mips mips64el}; do
		need_toolchain "$target"
	done
	;;
test | test-all)
	need_source
	need_build
	targets="x86_64 arm64 mips64"
	[ "$goal" = test ] || targets="$targets mips mipsel mips64el mips64r6el"
	for target in ${TARGET:-$targets}; do
		need_target "$target"
	done
	for tool in sparse shellcheck flake8 mypy gdb-multiarch file; do
		need $tool $tool
	done
	need python3-pytest pytest-3
	need llvm-19 llvm-mc-19
	need binutils-mips64-linux-gnuabi64 mips64-linux-gnuabi64-objdump
	need libzydis-dev /usr/include/Zydis/Zydis.h
	need libdw-dev /usr/include/elfutils/libdwfl.h
	if [ "$goal" = test-all ]; then
		need clang-19 clang-19
		need lld-19 ld.lld-19
		need python3-sphinx /usr/bin/sphinx-build
		need python3-yaml /usr/lib/python3/dist-packages/yaml
		need valgrind valgrind
		need patchutils recountdiff
		need gawk gawk
		need libxxhash-dev /usr/include/xxhash.h
		need libclang-rt-19-dev /usr/lib/llvm-19/lib/clang/19/lib/linux
		# A 64-bit MIPS kernel also runs o32 and n32 programs.
		need_cross mipsel-linux-gnu mipsel
		need_cross mips64el-linux-gnuabi64 mips64el
		need libc6-dev-mipsn32-mips64el-cross /usr/mips64el-linux-gnuabi64/lib32/libc.a
		need libn32gcc-12-dev-mips64el-cross \
			/usr/lib/gcc-cross/mips64el-linux-gnuabi64/12/n32/libgcc.a
	fi
	;;
esac
case $goal in
test | test-all | profile)
	need libdevel-nytprof-perl /usr/share/perl5/Devel/NYTProf/flamegraph.pl
	;;
esac

[ -n "$missing" ] || exit 0

sudo=
[ "$(id -u)" = 0 ] || sudo=sudo
for tool in apt-get $sudo; do
	if ! command -v "$tool" >/dev/null; then
		echo "error: make $goal needs these Debian packages, or their equivalents:$missing" >&2
		echo "There is no $tool here to install them with." >&2
		case $missing in
		*linux-source*) echo "LINUX=path names a kernel tree or tarball instead." >&2 ;;
		esac
		exit 1
	fi
done

echo "Installing with ${sudo:+sudo }apt-get:$missing"
$sudo apt-get update -q
# shellcheck disable=SC2086 # a list of package names
$sudo env DEBIAN_FRONTEND=noninteractive apt-get install -qy --no-install-recommends $missing
