// SPDX-License-Identifier: GPL-2.0
/* Gathers a log's lines into entries. */
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <linux/kernel.h>
#include <linux/zalloc.h>
#include "util/logs/log/detect.h"
#include "util/logs/log/minute.h"
#include "util/logs/log.h"
#include "util/logs/ordered.h"
#include "util/logs/title.h"

/* The first line of an entry. */
struct head {
	struct item item;
	u64 start;
};

struct log_reader {
	struct ordered ordered;
	struct lines lines;
	struct timebase timebase;
	struct stamp_choice forms;
	struct log_framing framing;
	struct log_choice choice;
	struct strbuf plain;
	struct source_info info;
	bool empty;

	/* Only the next entry's first line shows where an entry ends. */
	struct head next;
	bool has_next;
	struct log_minute minute;

	struct log_tallies {
		struct tally leading, unset, joined, strays, split;
	} tallies;
};

/*
 * A stamp that is out of its place, or in another form, may be a date that the
 * entry before merely mentions. It is believed if it is near that entry.
 */
static bool find_stray(struct log_reader *reader, struct text line, struct log_stamp *found)
{
	struct log_layout *layout = &reader->choice.winner.layout;
	const struct source_spec *spec = reader->ordered.spec;
	struct timebase *tb = &reader->timebase;

	if (spec->column)
		return false;
	if (log_layout__match_moved(layout, line, found)) {
		if (layout->lead == '[' || *found->s == '[')
			return true;
		if (timebase__is_near(tb, &found->stamp, 2 * NSEC_PER_SEC, NSEC_PER_HOUR))
			return true;
	}
	if (spec->format || tb->clock != SOURCE_CLOCK_REALTIME ||
	    !log_layout__match_other(line, found) ||
	    !timebase__is_near(tb, &found->stamp, NSEC_PER_DAY, NSEC_PER_DAY))
		return false;
	tally__add(&reader->tallies.strays, reader->framing.line);
	return true;
}

static inline void set_head(struct log_reader *reader, struct text line)
{
	struct head *head = &reader->next;

	head->start = lines__offset(&reader->lines, line.s);
	head->item.line = reader->framing.line;
	head->item.len = line.len;
	head->item.entry.pid = reader->framing.pid;
	head->item.entry.first_len = line.len;
	if (unlikely(reader->framing.blocks))
		head->item.entry.first_len = (const char *)(memchr(line.s, '\n', line.len) ?:
							    line.s + line.len) - line.s;
	reader->has_next = true;
}

/* Before its clock is set, a device writes what looks like its stamps and is no time. */
static bool is_unset(const struct candidate *model, struct text line)
{
	const char *shape = model->first_text;

	if (model->whole || line.len < model->first_at + strlen(shape))
		return false;
	for (const char *p = line.s + model->first_at; *shape; p++, shape++) {
		if (isdigit(*shape) ? !isdigit(*p) : *p != *shape)
			return false;
	}
	return true;
}

static void read_title(struct log_reader *reader, struct text line)
{
	struct stamp stamp;

	if (reader->timebase.date_from && title__parse(line, &stamp)) {
		timebase__state(&reader->timebase, &stamp, reader->framing.line);
		reader->minute.len = 0;
	}
}

/* Returns 1 if a line with no stamp starts an entry all the same, at @time_ns. */
static int read_unstamped(struct log_reader *reader, struct text line, s64 *time_ns)
{
	struct timebase *tb = &reader->timebase;
	const u64 nr = reader->framing.line;

	if (!tb->cursor.started && is_unset(&reader->choice.winner, line)) {
		struct timebase ahead = *tb;

		tally__add(&reader->tallies.unset, nr);
		return timebase__place(&ahead, &tb->first, nr, time_ns);
	}
	/* Among the entries, only a line that is marked out as a heading can date them. */
	if (tb->cursor.started && line.len && *line.s && strchr("#=-*", *line.s))
		read_title(reader, line);
	return 0;
}

