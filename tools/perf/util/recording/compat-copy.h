/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_RECORDING_COMPAT_COPY_H
#define __PERF_RECORDING_COMPAT_COPY_H

/* perf inject --compat: the changes that let an older perf read a copy of a recording. */

#include <stdbool.h>

struct evlist;
struct perf_data;
struct perf_session;
union perf_event;

/* Returns 0, or -EINVAL after saying why no older perf can read this recording. */
int compat_copy__prepare(struct perf_session *session, struct perf_data *output);

/* Whether the section of this feature is to be copied rather than written anew */
bool compat_copy__keeps_feature(int feat, bool finds_build_ids);

/*
 * The record to write in place of @event: itself, or a changed copy that lasts
 * until the next call. NULL, after saying why, if it cannot be expressed.
 */
union perf_event *compat_copy__record(struct evlist *evlist, union perf_event *event);

/* Converts the attributes in the header that was just written to @fd. */
int compat_copy__header(int fd);

#endif /* __PERF_RECORDING_COMPAT_COPY_H */
