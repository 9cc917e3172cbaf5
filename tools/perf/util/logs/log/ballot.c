// SPDX-License-Identifier: GPL-2.0
/*
 * The usual place counts first, so a date in a URL or a stack trace loses. Then
 * the evidence: a number must be credible as a time, and a stamp gives way to
 * one that advances where it does not, or that says more.
 */
#include <inttypes.h>
#include <stdlib.h>
#include <linux/kernel.h>
#include "util/logs/log/ballot.h"

#define NSEC_PER_YEAR	(365 * NSEC_PER_DAY)
/* Two stamps of one entry differ by less than this; in two zones, by so near to quarters. */
#define SAME_NS		(2 * NSEC_PER_MIN)
#define AGREE_NS	(5LL * NSEC_PER_SEC)
#define QUARTER_NS	(15 * NSEC_PER_MIN)

#define ballot__for_each(ballot, c) \
	for ((c) = (ballot)->candidates; (c) < (ballot)->candidates + (ballot)->nr; (c)++)

static bool same_layout(const struct log_layout *a, const struct log_layout *b)
{
	for (int i = 0; i < a->nr_keys; i++) {
		if (strcmp(a->keys[i], b->keys[i]))
			return false;
	}
	return a->parser.form == b->parser.form && a->place == b->place && a->word == b->word &&
	       a->lead == b->lead && a->nr_keys == b->nr_keys;
}

static bool is_full(const struct stamp *stamp)
{
	return stamp->kind == STAMP_EPOCH ||
	       (stamp->date.year && !(stamp->flags & STAMP_UNORDERED));
}

static bool is_partial(const struct stamp *stamp)
{
	return stamp->kind == STAMP_CIVIL && !stamp->date.year;
}

static bool is_zoned(const struct stamp *stamp)
{
	return stamp->kind == STAMP_EPOCH || (stamp->flags & (STAMP_OFFSET | STAMP_ABBR));
}

/* As it is written, which is enough to compare stamps of one form. */
static s64 rough_ns(const struct stamp *stamp)
{
	struct date date = stamp->date;

	if (!date.month || (stamp->flags & STAMP_UNORDERED))
		return stamp->ns;
	date.year = date.year ?: 2000;
	return date__to_day(date) * NSEC_PER_DAY + stamp->ns;
}

/* "12/25 " or "[10.30 " before @s */
static bool follows_day_and_month(const char *line, const char *s)
{
	s -= 6 + (s - line > 6 && s[-2] == '.');
	return s >= line && isdigit(s[0]) && isdigit(s[1]) && (s[2] == '/' || s[2] == '.') &&
	       isdigit(s[3]) && isdigit(s[4]) && (s == line || (!is_alnum(s[-1]) && s[-1] != '.'));
}

static bool is_unpadded(const struct candidate *c)
{
	const char *colon = strrchr(c->first_text, ':');

	return stamp_padding__lacking(&c->padding) ||
	       (colon && strspn(colon + 1, "0123456789") == 3);
}

/* PHP has "Europe/Berlin" after the time. */
static void note_zone(struct candidate *c, const char *p, const char *end)
{
	struct text word = { p + (p < end), 0 };

	while (word.s + word.len < end && word.len < sizeof(c->zone) - 1 &&
	       (is_letter(word.s[word.len]) || word.s[word.len] == '/' || word.s[word.len] == '_'))
		word.len++;
	if (c->nr == 1 && memchr(word.s, '/', word.len))
		memcpy(c->zone, word.s, word.len);
	else if (!text__equal(word, text__of(c->zone)))
		c->zone[0] = '\0';
}

static void candidate__add(struct candidate *c, const struct ballot *ballot,
			   struct log_stamp found)
{
	const struct stamp *stamp = &found.stamp;
	const s64 ns = rough_ns(stamp);

