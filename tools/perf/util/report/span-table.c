// SPDX-License-Identifier: GPL-2.0
/* perf report --spans */
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <linux/bits.h>
#include <linux/kernel.h>

#include "util/report/span-format.h"
#include "util/report/span-options.h"
#include "util/report/span-results.h"
#include "util/debug.h"
#include "util/symbol_conf.h"

/* A table for reading is folded unasked if it is longer than this, and folding halves it. */
#define LONG_TABLE	50

/* The columns of a group's lengths */
static const struct {
	const char	*title;
	const char	*key;
} lengths[] = {
	{ "Total", "total_ns" }, { "Mean", "mean_ns" }, { "p50", "p50_ns" }, { "p99", "p99_ns" },
	{ "Max", "max_ns" },
};

/* @kinds is a mask of the kinds of time that the table for reading has a column for. */
struct table {
	const struct span_results	*results;
	const char			*sep;
	unsigned int			kinds;
};

/* The total is NAN unless the meter covers every span. */
struct group_energy {
	double	total;
	double	mean;
};

static u64 group_length_ns(const struct span_group *group, size_t column)
{
	static const unsigned int percents[] = { 50, 99, 100 };

	if (column < 2)
		return group->sum.length_ns / (column ? group->sum.nr : 1);
	return span_group__percentile_ns(group, percents[column - 2]);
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

static int print_csv_header(const struct table *table)
{
	const struct span_results *results = table->results;
	const char *sep = table->sep;
	int err = 0;

	printf("span%scount", sep);
	for (size_t i = 0; i < ARRAY_SIZE(lengths); i++)
		printf("%s%s", sep, lengths[i].key);
	if (results->basis.switches)
		printf("%srunning_ns%spreempted_ns%sblocked_ns", sep, sep, sep);
	for (size_t i = 0; i < results->meters.nr && !err; i++)
		err = print_csv_meter_title(&results->meters, i, "joules", sep) ?:
		      print_csv_meter_title(&results->meters, i, "mean_joules", sep);
	printf("%sunknown_ns", sep);
	for (int time = SPAN_TIME_LOCK; results->basis.waits && time <= SPAN_TIME_FAULT; time++)
		printf("%s%s_ns", sep, span_time__words(time, &results->basis)->key);
	if (results->basis.turns)
		printf("%ssuspended_ns", sep);
	putchar('\n');
	return err;
}

static void print_csv_joules(double joules, const char *sep)
{
	fputs(sep, stdout);
	if (!isnan(joules))
		printf("%.9g", joules);
}

static void print_csv_row(const struct table *table, const struct span_group *group, const u64 *ns)
{
	const struct span_results *results = table->results;
	const char *sep = table->sep;

	fprintf_csv_name(stdout, group->name, sep);
	print_csv_number(group->sum.nr, true, sep);
	for (size_t i = 0; i < ARRAY_SIZE(lengths); i++)
		print_csv_number(group_length_ns(group, i), true, sep);
	if (results->basis.switches)
		print_csv_states(ns, true, sep);
	for (size_t i = 0; i < results->meters.nr; i++) {
		struct group_energy energy = group_energy(&results->meters.meters[i], group);

		print_csv_joules(energy.total, sep);
		print_csv_joules(energy.mean, sep);
	}
	print_csv_number(ns[SPAN_TIME_UNKNOWN], true, sep);
	for (int time = SPAN_TIME_LOCK; results->basis.waits && time <= SPAN_TIME_FAULT; time++)
		print_csv_number(ns[time], true, sep);
	if (results->basis.turns)
		print_csv_number(ns[SPAN_TIME_SUSPENDED], true, sep);
	putchar('\n');
}

/* A kind of wait that no span has gets no column. */
static unsigned int kinds_to_show(const struct span_basis *basis, const struct span_groups *groups)
{
	unsigned int kinds = 0;

	for (int time = 0; time < SPAN_NR_TIMES; time++) {
		bool shown = !basis->waits || !span_time__is_blocked(time);

		for (size_t i = 0; i < groups->nr && !shown; i++)
			shown = groups->groups[i].sum.ns[time];
		kinds |= (shown && span_time__words(time, basis)) << time;
	}
	return kinds;
}

static void print_text_header(const struct table *table)
{
	const struct span_results *results = table->results;

	printf("#%8s", "Count");
	for (size_t i = 0; i < ARRAY_SIZE(lengths); i++)
		printf("  %8s", lengths[i].title);
	for (int time = 0; time < SPAN_NR_TIMES; time++) {
		if (table->kinds & BIT(time))
			printf("  %8s", span_time__words(time, &results->basis)->title);
	}
	for (size_t i = 0; i < results->meters.nr; i++) {
		char title[32] = "Energy";

		if (results->meters.nr > 1)
			scnprintf(title, sizeof(title), "Energy %zu", i + 1);
		printf("  %9s  %8s", title, "Per span");
	}
	printf("  Span\n#\n");
}

static void print_text_row(const struct table *table, const struct span_group *group, const u64 *ns)
{
	const struct span_results *results = table->results;

	printf("%9zu", group->sum.nr);
	for (size_t i = 0; i < ARRAY_SIZE(lengths); i++)
		printf("  %8s", figure__ns(group_length_ns(group, i)).s);
	for (int time = 0; time < SPAN_NR_TIMES; time++) {
		const struct span_time_words *words = span_time__words(time, &results->basis);

		if (table->kinds & BIT(time))
			printf("  %*s", max_t(int, strlen(words->title), 8),
			       figure__ns(ns[time]).s);
	}
	for (size_t i = 0; i < results->meters.nr; i++) {
		struct group_energy energy = group_energy(&results->meters.meters[i], group);

		printf("  %9s  %8s", figure__joules(energy.total).s, figure__joules(energy.mean).s);
	}
	fputs("  ", stdout);
	fprintf_name(stdout, group->name);
	putchar('\n');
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
	struct table table = { .results = results, .sep = symbol_conf.field_sep };
	struct span_groups groups;
	int err = group_spans(&groups, &results->set, opts, notes);

	table.kinds = kinds_to_show(&results->basis, &groups);
	if (!err && table.sep)
		err = print_csv_header(&table);
	else if (!err && !quiet)
		print_text_header(&table);

	if (!err && groups.nr)
		qsort(groups.groups, groups.nr, sizeof(*groups.groups), group_total_cmp);
	for (size_t i = 0; i < groups.nr && !err; i++) {
		u64 ns[SPAN_NR_TIMES];

		span_sum__split(&groups.groups[i].sum, &results->basis, ns);
		(table.sep ? print_csv_row : print_text_row)(&table, &groups.groups[i], ns);
	}
	for (size_t i = 0; i < results->meters.nr; i++)
		fprintf_meter_note(results, i, notes);

	span_groups__exit(&groups);
	return err;
}
