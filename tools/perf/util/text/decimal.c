// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <stddef.h>
#include <linux/ctype.h>
#include <linux/kernel.h>
#include "util/text/decimal.h"

/* Below this there is room for another digit. */
#define DIGITS_ROOM	1000000000000000000ULL

static const u64 tens[] = {
	1ULL, 10ULL, 100ULL, 1000ULL, 10000ULL, 100000ULL, 1000000ULL, 10000000ULL, 100000000ULL,
	1000000000ULL, 10000000000ULL, 100000000000ULL, 1000000000000ULL, 10000000000000ULL,
	100000000000000ULL, 1000000000000000ULL, 10000000000000000ULL, 100000000000000000ULL,
	1000000000000000000ULL, 10000000000000000000ULL,
};

static const char *parse_exponent(struct decimal *number, const char *s, const char *end)
{
	const char *p = s + 1;
	int value = 0;

	if (p < end && (*p == '+' || *p == '-'))
		p++;
	if (p == end || !isdigit(*p))
		return s;
	for (; p < end && isdigit(*p); p++)
		value = value < 1000 ? value * 10 + *p - '0' : value;
	number->exponent += s[1] == '-' ? -value : value;
	return p;
}

const char *decimal__parse(struct decimal *number, const char *s, const char *end, char point)
{
	struct decimal n = { .negative = s < end && *s == '-' };
	const char *first;

	if (s < end && (*s == '-' || *s == '+'))
		s++;
	for (first = s; s < end && isdigit(*s); s++) {
		if (n.digits < DIGITS_ROOM)
			n.digits = n.digits * 10 + (*s - '0');
		else
			n.exponent++;
	}
	if (end - s >= 2 && (point ? *s == point : *s == '.' || *s == ',') && isdigit(s[1])) {
		n.has_point = true;
		for (s++; s < end && isdigit(*s); s++) {
			if (n.digits < DIGITS_ROOM) {
				n.digits = n.digits * 10 + (*s - '0');
				n.exponent--;
			}
		}
	}
	if (s == first)
		return NULL;
	*number = n;
	return s < end && (*s == 'e' || *s == 'E') ? parse_exponent(number, s, end) : s;
}

int decimal__whole_digits(const struct decimal *number)
{
	/* 1233 / 4096 is just under log10(2). */
	int nr = (64 - __builtin_clzll(number->digits | 1)) * 1233 >> 12;

	return nr + (number->digits >= tens[nr]) + number->exponent;
}

bool decimal__to_ns(const struct decimal *number, s64 unit_ns, s64 *ns)
{
	int exponent = number->exponent;
	u64 value = number->digits;
	u64 unit = unit_ns;

	while (exponent < 0 && unit % 10 == 0) {
		unit /= 10;
		exponent++;
	}
	/* What is left of the unit is small, but 19 digits have no room even for that. */
	while (exponent < 0 && unit > 1 && value > ~0ULL / unit) {
		value /= 10;
		exponent++;
	}
	if (__builtin_mul_overflow(value, unit, &value))
		return false;

	if (exponent < 0)
		value = -exponent < (int)ARRAY_SIZE(tens) ? value / tens[-exponent] : 0;
	else if (value && (exponent >= (int)ARRAY_SIZE(tens) ||
			   __builtin_mul_overflow(value, tens[exponent], &value)))
		return false;
	if (value >= DECIMAL_LIMIT_NS)
		return false;
	*ns = number->negative ? -(s64)value : (s64)value;
	return true;
}

s64 decimal__resolution_ns(const struct decimal *number, s64 unit_ns)
{
	u64 ns = unit_ns;

	for (int i = number->exponent; i < 0 && ns >= 10; i++)
		ns /= 10;
	for (int i = number->exponent; i > 0 && ns < DECIMAL_LIMIT_NS / 100; i--)
		ns *= 10;
	return ns;
}

double decimal__to_double(const struct decimal *number)
{
	int size = number->exponent < 0 ? -number->exponent : number->exponent;
	double scale = size < (int)ARRAY_SIZE(tens) ? (double)tens[size] : pow(10, size);
	double value = number->exponent < 0 ? number->digits / scale : number->digits * scale;

	return number->negative ? -value : value;
}
