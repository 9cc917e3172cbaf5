/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_RECORD_MARKERS_H
#define __PERF_RECORD_MARKERS_H

#include <stdbool.h>

struct evlist;
struct record_opts;

/*
 * Call once the other events are chosen.  With @add, markers are recorded
 * wherever those events are, unless the user has named the event already.
 */
int marker_record__prepare(struct evlist *evlist, struct record_opts *opts, bool add);

/* Call before the events are closed. */
void marker_record__warn_lost(struct evlist *evlist);

#endif /* __PERF_RECORD_MARKERS_H */