	if (!c->nr++) {
		scnprintf(c->first_text, sizeof(c->first_text), "%.*s", (int)(found.end - found.s),
			  found.s);
		c->first_at = found.s - ballot->text.s;
		c->first_line = ballot->line;
		c->first = *stamp;
		c->last = *stamp;
		c->min_ns = ns;
		c->max_ns = ns;
		c->resolution_ns = stamp->resolution_ns;
		c->whole = strspn(c->first_text, "0123456789") == strlen(c->first_text);
	}
	c->nr_up += ns > rough_ns(&c->last);
	c->nr_down += ns < rough_ns(&c->last);
	c->last = *stamp;
	c->last_piece = ballot->nr_pieces;
	c->min_ns = min(c->min_ns, ns);
	c->max_ns = max(c->max_ns, ns);
	c->resolution_ns = min(c->resolution_ns, stamp->resolution_ns);
	c->nr_zone_apart += !!(stamp->flags & STAMP_APART);
	stamp_padding__note(&c->padding, stamp);
	note_zone(c, found.end, ballot->text.s + ballot->text.len);

	if (!is_partial(stamp) || stamp->date.month)
		return;
	if (!log_stamp__add_date(&found, ballot->text))
		c->nr_half_dated += follows_day_and_month(ballot->text.s, found.s);
	else if (!c->nr_dated++)
		c->completed = found.stamp;
}

struct candidate *ballot__vote(struct ballot *ballot, const struct log_layout *layout,
			       const struct log_stamp *found, int weight)
{
	struct candidate *c;

	ballot__for_each(ballot, c) {
		if (same_layout(&c->layout, layout))
			break;
	}
	if (c == ballot->candidates + ballot->nr) {
		/* When there is no room, the latest stray gives way. */
		if (ballot->nr < CANDIDATES_MAX)
			ballot->nr++;
		else if ((--c)->score > (u64)weight)
			return NULL;
		*c = (struct candidate){ .layout = *layout };
		c->layout.indented = ballot->indented;
	}
	/* A line has one vote for each, as only the first stamp in a place is ever read. */
	if ((ballot->indented && !c->layout.indented) ||
	    (c->nr && c->last_piece == ballot->nr_pieces))
		return NULL;

	/* Indented lines are most often the rest of an entry. */
	c->score += ballot->indented && layout->place != PLACE_JSON ? (weight + 7) / 8 : weight;
	c->weight = max(c->weight, weight);
	c->layout.prefixed |= layout->prefixed;
	candidate__add(c, ballot, *found);
	return c;
}

/* Counts the last stamp of @c, which has a date, if @other may be one of the same moment. */
static void compare(struct candidate *c, struct stamp other)
{
	const s64 ns = rough_ns(&c->last);
	const s64 day = div_floor(ns - other.ns + NSEC_PER_DAY / 2, NSEC_PER_DAY);
	const s64 apart_ns = llabs(day * NSEC_PER_DAY + other.ns - ns);
	const struct date date = date__from_day(day);

	if (other.date.month && (other.date.month != date.month || other.date.day != date.day ||
				 (other.date.year && other.date.year != date.year)))
		return;
	if (apart_ns < SAME_NS)
		c->nr_same++;
	else if ((apart_ns + AGREE_NS) % QUARTER_NS >= 2 * AGREE_NS)
		return;
	other.date = date;
	if (!c->nr_agreeing++)
		c->completed = other;
}

void ballot__end_line(struct ballot *ballot)
{
	const struct candidate *less = NULL;
	struct candidate *c;

	ballot__for_each(ballot, c) {
		if (c->last_piece == ballot->nr_pieces && c->last.kind == STAMP_CIVIL &&
		    (is_partial(&c->last) || !is_zoned(&c->last)) &&
		    (!less || c->score > less->score))
			less = c;
	}
	ballot__for_each(ballot, c) {
		if (less && c->last_piece == ballot->nr_pieces && is_full(&c->last) &&
		    (is_partial(&less->last) || is_zoned(&c->last)))
			compare(c, less->last);
	}
	ballot->nr_pieces++;
}

static bool is_near(const struct candidate *c, s64 first_ns, s64 last_ns)
{
	return c->min_ns > first_ns - NSEC_PER_YEAR && c->max_ns < last_ns + 2 * NSEC_PER_DAY;
}

