// SPDX-License-Identifier: GPL-2.0
/* Finds every stamp in the first lines of a log, and has it vote for its form and place. */
#include <errno.h>
#include <stdlib.h>
#include <linux/ctype.h>
#include <linux/kernel.h>
#include <linux/zalloc.h>
#include "util/text/json-scan.h"
#include "util/logs/log/detect.h"

/* Voting ends after this many lines with a stamp, or this much text. */
#define SAMPLE_STAMPED		500
#define SAMPLE_BYTES		(8 << 20)
/* Of a longer line, both ends vote. */
#define SAMPLE_EDGE		1024
#define LAST_WORDS_MAX		8
#define RECORDS_DEPTH		8

struct poll {
	const struct source_spec *spec;
	const struct stamp_choice *choice;
	struct stamp_choice number;	/* for a column that holds no known form */
	struct strbuf plain;
	bool voted;			/* the line in hand has */
	struct ballot ballot;
};

/* Better ones first. Letter case and punctuation are ignored. */
static const char * const time_keys[] = {
	"realtimetimestamp", "timestamp", "time", "ts", "t", "datetime", "asctime", "date",
	"instant", "timemillis", "timeunixnano", "observedtimeunixnano", "endtimeunixnano",
	"eventtime", "logtime", "timeiso8601", "timelocal",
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

static bool is_wanted(const struct poll *poll, const struct log_layout *layout)
{
	char column[LOG_KEY_DEPTH * LOG_KEY_SIZE];

	if (!poll->spec->column)
		return true;
	log_layout__column(layout, column, sizeof(column));
	return !strcasecmp(column, poll->spec->column);
}

static void vote(struct poll *poll, const struct log_layout *layout, const struct log_stamp *found,
		 int weight, bool named)
{
	struct candidate *c = NULL;

	if (is_wanted(poll, layout))
		c = ballot__vote(&poll->ballot, layout, found, weight);
	if (c) {
		c->named |= named;
		poll->voted = true;
	}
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

static void vote_json(struct poll *poll, struct log_layout *layout, struct text object,
		      int depth)
{
	struct text key, value;

	while (json_scan__next(&object, &key, &value)) {
		struct log_stamp found = { .s = value.s, .end = value.s + value.len };
		bool named;
		int rank;

		if (!set_key(layout, depth, key))
			continue;
		rank = key_rank(layout->keys[depth]);
		named = poll->spec->column ? is_wanted(poll, layout) : rank && !depth;

		if (log_json__parse(&layout->parser, poll->choice, value, &found.stamp) &&
		    (named || rank || !poll->choice->name)) {
			/* A nested time is its own object's, unless all are under a time's key. */
			bool own = !depth || key_rank(layout->keys[0]);
			int weight = own ? (WEIGHT_USUAL + rank) >> layout->prefixed : WEIGHT_FIRST;

			vote(poll, layout, &found, rank ? weight : WEIGHT_STRAY + !depth, rank);
		} else if (value.len && *value.s == '{') {
			if (depth + 1 < LOG_KEY_DEPTH)
				vote_json(poll, layout, value, depth + 1);
		} else if (named && !poll->choice->name &&
			   log_json__parse(&layout->parser, &poll->number, value, &found.stamp)) {
			vote(poll, layout, &found, WEIGHT_STRAY, true);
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
	const char *first_stamp;	/* once it has been passed */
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

/* In a URL, or in the name of a file as grep puts it before a line */
static bool in_name(const struct walk *walk, const struct log_stamp *found)
{
	size_t before = min(found->s - walk->word_start, (ptrdiff_t)SAMPLE_EDGE);

	if (walk->end - found->end >= 2 && *found->end == '.' && is_letter(found->end[1]))
		return true;
	if (walk->lead == '=' || walk->lead == '/')
		return memchr(walk->word_start, '/', before);
	return before > 1 && strchr("._-", walk->lead) && memchr(walk->word_start, '.', before - 1);
}

/* Whether the line starts with "Time:" or "# Time:", and @p follows that. */
static bool is_labelled(const struct walk *walk, const char *p)
{
	const char *label = walk->start + (*walk->start == '#');

	return p > label && p - label < 16 &&
	       text__among(text__trim((struct text){ label, p - label }), "time: timestamp:");
}

/* An ID or a size looks the same as an epoch with no fraction. */
static bool is_number(const char *p, const char *end)
{
	while (p < end && isdigit(*p))
		p++;
	return p == end;
}

static void vote_place(struct poll *poll, const struct walk *walk, struct log_layout *layout,
		       const struct log_stamp *found)
{
	const bool first = !walk->first_stamp, labelled = is_labelled(walk, found->s);
	int weight = first ? WEIGHT_FIRST : WEIGHT_STRAY;
	const char *p = found->s;

	if (find_key(walk, p, layout)) {
		bool named = key_rank(layout->keys[0]);

		layout->place = PLACE_KEY;
		if (named)
			weight = !first && walk->word ? WEIGHT_FIRST + 1 : WEIGHT_USUAL;
		else
			weight /= 2;
		vote(poll, layout, found, weight ?: WEIGHT_STRAY, named);
		if (!poll->spec->column)
			return;
		layout->nr_keys = 0;
	} else if (in_name(walk, found)) {
		weight = WEIGHT_STRAY;
	} else if (first && (p - walk->start <= 1 || walk->lead == '[' || *p == '[' ||
			     (labelled && found->stamp.date.month))) {
		weight = WEIGHT_USUAL;
	}

	if (weight == WEIGHT_FIRST && found->stamp.kind == STAMP_EPOCH)
		weight--;
	layout->place = PLACE_WORD;
	layout->word = walk->word;
	layout->lead = walk->lead;
	vote(poll, layout, found, weight, labelled);

	layout->place = PLACE_LAST_WORD;
	layout->word = words_after(p, walk->end);
	if (layout->word < LAST_WORDS_MAX && (walk->word || poll->spec->column))
		vote(poll, layout, found, min(weight, (int)WEIGHT_FIRST), false);
}

/* Returns where the next stamp may start. */
static const char *vote_at(struct poll *poll, struct walk *walk, const char *p)
{
	unsigned int without = p > walk->start ? FORM_LEADING : 0;
	struct log_stamp found = { .s = p };
	struct log_layout layout = {};

	if (p - walk->start >= 2 && is_alnum(p[-2]) && p[-1] && strchr(".:-/", p[-1]))
		without |= FORM_WEAK;
	found.end = stamp__detect(poll->choice, without, p, walk->end, &layout.parser,
				  &found.stamp);
	if (found.end) {
		vote_place(poll, walk, &layout, &found);
		if (!walk->first_stamp && !in_name(walk, &found) &&
		    (p == walk->start || !is_number(p, found.end)))
			walk->first_stamp = p;
		/* The column that the user names may be within it. */
		return poll->voted || !poll->spec->column ? found.end : p;
	}

	if (poll->spec->column && !poll->choice->name && !(without & FORM_WEAK)) {
		struct walk stray = *walk;

		stray.first_stamp = p;
		found.end = stamp__detect(&poll->number, 0, p, walk->end, &layout.parser,
					  &found.stamp);
		if (found.end)
			vote_place(poll, &stray, &layout, &found);
	}
	return p;
}

static bool may_start_stamp(const struct poll *poll, const struct walk *walk, const char *p)
{
	if (is_alnum(walk->lead) || is_blank(*p) ||
	    (p - walk->start >= SAMPLE_EDGE && walk->end - p >= SAMPLE_EDGE))
		return false;
	return is_alnum(*p) || *p == '[' || p == walk->start || poll->choice->name;
}

/* Returns the first stamp, or NULL. */
static const char *vote_words(struct poll *poll, const char *start, const char *end)
{
	struct walk walk = { .start = start, .end = end, .word_start = start, .lead = ' ' };
	const char *stamp_end = start;

	for (const char *p = start; p < end; p++) {
		if (p >= stamp_end && may_start_stamp(poll, &walk, p))
			stamp_end = vote_at(poll, &walk, p);

		if (is_blank(*p) && p + 1 < end && !is_blank(p[1])) {
			walk.word++;
			walk.word_start = p + 1;
		}
		walk.quoted ^= *p == '"' && walk.lead != '\\';
		walk.lead = is_blank(*p) ? ' ' : *p;
	}
	return walk.first_stamp;
}

/* Only the system call that follows tells strace -r from a number, and a PID from yymmdd. */
static bool vote_strace(struct poll *poll, const char *name, const char *p, const char *end)
{
	struct log_layout layout = { .lead = ' ', .parser.form = stamp_form__find(name) };
	struct log_stamp found;

	for (; layout.word < 2 && !poll->choice->name; layout.word++) {
		found.s = p;
		found.end = stamp__parse(&layout.parser, p, end, &found.stamp);
		if (found.end && found.stamp.ns < NSEC_PER_DAY && end - found.end > 2 &&
		    *found.end == ' ') {
			p = found.end + 1;
			while (p < end && (islower(*p) || isdigit(*p) || *p == '_'))
				p++;
			if (p == found.end + 1 || p == end || *p != '(')
				return false;
			vote(poll, &layout, &found, WEIGHT_USUAL * 8, false);
			return poll->voted;
		}
		while (p < end && isdigit(*p))
			p++;
		while (p < end && is_blank(*p))
			p++;
	}
	return false;
}

/* Finds the array, at any depth, whose items have a time: OpenTelemetry's logRecords. */
static bool find_records(const struct poll *poll, struct text object, struct text array, int depth,
			 struct log_framing *framing)
{
	struct log_layout member = {};
	struct text key, value, item;

	for (struct text rest = object; array.len && json_scan__next(&rest, &key, &value);) {
		if (set_key(&member, 0, key) && array.len + 2 < sizeof(framing->records) &&
		    (key_rank(member.keys[0]) ||
		     (poll->spec->column && !strcasecmp(member.keys[0], poll->spec->column))))
			return scnprintf(framing->records, sizeof(framing->records), "\"%.*s\"",
					 (int)array.len, array.s);
	}
	while (depth < RECORDS_DEPTH && json_scan__next(&object, &key, &value)) {
		if (value.len && *value.s == '[' && json_scan__next_item(&value, &item) ?
		    find_records(poll, item, key, depth + 1, framing) :
		    find_records(poll, value, text__of(""), depth + 1, framing))
			return true;
	}
	return false;
}

/* Returns false if the log turns out to need another @framing. */
static bool vote_line(struct poll *poll, struct text line, struct log_framing *framing)
{
	struct log_layout json = { .place = PLACE_JSON };
	struct ballot *ballot = &poll->ballot;
	const char *end = line.s + line.len, *stamp, *brace;
	const char *p = log_line__skip_preamble(line.s, end);

	poll->voted = false;
	ballot->text = line;
	ballot->line = framing->line;
	ballot->indented = p < end && is_blank(*p);
	ballot->nr_lines += p < end && !ballot->indented;
	while (p < end && is_blank(*p))
		p++;

	if (p < end && *p == '{') {
		line = (struct text){ p, end - p };
		vote_json(poll, &json, line, 0);
		if (!ballot->nr && !*framing->records &&
		    find_records(poll, line, text__of(""), 0, framing))
			return false;
	}
	if (!poll->voted && !vote_strace(poll, "delta", p, end) &&
	    !vote_strace(poll, "time", p, end)) {
		stamp = vote_words(poll, p, end);
		brace = p < end ? memmem(p, end - p, "{\"", 2) : NULL;
		json.prefixed = true;
		if (brace && (!stamp || stamp > brace || poll->spec->column))
			vote_json(poll, &json, (struct text){ brace, end - brace }, 0);
	}
	ballot__end_line(ballot);
	return true;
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

static int take_votes(struct poll *poll, struct lines *lines, struct log_framing *framing)
{
	int ret = 0, stamped = 0;
	struct text line;
	size_t bytes = 0;

	while (ret >= 0 && stamped < SAMPLE_STAMPED && bytes < SAMPLE_BYTES &&
	       (ret = log_framing__next(framing, lines, &line)) > 0) {
		if (!vote_line(poll, log_line__plain(line, &poll->plain), framing))
			ret = log_framing__rewind(framing, lines);
		stamped += poll->voted;
		bytes += min(line.len, (size_t)2 * SAMPLE_EDGE) * (poll->ballot.nr ? 8 : 1) + 1;
	}
	return min(ret, 0);
}

int log__detect(struct lines *lines, const struct stamp_choice *forms, struct timebase *tb,
		struct log_framing *framing, struct log_choice *choice)
{
	struct poll *poll;
	struct say first;
	int ret = read_opening(lines, &first, &framing->blocks);

	if (ret <= 0)
		return ret;
	poll = zalloc(sizeof(*poll));
	if (!poll)
		return source__fail(lines->spec, -ENOMEM, "cannot read");
	poll->spec = lines->spec;
	poll->choice = forms;
	poll->number = (struct stamp_choice){ .name = "number", .unit_ns = forms->unit_ns };

	ret = take_votes(poll, lines, framing);
	if (!ret)
		ret = poll->ballot.nr ? ballot__choose(&poll->ballot, tb, choice) :
					refuse_unstamped(lines->spec, first.s);
	strbuf_release(&poll->plain);
	free(poll);
	return ret ?: 1;
}