/* Returns 1 if @written starts an entry, which is then the next. */
static int parse_head(struct log_reader *reader, struct text written)
{
	struct log_layout *layout = &reader->choice.winner.layout;
	const struct text line = log_line__plain(written, &reader->plain);
	struct timebase *tb = &reader->timebase;
	struct item *item = &reader->next.item;
	const u64 nr = reader->framing.line;
	size_t at = 0, end = 0;
	struct log_stamp found;
	bool in_place = log_layout__match(layout, line, &found);
	s64 time_ns;
	int ret;

	/* A line ahead of the entries can date them, and be one too. */
	if (!in_place && !tb->cursor.started && line.len && !is_unset(&reader->choice.winner, line))
		read_title(reader, line);
	if (in_place || find_stray(reader, line, &found)) {
		if (reader->choice.dated_apart)
			log_stamp__add_date(&found, line);
		reader->minute.len = 0;
		ret = timebase__place(tb, &found.stamp, nr, &time_ns);
		if (ret > 0 && tb->map == MAP_CLOCK)
			ret = timebase__check_boot(tb, line, nr) ?: 1;
		at = found.s - line.s;
		end = found.end - line.s;
	} else {
		ret = read_unstamped(reader, line, &time_ns);
	}
	if (ret <= 0)
		return ret;

	if (line.s != written.s && end) {
		at = log_line__offset(written, at);
		end = log_line__offset(written, end);
	} else if (in_place && !reader->choice.dated_apart && timebase__can_step(tb)) {
		log_minute__set(&reader->minute, layout, line, &found);
	}
	set_head(reader, written);
	item->time_ns = time_ns;
	item->entry.stamp_at = at;
	item->entry.stamp_len = end - at;
	return 1;
}

static inline int read_head(struct log_reader *reader, struct text line)
{
	s64 ns = log_minute__match(&reader->minute, line);

	if (ns < 0)
		return parse_head(reader, line);
	timebase__step(&reader->timebase, ns - reader->minute.ns);
	reader->next.item.time_ns += ns - reader->minute.ns;
	reader->next.item.entry.stamp_at = reader->minute.at + reader->minute.stamp_at;
	reader->minute.ns = ns;
	set_head(reader, line);
	return 1;
}

static inline int next_line(struct log_reader *reader, struct text *line)
{
	return log_framing__next(&reader->framing, &reader->lines, line);
}

/* Endless lines with no stamp must not take endless memory: they go on as another entry. */
static void split_entry(struct log_reader *reader, struct text line)
{
	set_head(reader, line);
	reader->minute.len = 0;
	reader->next.item.entry.stamp_at = 0;
	reader->next.item.entry.stamp_len = 0;
	tally__add(&reader->tallies.split, reader->framing.line);
}

static int log_reader__scan(struct ordered *ordered, struct item *item)
{
	struct log_reader *reader = container_of(ordered, struct log_reader, ordered);
	struct lines *lines = &reader->lines;
	const u64 start = reader->next.start;
	struct text line;
	int ret;

	if (!reader->has_next)
		return 0;
	*item = reader->next.item;
	reader->has_next = false;
	lines->keep = start;

	while ((ret = next_line(reader, &line)) > 0) {
		u64 len;

		ret = read_head(reader, line);
		if (likely(ret))
			break;

		len = lines__offset(lines, line.s) + line.len - start;
		if (len > SOURCE_LINE_MAX) {
			split_entry(reader, line);
			break;
		}
		if (text__trim(line).len) {
			item->len = len;
			tally__add(&reader->tallies.joined, reader->framing.line);
		}
	}
	item->data = lines__text(lines, start);
	return ret < 0 ? ret : 1;
}

static int log_reader__restart(struct ordered *ordered)
{
	struct log_reader *reader = container_of(ordered, struct log_reader, ordered);
	int ret = log_framing__rewind(&reader->framing, &reader->lines);
	struct text line;

	timebase__rewind(&reader->timebase);
	reader->tallies = (struct log_tallies){};
	reader->has_next = false;
	reader->minute.len = 0;
	while (!ret && !reader->empty && (ret = next_line(reader, &line)) > 0) {
		ret = read_head(reader, line);
		if (!ret && text__trim(line).len)
			tally__add(&reader->tallies.leading, reader->framing.line);
	}
	return min(ret, 0);
}

