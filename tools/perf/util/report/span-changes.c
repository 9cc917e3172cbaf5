// SPDX-License-Identifier: GPL-2.0
/* The table of perf diff --spans */
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>

#include "util/debug.h"
#include "util/report/slowest.h"
#include "util/report/span-format.h"
#include "util/report/span-options.h"
#include "util/report/span-results.h"
#include "util/span/change.h"
#include "util/symbol_conf.h"
#include "util/text/intern.h"

#define NR_PERCENTS	2
/* With fewer spans of a name, not even its median can be judged. */
#define FEW_SPANS	6

static const unsigned int percents[NR_PERCENTS] = { 50, 99 };

static const struct {
	const char	*key;
	char		mark;
} trends[] = {
	[SPAN_TREND_UNKNOWN]	= { "unknown", '?' },
	[SPAN_TREND_NONE]	= { "none", ' ' },
	[SPAN_TREND_SLOWER]	= { "slower", '*' },
	[SPAN_TREND_FASTER]	= { "faster", '*' },
};

/* Here and below, pairs are old and new. A name may lack either group. */
struct row {
	const char		*name;
	const struct span_group	*groups[2];
	struct span_change	changes[NR_PERCENTS];
};

/* @basis is what both have to go by. Unless @alike, their samples say nothing of time. */
struct changes {
	const struct span_results	*results[2];
	struct span_groups		groups[2];
	struct intern_table		rows;
	struct span_basis		basis;
	bool				alike;
};

static int changes__pair(struct changes *c, enum span_naming naming)
{
	intern__clear(&c->rows);
	for (int side = 0; side < 2; side++) {
		struct span_groups *groups = &c->groups[side];

		span_groups__exit(groups);
		if (span_groups__init(groups, &c->results[side]->set, naming, true))
			return -ENOMEM;
		for (size_t i = 0; i < groups->nr; i++) {
			struct row *row = intern__findnew_pair(&c->rows, groups->groups[i].name, 0);

			if (!row)
				return -ENOMEM;
			row->name = groups->groups[i].name;
			row->groups[side] = &groups->groups[i];
		}
	}
	return 0;
}

static size_t row__count(const struct row *row, int side)
{
	return row->groups[side] ? row->groups[side]->sum.nr : 0;
}

/* Names that hold an id would leave nothing to judge. */
static int changes__group(struct changes *c, const struct span_options *opts)
{
	int err = changes__pair(c, opts->fold ? SPAN_BY_FOLDED_NAME : SPAN_BY_NAME);
	size_t nr = c->rows.nr, nr_rare = 0;

	for (size_t i = 0; i < nr; i++)
		nr_rare += min(row__count(c->rows.items[i], 0),
			       row__count(c->rows.items[i], 1)) < FEW_SPANS;
	if (err || opts->fold_set || 2 * nr_rare <= nr)
		return err;

	err = changes__pair(c, SPAN_BY_FOLDED_NAME);
	if (!err && 2 * (nr - c->rows.nr) < nr_rare)
		return changes__pair(c, SPAN_BY_NAME);
	pr_warning("A * in a name stands for a number; --no-span-fold lists all %zu names\n", nr);
	return err;
}

static int changes__judge(struct changes *c, double margin)
{
	struct span_change **all = calloc(NR_PERCENTS * c->rows.nr + 1, sizeof(*all));
	int err = all ? 0 : -ENOMEM;
	size_t nr = 0;

	for (size_t i = 0; i < c->rows.nr; i++) {
		struct row *row = c->rows.items[i];

		for (int p = 0; p < NR_PERCENTS && row->groups[0] && row->groups[1] && !err; p++) {
			all[nr++] = &row->changes[p];
			err = span_change__init(&row->changes[p], row->groups[0], row->groups[1],
						percents[p], margin);
		}
	}
	if (!err)
		span_changes__settle(all, nr);
	free(all);
	return err;
}

static bool is_marked(const struct span_change *change)
{
	return change->trend >= SPAN_TREND_SLOWER;
}

/* The marked first, and then by total length */
static int row_cmp(const void *a, const void *b)
{
	const struct row *rows[] = { *(void * const *)a, *(void * const *)b };
	bool marked[2];
	u64 ns[2];

	for (int i = 0; i < 2; i++) {
		marked[i] = is_marked(&rows[i]->changes[0]) || is_marked(&rows[i]->changes[1]);
		ns[i] = (rows[i]->groups[1] ?: rows[i]->groups[0])->sum.length_ns;
	}
	return marked[1] - marked[0] ?: (ns[0] < ns[1]) - (ns[0] > ns[1]) ?:
	       strcmp(rows[0]->name, rows[1]->name);
}

static double row__ns(const struct row *row, int side, int p)
{
	return row->groups[side] ? span_group__percentile_ns(row->groups[side], percents[p]) : NAN;
}

/* The spans that stand for a percentile. An outlier would bring in a cause of its own. */
static struct span_group spans_at(const struct changes *c, const struct row *row, int side, int p)
{
	struct span_group group = *row->groups[side];
	struct span_judge judge;

	if (p) {
		size_t first = DIV_ROUND_UP((u64)group.sum.nr * percents[p], 100) - 1;

		group.members += first;
		group.sum.nr -= first;
	}
	span_results__init_judge(c->results[side], &judge);
	group.sum.nr = span_group__nr_typical(&group, judge.period_ns);
	return group;
}

static int changes__explain(const struct changes *c, const struct row *row, int p,
			    struct span_verdict *v)
{
	bool slower = row->changes[p].trend == SPAN_TREND_SLOWER;
	struct span_group slow, fast;

