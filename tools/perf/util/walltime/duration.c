// SPDX-License-Identifier: GPL-2.0
#include "util/walltime/duration.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <linux/kernel.h>

#include "util/debug.h"
#include "util/text/decimal.h"
#include "util/text/scan.h"

#define MAX_FIELD_NS	(366 * NSEC_PER_DAY)

/* Every unit that perf reads or prints, shortest first. A new unit is a row here. */
static const struct duration_unit {
	const char	*symbol;
	u64		ns;
	/* Shorter durations are printed in it only if that is exact. 0: it is only read. */
	u64		printed_from_ns;
	/* In any letter case. Those of three letters or more may have a plural "s". */
	const char	*spellings;
} units[] = {
	{ "ns",   1,		    1,			"ns nsec nano nanosecond" },
	/* With the micro sign, and the Greek letter that looks like it */
	{ "us",   NSEC_PER_USEC,    NSEC_PER_USEC,
	  "us usec micro microsecond \u00b5s \u03bcs" },
	{ "ms",   NSEC_PER_MSEC,    NSEC_PER_MSEC,	"ms msec milli millisecond" },
	{ "s",    NSEC_PER_SEC,	    NSEC_PER_SEC,	"s sec second" },
	{ "min",  NSEC_PER_MIN,	    10 * NSEC_PER_MIN,	"m min minute" },
	{ "h",    NSEC_PER_HOUR,    2 * NSEC_PER_HOUR,	"h hr hrs hour" },
	{ "days", NSEC_PER_DAY,	    2 * NSEC_PER_DAY,	"d day" },
	{ "w",    7 * NSEC_PER_DAY, 0,			"w week" },
};

u64 duration__unit(const char *name, size_t len)
{
	const bool plural = len > 3 && tolower(name[len - 1]) == 's';

	for (size_t i = 0; i < ARRAY_SIZE(units); i++) {
		if (text__among((struct text){ name, len }, units[i].spellings) ||
		    (plural && text__among((struct text){ name, len - 1 }, units[i].spellings)))
			return units[i].ns;
	}
	return 0;
}

u64 duration__unit_strict(const char *name, size_t len)
{
	const u64 unit_ns = duration__unit(name, len);

	return unit_ns > NSEC_PER_HOUR || (unit_ns == NSEC_PER_MIN && len == 1) ? 0 : unit_ns;
}

const char *duration__unit_name(u64 unit_ns)
{
	for (size_t i = 0; i < ARRAY_SIZE(units); i++) {
		if (units[i].ns == unit_ns)
			return units[i].symbol;
	}
	return NULL;
}

static const char *skip_blanks(const char *s, const char *end)
{
	while (s < end && (is_blank(*s) || nbsp_len(s, end)))
		s += is_blank(*s) ? 1 : nbsp_len(s, end);
	return s;
}

static const char *skip_word(const char *s, const char *end)
{
	while (s < end && (is_letter(*s) || (*s & 0x80)) && !nbsp_len(s, end))
		s++;
	return s;
}

static const char *skip_digits(const char *s, const char *end)
{
	while (s < end && isdigit(*s))
		s++;
	return s;
}

u64 duration__unit_after(const char *text, size_t len)
{
	const char *end = text + len;
	const char *word = skip_blanks(text, end), *rest = skip_word(word, end);

	/* In "12 s=3" or "12 min_size=3" it is the next key. */
	if (word > text && rest < end && (*rest == '=' || *rest == '_'))
		return 0;
	return duration__unit(word, rest - word);
}

u64 duration__unit_before(const char *text, size_t len)
{
	const char *end = text + len, *word;
	u64 unit_ns;

	while (end > text && end[-1] && strchr(" \"'=:)]", end[-1]))
		end--;

	word = end;
	while (word > text && islower(word[-1]))
		word--;
	if (word > text && isupper(word[-1])) {
		word--;
		while (word > text && isupper(word[-1]) && isupper(end[-1]))
			word--;
	}

	/* "min" in a key is a minimum. */
	unit_ns = duration__unit(word, end - word);
	return unit_ns > NSEC_PER_SEC ? 0 : unit_ns;
}

