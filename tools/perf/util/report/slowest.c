// SPDX-License-Identifier: GPL-2.0
/* perf report --slowest */
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>
#include <linux/time64.h>

#include "util/span/compare.h"
#include "util/report/span-format.h"
#include "util/report/log-spans.h"
#include "util/report/span-options.h"
#include "util/report/span-results.h"
#include "util/walltime/format.h"
#include "util/debug.h"
#include "util/symbol_conf.h"
#include "util/time-utils.h"

/* Unless -v is given */
#define MAX_FUNCTIONS	10
#define MAX_FRAMES	8
/* Nor is a function shown that has less than this part of the typical span, and none of this. */
#define SLIGHT_PART	0.01

/* A cause is named if it has this part of the extra time. */
#define NOTABLE_PART	0.2

#define LABEL		"  %-11s"

/* A kind of time, in the span and in the mean typical one */
struct state_row {
	const char	*name;
	double		ns;
	double		typical_ns;
	/* As a cause of slowness; NULL for CPU time, where a function is the cause */
	const char	*cause;
};

enum { ROW_RUNNING, ROW_PREEMPTED, ROW_BLOCKED, MAX_STATE_ROWS };

struct function_row {
	const struct span_function	*function;
	double				weight;
	double				typical;
};

struct cause {
	/* NULL for the function to blame */
	const char	*text;
	double		extra_ns;
	double		rank;
};

static size_t state_rows(const struct span_results *results, const struct span_comparison *c,
			 struct state_row rows[MAX_STATE_ROWS])
{
	const struct span_sum none = { .nr = 1 }, *usual = c->typical ? &c->typical->sum : &none;
	const struct span_sum *sum = &c->sum;
	double nr = usual->nr;

	if (results->has_switches) {
		rows[ROW_RUNNING] = (struct state_row){ "running", sum->usage.running_ns,
			usual->usage.running_ns / nr, NULL };
		rows[ROW_PREEMPTED] = (struct state_row){ "preempted", sum->usage.preempted_ns,
			usual->usage.preempted_ns / nr, "preempted, waiting for a CPU" };
		rows[ROW_BLOCKED] = (struct state_row){ "blocked", span_sum__blocked_ns(sum),
			span_sum__blocked_ns(usual) / nr, "blocked, asleep or waiting" };
		return MAX_STATE_ROWS;
	}
	if (!results->weights_are_ns)
		return 0;

	rows[0] = (struct state_row){ "sampled", sum->usage.weight,
		usual->usage.weight / nr, NULL };
	rows[1] = (struct state_row){ "unexplained", span_sum__unexplained_ns(sum),
		span_sum__unexplained_ns(usual) / nr, "unexplained time, in no sample" };
	return 2;
}

static double state_row__extra_ns(const struct state_row *row)
{
	return fmax(row->ns - row->typical_ns, 0);
}

static int cause_cmp(const void *a, const void *b)
{
	const struct cause *left = a, *right = b;

	return (left->rank < right->rank) - (left->rank > right->rank);
}

/* The notable ones, largest first */
static size_t find_causes(const struct span_results *results, const struct span_comparison *c,
			  struct cause causes[MAX_STATE_ROWS])
{
	struct state_row rows[MAX_STATE_ROWS];
	size_t nr_rows = state_rows(results, c, rows), nr = 0;
	double extra_ns = 0;

	if (!nr_rows) {
		causes[0] = (struct cause){};
		return !!c->blame.function;
	}

	for (size_t i = 0; i < nr_rows; i++)
		extra_ns += state_row__extra_ns(&rows[i]);

	for (size_t i = 0; i < nr_rows; i++) {
		double extra = state_row__extra_ns(&rows[i]);
		struct cause cause = { rows[i].cause, extra, extra };

		/* What runs longer is preempted more, so the running comes first. */
		if (results->has_switches && i == ROW_RUNNING)
			cause.rank += state_row__extra_ns(&rows[ROW_PREEMPTED]);
		if (!cause.text && !c->blame.function)
			cause.text = "running, in code that no sample shows";
		if (cause.extra_ns > 0 && cause.extra_ns >= NOTABLE_PART * extra_ns)
			causes[nr++] = cause;
	}
	qsort(causes, nr, sizeof(*causes), cause_cmp);
	return nr;
}

