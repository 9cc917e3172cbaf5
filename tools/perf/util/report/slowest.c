// SPDX-License-Identifier: GPL-2.0
/* perf report --slowest */
#include "util/report/slowest.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <linux/kernel.h>

#include "util/report/span-format.h"
#include "util/report/log-spans.h"
#include "util/report/span-options.h"
#include "util/report/span-results.h"
#include "util/report/wait-print.h"
#include "util/walltime/format.h"
#include "util/debug.h"
#include "util/symbol_conf.h"
#include "util/time-utils.h"

/* Unless -v is given */
#define MAX_FUNCTIONS	10
#define MAX_FRAMES	8
/* Nor is a function shown that has less than this part of the typical span, and none of this. */
#define SLIGHT_PART	0.01

#define LABEL		"  %-11s"

/* The frames around the function to blame */
static void print_stack(FILE *fp, const struct span_cause *cause)
{
	const struct span_frame *frame = cause->stack;
	size_t below = 0, left = MAX_FRAMES;

	if (!frame)
		return;

	for (const struct span_frame *f = frame; f->function != cause->function; f = f->caller)
		below++;

	/* Of the way into a wait, only the call that the function made is of interest. */
	for (; verbose <= 0 && cause->story.ns && (below > 1 || frame->function->kernel); below--)
		frame = frame->caller;
	if (!frame->caller)
		return;

	fprintf(fp, LABEL "in ", "");
	if (verbose <= 0 && below > MAX_FRAMES / 2) {
		fputs("... < ", fp);
		for (; below > MAX_FRAMES / 2; below--)
			frame = frame->caller;
	}
	for (; frame && (verbose > 0 || left--); frame = frame->caller) {
		fprintf_name(fp, frame->function->name);
		fputs(frame->caller ? " < " : "", fp);
	}
	fputs(frame ? "...\n" : "\n", fp);
}

static void print_story(FILE *fp, const struct wait_story *story, const struct history *history)
{
	const char *remedy = wait_story__remedy(story, history);

	for (size_t i = 0; i < story->nr_links; i++) {
		if (story->nr_omitted && i == WAIT_MAX_LINKS / 2)
			fprintf(fp, LABEL "and so on, through %zu more\n", "", story->nr_omitted);
		fprintf(fp, LABEL, i ? "" : "Woken by:");
		wait_story__fprintf_link(story, i, fp);
		fputc('\n', fp);
	}
	if (story->nr_holders) {
		fprintf(fp, LABEL, "Behind:");
		wait_story__fprintf_holders(story, fp);
		fputc('\n', fp);
	}
	if (remedy)
		fprintf(fp, LABEL "%s\n", "", remedy);
}

static struct span_doubt cause_doubt(const struct span_verdict *v, const struct span_cause *cause)
{
	if (cause->time != SPAN_TIME_UNKNOWN)
		return (struct span_doubt){};
	return span_instance__doubt(v->instance);
}

void span_verdict__fprintf_cause(const struct span_verdict *v, const struct span_cause *cause,
				 const struct span_basis *basis, FILE *fp)
{
	bool is_ns = basis->switches || basis->weights_are_ns;
	struct span_doubt doubt = cause_doubt(v, cause);

	if (cause->function && span_time__is_blocked(cause->time))
		fprintf(fp, "%s, in ", span_time__words(cause->time, basis)->cause);
	if (cause->function)
		fprintf_function(fp, cause->function);
	else if (doubt.why)
		fprintf(fp, "%s, as %s", doubt.what, doubt.why);
	else
		fputs(span_time__words(cause->time, basis)->cause, fp);

	fprintf(fp, ": %s%s", figure__weight(cause->extra, is_ns).s, is_ns ? "" : " events");
}

static void print_cause(FILE *fp, const struct span_basis *basis, const struct span_verdict *v,
			const struct span_cause *cause)
{
	struct span_doubt doubt = cause_doubt(v, cause);

	span_verdict__fprintf_cause(v, cause, basis, fp);
	fputs(v->nr_typical ? " more than typical\n" : "\n", fp);
	print_stack(fp, cause);
	if (doubt.remedy)
		fprintf(fp, LABEL "%s\n", "", doubt.remedy);
	if (cause->story.ns && cause->function && cause->function->system)
		fprintf(fp, LABEL "To see its callers, record with --call-graph dwarf.\n", "");
	if (cause->story.ns)
		print_story(fp, &cause->story, v->instance->history);
	else if (cause->time == SPAN_TIME_BLOCKED && !basis->waits)
		fprintf(fp, LABEL "Record with --waits to see where, and for whom.\n", "");
}

