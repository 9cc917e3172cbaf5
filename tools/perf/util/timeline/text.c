// SPDX-License-Identifier: GPL-2.0
/* --format text: a line for each entry, and one for each run of samples. */
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>
#include <linux/time64.h>
#include <linux/zalloc.h>
#include "util/text/escape.h"
#include "util/logs/table.h"
#include "util/timeline/catalog.h"
#include "util/timeline/format.h"
#include "util/timeline/printer.h"

/* A run ends at any other entry, and at this length, so that a quiet stretch has a shape too. */
#define RUN_MAX_NS		NSEC_PER_SEC
#define RUN_TOP_FUNCTIONS	3

/* A thread's shorter states are shown only with all samples. */
#define STATE_MIN_NS		NSEC_PER_MSEC

/* Several times stdio's buffer, which then passes most of it on without a copy. */
#define BATCH_SIZE		(128 << 10)

/* One thread's samples of one event, since the last line was printed. */
struct run {
	struct timeline_entry	first;		/* with its own copy of the text */
	s64			end_ns;
	u64			nr_samples;
	u64			nr_functions;
	struct tally		*top[RUN_TOP_FUNCTIONS];
};

struct tally {
	struct run			*run;
	const struct timeline_function	*function;
	u64				nr_samples;
};

/* A source's name between spaces, padded so that the entries line up. */
struct column {
	char	*text;
	size_t	len;
};

struct text_printer {
	struct timeline_printer		printer;
	const struct timeline_view	*view;
	FILE				*fp;
	struct timeline_clock		clock;
	struct column			*columns;
	size_t				column_width;
	int				indent;
	struct intern_table			runs;
	struct intern_table			tallies;
	size_t				batch_len;
	char				batch[BATCH_SIZE];
};

static void flush_batch(struct text_printer *text)
{
	fwrite(text->batch, 1, text->batch_len, text->fp);
	text->batch_len = 0;
}

/* Nearly all of a large timeline is log lines that need no escaping, and stdio is slow at those. */
static bool add_to_batch(struct text_printer *text, const struct timeline_entry *entry)
{
	const struct column *column = &text->columns[entry->source->index];
	size_t most = WALL_FORMAT_SIZE + column->len + entry->len + 1, len;
	const char *time;
	char *out;

	if (most > BATCH_SIZE ||
	    escape__plain_len(entry->text, entry->len, ESCAPE_LINE_TABS) != entry->len)
		return false;
	if (most > BATCH_SIZE - text->batch_len)
		flush_batch(text);

	time = timeline_clock__text(&text->clock, entry->time_ns, &len);
	out = text->batch + text->batch_len;
	memcpy(out + len, column->text, column->len);
	memcpy(out + len + column->len, entry->text, entry->len);
	/* Last, because a load stalls on digits that have only just been stored. */
	memcpy(out, time, len);
	len += column->len + entry->len;
	out[len] = '\n';
	text->batch_len += len + 1;
	return true;
}

static void put_string(FILE *fp, const char *str)
{
	escape__fprintf(fp, str, strlen(str), ESCAPE_LINE);
}

static void put_thread(FILE *fp, const struct timeline_entry *entry)
{
	const struct timeline_thread *thread = entry->thread;

	put_string(fp, entry->comm ?: thread->tid >= 0 ? "tid" : "pid");
	fprintf(fp, " %d: ", thread->tid >= 0 ? thread->tid : thread->pid);
}

static void start_line(struct text_printer *text, const struct timeline_entry *entry)
{
	const struct column *column = &text->columns[entry->source->index];
	size_t len;
	const char *time = timeline_clock__text(&text->clock, entry->time_ns, &len);

	if (text->batch_len)
		flush_batch(text);
	fputs(time, text->fp);
	fputs(column->text, text->fp);
	text->indent = len + text->column_width;
	if (entry->thread)
		put_thread(text->fp, entry);
}

static void continue_line(struct text_printer *text)
{
	fprintf(text->fp, "\n%*s", text->indent, "");
}

static void put_log(struct text_printer *text, const struct timeline_entry *entry)
{
	const char *line = entry->text, *end = line + entry->len, *newline;

	while ((newline = memchr(line, '\n', end - line))) {
		escape__fprintf(text->fp, line, newline - line, ESCAPE_LINE_TABS);
		continue_line(text);
		line = newline + 1;
	}
	escape__fprintf(text->fp, line, end - line, ESCAPE_LINE_TABS);
}

static void put_values(FILE *fp, const struct timeline_entry *entry)
{
	struct timeline_words words;

	if (entry->nr_values && entry->values[0].series->key[0]) {
		put_string(fp, entry->values[0].series->key);
		fputs(": ", fp);
	}

	for (unsigned int i = 0; i < entry->nr_values; i++) {
		const struct table_value *value = &entry->values[i];

		fputs(i ? ", " : "", fp);
		put_string(fp, value->series->name);
		fputc('=', fp);
		fputs(value->available ? timeline__number(&words, value->value) : "n/a", fp);
		if (value->available && value->series->unit[0]) {
			fputc(' ', fp);
			put_string(fp, value->series->unit);
		}
	}

	if (entry->flags & TIMELINE_SINCE_BOOT)
		fputs(" (since boot)", fp);
	else if (entry->start_ns != entry->end_ns)
		fprintf(fp, " (over the last %s)",
			timeline__duration(&words, timeline_entry__length_ns(entry)));
}

