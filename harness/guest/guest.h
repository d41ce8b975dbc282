/* SPDX-License-Identifier: GPL-2.0 */
#ifndef GUEST_H
#define GUEST_H

void say(const char *format, ...);
int show_perf_callchains(const char *event);
int run_workload(int rounds);

#endif
