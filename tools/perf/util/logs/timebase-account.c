// SPDX-License-Identifier: GPL-2.0
/* Tells the user how the times of a source were arrived at, and how to change that. */
#include <math.h>
#include <stdlib.h>
#include <linux/kernel.h>
#include "util/logs/timebase-private.h"

/* How close to the recording a source must come, when moved by hours, to suggest a zone. */
#define ABOUT_NS	(5 * NSEC_PER_MIN)
/* Zones differ by a multiple of this. */
#define QUARTER_NS	(15 * NSEC_PER_MIN)
/* A file's date confirms the zone that was assumed, or names another, if so near its end. */
#define CONFIRM_NS	(2 * NSEC_PER_MIN)
#define NAME_NS		(10LL * NSEC_PER_SEC)

static const char *origin_name(enum timebase_origin origin)
{
	static const char * const names[] = {
		[FROM_NOWHERE]		= "",
		[FROM_SETTING]		= "as given",
		[FROM_FILE]		= "as the file shows",
		[FROM_RECORDING]	= "assumed from the recording",
		[FROM_MTIME]		= "assumed from the file's own date",
	};

	return names[origin];
}

static int assumed_offset(const struct timebase *tb)
{
	return zone__offset_at(&tb->zone, tb->facts.min_raw_ns / NSEC_PER_SEC);
}

static void note_zone(const struct timebase *tb)
{
	const struct stamp *zoned = &tb->facts.first_zoned;
	const struct source_spec *spec = tb->spec;
	const char *tz = getenv("TZ");

	if (tb->first.kind == STAMP_EPOCH)
		source__note(spec, "zone: none needed, as the stamps count from the epoch");
	if (tb->facts.nr_zoned)
		source__note(spec, "zone: %s, as the file says%s",
			     zoned->flags & STAMP_ABBR ? zoned->abbr :
			     zoned->offset_s ? say_offset(zoned->offset_s).s : "UTC",
			     spec->zone && !tb->facts.nr_unzoned ?
			     " (zone= is for stamps that do not say)" : "");
	if (tb->follow_zoned)
		source__note(spec,
			     "zone: stamps that do not say have their neighbours'; zone= sets it");
	if (!tb->facts.nr_unzoned || tb->stopwatch || tb->follow_zoned)
		return;

	if (spec->zone || tb->zone_stated)
		source__note(spec, "zone: %s (%s), %s", spec->zone ?: tb->zone.tz,
			     say_offset(assumed_offset(tb)).s,
			     origin_name(spec->zone ? FROM_SETTING : FROM_FILE));
	else
		source__note(spec, "zone: %s (%s), assumed%s as %s not say; zone= sets it",
			     tz && *tz ? tz : "local time", say_offset(assumed_offset(tb)).s,
			     tz && *tz ? " from TZ" : "",
			     tb->facts.nr_zoned ? "some stamps do" : "the file does");
	tally__note(&tb->facts.repeated, spec, "stamp", "stamps",
		    "in the hour that repeats when summer time ends, placed by their order; an offset in zone= settles it");
}

static void note_date(const struct timebase *tb)
{
	static const char *const orders[] = { "day/month/year", "month/day/year",
					      "year/month/day" };
	const char *remedy = tb->date_from == FROM_SETTING ? "" : "; date= sets it";

	if (tb->facts.example_line)
		source__note(tb->spec, "dates: %s, %s%s", orders[tb->order],
			     origin_name(tb->order_from),
			     tb->order_from == FROM_SETTING ? "" : "; order= sets it");
	if (tb->date_from && tb->first.date.month)
		source__note(tb->spec, "year: %d at the start, %s%s", tb->first_year,
			     origin_name(tb->date_from), remedy);
	else if (tb->date_from)
		source__note(tb->spec, "date: %s at the start, %s%s", say_day(tb->first_day).s,
			     origin_name(tb->date_from), remedy);
	else if (tb->spec->date.year && !tb->facts.example_line)
		source__note(tb->spec, "date= is not used: it is for stamps with no year or date");
}

static void note_alignment(const struct timebase *tb)
{
	const struct source_spec *spec = tb->spec;

	if (!spec->align[1]) {
		source__note(spec,
			     "clock: its own, aligned at %s = %s; a second align= corrects drift",
			     spec->align[0], say_utc(tb->zero_wall_ns).s);
		return;
	}
	source__note(spec, "clock: its own, aligned at %s = %s and at %s; it runs %.1f ppm %s",
		     spec->align[0], say_utc(tb->zero_wall_ns).s, spec->align[1],
		     fabs(1 / (1 + tb->drift) - 1) * 1e6, tb->drift > 0 ? "slow" : "fast");
}

