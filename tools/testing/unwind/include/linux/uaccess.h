/* SPDX-License-Identifier: GPL-2.0 */
#include <linux/types.h>

/* The model of a process supplies this. */
bool process_read(void *to, unsigned long addr, size_t size);

#define can_do_masked_user_access()		false
#define masked_user_access_begin(ptr)		NULL
#define user_read_access_begin(ptr, size)	true
#define user_read_access_end()

#define unsafe_get_user(x, ptr, label) do {					\
	typeof(*(ptr)) __value;							\
										\
	if (!process_read(&__value, (unsigned long)(ptr), sizeof(__value)))	\
		goto label;							\
	(x) = __value;								\
} while (0)