static bool advances(const struct candidate *c)
{
	return c->nr_up + c->nr_down && 4 * min(c->nr_up, c->nr_down) < c->nr_up + c->nr_down;
}

/*
 * A third of all numbers of 10, 13, 16 or 19 digits read as an epoch. A time is
 * near the file's date, the recording or another stamp, or its values keep together.
 */
static bool is_credible(const struct candidate *c, const struct timebase *tb)
{
	const bool usual = c->weight >= WEIGHT_USUAL, changes = c->nr_up + c->nr_down;
	const s64 span_ns = c->max_ns - c->min_ns;

	if (!c->whole || c->named || 2 * c->nr_agreeing > c->nr || tb->spec->column ||
	    tb->spec->format || tb->spec->unit_ns)
		return true;
	if (is_near(c, tb->mtime_ns, tb->mtime_ns) ||
	    (tb->has_range && is_near(c, tb->first_wall_ns, tb->last_wall_ns)))
		return usual || changes || c->nr < 10;
	if (!usual && (!changes || c->max_ns > tb->mtime_ns || c->layout.lead != ' ' ||
		       (c->nr < 3 && c->layout.word)))
		return false;
	if (c->resolution_ns >= NSEC_PER_SEC)
		return span_ns < 5 * NSEC_PER_YEAR;
	return span_ns / (s64)c->nr < 10 * NSEC_PER_MIN;
}

static bool beats(const struct candidate *c, const struct candidate *winner, s64 mtime_ns)
{
	/* MySQL heads an entry with "# Time:", and has "SET timestamp=" in the middle of it. */
	if (winner->whole && winner->layout.place == PLACE_KEY && c->named && !c->whole &&
	    c->layout.place == PLACE_WORD && c->first_line < winner->first_line)
		return true;
	if (c->nr < winner->nr)
		return false;

	/* It says more. Later in the line, a time that is an hour on may well be an expiry. */
	if (winner->first.kind == STAMP_CIVIL && is_zoned(&c->first) &&
	    (c->first_at < winner->first_at ? c->nr_agreeing :
	     is_partial(&winner->first) ? c->nr_same : 0) * 10 >= 9 * winner->nr)
		return true;

	/* It is a date, and nearer to the file's than the other, a mere number, is. */
	if (winner->whole && !winner->named && !c->whole && is_full(&c->first) &&
	    (advances(c) || !advances(winner)) && c->max_ns < mtime_ns + NSEC_PER_DAY &&
	    llabs(c->max_ns - mtime_ns) < llabs(winner->max_ns - mtime_ns) - NSEC_PER_DAY)
		return true;

	/* The same, where only its time of day is sure: the number is not that in any zone. */
	if (winner->whole && !winner->named && (c->first.flags & STAMP_UNORDERED) && advances(c) &&
	    !is_near(winner, mtime_ns, mtime_ns) &&
	    (winner->last.ns - c->last.ns + AGREE_NS) % QUARTER_NS >= 2 * AGREE_NS)
		return true;

	/* It advances, where the other stands still or is no time at all. */
	if (!advances(c) || advances(winner) || c->nr_up + c->nr_down < 2 ||
	    winner->first.kind == STAMP_DELTA || (c->whole && !winner->whole))
		return false;
	if (winner->nr_up + winner->nr_down)
		return c->first.kind != STAMP_ELAPSED || winner->first.kind == STAMP_ELAPSED;
	return c->max_ns - c->min_ns > 2 * winner->resolution_ns &&
	       is_full(&c->first) && is_full(&winner->first) &&
	       llabs(c->min_ns - winner->min_ns) < 30 * NSEC_PER_DAY;
}

/* The credible candidate with the best score, of those that beat @other if there is one. */
static const struct candidate *find_best(const struct ballot *ballot, const struct timebase *tb,
					 const struct candidate *other)
{
	const struct candidate *c, *best = NULL;

	ballot__for_each(ballot, c) {
		if ((!best || c->score > best->score) && is_credible(c, tb) &&
		    (!other || beats(c, other, tb->mtime_ns)))
			best = c;
	}
	return best;
}

