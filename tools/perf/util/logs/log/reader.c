// SPDX-License-Identifier: GPL-2.0
/* Gathers a log's lines into entries. */
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <linux/kernel.h>
#include <linux/zalloc.h>
#include "util/logs/log/layout.h"
#include "util/logs/log/minute.h"
#include "util/logs/log.h"
#include "util/logs/ordered.h"
#include "util/logs/timebase.h"

/* The first line of an entry. */
struct head {
	struct item item;
	u64 start;
};

struct log_reader {
	struct ordered ordered;
	struct lines lines;
	struct timebase timebase;
	struct stamp_choice choice;
	struct log_sample sample;
	struct source_info info;
	bool empty;

	/* Only the next entry's first line shows where an entry ends. */
	struct head next;
	bool has_next;
	struct log_minute minute;

	struct log_tallies {
		struct tally leading, joined, strays, split;
	} tallies;
};

/*
 * A stamp that is out of its place, or in another form, may be a date that the
 * entry before merely mentions. It is believed if it carries on from that entry.
 */
static bool find_stray(struct log_reader *reader, struct text line, struct log_stamp *found)
{
	struct log_layout *layout = &reader->sample.layout;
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
	    (!tb->cursor.started && layout->place != PLACE_JSON) ||
	    !log_layout__match_other(line, found) ||
	    !timebase__is_near(tb, &found->stamp, NSEC_PER_MIN, NSEC_PER_DAY))
		return false;
	tally__add(&reader->tallies.strays, reader->lines.nr);
	return true;
}

static inline void set_head(struct log_reader *reader, struct text line, u64 nr)
{
	struct head *head = &reader->next;

	head->start = lines__offset(&reader->lines, line.s);
	head->item.line = nr;
	head->item.len = line.len;
	head->item.entry.first_len = line.len;
	if (unlikely(reader->sample.layout.blocks))
		head->item.entry.first_len = (const char *)(memchr(line.s, '\n', line.len) ?:
							    line.s + line.len) - line.s;
	reader->has_next = true;
}

/* Returns 1 if @line starts an entry, which is then the next. */
static int parse_head(struct log_reader *reader, struct text line, u64 nr)
{
	struct item *item = &reader->next.item;
	struct log_stamp found;
	bool in_place = log_layout__match(&reader->sample.layout, line, &found);
	s64 time_ns;
	int ret;

	if (!in_place && !find_stray(reader, line, &found))
		return 0;
	reader->minute.len = 0;
	ret = timebase__place(&reader->timebase, &found.stamp, nr, &time_ns);
	if (ret <= 0)
		return ret;
	if (in_place && timebase__can_step(&reader->timebase))
		log_minute__set(&reader->minute, &reader->sample.layout, line, &found);

	set_head(reader, line, nr);
	item->time_ns = time_ns;
	item->entry.stamp_at = found.s - line.s;
	item->entry.stamp_len = found.end - found.s;
	return 1;
}

static inline int read_head(struct log_reader *reader, struct text line, u64 nr)
{
	s64 ns = log_minute__match(&reader->minute, line);

	if (ns < 0)
		return parse_head(reader, line, nr);
	timebase__step(&reader->timebase, ns - reader->minute.ns);
	reader->next.item.time_ns += ns - reader->minute.ns;
	reader->next.item.entry.stamp_at = reader->minute.at + reader->minute.stamp_at;
	reader->minute.ns = ns;
	set_head(reader, line, nr);
	return 1;
}

static inline int next_line(struct log_reader *reader, struct text *line, u64 *nr)
{
	int ret;

	if (unlikely(reader->sample.layout.blocks))
		return log_layout__next_line(&reader->sample.layout, &reader->lines, line, nr);
	ret = lines__next(&reader->lines, line);
	*nr = reader->lines.nr;
	return ret;
}

/* Endless lines with no stamp must not take endless memory: they go on as another entry. */
static void split_entry(struct log_reader *reader, struct text line, u64 nr)
{
	set_head(reader, line, nr);
	reader->minute.len = 0;
	reader->next.item.entry.stamp_at = 0;
	reader->next.item.entry.stamp_len = 0;
	tally__add(&reader->tallies.split, nr);
}

