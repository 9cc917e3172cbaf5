/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_RECORDING_EXPORT_H
#define __PERF_RECORDING_EXPORT_H

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/*
 * @mode, narrowed for a file that is made from @input ("-" is standard input):
 * it is its owner's alone, unless everyone may read @input. The group's access
 * goes too, since the two files need not have the same group.
 */
static inline mode_t export__mode(mode_t mode, const char *input)
{
	struct stat st;
	int err = strcmp(input, "-") ? stat(input, &st) : fstat(STDIN_FILENO, &st);

	return !err && (st.st_mode & 0004) ? mode : mode & 0700;
}

/* The same for a file that may have been there before. */
static inline void export__narrow(int fd, const char *input)
{
	struct stat st;

	if (!fstat(fd, &st) && S_ISREG(st.st_mode))
		fchmod(fd, export__mode(st.st_mode & 07777, input));
}

#endif /* __PERF_RECORDING_EXPORT_H */
