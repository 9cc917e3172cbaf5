/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_SPAN_LOG_MATCH_H
#define __PERF_SPAN_LOG_MATCH_H

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>
#include <linux/types.h>

#include "util/span/log-formats.h"

/* Turns the entries of a log into spans, by regular expressions or else by a known format. */
struct log_match;
struct option;

#define LOG_MATCH_MAX	32

/* @regexes ends at its first NULL. */
struct log_match_opts {
	const char	*regexes[LOG_MATCH_MAX + 1];
	const char	*before;
	const char	*after;
	const char	*around;
};

#define OPTS_LOG_MATCH(opts)								\
	OPT_CALLBACK(0, "match", (opts), "regex",					\
		     "make spans of the --log lines that match; groups: took, tid, pid, name...", \
		     log_match_opts__parse_regex),					\
	OPT_STRING(0, "before", &(opts)->before, "time",				\
		   "a --match span begins this long before its line"),			\
	OPT_STRING(0, "after", &(opts)->after, "time",					\
		   "a --match span ends this long after its line"),			\
	OPT_STRING(0, "around", &(opts)->around, "time", "both --before and --after")

int log_match_opts__parse_regex(const struct option *opt, const char *arg, int unset);

/**
 * struct log_text - an entry, and what is known of its log
 * @text:          the entry
 * @log:           the log's name
 * @resolution_ns: what its stamps are cut to
 * @at_start:      stamp=start
 * @at_end:        stamp=end
 * @unit_ns:       took=, or 0
 * @time_of:       how long after the entry's stamp another in it is; false if that is none
 */
struct log_text {
	struct text	text;
	const char	*log;
	s64		resolution_ns;
	bool		at_start;
	bool		at_end;
	u64		unit_ns;
	bool		(*time_of)(const struct log_text *in, struct text stamp, s64 *after_ns,
				   s64 *resolution_ns);
};

/**
 * struct log_span - what one entry says
 * @name:      the group of that name; or NULL
 * @name_len:  its length
 * @before_ns: the window to look at begins this long before the entry's stamp
 * @after_ns:  and ends this long after it; either may be negative
 * @length_ns: what it took; without that, the window that was asked for
 * @pid:       -1 if not given
 * @tid:       likewise
 * @slack_ns:  how far the stamp's resolution may have moved a window that it did not widen
 * @no_unit:   nothing gave @length_ns a unit, so seconds were assumed
 * @loose_tid: @tid may be a runtime's own number for the thread
 * @comm:      the thread's name, or empty
 * @trace:     the ID that all spans of its request have, or empty
 * @format:    the known format, or NULL
 * @rest:      the part of the entry that may hold more spans; set even if there is no span
 */
struct log_span {
	const char		*name;
	size_t			name_len;
	s64			before_ns;
	s64			after_ns;
	u64			length_ns;
	pid_t			pid;
	pid_t			tid;
	u64			slack_ns;
	bool			no_unit;
	bool			loose_tid;
	struct text		comm;
	struct text		trace;
	const struct log_format	*format;
	struct text		rest;
};

/* Returns 0, or a negative errno after printing the cause. */
int log_match__new(struct log_match **match, const struct log_match_opts *opts);
void log_match__delete(struct log_match *match);

/* There is no --match, so that a log must be in a known format. */
bool log_match__by_format(const struct log_match *match);

/* Does an option, or a group in each expression, give spans a length? */
bool log_match__has_window(const struct log_match *match);

/*
 * Before a log's entries are applied, give them to each of these from the first on,
 * until it returns 1. Else they return 0, or a negative errno after printing the cause.
 *
 * Without --match, this finds the format, which log_match__choose() names or refuses.
 */
int log_match__vote(struct log_match *match, struct text entry);
int log_match__choose(struct log_match *match, const struct log_text *in);
/* Whether "1,170" is a thousand or about one shows in the log's other durations. */
int log_match__detect(struct log_match *match, struct text entry);

/*
 * The first expression that matches applies. Returns 1 for a span, whose texts last
 * until the next call; 0 for none; or a negative errno after printing the cause.
 */
int log_match__apply(struct log_match *match, const struct log_text *in, struct log_span *span);

/* After each log: tells on stderr what was assumed, widened or left out. */
void log_match__print_notes(struct log_match *match, const char *log_name);

#endif /* __PERF_SPAN_LOG_MATCH_H */
