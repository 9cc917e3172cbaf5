/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_RECORDING_SPAN_EVENTS_H
#define __PERF_RECORDING_SPAN_EVENTS_H

/*
 * --span-events: two events of a thread bound a span. An event's part in that
 * is kept in config1 and config2 of its attr, which tracepoints do not use, so
 * it is in the recording. A reader that is given the option writes it there too.
 */

#include <stdbool.h>
#include <stddef.h>

#include "util/marker/event.h"

struct option;
struct span_matcher;

/* Fields of the probes that perf record sets up */
#define SPAN_FIELD_TEXT		"span_text"
#define SPAN_FIELD_NUMBER	"span_number"
#define SPAN_FIELD_FRAME	"span_frame"

/* The top half of config1 */
#define SPAN_EVENT_TAG		0x5350414e
/* In config1: the event was recorded for nothing else. */
#define SPAN_EVENT_ADDED	0x10000

/* One argument. @field, of the begin, names the span, or is NULL. */
struct span_pair {
	char	*events[2];
	char	*field;
};

/* All zeroes is an empty list. */
struct span_pairs {
	struct span_pair	*pairs;
	size_t			nr;
	size_t			alloc;
};

#define OPT_SPAN_EVENTS(pairs)							\
	OPT_CALLBACK(0, "span-events", (pairs), "begin,end[,name=field]",	\
		     "make spans from two probes or tracepoints", span_pairs__parse)

int span_pairs__parse(const struct option *opt, const char *arg, int unset);
void span_pairs__exit(struct span_pairs *pairs);

/* What a probe that is asked for as @word is called in the recording. free() it. */
char *span_event__probe_name(const char *word);

/* Is @evsel the event that @word asks for? */
bool evsel__answers_to(struct evsel *evsel, const char *word);

/* Gives the events of @evlist their parts. Returns 0, or a negative errno after a message. */
int span_pairs__apply(const struct span_pairs *pairs, struct evlist *evlist);

/* Gives them to another evlist of the same run. */
void evlist__copy_span_events(struct evlist *to, struct evlist *from);

static inline bool evsel__bounds_spans(const struct evsel *evsel)
{
	return evsel->core.attr.type == PERF_TYPE_TRACEPOINT &&
	       evsel->core.attr.config1 >> 32 == SPAN_EVENT_TAG;
}

static inline bool evsel__only_bounds_spans(const struct evsel *evsel)
{
	return evsel__bounds_spans(evsel) && evsel->core.attr.config1 & SPAN_EVENT_ADDED;
}

/* Can its samples begin and end spans, in this way or as markers? */
static inline bool evsel__marks_spans(const struct evsel *evsel)
{
	return evsel__is_marker(evsel) || evsel__bounds_spans(evsel);
}

/* Ends and begins what a sample of such an event does. Returns 0 or a negative errno. */
int span_event__feed(struct span_matcher *m, const struct evsel *evsel,
		     const struct perf_sample *sample);

#endif /* __PERF_RECORDING_SPAN_EVENTS_H */
