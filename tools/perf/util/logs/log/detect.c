// SPDX-License-Identifier: GPL-2.0
/*
 * Finds the layout of a log. Each stamp in its first lines votes for its form
 * and place, with a weight that says how usual that place is for the time of an
 * entry. So a date in a URL, a query or a stack trace loses.
 */
#include <errno.h>
#include <stdlib.h>
#include <linux/ctype.h>
#include <linux/kernel.h>
#include <linux/zalloc.h>
#include "util/text/json-scan.h"
#include "util/logs/log/layout.h"
#include "util/logs/say.h"

/* Voting ends after this many lines with a stamp, or this much text. */
#define SAMPLE_STAMPED		500
#define SAMPLE_BYTES		(8 << 20)
/* Of a longer line, both ends vote. */
#define SAMPLE_EDGE		1024
#define CANDIDATES_MAX		128
#define LAST_WORDS_MAX		8

enum {
	WEIGHT_STRAY	= 1,	/* after another stamp, or under a key that is not a time's */
	WEIGHT_FIRST	= 8,	/* the first stamp of its line */
	WEIGHT_USUAL	= 32,	/* at the start, in brackets, or under a time's key */
};

struct candidate {
	struct log_layout layout;
	struct stamp first;
	u64 score, nr, nr_zone_apart;
	s64 resolution_ns;
};

struct ballot {
	const struct source_spec *spec;
	const struct stamp_choice *choice;
	struct stamp_choice number;	/* for a column that holds no known form */
	struct candidate candidates[CANDIDATES_MAX];
	int nr;
	bool indented;		/* the current line is */
	bool voted;		/* it has */
};

/* Better ones first. Letter case and punctuation are ignored. */
static const char * const time_keys[] = {
	"realtimetimestamp", "timestamp", "time", "ts", "t", "datetime", "asctime", "date",
	"instant", "timemillis", "timeunixnano", "eventtime", "logtime", "timeiso8601", "timelocal",
	"msec", "epoch", "created", "createdat", "logged", "at", "when",
};

/* More than 0 if @key names the time of an entry. */
static int key_rank(const char *key)
{
	char plain[LOG_KEY_SIZE];
	size_t len = 0;

	for (; *key; key++) {
		if (is_alnum(*key))
			plain[len++] = tolower(*key);
	}
	plain[len] = '\0';
	for (size_t i = 0; i < ARRAY_SIZE(time_keys); i++) {
		if (!strcmp(plain, time_keys[i]))
			return ARRAY_SIZE(time_keys) - i;
	}
	return 0;
}

static bool same_layout(const struct log_layout *a, const struct log_layout *b)
{
	for (int i = 0; i < a->nr_keys; i++) {
		if (strcmp(a->keys[i], b->keys[i]))
			return false;
	}
	return a->parser.form == b->parser.form && a->place == b->place && a->word == b->word &&
	       a->lead == b->lead && a->nr_keys == b->nr_keys;
}

static bool is_wanted(const struct ballot *ballot, const struct log_layout *layout)
{
	char column[LOG_KEY_DEPTH * LOG_KEY_SIZE];

	if (!ballot->spec->column)
		return true;
	log_layout__column(layout, column, sizeof(column));
	return !strcasecmp(column, ballot->spec->column);
}

static void vote(struct ballot *ballot, const struct log_layout *layout, const struct stamp *stamp,
		 int weight)
{
	struct candidate *c = ballot->candidates;

	if (!is_wanted(ballot, layout))
		return;
	while (c < ballot->candidates + ballot->nr && !same_layout(&c->layout, layout))
		c++;

	if (c == ballot->candidates + ballot->nr) {
		/* When there is no room, the latest stray gives way. */
		if (ballot->nr < CANDIDATES_MAX)
			ballot->nr++;
		else if ((--c)->score > (u64)weight)
			return;
		*c = (struct candidate){
			.layout = *layout, .first = *stamp, .resolution_ns = stamp->resolution_ns
		};
		c->layout.indented = ballot->indented;
	}
	if (ballot->indented && !c->layout.indented)
		return;

	/* Indented lines are most often the rest of an entry. */
	c->score += ballot->indented && layout->place != PLACE_JSON ? (weight + 7) / 8 : weight;
	c->nr++;
	c->nr_zone_apart += !!(stamp->flags & STAMP_APART);
	c->resolution_ns = min(c->resolution_ns, stamp->resolution_ns);
	ballot->voted = true;
}

