// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <linux/ctype.h>
#include <linux/kernel.h>
#include "util/walltime/calendar.h"
#include "util/text/scan.h"
#include "util/walltime/zone.h"

#define SEVERAL	SHRT_MAX

static const struct abbr {
	char name[6];
	short minutes;
} abbrs[] = {
	{ "ACDT", 630 }, { "ACST", 570 }, { "ADT", -180 }, { "AEDT", 660 }, { "AEST", 600 },
	{ "AKDT", -480 }, { "AKST", -540 }, { "ART", -180 }, { "AST", SEVERAL }, { "AWST", 480 },
	{ "BRT", -180 }, { "BST", 60 }, { "CAT", 120 }, { "CDT", -300 }, { "CEST", 120 },
	{ "CET", 60 }, { "CST", SEVERAL }, { "EAT", 180 }, { "EDT", -240 }, { "EEST", 180 },
	{ "EET", 120 }, { "EST", -300 }, { "GMT", 0 }, { "HDT", -540 }, { "HKT", 480 },
	{ "HST", -600 }, { "ICT", 420 }, { "IDT", 180 }, { "IST", SEVERAL }, { "JST", 540 },
	{ "KST", 540 }, { "MDT", -360 }, { "MEST", 120 }, { "MESZ", 120 }, { "MET", 60 },
	{ "MEZ", 60 }, { "MSK", 180 }, { "MST", -420 }, { "NDT", -150 }, { "NPT", 345 },
	{ "NST", -210 }, { "NZDT", 780 }, { "NZST", 720 }, { "PDT", -420 }, { "PKT", 300 },
	{ "PST", -480 }, { "SAST", 120 }, { "SGT", 480 }, { "SST", SEVERAL }, { "UTC", 0 },
	{ "WAT", 60 }, { "WEST", 60 }, { "WET", 0 }, { "WIB", 420 }, { "WIT", 540 },
	{ "WITA", 480 }, { "Z", 0 },
};

static int abbr__cmp(const void *name, const void *abbr)
{
	return strcmp(name, ((const struct abbr *)abbr)->name);
}

static const struct abbr *abbr__find(const char *name)
{
	return bsearch(name, abbrs, ARRAY_SIZE(abbrs), sizeof(*abbrs), abbr__cmp);
}

bool zone__is_abbr(const char *abbr)
{
	return abbr__find(abbr);
}

static int two_digits(const char *s, const char *end)
{
	return end - s >= 2 && isdigit(s[0]) && isdigit(s[1]) ? (s[0] - '0') * 10 + s[1] - '0' : -1;
}

const char *zone__parse_offset(const char *s, const char *end, int *offset_s)
{
	int hours, minutes, colon;
	const char *p;

	if (s == end || (*s != '+' && *s != '-'))
		return NULL;
	hours = two_digits(s + 1, end);
	if (hours < 0 || hours > 14)
		return NULL;

	p = s + 3;
	colon = p < end && *p == ':';
	minutes = two_digits(p + colon, end);
	if (minutes >= 0)
		p += colon + 2;
	else
		minutes = 0;
	if (minutes > 45 || minutes % 15 || (p < end && is_alnum(*p)))
		return NULL;

	*offset_s = (hours * 60 + minutes) * (*s == '-' ? -60 : 60);
	return p;
}

char *zone__enter(const struct zone *zone)
{
	const char *own = getenv("TZ");
	char *saved = zone->tz && own ? strdup(own) : NULL;

	if (zone->tz)
		setenv("TZ", zone->tz, 1);
	tzset();
	return saved;
}

void zone__leave(const struct zone *zone, char *saved)
{
	if (!zone->tz)
		return;
	if (saved)
		setenv("TZ", saved, 1);
	else
		unsetenv("TZ");
	tzset();
	free(saved);
}

static struct tm local_tm(s64 utc_s)
{
	struct tm tm = { .tm_zone = "" };
	time_t t = utc_s;

	localtime_r(&t, &tm);
	return tm;
}

static bool in_database(const char *name)
{
	char path[PATH_MAX];
	struct stat st;

	scnprintf(path, sizeof(path), "%s/%s", getenv("TZDIR") ?: "/usr/share/zoneinfo", name);
	return !stat(path, &st) && S_ISREG(st.st_mode);
}

