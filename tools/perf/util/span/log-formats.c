// SPDX-License-Identifier: GPL-2.0
#include "util/span/log-formats.h"

#include <linux/kernel.h>
#include <linux/time64.h>

#include "util/text/json-scan.h"
#include "util/walltime/duration.h"

#define MAX_KEY		40
#define MAX_DEPTH	2

/*
 * A key is in lower case, without punctuation, and joined to those of the objects
 * around it; or with @nested also alone. Of two rows for one role, the earlier counts.
 */
static const struct json_key {
	const char	*keys;
	enum log_role	role;
	u64		unit_ns;
	bool		loose;
	bool		nested;
} json_keys[] = {
	/* Elastic's schema, nginx and pino each say what their unit is. */
	{ .keys = "eventduration", .role = LOG_TOOK, .unit_ns = 1 },
	{ .keys = "requesttime", .role = LOG_TOOK, .unit_ns = NSEC_PER_SEC },
	{ .keys = "duration elapsed elapsedtime latency took timetaken dur", .role = LOG_TOOK,
	  .nested = true },
	{ .keys = "responsetime", .role = LOG_TOOK, .unit_ns = NSEC_PER_MSEC },
	{ .keys = "starttimeunixnano starttime startedat", .role = LOG_BEGIN },
	{ .keys = "endtimeunixnano endtime endedat msec", .role = LOG_END },
	{ .keys = "route path uri url requesturl request", .role = LOG_NAME, .nested = true },
	{ .keys = "operation op span", .role = LOG_NAME },
	{ .keys = "msg message event", .role = LOG_NAME },
	{ .keys = "name", .role = LOG_NAME },
	{ .keys = "pid processid", .role = LOG_PID },
	{ .keys = "tid", .role = LOG_TID },
	{ .keys = "threadid thread", .role = LOG_TID, .loose = true },
	{ .keys = "threadname thread", .role = LOG_COMM },
	{ .keys = "traceid", .role = LOG_TRACE },
};

struct json_scan {
	struct log_fields	*fields;
	size_t			rank[NR_LOG_ROLES];
};

static size_t add_to_key(char *key, size_t len, struct text more)
{
	for (size_t i = 0; i < more.len && len < MAX_KEY; i++) {
		if (is_alnum(more.s[i]))
			key[len++] = tolower(more.s[i]);
	}
	return len;
}

/* A duration's key may end in its unit. */
static bool json_key__is(const struct json_key *row, struct text key, u64 *unit_ns)
{
	for (size_t len = key.len; len; len--) {
		*unit_ns = len < key.len ? duration__unit(key.s + len, key.len - len) : row->unit_ns;
		if ((len == key.len || (*unit_ns && *unit_ns <= NSEC_PER_SEC)) &&
		    text__among((struct text){ key.s, len }, row->keys))
			return true;
		if (row->role != LOG_TOOK)
			break;
	}
	return false;
}

static bool fits_role(enum log_role role, struct text value)
{
	const bool is_number = value.len && isdigit(*value.s) && isdigit(value.s[value.len - 1]);

	switch (role) {
	case LOG_TID:
	case LOG_PID:
		return is_number && value.len < 8 && *value.s != '0';
	case LOG_COMM:
		return value.len && !is_number;
	case LOG_BEGIN:
	case LOG_END:
		return value.len >= 10;
	case LOG_TOOK:
		return value.len && (isdigit(*value.s) || *value.s == 'P');
	case LOG_NAME:
	case LOG_TRACE:
	case NR_LOG_ROLES:
	default:
		return value.len;
	}
}

static void json_scan__offer(struct json_scan *scan, struct text key, struct text value, size_t depth)
{
	for (const struct json_key *row = json_keys; row < json_keys + ARRAY_SIZE(json_keys); row++) {
		const enum log_role role = row->role;
		size_t rank = row - json_keys;
		u64 unit_ns;

		/* A duration further down is that of some part of the request. */
		if (role == LOG_TOOK)
			rank += depth * ARRAY_SIZE(json_keys);
		if ((depth && !row->nested) || (scan->fields->of[role].s && scan->rank[role] <= rank))
			continue;
		if (!fits_role(role, value) || !json_key__is(row, key, &unit_ns))
			continue;

		scan->rank[role] = rank;
		scan->fields->of[role] = value;
		if (role == LOG_TOOK)
			scan->fields->unit_ns = unit_ns;
		if (role == LOG_TID)
			scan->fields->loose_tid = row->loose;
	}
}

