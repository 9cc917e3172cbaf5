/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Finds members in the text of a JSON object. A real parser would build the
 * whole object for the sake of one member, would round a number to a double,
 * and would refuse a line that was cut short.
 */
#ifndef __PERF_TEXT_JSON_SCAN_H
#define __PERF_TEXT_JSON_SCAN_H

#include "util/text/scan.h"

/*
 * Steps to the next member. @rest starts as the object, from its brace. A
 * string value comes without its quotes, and with its escapes.
 */
bool json_scan__next(struct text *rest, struct text *key, struct text *value);

/* The same for the items of an array. @rest starts from its bracket. */
bool json_scan__next_item(struct text *rest, struct text *value);

/* The member @key of @object itself, not of an object within it. */
bool json_scan__find(struct text object, const char *key, struct text *value);

/* As much of @string as fits in @buf, with the escapes of ASCII characters undone. */
struct text json_scan__unescape(struct text string, char *buf, size_t size);

#endif /* __PERF_TEXT_JSON_SCAN_H */
