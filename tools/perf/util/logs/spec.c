// SPDX-License-Identifier: GPL-2.0
/* The argument of --log and --csv: FILE[,SETTING=VALUE]... */
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <linux/ctype.h>
#include <linux/kernel.h>
#include <subcmd/parse-options.h>
#include "util/text/array.h"
#include "util/text/decimal.h"
#include "util/logs/say.h"
#include "util/logs/source.h"
#include "util/walltime/stamp.h"
#include "util/text/scan.h"

static const char * const clock_names[] = {
	[SOURCE_CLOCK_AUTO]		= "auto",
	[SOURCE_CLOCK_REALTIME]		= "realtime",
	[SOURCE_CLOCK_MONOTONIC]	= "monotonic",
	[SOURCE_CLOCK_MONOTONIC_RAW]	= "monotonic_raw",
	[SOURCE_CLOCK_BOOTTIME]		= "boottime",
	[SOURCE_CLOCK_TAI]		= "tai",
	[SOURCE_CLOCK_PERF]		= "perf",
	[SOURCE_CLOCK_PROCESS]		= "process",
	[SOURCE_CLOCK_OWN]		= "own",
};

const char *source_clock__name(enum source_clock clock)
{
	return clock_names[clock];
}

/* Each set_*() returns whether the value is good. */

static bool set_name(struct source_spec *spec, const char *value)
{
	spec->name = value;
	return true;
}

static bool set_zone(struct source_spec *spec, const char *value)
{
	struct zone zone;

	spec->zone = value;
	return !zone__init(&zone, value);
}

static bool set_date(struct source_spec *spec, const char *value)
{
	const struct stamp_form form = { .pattern = "%F" };
	const char *end = value + strlen(value);
	struct stamp_parser parser = { .form = &form };
	struct stamp stamp;

	if (stamp__parse(&parser, value, end, &stamp) == end)
		spec->date = stamp.date;
	else
		spec->date = (struct date){ .year = strspn(value, "0123456789") == 4 && !value[4] ?
						    atoi(value) : 0 };
	return spec->date.year >= YEAR_MIN && spec->date.year <= YEAR_MAX;
}

static bool set_order(struct source_spec *spec, const char *value)
{
	spec->order = value;
	return !strcasecmp(value, "dmy") || !strcasecmp(value, "mdy") || !strcasecmp(value, "ymd");
}

static bool set_format(struct source_spec *spec, const char *value)
{
	spec->format = value;
	return strchr(value, '%') ? !stamp_pattern__check(value) : !!stamp_form__find(value);
}

static bool set_column(struct source_spec *spec, const char *value)
{
	spec->column = value;
	return strcmp(value, "0");
}

static bool append(const char **values, size_t most, const char *value)
{
	for (size_t i = 0; i < most; i++) {
		if (!values[i]) {
			values[i] = value;
			return true;
		}
	}
	return false;
}

static bool set_unit(struct source_spec *spec, const char *value)
{
	const char *colon = strrchr(value, ':');

	if (colon)
		return spec->kind == SOURCE_TABLE && colon > value && colon[1] &&
		       append(spec->units, SOURCE_UNITS_MAX, value);
	spec->unit_ns = duration__unit(value, strlen(value));
	return spec->unit_ns;
}

static bool set_clock(struct source_spec *spec, const char *value)
{
	for (size_t i = 0; i < ARRAY_SIZE(clock_names); i++) {
		if (!strcasecmp(value, clock_names[i])) {
			spec->clock = i;
			return true;
		}
	}
	return false;
}

static bool set_pid(struct source_spec *spec, const char *value)
{
	char *end;
	long pid = strtol(value, &end, 10);

	spec->pid = pid;
	return !*end && pid > 0 && pid <= INT_MAX;
}

static bool set_stamp(struct source_spec *spec, const char *value)
{
	spec->stamp = !strcmp(value, "start") ? SOURCE_STAMP_START :
		      !strcmp(value, "end") ? SOURCE_STAMP_END : SOURCE_STAMP_AUTO;
	return spec->kind == SOURCE_LOG && spec->stamp != SOURCE_STAMP_AUTO;
}

static bool set_took(struct source_spec *spec, const char *value)
{
	spec->took_ns = duration__unit(value, strlen(value));
	return spec->kind == SOURCE_LOG && spec->took_ns;
}

static bool set_container(struct source_spec *spec, const char *value)
{
	struct source_spec parsed = { .pid = -1 };
	const bool good = !strcmp(value, "none") || set_pid(&parsed, value);

	spec->container = parsed.pid;
	return spec->kind == SOURCE_LOG && good;
}

