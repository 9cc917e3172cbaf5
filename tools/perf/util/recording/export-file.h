/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_RECORDING_EXPORT_FILE_H
#define __PERF_RECORDING_EXPORT_FILE_H

#include <stdbool.h>
#include <stdio.h>
#include <sys/types.h>

/*
 * A file that appears complete or not at all. There can be one at a time. In
 * all of these, a path of "-" is standard input or output, and a failure has
 * been explained to the user.
 */
struct export_file {
	FILE		*fp;
	const char	*path;
	mode_t		max_mode;	/* what the inputs allow */
	char		*target;	/* what the temporary file replaces, if there is one */
};

void export_file__init(struct export_file *output, const char *path);

/* Fails if writing would change @input, a file or a directory of them. */
int export_file__add_input(struct export_file *output, const char *input);

int export_file__open(struct export_file *output);

/* Puts the file in its place if it is @complete and could all be written. */
int export_file__close(struct export_file *output, bool complete);

#endif /* __PERF_RECORDING_EXPORT_FILE_H */
