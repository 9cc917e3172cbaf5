// SPDX-License-Identifier: GPL-2.0
#include "util/report/span-format.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <linux/kernel.h>

#include "util/span/profile.h"
#include "util/span/times.h"
#include "util/text/escape.h"
#include "util/walltime/duration.h"

/* @value is in the first of @units, and each is a thousand of the one before. */
static struct figure scaled(double value, const char * const *units, size_t nr_units)
{
	struct figure figure = { "n/a" };
	double size = fabs(value);
	size_t unit = 0;
	int decimals;

	if (isnan(value))
		return figure;

	for (; size >= 999.95 && unit + 1 < nr_units; unit++)
		size /= 1000;

	decimals = unit ? (size < 9.9995) + (size < 99.995) + (size < 999.95) : 0;
	if (!unit && size < 0.5)
		figure = (struct figure){ "0" };
	else
		scnprintf(figure.s, sizeof(figure.s), "%.*f %s", decimals, copysign(size, value),
			  units[unit]);
	return figure;
}

struct figure figure__ns(double ns)
{
	return duration__format(ns, DURATION_COLUMN);
}

struct figure figure__joules(double joules)
{
	static const char * const units[] = { "pJ", "nJ", "uJ", "mJ", "J", "kJ", "MJ" };

	return scaled(joules * 1e12, units, ARRAY_SIZE(units));
}

struct figure figure__weight(double weight, bool is_ns)
{
	struct figure figure;

	if (is_ns)
		return figure__ns(weight);

	scnprintf(figure.s, sizeof(figure.s), "%.*f", fabs(weight) < 1000, weight);
	return figure;
}

void fprintf_name(FILE *fp, const char *name)
{
	escape__fprintf(fp, name, strlen(name), ESCAPE_LINE);
}

void fprintf_csv_name(FILE *fp, const char *name, const char *sep)
{
	escape__fprintf_csv(fp, name, strlen(name), sep);
}

void fprintf_function(FILE *fp, const struct span_function *function)
{
	fprintf_name(fp, function->name);
	fputs(" (", fp);
	fprintf_name(fp, function->dso);
	fputc(')', fp);
}

void print_csv_number(u64 value, bool known, const char *sep)
{
	fputs(sep, stdout);
	if (known)
		printf("%" PRIu64, value);
}

void print_csv_name(const char *name, const char *sep)
{
	fputs(sep, stdout);
	if (name)
		fprintf_csv_name(stdout, name, sep);
}

void print_csv_states(const u64 *ns, bool known, const char *sep)
{
	print_csv_number(ns[SPAN_TIME_RUNNING], known, sep);
	print_csv_number(ns[SPAN_TIME_PREEMPTED], known, sep);
	print_csv_number(span_times__blocked_ns(ns), known, sep);
}
