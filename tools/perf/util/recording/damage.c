// SPDX-License-Identifier: GPL-2.0
/*
 * A hole in the file is no one stretch of time. Each round has a piece of every
 * CPU's buffer, so all that is sure is that a record is later than those two
 * rounds before it. Only in a file that is in order of time do the records on
 * either side bound the hole.
 */
#include "util/recording/damage.h"

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <linux/bitops.h>
#include <linux/kernel.h>

#include "util/debug.h"
#include "util/event.h"
#include "util/recording/run.h"
#include "util/session.h"
#include "util/strlist.h"
#include "util/text/array.h"

/*
 * A copy keeps its original's stretches in PERF_RECORD_HEADER_EVENT_TYPE, which
 * every perf since 3.11 passes over. The name holds the arguments of mark().
 */
#define NOTE_ID		0x444547414d4144ULL	/* "DAMAGED" */
#define NOTE_FORMAT	"%" PRIx64 " %" PRIx64

static int add_stretch(struct perf_damage *damage, u64 start, u64 end)
{
	struct damage_stretch *all;
	size_t from, to;

	if (array__make_room(damage->stretches, damage->nr_stretches, damage->alloc))
		return -ENOMEM;
	all = damage->stretches;

	for (to = damage->nr_stretches; to && all[to - 1].start > end; to--)
		;
	for (from = to; from && all[from - 1].end >= start; from--) {
		start = min(start, all[from - 1].start);
		end = max(end, all[from - 1].end);
	}
	memmove(&all[from + 1], &all[to], (damage->nr_stretches - to) * sizeof(*all));
	all[from] = (struct damage_stretch) { start, end };
	damage->nr_stretches += from + 1 - to;
	return 0;
}

static struct damage_stretch *open_stretch(const struct perf_damage *damage)
{
	const size_t nr = damage->nr_stretches;

	if (!nr || damage->stretches[nr - 1].end != DAMAGE_NO_END)
		return NULL;
	return &damage->stretches[nr - 1];
}

static int write_note(struct perf_session *session, u64 start, u64 end)
{
	struct perf_record_header_event_type note = {
		.header.type		= PERF_RECORD_HEADER_EVENT_TYPE,
		.header.size		= sizeof(note),
		.event_type.event_id	= NOTE_ID,
	};

	if (!session->run->damage.forward)
		return 0;
	snprintf(note.event_type.name, MAX_EVENT_NAME, NOTE_FORMAT, start, end);
	return session->run->damage.forward(session, (void *)&note);
}

/* Adds a stretch or, if @start is DAMAGE_NO_END, gives the open one its @end. */
static int mark(struct perf_session *session, u64 start, u64 end)
{
	struct perf_damage *damage = &session->run->damage;
	struct damage_stretch *open = open_stretch(damage);

	if (start != DAMAGE_NO_END) {
		if (add_stretch(damage, start, end))
			return -ENOMEM;
	} else if (open && !damage->endless) {
		open->end = max(open->start, end);
	} else {
		return 0;
	}
	return write_note(session, start, end);
}

int damage__note_summary(struct perf_session *session)
{
	return damage__summary(session) ? write_note(session, DAMAGE_NO_END, DAMAGE_NO_END) : 0;
}

int damage__read_note(struct perf_session *session, const union perf_event *event)
{
	const struct perf_trace_event_type *note = &event->event_type.event_type;
	u64 start, end;

	if (event->header.size != sizeof(event->event_type) || note->event_id != NOTE_ID ||
	    note->name[MAX_EVENT_NAME - 1] || sscanf(note->name, NOTE_FORMAT, &start, &end) != 2)
		return 0;
	session->run->damage.inherited = true;
	return mark(session, start, end);
}

int damage__pass_after_hole(struct perf_session *session, u64 time, bool first_unordered)
{
	struct perf_damage *damage = &session->run->damage;

	if (damage->hole_rounds && first_unordered)
		return mark(session, damage->hole_start, DAMAGE_NO_END);
	if (damage->hole_rounds && damage->unordered)
		return 0;
	return mark(session, DAMAGE_NO_END, time);
}

