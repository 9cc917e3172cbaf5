/* SPDX-License-Identifier: GPL-2.0 */
/* Where a log's lines have their timestamp, and in what form. */
#ifndef __PERF_LOGS_LOG_LAYOUT_H
#define __PERF_LOGS_LOG_LAYOUT_H

#include "util/text/json-scan.h"
#include "util/strbuf.h"
#include "util/walltime/stamp.h"

#define LOG_KEY_SIZE	64
#define LOG_KEY_DEPTH	3

enum log_place {
	PLACE_WORD,		/* in word @word, from 0 */
	PLACE_LAST_WORD,	/* the same, from the end of the line */
	PLACE_KEY,		/* keys[0]=STAMP */
	PLACE_JSON,		/* the member keys[0].keys[1]... */
};

struct log_layout {
	enum log_place place;
	int word;
	char lead;		/* what comes before it in the word, or ' ' for nothing */
	bool indented;		/* a line that starts with a blank may be an entry */
	bool prefixed;		/* other text may come before the JSON object */
	int nr_keys;
	char keys[LOG_KEY_DEPTH][LOG_KEY_SIZE];
	struct stamp_parser parser;
};

struct log_stamp {
	struct stamp stamp;
	const char *s, *end;
};

/* Finds the stamp in its place. */
bool log_layout__match(struct log_layout *layout, struct text line, struct log_stamp *found);
/* For a line that has none there: the same form elsewhere, or another with a date. */
bool log_layout__match_moved(struct log_layout *layout, struct text line, struct log_stamp *found);
bool log_layout__match_other(struct text line, struct log_stamp *found);

/* "in word 4", and the value of column= that means it. */
void log_layout__describe(const struct log_layout *layout, char *buf, size_t size);
void log_layout__column(const struct log_layout *layout, char *buf, size_t size);

/* @line without a terminal's control sequences, in @buf if it has any. */
struct text log_line__plain(struct text line, struct strbuf *buf);
/* Where in @line the byte @at of that is. */
size_t log_line__offset(struct text line, size_t at);

/* Gives a time of day the date that stands elsewhere on its line, before it or right after. */
bool log_stamp__add_date(struct log_stamp *found, struct text line);

/* For detect.c. */
const char *log_line__skip_preamble(const char *p, const char *end);
bool log_json__parse(struct stamp_parser *parser, const struct stamp_choice *detect,
		     struct text value, struct stamp *stamp);

#endif /* __PERF_LOGS_LOG_LAYOUT_H */