static bool set_key(struct log_layout *layout, int depth, struct text key)
{
	if (!key.len || key.len >= LOG_KEY_SIZE || memchr(key.s, '\0', key.len))
		return false;
	memcpy(layout->keys[depth], key.s, key.len);
	layout->keys[depth][key.len] = '\0';
	layout->nr_keys = depth + 1;
	return true;
}

static void vote_json(struct ballot *ballot, struct log_layout *layout, struct text object,
		      int depth)
{
	struct text key, value;
	struct stamp stamp;

	while (json_scan__next(&object, &key, &value)) {
		bool named;
		int rank;

		if (!set_key(layout, depth, key))
			continue;
		rank = key_rank(layout->keys[depth]);
		named = ballot->spec->column ? is_wanted(ballot, layout) : rank && !depth;

		if (log_json__parse(&layout->parser, ballot->choice, value, &stamp) &&
		    (named || rank || !ballot->choice->name)) {
			/* A nested time is its own object's, unless all are under a time's key. */
			bool own = !depth || key_rank(layout->keys[0]);

			vote(ballot, layout, &stamp, !rank ? WEIGHT_STRAY + !depth :
			     own ? WEIGHT_USUAL + rank : WEIGHT_FIRST);
		} else if (value.len && *value.s == '{') {
			if (depth + 1 < LOG_KEY_DEPTH)
				vote_json(ballot, layout, value, depth + 1);
		} else if (named && !ballot->choice->name &&
			   log_json__parse(&layout->parser, &ballot->number, value, &stamp)) {
			vote(ballot, layout, &stamp, WEIGHT_STRAY);
		}
	}
}

/* The text of a line, and a position in it. */
struct walk {
	const char *start, *end;
	const char *word_start;
	int word;
	char lead;
	bool quoted;
	bool after_stamp;
};

static int words_after(const char *p, const char *end)
{
	int nr = 0;

	if (end - p > SAMPLE_EDGE)
		return LAST_WORDS_MAX;
	for (p++; p < end; p++)
		nr += is_blank(p[-1]) && !is_blank(*p);
	return nr;
}

/* Whether @p follows key= or key=" at the start of a word. */
static bool find_key(const struct walk *walk, const char *p, struct log_layout *layout)
{
	bool opens_quote = p > walk->word_start && p[-1] == '"';
	const char *equals = p - opens_quote - 1;

	if (p - opens_quote <= walk->word_start || *equals != '=' || walk->quoted != opens_quote)
		return false;
	for (const char *c = walk->word_start; c < equals; c++) {
		if (!is_alnum(*c) && *c != '_' && *c != '.' && *c != '-' && *c != '@')
			return false;
	}
	return set_key(layout, 0, (struct text){ walk->word_start, equals - walk->word_start });
}

static bool in_url(const struct walk *walk, const char *p)
{
	return (walk->lead == '=' || walk->lead == '/') &&
	       memchr(walk->word_start, '/', min(p - walk->word_start, (ptrdiff_t)SAMPLE_EDGE));
}

/* An ID or a size looks the same as an epoch with no fraction. */
static bool is_number(const char *p, const char *end)
{
	while (p < end && isdigit(*p))
		p++;
	return p == end;
}

static void vote_place(struct ballot *ballot, const struct walk *walk, const char *p,
		       struct log_layout *layout, const struct stamp *stamp)
{
	int weight = walk->after_stamp ? WEIGHT_STRAY : WEIGHT_FIRST;

	if (find_key(walk, p, layout)) {
		layout->place = PLACE_KEY;
		if (key_rank(layout->keys[0]))
			weight = walk->after_stamp && walk->word ? WEIGHT_FIRST + 1 : WEIGHT_USUAL;
		else
			weight /= 2;
		vote(ballot, layout, stamp, weight ?: WEIGHT_STRAY);
		if (!ballot->spec->column)
			return;
		layout->nr_keys = 0;
	} else if (in_url(walk, p)) {
		weight = WEIGHT_STRAY;
	} else if (!walk->after_stamp && (p - walk->start <= 1 || walk->lead == '[' || *p == '[')) {
		weight = WEIGHT_USUAL;
	}

