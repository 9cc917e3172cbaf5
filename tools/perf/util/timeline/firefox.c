// SPDX-License-Identifier: GPL-2.0
/*
 * --format firefox: the Firefox Profiler's Gecko format. Each thread has tables
 * of its own there, so entries are kept by row and written at the end.
 *
 * Perfetto knows the format by its first key, reads only the threads at the top
 * level, and needs a stack's caller to come before it.
 */
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>
#include <linux/time64.h>
#include <linux/zalloc.h>
#include "util/logs/table.h"
#include "util/text/array.h"
#include "util/text/json.h"
#include "util/timeline/format.h"
#include "util/timeline/printer.h"
#include "util/timeline/trace-tracks.h"

/* The profiler upgrades every older version. This is the first with graphs of markers. */
#define GECKO_VERSION	27

enum category { OTHER, USER, KERNEL };

struct sample {
	s64				time_ns;
	const struct timeline_frame	*stack;
};

/* Markers of one @name share a line of the chart. Without @text, it is a reading. */
struct marker {
	s64		start_ns;
	s64		end_ns;
	const char	*name;
	const char	*text;
	double		value;
};

struct row {
	const struct trace_track	*track;
	struct sample			*samples;
	size_t				nr_samples, alloc_samples;
	struct marker			*markers;
	size_t				nr_markers, alloc_markers;
};

struct firefox {
	struct timeline_printer		printer;
	const struct timeline_view	*view;
	struct json_writer		out;
	struct timeline_clock		clock;
	struct trace_tracks		tracks;
	struct intern_table		rows;
	struct intern_table		texts;
	const char			*first_event;
	u64				interval_ns;

	/* Of the row that is being written. Their objects are their indexes, plus 1. */
	struct intern_table		strings, functions, stacks;
	int				err;
};

static struct row *find_row(struct firefox *ff, const struct timeline_entry *entry,
			    const char *role)
{
	const struct trace_track *track = trace_tracks__find(&ff->tracks, entry, role);
	struct row *row = track ? intern__findnew_pair(&ff->rows, track, 0) : NULL;

	if (row)
		row->track = track;
	return row;
}

/* The samples of two events must not add up, so all but the first get rows of their own. */
static int add_sample(struct firefox *ff, const struct timeline_entry *entry)
{
	struct sample sample = { entry->time_ns, entry->stack };
	struct row *row;

	ff->first_event = ff->first_event ?: entry->event;
	row = find_row(ff, entry, entry->event == ff->first_event ? NULL : entry->event);
	if (!row)
		return -ENOMEM;
	if (entry->event == ff->first_event)
		ff->interval_ns = timeline_entry__length_ns(entry);
	return array__append(row->samples, row->nr_samples, row->alloc_samples, sample);
}

static int add_marker(struct firefox *ff, const struct timeline_entry *entry, const char *name,
		      const char *text, size_t len)
{
	struct row *row = find_row(ff, entry, NULL);
	struct marker marker = {
		.start_ns = entry->time_ns,
		.end_ns	  = entry->kind == TIMELINE_LOG ? entry->time_ns :
			    timeline_view__clip(ff->view, entry->end_ns),
		.name	  = name,
		.text	  = intern__text(&ff->texts, text, len),
	};

	if (!row || !marker.text)
		return -ENOMEM;
	return array__append(row->markers, row->nr_markers, row->alloc_markers, marker);
}

/* The format's own counters hold differences, and are drawn as rates. Markers hold values. */
static int add_readings(struct firefox *ff, const struct timeline_entry *entry)
{
	struct row *row = find_row(ff, entry, NULL);
	int err = row ? 0 : -ENOMEM;

	for (unsigned int i = 0; !err && i < entry->nr_values; i++) {
		const struct table_series *series = entry->values[i].series;
		s64 start_ns = series->interval ? entry->start_ns : entry->time_ns;
		struct marker marker = {
			.start_ns = timeline_view__clip(ff->view, start_ns),
			.end_ns	  = timeline_view__clip(ff->view, entry->time_ns),
			.value	  = entry->values[i].value,
		};
		char name[256];

		if (!entry->values[i].available)
			continue;
		scnprintf(name, sizeof(name), series->unit[0] ? "%s (%s)" : "%s%s", series->label,
			  series->unit);
		marker.name = intern__string(&ff->texts, name);
		err = marker.name ? array__append(row->markers, row->nr_markers, row->alloc_markers,
						  marker) : -ENOMEM;
	}
	return err;
}

