// SPDX-License-Identifier: GPL-2.0
/* Collects power and energy readings from counter markers and from tables. */
#include "util/report/span-meters.h"

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <linux/kernel.h>
#include <linux/time64.h>

#include "util/text/array.h"
#include "util/span/stats.h"
#include "util/debug.h"
#include "util/marker/grammar.h"
#include "util/logs/table.h"

/* Each is a pair of columns. A counter with an id in its name would make thousands. */
#define MAX_METERS	64

static const struct counter_unit {
	const char	*name;
	double		scale;
	bool		is_power;
} counter_units[] = {
	{ "W", 1, true }, { "kW", 1e3, true }, { "mW", 0.001, true }, { "uW", 0.000001, true },
	{ "J", 1, false }, { "kJ", 1e3, false }, { "mJ", 0.001, false }, { "uJ", 0.000001, false },
	{ "Wh", 3600, false }, { "kWh", 3.6e6, false }, { "mWh", 3.6, false },
};

static bool text_is(const char *text, size_t len, const char *string)
{
	return strlen(string) == len && !memcmp(text, string, len);
}

/* Takes @name, which may be NULL. */
static struct span_meter *span_meters__add(struct span_meters *meters, char *name, bool on_wall)
{
	if (!name || array__make_room(meters->meters, meters->nr, meters->alloc)) {
		free(name);
		return NULL;
	}
	meters->meters[meters->nr] = (struct span_meter){ .name = name, .on_wall = on_wall };
	return &meters->meters[meters->nr++];
}

static struct energy_curve *span_meter__curve(struct span_meter *meter, size_t index)
{
	if (array__make_room(meter->curves, index, meter->alloc_curves))
		return NULL;

	meter->nr_curves = max(meter->nr_curves, index + 1);
	return &meter->curves[index];
}

static const struct counter_unit *find_counter_unit(const struct marker *marker)
{
	for (size_t i = 0; i < ARRAY_SIZE(counter_units); i++) {
		if (text_is(marker->unit, marker->unit_len, counter_units[i].name))
			return &counter_units[i];
	}
	return NULL;
}

static struct span_meter *span_meters__find_counter(const struct span_meters *meters,
						    const struct marker *marker)
{
	for (size_t i = 0; i < meters->nr; i++) {
		struct span_meter *meter = &meters->meters[i];

		if (!meter->on_wall && text_is(marker->name, marker->name_len, meter->name))
			return meter;
	}
	return NULL;
}

int span_meters__add_counter(struct span_meters *meters, u32 run, u64 time_ns,
			     const struct marker *marker)
{
	const struct counter_unit *unit = find_counter_unit(marker);
	struct energy_curve *curve;
	struct span_meter *meter;

	if (!unit)
		return 0;

	meter = span_meters__find_counter(meters, marker);
	if (!meter && meters->nr >= MAX_METERS) {
		pr_warning_once("Only the first %d power and energy counters are used.\n",
				MAX_METERS);
		return 0;
	}

	meter = meter ?: span_meters__add(meters, strndup(marker->name, marker->name_len), false);
	curve = meter ? span_meter__curve(meter, run) : NULL;
	if (!curve)
		return -ENOMEM;

	if (unit->is_power)
		return energy_curve__add_power(curve, time_ns, marker->value * unit->scale);
	return energy_curve__add_total(curve, time_ns, marker->value * unit->scale);
}

/* Which series make a meter: one of power or energy, or a current and a voltage. */
struct table_meter {
	const struct table_series	*series;
	const struct table_series	*voltage;
	struct energy_curve		*curve;
};

static const struct table_series *only_series(const struct table_reader *reader,
					      enum table_quantity quantity)
{
	const struct table_series *found = NULL;

	for (unsigned int i = 0; i < table_reader__nr_series(reader); i++) {
		const struct table_series *series = table_reader__series(reader, i);

		if (series->quantity != quantity)
			continue;
		if (found)
			return NULL;
		found = series;
	}
	return found;
}

/* Fills in @by_series, which has an element for each series. Returns how many are meters. */
static unsigned int find_table_meters(const struct table_reader *reader,
				      struct table_meter *by_series)
{
	const struct table_series *current, *voltage;
	unsigned int nr = 0;

	for (unsigned int i = 0; i < table_reader__nr_series(reader); i++) {
		const struct table_series *series = table_reader__series(reader, i);

		if (series->nr_values &&
		    (series->quantity == TABLE_POWER || series->quantity == TABLE_ENERGY)) {
			by_series[i].series = series;
			nr++;
		}
	}
	if (nr)
		return nr;

	current = only_series(reader, TABLE_CURRENT);
	voltage = only_series(reader, TABLE_VOLTAGE);
	if (!current || !voltage)
		return 0;
	by_series[current->index] = (struct table_meter){ current, voltage, NULL };
	return 1;
}

