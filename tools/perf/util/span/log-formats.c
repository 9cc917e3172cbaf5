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
		*unit_ns = len < key.len ? duration__unit(key.s + len, key.len - len) :
					   row->unit_ns;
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

static void json_scan__offer(struct json_scan *scan, struct text key, struct text value,
			     size_t depth)
{
	for (size_t i = 0; i < ARRAY_SIZE(json_keys); i++) {
		const struct json_key *row = &json_keys[i];
		const enum log_role role = row->role;
		size_t rank = i;
		u64 unit_ns;

		/* A duration further down is that of some part of the request. */
		if (role == LOG_TOOK)
			rank += depth * ARRAY_SIZE(json_keys);
		if ((depth && !row->nested) ||
		    (scan->fields->of[role].s && scan->rank[role] <= rank))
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
			json_scan__offer(scan, (struct text){ path + len, end - len }, value,
					 depth);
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

	if (!json_scan__find(attribute, "key", &key) ||
	    !json_scan__find(attribute, "value", &any) || !json_scan__next(&any, &type, &value))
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
#define NAME_OF(unit)	"(?<name>(?s:" unit "){1,1000})"

#define PG_PROGRAMS	"postgres postmaster"
#define PG_TEXT		"\\A(?:[^\\n]*?\\[(?<pid>\\d+)(?:-\\d+)?\\])?[^\\n]*?\\bLOG:  (?:\\w{5}: )?"
#define PG_JSON		"\\A\\{\"timestamp\":.*?,\"pid\":(?<pid>\\d+),.*?\"message\":\""
#define PG_CSV		"\\A[^,]*,(?:\"[^\"]*\")?,(?:\"[^\"]*\")?,(?<pid>\\d+),.*?,LOG,00000,\""
#define PG_TOOK		"duration: (?<took_ms>[\\d.]+) ms"
/* A prepared statement has up to three lines. The name keeps the step, but for its execution. */
#define PG_STEP		"  (?:(?=parse |bind )|(?:statement|execute [^:\\n]*|fastpath [^:]*): )"

/* Where stamps are whole seconds, one "# Time:" heads all the queries of a second. */
#define MYSQL_PROGRAMS	"mysqld mariadbd"
#define MYSQL_NOTE	"#(?! User@| Query_time| admin).*"
#define MYSQL_SETUP	"use \\S+;|SET (?:\\w+=\\d+,)*timestamp=[\\d.]+;"
#define MYSQL_HEAD	"# Query_time: (?<took_s>[\\d.]+) .*(?:\\n" MYSQL_NOTE "|\\n(?:" \
			MYSQL_SETUP "))*+"
#define MYSQL_QUERY	MYSQL_HEAD "(?:\\n" NAME_OF("(?!\\n# User@|;$).") ")?"

/* Istio adds up to four fields after the flags. */
#define ENVOY_HEAD	"\\[(?<begin>\\d{4}-[^\\]]+)\\] (?:" HTTP_REQUEST "|\"- - -\") \\d+ "
#define ENVOY_FLAGS	"[A-Za-z,-]+ (?:[^\\s\"]+ ){0,2}?(?:\"[^\"]*\" ){0,2}"

#define HAPROXY_CLIENT	"(?:\\[(?<pid>\\d+)\\]: )?(?<!\\S)\\S+:\\d+ "
#define HAPROXY_BEGIN	"\\[(?<begin>\\d\\d/\\w{3}/\\d{4}:[\\d:.]+)\\] "
#define HAPROXY_ROUTE	"\\S+ (?:(?=.*? " HTTP_REQUEST ")\\S+|(?<name>\\S+)) "
/* With "option logasap" the last timer has a '+', and is not the whole. */
#define HAPROXY_TIMERS	"(?:-?\\d+/){2,4}(?<took_ms>\\d+) "

/* $request_time has a label, or else is the first bare number of its shape. */
#define ANYWHERE(field)	"(?=" UNQUOTED field ")?"
#define NGINX_PID	"\\bpid[=:]\"?(?<pid>\\d+)"
#define NGINX_MSEC	"(?<![\\w.])(?<end>[12]\\d{9}\\.\\d{3})\\b"
#define NGINX_LABELLED	"\\b(?:rt|request_time|req_time)[=:] ?\"?(?<took_s>\\d+\\.\\d{3})"
#define NGINX_BARE	"(?(<took_s>)|" UNQUOTED " \"?(?<took_s>\\d{1,6}\\.\\d{3})\"?(?!\\S))"

#define JVM_PROGRAMS	"java"
#define JVM_PAUSE	"\\bGC\\(\\d+\\) (?:\\w: )?(?<name>Pause .*?)"
#define JVM_HEAP	"(?: \\d+\\w->\\d+\\w\\(\\d+\\w\\))?"
#define JAVA8_CAUSES	"(?: \\([\\w .]*(?:\\(\\))?\\))*"
#define JAVA8_PAUSE	"(?<name>(?:Full )?GC(?! concurrent)(?: [a-z]+)?" JAVA8_CAUSES ")"

const struct log_format log_formats[] = {
	{
		.name		= "OpenTelemetry spans",
		.scan		= scan_otlp,
		.escaped	= true,
	}, {
		.name		= "PostgreSQL's durations (jsonlog)",
		.regex		= PG_JSON PG_TOOK "(?:\"|" PG_STEP NAME_OF("[^\"\\\\]|\\\\.") ")",
		.programs	= PG_PROGRAMS,
		.escaped	= true,
	}, {
		.name		= "PostgreSQL's durations (csvlog)",
		.regex		= PG_CSV PG_TOOK "(?:\"|" PG_STEP NAME_OF("[^\"]|\"\"") ")",
		.programs	= PG_PROGRAMS,
		.csv		= true,
	}, {
		.name		= "PostgreSQL's durations",
		.regex		= PG_TEXT PG_TOOK "(?:$|" PG_STEP "\\s*" NAME_OF(".") ")",
		.programs	= PG_PROGRAMS,
	}, {
		.name		= "PostgreSQL's auto_explain",
		.regex		= PG_TEXT PG_TOOK "  plan:(?:\\s+Query Text: " NAME_OF("\\N") ")?",
		.programs	= PG_PROGRAMS,
	}, {
		/* Its entries do not show which release wrote them. */
		.name		= "MariaDB's slow queries (releases before 2024 need stamp=end)",
		.regex		= "^# Thread_id: .* QC_hit: .*\\n" MYSQL_QUERY,
		.programs	= MYSQL_PROGRAMS,
		.at_start	= true,
		.repeats	= true,
	}, {
		.name		= "MySQL's slow queries",
		.regex		= "^" MYSQL_QUERY,
		.programs	= MYSQL_PROGRAMS,
		.repeats	= true,
	}, {
		.name		= "Envoy's access log",
		.regex		= ENVOY_HEAD ENVOY_FLAGS "\\d+ \\d+ (?<took_ms>\\d+) (?:\\d+|-) \"",
		.programs	= "envoy",
		.at_start	= true,
		.all_threads	= true,
	}, {
		.name		= "HAProxy's HTTP or TCP log",
		.regex		= HAPROXY_CLIENT HAPROXY_BEGIN HAPROXY_ROUTE HAPROXY_TIMERS,
		.programs	= "haproxy",
		.at_start	= true,
		.all_threads	= true,
	}, {
		.name		= "nginx's access log",
		.regex		= "\\A(?!\\{)" ANYWHERE(NGINX_PID) ANYWHERE(NGINX_MSEC)
				  ANYWHERE(NGINX_LABELLED)
				  UNQUOTED HTTP_REQUEST " (?:status[=:])?\\d{3}\\b" NGINX_BARE,
		.programs	= "nginx",
	}, {
		.name		= "the JVM's pauses",
		.regex		= JVM_PAUSE JVM_HEAP " (?<took_ms>[\\d.,]+)ms$",
		.programs	= JVM_PROGRAMS,
		.all_threads	= true,
	}, {
		.name		= "the JVM's safepoints",
		.regex		= "\\bSafepoint \"(?<name>[^\"]+)\", .* Total: (?<took_ns>\\d+) ns",
		.programs	= JVM_PROGRAMS,
		.all_threads	= true,
	}, {
		.name		= "Java 8's pauses",
		.regex		= "\\A[^\\[\\n]*\\[" JAVA8_PAUSE ".*, (?<took_s>[\\d.,]+) secs\\]",
		.programs	= JVM_PROGRAMS,
		.at_start	= true,
		.all_threads	= true,
	}, {
		.name		= "JSON lines with a duration",
		.scan		= scan_json,
		.escaped	= true,
	}, {
		.name		= NULL,
	}
};
