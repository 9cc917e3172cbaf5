/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_LATENCY_PERF_DATA_H
#define __PERF_LATENCY_PERF_DATA_H

#include <stdbool.h>

struct latency_recording;
struct latency_result;
struct latency_window;

/* Returns NULL after saying why. @result must outlive the recording. */
struct latency_recording *latency_recording__create(const char *path,
						    const struct latency_result *result);
/* These return 0 or a negative errno. */
int latency_recording__add(struct latency_recording *rec, const struct latency_window *window);
int latency_recording__poll(struct latency_recording *rec);
/* Completes the file and frees @rec, even if it fails. */
int latency_recording__close(struct latency_recording *rec);

/* Initializes @result, short of finishing it. On failure it says why and leaves nothing to free. */
int latency_recording__read(const char *path, bool force, struct latency_result *result);

#endif /* __PERF_LATENCY_PERF_DATA_H */
