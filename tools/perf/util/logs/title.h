/* SPDX-License-Identifier: GPL-2.0 */
/* Dates that a file states apart from its stamps. */
#ifndef __PERF_LOGS_TITLE_H
#define __PERF_LOGS_TITLE_H

#include "util/walltime/stamp.h"

/*
 * Finds the first date with a year that starts within @reach bytes of @line,
 * and the time if one follows it. Returns where it starts, or NULL.
 */
const char *title__find_date(struct text line, size_t reach, struct stamp *stamp);

enum title_kind {
	TITLE_NONE,
	TITLE_DATE,	/* "#Date: 2026-12-20", sysstat's banner */
	TITLE_START,	/* "# started on Fri Dec 25 11:19:44 2026" */
};

/* Whether @line, which is no entry, dates those that follow it. */
enum title_kind title__parse(struct text line, struct stamp *stamp);

static inline bool stamp__has_time(const struct stamp *stamp)
{
	return stamp->resolution_ns < NSEC_PER_DAY;
}

#endif /* __PERF_LOGS_TITLE_H */
