# SPDX-License-Identifier: GPL-2.0

# Tracers and these tools take stack traces from their own hooks. KASAN does
# too, but it stays on: only the read of a stack word is exempt.
ccflags-remove-y := $(CC_FLAGS_FTRACE)
KCOV_INSTRUMENT := n
KCSAN_SANITIZE := n

obj-$(CONFIG_STACK_UNWIND) += unwind.o

# Each layer uses only those before it. dwarf/ and compile/ are not among them:
# they run in the build, as part of tools/unwind/cficheck.
unwind-y := table/lookup.o
unwind-y += $(addprefix text/,jit_index.o text.o jit.o)
unwind-$(CONFIG_MODULES) += text/module.o
unwind-y += $(addprefix walk/,expr.o hooks.o step.o fast.o)
unwind-y += report.o frame.o stacktrace.o boot.o
unwind-$(CONFIG_DEBUG_FS) += parse.o debugfs.o

obj-y += tests/
