/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_TIMELINE_PRINTER_H
#define __PERF_TIMELINE_PRINTER_H

#include <stdio.h>
#include "util/timeline/entry.h"

struct timeline_catalog;

/**
 * struct timeline_view - what a printer knows before the first entry
 * @fp:            where to print; errors are left in ferror()
 * @catalog:       has all the sources
 * @nr_recordings: how many of them are recordings
 * @earliest_ns:   no entry's time_ns is before this
 * @start_ns:      start of the time that was asked for; it is not earlier either
 * @end_ns:        its end. What reaches past these two is cut when drawn.
 * @on_wall:       false when times count from something other than the epoch
 * @all_samples:   do not sum up samples
 */
struct timeline_view {
	FILE				*fp;
	const struct timeline_catalog	*catalog;
	unsigned int			nr_recordings;
	s64				earliest_ns;
	s64				start_ns;
	s64				end_ns;
	bool				on_wall;
	bool				all_samples;
};

static inline s64 timeline_view__clip(const struct timeline_view *view, s64 time_ns)
{
	if (time_ns < view->start_ns)
		return view->start_ns;
	return time_ns > view->end_ns ? view->end_ns : time_ns;
}

/* The functions return 0 or a negative errno. Entries come in time order. */
struct timeline_printer {
	int	(*print)(struct timeline_printer *printer, const struct timeline_entry *entry);
	int	(*finish)(struct timeline_printer *printer);
	void	(*delete)(struct timeline_printer *printer);
};

/* These return NULL when out of memory. @view must outlive the printer. */
struct timeline_printer *timeline_text__new(const struct timeline_view *view);
struct timeline_printer *timeline_trace_json__new(const struct timeline_view *view);
struct timeline_printer *timeline_firefox__new(const struct timeline_view *view);
struct timeline_printer *timeline_svg__new(const struct timeline_view *view);

#endif /* __PERF_TIMELINE_PRINTER_H */
