/* SPDX-License-Identifier: GPL-2.0 */
/* Decimal numbers, read exactly: a double cannot hold the nanoseconds since the epoch. */
#ifndef __PERF_TEXT_DECIMAL_H
#define __PERF_TEXT_DECIMAL_H

#include <stdbool.h>
#include <linux/types.h>

/* 142 years: two such times add up without overflow. */
#define DECIMAL_LIMIT_NS	4500000000000000000LL

/* digits * 10^exponent */
struct decimal {
	u64 digits;
	int exponent;
	bool negative;
	bool has_point;
};

/*
 * Parses [+-]DIGITS[.DIGITS][e[+-]DIGITS]. @point is the decimal mark, or 0 for
 * either. Returns what follows the number, or NULL.
 */
const char *decimal__parse(struct decimal *number, const char *s, const char *end, char point);

int decimal__whole_digits(const struct decimal *number);
/* That many of @unit_ns, cut to whole nanoseconds. False beyond DECIMAL_LIMIT_NS. */
bool decimal__to_ns(const struct decimal *number, s64 unit_ns, s64 *ns);
/* What its last digit is worth. */
s64 decimal__resolution_ns(const struct decimal *number, s64 unit_ns);
double decimal__to_double(const struct decimal *number);

#endif /* __PERF_TEXT_DECIMAL_H */
