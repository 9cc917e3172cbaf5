/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_RECORDING_WAIT_EVENT_H
#define __PERF_RECORDING_WAIT_EVENT_H

#include "util/evsel.h"

/* In config1, which these events do not use */
#define WAIT_EVENT_TAG	0x57414954

/*
 * Did perf record --waits add this event? Its samples are no profile, and may be
 * of any task in the system: they do not show that a task is being recorded.
 */
static inline bool evsel__explains_waits(const struct evsel *evsel)
{
	const struct perf_event_attr *attr = &evsel->core.attr;

	return attr->config1 == WAIT_EVENT_TAG &&
	       (attr->type == PERF_TYPE_SOFTWARE || attr->type == PERF_TYPE_TRACEPOINT);
}

#endif /* __PERF_RECORDING_WAIT_EVENT_H */
