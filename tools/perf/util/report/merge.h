/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_REPORT_MERGE_H
#define __PERF_REPORT_MERGE_H

/*
 * One profile from several runs. It is built in the hists of the first run's
 * events, to which events that only later runs have are added.
 */

#include <stdbool.h>
#include <stdio.h>
#include <linux/types.h>

struct evlist;
struct hist_entry;
struct perf_session;
struct perf_tool;

/* While this is set, symbols and threads are told apart by their names. */
extern bool runs__merging;

/* Keeps entries that have equal keys apart until they are collapsed, if their runs differ. */
s64 runs__entry_cmp(struct hist_entry *left, struct hist_entry *right);

/* setup_sorting() for the events of all runs */
int runs__setup_sorting(struct perf_session *first);

/*
 * perf_session__process_events() for each run in turn, whose tool is @tool.
 * Calls @begin_run before each later one, and for @first after all.
 */
int runs__process_events(struct perf_session *first, struct perf_tool *tool,
			 int (*begin_run)(struct perf_session *run));

/* Before entries are collapsed: gives those of the same code one symbol, with all its samples. */
int runs__merge_annotations(struct evlist *evlist);

/* clock_report__check() and clock_report__fprintf() for each run */
int runs__check_clocks(struct perf_session *first);
void runs__fprintf_clocks(struct perf_session *first, bool header_shown, FILE *fp);

#endif /* __PERF_REPORT_MERGE_H */
