// SPDX-License-Identifier: GPL-2.0
#include "util/span/log-match.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>
#include <linux/time64.h>
#include <linux/zalloc.h>
#include <pcre2.h>
#include <subcmd/parse-options.h>

#include "util/walltime/duration.h"
#include "util/debug.h"
#include "util/text/escape.h"
#include "util/text/json-scan.h"

/*
 * A stamp is cut, so its line was written up to one step later. A window of
 * many steps is moved by half a step, which makes the error smallest. A shorter
 * one could then miss what it is meant to show, and is made a step longer.
 * Next to an exact interval lie other requests, so that is widened less readily.
 */
#define WIDEN_TOOK_STEPS	2
#define WIDEN_WINDOW_STEPS	10

/* So many whole durations show that the log writes no fractions. */
#define ENOUGH_WHOLE		100

/* So many spans show what kind of log it is. */
#define ENOUGH_VOTES		100

static const struct group_name {
	const char	*name;
	enum log_role	role;
	u64		unit_ns;
} group_names[] = {
	{ "took",	LOG_TOOK, 0 },
	{ "took_s",	LOG_TOOK, NSEC_PER_SEC },
	{ "took_ms",	LOG_TOOK, NSEC_PER_MSEC },
	{ "took_us",	LOG_TOOK, NSEC_PER_USEC },
	{ "took_ns",	LOG_TOOK, 1 },
	{ "tid",	LOG_TID, 0 },
	{ "pid",	LOG_PID, 0 },
	{ "begin",	LOG_BEGIN, 0 },
	{ "end",	LOG_END, 0 },
	{ "name",	LOG_NAME, 0 },
	{ "comm",	LOG_COMM, 0 },
	{ "trace",	LOG_TRACE, 0 },
};

struct group {
	const struct group_name	*is;
	unsigned int		number;
};

/* What is known of the log at hand */
struct notes {
	enum duration_comma	comma;
	bool			comma_assumed;
	bool			has_fraction;
	u64			nr_whole;
	u64			nr_widened;
	s64			resolution_ns;
	u64			nr_bare;
	u64			nr_bad[NR_LOG_ROLES];
	char			first_bad[NR_LOG_ROLES][48];
};

struct pattern {
	const struct log_format	*format;
	u64			nr_votes;
	pcre2_code		*code;
	pcre2_match_data	*data;
	struct group		*groups;
	unsigned int		nr_groups;
	bool			has_length;
};

/* @first and @end are the patterns in use: all of --match, or one known format. */
struct log_match {
	struct pattern	patterns[LOG_MATCH_MAX];
	unsigned int	nr_patterns;
	struct pattern	*first;
	struct pattern	*end;
	bool		all_have_length;
	u64		before_ns;
	u64		after_ns;
	struct notes	notes;
	char		name[4096];
};

int log_match_opts__parse_regex(const struct option *opt, const char *arg, int unset)
{
	struct log_match_opts *opts = opt->value;

	if (unset) {
		memset(opts->regexes, 0, sizeof(opts->regexes));
		return 0;
	}
	for (int i = 0; i < LOG_MATCH_MAX; i++) {
		if (!opts->regexes[i]) {
			opts->regexes[i] = arg;
			return 0;
		}
	}
	pr_err("--match can be given %d times. Join some of the expressions with '|'.\n",
	       LOG_MATCH_MAX);
	return -1;
}

static int parse_window_option(const char *name, const char *arg, u64 *ns)
{
	return duration_option__parse(&(struct duration_option){ .name = name }, arg, ns);
}

static int log_match__set_window(struct log_match *match, const struct log_match_opts *opts)
{
	if (parse_window_option("--around", opts->around, &match->before_ns))
		return -EINVAL;

	match->after_ns = match->before_ns;
	if (parse_window_option("--before", opts->before, &match->before_ns))
		return -EINVAL;
	return parse_window_option("--after", opts->after, &match->after_ns);
}

