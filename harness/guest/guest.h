/* SPDX-License-Identifier: GPL-2.0 */
#ifndef GUEST_H
#define GUEST_H

#include <linux/types.h>
#include <stdbool.h>

#define MAX_FRAMES	40

void say(const char *format, ...);
void say_sample(const __u64 *pcs, __u64 nr);
int cat(const char *path);
int write_file(const char *path, const char *text, int flags);
int await_text(const char *path, const char *text);
int add_seccomp_filter(int nr_additions);
int seccomp_round(void);
int filters_round(void);
int churn_round(void);
int trampolines_round(void);
int patch_around_filter(const char *patch);
int run_bpf_program(void);
int run_and_show(char * const *argv);
int run_in_bash(char *command);
int run_interactive_bash(void);
int show_perf_callchains(const char *event);
int time_allocations(void);
int time_insmod(const char *path, const char *name);
int start_worker(const char *name, bool warm);
void stop_workers(void);

#endif