static void json_scan__object(struct json_scan *scan, struct text object, char *path, size_t len,
			      size_t depth)
{
	struct text key, value;

	while (json_scan__next(&object, &key, &value)) {
		const size_t end = add_to_key(path, len, key);
		const bool is_string = value.s[-1] == '"';

		if (!is_string && value.len && *value.s == '{' && depth < MAX_DEPTH)
			json_scan__object(scan, value, path, end, depth + 1);
		if (!is_string && (!value.len || !isdigit(*value.s)))
			continue;
		json_scan__offer(scan, (struct text){ path, end }, value, 0);
		if (depth)
			json_scan__offer(scan, (struct text){ path + len, end - len }, value, depth);
	}
}

static bool scan_json(struct text entry, struct log_fields *fields)
{
	const char *brace = memchr(entry.s, '{', entry.len);
	struct json_scan scan = { .fields = fields };
	struct text flags;
	char path[MAX_KEY];

	if (!brace)
		return false;
	entry = (struct text){ brace, entry.s + entry.len - brace };
	json_scan__object(&scan, entry, path, 0, 0);

	/* Envoy's %DURATION% */
	if (!fields->unit_ns && fields->of[LOG_TOOK].s &&
	    json_scan__find(entry, "response_flags", &flags))
		fields->unit_ns = NSEC_PER_MSEC;
	return fields->of[LOG_TOOK].s || (fields->of[LOG_BEGIN].s && fields->of[LOG_END].s);
}

static void scan_attribute(struct text attribute, struct log_fields *fields)
{
	struct text key, any, type, value;

	if (!json_scan__find(attribute, "key", &key) || !json_scan__find(attribute, "value", &any) ||
	    !json_scan__next(&any, &type, &value))
		return;

	if (text__among(key, "thread.id") && fits_role(LOG_TID, value))
		fields->of[LOG_TID] = value;
	else if (text__among(key, "process.pid") && fits_role(LOG_PID, value))
		fields->of[LOG_PID] = value;
	else if (text__among(key, "thread.name") && value.len)
		fields->of[LOG_COMM] = value;
}

static bool scan_otlp(struct text entry, struct log_fields *fields)
{
	struct text key, value, item;

	while (json_scan__next(&entry, &key, &value)) {
		if (text__among(key, "startTimeUnixNano start_time_unix_nano"))
			fields->of[LOG_BEGIN] = value;
		else if (text__among(key, "endTimeUnixNano end_time_unix_nano"))
			fields->of[LOG_END] = value;
		else if (text__among(key, "traceId trace_id"))
			fields->of[LOG_TRACE] = value;
		else if (text__among(key, "name"))
			fields->of[LOG_NAME] = value;
		while (text__among(key, "attributes") && json_scan__next_item(&value, &item))
			scan_attribute(item, fields);
	}
	fields->loose_tid = true;
	return fields->of[LOG_BEGIN].s && fields->of[LOG_END].s;
}

/* What clients send is in quotes, and is passed over. */
#define UNQUOTED	"(?:[^\"\\n]|\"[^\"\\n]*+\")*?"
#define HTTP_REQUEST	"\"(?<name>[A-Z]+ [^ \"?]*)[^\"]*\""

#define PG_PROGRAMS	"postgres postmaster"
#define PG_PREFIX	"\\A(?:[^\\n]*?\\[(?<pid>\\d+)(?:-\\d+)?\\])?[^\\n]*?\\bLOG:  (?:\\w{5}: )?"
#define PG_TOOK		"duration: (?<took_ms>[\\d.]+) ms"
#define PG_STEP		"  (?:statement|(?:parse|bind|execute) [^:\\n]*|fastpath function call): "

#define JVM_PROGRAMS	"java"

