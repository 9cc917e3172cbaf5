// SPDX-License-Identifier: GPL-2.0
#include "util/text/json.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <string.h>

#include "util/text/escape.h"

static void new_line(struct json_writer *json)
{
	putc_unlocked('\n', json->fp);
	for (int i = 0; json->indent && i < json->depth; i++)
		fputs(json->indent, json->fp);
}

static void put_quoted(struct json_writer *json, const char *text, size_t len)
{
	putc_unlocked('"', json->fp);
	escape__fprintf(json->fp, text, len, ESCAPE_JSON);
	putc_unlocked('"', json->fp);
}

static void begin_value(struct json_writer *json, const char *key)
{
	const bool own_line = json->depth && json->depth <= json->line_depth;

	if (json->after_value && json->depth)
		putc_unlocked(',', json->fp);
	json->after_value = true;
	if (own_line)
		new_line(json);
	if (!key)
		return;

	put_quoted(json, key, strlen(key));
	putc_unlocked(':', json->fp);
	if (own_line && json->indent)
		putc_unlocked(' ', json->fp);
}

static void begin_nested(struct json_writer *json, const char *key, char bracket)
{
	begin_value(json, key);
	putc_unlocked(bracket, json->fp);
	json->depth++;
	json->after_value = false;
}

static void end_nested(struct json_writer *json, char bracket)
{
	if (json->depth-- <= json->line_depth && json->after_value)
		new_line(json);
	putc_unlocked(bracket, json->fp);
	json->after_value = true;
	if (!json->depth && json->line_depth)
		new_line(json);
}

void json__begin_object(struct json_writer *json, const char *key)
{
	begin_nested(json, key, '{');
}

void json__end_object(struct json_writer *json)
{
	end_nested(json, '}');
}

void json__begin_array(struct json_writer *json, const char *key)
{
	begin_nested(json, key, '[');
}

void json__end_array(struct json_writer *json)
{
	end_nested(json, ']');
}

void json__null(struct json_writer *json, const char *key)
{
	begin_value(json, key);
	fputs("null", json->fp);
}

void json__bool(struct json_writer *json, const char *key, bool value)
{
	begin_value(json, key);
	fputs(value ? "true" : "false", json->fp);
}

void json__number(struct json_writer *json, const char *key, const char *fmt, ...)
{
	va_list args;

	begin_value(json, key);
	va_start(args, fmt);
	vfprintf(json->fp, fmt, args);
	va_end(args);
}

void json__u64(struct json_writer *json, const char *key, u64 value)
{
	json__number(json, key, "%" PRIu64, value);
}

void json__s64(struct json_writer *json, const char *key, s64 value)
{
	json__number(json, key, "%" PRId64, value);
}

void json__double(struct json_writer *json, const char *key, double value, int digits)
{
	char text[48], *comma;

	if (!isfinite(value)) {
		json__null(json, key);
		return;
	}

	/* Some commands take the decimal mark from the locale. */
	snprintf(text, sizeof(text), "%.*g", digits, value);
	comma = strchr(text, ',');
	if (comma)
		*comma = '.';
	json__number(json, key, "%s", text);
}

void json__text(struct json_writer *json, const char *key, const char *text, size_t len)
{
	begin_value(json, key);
	put_quoted(json, text, len);
}

void json__string(struct json_writer *json, const char *key, const char *str)
{
	if (str)
		json__text(json, key, str, strlen(str));
	else
		json__null(json, key);
}
