/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Writes JSON as it goes, and allocates nothing. @key names a member of an
 * object; it is NULL in an array and at the top. Errors are left in ferror().
 */
#ifndef __PERF_TEXT_JSON_H
#define __PERF_TEXT_JSON_H

#include <stdbool.h>
#include <stdio.h>
#include <linux/compiler.h>
#include <linux/types.h>

/* Set @fp, and the next two for more than one line. */
struct json_writer {
	FILE		*fp;
	int		line_depth;	/* values nested no deeper get a line each */
	const char	*indent;	/* for each level of those, or NULL */
	int		depth;
	bool		after_value;
};

void json__begin_object(struct json_writer *json, const char *key);
void json__end_object(struct json_writer *json);
void json__begin_array(struct json_writer *json, const char *key);
void json__end_array(struct json_writer *json);

void json__null(struct json_writer *json, const char *key);
void json__bool(struct json_writer *json, const char *key, bool value);
void json__u64(struct json_writer *json, const char *key, u64 value);
void json__s64(struct json_writer *json, const char *key, s64 value);
/* To @digits significant digits. NAN and the infinities are null. */
void json__double(struct json_writer *json, const char *key, double value, int digits);
/* A number in the caller's own format */
__printf(3, 4) void json__number(struct json_writer *json, const char *key, const char *fmt, ...);

/* Any bytes will do. A NULL @str is null. */
void json__string(struct json_writer *json, const char *key, const char *str);
void json__text(struct json_writer *json, const char *key, const char *text, size_t len);

#endif /* __PERF_TEXT_JSON_H */
