/* SPDX-License-Identifier: GPL-2.0 */
#define CONFIG_RETHOOK
#define is_rethook_trampoline(pc)	((pc) == 0x10ff8UL)
