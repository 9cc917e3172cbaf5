/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_TESTS_SOURCE_CASE_H
#define __PERF_TESTS_SOURCE_CASE_H

#include <stdio.h>
#include "util/logs/source.h"

/*
 * A file, and what reading it must give. The reader's zone is UTC, and the file
 * was last written on 2026-03-14 at 12:00.
 */
struct source_case {
	const char *text;
	/* A line for each entry. NULL if the file must be refused. */
	const char *expected;
	const char *settings;
	const char *message;	/* a part of the account or the refusal */
	/*
	 * With a recording that starts at this UTC time and lasts ten seconds. At
	 * its start the machine has been up for 100 s, awake for 60 of them. Its
	 * workload starts after 1 s; the markers "on" and "off" are at 2 and 8 s.
	 * Its kernel is 6.12.1.
	 */
	const char *recording;
};

typedef int (*source_case_fn)(FILE *out, const struct source_spec *spec,
			      struct source_context *ctx);

int source_cases__run(const struct source_case *cases, size_t nr, enum source_kind kind,
		      source_case_fn read);

/* Wall time in UTC, or else seconds; without the fraction's last zeroes. */
void source_case__print_time(FILE *out, const struct source_info *info, s64 ns);

#endif /* __PERF_TESTS_SOURCE_CASE_H */
