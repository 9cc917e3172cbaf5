/* SPDX-License-Identifier: GPL-2.0 */
/* The source_context of one or more recordings. */
#ifndef __PERF_REPORT_PLACEMENT_H
#define __PERF_REPORT_PLACEMENT_H

#include "util/logs/source.h"

struct log_who;

struct source_context *source_recording__new(void);
void source_recording__delete(struct source_context *ctx);

/*
 * Adds the recording at @path, which the caller has found fit to read. It is
 * opened in sessions of its own, and only once a reader asks something. A pipe
 * cannot be read again, so it gives no answers. Returns 0 or -ENOMEM.
 */
int source_recording__add(struct source_context *ctx, const char *path);

/*
 * Turns the IDs of @who into those of a run that has its task, as for a pipe: by
 * this one line. Its times are wall times. Returns 0, or a negative errno.
 */
int source_recording__find_task(struct source_context *ctx, const struct source_spec *spec,
				struct log_who *who);

#endif /* __PERF_REPORT_PLACEMENT_H */
