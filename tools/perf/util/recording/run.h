/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_RECORDING_RUN_H
#define __PERF_RECORDING_RUN_H

/* What this folder knows of a session, and the hooks by which session.c tells it. */

#include "util/recording/damage.h"

struct perf_sample;
struct perf_session;
union perf_event;

/**
 * struct run_state - perf_session::run
 * @recording: what it is a run of, or NULL if it was opened by perf_session__new()
 * @clocks:    translates sample times; see perf_session__clocks()
 * @time:      what --time has to remember, or NULL
 * @damage:    what had to be left out of the input
 */
struct run_state {
	struct recording	*recording;
	struct session_clocks	*clocks;
	struct time_select	*time;
	struct perf_damage	damage;
};

int run__init(struct perf_session *session);
/* After the session has closed its input and freed its events */
void run__exit(struct perf_session *session);

/* Before each of the kernel's records goes to the tool */
int run__deliver(struct perf_session *session, const union perf_event *event,
		 const struct perf_sample *sample);

#endif /* __PERF_RECORDING_RUN_H */