static void print_meanwhile(FILE *fp, const struct span_verdict *v)
{
	const struct span_meanwhile *other = &v->meanwhile;

	if (!other->name)
		return;

	fprintf(fp, LABEL "'", "Meanwhile:");
	fprintf_name(fp, other->name);
	fprintf(fp, "' had thread %d for %s of the %s that this span waited to be resumed",
		other->tid, figure__ns(other->ns).s, figure__ns(v->ns[SPAN_TIME_SUSPENDED]).s);
	if (other->others_ns)
		fprintf(fp, ", and other spans for %s", figure__ns(other->others_ns).s);
	fputc('\n', fp);
}

static void print_wall_time(FILE *fp, const struct span_verdict *v)
{
	const struct span_instance *instance = v->instance;
	u64 median_ns = v->peers ? span_group__percentile_ns(v->peers, 50) : 0;

	fprintf(fp, LABEL "%s%s", "Wall time:", instance->at_least ? "at least " : "",
		figure__ns(instance->length_ns).s);
	if (median_ns)
		fprintf(fp, ", %.1f times the median of %s",
			(double)instance->length_ns / median_ns,
			figure__ns(median_ns).s);
	fputs(instance->at_least ? "; its end was not recorded\n" : "\n", fp);
	if (instance->window_ns != instance->length_ns)
		fprintf(fp, LABEL "%s; the samples are of this window\n", "Window:",
			figure__ns(instance->window_ns).s);
}

static void print_origin(FILE *fp, const struct span_instance *instance)
{
	const struct log_line *line = instance->line;
	struct wall_format format;

	if (instance->wall_ns) {
		wall_format__init(&format, NULL, symbol_conf.nanosecs ? 9 : 6, false);
		fprintf(fp, LABEL "%s\n", "Began:",
			wall_format__text(&format, instance->wall_ns, NULL));
	}
	if (line) {
		fprintf(fp, LABEL, "Line:");
		fprintf_name(fp, line->log);
		fprintf(fp, ":%" PRIu64 ": %s\n", line->number, line->text);
	}
	if (line && line->trace) {
		fprintf(fp, LABEL, "Trace:");
		fprintf_name(fp, line->trace);
		fputc('\n', fp);
	}
}

/* The options that make any report or script show just this span */
static void print_selection(FILE *fp, const struct span_results *results,
			    const struct span_instance *instance)
{
	char begin[32], end[32];

	timestamp__scnprintf_nsec(instance->begin_ns, begin, sizeof(begin));
	timestamp__scnprintf_nsec(instance->begin_ns + instance->window_ns, end, sizeof(end));
	fprintf(fp, LABEL "--time %s,%s", "Select:", begin, end);

	if (instance->turns)
		fprintf(fp, " --pid %d (which has other spans' work too; --span picks this one's)",
			instance->pid);
	else if (instance->children.track)
		fprintf(fp, " (thread %d and the processes that it started)", instance->tid);
	else if (instance->scope == SPAN_SCOPE_THREAD)
		fprintf(fp, " --tid %d", instance->tid);
	else if (instance->scope == SPAN_SCOPE_PROCESS)
		fprintf(fp, " --pid %d", instance->pid);
	if (results->nr_runs > 1)
		fprintf(fp, ", in run %u", instance->run + 1);
	fputc('\n', fp);
}

static void print_peers(FILE *fp, const struct span_results *results, const struct span_verdict *v)
{
	fprintf(fp, LABEL, "Typical:");
	if (!v->peers) {
		fputs(results->kept ? "no span under the limit is like this one\n" :
				      "no other span is like this one\n", fp);
		return;
	}
	if (v->nr_typical)
		fprintf(fp, "the mean of %zu of the ", v->nr_typical);
	else
		fputs("none; the others were slow or not fully recorded, of the ", fp);
	fprintf(fp, "%zu spans named '", v->peers->sum.nr);
	fprintf_name(fp, v->peers->name);
	fputs("'\n", fp);
}