static void print_function(const struct span_function *function)
{
	fprintf_name(stdout, function->name);
	fputs(" (", stdout);
	fprintf_name(stdout, function->dso);
	putchar(')');
}

/* The frames around the function to blame */
static void print_stack(const struct span_blame *blame)
{
	const struct span_frame *frame = blame->stack;
	size_t below = 0, left = MAX_FRAMES;

	if (!frame || !frame->caller)
		return;

	for (const struct span_frame *f = frame; f->function != blame->function; f = f->caller)
		below++;

	printf(LABEL "in ", "");
	if (verbose <= 0 && below > MAX_FRAMES / 2) {
		fputs("... < ", stdout);
		for (; below > MAX_FRAMES / 2; below--)
			frame = frame->caller;
	}
	for (; frame && (verbose > 0 || left--); frame = frame->caller) {
		fprintf_name(stdout, frame->function->name);
		fputs(frame->caller ? " < " : "", stdout);
	}
	puts(frame ? "..." : "");
}

static void print_causes(const struct span_results *results, const struct span_comparison *c)
{
	const char *more = c->typical ? " more than typical" : "";
	struct cause causes[MAX_STATE_ROWS];
	size_t nr = find_causes(results, c, causes);

	for (size_t i = 0; i < nr; i++) {
		printf(LABEL, i ? "And:" : "To blame:");
		if (causes[i].text) {
			printf("%s: %s%s\n", causes[i].text,
			       figure__ns(causes[i].extra_ns).s, more);
			continue;
		}
		print_function(c->blame.function);
		printf(": %s%s%s\n", figure__weight(c->blame.extra, results->weights_are_ns).s,
		       results->weights_are_ns ? "" : " events", more);
		print_stack(&c->blame);
	}
}

static void print_wall_time(const struct span_comparison *c)
{
	const struct span_group *peers = c->typical ? c->typical->group : NULL;
	u64 length_ns = c->instance->length_ns;
	u64 median_ns = peers ? span_group__percentile_ns(peers, 50) : 0;

	printf(LABEL "%s", "Wall time:", figure__ns(length_ns).s);
	if (median_ns)
		printf(", %.1f times the median of %s", (double)length_ns / median_ns,
		       figure__ns(median_ns).s);
	putchar('\n');
	if (c->instance->window_ns != length_ns)
		printf(LABEL "%s; all that follows is of this window\n", "Window:",
		       figure__ns(c->instance->window_ns).s);
}

static void print_origin(const struct span_instance *instance)
{
	const struct log_line *line = instance->line;
	struct wall_format format;

	if (instance->wall_ns) {
		wall_format__init(&format, NULL, symbol_conf.nanosecs ? 9 : 6, false);
		printf(LABEL "%s\n", "Began:", wall_format__text(&format, instance->wall_ns, NULL));
	}
	if (line) {
		printf(LABEL, "Line:");
		fprintf_name(stdout, line->log);
		printf(":%" PRIu64 ": %s\n", line->number, line->text);
	}
}

/* The options that make any report or script show just this span */
static void print_selection(const struct span_results *results,
			    const struct span_instance *instance)
{
	char begin[32], end[32];

	timestamp__scnprintf_nsec(instance->begin_ns, begin, sizeof(begin));
	timestamp__scnprintf_nsec(instance->begin_ns + instance->window_ns, end, sizeof(end));
	printf(LABEL "--time %s,%s", "Select:", begin, end);

	if (instance->children.track)
		printf(" (thread %d and the processes that it started)", instance->tid);
	else if (instance->scope == SPAN_SCOPE_THREAD)
		printf(" --tid %d", instance->tid);
	else if (instance->scope == SPAN_SCOPE_PROCESS)
		printf(" --pid %d", instance->pid);
	if (results->nr_runs > 1)
		printf(", in run %u", instance->run + 1);
	putchar('\n');
}

static void print_peers(const struct span_typical *typical)
{
	printf(LABEL, "Typical:");
	if (!typical) {
		puts("no other span has a name like this one's");
		return;
	}
	printf("the mean of %zu of the %zu spans named '", typical->sum.nr, typical->group->sum.nr);
	fprintf_name(stdout, typical->group->name);
	puts("'");
}