	*v = (struct span_verdict){};
	if (!c->alike || !is_marked(&row->changes[p]))
		return 0;

	slow = spans_at(c, row, slower, p);
	fast = spans_at(c, row, !slower, p);
	return span_verdict__compare(v, &c->basis, &slow, &fast);
}

static void print_text(const struct changes *c, const struct row *row, const struct span_verdict *v)
{
	printf("%9zu %8zu", row__count(row, 0), row__count(row, 1));
	for (int p = 0; p < NR_PERCENTS; p++) {
		double old = row__ns(row, 0, p), new = row__ns(row, 1, p);
		char change[32] = "n/a";

		if (isfinite(new / old))
			scnprintf(change, sizeof(change), "%+ld%%", lround(100 * new / old - 100));
		printf("  %9s %9s %7s %c", figure__ns(old).s, figure__ns(new).s, change,
		       trends[row->changes[p].trend].mark);
	}
	fputs("  ", stdout);
	fprintf_name(stdout, row->name);
	putchar('\n');

	for (int p = 0; p < NR_PERCENTS; p++) {
		enum span_trend trend = row->changes[p].trend;

		for (size_t i = 0; i < v[p].nr_causes; i++) {
			if (i)
				printf("%24s", "and: ");
			else
				printf("%13s%u %s: ", "p", percents[p], trends[trend].key);
			span_verdict__fprintf_cause(&v[p], &v[p].causes[i], &c->basis, stdout);
			puts(trend == SPAN_TREND_SLOWER ? " more" : " less");
		}
	}
}

static void print_csv(const struct changes *c, const struct row *row, const struct span_verdict *v,
		      const char *sep)
{
	fprintf_csv_name(stdout, row->name, sep);
	for (int side = 0; side < 2; side++)
		print_csv_number(row__count(row, side), true, sep);

	for (int p = 0; p < NR_PERCENTS; p++) {
		const struct span_cause *cause = v[p].causes;
		const struct span_time_words *words = NULL;

		if (v[p].nr_causes)
			words = span_time__words(cause->time, &c->basis);
		for (int side = 0; side < 2; side++)
			print_csv_number(row->groups[side] ? row__ns(row, side, p) : 0,
					 row->groups[side], sep);
		printf("%s%s%s", sep, trends[row->changes[p].trend].key, sep);
		if (row->changes[p].trend != SPAN_TREND_UNKNOWN)
			printf("%.2g", row->changes[p].chance);
		print_csv_name(words ? words->key : NULL, sep);
		print_csv_name(cause->function ? cause->function->name : NULL, sep);
		print_csv_number(cause->extra, words, sep);
	}
	putchar('\n');
}

static void print_header(const char *sep, unsigned int margin_percent)
{
	static const char * const keys[] = {
		"old_ns", "new_ns", "change", "chance", "cause", "function", "cause_ns",
	};

	if (sep) {
		printf("span%sold_count%snew_count", sep, sep);
		for (size_t i = 0; i < NR_PERCENTS * ARRAY_SIZE(keys); i++)
			printf("%sp%u_%s", sep, percents[i / ARRAY_SIZE(keys)],
			       keys[i % ARRAY_SIZE(keys)]);
		putchar('\n');
	} else if (!quiet) {
		printf("# * a change of over %u%% that is beyond chance   ? too few to tell\n#\n",
		       margin_percent);
		printf("#%8s %8s", "Old", "New");
		for (int p = 0; p < NR_PERCENTS; p++)
			printf("    Old p%u   New p%u  Change  ", percents[p], percents[p]);
		puts("  Span\n#");
	}
}

int span_results__print_changes(const struct span_results *old, const struct span_results *new,
				const struct span_options *opts, unsigned int margin_percent)
{
	const char *sep = symbol_conf.field_sep;
	struct changes c = {
		.results = { old, new },
		.basis = {
			.switches	= old->basis.switches && new->basis.switches,
			.waits		= old->basis.waits && new->basis.waits,
			.turns		= old->basis.turns || new->basis.turns,
			.weights_are_ns	= old->basis.weights_are_ns && new->basis.weights_are_ns,
		},
	};
	int err;

	c.alike = c.basis.weights_are_ns || (c.basis.switches && !old->event && !new->event);
	if (!c.alike)
		pr_warning("No cause is named unless both recordings sample CPU time, as with -e cpu-clock.\n");

	intern__init(&c.rows, sizeof(struct row));
	err = changes__group(&c, opts);
	if (!err)
		err = changes__judge(&c, margin_percent / 100.0);
	if (!err)
		print_header(sep, margin_percent);
	if (c.rows.nr)
		qsort(c.rows.items, c.rows.nr, sizeof(*c.rows.items), row_cmp);

	for (size_t i = 0; i < c.rows.nr && !err; i++) {
		struct span_verdict v[NR_PERCENTS] = {};

		for (int p = 0; p < NR_PERCENTS && !err; p++)
			err = changes__explain(&c, c.rows.items[i], p, &v[p]);
		if (!err && sep)
			print_csv(&c, c.rows.items[i], v, sep);
		else if (!err)
			print_text(&c, c.rows.items[i], v);
		for (int p = 0; p < NR_PERCENTS; p++)
			span_verdict__exit(&v[p]);
	}
	intern__clear(&c.rows);
	span_groups__exit(&c.groups[0]);
	span_groups__exit(&c.groups[1]);
	return err;
}