static int pattern__compile(struct pattern *pattern, const char *regex)
{
	const u32 flags = PCRE2_MATCH_INVALID_UTF | PCRE2_MULTILINE | PCRE2_DUPNAMES;
	PCRE2_UCHAR why[128];
	PCRE2_SIZE offset;
	int code;

	pattern->code = pcre2_compile((PCRE2_SPTR)regex, PCRE2_ZERO_TERMINATED, PCRE2_UTF | flags,
				      &code, &offset, NULL);
	if (!pattern->code) {
		pcre2_get_error_message(code, why, sizeof(why));
		pr_err("--match: %s:\n  %s\n  %*s^\nThe syntax is PCRE2's, as in 'took=(?<took>\\S+)'.\n",
		       why, regex, (int)offset, "");
		return -EINVAL;
	}

	/* Where there is no JIT, pcre2_match() interprets. */
	pcre2_jit_compile(pattern->code, PCRE2_JIT_COMPLETE);
	pattern->data = pcre2_match_data_create_from_pattern(pattern->code, NULL);
	return pattern->data ? 0 : -ENOMEM;
}

static const struct group_name *find_group_name(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(group_names); i++) {
		if (!strcmp(name, group_names[i].name))
			return &group_names[i];
	}
	return NULL;
}

static int pattern__find_groups(struct pattern *pattern)
{
	u32 nr, row_size;
	PCRE2_SPTR row;

	pcre2_pattern_info(pattern->code, PCRE2_INFO_NAMECOUNT, &nr);
	pcre2_pattern_info(pattern->code, PCRE2_INFO_NAMEENTRYSIZE, &row_size);
	pcre2_pattern_info(pattern->code, PCRE2_INFO_NAMETABLE, &row);

	pattern->groups = calloc(nr + 1, sizeof(*pattern->groups));
	if (!pattern->groups)
		return -ENOMEM;

	/* A row is the group's number, in two big-endian bytes, and its name. */
	for (; nr--; row += row_size) {
		const char *name = (const char *)row + 2;
		const struct group_name *is = find_group_name(name);

		if (!is) {
			pr_warning("--match: the group '%s' is not used. Those that are: took, begin, end, tid, pid, comm, name, trace.\n",
				   name);
			continue;
		}
		pattern->groups[pattern->nr_groups++] = (struct group){ is, row[0] << 8 | row[1] };
		pattern->has_length |= is->role == LOG_TOOK || is->role == LOG_BEGIN ||
				       is->role == LOG_END;
	}
	return 0;
}

static int log_match__add(struct log_match *match, const char *regex,
			  const struct log_format *format)
{
	struct pattern *pattern = &match->patterns[match->nr_patterns++];
	int err = regex ? pattern__compile(pattern, regex) : 0;

	pattern->format = format;
	if (!err && regex)
		err = pattern__find_groups(pattern);
	match->all_have_length &= pattern->has_length || format;
	return err;
}

static int log_match__init(struct log_match *match, const struct log_match_opts *opts)
{
	int err = log_match__set_window(match, opts);

	match->all_have_length = true;
	for (const char * const *regex = opts->regexes; *regex && !err; regex++)
		err = log_match__add(match, *regex, NULL);
	for (const struct log_format *f = log_formats; !opts->regexes[0] && f->name && !err; f++)
		err = log_match__add(match, f->regex, f);

	match->first = match->patterns;
	match->end = match->patterns + match->nr_patterns;
	return err;
}

int log_match__new(struct log_match **matchp, const struct log_match_opts *opts)
{
	struct log_match *match = zalloc(sizeof(*match));
	int err = match ? log_match__init(match, opts) : -ENOMEM;

	if (err == -ENOMEM)
		pr_err("--match: out of memory\n");
	if (err)
		log_match__delete(match);
	*matchp = err ? NULL : match;
	return err;
}

void log_match__delete(struct log_match *match)
{
	for (unsigned int i = 0; match && i < match->nr_patterns; i++) {
		pcre2_match_data_free(match->patterns[i].data);
		pcre2_code_free(match->patterns[i].code);
		free(match->patterns[i].groups);
	}
	free(match);
}

bool log_match__by_format(const struct log_match *match)
{
	return match->first->format;
}

bool log_match__has_window(const struct log_match *match)
{
	return match->all_have_length || match->before_ns || match->after_ns;
}

static void pattern__capture(const struct pattern *pattern, const char *text,
			     struct log_fields *fields)
{
	const PCRE2_SIZE *offsets = pcre2_get_ovector_pointer(pattern->data);

	for (unsigned int i = 0; i < pattern->nr_groups; i++) {
		const struct group *group = &pattern->groups[i];
		const PCRE2_SIZE *at = &offsets[2 * group->number];

		if (at[0] != PCRE2_UNSET && !fields->of[group->is->role].s) {
			fields->of[group->is->role] = (struct text){ text + at[0], at[1] - at[0] };
			fields->unit_ns = group->is->unit_ns ?: fields->unit_ns;
		}
	}
}