	if (weight == WEIGHT_FIRST && stamp->kind == STAMP_EPOCH)
		weight--;
	layout->place = PLACE_WORD;
	layout->word = walk->word;
	layout->lead = walk->lead;
	vote(ballot, layout, stamp, weight);

	layout->place = PLACE_LAST_WORD;
	layout->word = words_after(p, walk->end);
	if (layout->word < LAST_WORDS_MAX && (walk->word || ballot->spec->column))
		vote(ballot, layout, stamp, min(weight, (int)WEIGHT_FIRST));
}

/* Returns the end of the stamp at @p, if there is one. */
static const char *vote_at(struct ballot *ballot, const struct walk *walk, const char *p)
{
	struct log_layout layout = {};
	unsigned int without = p > walk->start ? FORM_LEADING : 0;
	const char *after;
	struct stamp stamp;

	if (p - walk->start >= 2 && is_alnum(p[-2]) && p[-1] && strchr(".:-/", p[-1]))
		without |= FORM_WEAK;
	after = stamp__detect(ballot->choice, without, p, walk->end, &layout.parser, &stamp);
	if (after) {
		vote_place(ballot, walk, p, &layout, &stamp);
		return after;
	}

	if (ballot->spec->column && !ballot->choice->name && !(without & FORM_WEAK) &&
	    stamp__detect(&ballot->number, 0, p, walk->end, &layout.parser, &stamp)) {
		struct walk stray = *walk;

		stray.after_stamp = true;
		vote_place(ballot, &stray, p, &layout, &stamp);
	}
	return NULL;
}

static bool may_start_stamp(const struct ballot *ballot, const struct walk *walk, const char *p)
{
	if (is_alnum(walk->lead) || is_blank(*p) ||
	    (p - walk->start >= SAMPLE_EDGE && walk->end - p >= SAMPLE_EDGE))
		return false;
	return is_alnum(*p) || *p == '[' || p == walk->start || ballot->choice->name;
}

static void vote_words(struct ballot *ballot, const char *start, const char *end)
{
	struct walk walk = { .start = start, .end = end, .word_start = start, .lead = ' ' };
	const char *stamp_end = start;

	for (const char *p = start; p < end; p++) {
		p = skip_colours(p, end);
		if (p == end)
			break;

		if (p >= stamp_end && may_start_stamp(ballot, &walk, p)) {
			const char *after = vote_at(ballot, &walk, p);

			stamp_end = after ?: stamp_end;
			walk.after_stamp |= after && !in_url(&walk, p) &&
					    (p == start || !is_number(p, after));
		}

		if (is_blank(*p) && p + 1 < end && !is_blank(p[1])) {
			walk.word++;
			walk.word_start = p + 1;
		}
		walk.quoted ^= *p == '"' && walk.lead != '\\';
		walk.lead = is_blank(*p) ? ' ' : *p;
	}
}

/* strace -r: a right-aligned number, and then a system call. */
static bool vote_strace_delta(struct ballot *ballot, const char *p, const char *end)
{
	struct log_layout layout = { .lead = ' ', .parser.form = stamp_form__find("delta") };
	struct stamp stamp;
	const char *call;

	for (; layout.word < 2 && !ballot->choice->name; layout.word++) {
		call = stamp__parse(&layout.parser, p, end, &stamp);
		if (call && stamp.ns < NSEC_PER_DAY && end - call > 2 && *call++ == ' ') {
			p = call;
			while (p < end && (islower(*p) || isdigit(*p) || *p == '_'))
				p++;
			if (p == call || p == end || *p != '(')
				return false;
			vote(ballot, &layout, &stamp, WEIGHT_USUAL * 8);
			return true;
		}
		while (p < end && isdigit(*p))
			p++;
		while (p < end && is_blank(*p))
			p++;
	}
	return false;
}

static void vote_line(struct ballot *ballot, struct text line)
{
	const char *end = line.s + line.len;
	const char *p = log_line__skip_preamble(line.s, end);

	ballot->voted = false;
	ballot->indented = p < end && is_blank(*p);
	while (p < end && is_blank(*p))
		p++;
	if (p < end && *p == '{') {
		struct log_layout layout = { .place = PLACE_JSON };

		vote_json(ballot, &layout, (struct text){ p, end - p }, 0);
	}
	if (!ballot->voted && !vote_strace_delta(ballot, p, end))
		vote_words(ballot, p, end);
}

