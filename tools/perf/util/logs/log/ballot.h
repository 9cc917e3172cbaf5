/* SPDX-License-Identifier: GPL-2.0 */
/* Weighs the evidence for which of a log's stamps is the time of its entries. */
#ifndef __PERF_LOGS_LOG_BALLOT_H
#define __PERF_LOGS_LOG_BALLOT_H

#include "util/logs/log/layout.h"
#include "util/logs/timebase.h"

#define CANDIDATES_MAX	128

/* How usual a place is for the time of an entry */
enum {
	WEIGHT_STRAY	= 1,	/* after another stamp, in a name, or under some other key */
	WEIGHT_FIRST	= 8,	/* the first stamp of its line */
	WEIGHT_USUAL	= 32,	/* at the start, in brackets, or under a time's key */
};

/* A form in a place, and what the stamps there have been like */
struct candidate {
	struct log_layout layout;
	u64 score, nr;
	int weight;		/* the greatest */
	bool whole;		/* a whole number, as an ID or a size is */
	bool named;		/* by a time's key, or by "Time:" */

	struct stamp first, last;
	char first_text[48];
	size_t first_at;
	u64 first_line, last_piece;
	s64 min_ns, max_ns, resolution_ns;
	u64 nr_up, nr_down, nr_zone_apart;

	/* Of a time of day: lines with a date elsewhere, and with a day and month before it */
	u64 nr_dated, nr_half_dated;
	struct stamp_padding padding;
	char zone[48];		/* the word after it, if that is the same on all lines */
	/* Lines on which it agrees with a stamp that says less: in some zone, and as written */
	u64 nr_agreeing, nr_same;
	struct stamp completed;	/* the first such stamp, with its date */
};

struct ballot {
	struct candidate candidates[CANDIDATES_MAX];
	int nr;
	u64 nr_pieces;
	u64 nr_lines;		/* that are not indented */

	/* The line in hand */
	struct text text;
	u64 line;
	bool indented;
};

struct log_choice {
	struct candidate winner;
	bool dated_apart;	/* see log_stamp__add_date() */
	/* Another stamp on the same lines that is more precise. Its form is NULL if none is. */
	struct log_layout finer;
};

/* Counts a stamp of the line in hand. Returns its candidate, or NULL. */
struct candidate *ballot__vote(struct ballot *ballot, const struct log_layout *layout,
			       const struct log_stamp *found, int weight);
void ballot__end_line(struct ballot *ballot);

/* Refuses when in doubt. Gives @tb a title if the lines have their date in another stamp. */
int ballot__choose(const struct ballot *ballot, struct timebase *tb, struct log_choice *choice);

#endif /* __PERF_LOGS_LOG_BALLOT_H */
