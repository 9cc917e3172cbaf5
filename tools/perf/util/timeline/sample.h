/* SPDX-License-Identifier: GPL-2.0 */
/* What a sample says, in terms that outlive its session. */
#ifndef __PERF_TIMELINE_SAMPLE_H
#define __PERF_TIMELINE_SAMPLE_H

#include "util/timeline/catalog.h"

struct evsel;
struct machine;
struct perf_sample;
struct sample_timer;
struct strbuf;

/* These return 0 or a negative errno. */

/* Sets the thread, its name and the CPU in @entry. */
int timeline_sample__thread(struct timeline_entry *entry, struct timeline_catalog *catalog,
			    const struct perf_sample *sample, struct machine *machine);

/* Sets the stack: just its innermost frame, unless @with_callers. */
int timeline_sample__stack(struct timeline_entry *entry, struct timeline_catalog *catalog,
			   struct evsel *evsel, struct perf_sample *sample, struct machine *machine,
			   bool with_callers);

/* Makes @entry last as long as the thread ran for this sample. */
int timeline_sample__period(struct timeline_entry *entry, struct sample_timer *timer,
			    const struct evsel *evsel, const struct perf_sample *sample);

/* Puts a tracepoint's fields into @text. */
int timeline_sample__fields(struct strbuf *text, const struct evsel *evsel,
			    const struct perf_sample *sample);

/* If the sample tells of a latency gap, makes @entry that gap and returns true. */
bool timeline_sample__gap(struct timeline_entry *entry, struct evsel *evsel,
			  struct perf_sample *sample);

#endif /* __PERF_TIMELINE_SAMPLE_H */
