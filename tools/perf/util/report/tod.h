/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_REPORT_TOD_H
#define __PERF_REPORT_TOD_H

/* perf report --tod. Errors are a negative errno, after saying why. */

#include <stdbool.h>
#include <stdio.h>

struct hist_keys;
struct perf_session;
struct run_sample;

/* Checks each run, as far as can be told yet, and makes the time sort key show wall time. */
int report_tod__setup(struct perf_session *session);

/* Before a sample is added to the histograms */
int report_tod__set_key(const struct run_sample *s, struct hist_keys *keys);

/* After reading: the range and steps of each run, unless the header has shown them */
void report_tod__fprintf(struct perf_session *session, bool header_shown, FILE *fp);

#endif /* __PERF_REPORT_TOD_H */