/* Returns 1 and the start of the first line with text, or 0. Sets @blocks. */
static int read_opening(struct lines *lines, struct say *first, bool *blocks)
{
	struct text line;
	int ret, nr = 0;

	while (nr < 2 && (ret = lines__next(lines, &line)) > 0) {
		line = text__trim(line);
		if (!line.len)
			continue;
		if (!nr++)
			*first = say_text(line.s, line.len);
		if (line.len > 3 && !memcmp(line.s, "[{\"", 3) && nr == 1)
			return source__refuse(lines->spec,
					      "this is one JSON array, not a log with an entry on each line. Pipe it through jq -c '.[]'");
		if (text__equal(line, text__of("{")))
			*blocks = true;
		/* dmesg -J is one object, so it is read by its lines. */
		if (text__equal(line, text__of("\"dmesg\": [")))
			*blocks = false;
		if (line.len != 1)
			break;
	}
	return ret < 0 ? ret : lines__rewind(lines) ?: !!nr;
}

static int hold_ballot(struct ballot *ballot, struct lines *lines, const struct log_layout *framing)
{
	int ret = 0, stamped = 0;
	struct text line;
	size_t bytes = 0;
	u64 nr;

	while (stamped < SAMPLE_STAMPED && bytes < SAMPLE_BYTES &&
	       (ret = log_layout__next_line(framing, lines, &line, &nr)) > 0) {
		vote_line(ballot, line);
		stamped += ballot->voted;
		bytes += min(line.len, (size_t)2 * SAMPLE_EDGE) * (ballot->nr ? 8 : 1) + 1;
	}
	return min(ret, 0);
}

static int refuse_unstamped(const struct source_spec *spec, const char *first)
{
	if (spec->format || spec->column)
		return source__refuse(spec, "no timestamp%s%s%s%s. The first line is: %s",
				      spec->format ? " matches format=" : "", spec->format ?: "",
				      spec->column ? " in column=" : "", spec->column ?: "", first);
	return source__refuse(spec,
			      "no timestamp found. Describe it, as in --log %s,format='%%d.%%m.%%Y %%H.%%M.%%S' or column=2. The first line is: %s",
			      spec->path, first);
}

static bool is_finer(const struct candidate *c, const struct candidate *winner)
{
	return c->nr >= winner->nr && c->resolution_ns < winner->resolution_ns &&
	       winner->resolution_ns >= NSEC_PER_SEC &&
	       (c->first.kind == STAMP_EPOCH || c->first.date.year);
}

static void count_votes(const struct ballot *ballot, struct log_sample *sample)
{
	const struct candidate *winner = ballot->candidates;

	for (int i = 1; i < ballot->nr; i++) {
		if (ballot->candidates[i].score > winner->score)
			winner = &ballot->candidates[i];
	}
	for (int i = ballot->nr - 1; i >= 0; i--) {
		if (is_finer(&ballot->candidates[i], winner))
			sample->finer = ballot->candidates[i].layout;
	}

	sample->layout = winner->layout;
	sample->first = winner->first;
	sample->layout.parser.no_zone_apart = winner->nr_zone_apart * 4 <= winner->nr * 3;
}

int log_layout__detect(struct lines *lines, const struct stamp_choice *choice,
		       struct log_sample *sample)
{
	struct log_layout framing = {};
	struct ballot *ballot;
	struct say first;
	int ret;

	*sample = (struct log_sample){};
	ret = read_opening(lines, &first, &framing.blocks);
	if (ret <= 0)
		return ret;

	ballot = zalloc(sizeof(*ballot));
	if (!ballot)
		return source__fail(lines->spec, -ENOMEM, "cannot read");
	ballot->spec = lines->spec;
	ballot->choice = choice;
	ballot->number = (struct stamp_choice){ .name = "number", .unit_ns = choice->unit_ns };

	ret = hold_ballot(ballot, lines, &framing);
	if (!ret && !ballot->nr)
		ret = refuse_unstamped(lines->spec, first.s);
	if (!ret) {
		count_votes(ballot, sample);
		sample->layout.blocks = framing.blocks;
	}
	free(ballot);
	return ret ?: 1;
}