static void put_span(FILE *fp, const struct timeline_entry *entry)
{
	struct timeline_words length;

	fputs(entry->kind == TIMELINE_END ? "end " :
	      entry->flags & TIMELINE_UNDER_WAY ? "inside " : "begin ", fp);
	escape__fprintf(fp, entry->text, entry->len, ESCAPE_LINE);
	fprintf(fp, " (%s%s%s)", entry->flags & TIMELINE_ASYNC ? "async, " : "",
		entry->flags & TIMELINE_UNFINISHED ? "no end recorded, given up after " : "",
		timeline__duration(&length, entry->amount));
}

static void put_state(FILE *fp, const struct timeline_entry *entry)
{
	struct timeline_words length;

	fprintf(fp, "%s (%s%s)%s", entry->event,
		timeline__duration(&length, timeline_entry__length_ns(entry)),
		entry->flags & TIMELINE_UNDER_WAY ? ", already under way" : "",
		entry->len ? " " : "");
	escape__fprintf(fp, entry->text, entry->len, ESCAPE_LINE);
}

static void put_frame(FILE *fp, const struct timeline_frame *frame)
{
	put_string(fp, frame->function->name);
	if (frame->function->dso[0]) {
		fputs(" (", fp);
		put_string(fp, frame->function->dso);
		fputc(')', fp);
	}
}

static void put_sample(struct text_printer *text, const struct timeline_entry *entry)
{
	const struct timeline_frame *frame = entry->stack;

	put_string(text->fp, entry->event);
	if (entry->cpu >= 0)
		fprintf(text->fp, " on CPU %d", entry->cpu);

	if (entry->kind == TIMELINE_SAMPLE) {
		fputs(" in ", text->fp);
		put_frame(text->fp, frame);
		frame = frame->caller;
	} else if (entry->len) {
		fputs(": ", text->fp);
		escape__fprintf(text->fp, entry->text, entry->len, ESCAPE_LINE);
	}

	for (; frame && text->view->all_samples; frame = frame->caller) {
		continue_line(text);
		fputs("  ", text->fp);
		put_frame(text->fp, frame);
	}
}

static void print_line(struct text_printer *text, const struct timeline_entry *entry)
{
	struct timeline_words words;

	start_line(text, entry);
	switch (entry->kind) {
	case TIMELINE_LOG:
		put_log(text, entry);
		break;
	case TIMELINE_VALUES:
		put_values(text->fp, entry);
		break;
	case TIMELINE_SAMPLE:
	case TIMELINE_EVENT:
		put_sample(text, entry);
		break;
	case TIMELINE_MARKER:
		fputs("marker ", text->fp);
		escape__fprintf(text->fp, entry->text, entry->len, ESCAPE_LINE);
		break;
	case TIMELINE_BEGIN:
	case TIMELINE_END:
		put_span(text->fp, entry);
		break;
	case TIMELINE_STATE:
		put_state(text->fp, entry);
		break;
	case TIMELINE_GAP:
	case TIMELINE_STEP:
	case TIMELINE_LOST:
	default:
		fputs(timeline__notice(&words, entry), text->fp);
		if (entry->flags & TIMELINE_UNDER_WAY)
			fputs(", already under way", text->fp);
		break;
	}
	fputc('\n', text->fp);
}

static void run__rank(struct run *run, struct tally *tally)
{
	run->nr_functions++;
	for (int i = 0; tally && i < RUN_TOP_FUNCTIONS; i++) {
		struct tally *other = run->top[i];

		if (!other || tally->nr_samples > other->nr_samples) {
			run->top[i] = tally;
			tally = other;
		}
	}
}

static void print_run(struct text_printer *text, const struct run *run)
{
	struct timeline_words length;
	FILE *fp = text->fp;

	if (run->nr_samples == 1) {
		print_line(text, &run->first);
		return;
	}

	start_line(text, &run->first);
	fprintf(fp, "%" PRIu64 " ", run->nr_samples);
	put_string(fp, run->first.event);
	fprintf(fp, " %s in %s", run->first.kind == TIMELINE_SAMPLE ? "samples" : "events",
		timeline__duration(&length, (u64)run->end_ns - run->first.time_ns));

	for (int i = 0; i < RUN_TOP_FUNCTIONS && run->top[i]; i++) {
		fputs(i ? ", " : ": ", fp);
		put_string(fp, run->top[i]->function->name);
		fprintf(fp, " %.0f%%", 100.0 * run->top[i]->nr_samples / run->nr_samples);
	}
	if (run->nr_functions > RUN_TOP_FUNCTIONS)
		fprintf(fp, ", %" PRIu64 " more", run->nr_functions - RUN_TOP_FUNCTIONS);
	fputc('\n', fp);
}

