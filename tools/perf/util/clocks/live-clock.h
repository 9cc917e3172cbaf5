/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_CLOCKS_LIVE_CLOCK_H
#define __PERF_CLOCKS_LIVE_CLOCK_H

/* Reads this machine's clocks as samples see them: without a time namespace's offset. */

#include <linux/types.h>

struct clock_pair;

#define PERF_CLOCK_DEVICE	"/dev/perf-clock"

/**
 * struct live_clock - a clock that can be read
 * @clock:	  its MAP_CLOCK_*
 * @clockid:	  for clock_gettime()
 * @fd:		  its device, or -1
 * @page:	  for perf's clock without its device, how to get it from the cycle counter
 * @namespace_ns: what our time namespace adds to it
 */
struct live_clock {
	int	clock;
	int	clockid;
	int	fd;
	void	*page;
	s64	namespace_ns;
};

/*
 * @path is for a clock from MAP_CLOCK_FIRST_DEVICE on. Returns 0, open()'s
 * error, or -EINVAL for something that is no clock.
 */
int live_clock__open(struct live_clock *live, int clock, const char *path);
void live_clock__close(struct live_clock *live);

int live_clock__read(const struct live_clock *live, u64 *value);
/* Reads @live between two readings of @ref, and keeps the closest of several tries. */
int live_clock__pair(const struct live_clock *live, const struct live_clock *ref,
		     struct clock_pair *pair);

#endif /* __PERF_CLOCKS_LIVE_CLOCK_H */
