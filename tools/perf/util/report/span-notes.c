// SPDX-License-Identifier: GPL-2.0
/* What a report on spans leaves out, and where the time went that its samples do not show. */
#include <inttypes.h>

#include "util/report/span-format.h"
#include "util/report/log-spans.h"
#include "util/report/span-results.h"

static void fprintf_count(FILE *fp, const char *what, u64 count)
{
	if (count)
		fprintf(fp, "%s: %" PRIu64 "\n", what, count);
}

static void fprintf_cut_short(const struct span_results *results, enum span_fate fate,
			      const char *what, FILE *fp)
{
	u64 count = results->counts.fates[fate];

	if (!count)
		return;

	fprintf(fp, "%s: %" PRIu64, what, count);
	if (results->longest[fate]) {
		fputs(" (the longest is '", fp);
		fprintf_name(fp, results->longest[fate]);
		fprintf(fp, "', %s so far)", figure__ns(results->longest_ns[fate]).s);
	}
	fputc('\n', fp);
}

static void fprintf_unended(const struct span_results *results, FILE *fp)
{
	u64 count = results->counts.fates[SPAN_NEVER_ENDED];

	if (!count)
		return;

	fprintf(fp, "Spans that the program never ended: %" PRIu64, count);
	for (size_t i = 0; i < results->nr_unended; i++) {
		fputs(i ? "', '" : " (such as '", fp);
		fprintf_name(fp, results->unended[i] ?: "");
	}
	fputs(results->nr_unended ? "')\n" : "\n", fp);
}

void span_results__fprintf_anomalies(const struct span_results *results, FILE *fp)
{
	const struct span_counts *counts = &results->counts;

	if (results->kept)
		fprintf(fp, "Not all spans: --keep-slow kept only those around slow ones.\n"
			"When it last wrote, it had seen %s.\n", results->kept);
	fprintf_count(fp, "Spans open at the start of the recording (an end with no begin)",
		      counts->open_at_start);
	fprintf_count(fp, "Ends with no begin", counts->no_begin);
	fprintf_cut_short(results, SPAN_OPEN_AT_END, "Spans open at the end of the recording", fp);
	fprintf_cut_short(results, SPAN_THREAD_EXITED, "Spans whose thread exited inside them", fp);
	fprintf_count(fp, "Async spans begun again before their end",
		      counts->fates[SPAN_BEGUN_AGAIN]);
	fprintf_unended(results, fp);
	if (results->nr_lost)
		fprintf(fp, "Lost records: %" PRIu64
			" (take fewer or smaller samples, or raise -m as far as 'ulimit -l' allows)\n",
			results->nr_lost);
	if (results->nr_unread)
		fprintf(fp, "Lost markers: %" PRIu64 " (written faster than they were read)\n",
			results->nr_unread);
	fprintf_count(fp, "Spans left out of the figures, as their end may not have been recorded",
		      counts->fates[SPAN_RECORDS_LOST]);
	if (results->logs)
		log_spans__fprintf_notes(results->logs, fp);
}

/* Why the span that has the most unknown time has it */
static void fprintf_doubt(const struct span_results *results, FILE *fp)
{
	struct span_doubt doubt = {};
	u64 most_ns = 0;

	for (size_t i = 0; i < results->set.nr; i++) {
		const struct span_instance *instance = &results->set.instances[i];
		struct span_doubt own = span_instance__doubt(instance);
		struct span_sum sum = {};
		u64 ns[SPAN_NR_TIMES];

		if (!instance->chosen || !own.why)
			continue;

		span_sum__add(&sum, instance);
		span_sum__split(&sum, &results->basis, ns);
		if (ns[SPAN_TIME_UNKNOWN] > most_ns) {
			most_ns = ns[SPAN_TIME_UNKNOWN];
			doubt = own;
		}
	}
	if (doubt.why)
		fprintf(fp, "The span with the most unknown time has %s, as %s.%s%s\n",
			figure__ns(most_ns).s, doubt.why, doubt.remedy ? "\n  " : "",
			doubt.remedy ?: "");
}

static void fprintf_parts(const struct span_basis *basis, const u64 *ns, u64 length_ns, FILE *fp)
{
	const char *sep = ":";

	for (int time = 0; time < SPAN_NR_TIMES; time++) {
		const struct span_time_words *words = span_time__words(time, basis);

		if (!words || (!ns[time] && (basis->waits || time == SPAN_TIME_UNKNOWN)))
			continue;
		fprintf(fp, "%s %s %s (%.1f%%)", sep,
			span_time__is_blocked(time) ? words->key : words->row,
			figure__ns(ns[time]).s, length_ns ? 100.0 * ns[time] / length_ns : 0);
		sep = ",";
	}
}

bool span_results__fprintf_time(const struct span_results *results, FILE *fp)
{
	const struct span_basis *basis = &results->basis;
	struct span_sum sum = {};
	u64 ns[SPAN_NR_TIMES];

	for (size_t i = 0; i < results->set.nr; i++) {
		if (results->set.instances[i].chosen && !results->set.instances[i].at_least)
			span_sum__add(&sum, &results->set.instances[i]);
	}
	if (!sum.nr)
		return false;

	span_sum__split(&sum, basis, ns);
	fprintf(fp, "Complete spans: %zu, lasting %s", sum.nr, figure__ns(sum.length_ns).s);
	if (basis->switches || basis->weights_are_ns)
		fprintf_parts(basis, ns, sum.length_ns, fp);
	else
		fputs("; no event samples CPU time, so all of it is unexplained", fp);
	fputc('\n', fp);
	fprintf_doubt(results, fp);

	if (!basis->switches)
		fprintf(fp,
			"Samples miss the time spent %s. Record with --switch-events to see running, preempted and blocked.\n",
			results->user_only ? "waiting or in the kernel" : "waiting");
	return (basis->switches || basis->weights_are_ns) &&
	       ns[SPAN_TIME_RUNNING] + ns[SPAN_TIME_SAMPLED] < sum.length_ns / 5 * 4;
}
