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

enum role {
	ROLE_TOOK,
	ROLE_TID,
	ROLE_PID,
	ROLE_NAME,
	NR_ROLES,
};

static const struct group_name {
	const char	*name;
	enum role	role;
	u64		unit_ns;
} group_names[] = {
	{ "took",	ROLE_TOOK, 0 },
	{ "took_s",	ROLE_TOOK, NSEC_PER_SEC },
	{ "took_ms",	ROLE_TOOK, NSEC_PER_MSEC },
	{ "took_us",	ROLE_TOOK, NSEC_PER_USEC },
	{ "took_ns",	ROLE_TOOK, 1 },
	{ "tid",	ROLE_TID, 0 },
	{ "pid",	ROLE_PID, 0 },
	{ "name",	ROLE_NAME, 0 },
};

struct group {
	const struct group_name	*is;
	unsigned int		number;
};

/* What a group took from an entry; @text is NULL if nothing. */
struct capture {
	const char	*text;
	size_t		len;
	u64		unit_ns;
};

/* What is known of the log at hand */
struct notes {
	enum duration_comma	comma;
	bool			comma_assumed;
	u64			nr_whole;
	u64			nr_widened;
	s64			resolution_ns;
	u64			nr_bare;
	u64			nr_bad[NR_ROLES];
	char			first_bad[NR_ROLES][48];
};

struct pattern {
	pcre2_code		*code;
	pcre2_match_data	*data;
	struct group		*groups;
	unsigned int		nr_groups;
	bool			has_took;
};

struct log_match {
	struct pattern	patterns[LOG_MATCH_MAX];
	unsigned int	nr_patterns;
	bool		all_have_took;
	u64		before_ns;
	u64		after_ns;
	struct notes	notes;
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
			pr_warning("--match: the group '%s' is not used. Those that are: took, tid, pid, name.\n",
				   name);
			continue;
		}
		pattern->groups[pattern->nr_groups++] = (struct group){ is, row[0] << 8 | row[1] };
		pattern->has_took |= is->role == ROLE_TOOK;
	}
	return 0;
}