static void print_energy(const struct span_meters *meters, const struct span_instance *instance)
{
	for (size_t i = 0; i < meters->nr; i++) {
		printf(LABEL "%s (", i ? "" : "Energy:",
		       figure__joules(span_meter__joules(&meters->meters[i], instance)).s);
		fprintf_name(stdout, meters->meters[i].name);
		puts(")");
	}
}

static void print_titles(const char *what)
{
	printf("\n  %10s  %10s  %10s  %s\n", "This span", "Typical", "Extra", what);
}

static void print_figures(const struct span_comparison *c, double value, double typical, bool is_ns)
{
	printf("  %10s  %10s  %10s  ", figure__weight(value, is_ns).s,
	       c->typical ? figure__weight(typical, is_ns).s : "n/a",
	       c->typical ? figure__weight(value - typical, is_ns).s : "n/a");
}

/* Interrupts were off, the event leaves the kernel out, or a hypervisor took the CPU away. */
static double running_unsampled_ns(const struct span_sum *sum)
{
	return fmax((double)sum->usage.running_ns - sum->usage.weight, 0) / sum->nr;
}

static void print_states(const struct span_results *results, const struct span_comparison *c)
{
	struct state_row rows[MAX_STATE_ROWS];
	size_t nr = state_rows(results, c, rows);

	if (nr)
		print_titles("Time");
	for (size_t i = 0; i < nr; i++) {
		print_figures(c, rows[i].ns, rows[i].typical_ns, true);
		puts(rows[i].name);
	}

	if (results->has_switches && results->weights_are_ns &&
	    running_unsampled_ns(&c->sum) > NOTABLE_PART * c->sum.window_ns) {
		print_figures(c, running_unsampled_ns(&c->sum),
			      c->typical ? running_unsampled_ns(&c->typical->sum) : 0, true);
		puts("(of the running time, in no sample)");
	}
}

static int function_row_cmp(const void *a, const void *b)
{
	const struct function_row *left = a, *right = b;
	double l = fmax(left->weight, left->typical), r = fmax(right->weight, right->typical);

	return (l < r) - (l > r) ?: strcmp(left->function->name, right->function->name);
}

/* The functions that either profile has samples in */
static size_t function_rows(const struct span_profile *profile, const struct span_profile *typical,
			    struct function_row *rows)
{
	size_t nr = 0;

	for (size_t i = 0; i < profile->nr_rows; i++) {
		const struct span_profile_row *row = &profile->rows[i];

		if (row->self > 0)
			rows[nr++] = (struct function_row){ row->function, row->self,
				span_profile__row(typical, row->function).self };
	}
	for (size_t i = 0; i < typical->nr_rows; i++) {
		const struct span_profile_row *row = &typical->rows[i];

		if (row->self > 0 && span_profile__row(profile, row->function).self <= 0)
			rows[nr++] = (struct function_row){ row->function, 0, row->self };
	}
	qsort(rows, nr, sizeof(*rows), function_row_cmp);
	return nr;
}

static int print_profile(const struct span_results *results, const struct span_comparison *c)
{
	const struct span_profile none = {}, *typical = c->typical ? &c->typical->profile : &none;
	size_t nr = c->profile.nr_rows + typical->nr_rows;
	struct function_row *rows = calloc(nr + 1, sizeof(*rows));
	double rest = 0, typical_rest = 0;
	size_t nr_rest = 0;
	char title[128];

	if (!rows)
		return -ENOMEM;

	scnprintf(title, sizeof(title), "Function (samples of %s in this span: %" PRIu64 ")",
		  results->event, c->sum.usage.nr_samples);
	print_titles(title);

	nr = function_rows(&c->profile, typical, rows);
	for (size_t i = 0; i < nr; i++) {
		bool slight = !rows[i].weight && rows[i].typical < SLIGHT_PART * typical->weight;

		if ((i - nr_rest >= MAX_FUNCTIONS || slight) && verbose <= 0) {
			nr_rest++;
			rest += rows[i].weight;
			typical_rest += rows[i].typical;
			continue;
		}
		print_figures(c, rows[i].weight, rows[i].typical, results->weights_are_ns);
		print_function(rows[i].function);
		putchar('\n');
	}
	if (nr_rest) {
		print_figures(c, rest, typical_rest, results->weights_are_ns);
		printf("(%zu more; -v shows them)\n", nr_rest);
	}
	free(rows);
	return 0;
}

