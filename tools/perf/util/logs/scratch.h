/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_LOGS_SCRATCH_H
#define __PERF_LOGS_SCRATCH_H

#include <stddef.h>
#include <linux/types.h>

/* A file with no name, in $TMPDIR if that is set. All three return a negative errno. */
int scratch__open(void);
int scratch__append(int fd, const void *buf, size_t len);
int scratch__read(int fd, void *buf, size_t len, u64 offset);

#endif /* __PERF_LOGS_SCRATCH_H */
