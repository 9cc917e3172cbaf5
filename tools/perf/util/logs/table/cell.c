// SPDX-License-Identifier: GPL-2.0
#include <linux/kernel.h>
#include "util/logs/table/cell.h"
#include "util/walltime/duration.h"

#define NUMERAL_MAX	64

#define UNICODE_MINUS	"\xe2\x88\x92"
#define WIDE_OPEN	"\xef\xbc\x88"
#define WIDE_CLOSE	"\xef\xbc\x89"

static size_t count_digits(const char *p, const char *end)
{
	const char *start = p;

	while (p < end && isdigit(*p))
		p++;
	return p - start;
}

/* The length of what, at @p, may separate thousands. */
static size_t group_mark_len(const char *p, const char *end)
{
	if (p < end && (*p == ',' || *p == '.' || *p == '\'' || *p == ' ' || *p == '\xa0'))
		return 1;
	return nbsp_len(p, end);
}

/* Returns the end of the groups of three digits that one mark introduces from @p on. */
static const char *skip_groups(const char *p, const char *end, int *nr)
{
	size_t len = group_mark_len(p, end);
	const char *mark = p;

	*nr = 0;
	while (len && (size_t)(end - p) > len && !memcmp(p, mark, len) &&
	       count_digits(p + len, end) == 3) {
		p += len + 3;
		++*nr;
	}
	return p;
}

static const char *parse_grouped(struct numeral *numeral, const char *p, const char *groups_end,
				 const char *end, char mark)
{
	const char *after = groups_end;
	char plain[NUMERAL_MAX];
	size_t len = 0;

	if (mark == '.' || mark == ',')
		numeral->point = mark == '.' ? ',' : '.';
	if (after < end && *after != mark && (*after == '.' || *after == ',')) {
		numeral->point = *after;
		after += 1 + count_digits(after + 1, end);
	}
	if (after - p > NUMERAL_MAX)
		return NULL;
	for (; p < after; p++) {
		if (isdigit(*p) || p == groups_end)
			plain[len++] = *p;
	}
	return decimal__parse(&numeral->number, plain, plain + len, 0) ? after : NULL;
}

static const char *parse_unsigned(struct numeral *numeral, const char *p, const char *end)
{
	size_t whole = count_digits(p, end);
	const char *mark = p + whole, *after;
	int nr_groups = 0;

	if (p == end || (!whole && *p != '.' && *p != ','))
		return NULL;
	if (whole && whole <= 3 && *p != '0' && mark < end) {
		after = skip_groups(mark, end, &nr_groups);
		if (nr_groups > 1 ||
		    (nr_groups && ((*mark != '.' && *mark != ',') ||
				   (after < end && (*after == '.' || *after == ',')))))
			return parse_grouped(numeral, p, after, end, *mark);
	}

	after = decimal__parse(&numeral->number, p, end, 0);
	if (!after)
		return NULL;
	if (nr_groups && after == mark + 4)
		numeral->doubtful = *mark;
	else if (numeral->number.has_point)
		numeral->point = *mark;
	return after + (after == mark && after + 1 == end && *after == '.');
}

/* Set apart by a blank, any word will do. Otherwise 10de and 3rd would be numbers. */
static bool is_unit(struct text text, bool apart)
{
	struct unit unit;

	if (text.len >= UNIT_NAME_SIZE || (isascii(*text.s) && !is_letter(*text.s) &&
					   *text.s != '%' && *text.s != '/'))
		return false;
	for (size_t i = 0; i < text.len; i++) {
		if (isdigit(text.s[i]) || (unsigned char)text.s[i] <= ' ' || text.s[i] == ',' ||
		    text.s[i] == ';')
			return false;
	}
	return apart || (text.len == 1 && strchr("kMGT", *text.s)) ||
	       unit__parse(&unit, text.s, text.len);
}

bool numeral__parse(struct numeral *numeral, struct text cell)
{
	const char *p = cell.s, *end = p + cell.len;
	bool negative = true;

	if (!cell.len || is_letter(*p))
		return false;
	*numeral = (struct numeral){};

	if (*p == '-') {
		p++;
	} else if (cell.len > 3 && !memcmp(p, UNICODE_MINUS, 3)) {
		p += 3;
	} else if (cell.len > 2 && *p == '(' && end[-1] == ')') {
		p++;
		end--;
	} else if (cell.len > 1 && end[-1] == '-') {
		end--;
	} else {
		negative = false;
		p += *p == '+';
	}

	p = parse_unsigned(numeral, p, end);
	if (!p)
		return false;
	numeral->number.negative = negative;
	if (p == end)
		return true;
	numeral->unit = text__trim((struct text){ p, end - p });
	return !numeral->unit.len || is_unit(numeral->unit, numeral->unit.s > p);
}

bool cell__is_missing(struct text cell)
{
	if (!cell.len)
		return false;
	/* nvidia-smi and perf stat have several each, and so have spreadsheets. */
	if (cell.len > 4 && ((*cell.s == '[' && cell.s[cell.len - 1] == ']' && isupper(cell.s[1]) &&
			      (cell.len > 8 || memchr(cell.s, ' ', cell.len))) ||
			     !memcmp(cell.s, "<not ", 5)))
		return true;
	if (*cell.s == '#' && (cell.s[cell.len - 1] == '!' || cell.s[cell.len - 1] == '?'))
		return true;
	return cell.len <= 9 &&
	       (text__among(cell, "n/a [n/a] #n/a na n.a. null none nil err!") ||
		text__among(cell, "nan -nan inf +inf -inf infinity -infinity") ||
		text__among(cell, "? - -- --- \u2013 \u2014"));
}