static int firefox__print(struct timeline_printer *printer, const struct timeline_entry *entry)
{
	struct firefox *ff = container_of(printer, struct firefox, printer);
	struct timeline_words words;
	const char *name;

	switch (entry->kind) {
	case TIMELINE_SAMPLE:
		return add_sample(ff, entry);
	case TIMELINE_VALUES:
		return add_readings(ff, entry);
	case TIMELINE_END:
		return 0;
	case TIMELINE_BEGIN:
		name = entry->flags & TIMELINE_UNFINISHED ? "unfinished span" : "span";
		break;
	case TIMELINE_LOG:
		name = "log";
		break;
	case TIMELINE_EVENT:
		name = entry->event;
		break;
	case TIMELINE_STATE:
		if (entry->amount == TIMELINE_RUNNING)
			return 0;
		scnprintf(words.text, sizeof(words.text), "%s%s%.*s", entry->event,
			  entry->len ? ", " : "", (int)entry->len, entry->text);
		return add_marker(ff, entry, "wait", words.text, strlen(words.text));
	case TIMELINE_GAP:
	case TIMELINE_STEP:
	case TIMELINE_LOST:
		timeline__notice(&words, entry);
		return add_marker(ff, entry, "notice", words.text, strlen(words.text));
	case TIMELINE_MARKER:
	default:
		name = "marker";
		break;
	}
	return add_marker(ff, entry, name, entry->text, entry->len);
}

static size_t index_of(struct firefox *ff, struct intern_table *table, const void *key, size_t len)
{
	size_t *number = intern__findnew(table, key, len);

	if (!number) {
		ff->err = -ENOMEM;
		return 0;
	}
	*number = *number ?: table->nr;
	return *number - 1;
}

static size_t stack_index(struct firefox *ff, const struct timeline_frame *frame)
{
	if (frame->caller && !intern__find(&ff->stacks, &frame, sizeof(frame)))
		stack_index(ff, frame->caller);
	return index_of(ff, &ff->stacks, &frame, sizeof(frame));
}

static const void *pointer_at(const struct intern_table *table, size_t index)
{
	const void *pointer;

	memcpy(&pointer, intern__key(table->items[index]), sizeof(pointer));
	return pointer;
}

static void put_ms(struct json_writer *out, const char *key, u64 ns)
{
	json__number(out, key, "%" PRIu64 ".%06u", (u64)(ns / NSEC_PER_MSEC),
		     (unsigned int)(ns % NSEC_PER_MSEC));
}

static s64 origin_ns(const struct firefox *ff)
{
	return ff->view->earliest_ns - ff->view->earliest_ns % NSEC_PER_MSEC;
}

static void begin_table(struct json_writer *out, const char *name, const char * const *columns)
{
	json__begin_object(out, name);
	json__begin_object(out, "schema");
	for (int i = 0; columns[i]; i++)
		json__u64(out, columns[i], i);
	json__end_object(out);
	json__begin_array(out, "data");
}

#define BEGIN_TABLE(out, name, ...) begin_table(out, name, (const char *[]){ __VA_ARGS__, NULL })

static void end_table(struct json_writer *out)
{
	json__end_array(out);
	json__end_object(out);
}

static void print_samples(struct firefox *ff, const struct row *row)
{
	BEGIN_TABLE(&ff->out, "samples", "stack", "time", "responsiveness");
	for (size_t i = 0; i < row->nr_samples; i++) {
		json__begin_array(&ff->out, NULL);
		json__u64(&ff->out, NULL, stack_index(ff, row->samples[i].stack));
		put_ms(&ff->out, NULL, row->samples[i].time_ns - origin_ns(ff));
		json__u64(&ff->out, NULL, 0);
		json__end_array(&ff->out);
	}
	end_table(&ff->out);
}

