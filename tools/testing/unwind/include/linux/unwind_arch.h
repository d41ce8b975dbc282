/* SPDX-License-Identifier: GPL-2.0 */
#include "../../../../../include/linux/unwind_arch.h"