static bool set_start(struct source_spec *spec, const char *value)
{
	const char *end = value + strlen(value);
	struct stamp_parser parser;
	struct stamp stamp;

	spec->start = value;
	if (stamp__detect(NULL, FORM_LOG, value, end, &parser, &stamp) != end)
		return false;
	return stamp.kind == STAMP_EPOCH || (stamp.date.year && !(stamp.flags & STAMP_UNORDERED));
}

static bool set_offset(struct source_spec *spec, const char *value)
{
	const char *length = value + (*value == '-' || *value == '+');
	u64 ns;

	if (duration__parse(length, strlen(length), 0, DURATION_COMMA_UNKNOWN, &ns))
		return false;
	spec->offset_ns = *value == '-' ? -ns : ns;
	return true;
}

static bool set_align(struct source_spec *spec, const char *value)
{
	return append(spec->align, SOURCE_ALIGN_MAX, value);
}

static bool set_key(struct source_spec *spec, const char *value)
{
	return append(spec->key, SOURCE_KEYS_MAX, value);
}

static bool set_rows(struct source_spec *spec, const char *value)
{
	spec->rows = !strcmp(value, "point") ? SOURCE_ROWS_POINT :
		     !strcmp(value, "interval") ? SOURCE_ROWS_INTERVAL : SOURCE_ROWS_AUTO;
	return spec->rows != SOURCE_ROWS_AUTO;
}

static bool set_volts(struct source_spec *spec, const char *value)
{
	const char *end = value + strlen(value);
	struct decimal number;

	if (decimal__parse(&number, value, end, '.') != end)
		return false;
	spec->volts = decimal__to_double(&number);
	return spec->volts > 0 && spec->volts < 1e6;
}

static char parse_mark(const char *value)
{
	static const struct {
		const char *name;
		char mark;
	} marks[] = {
		{ "comma", ',' }, { "semicolon", ';' }, { "tab", '\t' }, { "space", ' ' },
		{ "point", '.' },
	};

	for (size_t i = 0; i < ARRAY_SIZE(marks); i++) {
		if (!strcmp(value, marks[i].name))
			return marks[i].mark;
	}
	return value[1] || is_alnum(*value) || *value == '"' || *value == '\n' ? 0 : *value;
}

static bool set_separator(struct source_spec *spec, const char *value)
{
	spec->separator = parse_mark(value);
	return spec->separator;
}

static bool set_decimal(struct source_spec *spec, const char *value)
{
	spec->decimal = parse_mark(value);
	return spec->decimal == '.' || spec->decimal == ',';
}

static const struct setting {
	const char *name;
	bool (*set)(struct source_spec *spec, const char *value);
	const char *expected;
	bool tables_only;
} settings[] = {
	{ "zone", set_zone, "a zone such as UTC, Europe/Berlin (from tzdata) or +05:30", false },
	{ "date", set_date, "the date of the first entry, YYYY-MM-DD, or its year", false },
	{ "order", set_order, "dmy, mdy or ymd", false },
	{ "format", set_format,
	  "a pattern of %Y %y %m %d %e %b %a %F %H %I %M %S %f %p %T %z %Z %s, each at most once, or a name such as iso8601, syslog, epoch or number",
	  false },
	{ "column", set_column, "a name, or a number that counts from 1", false },
	{ "unit", set_unit,
	  "h, min, s, ms, us or ns for the stamps; in a table also COLUMN:UNIT, such as power:mW, at most 32 times",
	  false },
	{ "clock", set_clock,
	  "realtime, monotonic, monotonic_raw, boottime, tai, perf, process or own", false },
	{ "pid", set_pid, "a process ID", false },
	{ "start", set_start, "a date and time such as 2026-03-04T10:00:00.250", false },
	{ "offset", set_offset, "a duration with its unit, such as -1.5s or 2h", false },
	{ "align", set_align, "MARKER or MARKER@TIME, at most twice", false },
	{ "name", set_name, "a name to show", false },
	{ "stamp", set_stamp, "start or end, for a log", false },
	{ "took", set_took, "s, ms, us or ns, for a log", false },
	{ "container", set_container, "the PID of a process in it, or none, for a log", false },
	{ "separator", set_separator, "comma, semicolon, tab, space or a punctuation mark", true },
	{ "decimal", set_decimal, "point or comma", true },
	{ "key", set_key, "a column's name or number, or none; at most 8 times", true },
	{ "rows", set_rows, "point or interval", true },
	{ "volts", set_volts, "the supply's voltage, such as 3.3", true },
};

