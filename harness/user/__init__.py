# SPDX-License-Identifier: GPL-2.0
"""Holding the kernel's user stacks against the truth.

In the guest, Debian's perf records Debian's programs, and guest/compare.c
reads its samples from a pipe. On x86-64 and arm64 the truth is what libdw
makes of the sample's own registers and stack. On MIPS it is the stack of
calls that plugin/shadow.c keeps in the emulator.
"""
