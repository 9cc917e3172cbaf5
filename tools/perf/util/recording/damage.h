/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_RECORDING_DAMAGE_H
#define __PERF_RECORDING_DAMAGE_H

/* What a run lacks because its file is damaged or cut off, and when that was. */

#include <stdbool.h>
#include <stddef.h>
#include <linux/compiler.h>
#include <linux/types.h>

struct perf_session;
union perf_event;

#define DAMAGE_NO_END	(~0ULL)

/* Records of any thread and CPU may be missing between these two sample times. */
struct damage_stretch {
	u64	start;
	u64	end;
};

/**
 * struct perf_damage - what a session had to leave out of its input
 * @stretches:	   see damage__stretches()
 * @nr_stretches:  how many
 * @alloc:	   how many there is room for
 * @last_time:	   of the record that came last in the file
 * @round_max:	   the latest time in this round, the one before and the one before that
 * @unordered:	   the file is not in order of time
 * @hole_start:	   the earliest time that the latest hole can have held
 * @hole_rounds:   how many rounds must end before all records are later than that hole
 * @endless:	   nothing more will be read of some stream of records
 * @cut_off:	   the header does not give the true end of the records
 * @inherited:	   this is a copy of a damaged recording
 * @skipped_bytes: the size of what was left out of the records
 * @first_offset:  where the first of that is
 * @lost_features: a bit for each HEADER_* whose section must not be read
 * @newer:	   what was skipped because only a newer perf knows it
 * @forward:	   writes a record to the copy that is being made, or is NULL
 * @summary:	   the text of damage__summary()
 */
struct perf_damage {
	struct damage_stretch	*stretches;
	size_t			nr_stretches;
	size_t			alloc;
	u64			last_time;
	u64			round_max[3];
	bool			unordered;
	u64			hole_start;
	int			hole_rounds;
	bool			endless;
	bool			cut_off;
	bool			inherited;
	u64			skipped_bytes;
	u64			first_offset;
	u64			lost_features;
	struct {
		unsigned int	attr_bytes;
		unsigned int	features;
		unsigned long	records;
	} newer;
	int			(*forward)(struct perf_session *session, union perf_event *event);
	char			summary[160];
};

/*
 * The stretches of @run, in order and apart; returns how many. They are found
 * as the run is read, ahead of the sorted records that they affect, and hold
 * until the next record. The last has DAMAGE_NO_END until its end is known, and
 * keeps it if the run is cut off.
 */
size_t damage__stretches(const struct perf_session *run, const struct damage_stretch **stretches);

/*
 * One line on what @run lacks, as in "cut off: its last records are missing", or
 * NULL if it is sound. Complete once the run has been read.
 */
const char *damage__summary(const struct perf_session *run);

/* Warns "PATH ...", but only once, however many sessions read @path. */
void damage__warn(const char *path, const char *fmt, ...) __printf(2, 3);

/* Tells the user what was left out of the records. */
void damage__report(const struct perf_session *session);

/* The rest is for salvage. Those that return int give 0 or a negative errno. */

/* A record with this @time, once bytes have been left out; and the end of any round */
int damage__pass_after_hole(struct perf_session *session, u64 time, bool first_unordered);
void damage__pass_round(struct perf_session *session);

/* @size bytes are left out at @offset, where the file is being read. */
int damage__add_hole(struct perf_session *session, u64 offset, u64 size);

/* The same, and with them all that follows in their file or stream */
int damage__add_cut(struct perf_session *session, u64 offset, u64 size);

/* One record is left out, after it was sorted by its @time. */
int damage__add_record(struct perf_session *session, u64 offset, u64 size, u64 time);

/* Lets a copy know of a fault that cost no stretch of time, if there is one. */
int damage__note_summary(struct perf_session *session);

/* Takes in a note that perf_damage::forward wrote. Any other record is ignored. */
int damage__read_note(struct perf_session *session, const union perf_event *event);

#endif /* __PERF_RECORDING_DAMAGE_H */
