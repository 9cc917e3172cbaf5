/* SPDX-License-Identifier: GPL-2.0 */
/* The logs that make spans without --match. */
#ifndef __PERF_SPAN_LOG_FORMATS_H
#define __PERF_SPAN_LOG_FORMATS_H

#include <linux/types.h>
#include "util/text/scan.h"

enum log_role {
	LOG_TOOK,
	LOG_TID,
	LOG_PID,
	LOG_BEGIN,
	LOG_END,
	LOG_NAME,
	LOG_COMM,
	LOG_TRACE,
	NR_LOG_ROLES,
};

/**
 * struct log_fields - the parts of an entry that say something of its span
 * @of:        by role; .s is NULL for what the entry lacks
 * @unit_ns:   of a bare duration, or 0 if that is to be found near it
 * @loose_tid: the tid may be a runtime's own number for the thread
 */
struct log_fields {
	struct text	of[NR_LOG_ROLES];
	u64		unit_ns;
	bool		loose_tid;
};

/**
 * struct log_format - a kind of log
 * @name:     for the user
 * @regex:    as for --match; or NULL, and then
 * @scan:     says whether an entry is a span, and fills in @fields
 * @programs: the names that its writer may run under, with blanks between; or NULL
 * @at_start: an entry's stamp is when its span began
 * @escaped:  texts are JSON strings
 * @csv:      quotes in texts are doubled
 * @repeats:  one entry may hold several spans
 * @all_threads: every thread of its process works for it, as in a pause or a proxy
 */
struct log_format {
	const char	*name;
	const char	*regex;
	bool		(*scan)(struct text entry, struct log_fields *fields);
	const char	*programs;
	bool		at_start;
	bool		escaped;
	bool		csv;
	bool		repeats;
	bool		all_threads;
};

/* The more telling come first. The last has no name. */
extern const struct log_format log_formats[];

#endif /* __PERF_SPAN_LOG_FORMATS_H */
