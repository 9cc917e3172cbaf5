// SPDX-License-Identifier: GPL-2.0
#include "util/recording/span-events.h"

#include <inttypes.h>
#include <string.h>
#include <linux/bitops.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include <subcmd/parse-options.h>
#ifdef HAVE_LIBTRACEEVENT
#include <traceevent/event-parse.h>
#endif

#include "util/debug.h"
#include "util/evlist.h"
#include "util/recording/wait-event.h"
#include "util/sample.h"
#include "util/span/matcher.h"
#include "util/text/array.h"
#include "util/trace-event.h"

/*
 * Each event that begins spans has a bit. config2 has its own in the low half,
 * and in the high half the bits of those whose spans it ends. The low 16 bits of
 * config1 are the offset of the field that names its spans, or 0.
 */
#define MAX_BEGINS	32
#define NAME_OFFSET	0xffff

static int span_pair__parse(struct span_pair *pair, char *rest)
{
	const char *begin = strsep(&rest, ","), *end = NULL;
	const int len = strcspn(begin, "@");

	if (rest && !strstarts(rest, "name="))
		end = strsep(&rest, ",");
	if (!len || (end && !*end) || (rest && (!strstarts(rest, "name=") || !rest[5])))
		return -EINVAL;

	pair->events[0] = strdup(begin);
	pair->field = rest ? strdup(rest + 5) : NULL;
	if (!end && asprintf(&pair->events[1], "%.*s%%return%s", len, begin, begin + len) < 0)
		return -ENOMEM;
	/* A file that is given once is that of both. */
	if (end && asprintf(&pair->events[1], "%s%s", end, strchr(end, '@') ? "" : begin + len) < 0)
		return -ENOMEM;
	return !pair->events[0] || (rest && !pair->field) ? -ENOMEM : 0;
}

int span_pairs__parse(const struct option *opt, const char *arg, int unset)
{
	struct span_pairs *pairs = opt->value;
	char *copy;
	int err;

	if (unset) {
		span_pairs__exit(pairs);
		return 0;
	}
	if (pairs->nr == MAX_BEGINS) {
		pr_err("--span-events can be given at most %d times.\n", MAX_BEGINS);
		return -1;
	}

	copy = strdup(arg);
	if (!copy || array__make_room(pairs->pairs, pairs->nr, pairs->alloc))
		err = -ENOMEM;
	else
		err = span_pair__parse(&pairs->pairs[pairs->nr++], copy);
	if (err == -EINVAL)
		pr_err("--span-events takes BEGIN,END or FUNCTION, and then perhaps ,name=FIELD; not '%s'.\n",
		       arg);
	free(copy);
	return err ? -1 : 0;
}

void span_pairs__exit(struct span_pairs *pairs)
{
	for (size_t i = 0; i < pairs->nr; i++) {
		free(pairs->pairs[i].events[0]);
		free(pairs->pairs[i].events[1]);
		free(pairs->pairs[i].field);
	}
	free(pairs->pairs);
	*pairs = (struct span_pairs){};
}

/* perf takes a name with a colon for that of a directory in tracefs. */
char *span_event__probe_name(const char *word)
{
	char *name;

	word += *word == '%';
	word += strstarts(word, "sdt_") && strchr(word, ':') ? 4 : 0;
	name = strndup(word, strcspn(word, "@"));
	if (name)
		strreplace(name, ':', '.');
	return name;
}

bool evsel__answers_to(struct evsel *evsel, const char *word)
{
	const char *name = evsel__name(evsel);
	const char *dot = strchr(name, '.');
	const size_t len = strcspn(word, "@");
	char *probe_name;
	bool answers;

	if (evsel->core.attr.type != PERF_TYPE_TRACEPOINT || evsel__explains_waits(evsel))
		return false;
	/* It may have terms or modifiers. */
	if (!strncmp(name, word, len) &&
	    (!name[len] || name[len] == '/' || (name[len] == ':' && memchr(name, ':', len))))
		return true;

	probe_name = span_event__probe_name(word);
	/* A USDT probe's provider may be left out. */
	answers = probe_name &&
		  (!strcmp(name, probe_name) || (dot && !strcmp(dot + 1, probe_name)));
	free(probe_name);
	return answers;
}

#ifdef HAVE_LIBTRACEEVENT
static const struct tep_format_field *first_field(const struct evsel *evsel)
{
	return evsel->tp_format ? evsel->tp_format->format.fields : NULL;
}

static struct tep_format_field *find_field(const struct evsel *evsel, const char *name)
{
	return evsel->tp_format ? tep_find_field(evsel->tp_format, name) : NULL;
}

static int evsel__name_spans_by(struct evsel *evsel, const char *name)
{
	const struct tep_format_field *found = find_field(evsel, name);

	if (!found && strstarts(name, "arg"))
		found = find_field(evsel, SPAN_FIELD_TEXT);
	if (found) {
		evsel->core.attr.config1 &= ~(u64)NAME_OFFSET;
		evsel->core.attr.config1 |= found->offset & NAME_OFFSET;
		return 0;
	}

	pr_err("--span-events: %s has no field '%s'. It has:", evsel__name(evsel), name);
	for (const struct tep_format_field *field = first_field(evsel); field; field = field->next)
		pr_err(" %s", field->name);
	pr_err("\n");
	return -EINVAL;
}

static bool read_number(const struct tep_format_field *field, const struct perf_sample *sample,
			unsigned long long *value)
{
	if (!field || field->offset < 0 || field->size < 1 ||
	    (u64)field->offset + field->size > sample->raw_size ||
	    tep_read_number_field((void *)field, sample->raw_data, value))
		return false;

	if (field->flags & TEP_FIELD_IS_SIGNED && field->size < 8)
		*value = (s64)(*value << (64 - 8 * field->size)) >> (64 - 8 * field->size);
	return true;
}