static void print_markers(struct firefox *ff, const struct row *row)
{
	struct json_writer *out = &ff->out;

	BEGIN_TABLE(out, "markers", "name", "startTime", "endTime", "phase", "category", "data");
	for (size_t i = 0; i < row->nr_markers; i++) {
		const struct marker *m = &row->markers[i];

		json__begin_array(out, NULL);
		json__u64(out, NULL, index_of(ff, &ff->strings, m->name, strlen(m->name)));
		put_ms(out, NULL, m->start_ns - origin_ns(ff));
		put_ms(out, NULL, max(m->start_ns, m->end_ns) - origin_ns(ff));
		json__u64(out, NULL, m->end_ns > m->start_ns);	/* an instant, or an interval */
		json__u64(out, NULL, OTHER);
		json__begin_object(out, NULL);
		json__string(out, "type", m->text ? "text" : "value");
		if (m->text)
			json__string(out, "text", m->text);
		else
			json__double(out, "value", m->value, 15);
		json__string(out, "wall", timeline_clock__text(&ff->clock, m->start_ns, NULL));
		json__end_object(out);
		json__end_array(out);
	}
	end_table(out);
}

static void print_stacks(struct firefox *ff)
{
	BEGIN_TABLE(&ff->out, "stackTable", "prefix", "frame");
	for (size_t i = 0; i < ff->stacks.nr; i++) {
		const struct timeline_frame *frame = pointer_at(&ff->stacks, i);

		json__begin_array(&ff->out, NULL);
		if (frame->caller)
			json__u64(&ff->out, NULL, stack_index(ff, frame->caller));
		else
			json__null(&ff->out, NULL);
		json__u64(&ff->out, NULL,
			  index_of(ff, &ff->functions, &frame->function, sizeof(frame->function)));
		json__end_array(&ff->out);
	}
	end_table(&ff->out);
}

static void print_functions(struct firefox *ff)
{
	struct json_writer *out = &ff->out;

	BEGIN_TABLE(out, "frameTable", "location", "relevantForJS", "innerWindowID",
		    "implementation", "line", "column", "category", "subcategory");
	for (size_t i = 0; i < ff->functions.nr; i++) {
		const struct timeline_function *function = pointer_at(&ff->functions, i);
		const char *dso = function->dso[0] ? function->dso : "unknown";
		bool kernel = strstr(dso, "[kernel.") || strstr(dso, "vmlinu");
		char *location;

		if (asprintf(&location, "%s (in %s)", function->name, dso) < 0) {
			ff->err = -ENOMEM;
			break;
		}
		json__begin_array(out, NULL);
		json__u64(out, NULL, index_of(ff, &ff->strings, location, strlen(location)));
		json__bool(out, NULL, false);
		for (int unused = 0; unused < 4; unused++)
			json__null(out, NULL);
		json__u64(out, NULL, kernel ? KERNEL : USER);
		json__u64(out, NULL, 0);
		json__end_array(out);
		free(location);
	}
	end_table(out);
}

static void print_row(struct firefox *ff, const struct row *row)
{
	struct json_writer *out = &ff->out;
	struct trace_name name;

	json__begin_object(out, NULL);
	json__string(out, "name", trace_track__name(row->track, &name));
	json__string(out, "processName",
		     trace_process__name(row->track->process, ff->view->nr_recordings, &name));
	json__string(out, "processType", "default");
	json__s64(out, "pid", row->track->process->pid);
	json__s64(out, "tid", row->track->tid);
	json__u64(out, "registerTime", 0);
	json__null(out, "unregisterTime");

	/* Each of these fills the table of the next. */
	print_samples(ff, row);
	print_stacks(ff);
	print_functions(ff);
	print_markers(ff, row);
	json__begin_array(out, "stringTable");
	for (size_t i = 0; i < ff->strings.nr; i++)
		json__string(out, NULL, intern__key(ff->strings.items[i]));
	json__end_array(out);
	json__end_object(out);

	intern__clear(&ff->strings);
	intern__clear(&ff->functions);
	intern__clear(&ff->stacks);
}

