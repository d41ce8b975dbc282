// SPDX-License-Identifier: GPL-2.0
/* Modules that load on either side of this one are too far apart for an arm64 branch. */
#include <linux/module.h>
#include <linux/sizes.h>

static char room[SZ_128M + SZ_4M] __used;

MODULE_DESCRIPTION("Takes up room between a livepatch and its module");
MODULE_LICENSE("GPL");