static void read_text(const struct tep_format_field *field, const struct perf_sample *sample,
		      struct span_event *event)
{
	unsigned long long where;
	u64 offset = field->offset, size = (u32)field->size;

	if (field->flags & TEP_FIELD_IS_DYNAMIC) {
		if (!read_number(field, sample, &where))
			return;
		offset = tep_field_is_relative(field->flags) ? offset + size : 0;
		offset += where & 0xffff;
		size = (where >> 16) & 0xffff;
	}
	if (offset < sample->raw_size) {
		event->name = sample->raw_data + offset;
		event->name_len = strnlen(event->name, min_t(u64, size, sample->raw_size - offset));
	}
}

/* A probe's argument is taken both ways, as nothing says whether it points to a text. */
static void read_fields(const struct evsel *evsel, const struct perf_sample *sample,
			struct span_event *event, char *buf, size_t size)
{
	const int offset = event->begins ? evsel->core.attr.config1 & NAME_OFFSET : 0;
	const struct tep_format_field *field;
	unsigned long long value;

	for (field = first_field(evsel); field; field = field->next) {
		if (!strcmp(field->name, SPAN_FIELD_FRAME) && read_number(field, sample, &value))
			event->frame = value;
		if (!offset || event->name_len ||
		    (field->offset != offset && strcmp(field->name, SPAN_FIELD_NUMBER)))
			continue;

		if (field->flags & (TEP_FIELD_IS_STRING | TEP_FIELD_IS_ARRAY)) {
			read_text(field, sample, event);
		} else if (read_number(field, sample, &value)) {
			event->name = buf;
			event->name_len = scnprintf(buf, size, field->flags & TEP_FIELD_IS_SIGNED ?
						    "%s %lld" : "%s %llu", evsel->name, value);
		}
	}
}
#else
static int evsel__name_spans_by(struct evsel *evsel __maybe_unused, const char *name)
{
	pr_err("--span-events: this perf cannot read '%s', as it lacks libtraceevent.\n", name);
	return -EOPNOTSUPP;
}

static void read_fields(const struct evsel *evsel __maybe_unused,
			const struct perf_sample *sample __maybe_unused,
			struct span_event *event __maybe_unused, char *buf __maybe_unused,
			size_t size __maybe_unused)
{
}
#endif

static int no_such_event(struct evlist *evlist, const char *word)
{
	struct evsel *evsel;

	pr_err("--span-events: the recording has no probe or tracepoint '%s'. Give the option to perf record. It has:",
	       word);
	evlist__for_each_entry(evlist, evsel)
		pr_err(" %s", evsel__name(evsel));
	pr_err("\n");
	return -ENOENT;
}

/* With -G there is one for each cgroup. */
static int give_part(struct evlist *evlist, const char *word, u64 bits, const char *field)
{
	struct evsel *evsel;
	bool found = false;

	evlist__for_each_entry(evlist, evsel) {
		struct perf_event_attr *attr = &evsel->core.attr;

		if (!evsel__answers_to(evsel, word))
			continue;
		found = true;
		attr->config1 |= (u64)SPAN_EVENT_TAG << 32;
		attr->config2 |= bits;
		if (field && evsel__name_spans_by(evsel, field))
			return -EINVAL;
	}
	return found ? 0 : no_such_event(evlist, word);
}

/* The one that the event has from another pair, or else a free one */
static u32 begin_bit(struct evlist *evlist, const char *word)
{
	struct evsel *evsel;
	u32 used = 0;

	evlist__for_each_entry(evlist, evsel) {
		const u32 own = evsel__bounds_spans(evsel) ? evsel->core.attr.config2 : 0;

		if (own && evsel__answers_to(evsel, word))
			return own;
		used |= own;
	}
	return ~used & (used + 1);
}

int span_pairs__apply(const struct span_pairs *pairs, struct evlist *evlist)
{
	int err = 0;

	for (size_t i = 0; i < pairs->nr && !err; i++) {
		const struct span_pair *pair = &pairs->pairs[i];
		const u64 bit = begin_bit(evlist, pair->events[0]);

		if (!bit) {
			pr_err("--span-events: at most %d events can begin spans.\n", MAX_BEGINS);
			return -E2BIG;
		}
		err = give_part(evlist, pair->events[0], bit, pair->field);
		if (!err)
			err = give_part(evlist, pair->events[1], bit << 32, NULL);
	}
	return err;
}

void evlist__copy_span_events(struct evlist *to, struct evlist *from)
{
	struct evsel *evsel;

	evlist__for_each_entry(from, evsel) {
		struct evsel *copy = evsel__bounds_spans(evsel) ?
				     evlist__find_evsel(to, evsel->core.idx) : NULL;

		if (copy) {
			copy->core.attr.config1 = evsel->core.attr.config1;
			copy->core.attr.config2 = evsel->core.attr.config2;
		}
	}
}

int span_event__feed(struct span_matcher *m, const struct evsel *evsel,
		     const struct perf_sample *sample)
{
	const struct span_stamp at = { sample->time, sample->pid, sample->tid };
	struct span_event event = {
		.begins	= evsel->core.attr.config2,
		.ends	= evsel->core.attr.config2 >> 32,
	};
	char buf[256];

	/* Every CPU has a thread 0. */
	if (at.tid <= 0 || !evsel->name)
		return 0;

	read_fields(evsel, sample, &event, buf, sizeof(buf));
	if (!event.name_len) {
		event.name = evsel->name;
		event.name_len = strlen(evsel->name);
	}
	return span_matcher__event(m, &at, &event);
}