static int log_reader__account(const struct log_reader *reader)
{
	const struct source_spec *spec = reader->ordered.spec;
	const struct log_tallies *tallies = &reader->tallies;
	const struct log_choice *choice = &reader->choice;
	const struct source_info *info = &reader->info;
	char place[256];
	int err;

	log_layout__describe(&choice->winner.layout, place, sizeof(place));
	source__note(spec, "%" PRIu64 " %s; format %s, %s; resolution %s", info->nr_entries,
		     info->nr_entries == 1 ? "entry" : "entries",
		     choice->winner.layout.parser.form->name, place,
		     duration__text(info->resolution_ns).s);
	if (choice->finer.parser.form) {
		log_layout__column(&choice->finer, place, sizeof(place));
		source__note(spec, "its lines also have a finer stamp; column=%s takes that",
			     place);
	}
	err = timebase__account(&reader->timebase, info);
	if (err)
		return err;

	tally__note(&tallies->leading, spec, "line", "lines",
		    "not understood: before the first timestamp, and left out");
	tally__note(&tallies->unset, spec, "entry", "entries",
		    "from before the clock was set, put at the first time that it gives");
	tally__note(&tallies->joined, spec, "line", "lines",
		    "with no timestamp understood, kept with the entry before");
	tally__note(&tallies->strays, spec, "entry", "entries", "in another format");
	tally__note(&tallies->split, spec, "entry", "entries",
		    "made by splitting one that was longer than a line may be");
	tally__note(&reader->ordered.late, spec, "entry", "entries",
		    "out of order, and placed in order");
	return 0;
}

static int log_reader__survey(struct log_reader *reader, struct source_context *ctx)
{
	const struct source_spec *spec = reader->ordered.spec;
	const struct candidate *winner = &reader->choice.winner;
	int ret;

	stamp_choice__init(&reader->forms, spec->format, spec->unit_ns);
	ret = lines__open(&reader->lines, spec);
	if (ret)
		return ret;
	timebase__init(&reader->timebase, spec, ctx, reader->lines.mtime_ns);
	ret = log__detect(&reader->lines, &reader->forms, &reader->timebase, &reader->framing,
			  &reader->choice);
	if (ret < 0)
		return ret;
	if (!ret) {
		source__note(spec, "0 entries: the file is empty");
		reader->info = (struct source_info){
			.name = spec->name, .on_wall = true, .clock = SOURCE_CLOCK_REALTIME,
			.resolution_ns = 1,
		};
		reader->empty = true;
		return 0;
	}

	ret = timebase__start(&reader->timebase, &winner->layout.parser, &winner->first) ?:
	      ordered__survey(&reader->ordered, &reader->timebase, &reader->info);
	if (ret)
		return ret;
	if (!reader->info.nr_entries)
		return source__refuse(spec,
				      "its stamps look like format %s, but none is a possible time. Check order=, format= and offset=",
				      winner->layout.parser.form->name);
	return log_reader__account(reader);
}

int log_reader__open(struct log_reader **readerp, const struct source_spec *spec,
		     struct source_context *ctx)
{
	struct log_reader *reader = zalloc(sizeof(*reader));
	int err;

	*readerp = NULL;
	if (!reader)
		return source__fail(spec, -ENOMEM, "cannot read");
	reader->ordered.spec = spec;
	reader->ordered.rewind = log_reader__restart;
	reader->ordered.scan = log_reader__scan;

	err = log_reader__survey(reader, ctx) ?: log_reader__rewind(reader);
	if (err)
		log_reader__close(reader);
	else
		*readerp = reader;
	return err;
}

const struct source_info *log_reader__info(const struct log_reader *reader)
{
	return &reader->info;
}

