// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <stdlib.h>
#include <linux/kernel.h>
#include "util/text/array.h"
#include "util/timeline/trace-tracks.h"

/* Above any real id, which is below 2^22. */
#define MADE_UP_IDS	10000000

enum id_space {
	PIDS,
	TIDS,
};

void trace_tracks__init(struct trace_tracks *tracks)
{
	intern__init(&tracks->processes, sizeof(struct trace_process));
	intern__init(&tracks->tracks, sizeof(struct trace_track));
	intern__init(&tracks->taken, 0);
	tracks->last_made_up = MADE_UP_IDS;
}

void trace_tracks__exit(struct trace_tracks *tracks)
{
	for (size_t i = 0; i < tracks->tracks.nr; i++) {
		struct trace_track *track = tracks->tracks.items[i];

		free(track->ends_ns);
	}
	intern__clear(&tracks->processes);
	intern__clear(&tracks->tracks);
	intern__clear(&tracks->taken);
}

static int take_id(struct trace_tracks *tracks, enum id_space space, int wanted)
{
	if (wanted > 0 && wanted < MADE_UP_IDS &&
	    !intern__find_pair(&tracks->taken, space, wanted) &&
	    intern__findnew_pair(&tracks->taken, space, wanted))
		return wanted;
	return ++tracks->last_made_up;
}

/* The ids in a log name another source's threads, which are to keep them. */
static bool is_recorded(const struct timeline_entry *entry)
{
	return entry->thread && !(entry->flags & TIMELINE_LOGGED);
}

const struct trace_process *trace_tracks__process(struct trace_tracks *tracks,
						  const struct timeline_entry *entry)
{
	pid_t pid = is_recorded(entry) ? entry->thread->pid : -1;
	struct trace_process *process;

	process = intern__findnew_pair(&tracks->processes, entry->source, pid);
	if (!process)
		return NULL;
	if (!process->source) {
		process->source = entry->source;
		process->pid = take_id(tracks, PIDS, pid);
	}
	if (pid >= 0)
		process->thread = entry->thread;
	return process;
}

struct trace_track *trace_tracks__find(struct trace_tracks *tracks,
				       const struct timeline_entry *entry, const char *role)
{
	const void *owner = entry->thread ? (const void *)entry->thread : entry->source;
	bool per_cpu = entry->kind == TIMELINE_GAP;
	/* No string has so small an address as a CPU's number. */
	long key = per_cpu ? (long)(u16)entry->cpu + 1 : (long)role;
	struct trace_track *track = intern__find_pair(&tracks->tracks, owner, key);
	const struct trace_process *process;

	if (track)
		return track;

	process = trace_tracks__process(tracks, entry);
	track = process ? intern__findnew_pair(&tracks->tracks, owner, key) : NULL;
	if (track) {
		track->process = process;
		track->thread = entry->thread;
		track->role = role;
		track->cpu = per_cpu ? entry->cpu : -1;
		track->tid = take_id(tracks, TIDS,
				     is_recorded(entry) && !role ? entry->thread->tid : -1);
	}
	return track;
}

const char *trace_process__name(const struct trace_process *process, unsigned int nr_recordings,
				struct trace_name *name)
{
	const struct timeline_thread *thread = process->thread;
	size_t len = 0, size = sizeof(name->text);

	if (!thread || nr_recordings > 1)
		len = scnprintf(name->text, size, "%s%s", process->source->name,
				thread ? ": " : "");
	if (thread)
		len += scnprintf(name->text + len, size - len, "%s",
				 thread->process_comm ?: thread->comm ?: "process");
	if (thread && thread->pid != process->pid)
		scnprintf(name->text + len, size - len, " %d", thread->pid);
	return name->text;
}

const char *trace_track__name(const struct trace_track *track, struct trace_name *name)
{
	const struct timeline_thread *thread = track->thread;
	size_t len, size = sizeof(name->text);

	if (thread) {
		len = scnprintf(name->text, size, "%s",
				thread->comm ?: thread->tid >= 0 ? "tid" : "pid");
		if (thread->tid != track->tid)
			len += scnprintf(name->text + len, size - len, " %d",
					 thread->tid >= 0 ? thread->tid : thread->pid);
	} else if (track->cpu >= 0) {
		len = scnprintf(name->text, size, "CPU %d", track->cpu);
	} else {
		len = scnprintf(name->text, size, "%s", track->process->source->name);
	}
	if (track->role)
		scnprintf(name->text + len, size - len, " %s", track->role);
	return name->text;
}

static struct trace_track *next_lane(struct trace_tracks *tracks, const struct trace_track *track)
{
	struct trace_track *lane = intern__findnew_pair(&tracks->tracks, track, 0);

	if (lane && !lane->process) {
		lane->process = track->process;
		lane->thread = track->thread;
		lane->role = track->role;
		lane->cpu = track->cpu;
		lane->tid = take_id(tracks, TIDS, -1);
	}
	return lane;
}

/*
 * A viewer adds start and length in floating point, so two edges at the same
 * time may come out in either order. No two that must be ordered are left equal.
 */
static bool track__fits(struct trace_track *track, s64 start_ns, s64 *end_ns, bool nest)
{
	s64 outer_end_ns;

	while (track->depth && track->ends_ns[track->depth - 1] < start_ns)
		track->depth--;
	if (!track->depth)
		return true;

	outer_end_ns = track->ends_ns[track->depth - 1];
	if (!nest || start_ns == outer_end_ns || (*end_ns > outer_end_ns &&
						  (u64)*end_ns - outer_end_ns >= track->depth))
		return false;

	/* Spans that were given up together end together: each ends 1 ns before its parent. */
	if (*end_ns >= outer_end_ns)
		*end_ns = outer_end_ns - 1;
	return true;
}

int trace_tracks__place(struct trace_tracks *tracks, struct trace_track **track,
			s64 start_ns, s64 *end_ns, bool nest)
{
	for (int lane = 1; !track__fits(*track, start_ns, end_ns, nest); lane++) {
		if (lane == TRACE_MAX_LANES) {
			*track = NULL;
			return 0;
		}
		*track = next_lane(tracks, *track);
		if (!*track)
			return -ENOMEM;
	}

	if (array__make_room((*track)->ends_ns, (*track)->depth, (*track)->alloc))
		return -ENOMEM;
	(*track)->ends_ns[(*track)->depth++] = *end_ns;
	return 0;
}