static int pattern__run(struct pattern *pattern, struct text entry, struct log_fields *fields)
{
	const PCRE2_SPTR text = (PCRE2_SPTR)entry.s;
	PCRE2_UCHAR why[128];
	int ret;

	*fields = (struct log_fields){};
	if (!pattern->code)
		return pattern->format->scan(entry, fields);

	ret = pcre2_match(pattern->code, text, entry.len, 0, 0, pattern->data, NULL);
	if (ret == PCRE2_ERROR_JIT_STACKLIMIT)
		ret = pcre2_match(pattern->code, text, entry.len, 0, PCRE2_NO_JIT, pattern->data,
				  NULL);
	if (ret >= 0)
		pattern__capture(pattern, entry.s, fields);
	/* What overwhelms a known format's expression is not of that format. */
	if (ret >= 0 || ret == PCRE2_ERROR_NOMATCH || pattern->format)
		return ret >= 0;

	pcre2_get_error_message(ret, why, sizeof(why));
	pr_err("--match: %s on an entry of %zu bytes. Simplify the expression: a repeat inside a repeat is the usual cause.\n",
	       why, entry.len);
	return -E2BIG;
}

static int log_match__run(struct log_match *match, struct text entry, struct log_fields *fields)
{
	int ret = 0;

	for (struct pattern *pattern = match->first; pattern < match->end && !ret; pattern++)
		ret = pattern__run(pattern, entry, fields);
	return ret;
}

int log_match__vote(struct log_match *match, struct text entry)
{
	struct log_fields fields;

	if (!match->first->format)
		return 1;

	for (unsigned int i = 0; i < match->nr_patterns; i++) {
		if (pattern__run(&match->patterns[i], entry, &fields))
			return ++match->patterns[i].nr_votes >= ENOUGH_VOTES;
	}
	return 0;
}

static bool stamp_is_start(const struct log_match *match, const struct log_text *in)
{
	const struct log_format *format = match->first->format;

	return in->at_start || (!in->at_end && format && format->at_start);
}

/* A log may hold two kinds, as of statements and their plans. A stray line decides nothing. */
int log_match__choose(struct log_match *match, const struct log_text *in)
{
	u64 most = 0;

	if (!match->first->format)
		return 0;

	for (unsigned int i = 0; i < match->nr_patterns; i++)
		most = max(most, match->patterns[i].nr_votes);
	if (!most) {
		pr_err("%s: no line has a duration in a format that perf knows: PostgreSQL (log_min_duration_statement), a slow log of MySQL or MariaDB, nginx ($request_time), Envoy, HAProxy, the JVM's pauses, OTLP or JSON lines.\nSay which lines are spans with --match, as in 'took=(?<took>\\S+)'.\n",
		       in->log);
		return -EINVAL;
	}

	for (unsigned int i = match->nr_patterns; i--; match->patterns[i].nr_votes = 0) {
		if (10 * match->patterns[i].nr_votes >= most)
			match->first = &match->patterns[i];
	}
	match->end = match->first + 1;
	pr_warning("%s: read as %s%s; --match makes other spans\n", in->log,
		   match->first->format->name,
		   stamp_is_start(match, in) ? ", stamped at their start" : "");
	return 0;
}

int log_match__detect(struct log_match *match, struct text entry)
{
	struct log_fields fields;
	const struct text *took = &fields.of[LOG_TOOK];
	struct notes *notes = &match->notes;
	int ret = log_match__run(match, entry, &fields);
	enum duration_comma shown;
	u64 ns;

	if (ret <= 0)
		return ret;
	if (!took->s)
		return ++notes->nr_whole >= ENOUGH_WHOLE;

	notes->has_fraction |= !!memchr(took->s, '.', took->len);
	shown = duration__comma_shown(took->s, took->len);
	if (shown != DURATION_COMMA_UNKNOWN) {
		notes->comma = shown;
		return 1;
	}
	if (duration__parse_field(took->s, took->len, 1, DURATION_COMMA_UNKNOWN, &ns))
		return 0;
	notes->comma = DURATION_COMMA_THOUSANDS;
	return ++notes->nr_whole >= ENOUGH_WHOLE;
}

