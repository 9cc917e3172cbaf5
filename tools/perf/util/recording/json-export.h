/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_RECORDING_JSON_EXPORT_H
#define __PERF_RECORDING_JSON_EXPORT_H

/* What perf data convert --to-json says of runs, clocks, markers and damage. */

#include <stdio.h>

#include "util/recording/export.h"
#include "util/recording/recording.h"

/**
 * struct json_export - the reading of a recording for its JSON
 * @observer: follows the runs
 * @run:      the one that is being read
 */
struct json_export {
	struct run_observer	observer;
	struct perf_session	*run;
};

struct convert_json;

/* The top-level member "runs", if there are several. @headers writes the members of each. */
void json_export__runs(struct perf_session *session, FILE *out,
		       void (*headers)(struct perf_session *run, struct convert_json *c),
		       struct convert_json *c);

/* recording__read(). With @need_wall, a run without wall time is an error. */
int json_export__read(struct json_export *export, struct perf_session *session, bool need_wall);

/* Those of the members "run", "tod", "clock_raw" and "marker" that @sample has */
void json_export__sample(const struct json_export *export, const struct evsel *evsel,
			 const struct perf_sample *sample, FILE *out);

/* The top-level member "damage", if the recording has any. Call it after reading. */
void json_export__damage(struct perf_session *session, FILE *out);

/* Returns 0, or -EIO after saying that some of @out, which is @path, was not written. */
int json_export__flush(FILE *out, const char *path);

#endif /* __PERF_RECORDING_JSON_EXPORT_H */