static int print_text(const struct span_results *results, const struct span_comparison *c,
		      size_t rank)
{
	printf("%s%zu. ", rank > 1 ? "\n" : "", rank);
	fprintf_name(stdout, c->instance->name);
	putchar('\n');

	print_wall_time(c);
	print_causes(results, c);
	print_energy(&results->meters, c->instance);
	print_origin(c->instance);
	print_selection(results, c->instance);
	print_peers(c->typical);
	print_states(results, c);
	return results->event ? print_profile(results, c) : 0;
}

static void print_csv_header(const char *sep)
{
	static const char * const keys[] = {
		"wall_ns", "median_ns", "run", "begin_ns", "pid", "tid", "running_ns",
		"preempted_ns", "blocked_ns", "samples", "function",
	};

	fputs("span", stdout);
	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		printf("%s%s", sep, keys[i]);
	putchar('\n');
}

static void print_csv_number(u64 value, bool known, const char *sep)
{
	fputs(sep, stdout);
	if (known)
		printf("%" PRIu64, value);
}

static void print_csv(const struct span_results *results, const struct span_comparison *c,
		      const char *sep)
{
	const struct span_instance *instance = c->instance;

	fprintf_csv_name(stdout, instance->name, sep);
	print_csv_number(instance->length_ns, true, sep);
	print_csv_number(c->typical ? span_group__percentile_ns(c->typical->group, 50) : 0,
			 c->typical, sep);
	print_csv_number(instance->run + 1, true, sep);
	print_csv_number(instance->begin_ns, true, sep);
	print_csv_number(instance->pid, instance->pid != -1, sep);
	print_csv_number(instance->tid, instance->tid != -1, sep);
	print_csv_number(instance->usage.running_ns, results->has_switches, sep);
	print_csv_number(instance->usage.preempted_ns, results->has_switches, sep);
	print_csv_number(span_sum__blocked_ns(&c->sum), results->has_switches, sep);
	print_csv_number(instance->usage.nr_samples, results->event, sep);
	fputs(sep, stdout);
	if (c->blame.function)
		fprintf_csv_name(stdout, c->blame.function->name, sep);
	putchar('\n');
}

static int longest_first_cmp(const void *a, const void *b)
{
	const struct span_instance *left = *(const struct span_instance * const *)a;
	const struct span_instance *right = *(const struct span_instance * const *)b;

	if (left->length_ns != right->length_ns)
		return left->length_ns > right->length_ns ? -1 : 1;
	return (left > right) - (left < right);
}

int span_results__print_slowest(const struct span_results *results, const struct span_options *opts)
{
	const struct span_instance **chosen = calloc(results->set.nr + 1, sizeof(*chosen));
	const struct span_usage *samples = &results->all_samples;
	struct span_comparer comparer = { .set = &results->set };
	const char *sep = symbol_conf.field_sep;
	size_t nr = 0;
	int err = 0;

	if (!chosen)
		return -ENOMEM;

	for (size_t i = 0; i < results->set.nr; i++) {
		if (results->set.instances[i].chosen)
			chosen[nr++] = &results->set.instances[i];
	}
	qsort(chosen, nr, sizeof(*chosen), longest_first_cmp);

	if (results->weights_are_ns && samples->nr_samples)
		comparer.period_ns = samples->weight / samples->nr_samples;
	if (sep)
		print_csv_header(sep);

	for (size_t i = 0; i < nr && i < opts->slowest && !err; i++) {
		struct span_comparison comparison;

		err = span_comparison__init(&comparison, &comparer, chosen[i]);
		if (!err && sep)
			print_csv(results, &comparison, sep);
		else if (!err)
			err = print_text(results, &comparison, i + 1);
		span_comparison__exit(&comparison);
	}
	span_comparer__exit(&comparer);
	free(chosen);
	return err;
}
