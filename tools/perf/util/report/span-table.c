// SPDX-License-Identifier: GPL-2.0
/* perf report --spans */
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>

#include "util/report/span-format.h"
#include "util/report/span-options.h"
#include "util/report/span-results.h"
#include "util/debug.h"
#include "util/symbol_conf.h"

/* A table for reading is folded unasked if it is longer than this, and folding halves it. */
#define LONG_TABLE	50

#define MAX_TIME_COLUMNS	8

struct time_column {
	const char	*title;
	const char	*key;
	u64		ns;
};

/* The total is NAN unless the meter covers every span. */
struct group_energy {
	double	total;
	double	mean;
};

static size_t time_columns(const struct span_results *results, const struct span_group *group,
			   struct time_column *columns)
{
	const struct span_sum *sum = &group->sum;
	struct time_column *c = columns;

	*c++ = (struct time_column){ "Total", "total_ns", sum->length_ns };
	*c++ = (struct time_column){ "Mean", "mean_ns", sum->length_ns / sum->nr };
	*c++ = (struct time_column){ "p50", "p50_ns", span_group__percentile_ns(group, 50) };
	*c++ = (struct time_column){ "p99", "p99_ns", span_group__percentile_ns(group, 99) };
	*c++ = (struct time_column){ "Max", "max_ns", span_group__percentile_ns(group, 100) };

	if (results->has_switches) {
		*c++ = (struct time_column){ "Running", "running_ns", sum->usage.running_ns };
		*c++ = (struct time_column){ "Preempted", "preempted_ns", sum->usage.preempted_ns };
		*c++ = (struct time_column){ "Blocked", "blocked_ns", span_sum__blocked_ns(sum) };
	} else if (results->weights_are_ns && !symbol_conf.field_sep) {
		*c++ = (struct time_column){ "Sampled", NULL, sum->usage.weight };
		*c++ = (struct time_column){ "Unexplained", NULL, span_sum__unexplained_ns(sum) };
	}
	return c - columns;
}

static struct group_energy group_energy(const struct span_meter *meter,
					const struct span_group *group)
{
	size_t nr_known = 0;
	double sum = 0;

	for (size_t i = 0; i < group->sum.nr; i++) {
		double joules = span_meter__joules(meter, group->members[i]);

		if (!isnan(joules)) {
			sum += joules;
			nr_known++;
		}
	}
	return (struct group_energy){
		.total	= nr_known == group->sum.nr ? sum : NAN,
		.mean	= nr_known ? sum / nr_known : NAN,
	};
}

static int print_csv_meter_title(const struct span_meters *meters, size_t i, const char *key,
				 const char *sep)
{
	char *title;

	if (meters->nr == 1) {
		printf("%s%s", sep, key);
		return 0;
	}
	if (asprintf(&title, "%s[%s]", key, meters->meters[i].name) < 0)
		return -ENOMEM;

	fputs(sep, stdout);
	fprintf_csv_name(stdout, title, sep);
	free(title);
	return 0;
}

static int print_csv_header(const struct span_results *results, const struct time_column *columns,
			    size_t nr_columns, const char *sep)
{
	int err = 0;

	printf("span%scount", sep);
	for (size_t i = 0; i < nr_columns; i++)
		printf("%s%s", sep, columns[i].key);
	for (size_t i = 0; i < results->meters.nr && !err; i++)
		err = print_csv_meter_title(&results->meters, i, "joules", sep) ?:
		      print_csv_meter_title(&results->meters, i, "mean_joules", sep);
	putchar('\n');
	return err;
}

static void print_csv_joules(double joules, const char *sep)
{
	fputs(sep, stdout);
	if (!isnan(joules))
		printf("%.9g", joules);
}

static void print_csv_row(const struct span_results *results, const struct span_group *group,
			  const char *sep)
{
	struct time_column columns[MAX_TIME_COLUMNS];
	size_t nr_columns = time_columns(results, group, columns);

	fprintf_csv_name(stdout, group->name, sep);
	printf("%s%zu", sep, group->sum.nr);
	for (size_t i = 0; i < nr_columns; i++)
		printf("%s%" PRIu64, sep, columns[i].ns);
	for (size_t i = 0; i < results->meters.nr; i++) {
		struct group_energy energy = group_energy(&results->meters.meters[i], group);

		print_csv_joules(energy.total, sep);
		print_csv_joules(energy.mean, sep);
	}
	putchar('\n');
}

static int column_width(const struct time_column *column)
{
	return max(strlen(column->title), strlen("999.9 ms"));
}

static void print_text_header(const struct span_results *results,
			      const struct time_column *columns, size_t nr_columns)
{
	printf("#%8s", "Count");
	for (size_t i = 0; i < nr_columns; i++)
		printf("  %*s", column_width(&columns[i]), columns[i].title);

	for (size_t i = 0; i < results->meters.nr; i++) {
		char title[32] = "Energy";

		if (results->meters.nr > 1)
			scnprintf(title, sizeof(title), "Energy %zu", i + 1);
		printf("  %9s  %8s", title, "Per span");
	}
	printf("  Span\n#\n");
}

