// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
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

int scratch__write(int fd, const void *buf, size_t len, u64 offset)
{
	for (size_t done = 0; done < len;) {
		ssize_t n = pwrite(fd, buf + done, len - done, offset + done);

		if (n < 0 && errno != EINTR)
			return -errno;
		if (n > 0)
			done += n;
	}
	return 0;
}

int scratch__read(int fd, void *buf, size_t len, u64 offset)
{
	for (size_t done = 0; done < len;) {
		ssize_t n = pread(fd, buf + done, len - done, offset + done);

		if (!n)
			return -EIO;
		if (n < 0 && errno != EINTR)
			return -errno;
		if (n > 0)
			done += n;
	}
	return 0;
}