static int log_match__reject(struct log_match *match, const struct log_fields *fields,
			     enum log_role role)
{
	struct notes *notes = &match->notes;

	if (!notes->nr_bad[role]++)
		escape__scnprintf(notes->first_bad[role], sizeof(notes->first_bad[role]),
				  fields->of[role].s ?: "", fields->of[role].len, ESCAPE_LINE);
	return 0;
}

static int log_match__parse(struct log_match *match, struct text took, u64 unit_ns, u64 *ns)
{
	int err = duration__parse_field(took.s, took.len, unit_ns, match->notes.comma, ns);

	if (err != -EDOM)
		return err;

	/* Every duration has three digits after a comma, as "%.3f" gives in some locales. */
	match->notes.comma_assumed = true;
	return duration__parse_field(took.s, took.len, unit_ns, DURATION_COMMA_DECIMAL, ns);
}

static int log_match__took(struct log_match *match, const struct log_text *in,
			   const struct log_fields *fields, struct log_span *span)
{
	const struct text took = fields->of[LOG_TOOK];
	const char *rest = took.s + took.len;
	int err = log_match__parse(match, took, in->unit_ns ?: fields->unit_ns, &span->length_ns);
	u64 unit_ns;

	if (err != -ENODATA)
		return err;

	unit_ns = duration__unit_after(rest, in->text.s + in->text.len - rest) ?:
		  duration__unit_before(in->text.s, took.s - in->text.s);
	/* Nobody logs requests in whole seconds. */
	if (!unit_ns && span->format && !match->notes.has_fraction) {
		pr_err("%s: its durations are whole numbers with no unit. Give it: --log FILE,took=ms, or us or ns.\n",
		       in->log);
		return -ENODATA;
	}
	span->no_unit = !unit_ns;
	match->notes.nr_bare += !unit_ns;
	return log_match__parse(match, took, unit_ns ?: NSEC_PER_SEC, &span->length_ns);
}

static bool parse_id(struct text text, pid_t *id)
{
	char buf[24], *end;
	long value;

	*id = -1;
	if (!text.s)
		return true;
	if (text.len >= sizeof(buf))
		return false;

	memcpy(buf, text.s, text.len);
	buf[text.len] = '\0';
	value = strtol(buf, &end, strstr(buf, "0x") ? 16 : 10);
	if (*end || value <= 0 || value > INT_MAX)
		return false;
	*id = value;
	return true;
}

static void log_match__place(struct log_match *match, struct log_span *span, bool took,
			     s64 resolution_ns)
{
	s64 steps = took ? WIDEN_TOOK_STEPS : WIDEN_WINDOW_STEPS;

	if (span->before_ns + span->after_ns > steps * resolution_ns) {
		span->before_ns -= resolution_ns / 2;
		span->after_ns += resolution_ns / 2;
		span->slack_ns = took ? resolution_ns / 2 : 0;
		return;
	}
	span->after_ns += resolution_ns;
	match->notes.nr_widened++;
	match->notes.resolution_ns = resolution_ns;
}

/* One end of a span, counted from the entry's stamp */
struct bound {
	bool	known;
	s64	ns;
	s64	resolution_ns;
};

static bool bound__parse(struct bound *bound, const struct log_text *in, struct text stamp)
{
	*bound = (struct bound){ .known = stamp.s, .resolution_ns = in->resolution_ns };
	return !stamp.s || !in->time_of ||
	       in->time_of(in, stamp, &bound->ns, &bound->resolution_ns);
}

/* The entry's stamp stands in for an end that nothing else gives. */
static int log_match__bound(struct log_match *match, const struct log_text *in,
			    const struct log_fields *fields, struct log_span *span)
{
	const bool at_start = stamp_is_start(match, in), took = fields->of[LOG_TOOK].s;
	const u64 window_ns = match->before_ns + match->after_ns;
	struct bound begin, end;
	s64 resolution_ns;
	bool measured;

	if (!bound__parse(&begin, in, fields->of[LOG_BEGIN]))
		return log_match__reject(match, fields, LOG_BEGIN);
	if (!bound__parse(&end, in, fields->of[LOG_END]))
		return log_match__reject(match, fields, LOG_END);

	measured = took || begin.known || (end.known && at_start);
	if (!measured && match->all_have_length && !window_ns)
		return log_match__reject(match, fields, LOG_TOOK);

	if (took && (end.known ? begin.known && begin.resolution_ns < end.resolution_ns :
				 begin.known || at_start)) {
		end = begin;
		end.ns += span->length_ns;
	} else if (took || !measured) {
		begin = end;
		begin.ns -= span->length_ns;
	}
	if (end.ns < begin.ns || end.ns - begin.ns >= TIME_LIMIT_NS)
		return log_match__reject(match, fields, end.known ? LOG_END : LOG_BEGIN);

	resolution_ns = max(begin.resolution_ns, end.resolution_ns);
	span->length_ns = measured ? (u64)(end.ns - begin.ns) : window_ns;
	span->before_ns = match->before_ns - begin.ns;
	span->after_ns = match->after_ns + end.ns;
	if (log_match__has_window(match))
		log_match__place(match, span, measured, resolution_ns);
	return 1;
}

