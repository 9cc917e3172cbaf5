/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_RECORDING_JSON_SAMPLE_H
#define __PERF_RECORDING_JSON_SAMPLE_H

#include <stdio.h>

struct evsel;
struct perf_sample;
struct perf_session;

/*
 * For perf data convert: those of the members "run", "tod", "clock_raw" and
 * "marker" that @sample has, each after a comma.
 */
void json_sample__fprintf(struct perf_session *session, const struct evsel *evsel,
			  const struct perf_sample *sample, FILE *out);

#endif /* __PERF_RECORDING_JSON_SAMPLE_H */