static int refuse(const struct candidate *c, const struct source_spec *spec, const char *doubt,
		  const char *remedy)
{
	char column[LOG_KEY_DEPTH * LOG_KEY_SIZE];

	log_layout__column(&c->layout, column, sizeof(column));
	return source__refuse(spec,
			      "line %" PRIu64
			      ": %s %s. Give column=%s if it is the time of the entry, or %s",
			      c->first_line, c->first_text, doubt, column, remedy);
}

static int check(const struct ballot *ballot, const struct candidate *c,
		 const struct source_spec *spec)
{
	if (!c)
		return refuse(ballot->candidates, spec,
			      "is all that could be a timestamp, and as an epoch it is far from the file's date or erratic",
			      "add unit= and clock= if it counts from another zero, as in unit=ns,clock=monotonic; format= describes another stamp");
	if (spec->column || spec->format)
		return 0;
	if (c->nr_half_dated == c->nr)
		return source__refuse(spec,
				      "line %" PRIu64
				      ": the day and the month before %s may be in either order. Describe the stamp, as in format='%%m/%%d %%T' or format='%%d.%%m %%T'",
				      c->first_line, c->first_text);
	if (c->weight < WEIGHT_USUAL && 5 * c->nr < ballot->nr_lines && ballot->nr_lines >= 20 &&
	    !advances(c))
		return refuse(c, spec, "is on few lines, and does not advance as a timestamp does",
			      "describe the stamp with format=");
	return 0;
}

/* From a stamp in the entries that agrees with the chosen one, and has its date. */
static void state_date(const struct ballot *ballot, const struct candidate *winner,
		       struct timebase *tb)
{
	const struct stamp *first = &winner->first;
	const struct candidate *c;

	ballot__for_each(ballot, c) {
		const struct stamp *later = &c->completed;
		struct date date = later->date;

		/* On a few lines it may be an expiry or an anniversary. */
		if (2 * c->nr_agreeing <= c->nr ||
		    (2 * c->nr_agreeing <= winner->nr &&
		     (tb->has_range || !first->date.month || c->max_ns > tb->mtime_ns)))
			continue;
		if (first->date.month)
			date = (struct date){ date.year - (date.month < first->date.month),
					      first->date.month, first->date.day };
		else if (later->ns < first->ns - NSEC_PER_DAY / 4)
			date = date__from_day(date__to_day(date) - 1);
		tb->title_date = *first;
		tb->title_date.date = date;
		tb->title_date_line = c->first_line;
		return;
	}
}

int ballot__choose(const struct ballot *ballot, struct timebase *tb, struct log_choice *choice)
{
	const struct candidate *c, *winner = find_best(ballot, tb, NULL);
	struct zone zone;
	int err;

	if (winner)
		winner = find_best(ballot, tb, winner) ?: winner;
	err = check(ballot, winner, tb->spec);
	if (err)
		return err;

	*choice = (struct log_choice){
		.winner = *winner, .dated_apart = 10 * winner->nr_dated >= 9 * winner->nr,
	};
	choice->winner.layout.parser.no_zone_apart = winner->nr_zone_apart * 4 <= winner->nr * 3;
	choice->winner.layout.parser.unpadded = is_unpadded(winner);
	if (*winner->zone && !tb->spec->zone && !zone__init(&zone, choice->winner.zone)) {
		tb->zone = zone;
		tb->zone_stated = true;
	}
	if (choice->dated_apart)
		choice->winner.first = winner->completed;
	else if (is_partial(&winner->first))
		state_date(ballot, winner, tb);

	ballot__for_each(ballot, c) {
		if (!choice->finer.parser.form && c->nr >= winner->nr &&
		    (c->first.kind == STAMP_EPOCH || c->first.date.year) &&
		    c->resolution_ns < winner->resolution_ns &&
		    winner->resolution_ns >= NSEC_PER_SEC && is_credible(c, tb))
			choice->finer = c->layout;
	}
	return 0;
}