#define CATEGORY(name, color) \
	"{\"name\":\"" name "\",\"color\":\"" color "\",\"subcategories\":[\"Other\"]}"
#define GRAPH ",\"graphs\":[{\"key\":\"value\",\"type\":\"line\"}]"
#define SCHEMA(field, format, more)							\
	"{\"name\":\"" field "\",\"display\":[\"marker-chart\",\"marker-table\"],"	\
	"\"chartLabel\":\"{marker.data." field "}\","					\
	"\"tableLabel\":\"{marker.data." field "}\",\"data\":["				\
	"{\"key\":\"" field "\",\"format\":\"" format "\",\"searchable\":true},"		\
	"{\"key\":\"wall\",\"label\":\"time\",\"format\":\"string\"}]" more "}"

static void print_meta(struct firefox *ff)
{
	struct json_writer *out = &ff->out;

	json__begin_object(out, "meta");
	json__u64(out, "version", GECKO_VERSION);
	json__string(out, "product", "perf timeline");
	put_ms(out, "startTime", ff->view->on_wall ? max_t(s64, origin_ns(ff), 0) : 0);
	json__null(out, "shutdownTime");
	put_ms(out, "interval", ff->interval_ns ?: NSEC_PER_MSEC);
	json__u64(out, "processType", 0);
	json__u64(out, "stackwalk", 1);
	json__bool(out, "presymbolicated", true);
	json__number(out, "categories", "[" CATEGORY("Other", "grey") ","
		     CATEGORY("User", "yellow") "," CATEGORY("Kernel", "orange") "]");
	json__number(out, "markerSchema", "[" SCHEMA("text", "string", "") ","
		     SCHEMA("value", "decimal", GRAPH) "]");
	json__end_object(out);
}

static int firefox__finish(struct timeline_printer *printer)
{
	struct firefox *ff = container_of(printer, struct firefox, printer);
	static const char * const empty[] = { "libs", "processes", "pausedRanges" };

	json__begin_object(&ff->out, NULL);
	print_meta(ff);
	json__begin_array(&ff->out, "threads");
	for (size_t i = 0; i < ff->rows.nr; i++)
		print_row(ff, ff->rows.items[i]);
	json__end_array(&ff->out);
	for (size_t i = 0; i < ARRAY_SIZE(empty); i++) {
		json__begin_array(&ff->out, empty[i]);
		json__end_array(&ff->out);
	}
	json__end_object(&ff->out);
	return ff->err;
}

static void firefox__delete(struct timeline_printer *printer)
{
	struct firefox *ff = container_of(printer, struct firefox, printer);

	for (size_t i = 0; i < ff->rows.nr; i++) {
		struct row *row = ff->rows.items[i];

		free(row->samples);
		free(row->markers);
	}
	intern__clear(&ff->rows);
	intern__clear(&ff->texts);
	trace_tracks__exit(&ff->tracks);
	free(ff);
}

struct timeline_printer *timeline_firefox__new(const struct timeline_view *view)
{
	struct firefox *ff = zalloc(sizeof(*ff));

	if (!ff)
		return NULL;

	ff->printer = (struct timeline_printer) {
		firefox__print, firefox__finish, firefox__delete
	};
	ff->view = view;
	ff->out = (struct json_writer) { .fp = view->fp, .line_depth = 2 };
	timeline_clock__init(&ff->clock, view->on_wall, true);
	trace_tracks__init(&ff->tracks);
	intern__init(&ff->rows, sizeof(struct row));
	intern__init(&ff->strings, sizeof(size_t));
	intern__init(&ff->functions, sizeof(size_t));
	intern__init(&ff->stacks, sizeof(size_t));
	return &ff->printer;
}
