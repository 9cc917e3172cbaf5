/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_SPAN_NAME_H
#define __PERF_SPAN_NAME_H

#include <stdbool.h>
#include <stddef.h>

struct option;

/* The arguments of --span. All zeroes is an empty list. */
struct span_globs {
	const char	**globs;
	size_t		nr;
	size_t		alloc;
};

#define OPT_SPAN_GLOBS(globs, help) \
	OPT_CALLBACK(0, "span", (globs), "glob", help, span_globs__parse)

int span_globs__parse(const struct option *opt, const char *arg, int unset);
void span_globs__exit(struct span_globs *globs);

/*
 * An empty list matches every name. A glob also matches the name that reads
 * just like it, so a name can be copied from a report whatever is in it.
 */
bool span_globs__match(const struct span_globs *globs, const char *name);

/* Is one of them just this ID, in any letter case? A pattern for names is not to match IDs. */
bool span_globs__has(const struct span_globs *globs, const char *id);

/*
 * Programs put an id into a span's name: "request 4711". These make the glob
 * that stands for all such names. The result is never longer than @name, plus
 * the "*" of span_name__first_word(); free() it. NULL means out of memory.
 */

/*
 * Each number, hexadecimal id or UUID becomes '*': "GET /user/17" is "GET /user/"
 * and a star. Well-known terms such as "md5" stay.
 */
char *span_name__fold(const char *name);

/* All but the first word becomes '*': "GET /index.html" is "GET *". */
char *span_name__first_word(const char *name);

/*
 * The one copy of @name, which stays until the program ends, so that names can
 * be compared by address. NULL means out of memory.
 */
const char *span_name__intern(const char *name);

#endif /* __PERF_SPAN_NAME_H */
