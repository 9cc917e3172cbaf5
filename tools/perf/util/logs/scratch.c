// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#include <internal/lib.h>
#include "util/logs/scratch.h"

static int open_in(const char *dir)
{
	char path[PATH_MAX];
	int fd;

	if (snprintf(path, sizeof(path), "%s/perf-source-XXXXXX", dir) >= (int)sizeof(path))
		return -ENAMETOOLONG;
	fd = mkostemp(path, O_CLOEXEC);
	if (fd < 0)
		return -errno;
	unlink(path);
	return fd;
}

int scratch__open(void)
{
	const char *dir = getenv("TMPDIR");
	int fd;

	if (dir && *dir)
		return open_in(dir);

	/* /tmp is often memory, which is what a scratch file is meant to spare. */
	fd = open_in("/var/tmp");
	return fd < 0 ? open_in("/tmp") : fd;
}

int scratch__append(int fd, const void *buf, size_t len)
{
	return writen(fd, buf, len) < 0 ? -errno : 0;
}

int scratch__read(int fd, void *buf, size_t len, u64 offset)
{
	ssize_t n = preadn(fd, buf, len, offset);

	return n < 0 ? -errno : (size_t)n < len ? -EIO : 0;
}