static int log_reader__scan(struct ordered *ordered, struct item *item)
{
	struct log_reader *reader = container_of(ordered, struct log_reader, ordered);
	struct lines *lines = &reader->lines;
	const u64 start = reader->next.start;
	struct text line;
	int ret;
	u64 nr;

	if (!reader->has_next)
		return 0;
	*item = reader->next.item;
	reader->has_next = false;
	lines->keep = start;

	while ((ret = next_line(reader, &line, &nr)) > 0) {
		u64 len;

		ret = read_head(reader, line, nr);
		if (likely(ret))
			break;

		len = lines__offset(lines, line.s) + line.len - start;
		if (len > SOURCE_LINE_MAX) {
			split_entry(reader, line, nr);
			break;
		}
		if (text__trim(line).len) {
			item->len = len;
			tally__add(&reader->tallies.joined, nr);
		}
	}
	item->data = lines__text(lines, start);
	return ret < 0 ? ret : 1;
}

static int log_reader__restart(struct ordered *ordered)
{
	struct log_reader *reader = container_of(ordered, struct log_reader, ordered);
	int ret = lines__rewind(&reader->lines);
	struct text line;
	u64 nr;

	timebase__rewind(&reader->timebase);
	reader->tallies = (struct log_tallies){};
	reader->has_next = false;
	reader->minute.len = 0;
	while (!ret && !reader->empty && (ret = next_line(reader, &line, &nr)) > 0) {
		ret = read_head(reader, line, nr);
		if (!ret && text__trim(line).len)
			tally__add(&reader->tallies.leading, nr);
	}
	return min(ret, 0);
}

static void log_reader__account(const struct log_reader *reader)
{
	const struct source_spec *spec = reader->ordered.spec;
	const struct log_tallies *tallies = &reader->tallies;
	const struct log_sample *sample = &reader->sample;
	const struct source_info *info = &reader->info;
	char place[256];

	log_layout__describe(&sample->layout, place, sizeof(place));
	source__note(spec, "%" PRIu64 " %s; format %s, %s; resolution %s", info->nr_entries,
		     info->nr_entries == 1 ? "entry" : "entries", sample->layout.parser.form->name,
		     place, duration__text(info->resolution_ns).s);
	if (sample->finer.parser.form) {
		log_layout__column(&sample->finer, place, sizeof(place));
		source__note(spec, "its lines also have a finer stamp; column=%s takes that",
			     place);
	}
	timebase__account(&reader->timebase, info);

	tally__note(&tallies->leading, spec, "line", "lines",
		    "not understood: before the first timestamp, and left out");
	tally__note(&tallies->joined, spec, "line", "lines",
		    "with no timestamp understood, kept with the entry before");
	tally__note(&tallies->strays, spec, "entry", "entries", "in another format");
	tally__note(&tallies->split, spec, "entry", "entries",
		    "made by splitting one that was longer than a line may be");
	tally__note(&reader->ordered.late, spec, "entry", "entries",
		    "out of order, and placed in order");
}

static int log_reader__survey(struct log_reader *reader, struct source_context *ctx)
{
	const struct source_spec *spec = reader->ordered.spec;
	struct log_sample *sample = &reader->sample;
	int ret;

	stamp_choice__init(&reader->choice, spec->format, spec->unit_ns);
	ret = lines__open(&reader->lines, spec) ?:
	      log_layout__detect(&reader->lines, &reader->choice, sample);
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

	timebase__init(&reader->timebase, spec, ctx, reader->lines.mtime_ns);
	ret = timebase__start(&reader->timebase, &sample->layout.parser, &sample->first) ?:
	      ordered__survey(&reader->ordered, &reader->timebase, &reader->info);
	if (ret)
		return ret;
	if (!reader->info.nr_entries)
		return source__refuse(spec,
				      "its stamps look like format %s, but none is a possible time. Check order=, format= and offset=",
				      sample->layout.parser.form->name);
	log_reader__account(reader);
	return 0;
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
	};
	return 1;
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
	lines__close(&reader->lines);
	free(reader);
}