/* As CET-1CEST,M3.5.0,M10.5.0/3 */
static bool is_posix_rule(const char *name)
{
	const char *p = name;

	while (is_capital(*p))
		p++;
	return p - name >= 3 && isdigit(p[*p == '-' || *p == '+']);
}

bool zone__parse_fixed(const char *name, int *offset_s)
{
	char padded[16];
	const char *end;

	if (!strcasecmp(name, "Z"))
		name = "UTC";
	/* UTC+2 is east of Greenwich to people, though west of it to POSIX. */
	if (!strncasecmp(name, "UTC", 3) || !strncasecmp(name, "GMT", 3)) {
		name += 3;
		*offset_s = 0;
		if (!*name)
			return true;
	}
	if (name[0] && isdigit(name[1]) && strspn(name + 1, "0123456789") % 2) {
		scnprintf(padded, sizeof(padded), "%c0%s", name[0], name + 1);
		name = padded;
	}
	end = name + strlen(name);
	return zone__parse_offset(name, end, offset_s) == end;
}

int zone__init(struct zone *zone, const char *name)
{
	const struct abbr *abbr;

	*zone = (struct zone){};
	if (!name || !strcmp(name, "local"))
		return 0;

	if (!zone__parse_fixed(name, &zone->before_s)) {
		/* libc takes a name that it does not know for UTC, and says nothing. */
		if (in_database(name) || is_posix_rule(name)) {
			zone->tz = name;
			return 0;
		}
		abbr = abbr__find(name);
		if (!abbr || abbr->minutes == SEVERAL)
			return -EINVAL;
		zone->before_s = abbr->minutes * 60;
	}
	zone->after_s = zone->before_s;
	zone->fixed = true;
	return 0;
}

int zone__offset_at(const struct zone *zone, s64 utc_s)
{
	char *saved;
	int offset_s;

	if (zone->fixed)
		return zone->before_s;
	saved = zone__enter(zone);
	offset_s = local_tm(utc_s).tm_gmtoff;
	zone__leave(zone, saved);
	return offset_s;
}

static void zone__load(struct zone *zone, s64 local_s)
{
	char *saved = zone__enter(zone);
	s64 lo, hi;

	zone->lo_s = local_s - SEC_PER_DAY;
	zone->hi_s = local_s + SEC_PER_DAY;
	lo = zone->lo_s - SEC_PER_DAY;
	hi = zone->hi_s + SEC_PER_DAY;
	zone->before_s = local_tm(lo).tm_gmtoff;
	zone->after_s = local_tm(hi).tm_gmtoff;
	while (zone->before_s != zone->after_s && hi - lo > 1) {
		s64 mid = lo + (hi - lo) / 2;

		if (local_tm(mid).tm_gmtoff == zone->before_s)
			lo = mid;
		else
			hi = mid;
	}
	zone->change_s = hi;
	zone__leave(zone, saved);
}

void zone__local_offsets(struct zone *zone, s64 local_s, int *first_s, int *second_s)
{
	bool before, after;

	if (!zone->fixed && (local_s < zone->lo_s || local_s >= zone->hi_s))
		zone__load(zone, local_s);

	/* Neither holds in the hour that is skipped: the writer's clock had not changed yet. */
	before = local_s - zone->before_s < zone->change_s;
	after = local_s - zone->after_s >= zone->change_s;
	*first_s = after && !before ? zone->after_s : zone->before_s;
	*second_s = after ? zone->after_s : zone->before_s;
}

int zone__abbr_offset(const struct zone *zone, const char *name, s64 utc_s, int *offset_s)
{
	const struct abbr *abbr = abbr__find(name);
	bool found = false;

	if (!zone->fixed) {
		char *saved = zone__enter(zone);

		for (int days = -1; days <= 1 && !found; days++) {
			struct tm tm = local_tm(utc_s + days * SEC_PER_DAY);

			found = !strcmp(tm.tm_zone, name);
			*offset_s = tm.tm_gmtoff;
		}
		zone__leave(zone, saved);
	}
	if (found)
		return 0;
	if (!abbr || abbr->minutes == SEVERAL)
		return -ENOENT;
	*offset_s = abbr->minutes * 60;
	return 0;
}
