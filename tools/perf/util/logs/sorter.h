/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A stable sort of byte strings by a time, in bounded memory: what does not fit
 * goes to a temporary file. Functions return a negative errno and print nothing.
 */
#ifndef __PERF_LOGS_SORTER_H
#define __PERF_LOGS_SORTER_H

#include <stddef.h>
#include <linux/types.h>

#define SORTER_MEMORY	(16 << 20)

struct sorter;

struct sorter *sorter__new(size_t memory);
void sorter__delete(struct sorter *sorter);

/* Adds a record of @len bytes, which the caller then stores at @data (aligned to 8). */
int sorter__reserve(struct sorter *sorter, s64 key, size_t len, void **data);

/* Ends the adding, and starts or restarts the reading. */
int sorter__rewind(struct sorter *sorter);
/* Returns 1 and a record that is valid until the next call, or 0 at the end. */
int sorter__next(struct sorter *sorter, s64 *key, const void **data, size_t *len);

#endif /* __PERF_LOGS_SORTER_H */
