/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_TIMELINE_OUTPUT_H
#define __PERF_TIMELINE_OUTPUT_H

#include <stdbool.h>
#include <stdio.h>

/*
 * A file that appears complete or not at all. There can be one at a time. In
 * all of these, a path of "-" is standard input or output, and a failure has
 * been explained to the user.
 */
struct timeline_output {
	FILE		*fp;
	const char	*path;
	char		*target;	/* what the temporary file replaces, if there is one */
};

/* Fails if writing to @path would change @input, a file or a directory of them. */
int timeline_output__check(const char *path, const char *input);

int timeline_output__open(struct timeline_output *output, const char *path);

/* Puts the file in its place if it is @complete and could all be written. */
int timeline_output__close(struct timeline_output *output, bool complete);

#endif /* __PERF_TIMELINE_OUTPUT_H */