static void note_unplaced(const struct timebase *tb, const char *clock)
{
	const char *remedy = "a recording made with --tod, or start=DATE-TIME of zero";

	if (tb->clock == SOURCE_CLOCK_OWN)
		remedy = "align=MARKER@TIME, start=DATE-TIME of zero, or clock=";
	else if (tb->clock == SOURCE_CLOCK_PROCESS)
		remedy = "a --tod recording that has the process's start, or start=DATE-TIME";
	else if (tb->ctx)
		remedy = "a recording made with --clock-correlate, or start=DATE-TIME of zero";
	source__note(tb->spec, "clock: %s; not placed on wall time, which takes %s", clock, remedy);
}

static void note_clock(const struct timebase *tb)
{
	const struct source_spec *spec = tb->spec;
	char clock[64];

	scnprintf(clock, sizeof(clock), "%s%s", tb->clock == SOURCE_CLOCK_OWN ? "its own" :
		  tb->clock == SOURCE_CLOCK_PROCESS ? "process-relative" :
						      source_clock__name(tb->clock),
		  spec->clock ? "" : " (assumed; clock= sets it)");

	if (tb->first.flags & STAMP_NO_UNIT)
		source__note(spec,
			     "unit: seconds assumed, as the file does not say; unit= sets it");

	if (spec->align[0])
		note_alignment(tb);
	else if (!timebase__on_wall(tb))
		note_unplaced(tb, clock);
	else if (tb->map == MAP_CLOCK)
		source__note(spec, "clock: %s, translated by the recording", clock);
	else if (tb->zero_from == FROM_RECORDING)
		source__note(spec, "clock: %s; zero is the start of process %d, %s%s", clock,
			     tb->pid, say_utc(tb->zero_wall_ns).s,
			     spec->pid ? "" : "; pid= names another");
	else if (tb->zero_from == FROM_FILE)
		source__note(spec, "clock: %s; zero is %s, as the file's title says to within %s",
			     clock, say_utc(tb->zero_wall_ns).s,
			     duration__text(tb->title_start.resolution_ns).s);
	else if (tb->zero_from == FROM_SETTING)
		source__note(spec, "clock: %s; zero is %s, as given", clock,
			     say_utc(tb->zero_wall_ns).s);

	if (spec->offset_ns)
		source__note(spec, "offset: %s added, as given", duration__text(spec->offset_ns).s);
}

/* Whether the source would meet the recording, had it been written in the zone @offset_s. */
static bool meets(const struct timebase *tb, const struct source_info *info, int offset_s)
{
	s64 shift_ns = (s64)(assumed_offset(tb) - offset_s) * NSEC_PER_SEC;

	return overlap(tb, info->first_ns + shift_ns,
		       info->last_ns + info->resolution_ns + shift_ns) >= 0;
}

/* The zone in which it ends when the file was last written; else the recorder's; else UTC. */
static bool likely_zone(const struct timebase *tb, const struct source_info *info, int *offset_s)
{
	s64 idle_ns = tb->mtime_ns - tb->facts.max_raw_ns;
	s64 shift_ns = div_floor(idle_ns + QUARTER_NS / 2, QUARTER_NS) * QUARTER_NS;
	s64 seconds = assumed_offset(tb) - shift_ns / NSEC_PER_SEC;

	if (tb->map != MAP_NONE || tb->follow_zoned || tb->zone_stated ||
	    tb->facts.nr_unzoned <= tb->facts.nr_zoned)
		return false;
	*offset_s = seconds;
	if (llabs(idle_ns - shift_ns) <= (shift_ns ? NAME_NS : CONFIRM_NS) &&
	    llabs(seconds) <= 14 * SEC_PER_HOUR && meets(tb, info, *offset_s))
		return true;
	*offset_s = tb->ctx->utc_offset_s;
	if (*offset_s == assumed_offset(tb) || !meets(tb, info, *offset_s))
		*offset_s = 0;
	return meets(tb, info, *offset_s);
}

/* The setting for the likely zone, beside UTC's if that meets the recording too */
static struct say say_zones(const struct timebase *tb, const struct source_info *info, int offset_s)
{
	struct say say = { "zone=UTC" };