static void print_energy(FILE *fp, const struct span_meters *meters,
			 const struct span_instance *instance)
{
	for (size_t i = 0; i < meters->nr; i++) {
		fprintf(fp, LABEL "%s (", i ? "" : "Energy:",
			figure__joules(span_meter__joules(&meters->meters[i], instance)).s);
		fprintf_name(fp, meters->meters[i].name);
		fputs(")\n", fp);
	}
}

static void print_titles(FILE *fp, const char *what)
{
	fprintf(fp, "\n  %10s  %10s  %10s  %s\n", "This span", "Typical", "Extra", what);
}

static void print_figures(FILE *fp, const struct span_verdict *v, double value, double typical,
			  bool is_ns)
{
	fprintf(fp, "  %10s  %10s  %10s  ", figure__weight(value, is_ns).s,
		v->nr_typical ? figure__weight(typical, is_ns).s : "n/a",
		v->nr_typical ? figure__weight(value - typical, is_ns).s : "n/a");
}

static void print_times(FILE *fp, const struct span_basis *basis, const struct span_verdict *v)
{
	if (!basis->switches && !basis->weights_are_ns)
		return;

	print_titles(fp, "Time");
	for (int time = 0; time < SPAN_NR_TIMES; time++) {
		const struct span_time_words *words = span_time__words(time, basis);

		if (!words || (basis->waits && span_time__is_blocked(time) && !v->ns[time] &&
			       !v->typical_ns[time]))
			continue;
		print_figures(fp, v, v->ns[time], v->typical_ns[time], true);
		fprintf(fp, "%s\n", words->row);
	}

	if (v->unsampled_ns[0] * SPAN_MAX_CAUSES > v->instance->length_ns) {
		print_figures(fp, v, v->unsampled_ns[0], v->unsampled_ns[1], true);
		fputs("(of the running time, in no sample)\n", fp);
	}
}

static void print_profile(FILE *fp, const struct span_results *results,
			  const struct span_verdict *v)
{
	bool is_ns = results->basis.weights_are_ns;
	double rest = 0, typical_rest = 0, typical = 0;
	size_t nr_rest = 0;
	char title[192];

	scnprintf(title, sizeof(title), "Function (samples of %s in this span: %" PRIu64 "%s)",
		  results->event, v->instance->usage.nr_samples,
		  v->mixed ? ", which may be other requests'" : "");
	print_titles(fp, title);

	for (size_t i = 0; i < v->nr_functions; i++)
		typical += v->functions[i].typical;
	for (size_t i = 0; i < v->nr_functions; i++) {
		const struct span_function_row *row = &v->functions[i];
		bool slight = !row->weight && row->typical < SLIGHT_PART * typical;

		if ((i - nr_rest >= MAX_FUNCTIONS || slight) && verbose <= 0) {
			nr_rest++;
			rest += row->weight;
			typical_rest += row->typical;
			continue;
		}
		print_figures(fp, v, row->weight, row->typical, is_ns);
		fprintf_function(fp, row->function);
		fputc('\n', fp);
	}
	if (nr_rest) {
		print_figures(fp, v, rest, typical_rest, is_ns);
		fprintf(fp, "(%zu more; -v shows them)\n", nr_rest);
	}
}

void span_verdict__fprintf_summary(const struct span_verdict *v, const struct span_results *results,
				   FILE *fp)
{
	print_wall_time(fp, v);
	for (size_t i = 0; i < v->nr_causes; i++) {
		fprintf(fp, LABEL, i ? "And:" : "To blame:");
		print_cause(fp, &results->basis, v, &v->causes[i]);
	}
	print_meanwhile(fp, v);
	print_energy(fp, &results->meters, v->instance);
	print_origin(fp, v->instance);
	print_selection(fp, results, v->instance);
	print_peers(fp, results, v);
}

void span_verdict__fprintf_tables(const struct span_verdict *v, const struct span_results *results,
				  FILE *fp)
{
	print_times(fp, &results->basis, v);
	if (results->event)
		print_profile(fp, results, v);
}

