// SPDX-License-Identifier: GPL-2.0
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/fuse.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/uio.h>
#include <unistd.h>

#include "hanging_fs.h"

#define FOREVER	1000000

static int device;

static void reply(const struct fuse_in_header *request, int error, void *body, size_t size)
{
	struct fuse_out_header header = { sizeof(header) + size, -error, request->unique };

	if (writev(device, (struct iovec[]){ { &header, sizeof(header) }, { body, size } }, 2) < 0)
		warn("replying");
}

static struct fuse_attr attr_of(__u64 node)
{
	return (struct fuse_attr) {
		.ino = node, .size = 1 << 20, .nlink = 1,
		.mode = (node == FUSE_ROOT_ID ? S_IFDIR : S_IFREG) | 0755,
	};
}

static void serve(const struct fuse_in_header *request)
{
	struct fuse_init_out init = { 7, 31, .flags = FUSE_ASYNC_READ, .max_background = 100 };
	struct fuse_attr_out attr = { FOREVER, .attr = attr_of(request->nodeid) };
	struct fuse_entry_out entry = { .entry_valid = FOREVER, .attr_valid = FOREVER };
	struct fuse_open_out opened = {};

	switch (request->opcode) {
	case FUSE_INIT:
		return reply(request, 0, &init, sizeof(init));
	case FUSE_LOOKUP:
		entry.nodeid = FUSE_ROOT_ID + 1 + atoi((const char *)(request + 1));
		entry.attr = attr_of(entry.nodeid);
		return reply(request, 0, &entry, sizeof(entry));
	case FUSE_GETATTR:
		return reply(request, 0, &attr, sizeof(attr));
	case FUSE_OPEN:
		return reply(request, 0, &opened, sizeof(opened));
	case FUSE_READ:
	case FUSE_FORGET:
	case FUSE_BATCH_FORGET:
	case FUSE_INTERRUPT:
		return;
	default:
		return reply(request, ENOSYS, NULL, 0);
	}
}

pid_t mount_hanging_fs(const char *place)
{
	static __u64 request[FUSE_MIN_READ_BUFFER];
	char options[100];
	pid_t server;

	mknod("/fuse", S_IFCHR | 0600, makedev(10, 229));
	device = open("/fuse", O_RDWR);
	sprintf(options, "fd=%d,rootmode=40000,user_id=0,group_id=0,allow_other", device);
	if (mkdir(place, 0755) || mount("hanging", place, "fuse", 0, options))
		err(1, "mounting %s", place);

	server = fork();
	while (!server && read(device, request, sizeof(request)) > 0)
		serve((void *)request);
	if (!server)
		_exit(0);
	close(device);
	return server;
}