const struct log_format log_formats[] = {
	{
		.name		= "OpenTelemetry spans",
		.scan		= scan_otlp,
		.escaped	= true,
	}, {
		.name		= "PostgreSQL's durations (jsonlog)",
		.regex		= "\\A\\{\"timestamp\":.*?,\"pid\":(?<pid>\\d+),.*?\"message\":\""
				  PG_TOOK "(?:\"|" PG_STEP "(?<name>(?:[^\"\\\\]|\\\\.){1,1000}))",
		.programs	= PG_PROGRAMS,
		.escaped	= true,
	}, {
		.name		= "PostgreSQL's durations (csvlog)",
		.regex		= "\\A[^,]*,(?:\"[^\"]*\")?,(?:\"[^\"]*\")?,(?<pid>\\d+),.*?,LOG,00000,\""
				  PG_TOOK "(?:\"|" PG_STEP "(?<name>(?:[^\"]|\"\"){1,1000}))",
		.programs	= PG_PROGRAMS,
	}, {
		.name		= "PostgreSQL's durations",
		.regex		= PG_PREFIX PG_TOOK "(?:$|" PG_STEP "\\s*(?<name>(?s:.{1,1000})))",
		.programs	= PG_PROGRAMS,
	}, {
		.name		= "PostgreSQL's auto_explain",
		.regex		= PG_PREFIX PG_TOOK "  plan:(?:\\s+Query Text: (?<name>.{1,1000}))?",
		.programs	= PG_PROGRAMS,
	}, {
		/* MariaDB writes "# Time:" once for all the queries that end in one second. */
		.name		= "MySQL's or MariaDB's slow queries",
		.regex		= "^# Query_time: (?<took_s>[\\d.]+) .*(?:\\n(?:#(?! User@| Query_time| admin).*"
				  "|use \\S+;|SET (?:\\w+=\\d+,)*timestamp=[\\d.]+;))*+"
				  "(?:\\n(?<name>(?s:(?!\\n# User@|;$).){1,1000}))?",
		.programs	= "mysqld mariadbd",
		.repeats	= true,
	}, {
		/* Istio adds up to four fields after the flags. */
		.name		= "Envoy's access log",
		.regex		= "\\[(?<begin>\\d{4}-[^\\]]+)\\] (?:" HTTP_REQUEST "|\"- - -\") \\d+ [A-Za-z,-]+ "
				  "(?:[^\\s\"]+ ){0,2}?(?:\"[^\"]*\" ){0,2}\\d+ \\d+ (?<took_ms>\\d+) (?:\\d+|-) \"",
		.programs	= "envoy",
		.at_start	= true,
	}, {
		/* With "option logasap" the last timer has a '+', and is not the whole. */
		.name		= "HAProxy's HTTP or TCP log",
		.regex		= "(?:\\[(?<pid>\\d+)\\]: )?(?<!\\S)\\S+:\\d+ \\[(?<begin>\\d\\d/\\w{3}/\\d{4}:[\\d:.]+)\\] \\S+ "
				  "(?:(?=.*? " HTTP_REQUEST ")\\S+|(?<name>\\S+)) (?:-?\\d+/){2,4}(?<took_ms>\\d+) ",
		.programs	= "haproxy",
		.at_start	= true,
	}, {
		/* $request_time has a label, or else is the first bare number of its shape. */
		.name		= "nginx's access log",
		.regex		= "\\A(?!\\{)(?=" UNQUOTED "\\bpid[=:]\"?(?<pid>\\d+))?"
				  "(?=" UNQUOTED "(?<![\\w.])(?<end>[12]\\d{9}\\.\\d{3})\\b)?"
				  "(?=" UNQUOTED "\\b(?:rt|request_time|req_time)[=:] ?\"?(?<took_s>\\d+\\.\\d{3}))?"
				  UNQUOTED HTTP_REQUEST " (?:status[=:])?\\d{3}\\b"
				  "(?(<took_s>)|" UNQUOTED " \"?(?<took_s>\\d{1,6}\\.\\d{3})\"?(?!\\S))",
		.programs	= "nginx",
	}, {
		.name		= "the JVM's pauses",
		.regex		= "\\bGC\\(\\d+\\) (?:\\w: )?(?<name>Pause .*?)(?: \\d+\\w->\\d+\\w\\(\\d+\\w\\))? "
				  "(?<took_ms>[\\d.,]+)ms$",
		.programs	= JVM_PROGRAMS,
		.stops_all	= true,
	}, {
		.name		= "the JVM's safepoints",
		.regex		= "\\bSafepoint \"(?<name>[^\"]+)\", .*\\bTotal: (?<took_ns>\\d+) ns",
		.programs	= JVM_PROGRAMS,
		.stops_all	= true,
	}, {
		.name		= "Java 8's pauses",
		.regex		= "\\A[^\\[\\n]*\\[(?<name>(?:Full )?GC(?! concurrent)(?: [a-z]+)?(?: \\([\\w .]*(?:\\(\\))?\\))*)"
				  ".*, (?<took_s>\\d+[.,]\\d+) secs\\]",
		.programs	= JVM_PROGRAMS,
		.at_start	= true,
		.stops_all	= true,
	}, {
		.name		= "JSON lines with a duration",
		.scan		= scan_json,
		.escaped	= true,
	}, {
		.name		= NULL,
	}
};