int log_reader__next(struct log_reader *reader, struct log_entry *entry)
{
	struct item item;
	int ret = ordered__next(&reader->ordered, &item);

	if (ret <= 0)
		return ret;
	*entry = (struct log_entry){
		.time_ns	= item.time_ns,
		.line		= item.line,
		.text		= item.data,
		.len		= item.len,
		.first_len	= item.entry.first_len,
		.stamp_at	= item.entry.stamp_at,
		.stamp_len	= item.entry.stamp_len,
		.pid		= item.entry.pid,
	};
	return 1;
}

static bool parse_whole(struct log_reader *reader, struct text text, struct stamp *stamp)
{
	struct stamp_parser parser = reader->choice.winner.layout.parser;
	const char *end = text.s + text.len;

	/* An epoch's unit may differ from that of the log's own stamps. */
	parser.prefix_len = 0;
	if (stamp__detect(NULL, FORM_NAMED | FORM_LEADING, text.s, end, &(struct stamp_parser){},
			  stamp) == end && stamp->kind == STAMP_EPOCH)
		return true;
	return stamp__parse(&parser, text.s, end, stamp) == end ||
	       stamp__detect(NULL, FORM_NAMED, text.s, end, &parser, stamp) == end;
}

static bool is_dated(const struct stamp *stamp)
{
	return stamp->date.year && !(stamp->flags & STAMP_UNORDERED) && date__valid(stamp->date);
}

static s64 local_ns(const struct stamp *stamp)
{
	return date__to_day(stamp->date) * NSEC_PER_DAY + stamp->ns;
}

/* What a stamp leaves out, it shares with the entry's own. */
bool log_reader__time_of(struct log_reader *reader, const struct log_entry *entry,
			 struct text text, s64 *after_ns, s64 *resolution_ns)
{
	const struct text own_text = { entry->text + entry->stamp_at, entry->stamp_len };
	const s64 wall_ns = entry->time_ns - reader->ordered.spec->offset_ns;
	struct stamp own, it;
	s64 now_ns;

	*after_ns = 0;
	*resolution_ns = reader->info.resolution_ns;
	if (text.s == own_text.s && text.len == own_text.len)
		return true;
	if (!text.len || !parse_whole(reader, text, &it) || it.kind == STAMP_DELTA)
		return false;

	*resolution_ns = it.resolution_ns;
	if (it.kind == STAMP_EPOCH || (it.flags & STAMP_OFFSET && is_dated(&it))) {
		*after_ns = it.kind == STAMP_EPOCH ? it.ns - wall_ns :
			    local_ns(&it) - it.offset_s * (s64)NSEC_PER_SEC - wall_ns;
		return true;
	}
	if (!own_text.len || !parse_whole(reader, own_text, &own))
		own.kind = STAMP_EPOCH;
	if (it.kind == STAMP_ELAPSED) {
		*after_ns = own.kind == STAMP_ELAPSED ? it.ns - own.ns : 0;
		return own.kind == STAMP_ELAPSED;
	}

	now_ns = wall_ns + zone__offset_at(&reader->timebase.zone, wall_ns / NSEC_PER_SEC) *
			   (s64)NSEC_PER_SEC;
	if (own.kind == STAMP_CIVIL)
		now_ns = is_dated(&own) ? local_ns(&own) : own.ns;
	if (is_dated(&it) && (own.kind != STAMP_CIVIL || is_dated(&own))) {
		*after_ns = local_ns(&it) - now_ns;
		return true;
	}
	*after_ns = it.ns - now_ns;
	*after_ns -= div_floor(*after_ns + NSEC_PER_DAY / 2, NSEC_PER_DAY) * NSEC_PER_DAY;
	return true;
}

int log_reader__rewind(struct log_reader *reader)
{
	return ordered__rewind(&reader->ordered);
}

void log_reader__close(struct log_reader *reader)
{
	if (!reader)
		return;
	ordered__exit(&reader->ordered);
	strbuf_release(&reader->plain);
	lines__close(&reader->lines);
	free(reader);
}
