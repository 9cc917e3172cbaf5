// SPDX-License-Identifier: GPL-2.0
/* Any file is refused, or read as the rows and series that were announced, in order. */
#include <math.h>
#include <string.h>
#include "util/logs/table.h"
#include "fuzz.h"

static void check_value(struct table_reader *reader, unsigned int nr_series,
			const struct table_value *value)
{
	const struct table_series *series = value->series;

	require(series->index < nr_series && table_reader__series(reader, series->index) == series,
		"the series was announced");
	require(strlen(series->label) >= strlen(series->name) && strlen(series->unit) < 32,
		"it has its names");
	require(isfinite(value->value), "values are finite");
	require(!value->available || (value->value >= series->min && value->value <= series->max),
		"values are in the series' range");
}

static void read_all(struct table_reader *reader)
{
	const struct source_info *info = table_reader__info(reader);
	unsigned int nr_series = table_reader__nr_series(reader);
	s64 time_ns = info->first_ns;
	struct table_row row;
	u64 nr = 0;
	int ret;

	while ((ret = table_reader__next(reader, &row)) > 0) {
		require(row.time_ns >= time_ns && row.start_ns <= row.time_ns, "rows are in order");
		require(row.nr_values, "a row has values");
		for (unsigned int i = 0; i < row.nr_values; i++)
			check_value(reader, nr_series, &row.values[i]);
		time_ns = row.time_ns;
		nr++;
	}
	require(!ret, "a file that was accepted can be read");
	require(nr == info->nr_entries && time_ns == info->last_ns, "all rows come");
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct source_list list = {};
	struct source_context *ctx;
	struct table_reader *reader;

	if (fuzz_source(&list, SOURCE_TABLE, &ctx, data, size) &&
	    !table_reader__open(&reader, list.specs, ctx)) {
		read_all(reader);
		table_reader__close(reader);
	}
	source_list__exit(&list);
	return 0;
}
