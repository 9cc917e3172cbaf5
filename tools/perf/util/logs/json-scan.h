/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Finds members in the text of a JSON object. A real parser would build the
 * whole object for the sake of one member, would round a number to a double,
 * and would refuse a line that was cut short.
 */
#ifndef __PERF_LOGS_JSON_SCAN_H
#define __PERF_LOGS_JSON_SCAN_H

#include "util/text/scan.h"

/*
 * Steps to the next member. @rest starts as the object, from its brace. A
 * string value comes without its quotes, and with its escapes.
 */
bool json_scan__next(struct text *rest, struct text *key, struct text *value);

/* How far from either end of the last object a key was. In the next, one is likely the same. */
struct json_hint {
	size_t from_start, from_end;
};

/* The member @key of @object itself, not of an object within it. */
bool json_scan__find(struct text object, struct text key, struct json_hint *hint,
		     struct text *value);

#endif /* __PERF_LOGS_JSON_SCAN_H */
