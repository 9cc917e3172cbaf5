/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_TIMELINE_SPOOL_H
#define __PERF_TIMELINE_SPOOL_H

#include "util/timeline/entry.h"

struct sorter;

/*
 * Takes entries in any order and is then a stream of them, in bounded memory.
 * A span is known only at its end, and a clock can step back, so a recording
 * does not yield its entries in order.
 */
struct timeline_spool {
	struct timeline_stream	stream;
	struct sorter		*sorter;
	u64			nr;
	/* The time that the entries cover, if there are any. */
	s64			start_ns;
	s64			end_ns;
};

/* These return 0 or a negative errno. A failure of the temporary file has been explained. */
int timeline_spool__init(struct timeline_spool *spool);
int timeline_spool__add(struct timeline_spool *spool, const struct timeline_entry *entry);
/* Adds a TIMELINE_BEGIN, and the TIMELINE_END for it at @end_ns. */
int timeline_spool__add_span(struct timeline_spool *spool, const struct timeline_entry *begin,
			     s64 end_ns);
/* Ends the adding. */
int timeline_spool__rewind(struct timeline_spool *spool);
void timeline_spool__exit(struct timeline_spool *spool);

#endif /* __PERF_TIMELINE_SPOOL_H */
