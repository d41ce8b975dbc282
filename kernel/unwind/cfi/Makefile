# SPDX-License-Identifier: GPL-2.0

# Tracers and these tools take stack traces from their own hooks. KASAN does
# too, but it stays on: only the read of a stack word is exempt.
ccflags-remove-y := $(CC_FLAGS_FTRACE)
KCOV_INSTRUMENT := n
KCSAN_SANITIZE := n

obj-$(CONFIG_STACK_UNWIND) += unwind.o

# Each layer uses only those before it. dwarf/ and compile/ are not among them:
# for the kernel's own tables they run in the build, in tools/unwind/cficheck.
unwind-y := table/lookup.o
unwind-y += $(addprefix text/,jit_index.o text.o jit.o)
unwind-$(CONFIG_MODULES) += text/module.o
unwind-y += $(addprefix walk/,expr.o hooks.o step.o fast.o)
unwind-y += report.o frame.o stacktrace.o boot.o
unwind-$(CONFIG_DEBUG_FS) += parse.o debugfs.o

# For user stacks they run in the kernel too, below elf/ and user/.
obj-$(CONFIG_STACK_UNWIND_USER) += ustack.o

ustack-y := dwarf/eh_frame.o dwarf/rows.o
ustack-y += $(addprefix compile/,set.o collect.o steps.o map.o pack.o write.o)
ustack-y += $(addprefix elf/,headers.o cfi.o lower.o table.o)
ustack-$(CONFIG_X86_64) += elf/x86.o
ustack-$(CONFIG_ARM64) += elf/writer.o elf/arm64.o
ustack-$(CONFIG_MIPS) += $(addprefix elf/,writer.o mips_insn.o mips_flow.o mips_rows.o mips.o)
ustack-y += $(addprefix user/,owner.o file.o build.o map.o refresh.o watch.o read.o)
ustack-$(CONFIG_UPROBES) += user/probes.o
ustack-y += $(addprefix user/,step.o trace.o show.o)

obj-y += tests/