static bool ends_with(struct text text, const char *suffix)
{
	size_t len = strlen(suffix);

	return text.len >= len && !memcmp(text.s + text.len - len, suffix, len);
}

static bool split_bracketed(struct text *name, struct unit *unit)
{
	static const char * const brackets[][2] = {
		{ "(", ")" }, { "[", "]" }, { WIDE_OPEN, WIDE_CLOSE },
		{ "\xef\xbc\xbb", "\xef\xbc\xbd" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(brackets); i++) {
		size_t len = strlen(brackets[i][0]);
		const char *end = name->s + name->len - len, *open = end;
		struct text inside;

		if (!ends_with(*name, brackets[i][1]))
			continue;
		while (open >= name->s + len && memcmp(open - len, brackets[i][0], len))
			open--;
		if (open < name->s + len)
			return false;

		/* "Temp (inlet)" has no unit, and neither has "rail[0]". */
		inside = text__trim((struct text){ open, end - open });
		if (!unit__parse(unit, inside.s, inside.len) &&
		    (!inside.len || isdigit(*inside.s) ||
		     (*brackets[i][0] != '[' && !memchr(inside.s, '/', inside.len))))
			return false;
		name->len = open - len - name->s;
		return true;
	}
	return false;
}

/* "power_mw", "Power / W", "Power in W". A lone letter may be a label, as in "channel A". */
static bool split_last_word(struct text *name, struct unit *unit)
{
	const char *end = name->s + name->len, *word = end;
	struct text rest;

	while (word > name->s && !strchr("_/ ", word[-1]))
		word--;
	if (word - name->s < 2 || !unit__parse(unit, word, end - word))
		return false;

	rest = text__trim((struct text){ name->s, word - 1 - name->s });
	/* TIMER/s is a rate. */
	if (unit->quantity == TABLE_TIME &&
	    heading__time_rank(rest) < (word[-1] == '/' ? TIME_SURELY : TIME_MAYBE))
		return !text__among((struct text){ word, end - word }, "s sec min h hour") ||
		       (word[-1] == '_' && _tolower(*word) == 's');
	if (end - word == 1 && strchr("aAbBcC", *word) &&
	    (rest.len < 4 || strncasecmp(rest.s, _tolower(*word) == 'a' ? "curr" : "temp", 4)))
		return false;

	if (ends_with(rest, " in") || ends_with(rest, " /"))
		rest.len -= 2;
	/* power_w and power_mw must stay apart, so such a name is kept whole. */
	if (word[-1] != '_')
		*name = rest;
	return true;
}

/* turbostat's PkgWatt, sysstat's %user. */
static bool guess_unit(struct text name, struct unit *unit)
{
	if (name.len && (*name.s == '%' || ends_with(name, "%")))
		return unit__parse(unit, "%", 1);
	if (ends_with(name, "Watt"))
		return unit__parse(unit, "W", 1);
	if (!unit__parse(unit, name.s, name.len))
		return false;
	/* A short name is a unit if it is spelt exactly so, and is not a label such as A. */
	return name.len > 3 || (unit->quantity && unit->quantity <= TABLE_VOLTAGE &&
				text__equal(name, text__of(unit->name)) && *name.s != 'A');
}

struct text heading__split(struct text heading, struct unit *unit)
{
	struct text name = text__trim(heading);

	if (!split_bracketed(&name, unit) && !split_last_word(&name, unit) &&
	    !guess_unit(name, unit))
		unit__parse(unit, "", 0);
	name = text__trim(name);
	return name.len ? name : text__trim(heading);
}

static bool means_time(struct text word)
{
	return text__among(word, "time timestamp datetime t ts stamp date epoch unixtime") ||
	       text__among(word, "elapsed elapsedtime uptime") ||
	       text__among(word, "zeit zeitstempel uhrzeit datum temps heure tiempo hora tijd");
}

enum time_rank heading__time_rank(struct text heading)
{
	struct text word = { heading.s, 0 };
	char plain[48];
	size_t len = 0;

	for (size_t i = 0; i < heading.len && len < sizeof(plain) - 1; i++) {
		if (heading.s[i] == '(' || heading.s[i] == '[' || heading.s[i] == *WIDE_OPEN)
			break;
		if (is_alnum(heading.s[i]))
			plain[len++] = tolower(heading.s[i]);
	}
	plain[len] = '\0';
	if (means_time(text__of(plain)))
		return TIME_SURELY;

	while (word.len < heading.len && is_letter(word.s[word.len]))
		word.len++;
	if ((strstr(plain, "time") && !strstr(plain, "timeout") && !strstr(plain, "timer")) ||
	    (word.len > 1 && means_time(word)) ||
	    text__among(text__of(plain), "ts tms tus tns") ||
	    (len > 1 && duration__unit_strict(plain, len)))
		return TIME_MAYBE;
	return TIME_UNLIKELY;
}
