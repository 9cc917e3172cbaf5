/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_REPORT_SCRIPT_TOD_H
#define __PERF_REPORT_SCRIPT_TOD_H

/* The clock options and fields of perf script */

#include <stdbool.h>
#include <stdio.h>

#include "util/walltime/format.h"

struct evsel;
struct perf_sample;
struct perf_session;

/**
 * struct script_clock - the options, and what printing needs to remember
 * @tod:	 --tod was given
 * @tod_spec:	 its format, or NULL
 * @name:	 --clock, or NULL
 * @tod_field:	 some event prints the tod field
 * @raw_field:	 or the clock_raw field
 * @reltime:	 --reltime
 * @deltatime:	 --deltatime
 * @clock:	 the MAP_CLOCK_* of @name, or negative for a device
 * @format:	 for the tod field
 * @run:	 that is being read
 * @prints:	 its times need script_clock__fprintf(), not perf script's own code
 * @have_origin: @origin is set
 * @origin:	 what --reltime or --deltatime subtracts
 */
struct script_clock {
	bool			tod;
	const char		*tod_spec;
	const char		*name;
	bool			tod_field;
	bool			raw_field;
	bool			reltime;
	bool			deltatime;
	int			clock;
	struct wall_format	format;
	struct perf_session	*run;
	bool			prints;
	bool			have_origin;
	u64			origin;
};

/* These return 0, or a negative errno after saying why. */
int script_clock__init(struct script_clock *sc);
/* Whether @run has the clocks that are asked for. A pipe's are known at its first sample. */
int script_clock__check(const struct script_clock *sc, struct perf_session *run);
/* That for wall time alone, which passes a pipe until then */
int script_clock__check_wall(struct perf_session *run);

void script_clock__begin_run(struct script_clock *sc, struct perf_session *run);
/* Where --clock jumped or stood still in this run */
void script_clock__fprintf_faults(const struct script_clock *sc, FILE *fp);

/* The fields that tell the time, in the order in which they are printed */
struct time_fields {
	bool	tod;
	bool	time;
	bool	clock_raw;
};

/* Returns the length printed. @evsel is NULL for a record that is no sample. */
int script_clock__fprintf(struct script_clock *sc, struct time_fields fields,
			  const struct evsel *evsel, const struct perf_sample *sample, FILE *fp);

#endif /* __PERF_REPORT_SCRIPT_TOD_H */
