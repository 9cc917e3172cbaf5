/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_SPAN_LOG_MATCH_H
#define __PERF_SPAN_LOG_MATCH_H

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>
#include <linux/types.h>

/* Turns the entries of a log that match a regular expression into spans. */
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
		     "make spans of the --log lines that match; groups: took, tid, pid, name", \
		     log_match_opts__parse_regex),					\
	OPT_STRING(0, "before", &(opts)->before, "time",				\
		   "a --match span begins this long before its line"),			\
	OPT_STRING(0, "after", &(opts)->after, "time",					\
		   "a --match span ends this long after its line"),			\
	OPT_STRING(0, "around", &(opts)->around, "time", "both --before and --after")

int log_match_opts__parse_regex(const struct option *opt, const char *arg, int unset);

/**
 * struct log_span - what one entry says
 * @name:      the group of that name, within the entry's text; or NULL
 * @name_len:  its length
 * @before_ns: the window to look at begins this long before the entry's stamp
 * @after_ns:  and ends this long after it
 * @length_ns: what it took; without that, the window that was asked for
 * @slack_ns:  how far the stamp's resolution may have moved a window that it did not widen
 * @pid:       -1 if not given
 * @tid:       likewise
 * @no_unit:   nothing gave @length_ns a unit, so seconds were assumed
 */
struct log_span {
	const char	*name;
	size_t		name_len;
	s64		before_ns;
	s64		after_ns;
	u64		length_ns;
	u64		slack_ns;
	pid_t		pid;
	pid_t		tid;
	bool		no_unit;
};

/* Returns 0, or a negative errno after printing the cause. */
int log_match__new(struct log_match **match, const struct log_match_opts *opts);
void log_match__delete(struct log_match *match);

/* Does an option, or a took group in each expression, give spans a length? */
bool log_match__has_window(const struct log_match *match);

/*
 * Whether "1,170" is a thousand or about one shows in the log's other durations.
 * Give this a log's entries from the first on, until it returns 1, before any
 * is applied. Else it returns 0, or a negative errno after printing the cause.
 */
int log_match__detect(struct log_match *match, const char *text, size_t len);

/*
 * The first expression that matches applies. @resolution_ns is what the log's
 * stamps are cut to. Returns 1 for a span, 0 for none, or a negative errno
 * after printing the cause.
 */
int log_match__apply(struct log_match *match, const char *text, size_t len,
		     s64 resolution_ns, struct log_span *span);

/* After each log: tells on stderr what was assumed, widened or left out. */
void log_match__print_notes(struct log_match *match, const char *log_name);

#endif /* __PERF_SPAN_LOG_MATCH_H */
