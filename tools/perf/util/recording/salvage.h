/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_RECORDING_SALVAGE_H
#define __PERF_RECORDING_SALVAGE_H

/*
 * Going on where a reader would give up: at damage, at the end of a cut-off file
 * and at what only a newer perf knows. These are the hooks of header.c and
 * session.c. They know how sections and records are framed, and leave what is
 * inside to its own reader. damage.h keeps the account.
 *
 * Those that run for every record pass a sound one inline, and call their
 * namesake with two underscores for any other.
 */

#include <errno.h>
#include <stdbool.h>
#include <string.h>
#include <linux/kernel.h>
#include <linux/types.h>

#include "perf.h"
#include "util/recording/damage.h"
#include "util/sample.h"
#include "util/session.h"

/*
 * Fits the session's idea of the file to what is really there. Returns 0, or
 * -EINVAL after saying that nothing can be read.
 */
int salvage__check_header(struct perf_session *session, struct perf_file_header *f_header);

bool salvage__all_features_are_lost(const struct perf_header *header);

/* Calls @process, unless the feature is lost, as it is from then on if that fails. Returns 0. */
int salvage__feature(int (*process)(struct perf_file_section *section, struct perf_header *header,
				    int feat, int fd, void *data),
		     struct perf_file_section *section, struct perf_header *header, int feat,
		     int fd, void *data);

/* Makes the session usable without the features that it lost. */
void salvage__replace_features(struct perf_session *session);

s64 __salvage__find_record(struct perf_session *session, const void *window, u64 head,
			   u64 window_size, u64 offset, u64 end);
union perf_event *__salvage__known_record(struct perf_session *session, union perf_event *event);
int __salvage__delivered(struct perf_session *session, union perf_event *event, u64 offset);

/*
 * How many bytes precede the next whole record: 0 but for damage, or a negative
 * errno. The search starts at @head in a window of the file, which is @offset in
 * the file itself, and the records stop at @end.
 */
static inline s64 salvage__find_record(struct perf_session *session, const void *window, u64 head,
				       u64 window_size, u64 offset, u64 end)
{
	const struct perf_event_header *header = window + head;
	const u64 stop = min(head + end - offset, window_size);
	u64 next = 0;

	if (head + sizeof(*header) <= stop && !session->header.needs_swap &&
	    header->type == PERF_RECORD_SAMPLE && header->size >= sizeof(*header) &&
	    head + header->size + sizeof(next) <= stop)
		memcpy(&next, window + head + header->size, sizeof(next));
	return next ? 0 : __salvage__find_record(session, window, head, window_size, offset, end);
}

/* After the last record of a file, which ends at @offset */
int salvage__end_records(struct perf_session *session, u64 offset);

/* A stream cannot be searched, so what is no record ends it. These return whether it does. */
bool salvage__ends_stream(struct perf_session *session, const struct perf_event_header *header,
			  u64 offset);
bool salvage__skip_decompressed(struct perf_session *session, struct decomp *decomp);

/* @event as this perf knows it, perhaps in a copy that lasts until the next call, or NULL */
static inline union perf_event *salvage__known_record(struct perf_session *session,
						      union perf_event *event)
{
	if (likely(event->header.type < PERF_RECORD_MAX))
		return event;
	return __salvage__known_record(session, event);
}

/*
 * Sees each record in the order of the file, and sets *@time if it has one.
 * Returns 1 to leave it out, 0 or a negative errno.
 */
int salvage__follow(struct perf_session *session, union perf_event *event, u64 offset, u64 *time);

/* Takes the result of handling one of perf's own records, and returns that to go on with. */
s64 salvage__user_record(struct perf_session *session, const union perf_event *event, u64 offset,
			 s64 result);

/* Whether a record that could be parsed would take its handlers out of bounds */
static inline bool salvage__sample_is_damaged(const struct perf_session *session,
					      const struct perf_sample *sample)
{
	return sample->cpu != (u32)-1 &&
	       sample->cpu >= (u32)max(MAX_NR_CPUS, session->header.env.nr_cpus_avail);
}

/* As salvage__user_record(), for the kernel's. Such a one, like any unparsed, gives -EFAULT. */
static inline int salvage__delivered(struct perf_session *session, union perf_event *event,
				     u64 offset, int result)
{
	return likely(result != -EFAULT) ? result : __salvage__delivered(session, event, offset);
}

#endif /* __PERF_RECORDING_SALVAGE_H */
