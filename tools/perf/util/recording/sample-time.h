/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_RECORDING_SAMPLE_TIME_H
#define __PERF_RECORDING_SAMPLE_TIME_H

/* The CPU time that a sample stands for */

#include <stdbool.h>
#include <linux/types.h>

#include "util/event.h"
#include "util/text/intern.h"

struct evsel;
struct perf_sample;

/* A clock, or cycles at a frequency */
bool evsel__samples_time(const struct evsel *evsel);

/* Learns how long a cycle is, over one run. All zeroes is a valid start. */
struct sample_timer {
	struct intern_table	threads;
	struct intern_table	rates;
	bool			has_switches;
};

void sample_timer__switch(struct sample_timer *timer, const union perf_event *event,
			  const struct perf_sample *sample);

/* Give it each record in time order, if there are switches among them: they make it sharper. */
static inline void sample_timer__record(struct sample_timer *timer, const union perf_event *event,
					const struct perf_sample *sample)
{
	if (event->header.type == PERF_RECORD_SWITCH ||
	    event->header.type == PERF_RECORD_SWITCH_CPU_WIDE)
		sample_timer__switch(timer, event, sample);
}

/* For each sample, in time order, of an event that samples time. Returns 0 or -ENOMEM. */
int sample_timer__weigh(struct sample_timer *timer, const struct evsel *evsel,
			const struct perf_sample *sample, u64 *ns);

/* It can then be used for another run. */
void sample_timer__exit(struct sample_timer *timer);

#endif /* __PERF_RECORDING_SAMPLE_TIME_H */
