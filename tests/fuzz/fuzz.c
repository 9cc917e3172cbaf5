// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <stdarg.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#include <linux/time64.h>
#include "util/debug.h"
#include "fuzz.h"

#define START_NS	(1798197585LL * NSEC_PER_SEC)

int verbose;

/* Messages are formatted, so that their arguments are checked, and must be safe to show. */
int eprintf(int level __maybe_unused, int var __maybe_unused, const char *fmt, ...)
{
	char text[4096];
	va_list args;

	va_start(args, fmt);
	vsnprintf(text, sizeof(text), fmt, args);
	va_end(args);
	for (const char *p = text; *p; p++)
		require((unsigned char)*p >= ' ' || !p[1], "a message is one plain line");
	return 0;
}

static int range(struct source_context *ctx __maybe_unused, s64 *first_ns, s64 *last_ns)
{
	*first_ns = START_NS;
	*last_ns = START_NS + 10 * NSEC_PER_SEC;
	return 0;
}

static int to_wall(struct source_context *ctx __maybe_unused, enum source_clock clock, s64 ns,
		   s64 *wall_ns)
{
	*wall_ns = START_NS + ns;
	return clock == SOURCE_CLOCK_TAI ? -ENODATA : 0;
}

static int process_start(struct source_context *ctx __maybe_unused, pid_t *pid,
			 const char *comm __maybe_unused, s64 *wall_ns)
{
	*wall_ns = START_NS;
	return *pid > 100 ? -ESRCH : 0;
}

static int marker(struct source_context *ctx __maybe_unused, const char *name, bool last,
		  s64 *wall_ns)
{
	*wall_ns = START_NS + (last + (*name == 'b')) * NSEC_PER_SEC;
	return *name == 'a' || *name == 'b' ? 0 : -ENOENT;
}

static const char *release(struct source_context *ctx __maybe_unused)
{
	return "6.12.1";
}

bool fuzz_source(struct source_list *list, enum source_kind kind, struct source_context **ctx,
		 const u8 *data, size_t size)
{
	static struct source_context recording = { range, to_wall, process_start, marker, release };
	static const struct timespec times[2] = { { 1798200000, 0 }, { 1798200000, 0 } };
	static int fd = -1;
	const u8 *file = memchr(data, '\n', size);
	char arg[512];

	if (!file)
		return false;
	file++;
	*ctx = *data == 'R' ? &recording : NULL;
	size -= file - data;
	data += *data == 'R';
	/* Anything else would be a part of the path. */
	if (*data != ',' && *data != '\n')
		return false;

	if (fd < 0)
		fd = memfd_create("input", 0);
	require(!ftruncate(fd, 0) && pwrite(fd, file, size, 0) == (ssize_t)size &&
		!futimens(fd, times), "the input is written");
	snprintf(arg, sizeof(arg), "/proc/self/fd/%d%.*s", fd, (int)(file - 1 - data), data);
	/* A zone is a file's name to libc: keep to the database. */
	return !strstr(arg, "..") && !source_list__add(list, kind, arg);
}
