/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_RECORDING_SALVAGE_H
#define __PERF_RECORDING_SALVAGE_H

/*
 * Reading what is left of a cut-off or damaged recording. Each part of the file
 * is checked just before the code that trusts it runs; what fails the check is
 * left out, and the user is told.
 */

#include <stdbool.h>
#include <stddef.h>
#include <linux/compiler.h>
#include <linux/types.h>

#include "util/recording/damage.h"

struct decomp;
struct perf_event_header;
struct perf_file_header;
struct perf_header;
struct perf_sample;
struct perf_session;
union perf_event;

#define ALL_FEATURES_LOST	(~0ULL)

/*
 * Fits the session's idea of the file to what is really there. Returns 0, or
 * -EINVAL after saying that nothing can be read.
 */
int salvage__check_header(struct perf_session *session, struct perf_file_header *f_header);

/* Whether the section of a feature is laid out as its reader expects */
bool salvage__feature_is_sound(int feat, const void *data, size_t size, bool needs_swap);

bool salvage__feature_is_lost(const struct perf_header *header, int feat);
bool salvage__all_features_are_lost(const struct perf_header *header);

/* Takes the result of reading a feature, and returns 0: the others are still read. */
int salvage__feature_was_read(struct perf_header *header, int feat, int err);

/* Makes the session usable without the features that it lost. */
void salvage__replace_features(struct perf_session *session);

/*
 * How many bytes precede the next record that is whole and has a sound header:
 * 0 but for damage. The search starts at @head in a window of the file, which
 * is @offset in the file itself, and the records stop at @end.
 */
u64 salvage__find_record(struct perf_session *session, const void *window, u64 head,
			 u64 window_size, u64 offset, u64 end);

/* If the next record of @decomp is unsound, drops the rest of it and returns true. */
bool salvage__skip_decompressed(struct perf_session *session, struct decomp *decomp);

/* Whether @header is unsound. A stream cannot be searched, so that ends it. */
bool salvage__ends_stream(struct perf_session *session, const struct perf_event_header *header,
			  u64 offset);

/* These return true, having counted it, for a record that has to be left out. */
bool salvage__skip_record(struct perf_session *session, const union perf_event *event, u64 offset);
bool salvage__skip_unparsed(struct perf_session *session, const union perf_event *event,
			    u64 offset);
bool salvage__skip_sample(struct perf_session *session, const union perf_event *event,
			  const struct perf_sample *sample, u64 offset);

#endif /* __PERF_RECORDING_SALVAGE_H */
