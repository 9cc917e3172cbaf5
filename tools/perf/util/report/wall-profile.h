/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_REPORT_WALL_PROFILE_H
#define __PERF_REPORT_WALL_PROFILE_H

/*
 * --wall-time: one profile of all the time in the chosen spans. The sample with
 * which a thread left its CPU stands for the wait that followed.
 */

#include "util/recording/recording.h"
#include "util/report/span-collect.h"

/**
 * struct wall_profile - of one run; all zeroes is none
 * @observer: reads the run ahead, since a wait's length is known only at its end
 * @ahead:    the outcome of that
 * @weights:  by the stretch with which a wait began
 * @timer:    weighs the other samples
 * @evsel:    the event that all go to, or NULL
 */
struct wall_profile {
	struct run_observer	observer;
	struct span_collector	ahead;
	struct intern_table	weights;
	struct sample_timer	timer;
	struct evsel		*evsel;
};

/* What @run lacks for one, as a sentence; or NULL. Unless @asked, only --waits will do. */
const char *wall_profile__obstacle(struct perf_session *run, bool asked);

/* Before @run is read by @like. Returns 0 or a negative errno. */
int wall_profile__init(struct wall_profile *wall, struct perf_session *run,
		       const struct span_collector *like);
void wall_profile__exit(struct wall_profile *wall);

/*
 * Gives a sample its weight in nanoseconds and its event. @selected is whether a
 * chosen span covers its thread. Returns 0, RUN_SKIP or -ENOMEM.
 */
int wall_profile__sample(struct wall_profile *wall, struct run_sample *s, bool selected);

#endif /* __PERF_REPORT_WALL_PROFILE_H */
