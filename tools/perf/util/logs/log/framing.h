/* SPDX-License-Identifier: GPL-2.0 */
/* Cuts a log into the pieces that may each have a stamp: lines, or JSON objects. */
#ifndef __PERF_LOGS_LOG_FRAMING_H
#define __PERF_LOGS_LOG_FRAMING_H

#include "util/logs/lines.h"

struct log_framing {
	bool blocks;		/* each object is spread over lines */
	char records[64];	/* the quoted name of arrays whose items are the pieces */

	u64 line;		/* where the last piece starts */
	u64 at, end;		/* what is left of an object with such arrays */
	bool in_array;
	pid_t pid;		/* as in struct log_entry */
};

int log_framing__rewind(struct log_framing *framing, struct lines *lines);
int log_framing__next_json(struct log_framing *framing, struct lines *lines, struct text *piece);

/* As lines__next() */
static inline int log_framing__next(struct log_framing *framing, struct lines *lines,
				    struct text *piece)
{
	if (unlikely(framing->blocks || *framing->records))
		return log_framing__next_json(framing, lines, piece);
	framing->line = lines->nr + 1;
	return lines__next(lines, piece);
}

#endif /* __PERF_LOGS_LOG_FRAMING_H */
