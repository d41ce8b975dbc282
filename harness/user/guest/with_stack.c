// SPDX-License-Identifier: GPL-2.0
/*
 * Preloaded into perf, this has each sample of "perf record -g" carry the user's registers and
 * stack too. perf's own way to ask for those turns the kernel's user callchain off.
 */
#include <dlfcn.h>
#include <linux/perf_event.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/syscall.h>

#ifdef __x86_64__
#define REGS	0xff01ff	/* all but the flags and the segments */
#else
#define REGS	0x1ffffffff
#endif

#define STACK_SIZE	(48 << 10)

long syscall(long number, ...)
{
	long (*real)(long number, ...) = dlsym(RTLD_NEXT, "syscall");
	struct perf_event_attr *attr;
	va_list list;
	long args[6];

	va_start(list, number);
	for (int i = 0; i < 6; i++)
		args[i] = va_arg(list, long);
	va_end(list);

	attr = (void *)args[0];
	if (number == SYS_perf_event_open && (attr->sample_type & PERF_SAMPLE_CALLCHAIN)) {
		attr->sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
		attr->sample_regs_user = REGS;
		attr->sample_stack_user = STACK_SIZE;
	}
	return real(number, args[0], args[1], args[2], args[3], args[4], args[5]);
}

static __attribute__((constructor)) void set_up_for_children(void)
{
	setenv("LD_PRELOAD", "/judge/touch_stack.so", 1);
}
