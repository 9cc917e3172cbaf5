// SPDX-License-Identifier: GPL-2.0
#include "util/clocks/live-clock.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/kernel.h>
#include <linux/time64.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include "perf-sys.h"
#include "util/clocks/clock-map.h"
#include "util/tsc.h"

#define FD_TO_CLOCKID(fd)	((int)(~(unsigned int)(fd) << 3 | 3))
/* The first try warms the caches, and an interrupt may spoil another. */
#define PAIR_TRIES		5

static const struct {
	int		clockid;
	const char	*namespace_name;
} posix_clocks[] = {
	[MAP_CLOCK_REALTIME]	  = { CLOCK_REALTIME, NULL },
	[MAP_CLOCK_MONOTONIC]	  = { CLOCK_MONOTONIC, "monotonic" },
	[MAP_CLOCK_BOOTTIME]	  = { CLOCK_BOOTTIME, "boottime" },
	[MAP_CLOCK_TAI]		  = { CLOCK_TAI, NULL },
	[MAP_CLOCK_MONOTONIC_RAW] = { CLOCK_MONOTONIC_RAW, "monotonic" },
};

static s64 namespace_offset(const char *name)
{
	FILE *file = name ? fopen("/proc/self/timens_offsets", "re") : NULL;
	long long sec, nsec;
	s64 offset_ns = 0;
	char found[16];

	if (!file)
		return 0;

	while (fscanf(file, "%15s %lld %lld", found, &sec, &nsec) == 3) {
		if (!strcmp(found, name))
			offset_ns = sec * (s64)NSEC_PER_SEC + nsec;
	}
	fclose(file);
	return offset_ns;
}

/* Where perf's clock is a scaled cycle counter, any event's first page has the scale. */
static int map_conversion(struct live_clock *live)
{
	struct perf_event_attr attr = {
		.type		= PERF_TYPE_SOFTWARE,
		.size		= sizeof(attr),
		.config		= PERF_COUNT_SW_DUMMY,
		.exclude_kernel	= 1,
	};
	void *page;

	live->fd = sys_perf_event_open(&attr, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
	if (live->fd < 0)
		return -errno;

	page = mmap(NULL, getpagesize(), PROT_READ, MAP_SHARED, live->fd, 0);
	if (page == MAP_FAILED)
		return -errno;
	live->page = page;
	return 0;
}

int live_clock__open(struct live_clock *live, int clock, const char *path)
{
	int open_err = 0, err;
	u64 value;

	*live = (struct live_clock){ .clock = clock, .fd = -1 };

	if (clock < (int)ARRAY_SIZE(posix_clocks)) {
		live->clockid = posix_clocks[clock].clockid;
		live->namespace_ns = namespace_offset(posix_clocks[clock].namespace_name);
	} else if (clock != MAP_CLOCK_TSC) {
		live->fd = open(clock == MAP_CLOCK_PERF ? PERF_CLOCK_DEVICE : path,
				O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
		open_err = live->fd < 0 ? -errno : 0;
		live->clockid = FD_TO_CLOCKID(live->fd);
	}

	err = open_err && clock == MAP_CLOCK_PERF ? map_conversion(live) : open_err;
	if (!err)
		err = live_clock__read(live, &value);
	if (!err)
		return 0;

	live_clock__close(live);
	return open_err ?: err;
}

void live_clock__close(struct live_clock *live)
{
	if (live->page)
		munmap(live->page, getpagesize());
	live->page = NULL;
	if (live->fd >= 0)
		close(live->fd);
	live->fd = -1;
}

int live_clock__read(const struct live_clock *live, u64 *value)
{
	struct perf_tsc_conversion conversion;
	struct timespec ts;

	if (live->page) {
		const int err = perf_read_tsc_conversion(live->page, &conversion);

		if (!err)
			*value = tsc_to_perf_time(rdtsc(), &conversion);
		return err;
	}

	if (live->clock == MAP_CLOCK_TSC) {
		/* Architectures without such a counter give 0. */
		*value = rdtsc();
		return *value ? 0 : -EINVAL;
	}

	if (clock_gettime(live->clockid, &ts))
		return -errno;
	*value = (u64)ts.tv_sec * NSEC_PER_SEC + ts.tv_nsec - live->namespace_ns;
	return 0;
}

int live_clock__pair(const struct live_clock *live, const struct live_clock *ref,
		     struct clock_pair *pair)
{
	u64 best_ns = UINT64_MAX;

	for (int i = 0; i < PAIR_TRIES; i++) {
		u64 before_ns = 0, after_ns = 0, value = 0;
		int err = live_clock__read(ref, &before_ns) ?:
			  live_clock__read(live, &value) ?:
			  live_clock__read(ref, &after_ns);

		if (err)
			return err;
		if (after_ns - before_ns > best_ns)
			continue;

		best_ns = after_ns - before_ns;
		*pair = (struct clock_pair){
			.ref_ns		= before_ns + best_ns / 2,
			.value		= value,
			.error_ns	= min(best_ns / 2 + 1, (u64)UINT32_MAX),
		};
	}
	return 0;
}