/* The next ",word=" */
static char *find_setting(char *s)
{
	for (; (s = strchr(s, ',')); s++) {
		size_t len = strspn(s + 1, "abcdefghijklmnopqrstuvwxyz_-");

		if (len && s[1 + len] == '=')
			return s;
	}
	return NULL;
}

/* A file whose name looks as if it held settings is taken by its longest name. */
static char *find_path_end(char *arg)
{
	char *end = find_setting(arg);

	if (!end || !access(arg, F_OK))
		return NULL;
	for (char *p = find_setting(end + 1); p; p = find_setting(p + 1)) {
		*p = '\0';
		if (!access(arg, F_OK))
			end = p;
		*p = ',';
	}
	return end;
}

static int refuse_setting(const struct source_spec *spec, const char *name)
{
	char names[256];
	int len = 0;

	for (size_t i = 0; i < ARRAY_SIZE(settings); i++) {
		if (spec->kind == SOURCE_TABLE || !settings[i].tables_only)
			len += scnprintf(names + len, sizeof(names) - len, "%s%s", len ? ", " : "",
					 settings[i].name);
	}
	return source__refuse(spec, "--%s has no setting '%s'. Its settings are %s",
			      source__option(spec), name, names);
}

static int apply(struct source_spec *spec, char *name)
{
	char *value = strchr(name, '=');

	*value++ = '\0';
	for (size_t i = 0; i < ARRAY_SIZE(settings); i++) {
		const struct setting *setting = &settings[i];

		if (strcmp(name, setting->name) ||
		    (setting->tables_only && spec->kind == SOURCE_LOG))
			continue;
		if (*value && setting->set(spec, value))
			return 0;
		return source__refuse(spec, "cannot use %s=%s. Give %s", name, value,
				      setting->expected);
	}
	return refuse_setting(spec, name);
}

static const char *short_name(const char *path)
{
	const char *slash = strrchr(path, '/');

	if (!strcmp(path, "-"))
		return "stdin";
	return slash && slash[1] && strncmp(path, "/dev/", 5) ? slash + 1 : path;
}

static int source_spec__parse(struct source_spec *spec)
{
	char *next = find_path_end(spec->strings);

	if (next)
		*next = '\0';
	spec->path = spec->strings;
	spec->name = short_name(spec->path);

	while (next) {
		char *setting = next + 1;
		int err;

		next = find_setting(setting);
		if (next)
			*next = '\0';
		err = apply(spec, setting);
		if (err)
			return err;
	}
	if (spec->start && spec->align[0])
		return source__refuse(spec, "start= and align= both place it. Give one of them");
	return 0;
}

/* Files of the same name in two directories are shown by their paths. */
static int source_list__admit(struct source_list *list, struct source_spec *spec)
{
	struct source_spec *other;

	source_list__for_each(list, other) {
		if (!strcmp(spec->path, "-") && !strcmp(other->path, "-"))
			return source__refuse(spec, "only one source can be standard input");
		if (strcmp(spec->path, other->path) &&
		    !strcmp(short_name(spec->path), short_name(other->path))) {
			if (other->name == short_name(other->path))
				other->name = other->path;
			if (spec->name == short_name(spec->path))
				spec->name = spec->path;
		}
	}

	return array__append(list->specs, list->nr, list->alloc, *spec);
}

int source_list__add(struct source_list *list, enum source_kind kind, const char *arg)
{
	struct source_spec spec = { .kind = kind, .strings = strdup(arg) };
	int err;

	if (!spec.strings)
		return -ENOMEM;
	err = source_spec__parse(&spec) ?: source_list__admit(list, &spec);
	if (err)
		free(spec.strings);
	return err;
}

int source_list__parse_log(const struct option *opt, const char *arg, int unset)
{
	return unset || source_list__add(opt->value, SOURCE_LOG, arg) ? -1 : 0;
}

int source_list__parse_csv(const struct option *opt, const char *arg, int unset)
{
	return unset || source_list__add(opt->value, SOURCE_TABLE, arg) ? -1 : 0;
}

int source_list__count(const struct source_list *list, enum source_kind kind)
{
	const struct source_spec *spec;
	int nr = 0;

	source_list__for_each(list, spec)
		nr += spec->kind == kind;
	return nr;
}

void source_list__exit(struct source_list *list)
{
	struct source_spec *spec;

	source_list__for_each(list, spec)
		free(spec->strings);
	free(list->specs);
	*list = (struct source_list){};
}
