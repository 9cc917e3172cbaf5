// SPDX-License-Identifier: GPL-2.0
/*
 * Three kinds of request. With -DREGRESSED, "get" computes for longer and "put"
 * sleeps. Work ends by the clock, so that a busy machine does not move a median.
 */
#include <unistd.h>
#include <perf/perf_marker.h>
#include "burn.h"

#ifndef REGRESSED
#define REGRESSED 0
#endif

#define WORK(name, us)								\
	static DISTINCT void name(void)						\
	{									\
		double end_us = clock_us(CLOCK_MONOTONIC) + (us);		\
										\
		while (clock_us(CLOCK_MONOTONIC) < end_us)			\
			burn_us(5);					\
	}

WORK(parse, 200)
WORK(checksum, 400)

static DISTINCT void back_off(void)
{
	if (usleep(5000))
		_exit(1);
}

static DISTINCT void serve(const char *name, void (*extra)(void))
{
	usleep(1000);
	perf_marker_begin(name);
	parse();
	if (REGRESSED && extra)
		extra();
	perf_marker_end();
}

int main(void)
{
	burn_calibrate();
	for (int i = 0; i < 40; i++) {
		serve("get", checksum);
		serve("put", back_off);
		serve("ping", NULL);
	}
	return 0;
}
