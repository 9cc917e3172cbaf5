/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_TEXT_ESCAPE_H
#define __PERF_TEXT_ESCAPE_H

#include <stddef.h>
#include <stdio.h>

/*
 * Make bytes that someone else chose safe to show.  The input need not end in
 * a NUL and may contain some.  In every style the output is valid UTF-8 on one
 * line, without control characters or bidirectional overrides, and a byte that
 * is not UTF-8 reads \xNN.
 */
enum escape_style {
	/* For a terminal: \n, \t, \x1b, \u202e.  A backslash stays as it is. */
	ESCAPE_LINE,
	/* The same, but tabs are kept. */
	ESCAPE_LINE_TABS,
	/* The inside of a JSON string.  Valid UTF-8 decodes to itself. */
	ESCAPE_JSON,
	/* ESCAPE_LINE as XML character data, or inside a quoted attribute. */
	ESCAPE_XML,
};

/* The most output that one byte of input can give. */
#define ESCAPE_MAX_GROWTH	6

/* How many leading bytes of @text need no change. */
size_t escape__plain_len(const char *text, size_t len, enum escape_style style);

/* Returns the length of the output.  Errors are left in ferror(@fp). */
size_t escape__fprintf(FILE *fp, const char *text, size_t len, enum escape_style style);

/*
 * Like scnprintf(), ends @buf with a NUL and returns the length stored.  What
 * does not fit is cut between characters, never inside one or its escape.
 */
size_t escape__scnprintf(char *buf, size_t size, const char *text, size_t len,
			 enum escape_style style);

/* Returns a string to free(), or NULL when out of memory. */
char *escape__strdup(const char *text, size_t len, enum escape_style style);

/*
 * One field of a row whose fields are separated by @sep: ESCAPE_LINE, in quotes
 * where RFC 4180 needs them, and after an apostrophe if a spreadsheet would
 * take it for a formula.  For text only: that includes a negative number.
 */
size_t escape__fprintf_csv(FILE *fp, const char *text, size_t len, const char *sep);

#endif /* __PERF_TEXT_ESCAPE_H */
