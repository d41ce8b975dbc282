/* SPDX-License-Identifier: GPL-2.0 */

/* It is loaded before the sampler, which tells the judge of it. */
extern struct module * const judge_target_module;

/* The livepatch replaces both. */
int target_short(int n);
int target_sleepy(int n);

/* On x86 these are in assembly. */
int target_caller(int n);
int patched_short(int n);
void target_unusual(void (*fn)(void));
void target_false_hint(void (*fn)(void));
void target_direct_call(void);
