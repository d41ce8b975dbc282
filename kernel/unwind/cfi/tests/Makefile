# SPDX-License-Identifier: GPL-2.0

# The tests need tail calls, which CONFIG_FRAME_POINTER turns off.
ccflags-y := -foptimize-sibling-calls

obj-$(CONFIG_STACK_UNWIND_KUNIT_TEST) += unwind_test.o
unwind_test-y := chain.o steps.o all_tasks.o dump.o sweep.o
unwind_test-y += chain_test.o damage_test.o init_text_test.o random_test.o system_test.o
unwind_test-y += jit_test.o table_test.o

obj-$(CONFIG_STACK_UNWIND_LIES_KUNIT_TEST) += lies_test.o

obj-$(CONFIG_STACKTRACE_SAMPLER) += sampler.o
obj-$(CONFIG_STACKTRACE_BENCHMARK) += stacktrace_benchmark.o