/* A query has one name, however it was laid out and whichever kind of log has it. */
static struct text log_match__plain_name(struct log_match *match, struct text name)
{
	const struct log_format *format = match->first->format;
	size_t len = 0;

	if (format->escaped)
		name = json_scan__unescape(name, match->name, sizeof(match->name));
	for (size_t i = 0; i < name.len && len < sizeof(match->name); i++) {
		const char c = isascii(name.s[i]) && isspace(name.s[i]) ? ' ' : name.s[i];

		if (c != ' ' || (len && match->name[len - 1] != ' '))
			match->name[len++] = c;
		i += format->csv && c == '"';
	}
	return text__trim((struct text){ match->name, len });
}

int log_match__apply(struct log_match *match, const struct log_text *in, struct log_span *span)
{
	const struct log_format *format = match->first->format;
	struct log_fields fields;
	struct text name;
	int ret = log_match__run(match, in->text, &fields);

	*span = (struct log_span){ .format = format };
	if (ret <= 0)
		return ret;

	if (format && format->repeats) {
		const size_t end = pcre2_get_ovector_pointer(match->first->data)[1];

		span->rest = (struct text){ in->text.s + end, in->text.len - end };
	}
	ret = fields.of[LOG_TOOK].s ? log_match__took(match, in, &fields, span) : 0;
	if (ret)
		return ret == -ENODATA ? -EINVAL : log_match__reject(match, &fields, LOG_TOOK);
	if (!parse_id(fields.of[LOG_TID], &span->tid))
		return log_match__reject(match, &fields, LOG_TID);
	if (!parse_id(fields.of[LOG_PID], &span->pid))
		return log_match__reject(match, &fields, LOG_PID);

	name = fields.of[LOG_NAME];
	if (name.s && format)
		name = log_match__plain_name(match, name);
	span->name = name.s;
	span->name_len = name.len;
	span->comm = fields.of[LOG_COMM];
	span->trace = fields.of[LOG_TRACE];
	span->loose_tid = fields.loose_tid;
	return log_match__bound(match, in, &fields, span);
}

void log_match__print_notes(struct log_match *match, const char *log_name)
{
	static const char * const wanted[] = {
		[LOG_TOOK]	= "took is not a duration",
		[LOG_TID]	= "tid is not a kernel thread id",
		[LOG_PID]	= "pid is not a process id",
		[LOG_BEGIN]	= "begin is not a time before the end",
		[LOG_END]	= "end is not a time after the begin",
	};
	struct notes *notes = &match->notes;

	for (size_t i = 0; i < ARRAY_SIZE(wanted); i++) {
		if (notes->nr_bad[i])
			pr_warning("%s: left out %" PRIu64
				   " of the matching lines because %s; the first has '%s'\n",
				   log_name, notes->nr_bad[i], wanted[i], notes->first_bad[i]);
	}
	if (notes->comma_assumed)
		pr_warning("%s: the comma in took is read as a decimal point\n", log_name);
	if (notes->nr_bare)
		pr_warning("%s: took has no unit, so it is read as seconds; for another, %s\n",
			   log_name, match->first->format ? "give --log FILE,took=ms" :
					"name the group took_ms, took_us or took_ns");
	if (notes->nr_widened)
		pr_warning("%s: widened the window of %" PRIu64
			   " of the matching lines by %s, the resolution of the log's stamps; such a window also holds what ran next to it\n",
			   log_name, notes->nr_widened, duration__text(notes->resolution_ns).s);
	*notes = (struct notes){};
}
