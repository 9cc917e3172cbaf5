/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_CLOCKS_STEP_WATCH_H
#define __PERF_CLOCKS_STEP_WATCH_H

#include "util/clocks/clock-map.h"
#include "util/clocks/live-clock.h"

/**
 * struct step_watch - follows the steps of this machine's clocks
 * @fd:		 readable when there may be a step
 * @approximate: the kernel has no log, so steps are found by comparing clocks
 * @started:	 @last is valid
 * @last:	 the latest step
 * @checked_ns:	 no step before this time has yet to be returned
 * @monotonic:	 the reference clock
 * @boottime:	 for comparing
 */
struct step_watch {
	int			fd;
	bool			approximate;
	bool			started;
	struct clock_step	last;
	u64			checked_ns;
	struct live_clock	monotonic;
	struct live_clock	boottime;
};

int step_watch__open(struct step_watch *watch);
void step_watch__close(struct step_watch *watch);

/*
 * Returns 1 with the next step, 0 if there is none yet, or a negative errno.
 * The first is the state in force when the watch was opened.
 */
int step_watch__next(struct step_watch *watch, struct clock_step *step);

/* CLOCK_MONOTONIC, as samples see it. */
u64 step_watch__now(const struct step_watch *watch);

#endif /* __PERF_CLOCKS_STEP_WATCH_H */