static void print_text(const struct span_results *results, const struct span_verdict *v,
		       size_t rank)
{
	printf("%s%zu. ", rank > 1 ? "\n" : "", rank);
	fprintf_name(stdout, v->instance->name);
	putchar('\n');
	span_verdict__fprintf_summary(v, results, stdout);
	span_verdict__fprintf_tables(v, results, stdout);
}

static void print_csv_header(const char *sep)
{
	static const char * const keys[] = {
		"wall_ns", "median_ns", "run", "begin_ns", "pid", "tid", "running_ns",
		"preempted_ns", "blocked_ns", "samples", "function", "unknown_ns", "at_least",
		"cause", "suspended_ns", "meanwhile", "cause_ns", "other", "other_tid",
		"other_span", "other_function",
	};

	fputs("span", stdout);
	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		printf("%s%s", sep, keys[i]);
	putchar('\n');
}

/* The root of the chain, or whoever held the CPU longest */
static void print_csv_other(const struct wait_story *story, const char *sep)
{
	const struct wait_link none = {}, *root = &none;
	const struct history_thread *thread;

	/* A timer or device is the root only of a chain that has no thread. */
	for (size_t i = 0; i < story->nr_links && (!i || story->links[i].thread); i++)
		root = &story->links[i];
	thread = root->thread ?: story->holders->sure ? story->holders->thread : NULL;

	print_csv_name(thread ? thread->comm :
		       root->ender ? wait_ender__text(root->ender, root->kind) : NULL, sep);
	print_csv_number(thread ? abs(thread->tid) : 0, thread, sep);
	print_csv_name(root->span, sep);
	print_csv_name(root->function ? root->function->name : NULL, sep);
}

static void print_csv(const struct span_results *results, const struct span_verdict *v,
		      const char *sep)
{
	const struct span_instance *instance = v->instance;
	const struct span_time_words *words = NULL;
	const char *function = NULL;

	if (v->nr_causes)
		words = span_time__words(v->causes[0].time, &results->basis);
	for (size_t i = 0; i < v->nr_causes && !function; i++)
		function = v->causes[i].function ? v->causes[i].function->name : NULL;

	fprintf_csv_name(stdout, instance->name, sep);
	print_csv_number(instance->length_ns, true, sep);
	print_csv_number(v->peers ? span_group__percentile_ns(v->peers, 50) : 0, v->peers, sep);
	print_csv_number(instance->run + 1, true, sep);
	print_csv_number(instance->begin_ns, true, sep);
	print_csv_number(instance->pid, instance->pid != -1, sep);
	print_csv_number(instance->tid, instance->tid != -1, sep);
	print_csv_states(v->ns, results->basis.switches, sep);
	print_csv_number(instance->usage.nr_samples, results->event, sep);
	print_csv_name(function, sep);
	print_csv_number(v->ns[SPAN_TIME_UNKNOWN], true, sep);
	print_csv_number(instance->at_least, true, sep);
	print_csv_name(words ? words->key : NULL, sep);
	print_csv_number(v->ns[SPAN_TIME_SUSPENDED], instance->turns, sep);
	print_csv_name(v->meanwhile.name, sep);
	print_csv_number(v->causes[0].extra, words, sep);
	print_csv_other(&v->causes[0].story, sep);
	putchar('\n');
}

int span_results__print_slowest(const struct span_results *results, const struct span_options *opts,
				FILE *notes __maybe_unused)
{
	size_t nr = opts->slowest;
	const struct span_instance **longest = span_set__longest(&results->set, &nr);
	const char *sep = symbol_conf.field_sep;
	struct span_judge judge;
	int err = 0;

	if (!longest)
		return -ENOMEM;

	span_results__init_judge(results, &judge);
	if (sep)
		print_csv_header(sep);

	for (size_t i = 0; i < nr && !err; i++) {
		struct span_verdict verdict;

		err = span_verdict__init(&verdict, &judge, longest[i]);
		if (!err && sep)
			print_csv(results, &verdict, sep);
		else if (!err)
			print_text(results, &verdict, i + 1);
		span_verdict__exit(&verdict);
	}
	span_judge__exit(&judge);
	free(longest);
	return err;
}