static void print_text_row(const struct span_results *results, const struct span_group *group)
{
	struct time_column columns[MAX_TIME_COLUMNS];
	size_t nr_columns = time_columns(results, group, columns);

	printf("%9zu", group->sum.nr);
	for (size_t i = 0; i < nr_columns; i++)
		printf("  %*s", column_width(&columns[i]), figure__ns(columns[i].ns).s);
	for (size_t i = 0; i < results->meters.nr; i++) {
		struct group_energy energy = group_energy(&results->meters.meters[i], group);

		printf("  %9s  %8s", figure__joules(energy.total).s, figure__joules(energy.mean).s);
	}
	fputs("  ", stdout);
	fprintf_name(stdout, group->name);
	putchar('\n');
}

static int print_header(const struct span_results *results)
{
	/* There is a header even with no rows, so take the titles from a row of nothing. */
	const struct span_instance nothing = {}, *member = &nothing;
	const struct span_group group = { .members = &member, .sum.nr = 1 };
	struct time_column columns[MAX_TIME_COLUMNS];
	size_t nr_columns = time_columns(results, &group, columns);

	if (symbol_conf.field_sep)
		return print_csv_header(results, columns, nr_columns, symbol_conf.field_sep);
	if (!quiet)
		print_text_header(results, columns, nr_columns);
	return 0;
}

static void fprintf_meter_note(const struct span_results *results, size_t index, FILE *fp)
{
	const struct span_meter *meter = &results->meters.meters[index];
	u64 step_ns = energy_curve__step_ns(&meter->curves[meter->nr_curves - 1]);
	size_t nr_unknown = 0, nr_short = 0;

	for (size_t i = 0; i < results->set.nr; i++) {
		const struct span_instance *instance = &results->set.instances[i];

		nr_unknown += instance->chosen && isnan(span_meter__joules(meter, instance));
		nr_short += instance->chosen && instance->length_ns < step_ns;
	}

	fputs("Energy", fp);
	if (results->meters.nr > 1)
		fprintf(fp, " %zu", index + 1);
	fputs(" is all that '", fp);
	fprintf_name(fp, meter->name);
	fprintf(fp, "' measured during each span, whatever else ran; it was read every %s\n",
		figure__ns(step_ns).s);
	if (nr_short)
		fprintf(fp,
			"  Spans shorter than that, which get the mean power around them: %zu\n",
			nr_short);
	if (nr_unknown)
		fprintf(fp,
			"  Spans that its readings do not cover: %zu (no total; the mean is of the others)\n",
			nr_unknown);
}

static int group_spans(struct span_groups *groups, const struct span_set *set,
		       const struct span_options *opts, FILE *notes)
{
	struct span_groups folded;
	int err;

	err = span_groups__init(groups, set, opts->fold ? SPAN_BY_FOLDED_NAME : SPAN_BY_NAME, true);
	if (err || opts->fold_set || groups->nr <= LONG_TABLE)
		return err;

	err = span_groups__init(&folded, set, SPAN_BY_FOLDED_NAME, true);
	if (!err && folded.nr <= groups->nr / 2) {
		if (symbol_conf.field_sep) {
			fprintf(notes,
				"Names: %zu, or %zu with --span-fold, which ignores the numbers in them\n",
				groups->nr, folded.nr);
		} else {
			fprintf(notes,
				"A * stands for a number in a name; --no-span-fold lists all %zu names\n",
				groups->nr);
			span_groups__exit(groups);
			*groups = folded;
			return 0;
		}
	}
	span_groups__exit(&folded);
	return err;
}

static int group_total_cmp(const void *a, const void *b)
{
	const struct span_group *left = a, *right = b;

	if (left->sum.length_ns != right->sum.length_ns)
		return left->sum.length_ns > right->sum.length_ns ? -1 : 1;
	return strcmp(left->name, right->name);
}

int span_results__print_table(const struct span_results *results, const struct span_options *opts,
			      FILE *notes)
{
	struct span_groups groups;
	int err = group_spans(&groups, &results->set, opts, notes) ?: print_header(results);

	if (!err && groups.nr)
		qsort(groups.groups, groups.nr, sizeof(*groups.groups), group_total_cmp);

	for (size_t i = 0; i < groups.nr && !err; i++) {
		if (symbol_conf.field_sep)
			print_csv_row(results, &groups.groups[i], symbol_conf.field_sep);
		else
			print_text_row(results, &groups.groups[i]);
	}
	for (size_t i = 0; i < results->meters.nr; i++)
		fprintf_meter_note(results, i, notes);

	span_groups__exit(&groups);
	return err;
}