static void forget_runs(struct text_printer *text)
{
	for (size_t i = 0; i < text->runs.nr; i++) {
		struct run *run = text->runs.items[i];

		free((char *)run->first.text);
	}
	intern__clear(&text->runs);
	intern__clear(&text->tallies);
}

/* Runs are listed in the order of their first samples, so the lines stay in time order. */
static void print_runs(struct text_printer *text)
{
	for (size_t i = 0; i < text->tallies.nr; i++) {
		struct tally *tally = text->tallies.items[i];

		run__rank(tally->run, tally);
	}
	for (size_t i = 0; i < text->runs.nr; i++)
		print_run(text, text->runs.items[i]);
	forget_runs(text);
}

static int add_to_run(struct text_printer *text, const struct timeline_entry *entry)
{
	const struct run *oldest = text->runs.nr ? text->runs.items[0] : NULL;
	struct tally *tally;
	struct run *run;

	if (oldest && (u64)entry->time_ns - oldest->first.time_ns >= RUN_MAX_NS)
		print_runs(text);

	run = intern__findnew_pair(&text->runs, entry->thread, entry->event);
	if (!run)
		return -ENOMEM;
	if (!run->nr_samples++) {
		run->first = *entry;
		run->first.text = strndup(entry->text, entry->len);
		if (!run->first.text)
			return -ENOMEM;
		run->first.len = strlen(run->first.text);
	}
	run->first.comm = entry->comm;
	run->end_ns = entry->time_ns;
	if (entry->kind != TIMELINE_SAMPLE)
		return 0;

	tally = intern__findnew_pair(&text->tallies, run, entry->stack->function);
	if (!tally)
		return -ENOMEM;
	tally->run = run;
	tally->function = entry->stack->function;
	tally->nr_samples++;
	return 0;
}

static int text__print(struct timeline_printer *printer, const struct timeline_entry *entry)
{
	struct text_printer *text = container_of(printer, struct text_printer, printer);

	if ((entry->kind == TIMELINE_SAMPLE || entry->kind == TIMELINE_EVENT) &&
	    !text->view->all_samples)
		return add_to_run(text, entry);
	if (entry->kind == TIMELINE_STATE && !text->view->all_samples &&
	    timeline_entry__length_ns(entry) < STATE_MIN_NS)
		return 0;

	if (text->runs.nr)
		print_runs(text);
	if (entry->kind != TIMELINE_LOG || !add_to_batch(text, entry))
		print_line(text, entry);
	return 0;
}

static int text__finish(struct timeline_printer *printer)
{
	struct text_printer *text = container_of(printer, struct text_printer, printer);

	print_runs(text);
	flush_batch(text);
	return 0;
}

static void text__delete(struct timeline_printer *printer)
{
	struct text_printer *text = container_of(printer, struct text_printer, printer);

	for (size_t i = 0; text->columns && i < text->view->catalog->sources.nr; i++)
		free(text->columns[i].text);
	free(text->columns);
	forget_runs(text);
	free(text);
}

static size_t count_characters(const char *utf8)
{
	size_t nr = 0;

	for (; *utf8; utf8++)
		nr += (*utf8 & 0xc0) != 0x80;
	return nr;
}

static int make_columns(struct text_printer *text)
{
	const struct intern_table *sources = &text->view->catalog->sources;
	size_t width = 0;

	text->columns = calloc(sources->nr + 1, sizeof(*text->columns));
	if (!text->columns)
		return -ENOMEM;

	for (size_t i = 0; i < sources->nr; i++) {
		const struct timeline_source *source = sources->items[i];
		char *name = escape__strdup(source->name, strlen(source->name), ESCAPE_LINE);

		if (!name)
			return -ENOMEM;
		text->columns[i].text = name;
		width = max(width, count_characters(name));
	}

	for (size_t i = 0; i < sources->nr; i++) {
		struct column *column = &text->columns[i];
		int padding = width - count_characters(column->text);
		char *padded;
		int len = asprintf(&padded, " %s%*s  ", column->text, padding, "");

		if (len < 0)
			return -ENOMEM;
		free(column->text);
		*column = (struct column) { padded, len };
	}
	text->column_width = width + 3;
	return 0;
}

struct timeline_printer *timeline_text__new(const struct timeline_view *view)
{
	struct text_printer *text = zalloc(sizeof(*text));

	if (!text)
		return NULL;

	text->printer = (struct timeline_printer) { text__print, text__finish, text__delete };
	text->view = view;
	text->fp = view->fp;
	timeline_clock__init(&text->clock, view->on_wall, false);
	intern__init(&text->runs, sizeof(struct run));
	intern__init(&text->tallies, sizeof(struct tally));
	if (make_columns(text)) {
		text__delete(&text->printer);
		return NULL;
	}
	return &text->printer;
}
