/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_REPORT_MERGE_H
#define __PERF_REPORT_MERGE_H

/*
 * One profile from several runs. It is built in the hists of the first run's
 * events, to which events that only later runs have are added.
 */

#include <linux/list.h>

#include "util/hist.h"
#include "util/recording/recording.h"

/**
 * struct run_merge - the state of a merge
 * @observer: hands the samples of later runs to the shown events
 * @shown:    the first run's events; evsel->priv of a later run's event is one of them
 * @nr_own:   how many of those the first run has itself
 * @waiting:  the others, while it is read: its samples are parsed by its list
 * @run_key:  a hidden sort key, which keeps the runs apart until entries are collapsed
 */
struct run_merge {
	struct run_observer	observer;
	struct evlist		*shown;
	int			nr_own;
	struct list_head	waiting;
	struct perf_hpp_fmt	run_key;
};

/* Before setup_sorting(), which must see the events of all runs. Returns 0 or -ENOMEM. */
int run_merge__open(struct run_merge *merge, struct perf_session *session);

/* Before entries are collapsed: gives those of the same code one symbol, with all its samples. */
int run_merge__annotations(struct evlist *evlist);

#endif /* __PERF_REPORT_MERGE_H */
