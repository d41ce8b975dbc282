# SPDX-License-Identifier: GPL-2.0
# The commands of this repository. This is not the kernel's Makefile.

# The harness reads these from its environment, so no shell parses them.
override CMD := $(value CMD)
export TARGET LINUX OUT CACHE ONLY CMD OFF_CPU SIGNOFF ALONE
export PYTHONDONTWRITEBYTECODE := 1

.PHONY: help run shell test test-all prove bench bench-scale bench-build profile tools series dist apply tree save

help:
	@echo 'make run              build a kernel, boot it and show its traces'
	@echo 'make shell            boot it into bash, with perf and trace-cmd'
	@echo 'make test             lint, host tests, KUnit and guest tests'
	@echo 'make test-all         the slow checks, which need other kernels'
	@echo 'make prove            prove with CBMC that walks are safe and end'
	@echo 'make bench            measure this unwinder beside the stock one'
	@echo 'make bench-scale      measure it on a small kernel and on defconfig'
	@echo 'make bench-build      time a clean build with the option and without'
	@echo 'make profile          draw a flame graph of a command in the guest'
	@echo 'make tools OUT=dir    build stackfold, which needs no kernel'
	@echo 'make series OUT=dir   export the patches, for git am'
	@echo 'make dist             make a release archive, here or in OUT'
	@echo 'make apply LINUX=dir  apply the patches to your tree, all or nothing'
	@echo 'make tree             make a git tree with one commit a patch, to edit'
	@echo 'make save             write the commits of that tree back here'
	@echo
	@echo 'TARGET=x86_64         or arm64, mips, mipsel, mips64, mips64el, mips64r6el'
	@echo 'LINUX=path            a 6.12.y or 7.3.y tree or tarball, not linux-source-6.12'
	@echo 'LINUX=mainline        fetch the newest kernel in trixie-backports, and use that'
	@echo 'CACHE=dir             where trees and builds live (~/.cache/stack-unwind)'
	@echo 'CMD=command           what make profile runs, in bash; it writes into OUT'
	@echo 'OFF_CPU=1             make profile draws where the command waits'
	@echo 'ONLY=text             run only the tests with this in their name'
	@echo 'SIGNOFF=1             make series signs off with your git identity'
	@echo 'ALONE=1               make save keeps the changes from the other base'

run shell test test-all prove bench bench-scale bench-build profile tools series dist apply tree save:
	@sh harness/install.sh $@
	@python3 -m harness $@
