/* SPDX-License-Identifier: GPL-2.0 */
#ifndef USER_HANGING_FS_H
#define USER_HANGING_FS_H

#include <sys/types.h>

/*
 * Mount a FUSE filesystem in which every name is a file, and no read is ever answered.
 * Return its server. Killing that ends the reads.
 */
pid_t mount_hanging_fs(const char *place);

#endif