	if (offset_s)
		scnprintf(say.s, sizeof(say.s), "%szone=%s (%s)",
			  assumed_offset(tb) && meets(tb, info, 0) ? "zone=UTC or " : "",
			  say_offset(offset_s).s,
			  offset_s == tb->ctx->utc_offset_s ? "the recorder's" :
							       "by the file's date");
	return say;
}

/* A long file meets the recording in a wrong zone too, and then with the wrong entries. */
static int check_zone(const struct timebase *tb, const struct source_info *info)
{
	const struct source_spec *spec = tb->spec;
	int offset_s;

	if (spec->zone || spec->offset_ns || (info->first_ns >= tb->first_wall_ns - CONFIRM_NS &&
					      info->last_ns <= tb->last_wall_ns + CONFIRM_NS) ||
	    !likely_zone(tb, info, &offset_s) || offset_s == assumed_offset(tb))
		return 0;
	return source__refuse(spec,
			      "its zone is in doubt: it meets the recording in another as well as in yours. Give --%s %s,%s, or zone=local for yours",
			      source__option(spec), spec->path, say_zones(tb, info, offset_s).s);
}

/* The least shift, in whole hours or failing that in quarters, that closes a gap. Or 0. */
static s64 zone_shift(s64 gap_ns, s64 lengths_ns)
{
	static const s64 steps[] = { NSEC_PER_HOUR, NSEC_PER_HOUR / 2, NSEC_PER_HOUR / 4 };

	if (gap_ns < NSEC_PER_HOUR / 4 || gap_ns > 26 * NSEC_PER_HOUR)
		return 0;
	for (size_t i = 0; i < ARRAY_SIZE(steps); i++) {
		s64 about_ns = ABOUT_NS >> (2 * i);
		s64 shift_ns = (gap_ns - about_ns + steps[i] - 1) / steps[i] * steps[i];

		if (shift_ns - about_ns - gap_ns <= lengths_ns)
			return shift_ns;
	}
	return 0;
}

static void note_miss(const struct timebase *tb, const struct source_info *info)
{
	const struct source_spec *spec = tb->spec;
	bool late = info->first_ns > tb->last_wall_ns;
	s64 gap_ns = late ? info->first_ns - tb->last_wall_ns :
			    tb->first_wall_ns - info->last_ns - info->resolution_ns;
	s64 shift_ns = 0, lengths_ns = 0;
	int offset_s;

	source__note(spec, "it %s %s %s", late ? "starts" : "ends", duration__text(gap_ns).s,
		     late ? "after the recording ends" : "before the recording starts");

	if (likely_zone(tb, info, &offset_s)) {
		source__note(spec, "hint: it meets the recording with --%s %s,%s",
			     source__option(spec), spec->path, say_zones(tb, info, offset_s).s);
		return;
	}
	if ((tb->map == MAP_NONE || tb->zero_from == FROM_FILE || tb->zero_from == FROM_SETTING) &&
	    !__builtin_add_overflow(info->last_ns - info->first_ns + info->resolution_ns,
				    tb->last_wall_ns - tb->first_wall_ns, &lengths_ns))
		shift_ns = zone_shift(gap_ns, lengths_ns);
	if (!shift_ns)
		return;

	offset_s = assumed_offset(tb) + (late ? shift_ns : -shift_ns) / NSEC_PER_SEC;
	if (lengths_ns >= NSEC_PER_HOUR)
		source__note(spec,
			     "hint: it would meet the recording in several other time zones. zone= says in which it was written");
	else if ((tb->facts.nr_unzoned || tb->map != MAP_NONE) &&
		 abs(offset_s) <= 14 * SEC_PER_HOUR)
		source__note(spec,
			     "hint: that is about %s. If it was written in another time zone, try --%s %s,zone=%s",
			     duration__text(shift_ns).s, source__option(spec), spec->path,
			     say_offset(offset_s).s);
	else
		source__note(spec,
			     "hint: that is about %s. If its writer had the wrong time zone, try --%s %s,offset=%dmin",
			     duration__text(shift_ns).s, source__option(spec), spec->path,
			     (int)((spec->offset_ns + (late ? -shift_ns : shift_ns)) /
				   NSEC_PER_MIN));
}

int timebase__account(const struct timebase *tb, const struct source_info *info)
{
	if (!tb->spec->align[0]) {
		note_zone(tb);
		note_date(tb);
	}
	note_clock(tb);
	if (!tb->has_range || !info->on_wall)
		return 0;
	if (meets(tb, info, assumed_offset(tb)))
		return check_zone(tb, info);
	note_miss(tb, info);
	return 0;
}
