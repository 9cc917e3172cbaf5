/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_REPORT_WAIT_FEED_H
#define __PERF_REPORT_WAIT_FEED_H

#include "util/span/history.h"

struct evlist;
struct evsel;
struct machine;
struct perf_sample;
struct perf_session;
struct span_stacks;
union perf_event;

/* Tells a history what the records of one run say. */
struct wait_feed;

/* Has it switches, and the stacks of sleepers or their wake-ups, by --waits or by -e? */
bool evlist__explains_waits(struct evlist *evlist);

/* Do its samples have the stack with which a thread leaves its CPU? */
bool evsel__samples_sleeps(const struct evsel *evsel);

/*
 * Without @stacks, waits have no kind. DWARF stacks are unwound only for
 * @user_stacks. Returns NULL when out of memory.
 */
struct wait_feed *wait_feed__new(struct history *h, struct perf_session *run,
				 struct span_stacks *stacks, bool user_stacks);
void wait_feed__delete(struct wait_feed *feed);

/* These return 0 or -ENOMEM. From span_ops.changed: */
int wait_feed__changed(struct wait_feed *feed, const struct span_stamp *at,
		       enum span_task_state state, bool ignored);
/* Every record, after span_feed__record(), and then each sample again as the tool gets it */
int wait_feed__record(struct wait_feed *feed, const union perf_event *event,
		      const struct perf_sample *sample);
int wait_feed__sample(struct wait_feed *feed, struct evsel *evsel, struct perf_sample *sample,
		      struct machine *machine);

#endif /* __PERF_REPORT_WAIT_FEED_H */
