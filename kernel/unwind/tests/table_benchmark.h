/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _UNWIND_TESTS_TABLE_BENCHMARK_H
#define _UNWIND_TESTS_TABLE_BENCHMARK_H

void table_benchmark(void);

#endif /* _UNWIND_TESTS_TABLE_BENCHMARK_H */