static double row_value(const struct table_row *row, const struct table_value *value)
{
	return value->available && !row->since_boot ? value->value * value->series->scale : NAN;
}

static double row_volts(const struct table_row *row, const struct table_series *voltage)
{
	for (unsigned int i = 0; i < row->nr_values; i++) {
		if (row->values[i].series == voltage)
			return row_value(row, &row->values[i]);
	}
	return NAN;
}

static int table_meter__add(const struct table_meter *meter, const struct table_row *row,
			    double value)
{
	bool is_power = meter->series->quantity != TABLE_ENERGY;

	if (meter->voltage)
		value *= row_volts(row, meter->voltage);

	if (meter->series->interval) {
		if (is_power)
			value *= (double)(row->time_ns - row->start_ns) / NSEC_PER_SEC;
		return energy_curve__add_interval(meter->curve, row->start_ns, row->time_ns, value);
	}
	if (is_power)
		return energy_curve__add_power(meter->curve, row->time_ns, value);
	return energy_curve__add_total(meter->curve, row->time_ns, value);
}

static int read_rows(struct table_reader *reader, const struct table_meter *by_series)
{
	struct table_row row;
	int ret;

	while ((ret = table_reader__next(reader, &row)) > 0) {
		for (unsigned int i = 0; i < row.nr_values; i++) {
			const struct table_meter *meter = &by_series[row.values[i].series->index];

			if (meter->series &&
			    table_meter__add(meter, &row, row_value(&row, &row.values[i])))
				return -ENOMEM;
		}
	}
	return ret;
}

static int span_meters__add_series(struct span_meters *meters, struct table_meter *from,
				   const char *table_name)
{
	struct span_meter *meter;
	char *name;

	if (asprintf(&name, "%s:%s%s%s", table_name, from->series->label, from->voltage ? "*" : "",
		     from->voltage ? from->voltage->label : "") < 0)
		return -ENOMEM;

	meter = span_meters__add(meters, name, true);
	from->curve = meter ? span_meter__curve(meter, 0) : NULL;
	return from->curve ? 0 : -ENOMEM;
}

static int span_meters__read_table(struct span_meters *meters, struct table_reader *reader,
				   struct table_meter *by_series)
{
	const struct source_info *info = table_reader__info(reader);
	int err = 0;

	if (!info->on_wall) {
		pr_err("%s: its times are not wall time, so it cannot be set beside spans. Place it with align= or start=.\n",
		       info->name);
		return -EINVAL;
	}
	if (!find_table_meters(reader, by_series)) {
		pr_err("%s: no column has a unit of power or energy, such as W or J. For a current, give the voltage: --csv FILE,volts=3.3\n",
		       info->name);
		return -EINVAL;
	}

	for (unsigned int i = 0; i < table_reader__nr_series(reader) && !err; i++) {
		if (by_series[i].series)
			err = span_meters__add_series(meters, &by_series[i], info->name);
	}
	return err ?: read_rows(reader, by_series);
}

int span_meters__add_table(struct span_meters *meters, const struct source_spec *spec,
			   struct source_context *ctx)
{
	struct table_meter *by_series;
	struct table_reader *reader;
	int err = table_reader__open(&reader, spec, ctx);

	if (err)
		return err;

	by_series = calloc(table_reader__nr_series(reader) + 1, sizeof(*by_series));
	err = by_series ? span_meters__read_table(meters, reader, by_series) : -ENOMEM;
	free(by_series);
	table_reader__close(reader);
	return err;
}

void span_meters__exit(struct span_meters *meters)
{
	for (size_t i = 0; i < meters->nr; i++) {
		struct span_meter *meter = &meters->meters[i];

		for (size_t c = 0; c < meter->nr_curves; c++)
			energy_curve__exit(&meter->curves[c]);
		free(meter->curves);
		free(meter->name);
	}
	free(meters->meters);
	*meters = (struct span_meters){};
}

double span_meter__joules(const struct span_meter *meter, const struct span_instance *instance)
{
	u64 begin_ns = meter->on_wall ? instance->wall_ns : instance->begin_ns;
	size_t index = meter->on_wall ? 0 : instance->run;
	double joules;

	if (!begin_ns || index >= meter->nr_curves)
		return NAN;

	joules = energy_curve__joules(&meter->curves[index], begin_ns,
				      begin_ns + instance->window_ns);

	/* The window of a log's span may have been widened: take its mean power. */
	if (instance->length_ns < instance->window_ns)
		return joules * instance->length_ns / instance->window_ns;
	/* Or cut short by the recording. */
	return instance->length_ns == instance->window_ns ? joules : NAN;
}
