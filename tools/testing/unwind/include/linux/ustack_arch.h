/* SPDX-License-Identifier: GPL-2.0 */
#include "../../../../../include/linux/ustack_arch.h"