static bool at_mark(const char *s, const char *end, char mark)
{
	return end - s > 1 && *s == mark && isdigit(s[1]);
}

static bool at_thousands(const char *s, const char *end)
{
	return at_mark(s, end, ',') && skip_digits(s + 1, end) == s + 4;
}

enum duration_comma duration__comma_shown(const char *text, size_t len)
{
	const char *end = text + len, *s = skip_blanks(text, end), *mark = skip_digits(s, end);

	if (at_mark(mark, end, '.'))
		return DURATION_COMMA_THOUSANDS;
	if (!at_mark(mark, end, ','))
		return DURATION_COMMA_UNKNOWN;
	if (mark == s || mark - s > 3 || *s == '0' || !at_thousands(mark, end))
		return DURATION_COMMA_DECIMAL;
	if (at_thousands(mark + 4, end) || at_mark(mark + 4, end, '.'))
		return DURATION_COMMA_THOUSANDS;
	return DURATION_COMMA_UNKNOWN;
}

static int take_number(const char **pos, const char *end, enum duration_comma comma,
		       struct decimal *number)
{
	const char *s = *pos, *mark = skip_digits(s, end), *rest;
	enum duration_comma shown = DURATION_COMMA_DECIMAL;
	char plain[48];
	size_t len = 0;

	if (mark == s && !at_mark(s, end, '.'))
		return -EINVAL;

	if (at_mark(mark, end, ','))
		shown = duration__comma_shown(s, end - s);
	if (shown != DURATION_COMMA_UNKNOWN)
		comma = shown;
	if (comma == DURATION_COMMA_UNKNOWN)
		return -EDOM;
	if (comma == DURATION_COMMA_DECIMAL) {
		*pos = decimal__parse(number, s, end, 0);
		return 0;
	}

	for (rest = mark; at_thousands(rest, end); rest += 4)
		;
	*pos = at_mark(rest, end, '.') ? skip_digits(rest + 1, end) : rest;
	for (; s < *pos && len < sizeof(plain); s++) {
		if (*s != ',')
			plain[len++] = *s;
	}
	decimal__parse(number, plain, plain + len, '.');
	return 0;
}

static int add_term(u64 *ns, const struct decimal *number, u64 unit_ns)
{
	s64 term_ns;

	if (!decimal__to_ns(number, unit_ns, &term_ns))
		return -ERANGE;
	*ns += term_ns;
	return *ns < TIME_LIMIT_NS ? 0 : -ERANGE;
}

/* Sixties, the first of which is @unit_ns and the last seconds */
static int parse_clock_form(const char *s, const char *end, u64 unit_ns, u64 *ns)
{
	for (;; unit_ns /= 60) {
		struct decimal number;
		int err = take_number(&s, end, DURATION_COMMA_DECIMAL, &number);

		if (!err)
			err = add_term(ns, &number, unit_ns);
		if (err)
			return err;
		if (unit_ns == NSEC_PER_SEC)
			return s == end ? 0 : -EINVAL;
		if (number.has_point || s == end || *s++ != ':')
			return -EINVAL;
	}
}

static int parse_terms(const char *s, const char *end, u64 bare_unit_ns,
		       enum duration_comma comma, u64 *ns)
{
	const char *start = s;

	if (end - s > 2 && !memcmp(s, "PT", 2))
		s += 2;
	do {
		const bool first = s == start;
		struct decimal number;
		const char *word;
		u64 unit_ns;
		int err;

		err = take_number(&s, end, comma, &number);
		if (err)
			return err;
		if (first && s == end && !bare_unit_ns)
			return number.digits ? -ENODATA : 0;
		if (first && s == end)
			return add_term(ns, &number, bare_unit_ns);

		word = skip_blanks(s, end);
		s = skip_word(word, end);
		unit_ns = duration__unit(word, s - word);
		if (!unit_ns)
			return -EINVAL;
		err = add_term(ns, &number, unit_ns);
		if (err)
			return err;
		s = skip_blanks(s, end);
	} while (s < end);
	return 0;
}

