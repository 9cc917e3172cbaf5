/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_RECORD_SENSORS_H
#define __PERF_RECORD_SENSORS_H

/*
 * perf record --sensor.  @rec is NULL until the first option is parsed, and
 * each function then does nothing.  All are for the main thread.
 */

#include "util/synthetic-events.h"

struct evlist;
struct machine;
struct option;
struct perf_tool;
struct record_opts;
struct sensor_recorder;

/* Option callbacks, whose value is the address of a struct sensor_recorder pointer */
int sensor_recorder__parse_path(const struct option *opt, const char *path, int unset);
int sensor_recorder__parse_interval(const struct option *opt, const char *str, int unset);

/* Check the sensors and add the event that carries their readings; may choose the clock. */
int sensor_recorder__prepare(struct sensor_recorder *rec, struct evlist *evlist,
			     struct record_opts *opts);

/* Take the first readings and start polling.  Records will go to @process. */
int sensor_recorder__start(struct sensor_recorder *rec, const struct perf_tool *tool,
			   perf_event__handler_t process, struct machine *machine);

/* Call when the output has switched to another file. */
int sensor_recorder__begin_file(struct sensor_recorder *rec);

/* Write the readings so far.  Call before each round, or they will be out of order. */
int sensor_recorder__flush(struct sensor_recorder *rec);

/* Stop polling, write the last readings and warn of any that are missing. */
int sensor_recorder__finish(struct sensor_recorder *rec);

void sensor_recorder__delete(struct sensor_recorder *rec);

#endif /* __PERF_RECORD_SENSORS_H */
