/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_TIMELINE_OUTPUT_H
#define __PERF_TIMELINE_OUTPUT_H

#include <stdbool.h>
#include <stdio.h>
#include <sys/types.h>

/*
 * A file that appears complete or not at all. There can be one at a time. In
 * all of these, a path of "-" is standard input or output, and a failure has
 * been explained to the user.
 */
struct timeline_output {
	FILE		*fp;
	const char	*path;
	mode_t		max_mode;	/* what the inputs allow */
	char		*target;	/* what the temporary file replaces, if there is one */
};

void timeline_output__init(struct timeline_output *output, const char *path);

/* Fails if writing would change @input, a file or a directory of them. */
int timeline_output__add_input(struct timeline_output *output, const char *input);

int timeline_output__open(struct timeline_output *output);

/* Puts the file in its place if it is @complete and could all be written. */
int timeline_output__close(struct timeline_output *output, bool complete);

#endif /* __PERF_TIMELINE_OUTPUT_H */