static int log_match__init(struct log_match *match, const struct log_match_opts *opts)
{
	int err = log_match__set_window(match, opts);

	match->all_have_took = true;
	for (const char * const *regex = opts->regexes; *regex && !err; regex++) {
		struct pattern *pattern = &match->patterns[match->nr_patterns++];

		err = pattern__compile(pattern, *regex);
		if (!err)
			err = pattern__find_groups(pattern);
		match->all_have_took &= pattern->has_took;
	}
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

bool log_match__has_window(const struct log_match *match)
{
	return match->all_have_took || match->before_ns || match->after_ns;
}

static int pattern__run(struct pattern *pattern, const char *text, size_t len)
{
	int ret = pcre2_match(pattern->code, (PCRE2_SPTR)text, len, 0, 0, pattern->data, NULL);
	PCRE2_UCHAR why[128];

	if (ret == PCRE2_ERROR_JIT_STACKLIMIT)
		ret = pcre2_match(pattern->code, (PCRE2_SPTR)text, len, 0, PCRE2_NO_JIT,
				  pattern->data, NULL);
	if (ret >= 0 || ret == PCRE2_ERROR_NOMATCH)
		return ret >= 0;

	pcre2_get_error_message(ret, why, sizeof(why));
	pr_err("--match: %s on an entry of %zu bytes. Simplify the expression: a repeat inside a repeat is the usual cause.\n",
	       why, len);
	return -E2BIG;
}

static void pattern__capture(const struct pattern *pattern, const char *text,
			     struct capture captures[NR_ROLES])
{
	const PCRE2_SIZE *offsets = pcre2_get_ovector_pointer(pattern->data);

	for (unsigned int i = 0; i < pattern->nr_groups; i++) {
		const struct group *group = &pattern->groups[i];
		const PCRE2_SIZE *at = &offsets[2 * group->number];

		if (at[0] != PCRE2_UNSET && !captures[group->is->role].text) {
			captures[group->is->role] =
				(struct capture){ text + at[0], at[1] - at[0], group->is->unit_ns };
		}
	}
}

static int log_match__run(struct log_match *match, const char *text, size_t len,
			  struct capture captures[NR_ROLES])
{
	for (unsigned int i = 0; i < match->nr_patterns; i++) {
		int ret = pattern__run(&match->patterns[i], text, len);

		if (ret > 0)
			pattern__capture(&match->patterns[i], text, captures);
		if (ret)
			return ret;
	}
	return 0;
}

int log_match__detect(struct log_match *match, const char *text, size_t len)
{
	struct capture captures[NR_ROLES] = {};
	const struct capture *took = &captures[ROLE_TOOK];
	struct notes *notes = &match->notes;
	int ret = log_match__run(match, text, len, captures);
	enum duration_comma shown;
	u64 ns;

	if (ret <= 0)
		return ret;
	if (!took->text)
		return ++notes->nr_whole >= ENOUGH_WHOLE;

	shown = duration__comma_shown(took->text, took->len);
	if (shown != DURATION_COMMA_UNKNOWN) {
		notes->comma = shown;
		return 1;
	}
	if (duration__parse_field(took->text, took->len, 1, DURATION_COMMA_UNKNOWN, &ns))
		return 0;
	notes->comma = DURATION_COMMA_THOUSANDS;
	return ++notes->nr_whole >= ENOUGH_WHOLE;
}

static int log_match__reject(struct log_match *match, enum role role, const struct capture *c)
{
	struct notes *notes = &match->notes;

	if (!notes->nr_bad[role]++)
		escape__scnprintf(notes->first_bad[role], sizeof(notes->first_bad[role]),
				  c->text ?: "", c->len, ESCAPE_LINE);
	return 0;
}

static int log_match__parse(struct log_match *match, const struct capture *took, u64 unit_ns,
			    u64 *ns)
{
	int err = duration__parse_field(took->text, took->len, unit_ns, match->notes.comma, ns);

	if (err != -EDOM)
		return err;

	/* Every duration has three digits after a comma, as "%.3f" gives in some locales. */
	match->notes.comma_assumed = true;
	return duration__parse_field(took->text, took->len, unit_ns, DURATION_COMMA_DECIMAL, ns);
}

static int log_match__took(struct log_match *match, const struct capture *took,
			   const char *text, size_t len, struct log_span *span)
{
	const char *rest = took->text + took->len;
	int err = log_match__parse(match, took, took->unit_ns, &span->length_ns);
	u64 unit_ns;

	if (err != -ENODATA)
		return err;

	unit_ns = duration__unit_after(rest, text + len - rest) ?:
		  duration__unit_before(text, took->text - text);
	span->no_unit = !unit_ns;
	match->notes.nr_bare += !unit_ns;
	return log_match__parse(match, took, unit_ns ?: NSEC_PER_SEC, &span->length_ns);
}

static bool parse_id(const struct capture *c, pid_t *id)
{
	char buf[24], *end;
	long value;

	*id = -1;
	if (!c->text)
		return true;
	if (c->len >= sizeof(buf))
		return false;

	memcpy(buf, c->text, c->len);
	buf[c->len] = '\0';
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

int log_match__apply(struct log_match *match, const char *text, size_t len,
		     s64 resolution_ns, struct log_span *span)
{
	struct capture captures[NR_ROLES] = {};
	const struct capture *took = &captures[ROLE_TOOK];
	u64 window_ns = match->before_ns + match->after_ns;
	int ret = log_match__run(match, text, len, captures);

	if (ret <= 0)
		return ret;

	*span = (struct log_span){ .length_ns = window_ns };
	if (took->text ? log_match__took(match, took, text, len, span) :
			 match->all_have_took && !window_ns)
		return log_match__reject(match, ROLE_TOOK, took);
	if (!parse_id(&captures[ROLE_TID], &span->tid))
		return log_match__reject(match, ROLE_TID, &captures[ROLE_TID]);
	if (!parse_id(&captures[ROLE_PID], &span->pid))
		return log_match__reject(match, ROLE_PID, &captures[ROLE_PID]);

	span->name = captures[ROLE_NAME].text;
	span->name_len = captures[ROLE_NAME].len;
	span->before_ns = match->before_ns + (took->text ? span->length_ns : 0);
	span->after_ns = match->after_ns;
	if (log_match__has_window(match))
		log_match__place(match, span, took->text, resolution_ns);
	return 1;
}

void log_match__print_notes(struct log_match *match, const char *log_name)
{
	static const char * const wanted[] = {
		[ROLE_TOOK]	= "took is not a duration",
		[ROLE_TID]	= "tid is not a kernel thread id",
		[ROLE_PID]	= "pid is not a process id",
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
		pr_warning("%s: took has no unit, so it is read as seconds; for another, name the group took_ms, took_us or took_ns\n",
			   log_name);
	if (notes->nr_widened)
		pr_warning("%s: widened the window of %" PRIu64
			   " of the matching lines by %s, the resolution of the log's stamps; such a window also holds what ran next to it\n",
			   log_name, notes->nr_widened, duration__text(notes->resolution_ns).s);
	*notes = (struct notes){};
}
