/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_REPORT_TOD_H
#define __PERF_REPORT_TOD_H

/* perf report --tod. Without that option, each function does nothing. */

#include <linux/types.h>
#include <stdbool.h>
#include <stdio.h>

struct evsel;
struct perf_sample;
struct perf_session;

/* Global like the other sort settings: the histogram code has no session. */
extern bool clock_report__tod;

/* These return 0, or a negative number after saying why. */
int clock_report__check(struct perf_session *session);
/* Before a sample is added to the histograms. */
int clock_report__sample(struct perf_session *session, const struct evsel *evsel,
			 const struct perf_sample *sample);

/* After processing: the range and steps, unless the header has shown them. */
void clock_report__fprintf(struct perf_session *session, bool header_shown, FILE *fp);

/* For --sort time: the key of the current sample, and its column. */
u64 clock_report__sort_time(const struct perf_sample *sample);
int clock_report__time_width(void);
const char *clock_report__time_text(u64 wall_ns);

#endif /* __PERF_REPORT_TOD_H */
