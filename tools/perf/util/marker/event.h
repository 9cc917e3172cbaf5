/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_MARKER_EVENT_H
#define __PERF_MARKER_EVENT_H

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>

#include "util/evsel.h"
#include "util/sample.h"

struct record_opts;

#define MARKER_EVENT_NAME	"marker"

/* Is this the kernel's marker event? */
static inline bool evsel__is_kernel_marker(const struct evsel *evsel)
{
	return evsel__match(evsel, SOFTWARE, SW_MARKER);
}

/*
 * Are this event's samples markers?  Besides the kernel's event, that holds for
 * any software event with the marker's number in config1, which is how markers
 * that the kernel did not write get into a recording.
 */
static inline bool evsel__is_marker(const struct evsel *evsel)
{
	const struct perf_event_attr *attr = &evsel->core.attr;

	return attr->type == PERF_TYPE_SOFTWARE &&
	       (attr->config == PERF_COUNT_SW_MARKER || attr->config1 == PERF_COUNT_SW_MARKER);
}

/* Did perf record write them?  It uses a dummy event; a copy for older perfs has config2. */
static inline bool evsel__is_recorders_marker(const struct evsel *evsel)
{
	return evsel__is_marker(evsel) && (evsel->core.attr.config == PERF_COUNT_SW_DUMMY ||
					   evsel->core.attr.config2 == PERF_COUNT_SW_DUMMY);
}

/*
 * The text of a marker sample, as it was written; "" if it has none.  Use @len:
 * in a damaged recording no NUL follows it.
 */
static inline const char *marker__text(const struct perf_sample *sample, size_t *len)
{
	if (!sample->raw_data) {
		*len = 0;
		return "";
	}

	*len = strnlen(sample->raw_data, sample->raw_size);
	return sample->raw_data;
}

/* Print the text on one line, escaped and without the newline that echo adds. */
size_t marker__fprintf(const struct perf_sample *sample, FILE *fp);

/* The last step of evsel__config(): undo what would lose markers. */
void marker__config(struct evsel *evsel, const struct record_opts *opts);

/* Why a kernel has no markers, and what to do about it. */
extern const char marker__unsupported[];

#endif /* __PERF_MARKER_EVENT_H */