int duration__parse(const char *text, size_t len, u64 bare_unit_ns, enum duration_comma comma,
		    u64 *ns)
{
	const struct text t = text__trim((struct text){ text, len });

	*ns = 0;
	/* "02:00" is refused: a person may mean hours as well as minutes. */
	if (memchr(t.s, ':', t.len))
		return parse_clock_form(t.s, t.s + t.len, NSEC_PER_HOUR, ns);
	return parse_terms(t.s, t.s + t.len, bare_unit_ns, comma, ns);
}

int duration__parse_field(const char *text, size_t len, u64 bare_unit_ns,
			  enum duration_comma comma, u64 *ns)
{
	const char *colon;
	int err;

	/* \S+ takes in the punctuation that follows a value. */
	while (len && text[len - 1] && strchr(" ,;.)]}\"'\r", text[len - 1]))
		len--;

	*ns = 0;
	colon = memchr(text, ':', len);
	if (colon && colon == memrchr(text, ':', len))
		err = parse_clock_form(skip_blanks(text, colon), text + len, NSEC_PER_MIN, ns);
	else
		err = duration__parse(text, len, bare_unit_ns, comma, ns);
	return !err && *ns > MAX_FIELD_NS ? -ERANGE : err;
}

const char *duration__strerror(int err)
{
	switch (err) {
	case -ERANGE:
		return "the duration is too long";
	case -EDOM:
		return "its comma may mark thousands or decimals: leave it out, or write a point";
	default:
		return "a duration needs a number and a unit, as in 200us, 1.5ms, 2s or 1m30s";
	}
}

int duration_option__parse(const struct duration_option *option, const char *text, u64 *ns)
{
	const u64 max_ns = option->max_ns ? option->max_ns : TIME_LIMIT_NS;
	const char *bare = duration__unit_name(option->bare_unit_ns);
	u64 value_ns;
	int err;

	if (!text)
		return 0;

	err = duration__parse(text, strlen(text), option->bare_unit_ns, DURATION_COMMA_UNKNOWN,
			      &value_ns);
	if (!err && value_ns >= option->min_ns && value_ns <= max_ns) {
		*ns = value_ns;
		return 0;
	}

	if (!err || err == -ERANGE)
		pr_err("%s=%s is out of range: give between %s and %s", option->name, text,
		       duration__text(option->min_ns).s, duration__text(max_ns).s);
	else
		pr_err("%s=%s is not a time: %s", option->name, text, duration__strerror(err));
	if (bare)
		pr_err(" (a bare number is in %s)", bare);
	pr_err(".\n");
	return -EINVAL;
}

static const struct duration_unit *unit_to_print(double ns, enum duration_style style)
{
	/* What would be rounded to 1000 of one unit is 1 of the next. */
	const double rounded_ns = ns / (style == DURATION_FINE ? 0.9999995 : 0.99995);
	const struct duration_unit *unit = &units[ARRAY_SIZE(units) - 1];

	for (; unit > units; unit--) {
		if (!unit->printed_from_ns || (unit->ns > NSEC_PER_SEC && style != DURATION_BRIEF))
			continue;
		if (rounded_ns >= unit->printed_from_ns)
			break;
		if (unit->ns < NSEC_PER_DAY && ns >= unit->ns && !fmod(ns, unit->ns))
			break;
	}
	return unit;
}

struct figure duration__format(double ns, enum duration_style style)
{
	const struct duration_unit *unit = unit_to_print(fabs(ns), style);
	const double size = fabs(ns) / unit->ns;
	int decimals = (size < 9.9995) + (size < 99.995) + (size < 999.95);
	struct figure figure;
	int len;

	if (isnan(ns))
		return (struct figure){ "n/a" };
	if (style == DURATION_COLUMN && fabs(ns) < 0.5)
		return (struct figure){ "0" };

	if (unit->ns == 1)
		decimals = 0;
	else if (style == DURATION_FINE)
		decimals = 3;
	len = scnprintf(figure.s, sizeof(figure.s), "%.*f", decimals, ns / unit->ns);
	if (style == DURATION_BRIEF && decimals) {
		while (figure.s[len - 1] == '0')
			len--;
		len -= !isdigit(figure.s[len - 1]);
	}
	scnprintf(figure.s + len, sizeof(figure.s) - len, " %s", unit->symbol);
	return figure;
}
