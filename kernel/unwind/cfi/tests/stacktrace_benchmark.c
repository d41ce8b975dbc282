// SPDX-License-Identifier: GPL-2.0
/* The speed and exactness of any unwinder. Under QEMU's -icount, time counts instructions. */
#include <linux/moduleparam.h>

#include "benchmark_chain.h"
#include "sampler.h"

#define NR_SAMPLES	10000

static bool run;
module_param(run, bool, 0);

static int __init stacktrace_benchmark(void)
{
	struct sampler_result result;
	int err;

	if (!run)
		return 0;

	err = time_chains() ?: sampler_run(NR_SAMPLES, false, &result);
	if (err)
		return err;
	pr_info("benchmark samples: all=%u from_regs=%u exact=%u reliable=%u wrong=%u\n",
		result.samples, result.exact_from_regs, result.exact, result.reliable,
		result.reliable_but_wrong);
	return 0;
}
late_initcall_sync(stacktrace_benchmark);