void damage__pass_round(struct perf_session *session)
{
	struct perf_damage *damage = &session->run->damage;

	damage->round_max[2] = damage->round_max[1] ?: damage->round_max[2];
	damage->round_max[1] = damage->round_max[0];
	damage->round_max[0] = 0;
	if (damage->hole_rounds)
		damage->hole_rounds--;
}

static void count(struct perf_damage *damage, u64 offset, u64 size)
{
	pr_debug("%#" PRIx64 ": leaving out %" PRIu64 " damaged bytes\n", offset, size);
	if (!damage->skipped_bytes || offset < damage->first_offset)
		damage->first_offset = offset;
	damage->skipped_bytes += size;
}

int damage__add_hole(struct perf_session *session, u64 offset, u64 size)
{
	struct perf_damage *damage = &session->run->damage;

	count(damage, offset, size);
	/* The lesser of the two, since a time may itself be damaged. */
	if (!damage->hole_rounds)
		damage->hole_start = min(damage->round_max[2], damage->last_time);
	damage->hole_rounds = 2;
	return mark(session, damage->unordered ? damage->hole_start : damage->last_time,
		    DAMAGE_NO_END);
}

int damage__add_cut(struct perf_session *session, u64 offset, u64 size)
{
	session->run->damage.endless = true;
	return damage__add_hole(session, offset, size);
}

int damage__add_record(struct perf_session *session, u64 offset, u64 size, u64 time)
{
	count(&session->run->damage, offset, size);
	return time == DAMAGE_NO_END ? 0 : mark(session, time, time);
}

size_t damage__stretches(const struct perf_session *run, const struct damage_stretch **stretches)
{
	*stretches = run->run->damage.stretches;
	return run->run->damage.nr_stretches;
}

const char *damage__summary(const struct perf_session *run)
{
	struct perf_damage *damage = &run->run->damage;

	if (damage->skipped_bytes)
		snprintf(damage->summary, sizeof(damage->summary),
			 "damaged or cut off: %llu bytes of records were left out, the first at offset %#llx",
			 (unsigned long long)damage->skipped_bytes,
			 (unsigned long long)damage->first_offset);
	else if (damage->cut_off)
		return "cut off: its last records may be missing";
	else if (damage->inherited)
		return "a copy of a damaged or cut-off recording: part of that is missing";
	else if (damage->lost_features)
		return "damaged or cut off after its records: part of its header is missing";
	else if (run->data && run->data->run.lost_others)
		return "damaged or cut off: other runs of its file are missing";
	else
		return NULL;
	return damage->summary;
}

/* Sessions that read ahead count differently, so the figures are no part of the key. */
static bool was_said(const char *path, const char *fmt)
{
	static struct strlist *said;
	char key[PATH_MAX];

	if (!said)
		said = strlist__new(NULL, NULL);
	snprintf(key, sizeof(key), "%.60s%s", fmt, path);
	if (said && strlist__has_entry(said, key))
		return true;
	if (said)
		strlist__add(said, key);
	return false;
}

void damage__warn(const char *path, const char *fmt, ...)
{
	char text[1024];
	va_list args;

	if (verbose < 0 || was_said(path, fmt))
		return;

	va_start(args, fmt);
	vsnprintf(text, sizeof(text), fmt, args);
	va_end(args);
	ui__warning("%s %s", path, text);
}

void damage__report(const struct perf_session *session)
{
	const struct perf_damage *damage = &session->run->damage;
	const char *path = session->data->path ?: "-";

	if (damage->skipped_bytes || (damage->inherited && !damage->cut_off))
		damage__warn(path, "is %s.\n", damage__summary(session));
	if (damage->newer.attr_bytes || damage->newer.features || damage->newer.records)
		damage__warn(path,
			     "is from a newer perf. Skipped as unknown: %u bytes of each event's attributes, %u header features, %lu records.\n",
			     damage->newer.attr_bytes, damage->newer.features,
			     damage->newer.records);
}
